//! Offer tools to a Final Fantasy XIV player's AI assistant, through xivmcp.
//!
//! A [`Plugin`] finds the host, registers its [`Tool`]s, and does both again whenever the host
//! restarts. The player decides what may run; the host checks the arguments and watches the game.
//!
//! ```no_run
#![doc = include_str!("../examples/dice.rs")]
//! ```
//!
//! | To | Use |
//! | --- | --- |
//! | change something in the game | [`Tool::acting`] |
//! | take minutes or hours | [`Call::progress`], [`Call::sleep`], [`Call::check`] |
//! | ask with real numbers | [`Call::approve_cost`], [`Call::approve`] |
//! | run steps in order, across restarts | [`Host::start_job`], [`Plugin::uses`] |
//! | loop, branch and retry in a job | [`Step`], [`JobPlan`], [`Host::dry_run`] |
//! | know what the player decided | [`Host::status`], [`Host::until_enabled`] |

#![warn(missing_docs)]

mod call;
mod cost;
mod dependency;
mod environment;
mod error;
mod host;
mod job;
mod limits;
mod locate;
mod peer;
mod plugin;
mod secret;
mod session;
mod status;
mod step;
mod tool;

pub use call::Call;
pub use cost::Cost;
pub use dependency::Dependency;
pub use error::Error;
pub use host::Host;
pub use job::{DryRun, DryRunStep, Job, JobState, Round, StepReport, StepState, Would};
pub use plugin::Plugin;
pub use status::{
    Capability, CapabilityStatus, DependencyStatus, Mode, PluginState, Status, ToolStatus,
};
pub use step::{JobPlan, OnError, Repeat, Step};
pub use tool::{NoArgs, Tool, ToolResult};

/// Locks data that no panic can leave half changed.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
