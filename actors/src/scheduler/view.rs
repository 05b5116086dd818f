//! A job as one viewer sees it. For the assistant, each plugin's words are marked as its own.

use serde_json::Value;
use xivmcp_messages::call::{AttributedText, Stage, cut_result};
use xivmcp_messages::ids::PluginId;
use xivmcp_messages::job::{Controller, CurrentStep, JobState, JobView, StepState, StepView};
use xivmcp_messages::limits::{RESULT_BYTES, RESULT_CHARS};
use xivmcp_messages::text;

use super::event::PauseKind;
use super::job::{Job, StepRecord};

/// How many bytes of results and arguments a view holds in all, so that it fits one message.
const BUDGET_BYTES: usize = 2 * RESULT_BYTES;
const LEFT_OUT: &str = "[left out: the job is too large to show whole]";
/// What a list shows of an error.
const BRIEF_CHARS: usize = 500;

/// What the step that is under way does just now. It is never stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum StepActivity {
    At(Stage),
    WindingDown,
}

/// Without steps and log.
pub(super) fn summary(job: &Job, activity: Option<StepActivity>, viewer: &Controller) -> JobView {
    let owner = job.info.owner.plugin();
    let in_line = waits_for_turn(job, activity);
    let current = job.current().filter(|_| job.end.is_none() || job.step_runs());
    JobView {
        id: job.info.id.clone(),
        name: attributed(owner, &job.info.name, viewer),
        owner: job.info.owner.clone(),
        state: if in_line { JobState::Queued } else { job.state() },
        reason: reason(job, activity, viewer),
        progress: format!("{}/{}", job.cursor, job.total),
        steps_done: job.cursor,
        steps_total: job.total,
        current_step: current.map(|record| CurrentStep {
            id: id_of(record, owner, viewer),
            tool: record.step.tool.clone(),
            state: if in_line { StepState::Queued } else { record.state },
            since: record.since,
            error: record.error.as_ref().map(|error| brief(error, viewer)),
        }),
        created: job.created,
        updated: job.updated,
        paused_by_suspension: owner
            .filter(|_| job.pause_kind() == Some(PauseKind::Suspension))
            .cloned(),
        handed_over: job.handed_over,
        steps: None,
        log: None,
    }
}

pub(super) fn whole(job: &Job, activity: Option<StepActivity>, viewer: &Controller) -> JobView {
    // Where the budget is short, results come before arguments, and later results before earlier ones.
    let mut budget = ViewBudget { bytes: BUDGET_BYTES, viewer };
    let mut steps: Vec<_> =
        job.steps.iter().rev().map(|it| step_outcome(it, &mut budget)).collect();
    steps.reverse();
    let owner = job.info.owner.plugin();
    for (view, record) in steps.iter_mut().zip(&job.steps) {
        view.id = id_of(record, owner, viewer);
        view.note = record.step.note.as_ref().map(|note| budget.words(owner, note));
        view.args = match owner {
            Some(_) if *viewer == Controller::Assistant => {
                budget.words(owner, &record.step.args.to_string()).into()
            }
            _ => budget.value(&record.step.args.to_string()).unwrap_or_else(Value::from),
        };
    }
    if let Some(view) = steps.get_mut(job.cursor).filter(|_| waits_for_turn(job, activity)) {
        view.state = StepState::Queued;
    }
    let log = job.log.iter().map(|line| brief(line, viewer)).collect();
    JobView { steps: Some(steps), log: Some(log), ..summary(job, activity, viewer) }
}

/// A step without what its author wrote: its id, note and arguments.
fn step_outcome(record: &StepRecord, budget: &mut ViewBudget<'_>) -> StepView {
    let error = record.error.as_ref().map(|error| budget.words(error.by.as_ref(), &error.text));
    let result = record.result.as_ref().map_or(Ok(Value::Null), |it| budget.value(it.json.get()));
    StepView {
        id: String::new(),
        tool: record.step.tool.clone(),
        note: None,
        args: Value::Null,
        state: record.state,
        cut: result.is_err(),
        result: result.unwrap_or_else(Value::from),
        error,
        attempts: record.attempts,
        plugin: record.result.as_ref().and_then(|result| result.by.clone()),
        outcome_unknown: record.outcome_unknown,
        call_id: record.call.clone(),
        flagged: record.flagged.clone(),
    }
}

/// How many more bytes of results and arguments fit a view.
struct ViewBudget<'a> {
    bytes: usize,
    viewer: &'a Controller,
}

impl ViewBudget<'_> {
    fn take(&mut self, text: &str) -> bool {
        let shown = text::cut(text, RESULT_CHARS).filter(|_| *self.viewer == Controller::Assistant);
        self.bytes.checked_sub(shown.unwrap_or(text).len()).map(|left| self.bytes = left).is_some()
    }

    /// The value, or else the text that stands for it.
    fn value(&mut self, json: &str) -> Result<Value, String> {
        let value = self.take(json).then(|| serde_json::from_str(json).ok()).flatten();
        let value = value.ok_or(LEFT_OUT)?;
        let start = (*self.viewer == Controller::Assistant).then(|| cut_result(&value)).flatten();
        start.map_or(Ok(value), Err)
    }

    fn words(&mut self, by: Option<&PluginId>, words: &str) -> String {
        let words = text::shorten(words, RESULT_CHARS);
        if self.take(&words) { attributed(by, &words, self.viewer) } else { LEFT_OUT.to_owned() }
    }
}

fn waits_for_turn(job: &Job, activity: Option<StepActivity>) -> bool {
    job.is_active() && activity == Some(StepActivity::At(Stage::AwaitingTurn))
}

/// A plugin's words come last, since their mark covers all that follows it.
fn reason(job: &Job, activity: Option<StepActivity>, viewer: &Controller) -> Option<String> {
    if let Some(end) = &job.end {
        return end.reason.as_ref().map(|reason| brief(reason, viewer));
    }
    let current = job.current()?;
    let title = job.step_title()?;
    if let (StepState::Failed, Some(error)) = (current.state, &current.error) {
        return Some(format!(
            "{title} failed, and must be retried or skipped: {}",
            brief(error, viewer)
        ));
    }
    let of_step = match activity {
        Some(StepActivity::WindingDown) => Some("is still winding down"),
        Some(StepActivity::At(Stage::AwaitingAnswer)) => Some("waits for the player's answer"),
        Some(StepActivity::At(Stage::AwaitingTurn)) => Some("waits for its turn to act"),
        None if current.outcome_unknown => Some("has an unknown outcome; resuming runs it again"),
        _ => None,
    };
    let of_job = job.pause.as_ref().map(|pause| pause.reason.clone());
    let obstacle = match activity {
        Some(StepActivity::At(Stage::Blocked(obstacle))) => Some(format!("{title} {obstacle}.")),
        _ => None,
    };
    let sentences =
        of_job.into_iter().chain(of_step.map(|what| format!("{title} {what}."))).chain(obstacle);
    sentences.reduce(|first, second| format!("{first} {second}"))
}

fn id_of(record: &StepRecord, owner: Option<&PluginId>, viewer: &Controller) -> String {
    attributed(owner.filter(|_| !record.has_plain_id()), &record.step.id, viewer)
}

fn brief(words: &AttributedText, viewer: &Controller) -> String {
    attributed(words.by.as_ref(), &text::shorten(&words.text, BRIEF_CHARS), viewer)
}

fn attributed(by: Option<&PluginId>, words: &str, viewer: &Controller) -> String {
    match by {
        Some(plugin) if *viewer == Controller::Assistant => text::attributed(plugin, words),
        _ => words.to_owned(),
    }
}
