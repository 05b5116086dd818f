//! What the game shows without the window: the server info bar entry, and the overlay.

use xivmcp_messages::job::{JobState, JobView};
use xivmcp_messages::overview::{ActiveCall, Overview};
use xivmcp_messages::text::{count, line};
use xivmcp_messages::ui::{InfoBar, Label, Overlay, Style, Tone};

use super::attention;
use super::context::RenderContext;
use super::event::Event;
use super::parts::{label, stop_button, styled_button};
use super::tabs::{jobs, plugins};
use super::view::{TabId, ViewChange};

const OVERLAY_LINES: usize = 4;
const TOOLTIP_LINES: usize = 8;
const NAME_CHARS: usize = 40;

/// A job or a direct call that runs, or waits for the player.
struct Entry {
    /// Changes when there is something new for the player, which then shows although it was hidden.
    key: String,
    words: String,
    needs_player: bool,
}

impl Entry {
    fn label(&self) -> Label {
        label(&self.words, if self.needs_player { Tone::Warning } else { Tone::Plain })
    }
}

/// Those that need the player come first.
fn entries(overview: &Overview) -> Vec<Entry> {
    let jobs = overview.jobs.iter().rev().filter_map(|job| of_job(overview, job));
    let mut entries: Vec<_> = jobs.chain(attention::direct_calls(overview).map(of_call)).collect();
    entries.sort_by_key(|entry| !entry.needs_player);
    entries
}

fn of_job(overview: &Overview, job: &JobView) -> Option<Entry> {
    let step = job.current_step.as_ref()?;
    let (task, place) = (attention::task(overview, job), jobs::step_and_round(step));
    let (news, words) = match (job.state, task) {
        (_, Some(task)) => (task.to_owned(), task.to_owned()),
        (JobState::Pending, _) => (step.since.to_string(), format!("failed at {place}")),
        (JobState::Running, _) => (String::new(), place),
        _ => return None,
    };
    Some(Entry {
        key: format!("{} {news}", job.id),
        words: format!("{}: {words}", line(&job.name, NAME_CHARS)),
        needs_player: attention::needs_player(overview, job),
    })
}

fn of_call(call: &ActiveCall) -> Entry {
    let task = call.task.as_deref();
    Entry {
        key: format!("{} {}", call.call_id, task.unwrap_or_default()),
        words: format!("{}: {}", call.tool, task.unwrap_or("running")),
        needs_player: task.is_some(),
    }
}

/// Whether Pause would hold it.
pub fn can_pause(job: &JobView) -> bool {
    matches!(job.state, JobState::Queued | JobState::Running) && !job.handed_over
}

pub fn overlay(ctx: &RenderContext) -> Option<Overlay> {
    let entries = entries(ctx.overview);
    if entries.iter().all(|entry| ctx.view.is_hidden(&entry.key)) {
        return None;
    }
    let mut pause = styled_button("Pause", Style::Normal, Event::PauseJobs);
    pause.event = pause.event.filter(|_| ctx.overview.jobs.iter().any(can_pause));
    let buttons = vec![
        pause,
        stop_button(),
        styled_button("Open", Style::Quiet, Event::Open(TabId::Jobs)),
        styled_button("Hide", Style::Quiet, Event::HideOverlay),
    ];
    Some(Overlay { buttons, lines: first(entries.iter().map(Entry::label), OVERLAY_LINES) })
}

/// Hides the overlay for as long as it has nothing new to say.
pub fn hide(overview: &Overview) -> ViewChange {
    ViewChange::Hide(entries(overview).into_iter().map(|entry| entry.key).collect())
}

pub fn info_bar(ctx: &RenderContext) -> InfoBar {
    let overview = ctx.overview;
    let entries = entries(overview);
    let questions = overview.decisions.questions.len();
    let plugins = plugins::unresolved(overview).count();
    let waiting = entries.iter().filter(|entry| entry.needs_player).count() + questions + plugins;
    let paused = overview.jobs.iter().filter(|job| job.state == JobState::Paused).count();
    let state = match (waiting, entries.len(), paused) {
        _ if overview.decisions.stopped => "stopped".to_owned(),
        (1.., _, _) => format!("{waiting} waiting for you"),
        (_, 1.., _) => format!("{} running", entries.len()),
        (_, _, 1..) => format!("{paused} paused"),
        _ => "idle".to_owned(),
    };

    let counted = [(questions, "question", "open"), (paused, "job", "paused")];
    let counted = counted
        .into_iter()
        .filter(|(number, ..)| *number > 0)
        .map(|(number, noun, how)| label(&format!("{} {how}", count(number, noun)), Tone::Plain));
    let lines = entries.iter().map(Entry::label).chain(counted).chain(plugins::status(overview));
    let lines = first(lines, TOOLTIP_LINES).into_iter().map(|line| line.text + "\n");
    let only_plugins = plugins > 0 && waiting == plugins;
    InfoBar {
        text: format!("xivmcp: {state}"),
        tooltip: lines.collect::<String>() + "Click to open xivmcp.",
        click: Event::Open(if only_plugins { TabId::Plugins } else { TabId::Jobs }).write(),
    }
}

fn first(mut lines: impl Iterator<Item = Label>, most: usize) -> Vec<Label> {
    let mut shown: Vec<_> = lines.by_ref().take(most).collect();
    let rest = lines.count();
    shown.extend((rest > 0).then(|| label(&format!("and {rest} more"), Tone::Muted)));
    shown
}
