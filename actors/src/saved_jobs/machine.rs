//! The rules for saved jobs and their schedules.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::time::Duration;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::json;
use xivmcp_messages::actor::saved_jobs::{RunSavedJob, SetSchedule};
use xivmcp_messages::audit::{AuditDecision, AuditEntry, AuditKind};
use xivmcp_messages::game::Game;
use xivmcp_messages::ids::Asker;
use xivmcp_messages::job::{Controller, JobRequest, JobState, JobView};
use xivmcp_messages::limits::SAVED_JOBS;
use xivmcp_messages::saved_job::{SavedJobView, Schedule};
use xivmcp_messages::tool::Args;
use xivmcp_messages::{Refusal, refusal, refuse, text};

use super::saved_job::{SavedJob, Scheduled};
use crate::clock;

/// The wall clock is looked at this often, since it may jump.
const LOOK_EVERY: Duration = Duration::from_secs(30);
/// A run that is later than this was missed, as when the computer slept.
const MISSED_AFTER: Duration = Duration::from_secs(90);

pub(super) enum Command {
    Store,
    Audit(Box<AuditEntry>),
    TellPlayer(String),
}

/// A start that is under way. It goes back to [`Machine::run_ended`].
pub(super) struct Run {
    pub job: JobRequest,
    /// `None` if its schedule starts it.
    by: Option<Controller>,
}

pub(super) enum NotStarted {
    /// A run of it is not over, and goes on by itself or waits for the player.
    Overlap(JobState),
    Refused(Refusal),
}

pub(super) struct Machine {
    /// By name in lower case.
    jobs: BTreeMap<String, SavedJob>,
    starting: BTreeSet<String>,
    /// What was due up to then has been dealt with.
    looked: Timestamp,
    pub commands: Vec<Command>,
}

fn key(name: &str) -> String {
    name.trim().to_lowercase()
}

impl Machine {
    pub fn new(stored: Vec<SavedJob>, now: Timestamp) -> Self {
        let jobs = stored.into_iter().map(|saved| (key(&saved.job.name), saved)).collect();
        Self { jobs, starting: BTreeSet::new(), looked: now, commands: Vec::new() }
    }

    pub fn to_store(&self) -> Vec<SavedJob> {
        self.jobs.values().cloned().collect()
    }

    /// The time zone is loaded only if there is a job to show.
    pub fn list(
        &self,
        name: Option<&str>,
        now: Timestamp,
        zone: impl Fn() -> TimeZone,
    ) -> Result<Vec<SavedJobView>, Refusal> {
        let view = |saved: &SavedJob| saved.view(now, &zone());
        match name {
            Some(name) => Ok(vec![view(self.find(name)?)]),
            None => Ok(self.jobs.values().map(view).collect()),
        }
    }

    pub fn get(&self, name: &str, inputs: Args) -> Result<JobRequest, Refusal> {
        self.find(name)?.with_inputs(inputs)
    }

    pub fn save(&mut self, mut job: JobRequest) -> Result<Option<Schedule>, Refusal> {
        let key = key(&job.name);
        // Its runs are known by its name, so that keeps its first spelling.
        job.name = self.jobs.get(&key).map_or(job.name.trim(), |old| &old.job.name).to_owned();
        match self.jobs.get(&key) {
            // Parsed, since the order of keys makes no other job.
            Some(old) if json!(old.job) == json!(job) => return Ok(None),
            None if self.jobs.len() >= SAVED_JOBS => {
                refuse!("There are {SAVED_JOBS} saved jobs, which is the limit. Delete one first.")
            }
            _ => {}
        }
        let saved = SavedJob::new(job)?;
        let detail = format!("{} was saved by the assistant.", saved.title());
        self.changed(AuditEntry {
            asker: Some(Asker::Assistant),
            args: Some(json!(saved.job)),
            ..AuditEntry::new(AuditKind::Job, detail)
        });
        let old = self.jobs.insert(key, saved);
        Ok(old.and_then(|old| self.assistant_ended_schedule(&old, "changed")))
    }

    pub fn delete(&mut self, name: &str, by: &Controller) -> Result<(), Refusal> {
        let saved = self.find(name)?.clone();
        self.jobs.remove(&key(name));
        let detail = format!("{} was deleted by {}.", saved.title(), who(Some(by)));
        self.changed(AuditEntry::new(AuditKind::Job, detail));
        if *by != Controller::Player {
            self.assistant_ended_schedule(&saved, "deleted");
        }
        Ok(())
    }

    pub fn set_schedule(
        &mut self,
        SetSchedule { name, shown, schedule, inputs }: SetSchedule,
        game: &Game,
        now: Timestamp,
    ) -> Result<(), Refusal> {
        let mut saved = self.find(&name)?.clone();
        saved.schedule = None;
        let mut detail = format!("{} has no schedule any more.", saved.title());
        if let Some(when) = schedule {
            saved.check_shown(&shown)?;
            saved.with_inputs(inputs.clone())?;
            let Some(character) = logged_in(game).cloned() else {
                refuse!("A schedule belongs to one character. Log in with that one first.");
            };
            let character_name = text::line(game.character_name.as_ref().unwrap_or(&character), 80);
            detail = format!("{} runs {when}, on {character_name}.", saved.title());
            saved.schedule = Some(Scheduled {
                when,
                inputs,
                character,
                character_name,
                since: now,
                last_due: None,
                skipped: None,
            });
        }
        self.jobs.insert(key(&name), saved);
        let decision = AuditDecision::switched(schedule.is_some());
        self.changed(AuditEntry::new(AuditKind::Setting, detail).decided(decision));
        Ok(())
    }

    pub fn begin_run(&mut self, request: RunSavedJob) -> Result<Run, Refusal> {
        let saved = self.find(&request.name)?;
        request.shown.map(|shown| saved.check_shown(&shown)).transpose()?;
        let (job, title) = (saved.with_inputs(request.inputs)?, saved.title());
        if !self.starting.insert(key(&job.name)) {
            refuse!("{title} is starting already, and its runs never overlap.");
        }
        Ok(Run { job, by: Some(request.by) })
    }

    /// The runs that have come due since the last look.
    pub fn due_runs(&mut self, game: &Game, now: Timestamp, zone: &TimeZone) -> Vec<Run> {
        let from = mem::replace(&mut self.looked, now).max(clock::before(now, MISSED_AFTER));
        let (mut runs, mut skipped) = (Vec::new(), Vec::new());
        for (key, saved) in &mut self.jobs {
            let Some(scheduled) = &mut saved.schedule else { continue };
            // Nothing is due from before the schedule was set, unless the clock went back.
            let from = if scheduled.since <= now { from.max(scheduled.since) } else { from };
            let Some(due) = scheduled.next(from, zone).filter(|due| *due <= now) else { continue };
            scheduled.last_due = Some(due);
            self.commands.push(Command::Store);
            let (inputs, name) = (scheduled.inputs.clone(), &scheduled.character_name);
            if logged_in(game) != Some(&scheduled.character) {
                skipped.push((key.clone(), format!("{name} was not logged in."), false));
                continue;
            }
            match saved.with_inputs(inputs) {
                Ok(job) if self.starting.insert(key.clone()) => runs.push(Run { job, by: None }),
                Ok(_already_starting) => {}
                Err(refusal) => skipped.push((key.clone(), refusal.to_string(), true)),
            }
        }
        skipped.into_iter().for_each(|(key, why, needs_player)| self.skip(&key, why, needs_player));
        runs
    }

    /// How long until [`due_runs`](Self::due_runs) is to be asked. `None` without any schedule.
    pub fn next_look(&self, now: Timestamp, zone: impl Fn() -> TimeZone) -> Option<Duration> {
        let schedules = self.jobs.values().filter_map(|saved| saved.schedule.as_ref());
        let next = schedules.filter_map(|scheduled| scheduled.next(now, &zone())).min()?;
        Some(next.duration_since(now).unsigned_abs().min(LOOK_EVERY))
    }

    pub fn run_ended(
        &mut self,
        Run { job, by }: Run,
        outcome: Result<JobView, NotStarted>,
    ) -> Result<JobView, Refusal> {
        let (key, name) = (key(&job.name), text::quoted(&job.name));
        self.starting.remove(&key);
        let (refusal, needs_player) = match outcome {
            Ok(started) => {
                let detail = format!("The saved job {name} was started by {}.", who(by.as_ref()));
                self.commands.push(Command::Audit(Box::new(AuditEntry {
                    job_id: Some(started.id.clone()),
                    args: Some(job.inputs.into()),
                    ..AuditEntry::new(AuditKind::Job, detail)
                })));
                self.scheduled(&key).into_iter().for_each(|scheduled| scheduled.skipped = None);
                return Ok(started);
            }
            Err(NotStarted::Overlap(state)) => (
                refusal!(
                    "A run of {name} is still {}, and runs never overlap. Let it finish, or cancel it.",
                    state.id()
                ),
                matches!(state, JobState::Pending | JobState::Paused),
            ),
            Err(NotStarted::Refused(refusal)) => (refusal, true),
        };
        if by.is_none() {
            self.skip(&key, refusal.for_player(), needs_player);
        }
        Err(refusal)
    }

    /// Notes why a scheduled run did not start. The same reason is told only once in a row.
    fn skip(&mut self, key: &str, why: String, needs_player: bool) {
        let why = text::line(&why, 500);
        let earlier = self.scheduled(key).map(|scheduled| scheduled.skipped.replace(why.clone()));
        let Some(saved) = self.jobs.get(key) else { return };
        if earlier.is_some_and(|earlier| earlier.as_ref() != Some(&why)) {
            let line = format!("{} was due, and did not start. {why}", saved.title());
            self.commands.push(Command::Audit(AuditEntry::new(AuditKind::Job, &line).into()));
            self.commands.extend(needs_player.then_some(Command::TellPlayer(line)));
        }
    }

    fn assistant_ended_schedule(&mut self, old: &SavedJob, how: &str) -> Option<Schedule> {
        let when = old.schedule.as_ref()?.when;
        let line = format!("{} no longer runs {when}, since the assistant {how} it.", old.title());
        self.changed(AuditEntry::new(AuditKind::Setting, &line).decided(AuditDecision::Off));
        self.commands.push(Command::TellPlayer(line));
        Some(when)
    }

    fn changed(&mut self, entry: AuditEntry) {
        self.commands.extend([Command::Store, Command::Audit(entry.into())]);
    }

    fn scheduled(&mut self, key: &str) -> Option<&mut Scheduled> {
        self.jobs.get_mut(key)?.schedule.as_mut()
    }

    fn find(&self, name: &str) -> Result<&SavedJob, Refusal> {
        self.jobs.get(&key(name)).ok_or_else(|| {
            let names = || self.jobs.values().map(|saved| saved.job.name.as_str());
            let advice = match text::nearest(name, names()) {
                Some(nearest) => format!("Did you mean {}?", text::quoted(nearest)),
                None if self.jobs.is_empty() => "The assistant has saved none yet.".to_owned(),
                None => format!("There are: {}.", names().collect::<Vec<_>>().join(", ")),
            };
            refusal!("There is no saved job {}. {advice}", text::quoted(name))
        })
    }
}

/// The state of an unfinished run. Runs are known by their name, so no kill can lose track of one.
pub(super) fn unfinished_run(name: &str, jobs: &[JobView]) -> Option<JobState> {
    let runs = jobs.iter().filter(|job| job.owner == Asker::Assistant && job.name == name);
    runs.map(|job| job.state).find(|state| !state.is_finished())
}

fn logged_in(game: &Game) -> Option<&String> {
    game.character.as_ref().filter(|_| game.linked && game.logged_in == Some(true))
}

fn who(by: Option<&Controller>) -> &'static str {
    match by {
        Some(Controller::Player) => "the player",
        Some(_) => "the assistant",
        None => "its schedule",
    }
}
