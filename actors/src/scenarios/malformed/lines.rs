//! A peer that writes lines, which need not be JSON.

use tokio::sync::mpsc;
use xivmcp_messages::limits::MESSAGE_BYTES;
use xivmcp_messages::wire::{Frame, RpcError};

use super::*;
use crate::{Connection, Outgoing, Reader};

/// These strings stand for what no `Value` can hold, or no line may.
pub const NAN: &str = "$NaN";
pub const TOO_DEEP: &str = "$deep";
pub const TOO_LONG: &str = "$long";
const ID: u64 = 7;

pub struct LinePeer {
    connection: Connection,
    frames: mpsc::Receiver<Outgoing>,
    /// Strings that stand for what is known only at run time, such as a call's id.
    pub stand_ins: Vec<(&'static str, Value)>,
}

/// What the host sent after one line.
pub struct Heard(Vec<Frame>);

pub fn request(method: &str, params: &Value) -> Value {
    json!({"jsonrpc": "2.0", "id": ID, "method": method, "params": params})
}

impl LinePeer {
    pub fn connect(rig: &Rig) -> Self {
        let (connection, frames) = rig.core.connection(None);
        Self { connection, frames, stand_ins: Vec::new() }
    }

    pub async fn send(&mut self, message: &Value) -> Heard {
        let mut line = message.to_string();
        let quoted = |text: &str| format!("\"{text}\"");
        for (stand_in, value) in self.stand_ins.iter().rev() {
            line = line.replace(&quoted(stand_in), &value.to_string());
        }
        line = line.replace(&quoted(NAN), "NaN");
        line = line.replace(&quoted(TOO_DEEP), &("[".repeat(70) + &"]".repeat(70)));
        // As the socket's reader does, this keeps the start alone.
        let incoming = match line.split_once(TOO_LONG) {
            Some((start, _)) => Reader::overlong_line(format!("{start}and so on").as_bytes()),
            None => self.connection.reader().line(line.as_bytes()).unwrap(),
        };
        self.connection.handle(incoming).await;
        self.hear().await
    }

    pub async fn hear(&mut self) -> Heard {
        settle().await;
        let frames: Vec<_> =
            std::iter::from_fn(|| self.frames.try_recv().ok().map(Outgoing::into_frame)).collect();
        assert!(frames.iter().all(|frame| json!(frame).to_string().len() <= MESSAGE_BYTES));
        Heard(frames)
    }

    pub async fn ok(&mut self, method: &str, params: Value) -> Value {
        let heard = self.send(&request(method, &params)).await;
        let result = heard.outcome().unwrap().clone().unwrap_or_else(|error| panic!("{error}"));
        assert_eq!(result.get("warnings"), None, "{method}");
        result
    }

    /// Takes the next `Invoke`. From then on `$request` and `$call` stand for its ids.
    pub async fn invoked(&mut self) {
        let invoke = self.hear().await.0.into_iter().find_map(|frame| match frame {
            Frame::Request { id, mut params, .. } => Some((id, params["callId"].take())),
            _ => None,
        });
        let (request, call) = invoke.expect("the plugin was not invoked");
        self.stand_ins.retain(|(name, _)| !["$request", "$call"].contains(name));
        self.stand_ins.extend([("$request", request), ("$call", call)]);
    }

    pub async fn leave_pending(&mut self) {
        self.invoked().await;
        self.send(&json!({"jsonrpc": "2.0", "id": "$request", "result": {"pending": true}})).await;
    }

    /// Sends a request whose params are the variant. It must get one answer, by its id.
    pub async fn ask(&mut self, method: &str, params: &Variant) -> Result<Value, RpcError> {
        let heard = self.send(&request(method, &params.value)).await;
        heard.check(params);
        heard.answer().unwrap_or_else(|| panic!("{}: no answer", params.label)).clone()
    }
}

impl Heard {
    fn responses(&self) -> impl Iterator<Item = (&Value, &Result<Value, RpcError>)> {
        self.0.iter().filter_map(|frame| match frame {
            Frame::Response { id, outcome } => Some((id, outcome)),
            _ => None,
        })
    }

    /// The last response, whatever its id.
    pub fn outcome(&self) -> Option<&Result<Value, RpcError>> {
        self.responses().last().map(|(_, outcome)| outcome)
    }

    /// The response to [`request`].
    pub fn answer(&self) -> Option<&Result<Value, RpcError>> {
        let mut answers = self.responses().filter(|(id, _)| **id == ID);
        let first = answers.next();
        assert!(answers.next().is_none(), "two answers");
        first.map(|(_, outcome)| outcome)
    }

    pub fn was_refused(&self) -> bool {
        self.outcome().is_some_and(Result::is_err)
    }

    /// An error is in sentences, and a misspelt key is named.
    pub fn check(&self, variant: &Variant) {
        for error in self.responses().filter_map(|(_, outcome)| outcome.as_ref().err()) {
            assert!(error.message.contains(['.', '?']), "{}: {error}", variant.label);
        }
        variant.assert_named_in(&json!(self.0).to_string(), self.was_refused());
    }
}
