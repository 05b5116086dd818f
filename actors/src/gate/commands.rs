//! What the gate's machines want done outside themselves.

use xivmcp_messages::Refusal;
use xivmcp_messages::actor::gate::AskOutcome;
use xivmcp_messages::actor::observer::{Claim, WatchUpdate};
use xivmcp_messages::audit::AuditEntry;
use xivmcp_messages::ids::{CallId, JobId, PluginId};
use xivmcp_messages::overview::{SpendingApproval, Suspension};
use xivmcp_messages::wire::plugin::Notice;

use super::store::Key;

pub enum Command {
    Audit(Box<AuditEntry>),
    Store(Key),
    Notify(PluginId, Notice),
    /// Something visible changed that no other command tells of.
    Redraw,
    ToolsChanged,
    /// Replies to the call that waits for the player's answer, or for an obstacle to go.
    EndAsking(CallId, Result<AskOutcome, Refusal>),
    EndAskingToSpend(CallId, Result<SpendingApproval, Refusal>),
    UpdateWatch(CallId, WatchUpdate),
    Claim(Claim),
    WatchRulesChanged,
    StopJudging(PluginId),
    Suspend(PluginId, Suspension),
    Lifted {
        plugin: PluginId,
        resume_jobs: bool,
    },
    DisownJobs(PluginId),
    PauseAllJobs,
    PauseJob(JobId, Refusal),
    TellPlayer(String),
}

/// The commands of one event, in order.
#[derive(Default)]
pub struct Commands(pub Vec<Command>);

impl Commands {
    pub fn push(&mut self, command: Command) {
        self.0.push(command);
    }

    pub fn audit(&mut self, entry: AuditEntry) {
        self.push(Command::Audit(Box::new(entry)));
    }

    pub fn store_host(&mut self) {
        self.push(Command::Store(Key::Host));
    }

    pub fn store_plugin(&mut self, plugin: &PluginId) {
        self.push(Command::Store(Key::Plugin(plugin.clone())));
    }
}
