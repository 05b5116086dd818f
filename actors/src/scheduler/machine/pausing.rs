//! Pausing, resuming and cancelling that the host does by itself, often to many jobs at once.

use xivmcp_messages::actor::scheduler::PauseCause;
use xivmcp_messages::call::Stage;
use xivmcp_messages::ids::{JobId, PluginId};
use xivmcp_messages::job::Controller;
use xivmcp_messages::{Refusal, refuse};

use super::{AuditDecision, LiveJob, Machine, WriteState};
use crate::scheduler::control::GateChecks;
use crate::scheduler::event::{Event, Pause, PauseKind};
use crate::scheduler::job::Job;
use crate::scheduler::view::StepActivity;

impl Machine {
    pub fn pause_many(&mut self, cause: &PauseCause, reason: &str) {
        self.mass_stops += 1;
        self.player_stops += u64::from(*cause == PauseCause::StopEverything);
        self.host_is_stopping |= *cause == PauseCause::HostStopping;
        let kind = match cause {
            PauseCause::Suspended(_) => PauseKind::Suspension,
            _ => PauseKind::Ordinary,
        };
        let ids = self.select(|live| match cause {
            PauseCause::StopEverything
            | PauseCause::HostStopping
            | PauseCause::ActorDied
            | PauseCause::Disconnected => true,
            PauseCause::LimitPassed(job) => live.job.info.id == *job,
            PauseCause::Suspended(plugin) => live.job.info.owner.plugin() == Some(plugin),
            // A job that was resumed while its own step wound down is next in line, too.
            PauseCause::MayStillBeActing => matches!(
                live.activity(),
                Some(StepActivity::At(Stage::AwaitingTurn) | StepActivity::WindingDown)
            ),
        });
        for id in &ids {
            match cause {
                PauseCause::StopEverything => self.leave_to_player(id, reason),
                _ => self.pause_if_going(id, kind, reason),
            }
        }
    }

    /// Also a job that is paused or pending already can then be resumed by the player alone.
    fn leave_to_player(&mut self, id: &JobId, reason: &str) {
        let is_open = |job: &Job| {
            !job.has_ended() && !job.handed_over && job.pause_kind() != Some(PauseKind::Player)
        };
        if self.jobs.get(id).is_some_and(|live| is_open(&live.job)) {
            let for_player = Some("You paused it with Stop everything.".to_owned());
            self.commit_pause(
                id,
                Pause { kind: PauseKind::Player, reason: reason.into(), for_player },
            );
        }
    }

    /// Pauses a job that would otherwise go on by itself. A handed-over call cannot be paused.
    pub(super) fn pause_if_going(&mut self, id: &JobId, kind: PauseKind, reason: &str) {
        if self.jobs.get(id).is_some_and(|live| live.job.would_go_on() && !live.job.handed_over) {
            self.commit_pause(id, Pause { kind, reason: reason.into(), for_player: None });
        }
    }

    fn commit_pause(&mut self, id: &JobId, pause: Pause) {
        let (kind, detail) = (pause.kind, format!("Paused. {}", pause.reason));
        self.commit_audited(id, vec![Event::Paused(pause)], AuditDecision::Pause, &detail);
        if kind != PauseKind::Player && !self.host_is_stopping {
            self.tell_player_of(id);
        }
    }

    /// Oldest first.
    pub fn paused_by_suspension(&self, plugin: &PluginId) -> Vec<JobId> {
        self.select(|LiveJob { job, .. }| {
            job.info.owner.plugin() == Some(plugin)
                && job.pause_kind() == Some(PauseKind::Suspension)
        })
    }

    /// The cause of a pause of this `kind` is gone. A job that may not run stays paused, and says why.
    pub fn resume_by_itself(&mut self, id: &JobId, kind: PauseKind, checks: GateChecks) {
        let Some(live) = self.jobs.get(id) else { return };
        // A job whose journal fails comes here again when it can be written.
        if live.job.pause_kind() != Some(kind) || matches!(live.write_state, WriteState::Failed(_))
        {
            return;
        }
        let detail = match kind {
            PauseKind::Disk => "Resumed. It can be stored again.",
            _ => "Resumed. The player lifted the suspension.",
        };
        match self.check_may_go_on(live, checks) {
            Ok(()) => self.commit_audited(id, vec![Event::Resumed], AuditDecision::Resume, detail),
            Err(refusal) => {
                let (reason, for_player) = (refusal.to_string(), Some(refusal.for_player()));
                self.commit_pause(id, Pause { kind: PauseKind::Ordinary, reason, for_player });
            }
        }
    }

    fn check_may_go_on(&self, live: &LiveJob, checks: GateChecks) -> Result<(), Refusal> {
        self.check_not_stopping()?;
        checks.may_run?;
        live.check_storable()?;
        if live.job.current().is_some_and(|step| step.outcome_unknown)
            || live.job.step_ended_early()
        {
            refuse!("It does not go on by itself. Check the game, then resume, retry or skip.");
        }
        self.game.check(&live.job)
    }

    /// Cancels the jobs of a plugin that was forgotten, and hides them from the next of that name.
    pub fn disown(&mut self, plugin: PluginId) {
        self.mass_stops += 1;
        let reason = Refusal::Forgotten(plugin.clone()).to_string();
        let owner = Controller::Plugin(plugin);
        for id in self.select(|live| live.job.is_visible_to(&owner) && !live.job.has_ended()) {
            let events = vec![Event::Disowned, Event::Cancelled(reason.clone())];
            self.commit_audited(&id, events, AuditDecision::Cancel, &reason);
        }
        for id in self.select(|live| live.job.is_visible_to(&owner)) {
            self.commit(&id, [Event::Disowned]);
        }
    }
}
