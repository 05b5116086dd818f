//! Signs a browser in without ever giving it the player key.
//!
//! A link holds a ticket that runs out, and the page trades it for a cookie. Both are derived from
//! the key, so nothing is stored and a signed-in browser stays so across restarts.
//!
//! A browser sends a cookie to every port of this machine, so the cookie alone only reads. A post
//! also needs the proof, which the page keeps in storage that no other port can read.

use axum::http::{HeaderMap, Method, header};
use jiff::{SignedDuration, Timestamp};

use crate::data_dir::Secret;

const PROOF_HEADER: &str = "xivmcp-proof";
const TICKET_LIFE: SignedDuration = SignedDuration::from_hours(1);
const COOKIE_LIFE: SignedDuration = SignedDuration::from_hours(30 * 24);

#[derive(Clone)]
pub struct SignIn {
    key: Secret,
    port: u16,
}

impl SignIn {
    pub fn new(player_key: &Secret, port: u16) -> Self {
        Self { key: player_key.clone(), port }
    }

    /// The ticket is in the fragment, which a browser sends to no server.
    pub fn link(&self) -> String {
        format!("http://127.0.0.1:{}/#ticket={}", self.port, self.ticket(Timestamp::now()))
    }

    /// Whether the request comes from a browser that is signed in.
    pub fn admits(&self, method: &Method, headers: &HeaderMap) -> bool {
        let proof = headers.get(PROOF_HEADER).and_then(|proof| proof.to_str().ok());
        self.has_cookie(headers)
            && (method.is_safe() || proof.is_some_and(|proof| self.proof().matches(proof)))
    }

    pub(super) fn proof(&self) -> Secret {
        self.key.derive("page")
    }

    fn has_cookie(&self, headers: &HeaderMap) -> bool {
        let name = self.cookie_name();
        let value = self.cookie_value();
        let lines = headers.get_all(header::COOKIE).iter().filter_map(|line| line.to_str().ok());
        let cookies = lines.flat_map(|line| line.split(';'));
        let mut cookies = cookies.filter_map(|cookie| cookie.trim().split_once('='));
        cookies.any(|(offered_name, offered)| offered_name == name && value.matches(offered))
    }

    /// The `Set-Cookie` value for a valid ticket.
    pub(super) fn redeem(&self, ticket: &str, now: Timestamp) -> Option<String> {
        let (expiry, signature) = ticket.split_once('.')?;
        let expiry = expiry.parse().ok().filter(|&expiry| now.as_second() < expiry)?;
        self.signature(expiry).matches(signature).then(|| {
            let cookie = format!("{}={}", self.cookie_name(), self.cookie_value().expose());
            let life = COOKIE_LIFE.as_secs();
            format!("{cookie}; Path=/api; Max-Age={life}; HttpOnly; SameSite=Strict")
        })
    }

    fn ticket(&self, now: Timestamp) -> String {
        let expiry = now.as_second() + TICKET_LIFE.as_secs();
        format!("{expiry}.{}", self.signature(expiry).expose())
    }

    fn signature(&self, expiry: i64) -> Secret {
        self.key.derive(&format!("ticket until {expiry}"))
    }

    fn cookie_value(&self) -> Secret {
        self.key.derive("browser")
    }

    /// Cookies ignore ports, and the demo may run beside the real host.
    fn cookie_name(&self) -> String {
        format!("xivmcp_{}", self.port)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOW: Timestamp = Timestamp::constant(1_800_000_000, 0);

    fn sign_in() -> SignIn {
        SignIn::new(&Secret::random().unwrap(), 37521)
    }

    fn with_cookie(set_cookie: &str) -> HeaderMap {
        let cookie = format!("theme=dark; {}", set_cookie.split(';').next().unwrap());
        HeaderMap::from_iter([(header::COOKIE, cookie.parse().unwrap())])
    }

    #[test]
    fn a_ticket_earns_a_cookie_for_its_own_host_and_neither_holds_the_key() {
        let (ours, theirs) = (sign_in(), sign_in());
        let ticket = ours.ticket(NOW);
        let cookie = ours.redeem(&ticket, NOW).unwrap();
        assert!(ours.admits(&Method::GET, &with_cookie(&cookie)));
        assert!(
            !theirs.admits(&Method::GET, &with_cookie(&cookie))
                && !ours.admits(&Method::GET, &HeaderMap::new())
        );
        assert_eq!(theirs.redeem(&ticket, NOW), None);
        assert!(!ticket.contains(ours.key.expose()) && !cookie.contains(ours.key.expose()));
    }

    #[test]
    fn a_ticket_runs_out_and_cannot_be_extended() {
        let sign_in = sign_in();
        let (ticket, late) = (sign_in.ticket(NOW), NOW + TICKET_LIFE);
        assert_eq!(sign_in.redeem(&ticket, late), None);
        assert_eq!(sign_in.redeem(&format!("9{ticket}"), late), None);
        assert_eq!(sign_in.redeem("", NOW), None);
    }
}
