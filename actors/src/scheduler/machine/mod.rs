//! The scheduler's rules, as a plain state machine: no channels, no I/O and no clock of its own.
//!
//! Each event is a method, called inside [`Machine::handle`], which returns the [`Command`]s that
//! follow. Every change to a job goes through [`Machine::update`].

mod character;
mod notices;
mod pausing;
mod requests;
mod running;
mod storing;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use tokio::time::Instant;
use xivmcp_messages::audit::{AuditDecision, AuditEntry, AuditKind, AuditOutcome};
use xivmcp_messages::call::JobInfo;
use xivmcp_messages::ids::{Asker, JobId, PluginId};
use xivmcp_messages::job::{JobState, JobView};
use xivmcp_messages::{Refusal, refusal};

pub(super) use self::character::CharacterState;
pub(super) use self::requests::GateQuery;
use self::running::Attempt;
pub(crate) use self::running::{StepReport, Task, TaskEnd, TaskOutcome, Work};
use self::storing::WriteState;
use super::event::{Event, JournalEntry, PauseKind};
use super::job::Job;
use super::journal::{Journal, JournalTail};
use crate::clock::Now;

/// What the actor is to do.
#[derive(Debug)]
pub(super) enum Command {
    /// Write to the job's journal, and report with [`Machine::journal_written`].
    Append {
        job: JobId,
        offset: u64,
        bytes: Vec<u8>,
    },
    /// Remove the journal of a job that is gone.
    Delete(JobId),
    /// Start a task that calls [`Machine::advance`] until there is no step to run.
    StartRunner(JobInfo),
    CancelStep {
        job: JobId,
        reason: Refusal,
    },
    /// Answer those who wait for the job to end or to need attention.
    WakeWatchers(JobId),
    /// Ask the gate about the owner, and then call [`Machine::resume_by_itself`].
    ResumeAfterOutage {
        job: JobId,
        owner: Asker,
    },
    /// The player's answer for the whole job no longer counts.
    DropApproval(JobId),
    NotifyOwner {
        plugin: PluginId,
        job: Box<JobView>,
    },
    /// A chat line and a notification.
    TellPlayer(String),
    Audit(Box<AuditEntry>),
    Redraw,
}

pub(super) struct Machine {
    jobs: HashMap<JobId, LiveJob>,
    next_order: u64,
    game: CharacterState,
    /// The job that has the acting turn.
    turn_holder: Option<JobId>,
    /// The jobs that have stopped or ended, and of which the player is yet to be told.
    untold: Vec<JobId>,
    /// How long after a login step a change of character still counts as its effect.
    login_settle_time: Duration,
    /// How often many jobs were stopped at once. It outdates what the gate said before.
    mass_stops: u64,
    /// How many of those were Stop everything.
    player_stops: u64,
    host_is_stopping: bool,
    now: Now,
    commands: Vec<Command>,
}

/// A job, with all that is known of it only while the host runs.
struct LiveJob {
    job: Job,
    journal: Journal,
    write_state: WriteState,
    /// A task runs its steps. There is never a second, so no two attempts overlap.
    has_runner: bool,
    attempt: Option<Attempt>,
    /// Until then, a change of character is the late effect of its own step.
    login_settles: Option<Instant>,
}

impl LiveJob {
    fn new(job: Job, journal: Journal) -> Self {
        Self {
            job,
            journal,
            write_state: WriteState::Stored,
            has_runner: false,
            attempt: None,
            login_settles: None,
        }
    }

    /// Applies an event, and adds it to the journal.
    fn record(&mut self, at: Timestamp, event: Event) {
        let entry = JournalEntry { at, event };
        if self.job.apply(entry.clone()).is_err() {
            tracing::error!(job = %self.job.info.id, "an event did not fit its job, and was dropped");
            return;
        }
        self.journal.add(entry, self.job.has_ended());
    }
}

impl Machine {
    /// Pauses the jobs that were under way when the last run ended. The commands that follow from
    /// that come with the first event's.
    pub fn new(
        stored: Vec<(Job, JournalTail)>,
        game: CharacterState,
        login_settle_time: Duration,
        now: Now,
    ) -> Self {
        let last_order = stored.iter().map(|(job, _)| job.info.order).max().unwrap_or(0);
        let jobs = stored.into_iter().map(|(job, tail)| LiveJob::new(job, Journal::after(tail)));
        let mut machine = Self {
            jobs: jobs.map(|live| (live.job.info.id.clone(), live)).collect(),
            next_order: last_order + 1,
            // Whoever is logged in then counts as new, and is compared with each job's character.
            game: CharacterState { character: None, ..game },
            turn_holder: None,
            untold: Vec::new(),
            login_settle_time,
            mass_stops: 0,
            player_stops: 0,
            host_is_stopping: false,
            now,
            commands: Vec::new(),
        };
        for id in machine.select(|live| live.job.would_go_on() || live.job.step_runs()) {
            machine.commit(&id, [Event::Recovered]);
        }
        let is_stalled = |live: &LiveJob| {
            !live.job.has_ended() && live.job.pause_kind() != Some(PauseKind::Player)
        };
        machine.untold = machine.select(is_stalled);
        machine
    }

    /// Takes an event at a time, and returns its answer and what is to be done.
    pub fn handle<T>(&mut self, now: Now, event: impl FnOnce(&mut Self) -> T) -> (T, Vec<Command>) {
        self.now = now;
        let answer = event(self);
        self.tell_player();
        (answer, std::mem::take(&mut self.commands))
    }

    pub fn follow_turn(&mut self, holder: Option<JobId>) {
        self.turn_holder = holder;
    }

    /// The jobs that `wanted` picks, oldest first.
    fn select(&self, wanted: impl Fn(&LiveJob) -> bool) -> Vec<JobId> {
        let mut found: Vec<_> = self.jobs.values().filter(|live| wanted(live)).collect();
        found.sort_by_key(|live| live.job.info.order);
        found.into_iter().map(|live| live.job.info.id.clone()).collect()
    }

    /// Changes a job, if it exists, and brings its step, the gate and the disk in line with that.
    fn update<T>(&mut self, id: &JobId, change: impl FnOnce(&mut LiveJob, Now) -> T) -> Option<T> {
        let live = self.jobs.get_mut(id)?;
        let before = live.job.state();
        let answer = change(live, self.now);
        let commands = &mut self.commands;

        commands.extend(live.take_append());
        let current = live.job.tree.current();
        let is_replaced =
            |it: &mut Attempt| current.is_none_or(|now| !Arc::ptr_eq(&now.step, &it.step));
        if live.attempt.take_if(is_replaced).is_some() {
            let reason = refusal!("Its step was replaced.");
            commands.push(Command::CancelStep { job: id.clone(), reason });
        }
        if !live.job.is_active() {
            commands.push(Command::WakeWatchers(id.clone()));
            if let Some(attempt) = live.attempt.as_mut().filter(|attempt| !attempt.stopped) {
                attempt.stopped = true;
                let reason = refusal!("Its job was {}.", live.job.state().id());
                commands.push(Command::CancelStep { job: id.clone(), reason });
            }
        } else if !live.has_runner {
            live.has_runner = true;
            commands.push(Command::StartRunner(live.job.info.clone()));
        }
        if live.job.has_ended() && !before.is_finished() {
            commands.push(Command::DropApproval(id.clone()));
            commands.extend(end_line(&live.job).map(Command::Audit));
        }
        commands.push(Command::Redraw);
        if notices::is_news(&live.job, before) {
            self.tell_player_of(id);
        }
        Some(answer)
    }

    fn commit(&mut self, id: &JobId, events: impl IntoIterator<Item = Event>) {
        self.update(id, |live, now| {
            events.into_iter().for_each(|event| live.record(now.wall, event));
        });
    }

    /// Commits the events, if there are any, with an audit line that says why.
    fn commit_audited(
        &mut self,
        id: &JobId,
        events: Vec<Event>,
        decision: AuditDecision,
        detail: &str,
    ) {
        if !events.is_empty() {
            self.audit(id, decision, detail);
            self.commit(id, events);
        }
    }

    fn audit(&mut self, id: &JobId, decision: AuditDecision, detail: &str) {
        let line = self.jobs.get(id).map(|live| audit_line(&live.job, decision, detail));
        self.commands.extend(line.map(Command::Audit));
    }
}

/// A job that somebody cancelled gets none, since that has a line.
fn end_line(job: &Job) -> Option<Box<AuditEntry>> {
    let outcome = match job.state() {
        JobState::Cancelled if job.end.as_ref()?.failed_step.is_none() => return None,
        JobState::Completed => AuditOutcome::Ok,
        _ => AuditOutcome::Failed,
    };
    let mut line =
        audit_line(job, AuditDecision::End, &format!("It ended as {}.", job.state().id()));
    line.outcome = Some(outcome.to_string());
    Some(line)
}

fn audit_line(job: &Job, decision: AuditDecision, detail: &str) -> Box<AuditEntry> {
    let JobInfo { id, name, owner, .. } = &job.info;
    tracing::debug!(job = %id, asker = %owner, %decision, "{detail}");
    Box::new(AuditEntry {
        job_id: Some(id.clone()),
        plugin: owner.plugin().cloned(),
        asker: Some(owner.clone()),
        ..AuditEntry::new(AuditKind::Job, format!("Job \"{name}\": {detail}")).decided(decision)
    })
}
