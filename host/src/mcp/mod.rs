//! MCP, on rmcp. It carries calls to the actors and their replies back, and judges neither.

mod assistant;

pub use assistant::{Assistant, Lease};
