//! Starting, reading and controlling one job.

use std::cmp::Reverse;

use xivmcp_messages::ids::{Asker, JobId};
use xivmcp_messages::job::{Controller, JobView};
use xivmcp_messages::limits::{FINISHED_JOBS, UNFINISHED_JOBS_PER_OWNER};
use xivmcp_messages::step::PlannedStep;
use xivmcp_messages::{Refusal, refusal, refuse, text};

use super::{AuditDecision, Command, LiveJob, Machine, audit_line};
use crate::scheduler::control::{self, GateChecks, JobChange};
use crate::scheduler::event::{Event, JobSpec};
use crate::scheduler::job::Job;
use crate::scheduler::journal::Journal;
use crate::scheduler::steps::{CheckedSteps, NewSteps};
use crate::scheduler::view::{Detail, Viewed};

const NAME_CHARS: usize = 120;
const LISTED_BY_AGE: usize = 50;

/// What must be found out before a job starts or goes on. The answer is [`GateChecks`], and it
/// holds only if the query is still the same by then.
#[derive(Debug, Clone, PartialEq)]
pub struct GateQuery {
    pub owner: Asker,
    pub steps: Option<NewSteps>,
    mass_stops: u64,
    player_stops: u64,
}

impl GateQuery {
    /// Whether its answer holds, now that the query would be `current`. If not, that is to be asked.
    pub fn still_holds(&self, current: &Self) -> Result<bool, Refusal> {
        if self.player_stops != current.player_stops {
            refuse!(
                "Stop everything came while this was being checked, so nothing was changed.";
                caller: "Ask the player before trying again."
            );
        }
        // Another check would take as long, and the job would move on again.
        if self.steps != current.steps && self.steps.as_ref().is_some_and(NewSteps::is_large) {
            refuse!(
                "The job moved on while the new steps were checked. Pause it, then replace the steps."
            );
        }
        Ok(self == current)
    }
}

impl Machine {
    pub fn gate_query(&self, owner: Asker, steps: Option<NewSteps>) -> GateQuery {
        GateQuery { owner, steps, mass_stops: self.mass_stops, player_stops: self.player_stops }
    }

    pub fn start(
        &mut self,
        id: JobId,
        owner: Asker,
        name: &str,
        checks: GateChecks,
    ) -> Result<JobView, Refusal> {
        let steps = self.check_start(&owner, name, checks)?;
        let viewer = Controller::from(owner.clone());
        let shown =
            self.create(id.clone(), owner, name, steps, false).viewed(&viewer, None).whole();
        let character = self.game.character.clone();
        self.commit(&id, character.map(|character| Event::CharacterBound(Some(character))));
        Ok(shown)
    }

    /// The steps that would call a tool, and why the job could not start now, if it could not.
    pub fn dry_run(
        &self,
        owner: &Asker,
        name: &str,
        (checks, steps): (GateChecks, CheckedSteps),
    ) -> Result<(Vec<PlannedStep>, Option<Refusal>), Refusal> {
        let refusal = self.check_start(owner, name, checks).err();
        let steps = check_job(name, steps)?;
        let spec = self.spec(JobId::from(""), owner.clone(), name, steps, false);
        Ok((Job::new(spec, self.now.wall).tree.plan(), refusal))
    }

    fn check_start(
        &self,
        owner: &Asker,
        name: &str,
        checks: GateChecks,
    ) -> Result<CheckedSteps, Refusal> {
        self.check_not_stopping().and(checks.may_run)?;
        let unfinished = self.select(|live| !live.job.has_ended() && live.job.info.owner == *owner);
        if unfinished.len() >= UNFINISHED_JOBS_PER_OWNER {
            refuse!(
                "One owner may have {UNFINISHED_JOBS_PER_OWNER} unfinished jobs, and that limit is reached. Let one finish, or cancel one."
            );
        }
        check_job(name, checks.steps?)
    }

    fn spec(
        &self,
        id: JobId,
        owner: Asker,
        name: &str,
        CheckedSteps { steps, finally, inputs }: CheckedSteps,
        handed_over: bool,
    ) -> JobSpec {
        let name = text::line(name, NAME_CHARS).into();
        JobSpec { id, name, owner, order: self.next_order, handed_over, steps, finally, inputs }
    }

    /// Nothing of the new job is stored or run before its first [`update`](Self::update).
    pub(super) fn create(
        &mut self,
        id: JobId,
        owner: Asker,
        name: &str,
        steps: CheckedSteps,
        handed_over: bool,
    ) -> &mut LiveJob {
        let spec = self.spec(id.clone(), owner, name, steps, handed_over);
        self.next_order += 1;
        let job = Job::new(spec.clone(), self.now.wall);
        let detail = match handed_over {
            true => "A slow call goes on as this job.".to_owned(),
            false => format!("Started, with {}.", text::count(job.tree.records().len(), "step")),
        };
        self.commands.push(Command::Audit(audit_line(&job, AuditDecision::Start, &detail)));
        self.jobs.entry(id).or_insert(LiveJob::new(job, Journal::begin(spec, self.now.wall)))
    }

    pub fn pause(&mut self, id: &JobId, by: &Controller) -> Result<(), Refusal> {
        let events = control::pause(&self.find(id, by)?.job, by)?;
        let detail = format!("{} paused it.", control::name_of(by));
        self.commit_audited(id, events, AuditDecision::Pause, &detail);
        Ok(())
    }

    pub fn cancel(&mut self, id: &JobId, by: &Controller) -> Result<(), Refusal> {
        let detail = format!("{} cancelled it.", control::name_of(by));
        let events = control::cancel(&self.find(id, by)?.job, &detail);
        self.commit_audited(id, events, AuditDecision::Cancel, &detail);
        if *by == Controller::Player {
            self.untold.retain(|untold| untold != id);
        }
        Ok(())
    }

    pub fn query_to_change(
        &self,
        id: &JobId,
        by: &Controller,
        change: &JobChange,
    ) -> Result<GateQuery, Refusal> {
        let job = &self.find(id, by)?.job;
        // New steps for a plugin's job are refused, and must not leave sections on its card.
        let is_open = job.info.owner == Asker::Assistant && !job.has_ended();
        Ok(self.gate_query(job.info.owner.clone(), change.new_steps(job).filter(|_| is_open)))
    }

    /// See [`control::change`] for `resume`.
    pub fn change(
        &mut self,
        id: &JobId,
        by: &Controller,
        change: JobChange,
        resume: Option<bool>,
        mut checks: GateChecks,
    ) -> Result<(), Refusal> {
        let (decision, what) = match change {
            JobChange::Resume => (AuditDecision::Resume, "resumed it"),
            JobChange::Retry => (AuditDecision::Retry, "retried a step"),
            JobChange::Skip => (AuditDecision::Skip, "skipped a step"),
            JobChange::Append(_) => (AuditDecision::Append, "appended steps"),
            JobChange::ReplaceRemaining(_) => (AuditDecision::ReplaceRemaining, "replaced steps"),
        };
        let live = self.find(id, by)?;
        checks.may_run =
            self.check_not_stopping().and(checks.may_run).and(self.game.check(&live.job));
        let events = control::change(&live.job, live.activity(), by, change, resume, checks)?;
        live.check_storable()?;
        if decision == AuditDecision::ReplaceRemaining {
            // The player's answer was given for the steps as they were.
            self.commands.push(Command::DropApproval(id.clone()));
        }
        self.commit_audited(id, events, decision, &format!("{} {what}.", control::name_of(by)));
        Ok(())
    }

    /// `None` if its steps must be read from its journal.
    pub fn view(
        &self,
        id: &JobId,
        by: &Controller,
        detail: &Detail,
    ) -> Option<Result<JobView, Refusal>> {
        let live = match self.find(id, by) {
            Ok(live) => live,
            Err(refusal) => return Some(Err(refusal)),
        };
        let is_at_hand = live.job.has_details() || *detail == Detail::Summary;
        is_at_hand.then(|| live.viewed(by, self.turn_holder()).with(detail))
    }

    pub(super) fn summary(&self, live: &LiveJob, by: &Controller) -> JobView {
        live.viewed(by, self.turn_holder()).summary()
    }

    fn turn_holder(&self) -> Option<&Job> {
        self.jobs.get(self.turn_holder.as_ref()?).map(|live| &live.job)
    }

    /// Newest first, without steps and logs. In a long list the unfinished jobs move up, since
    /// some clients read only its first page.
    pub fn list(&self, by: &Controller) -> Vec<JobView> {
        let mut jobs: Vec<_> = self.jobs.values().filter(|it| it.job.is_visible_to(by)).collect();
        jobs.sort_by_key(|live| Reverse(live.job.info.order));
        let mut finished = 0;
        jobs.retain(|live| {
            finished += usize::from(live.job.has_ended());
            !live.job.has_ended() || finished <= FINISHED_JOBS
        });
        if let Some(older) = jobs.get_mut(LISTED_BY_AGE..) {
            older.sort_by_key(|live| live.job.has_ended());
        }
        jobs.into_iter().map(|live| self.summary(live, by)).collect()
    }

    /// Whether the job goes on without anybody's help.
    pub fn is_active(&self, id: &JobId) -> bool {
        self.jobs.get(id).is_some_and(|live| live.job.is_active())
    }

    /// Another plugin's job answers exactly like one that does not exist.
    fn find(&self, id: &JobId, by: &Controller) -> Result<&LiveJob, Refusal> {
        let live = self.jobs.get(id).filter(|live| live.job.is_visible_to(by));
        live.ok_or_else(|| {
            refusal!("There is no job with that id. List the jobs to see their ids.")
        })
    }

    pub(super) fn check_not_stopping(&self) -> Result<(), Refusal> {
        if self.host_is_stopping { Err(Refusal::HostStopping) } else { Ok(()) }
    }
}

impl LiveJob {
    pub(super) fn viewed<'a>(
        &'a self,
        viewer: &'a Controller,
        turn_holder: Option<&'a Job>,
    ) -> Viewed<'a> {
        let progress = self.attempt.as_ref().and_then(|attempt| attempt.progress.as_ref());
        let activity_since = self.attempt.as_ref().map(|attempt| attempt.since);
        let activity = self.activity();
        Viewed { job: &self.job, viewer, activity, activity_since, progress, turn_holder }
    }
}

fn check_job(name: &str, checked: CheckedSteps) -> Result<CheckedSteps, Refusal> {
    if checked.steps.is_empty() {
        refuse!("The job has no steps. Give it at least one.");
    }
    if text::line(name, NAME_CHARS).is_empty() {
        refuse!("The job has no name. Give it one that tells the player what it is for.");
    }
    Ok(checked)
}
