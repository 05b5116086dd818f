//! The window, as the game link asks for it.
//!
//! Its requests run in order, but off the reading loop: a button may need the game's answer to a
//! request of the host's, and that arrives on the same connection. Stop everything has a queue of
//! its own, so that it waits behind no request that is stuck.

use futures_util::StreamExt;
use serde_json::{Value, json};
use tokio::sync::mpsc;
use xivmcp_actors::Link;
use xivmcp_messages::{refusal, ui};

use crate::window::Window;

const WAITING_REQUESTS: usize = 32;

pub struct GameWindow {
    requests: mpsc::Sender<(Value, Value)>,
    stops: mpsc::Sender<(Value, Value)>,
    link: Link,
}

impl GameWindow {
    pub fn open(window: Window, link: Link) -> Self {
        let (requests, waiting_requests) = mpsc::channel(WAITING_REQUESTS);
        let (stops, waiting_stops) = mpsc::channel(WAITING_REQUESTS);
        let this = Self { requests, stops, link: link.clone() };
        tokio::task::spawn_local(async move {
            let answer = async |mut waiting: mpsc::Receiver<(Value, Value)>| {
                while let Some((id, params)) = waiting.recv().await {
                    link.respond(id, window.serve_game(params).await).await;
                }
            };
            let notify_changes =
                window.changes().for_each(async |()| link.notify(ui::CHANGED, json!({})));
            tokio::select! {
                () = answer(waiting_requests) => {}
                () = answer(waiting_stops) => {}
                () = notify_changes => {}
            }
        });
        this
    }

    pub async fn request(&self, id: Value, params: Value) {
        let queue = if Window::is_stop(&params) { &self.stops } else { &self.requests };
        match queue.try_reserve() {
            Ok(slot) => slot.send((id, params)),
            Err(_) => {
                let busy = refusal!(
                    "{WAITING_REQUESTS} Window requests are waiting. Wait for their answers."
                );
                self.link.respond(id, Err(busy.into())).await;
            }
        }
    }
}
