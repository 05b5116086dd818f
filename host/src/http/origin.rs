//! Keeps web pages out. A browser lets any site send requests to loopback, but says who sent them.

use axum::http::{HeaderMap, StatusCode, header};

use super::ApiError;

const LOOPBACK_NAMES: [&str; 3] = ["127.0.0.1", "localhost", "[::1]"];

/// For every request, before it is routed. `port` is the one that the host listens on.
pub fn check(headers: &HeaderMap, port: u16) -> Result<(), ApiError> {
    let Some(name) = foreign_header(headers, port) else { return Ok(()) };
    let message = format!(
        "The request's {name} is not this host, and other sites may not use it. Connect to http://127.0.0.1:{port}/ directly."
    );
    Err(ApiError::new(StatusCode::FORBIDDEN, message))
}

fn foreign_header(headers: &HeaderMap, own_port: u16) -> Option<&'static str> {
    let mut hosts = headers.get_all(header::HOST).iter().map(|host| host.to_str().ok());
    // Any port will do here, since the player may forward one. DNS rebinding shows in the name.
    let (Some(port), None) = (hosts.next().flatten().and_then(loopback_port), hosts.next()) else {
        return Some("Host");
    };
    // A page on another port of this machine is another site.
    let is_own = |origin: &str| {
        let from = origin.strip_prefix("http://").and_then(loopback_port);
        from.is_some_and(|from| from == own_port || from == port)
    };
    let mut origins = headers.get_all(header::ORIGIN).iter();
    origins.any(|origin| !origin.to_str().is_ok_and(is_own)).then_some("Origin")
}

/// The port of `name:port`, if the name is one of loopback's.
fn loopback_port(authority: &str) -> Option<u16> {
    let rest = LOOPBACK_NAMES.iter().find_map(|name| {
        let (start, rest) = authority.split_at_checked(name.len())?;
        start.eq_ignore_ascii_case(name).then_some(rest)
    })?;
    if rest.is_empty() { Some(80) } else { rest.strip_prefix(':')?.parse().ok() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_loopback_names_and_our_own_pages_get_in() {
        for (hosts, origin, refused) in [
            (&["127.0.0.1:9"][..], None, None),
            (&["LocalHost:9"], Some("http://127.0.0.1:9"), None),
            (&["[::1]:9"], Some("http://[::1]:9"), None),
            (&["localhost:70"], Some("http://localhost:70"), None),
            (&[], None, Some("Host")),
            (&["example.test:9"], None, Some("Host")),
            (&["localhost.example.test:9"], None, Some("Host")),
            (&["127.0.0.1:9", "example.test"], None, Some("Host")),
            (&["127.0.0.1:9"], Some("http://127.0.0.1:10"), Some("Origin")),
            (&["127.0.0.1:9"], Some("http://localhost:9.example.test"), Some("Origin")),
            (&["127.0.0.1:9"], Some("https://127.0.0.1:9"), Some("Origin")),
            (&["127.0.0.1:9"], Some("null"), Some("Origin")),
        ] {
            let hosts = hosts.iter().map(|host| (header::HOST, host.parse().unwrap()));
            let origin = origin.map(|origin| (header::ORIGIN, origin.parse().unwrap()));
            let headers = hosts.chain(origin).collect();
            assert_eq!(foreign_header(&headers, 9), refused, "{headers:?}");
        }
    }
}
