//! The Jobs tab.

use xivmcp_messages::job::{CurrentStep, JobControl, JobState, JobView, StepState};
use xivmcp_messages::overview::Overview;
use xivmcp_messages::player::Action;
use xivmcp_messages::text::{count, grouped, line};
use xivmcp_messages::ui::{Group, Label, Node, Style, Tone};

use super::job_steps;
use crate::step_rules;
use crate::window::attention;
use crate::window::context::RenderContext;
use crate::window::parts::{
    button_node, card, choice, code, empty, group, heading, keyed, label, link, muted, nodes,
    notice, progress, row, styled_button, text, toned,
};
use crate::window::view::{Field, LogFilter, Region, ViewChange};

const PER_PAGE: usize = 10;
const LOG_LINES_PER_PAGE: usize = 20;
const LOG_LINE_CHARS: usize = 600;
const UNFINISHED: &str = "unfinished";
const FINISHED: &str = "finished";

/// Counts the jobs that need the player or, if there are none, those that are not finished.
pub fn badge(overview: &Overview) -> Option<Label> {
    let unfinished = overview.jobs.iter().filter(|job| !job.state.is_finished());
    match (attention::waiting_jobs(overview).count(), unfinished.count()) {
        (_, 0) => None,
        (0, all) => Some(label(&all.to_string(), Tone::Info)),
        (waiting, _) => Some(label(&waiting.to_string(), Tone::Warning)),
    }
}

pub fn body(ctx: &RenderContext) -> Vec<Node> {
    let tasks = attention::direct_calls(ctx.overview).filter_map(|call| {
        let title = format!("{} waits for you", call.tool);
        Some(notice(Tone::Warning, &title, vec![text(call.task.as_deref()?)]))
    });
    nodes![tasks.collect::<Vec<_>>(), list(ctx)]
}

fn list(ctx: &RenderContext) -> Vec<Node> {
    if ctx.overview.jobs.is_empty() {
        let next_step = "Ask your assistant for something that takes several steps, such as “go to \
            a summoning bell and sell my iron ore”. You can follow it here, and pause it at any time.";
        return vec![empty("No jobs yet", next_step, Vec::new())];
    }
    let jobs = ctx.overview.jobs.iter().filter(|job| match ctx.view.field(Field::JobsShown) {
        "" => true,
        UNFINISHED => !job.state.is_finished(),
        FINISHED => job.state.is_finished(),
        id => job.id.as_str() == id,
    });
    let jobs: Vec<_> = jobs.collect();
    let options = [("", "All"), (UNFINISHED, "Unfinished"), (FINISHED, "Finished")];
    let options = options.map(|(value, words)| ctx.pick(Field::JobsShown, value, words));
    nodes![
        row(vec![choice("Jobs shown", options.into())]),
        jobs.is_empty().then(|| empty("No such jobs", "Choose All to see the others.", Vec::new())),
        ctx.list(Region::Jobs, &jobs, PER_PAGE, |listed| job(ctx, listed)),
    ]
}

fn job(ctx: &RenderContext, listed: &JobView) -> Node {
    let detailed = ctx.jobs.get(&listed.id);
    let job = detailed.unwrap_or(listed);
    let task = attention::task(ctx.overview, job);
    let state = state(if task.is_some() { JobState::Pending } else { job.state });
    let error = job.current_step.as_ref().and_then(|step| step.error.as_ref());
    let latest = job.current_step.as_ref().and_then(|step| step.progress.as_ref());
    let why = job.reason.as_ref().or(error).or(latest).map(|why| match job.state {
        JobState::Pending | JobState::Failed => toned(why, state.tone),
        _ => muted(why),
    });
    let started = format!("Started by {} · {}", ctx.asker(&job.owner), ctx.time(job.created));
    let head = Group {
        tone: if attention::needs_player(ctx.overview, job) { Tone::Warning } else { Tone::Plain },
        controls: controls(job, ctx.overview.decisions.stopped),
        children: nodes![
            progress(job.steps_done as u64, job.steps_total as u64, &position(job), state.tone),
            task.map(|task| toned(task, Tone::Warning)).or(why),
            cost(ctx, job),
        ],
        badges: vec![state],
        ..group(&job.name, &started)
    };
    let activity =
        ViewChange::ToActivity(LogFilter { job: Some(job.id.clone()), ..LogFilter::default() });
    let folded = ctx.folded(Region::Job(job.id.clone()), head, || {
        nodes![
            job_steps::tree(ctx, job),
            log(ctx, job),
            row(vec![link("See it in Activity", activity)])
        ]
    });
    card(job.id.as_str(), folded)
}

/// "1 of 5 steps · at miner_mine, round 3", or "2 done, 3 skipped".
fn position(job: &JobView) -> String {
    let done = job.steps_done.saturating_sub(job.steps_skipped + job.steps_failed);
    let rest = if job.state.is_finished() { "not finished" } else { "to go" };
    let counts = [
        (done, "done"),
        (job.steps_skipped, "skipped"),
        (job.steps_failed, "failed"),
        (job.steps_total.saturating_sub(job.steps_done), rest),
    ];
    let mut words = if done == job.steps_done {
        format!("{} of {}", grouped(done as u64), count(job.steps_total, "step"))
    } else {
        let counts = counts.iter().filter(|(number, _)| *number > 0);
        let counts = counts.map(|(number, how)| format!("{} {how}", grouped(*number as u64)));
        counts.collect::<Vec<_>>().join(", ")
    };
    if let Some(step) = job.current_step.as_ref().filter(|_| !job.state.is_finished()) {
        words += &format!(" · at {}", step_and_round(step));
    }
    words
}

pub fn step_and_round(step: &CurrentStep) -> String {
    let name = if step.tool.is_empty() { "a group" } else { &step.tool };
    let round = step.round.map(|it| format!(", round {}", step_rules::round(it.number, it.of)));
    format!("{name}{}", round.unwrap_or_default())
}

fn cost(ctx: &RenderContext, job: &JobView) -> Option<Node> {
    let amounts = ctx.costs.jobs.get(&job.id)?.in_words(&ctx.costs.currencies);
    Some(keyed("cost", muted(&amounts.join(" · "))))
}

pub fn state(state: JobState) -> Label {
    match state {
        JobState::Queued => label("Queued", Tone::Muted),
        JobState::Running => label("Running", Tone::Info),
        JobState::Paused => label("Paused", Tone::Caution),
        JobState::Pending => label("Needs you", Tone::Warning),
        JobState::Completed => label("Completed", Tone::Good),
        JobState::Cancelled => label("Cancelled", Tone::Muted),
        JobState::Failed => label("Failed", Tone::Danger),
    }
}

/// While everything is stopped, those that would set the job going are disabled.
fn controls(job: &JobView, is_stopped: bool) -> Vec<Node> {
    use JobControl::{Cancel, Pause, Resume, Retry, Skip};
    let step = job.current_step.as_ref();
    let step_is = |state| step.is_some_and(|step| step.state == state);
    let possible: &[_] = match job.state {
        JobState::Completed | JobState::Cancelled | JobState::Failed => &[],
        _ if job.handed_over => &[Cancel],
        JobState::Queued | JobState::Running => &[Pause, Cancel],
        JobState::Paused if step_is(StepState::Failed) => &[Retry, Skip, Cancel],
        JobState::Paused if step_is(StepState::Interrupted) => &[Resume, Skip, Cancel],
        JobState::Paused if step.is_some_and(|step| step.ended_early) => &[Resume, Retry, Cancel],
        JobState::Paused => &[Resume, Cancel],
        JobState::Pending => &[Retry, Skip, Cancel],
    };
    let button = |&control| {
        let (key, words, style) = match control {
            // One key, so that the keyboard's focus stays when one becomes the other.
            Pause => ("run", "Pause", Style::Normal),
            Resume => ("run", "Resume", Style::Primary),
            Retry if possible.contains(&Resume) => ("retry", "Retry", Style::Normal),
            Retry => ("run", "Retry", Style::Primary),
            Skip => ("skip", "Skip", Style::Normal),
            Cancel => ("cancel", "Cancel", Style::Danger),
        };
        let action = Action::Job { id: job.id.clone(), control };
        let mut button = styled_button(words, style, action);
        button.event = button.event.filter(|_| !is_stopped || matches!(control, Pause | Cancel));
        keyed(key, button_node(button))
    };
    possible.iter().map(button).collect()
}

/// The job's log. It opens at its last page.
fn log(ctx: &RenderContext, job: &JobView) -> Option<Vec<Node>> {
    let lines = job.log.as_deref().filter(|lines| !lines.is_empty())?;
    let region = Region::JobLog(job.id.clone());
    let (page, pager) = ctx.page(region, lines, LOG_LINES_PER_PAGE, lines.len());
    let lines: Vec<_> = page.iter().map(|words| line(words, LOG_LINE_CHARS)).collect();
    Some(nodes![heading("Log"), code(&lines.join("\n")), pager])
}
