//! A plugin or a game link that a test plays by hand.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tokio::sync::{Notify, mpsc, oneshot};
use xivmcp_messages::wire::{Frame, RpcError};

use super::settle;
use crate::{Core, Link};

#[derive(Clone)]
pub struct Peer {
    pub link: Link,
    to_host: mpsc::UnboundedSender<Frame>,
    inbox: Arc<Mutex<Inbox>>,
    was_invoked: Arc<Notify>,
}

#[derive(Default)]
struct Inbox {
    asked: u64,
    waiting: HashMap<u64, oneshot::Sender<Result<Value, RpcError>>>,
    invocations: VecDeque<Invocation>,
    notifications: Vec<(String, Value)>,
    /// Any other method is not found.
    answers: HashMap<String, Box<dyn Answer>>,
}

/// From a request's params to its outcome. `None` leaves it unanswered.
pub trait Answer: Fn(Value) -> Option<Result<Value, RpcError>> + Send + 'static {}
impl<F: Fn(Value) -> Option<Result<Value, RpcError>> + Send + 'static> Answer for F {}

#[derive(Debug, Clone)]
pub struct Invocation {
    request: Value,
    pub id: Value,
    pub tool: Value,
    pub args: Value,
    pub if_states_sent: Value,
}

impl Peer {
    pub fn connect(core: &Core) -> Self {
        let (mut connection, mut from_host) = core.connection(Some("/opt/farm".to_owned()));
        let (to_host, mut incoming) = mpsc::unbounded_channel();
        let link = connection.link().clone();
        let peer = Self {
            link: link.clone(),
            to_host,
            inbox: Arc::default(),
            was_invoked: Arc::default(),
        };
        tokio::spawn(async move {
            let serve = async {
                while let Some(frame) = incoming.recv().await {
                    connection.receive(frame).await;
                }
            };
            tokio::select! { biased; () = link.closed() => {}, () = serve => {} }
        });
        let reader = peer.clone();
        tokio::spawn(async move {
            while let Some(frame) = from_host.recv().await {
                reader.hear(frame.into_frame());
            }
            reader.inbox.lock().unwrap().waiting.clear();
        });
        peer
    }

    fn hear(&self, frame: Frame) {
        let mut inbox = self.inbox.lock().unwrap();
        match frame {
            Frame::Response { id, outcome } => {
                if let Some(waiter) = id.as_u64().and_then(|id| inbox.waiting.remove(&id)) {
                    waiter.send(outcome).ok();
                }
            }
            Frame::Notification { method, params } => inbox.notifications.push((method, params)),
            Frame::Request { id, method, params } if method == "Invoke" => {
                let [call, tool, args, if_states_sent] =
                    ["callId", "tool", "args", "ifStatesSent"].map(|key| params[key].clone());
                inbox.invocations.push_back(Invocation {
                    request: id,
                    id: call,
                    tool,
                    args,
                    if_states_sent,
                });
                self.was_invoked.notify_one();
            }
            Frame::Request { id, method, params } => {
                let outcome = match inbox.answers.get(&method).map(|answer| answer(params)) {
                    Some(None) => return,
                    Some(Some(outcome)) => outcome,
                    None => Err(RpcError::method_not_found(&method)),
                };
                self.send(Frame::Response { id, outcome });
            }
        }
    }

    pub fn send(&self, frame: Frame) {
        self.to_host.send(frame).ok();
    }

    pub fn answer_always(&self, method: &str, result: Option<Value>) {
        self.answer_with(method, move |_| result.clone().map(Ok));
    }

    pub fn answer_with(&self, method: &str, answer: impl Answer) {
        self.inbox.lock().unwrap().answers.insert(method.to_owned(), Box::new(answer));
    }

    pub async fn ask(&self, method: &str, params: Value) -> Result<Value, String> {
        if self.link.is_closed() {
            return Err("closed".to_owned());
        }
        let (waiter, answered) = oneshot::channel();
        {
            let mut inbox = self.inbox.lock().unwrap();
            inbox.asked += 1;
            let id = inbox.asked;
            inbox.waiting.insert(id, waiter);
            self.send(Frame::Request { id: id.into(), method: method.to_owned(), params });
        }
        let outcome = answered.await.map_err(|_| "closed".to_owned())?;
        settle().await;
        outcome.map_err(|error| error.message)
    }

    pub async fn notify(&self, method: &str, params: Value) {
        self.send(Frame::Notification { method: method.to_owned(), params });
        settle().await;
    }

    /// As the game: reports a change.
    pub async fn state(&self, update: Value) {
        self.notify("State", update).await;
    }

    /// Like [`state`](Self::state), from inside an answer.
    pub fn send_state(&self, params: Value) {
        self.send(Frame::Notification { method: "State".to_owned(), params });
    }

    /// The params of each notification of this kind so far.
    pub fn heard(&self, method: &str) -> Vec<Value> {
        let inbox = self.inbox.lock().unwrap();
        let of_kind = inbox.notifications.iter().filter(|(heard, _)| heard == method);
        of_kind.map(|(_, params)| params.clone()).collect()
    }

    pub fn was_told_to_cancel(&self, invocation: &Invocation) -> bool {
        self.heard("Cancel").contains(&json!({"callId": invocation.id}))
    }

    pub async fn register(&self, name: &str, capabilities: &[&str]) -> Result<Value, String> {
        let tool = json!({
            "name": name, "description": "Does a thing.", "readOnly": capabilities.is_empty(),
            "capabilities": capabilities, "inputSchema": {"type": "object"},
        });
        self.ask("RegisterTool", tool).await
    }

    pub fn try_invoked(&self) -> Option<Invocation> {
        self.inbox.lock().unwrap().invocations.pop_front()
    }

    /// Waits for the next `Invoke`.
    pub async fn next_invocation(&self) -> Invocation {
        loop {
            if let Some(invocation) = self.try_invoked() {
                return invocation;
            }
            self.was_invoked.notified().await;
        }
    }

    #[track_caller]
    pub fn invoked(&self) -> Invocation {
        self.try_invoked().expect("the plugin was not invoked")
    }

    /// Answers `Invoke` with `{"result"}`, `{"error"}` or `{"pending"}`.
    pub async fn reply(&self, invocation: &Invocation, answer: Value) {
        self.send(Frame::Response { id: invocation.request.clone(), outcome: Ok(answer) });
        settle().await;
    }

    pub async fn reply_with_error(&self, invocation: &Invocation, error: RpcError) {
        self.send(Frame::Response { id: invocation.request.clone(), outcome: Err(error) });
        settle().await;
    }

    /// Answers the next `Invoke` with this result.
    pub async fn serve(&self, result: Value) -> Invocation {
        let invocation = self.invoked();
        self.reply(&invocation, json!({"result": result})).await;
        invocation
    }

    /// Leaves the next `Invoke` pending.
    pub async fn pending(&self) -> Invocation {
        let invocation = self.invoked();
        self.reply(&invocation, json!({"pending": true})).await;
        invocation
    }

    pub async fn complete(&self, invocation: &Invocation, result: Value) {
        self.ask("CompleteCall", json!({"callId": invocation.id, "result": result})).await.unwrap();
    }

    pub async fn fail(&self, invocation: &Invocation, message: &str) {
        self.ask("FailCall", json!({"callId": invocation.id, "message": message})).await.unwrap();
    }

    pub async fn request_approval(&self, invocation: &Invocation, capability: &str) -> Value {
        let request =
            json!({"callId": invocation.id, "capability": capability, "summary": "Pay 500 gil"});
        self.ask("RequestApproval", request).await.unwrap()
    }

    pub async fn disconnect(&self) {
        self.link.close();
        settle().await;
    }
}
