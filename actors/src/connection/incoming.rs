//! A peer's message, read into its type. That needs no actor, so any thread can do it.

use serde_json::Value;
use xivmcp_messages::actor::observer::GameReport;
use xivmcp_messages::actor::plugin::InvokeAnswer;
use xivmcp_messages::ui;
use xivmcp_messages::wire::game::Plugins;
use xivmcp_messages::wire::{
    CallEnd, Frame, Hello, Outline, RpcError, UnknownKeys, plugin, read_params_noting, too_large,
    without_byte_order_mark,
};

use super::{answer, state};

/// Reads the messages that a peer may send now. Which those are changes with its `Hello`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reader {
    BeforeHello,
    Plugin,
    /// A plugin for which the game link counts states.
    PluginInGame,
    Game,
}

/// What a [`Reader`] gives, and a connection takes.
pub struct Incoming {
    pub(super) message: Message,
    /// A sentence for each key that was not known.
    pub(super) warnings: Vec<String>,
}

pub(super) enum Message {
    /// Without an id it is a notification.
    Request {
        id: Option<Value>,
        request: Request,
    },
    Response {
        id: Value,
        outcome: Result<Value, RpcError>,
    },
    /// A plugin's response, which is always to an `Invoke`.
    Answer {
        id: Value,
        answer: InvokeAnswer,
        states_sent: Option<u64>,
    },
    /// A request that cannot be carried out as it is written.
    Unfit {
        id: Option<Value>,
        ends: Option<CallEnd>,
        error: RpcError,
    },
    /// A line that is no message.
    Unreadable {
        outline: Outline,
        error: RpcError,
    },
}

pub(super) enum Request {
    Hello(Box<Hello>),
    Plugin(Box<plugin::Request>),
    Game(GameReport),
    /// The params of the game link's request for the window, which is not the actors' to draw.
    Window(Value),
}

impl Reader {
    /// `None` for a blank line.
    pub fn line(self, line: &[u8]) -> Option<Incoming> {
        let line = without_byte_order_mark(line);
        if line.trim_ascii().is_empty() {
            return None;
        }
        let mut unknown = UnknownKeys::default();
        Some(match Frame::parse_noting(line, &mut unknown) {
            Ok(frame) => self.read(frame, unknown),
            Err(error) => unreadable(line, error, &unknown),
        })
    }

    /// A line past the limit, of which only the start was kept.
    pub fn overlong_line(start: &[u8]) -> Incoming {
        let error = RpcError::new(RpcError::INVALID_REQUEST, too_large());
        unreadable(start, error, &UnknownKeys::default())
    }

    pub(super) fn read(self, frame: Frame, mut unknown: UnknownKeys) -> Incoming {
        let (id, method, params) = match frame {
            Frame::Request { id, method, params } => (Some(id), method, params),
            Frame::Notification { method, params } => (None, method, params),
            Frame::Response { id, outcome } => {
                let message = match self {
                    Self::BeforeHello | Self::Game => Message::Response { id, outcome },
                    Self::Plugin | Self::PluginInGame => {
                        let (answer, states_sent) =
                            answer::read(outcome, self == Self::PluginInGame, &mut unknown);
                        Message::Answer { id, answer, states_sent }
                    }
                };
                return Incoming { message, warnings: unknown.sentences("An answer", "key") };
            }
        };
        let ends = CallEnd::of(&method, params.get("callId"));
        let (message, subject) = match self.request(&method, params, &mut unknown) {
            Ok(request) => (Message::Request { id, request }, method.as_str()),
            // The method may be any text at all.
            Err(error) => (Message::Unfit { id, ends, error }, "It"),
        };
        Incoming { message, warnings: unknown.sentences(subject, "key") }
    }

    pub(super) fn request(
        self,
        method: &str,
        params: Value,
        unknown: &mut UnknownKeys,
    ) -> Result<Request, RpcError> {
        let out_of_order = |message: &str| Err(RpcError::new(RpcError::INVALID_REQUEST, message));
        match (self, method) {
            (Self::BeforeHello, Hello::METHOD) => {
                Ok(Request::Hello(Box::new(Hello::read(params, unknown)?)))
            }
            (Self::BeforeHello, _) => {
                out_of_order("The first request must be Hello. See docs/ipc.md.")
            }
            (_, Hello::METHOD) => {
                out_of_order("This connection has said Hello already. Open another.")
            }
            (Self::Plugin | Self::PluginInGame, _) => {
                Ok(Request::Plugin(Box::new(plugin::Request::read(method, &params, unknown)?)))
            }
            (Self::Game, "State") => state::read(params, unknown).map(Request::Game),
            (Self::Game, "Plugins") => {
                let Plugins { installed } = read_params_noting(method, &params, unknown)?;
                Ok(Request::Game(GameReport::Installed(installed)))
            }
            (Self::Game, ui::METHOD) => Ok(Request::Window(params)),
            (Self::Game, _) => Err(RpcError::method_not_found(method)),
        }
    }
}

impl Incoming {
    /// The id and the params, if this is the game link's request for the window.
    pub fn take_window_request(&mut self) -> Option<(Value, Value)> {
        match &mut self.message {
            Message::Request { id: Some(id), request: Request::Window(params) } => {
                Some((id.take(), params.take()))
            }
            _ => None,
        }
    }
}

fn unreadable(line: &[u8], error: RpcError, unknown: &UnknownKeys) -> Incoming {
    let message = Message::Unreadable { outline: Outline::of(line), error };
    Incoming { message, warnings: unknown.sentences("It", "key") }
}
