//! MCP, on rmcp. It carries calls to the actors and their replies back, and judges neither.

mod accept;
mod assistant;
pub(crate) mod batch;
mod endpoint;
pub(crate) mod handler;
mod headers;
pub(crate) mod message;
mod plain_call;
mod session_calls;
mod sessions;

pub use assistant::Assistant;
pub use endpoint::Endpoint;
