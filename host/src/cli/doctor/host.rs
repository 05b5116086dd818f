//! The doctor's checks of the host and the game, and of all that has stalled.

use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use serde_json::json;
use xivmcp_actors::scheduler;
use xivmcp_messages::game::Condition;
use xivmcp_messages::limits::GAME_ANSWER;
use xivmcp_messages::text;

use super::{Check, Finding};
use crate::cli::jobs::source::Source;
use crate::cli::jobs::waits::Waiting;
use crate::cli::state::{GameSummary, HostState, JobSummary};
use crate::cli::{block_on, show};
use crate::client;
use crate::data_dir::DataDir;

const HOST: Check = Check("host");
const STALLS: Check = Check("stalls");

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Ping {
    game_answers: bool,
}

pub fn all(data_dir: &DataDir, patience: SignedDuration) -> Vec<Finding> {
    let (mut findings, source) = host(data_dir);
    let mut stalls = match &source {
        Source::Host(state) => {
            let jobs = stalled_jobs(&state.jobs, &source, data_dir, patience);
            awaiting_player(state).into_iter().chain(jobs).collect()
        }
        Source::NoHost | Source::SilentHost => {
            let stored = scheduler::list(data_dir.path(), None, matches!(source, Source::NoHost));
            let jobs = Vec::<JobSummary>::deserialize(json!(stored)).unwrap_or_default();
            stalled_jobs(&jobs, &source, data_dir, patience)
        }
    };
    if stalls.is_empty() && matches!(source, Source::Host(_)) {
        stalls.push(STALLS.ok("No job has stalled, and nothing waits for you."));
    }
    findings.extend(stalls);
    findings
}

fn host(data_dir: &DataDir) -> (Vec<Finding>, Source) {
    if data_dir.running_host().is_none() {
        let fix =
            format!("Start the game with the XivMcp plugin, or run: {}", data_dir.command("serve"));
        let finding = HOST.warn("No host runs, so there is no game link either.", fix);
        return (vec![finding], Source::NoHost);
    }
    let (host, state) = match block_on(client::get::<HostState>(data_dir, "api/state")) {
        Ok(found) => found,
        Err(error) => {
            let finding = HOST.fail(format!("{error:#}"), "Stop the host and start it again.");
            return (vec![finding], Source::SilentHost);
        }
    };
    let mut findings =
        vec![HOST.ok(format!("xivmcp {} runs as process {}.", host.version, host.pid))];
    let fix = "The window shows this until its cause is gone or the host restarts.";
    findings.extend(state.warnings.iter().map(|warning| HOST.warn(warning, fix)));
    findings.extend(state.plugin_problems().map(|problem| HOST.warn(problem, fix)));
    findings.extend(state.plugins.iter().filter_map(|card| {
        let message = format!("{} is suspended. {}", card.plugin, card.suspend_reason.as_ref()?);
        Some(HOST.warn(message, "Fix the cause, then lift the suspension in the window."))
    }));
    findings.push(game_link(data_dir, &state.game));
    (findings, Source::Host(Box::new(state)))
}

fn game_link(data_dir: &DataDir, game: &GameSummary) -> Finding {
    let check = Check("game link");
    let message = format!("The host is {}.", game.describe());
    if !game.linked {
        return check
            .warn(message, "Start the game, and enable XivMcp in Dalamud's plugin installer.");
    }
    // A host of an earlier version has no such route.
    let ping = block_on(client::get::<Ping>(data_dir, "api/ping"));
    if !ping.is_ok_and(|(_, ping)| !ping.game_answers) {
        return check.ok(message);
    }
    let silence = format!(
        "The game is linked, but did not answer within {}, so acting calls are refused.",
        text::duration(GAME_ANSWER)
    );
    match game.conditions.contains(Condition::Loading) {
        true => check.warn(silence, "It is on a loading screen. Look again when that is over."),
        false => check.fail(silence, "Look whether the game has frozen, and restart it if so."),
    }
}

fn awaiting_player(state: &HostState) -> Vec<Finding> {
    let now = Timestamp::now();
    let stopped = state.stopped.then(|| {
        STALLS.warn("Stop everything is in force, so nothing acts.", "Release it in the window.")
    });
    let held = state.plugins.iter().filter(|card| card.held).map(|card| {
        let message = format!("{} is held: its calls are refused and its steps wait.", card.plugin);
        STALLS.warn(message, "Answer \"Was that you?\" in the window.")
    });
    let questions = state.questions.iter().map(|it| {
        let since = show::time_and_age(it.asked, now);
        let message = format!(
            "A question about {} for {} has been unanswered since {since}.",
            it.tool, it.asker
        );
        STALLS.warn(message, "Answer it in the window.")
    });
    stopped.into_iter().chain(held).chain(questions).collect()
}

fn stalled_jobs(
    jobs: &[JobSummary],
    source: &Source,
    data_dir: &DataDir,
    patience: SignedDuration,
) -> Vec<Finding> {
    let now = Timestamp::now();
    let waiting = jobs.iter().filter_map(|job| Waiting::of(job, source, data_dir));
    let stalled = waiting.filter(|it| it.is_stalled(now, patience));
    stalled.map(|it| STALLS.warn(it.summary(now), it.next_step())).collect()
}
