//! The actors of xivmcp, which hold every rule. They know nothing of HTTP, MCP, sockets or HTML.
//!
//! [`Core`] is the way in. To see how they work together, read `Call::path`, which every call takes.
//! Imports run one way, through the layers that `docs/architecture.md` lists.

mod acting_mutex;
pub mod audit_writer;
pub mod bridge;
mod call;
pub mod clock;
mod connected_plugins;
mod connection;
mod core;
mod environment;
pub mod expression;
mod game_link;
mod gate;
mod job_runner;
pub mod large_work;
#[cfg(test)]
mod layers;
pub mod ledger;
mod link;
mod listing;
pub mod notes;
mod observer;
mod own_tools;
mod plugin;
mod port;
mod reply_size;
mod saved_jobs;
#[cfg(test)]
mod scenarios;
pub mod scheduler;
pub mod schema;
pub mod storage;
mod supervisor;
mod timer;
pub mod warnings;

pub use self::clock::Clock;
pub use self::connection::{Connection, Incoming, Reader};
pub use self::core::{Core, Setup, own_tool_listing, stored_report};
pub use self::game_link::{GameError, GameLink};
pub use self::gate::Version;
pub use self::link::{Link, Outgoing};

/// What is wrong with the stored files but the log and the ledger, a line for each file. It changes nothing.
pub fn check_stored(data_dir: &std::path::Path) -> Vec<String> {
    let checks = [
        audit_writer::check,
        gate::store::check,
        scheduler::check,
        saved_jobs::store::check,
        storage::stored_files::check,
    ];
    checks.iter().flat_map(|check| check(data_dir)).collect()
}
