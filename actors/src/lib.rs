//! The actors of xivmcp, which hold every rule. They know nothing of HTTP, MCP, sockets or HTML.
//!
//! [`Core`] is the way in. To see how they work together, read `call::run`, the path of every call.

mod acting_mutex;
mod alarm;
pub mod audit_writer;
pub mod bulletin;
mod call;
pub mod clock;
mod connection;
mod core;
mod game_link;
mod gate;
mod link;
mod observer;
mod own_tools;
mod plugin;
mod runtime;
#[cfg(test)]
mod scenarios;
pub mod scheduler;
pub mod schema;
mod services;
pub mod storage;
mod supervisor;

pub use self::clock::Clock;
pub use self::connection::Connection;
pub use self::core::{Core, Setup, own_tool_listing};
pub use self::game_link::{GameError, GameLink};
pub use self::gate::Version;
pub use self::link::Link;

/// What is wrong with the stored decisions and jobs, a line for each file. It changes nothing.
pub fn check_stored(data_dir: &std::path::Path) -> Vec<String> {
    [gate::store::check(data_dir), scheduler::check(data_dir)].concat()
}
