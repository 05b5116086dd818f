//! Starting, reading and controlling one job.

use std::cmp::Reverse;
use std::sync::Arc;

use xivmcp_messages::actor::scheduler::StartJob;
use xivmcp_messages::ids::{Asker, JobId};
use xivmcp_messages::job::{Controller, JobView, Step, StepSpec};
use xivmcp_messages::limits::{FINISHED_JOBS, UNFINISHED_JOBS_PER_OWNER};
use xivmcp_messages::{Refusal, refusal, refuse, text};

use super::{AuditDecision, Command, LiveJob, Machine, audit_line};
use crate::scheduler::control::{self, GateChecks, JobChange};
use crate::scheduler::event::{Event, JobSpec};
use crate::scheduler::job::Job;
use crate::scheduler::journal::Journal;
use crate::scheduler::steps;
use crate::scheduler::view::{self, StepActivity};

const NAME_CHARS: usize = 120;
/// So many finished jobs fit one message to a plugin.
const LISTED_TO_A_PLUGIN: usize = 1000;

/// What the gate must be asked before a job starts or goes on. It answers with [`GateChecks`].
#[derive(Debug, Clone)]
pub struct GateQuery {
    pub owner: Asker,
    /// The tool of each new step.
    pub tools: Vec<String>,
    mass_stops: u64,
}

impl Machine {
    pub fn gate_query(&self, owner: Asker, tools: Vec<String>) -> GateQuery {
        GateQuery { owner, tools, mass_stops: self.mass_stops }
    }

    /// Whether jobs were stopped while the gate was asked, so that it must be asked again.
    pub fn is_outdated(&self, query: &GateQuery) -> bool {
        query.mass_stops != self.mass_stops
    }

    pub fn query_to_start(&self, request: &StartJob) -> Result<GateQuery, Refusal> {
        Ok(self.gate_query(request.owner.clone(), tools_of(&request.steps)?))
    }

    pub fn start(
        &mut self,
        id: JobId,
        request: StartJob,
        checks: GateChecks,
    ) -> Result<JobView, Refusal> {
        let StartJob { owner, name, steps } = request;
        self.check_not_stopping().and(checks.may_run)?;
        let unfinished = self.select(|live| !live.job.has_ended() && live.job.info.owner == owner);
        if unfinished.len() >= UNFINISHED_JOBS_PER_OWNER {
            refuse!(
                "One owner may have {UNFINISHED_JOBS_PER_OWNER} unfinished jobs, and that limit is reached. Let one finish, or cancel one."
            );
        }
        if steps.is_empty() {
            refuse!("The job has no steps. Give it at least one.");
        }
        let steps = steps::check(&[], steps, &checks.tools)?;
        let name = text::line(&name, NAME_CHARS);
        if name.is_empty() {
            refuse!("The job has no name. Give it one that tells the player what it is for.");
        }
        let viewer = Controller::from(owner.clone());
        let shown = self.create(id.clone(), owner, &name, steps, false).whole(&viewer);
        let character = self.game.character.clone();
        self.commit(&id, character.map(|character| Event::CharacterBound(Some(character))));
        Ok(shown)
    }

    /// Nothing of the new job is stored or run before its first [`update`](Self::update).
    pub(super) fn create(
        &mut self,
        id: JobId,
        owner: Asker,
        name: &str,
        steps: Vec<Arc<Step>>,
        handed_over: bool,
    ) -> &mut LiveJob {
        let order = self.next_order;
        self.next_order += 1;
        let spec = JobSpec { id: id.clone(), name: name.into(), owner, order, handed_over, steps };
        let job = Job::new(spec.clone(), self.now.wall);
        let detail = match handed_over {
            true => "A slow call goes on as this job.".to_owned(),
            false => format!("Started, with {}.", text::count(job.total, "step")),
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
        let events = control::cancel(&self.find(id, by)?.job, &detail)?;
        self.commit_audited(id, events, AuditDecision::Cancel, &detail);
        Ok(())
    }

    pub fn query_to_change(
        &self,
        id: &JobId,
        by: &Controller,
        change: &JobChange,
    ) -> Result<GateQuery, Refusal> {
        let owner = self.find(id, by)?.job.info.owner.clone();
        // New steps for a plugin's job are refused, and must not leave sections on its card.
        let tools = match (change, &owner) {
            (JobChange::Append(steps) | JobChange::ReplaceRemaining(steps), Asker::Assistant) => {
                tools_of(steps)?
            }
            _ => Vec::new(),
        };
        Ok(self.gate_query(owner, tools))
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
        let winds_down = live.activity() == Some(StepActivity::WindingDown);
        let events = control::change(&live.job, winds_down, by, change, resume, checks)?;
        live.check_storable()?;
        if decision == AuditDecision::ReplaceRemaining {
            // The player's answer was given for the steps as they were.
            self.commands.push(Command::DropApproval(id.clone()));
        }
        self.commit_audited(id, events, decision, &format!("{} {what}.", control::name_of(by)));
        Ok(())
    }

    /// A job with its steps and log, or `None` if those must be read from its journal.
    pub fn view(&self, id: &JobId, by: &Controller) -> Result<Option<JobView>, Refusal> {
        let live = self.find(id, by)?;
        Ok(live.job.has_details().then(|| live.whole(by)))
    }

    /// Newest first, without steps and logs.
    pub fn list(&self, by: &Controller) -> Vec<JobView> {
        let mut jobs: Vec<_> = self.jobs.values().filter(|it| it.job.is_visible_to(by)).collect();
        jobs.sort_by_key(|live| Reverse(live.job.info.order));
        let most = if let Controller::Plugin(_) = by { LISTED_TO_A_PLUGIN } else { FINISHED_JOBS };
        let mut finished = 0;
        jobs.retain(|live| {
            finished += usize::from(live.job.has_ended());
            !live.job.has_ended() || finished <= most
        });
        jobs.into_iter().map(|live| view::summary(&live.job, live.activity(), by)).collect()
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
    pub(super) fn whole(&self, viewer: &Controller) -> JobView {
        view::whole(&self.job, self.activity(), viewer)
    }
}

fn tools_of(specs: &[StepSpec]) -> Result<Vec<String>, Refusal> {
    steps::check_count(specs.len())?;
    Ok(specs.iter().map(|spec| spec.tool.clone()).collect())
}
