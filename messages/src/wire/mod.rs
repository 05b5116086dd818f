//! The IPC protocol: JSON-RPC 2.0, one message a line.

pub mod abilities;
mod frame;
pub mod game;
pub mod gates;
mod hello;
pub mod lookup;
pub mod plugin;
pub mod readings;
mod surrogates;

pub use frame::{
    Frame, RpcError, exceeds_nesting, null_as_some, read_params, request_id_in, response_id_in,
    too_deep, too_large,
};
pub use hello::{API_VERSION, GameHello, Hello, PluginHello};
pub use surrogates::replace_lone_surrogates;
