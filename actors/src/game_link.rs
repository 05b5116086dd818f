//! Requests to the game, over the link that is attached at the time.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use dashmap::DashMap;
use serde_json::Value;
use tokio::sync::{oneshot, watch};
use xivmcp_messages::game::Game;
use xivmcp_messages::limits::GAME_ANSWER;
use xivmcp_messages::wire::game::{GameRequest, Print};
use xivmcp_messages::wire::{RpcError, UnknownKeys, read_noting};
use xivmcp_messages::{Refusal, refuse, text};

use crate::link::{Link, json_of};

const LINE_CHARS: usize = 500;
/// How many notifications wait for the browser's next request.
const KEPT: usize = 3;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum GameError {
    #[error("The game is not connected. Start it with the xivmcp plugin, or try `xivmcp demo`.")]
    NotLinked,
    #[error(
        "The game did not answer within {}. Try again when it responds.",
        text::duration(GAME_ANSWER)
    )]
    NoAnswer,
    #[error("The game link cannot do that. The player can do it by hand.")]
    Unable,
    #[error("{0}")]
    Refused(String),
}

impl From<GameError> for Refusal {
    fn from(error: GameError) -> Self {
        let refusal = Self::new(error.to_string());
        if error == GameError::NoAnswer { refusal.with_unknown_outcome() } else { refusal }
    }
}

type AnswerSender = oneshot::Sender<Result<Value, RpcError>>;

#[derive(Clone)]
struct AttachedGame {
    link: Link,
    /// The requests that wait for an answer, by id.
    pending: Arc<DashMap<u64, AnswerSender>>,
    states_taken: Arc<AtomicU64>,
}

#[derive(Clone, Default)]
pub struct GameLink {
    peer: watch::Sender<Option<AttachedGame>>,
    state: watch::Sender<Game>,
    notifications: watch::Sender<Notifications>,
}

/// For the browser, which fetches them.
#[derive(Default)]
struct Notifications {
    count: u64,
    latest: Vec<String>,
}

impl GameLink {
    /// What the observer knows of the game, and a signal when that changes.
    pub fn state(&self) -> watch::Receiver<Game> {
        self.state.subscribe()
    }

    pub(crate) fn current(&self) -> watch::Ref<'_, Game> {
        self.state.borrow()
    }

    pub fn is_linked(&self) -> bool {
        self.peer.borrow().is_some()
    }

    pub async fn request<R: GameRequest>(&self, request: &R) -> Result<R::Reply, GameError> {
        let peer = self.peer.borrow().clone().ok_or(GameError::NotLinked)?;
        let (reply, replied) = oneshot::channel();
        let id = peer.link.request(R::METHOD, json_of(request));
        peer.pending.insert(id, reply);
        // Also if the caller stops waiting.
        scopeguard::defer! { peer.pending.remove(&id); }
        match tokio::time::timeout(GAME_ANSWER, replied).await {
            Err(_) => Err(GameError::NoAnswer),
            Ok(Err(_)) => Err(GameError::NotLinked),
            Ok(Ok(Err(error))) if error.code == RpcError::METHOD_NOT_FOUND => {
                Err(GameError::Unable)
            }
            Ok(Ok(Err(error))) => Err(GameError::Refused(text::line(&error.message, 500))),
            Ok(Ok(Ok(result))) => read_answer::<R>(&result, &peer.link),
        }
    }

    /// How many `State` messages of this link the observer has taken. `None` without a game.
    pub(crate) fn states_taken(&self) -> Option<u64> {
        self.peer.borrow().as_ref().map(|peer| peer.states_taken.load(Ordering::Relaxed))
    }

    pub(crate) fn count_state(&self) {
        if let Some(peer) = &*self.peer.borrow() {
            peer.states_taken.fetch_add(1, Ordering::Relaxed);
        }
    }

    /// Puts a line in the player's own chat log, if the game is there.
    pub fn print(&self, line: &str) {
        self.send_line(Print { text: text::line(line, LINE_CHARS), notification: false });
    }

    /// Gives the player a chat line and a notification, in the game and in an open browser window.
    pub fn notify_player(&self, text: &str) {
        let text = text::line(text, LINE_CHARS);
        self.send_line(Print { text: text.clone(), notification: true });
        self.notifications.send_modify(|notifications| {
            notifications.count += 1;
            notifications.latest.push(text);
            notifications.latest.drain(..notifications.latest.len().saturating_sub(KEPT));
        });
    }

    /// How many notifications there have been, and the latest of those after the first `seen`.
    pub fn notifications_after(&self, seen: u64) -> (u64, Vec<String>) {
        let Notifications { count, latest } = &*self.notifications.borrow();
        let unseen = count.saturating_sub(seen).min(latest.len() as u64) as usize;
        (*count, latest[latest.len() - unseen..].to_vec())
    }

    pub fn notification_changes(&self) -> watch::Receiver<impl Send + Sync + use<>> {
        self.notifications.subscribe()
    }

    fn send_line(&self, line: Print) {
        if let Some(peer) = &*self.peer.borrow() {
            peer.link.notify("Print", line);
        }
    }

    /// Only the observer may write the state.
    pub(crate) fn state_writer(&self) -> watch::Sender<Game> {
        self.state.clone()
    }

    pub(crate) fn attach(&self, link: Link) -> Result<(), Refusal> {
        if self.is_linked() {
            refuse!("A game is connected already. Close it, or give this one its own data folder.");
        }
        let (pending, states_taken) = Default::default();
        self.peer.send_replace(Some(AttachedGame { link, pending, states_taken }));
        Ok(())
    }

    /// Ends the requests that wait on a link, unless another has taken its place since.
    pub(crate) fn detach(&self, link: &Link) {
        self.peer.send_modify(|peer| {
            if let Some(peer) = peer.take_if(|peer| peer.link.id() == link.id()) {
                peer.pending.clear();
            }
        });
    }

    pub(crate) fn answered(&self, id: u64, outcome: Result<Value, RpcError>) {
        let waiter = self.peer.borrow().as_ref().and_then(|peer| peer.pending.remove(&id));
        if let Some((_, reply)) = waiter {
            reply.send(outcome).ok();
        }
    }
}

fn read_answer<R: GameRequest>(result: &Value, link: &Link) -> Result<R::Reply, GameError> {
    let mut unknown = UnknownKeys::default();
    let answer = read_noting(result, &mut unknown);
    if !unknown.is_empty() {
        link.warn(unknown.sentences(&format!("The answer to {}", R::METHOD), "key"));
    }
    answer.map_err(|error| {
        let error = text::line(&error.to_string(), 400);
        GameError::Refused(format!(
            "The game's answer to {} was unreadable ({error}). Update the xivmcp plugin.",
            R::METHOD
        ))
    })
}
