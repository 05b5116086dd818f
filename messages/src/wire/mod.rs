//! The IPC protocol: JSON-RPC 2.0, one message a line.

pub mod abilities;
mod frame;
pub mod game;
mod hello;
pub mod plugin;

pub use frame::{Frame, RpcError, exceeds_nesting, read_params};
pub use hello::{API_VERSION, GameHello, Hello, PluginHello};
