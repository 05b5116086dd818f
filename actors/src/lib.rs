//! The actors of xivmcp, which hold every rule. They know nothing of HTTP, MCP, sockets or HTML.

pub mod acting_mutex;
pub mod audit_writer;
pub mod bulletin;
pub mod clock;
pub mod schema;
pub mod storage;
