//! What follows when a journal is written or cannot be, and when it is removed.

use xivmcp_messages::ids::JobId;
use xivmcp_messages::job::Controller;
use xivmcp_messages::limits::JOURNAL_BYTES;
use xivmcp_messages::{Refusal, refuse, text};

use super::{AuditDecision, Command, LiveJob, Machine};
use crate::scheduler::event::PauseKind;
use crate::scheduler::retention::{self, FinishedJob};

/// How far a job's journal is on the disk.
#[derive(Debug, PartialEq)]
pub(super) enum WriteState {
    Stored,
    Writing,
    /// The last write failed. It is tried again until one succeeds.
    Failed(Refusal),
}

impl LiveJob {
    /// The command that writes what is new in the journal, if anything is.
    pub(super) fn take_append(&mut self) -> Option<Command> {
        let (offset, bytes) = self.journal.take_new_bytes()?;
        if self.write_state == WriteState::Stored {
            self.write_state = WriteState::Writing;
        }
        Some(Command::Append { job: self.job.info.id.clone(), offset, bytes })
    }

    /// Refuses if the journal can take no more than the events that stop its job.
    pub(super) fn check_storable(&self) -> Result<(), Refusal> {
        if self.journal.length() >= JOURNAL_BYTES as u64 {
            refuse!(
                "The job's journal has reached its limit of {}. Cancel the job, and start the remaining steps as a new one.",
                text::size(JOURNAL_BYTES)
            );
        }
        match &self.write_state {
            WriteState::Failed(refusal) => Err(refusal.clone()),
            WriteState::Stored | WriteState::Writing => Ok(()),
        }
    }
}

impl Machine {
    /// The jobs whose journals are being written.
    pub fn being_written(&self) -> Vec<JobId> {
        self.select(|live| live.write_state == WriteState::Writing)
    }

    /// All that has happened to the job is on the disk. Only now does its plugin hear of it.
    pub fn journal_written(&mut self, id: &JobId) {
        let Some(live) = self.jobs.get_mut(id) else { return };
        if std::mem::replace(&mut live.write_state, WriteState::Stored) == WriteState::Stored {
            return;
        }
        if live.job.has_ended() {
            live.job.drop_details();
        }
        let Some(live) = self.jobs.get(id) else { return };
        let owner = live.job.info.owner.clone();
        if let Some(plugin) = owner.plugin().filter(|_| !live.job.disowned).cloned() {
            let job = self.summary(live, &Controller::Plugin(plugin.clone()));
            self.commands.push(Command::NotifyOwner { plugin, job: job.into() });
        }
        if live.job.pause_kind() == Some(PauseKind::Disk) {
            self.commands.push(Command::ResumeAfterOutage { job: id.clone(), owner });
        }
        if live.job.has_ended() {
            self.remove_old_jobs();
        }
    }

    /// A write failed, and only the first `stored_bytes` of the journal are on the disk.
    pub fn journal_failed(&mut self, id: &JobId, stored_bytes: u64, refusal: Refusal) {
        let Some(live) = self.jobs.get_mut(id) else { return };
        let reason = refusal.to_string();
        live.write_state = WriteState::Failed(refusal);
        if stored_bytes == 0 && !live.job.handed_over && !live.journal.was_shortened() {
            // Its start is refused, so nobody ever learns of it.
            self.audit(id, AuditDecision::Refused, &reason);
            self.remove(id.clone());
        } else if live.job.is_active() {
            self.pause_if_going(
                id,
                PauseKind::Disk,
                &format!("{reason} It then goes on by itself."),
            );
        }
    }

    /// Another program changed or deleted the job's journal.
    pub fn write_journal_again(&mut self, id: &JobId) {
        if let Some(live) = self.jobs.get_mut(id).filter(|live| live.job.has_details()) {
            live.journal.shorten(&live.job);
            self.commands.extend(live.take_append());
        }
    }

    /// Whether the job is over, and only its journal holds its steps.
    pub fn is_only_on_disk(&self, id: &JobId) -> bool {
        self.jobs.get(id).is_some_and(|live| !live.job.has_details())
    }

    /// A finished job's journal was found damaged. The job is gone, but its file is not deleted.
    pub fn journal_damaged(&mut self, id: &JobId) {
        self.jobs.remove(id);
        self.commands.push(Command::Redraw);
    }

    pub fn remove_old_jobs(&mut self) {
        let is_at_rest = |live: &&LiveJob| {
            live.job.has_ended() && !live.has_runner && live.write_state != WriteState::Writing
        };
        let finished = self.jobs.values().filter(is_at_rest).map(|live| FinishedJob {
            id: &live.job.info.id,
            owner: &live.job.info.owner,
            ended: live.job.updated,
            bytes: live.journal.length(),
        });
        for id in retention::surplus(finished, self.now.wall) {
            self.remove(id);
        }
    }

    fn remove(&mut self, id: JobId) {
        self.jobs.remove(&id);
        self.untold.retain(|untold| *untold != id);
        self.commands.extend([Command::Delete(id), Command::Redraw]);
    }
}
