//! The rules, tried against the real actors with in-memory links and a simulated clock.

mod amounts;
mod approvals;
mod consent;
mod core_actors;
mod dependencies;
mod evenings;
pub(crate) mod harness;
mod holds;
mod identity;
mod jobs;
mod limits;
mod long_calls;
mod loopholes;
mod no_effects;
mod patterns;
mod permissions;
mod player_limits;
mod question_binding;
mod records;
mod registration;
mod report;
mod side_effects;
mod spending;
mod stored_formats;
mod supervision;
mod words;
