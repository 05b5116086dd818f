//! The IPC protocol: JSON-RPC 2.0, one message a line.

pub mod abilities;
mod frame;
pub mod game;
pub mod gates;
mod hello;
pub mod lookup;
mod outline;
mod params;
pub mod plugin;
pub mod readings;
mod surrogates;
mod unknown_keys;

pub use frame::{
    Frame, RpcError, exceeds_nesting, null_as_some, too_deep, too_large, without_byte_order_mark,
};
pub use hello::{API_VERSION, GameHello, Hello, PluginHello};
pub use outline::{CallEnd, Outline, request_id_in, response_id_in};
pub use params::{read_noting, read_params, read_params_noting};
pub use surrogates::replace_lone_surrogates;
pub use unknown_keys::UnknownKeys;
