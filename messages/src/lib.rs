//! The vocabulary of xivmcp: ids, domain types, the actors' messages and the wire frames.
//!
//! Nothing here does I/O or decides a permission.

pub mod actor;
pub mod audit;
pub mod call;
pub mod capability;
pub mod change;
pub mod compact_json;
pub mod effect;
pub mod game;
pub mod ids;
pub mod job;
pub mod json_text;
pub mod ledger;
pub mod limits;
pub mod overview;
pub mod player;
pub mod player_limits;
pub mod question;
mod refusal;
pub mod report;
pub mod saved_job;
pub mod settings;
pub mod step;
#[cfg(test)]
mod tests;
pub mod text;
pub mod tool;
pub mod ui;
pub mod wire;

pub use refusal::{LimitReached, Refusal};
