//! Bridges: data files that make tools of the Dalamud gates that a plugin already has.
//!
//! A bridge is a plugin like any other. It has a connection of its own, registers its tools on it
//! and is invoked through it, so nothing here decides a permission. `docs/bridges.md` has the format.

mod built_in;
mod call;
mod card;
mod check;
mod file;
mod folder;
mod format;
mod gate_call;
mod mistake;
mod offers;
mod session;
mod steps;
#[cfg(test)]
mod tests;
mod values;

use std::sync::Arc;

use xivmcp_messages::actor::gate::Identity;
use xivmcp_messages::ids::PluginId;

pub use self::file::{check_file, is_bridge_file};
use self::format::Definition;
pub(crate) use self::offers::offer_bridges;
use crate::connection;
use crate::environment::Environment;

pub(crate) struct Ports {
    pub connection: Arc<connection::Ports>,
    pub env: Environment,
}

/// A bridge that is fit to run.
struct Bridge {
    plugin: PluginId,
    target: PluginId,
    /// `None` for one that is built in.
    file: Option<SourceFile>,
    definition: Definition,
}

struct SourceFile {
    name: String,
    /// The SHA-256 of its text, in hex.
    digest: String,
}

impl Bridge {
    /// What the player's consent is bound to. It changes with the file.
    fn identity(&self) -> Identity {
        let digest = self.file.as_ref().map(|file| file.digest.clone());
        Identity::Bridge { target: self.target.clone(), digest }
    }
}
