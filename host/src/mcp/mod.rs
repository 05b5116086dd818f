//! MCP, on rmcp. It carries calls to the actors and their replies back, and judges neither.

mod assistant;
mod endpoint;
pub(crate) mod handler;
pub(crate) mod message;
mod sessions;

pub use assistant::Assistant;
pub use endpoint::routes;
