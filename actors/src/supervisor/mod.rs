//! The supervision tree.
//!
//! [`tree`] is its root, which builds the core actors and rebuilds one that dies. One of those is
//! the supervisor actor in [`actor`], whose children are the plugins' actors. What either does is
//! decided in [`core_rules`] and [`plugin_rules`].

mod actor;
mod core_rules;
mod fault_budget;
mod mailbox;
mod plugin_rules;
#[cfg(test)]
mod tests;
mod tree;
mod wiring;

#[cfg(test)]
pub(crate) use self::actor::Supervisor;
pub(crate) use self::core_rules::CoreActor;
pub(crate) use self::tree::{Tree, unusable};
