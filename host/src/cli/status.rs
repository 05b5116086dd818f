use std::collections::BTreeMap;

use serde_json::json;
use xivmcp_messages::overview::{ActorState, ActorStatus};
use xivmcp_messages::text::count;

use super::block_on;
use super::show::{self, BAD, BOLD, Cell, DIM, PLAIN, WARY, cell};
use super::state::{HostState, json_name};
use crate::client;
use crate::data_dir::{DataDir, RunningHost};

/// Show the running host: its supervision tree, restarts and calls in flight
#[derive(clap::Args)]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(self, data_dir: &DataDir) -> anyhow::Result<()> {
        let (host, state) = block_on(client::get::<HostState>(data_dir, "api/state"))?;
        if self.json {
            let mut fields = json!(state);
            fields["host"] = json!(host);
            show::print(&show::json(&fields)?)?;
        } else {
            show::print(&format!("{}\n{}", summary(&host, &state), tree(&state)))?;
        }
        Ok(())
    }
}

fn summary(host: &RunningHost, state: &HostState) -> String {
    let row = |label, words: String, style| vec![cell(label, BOLD), cell(words, style)];
    let mut rows = vec![
        row("Host", format!("xivmcp {}, process {}", host.version, host.pid), PLAIN),
        row("MCP", host.addresses.mcp_url.clone(), PLAIN),
        row("Data", host.addresses.data_dir.clone(), PLAIN),
        row("Game", state.game.describe(), if state.game.linked { PLAIN } else { WARY }),
        row("Jobs", job_counts(state), PLAIN),
    ];
    if state.stopped {
        let notice = "Stop everything is in force. Release it in the window.";
        rows.push(row("Stopped", notice.into(), BAD));
    }
    rows.extend(state.questions.iter().map(|asked| {
        row("Question", format!("{} for {}, {}", asked.tool, asked.asker, asked.call_id), WARY)
    }));
    rows.extend(state.warnings.iter().map(|warning| row("Warning", warning.clone(), BAD)));
    rows.extend(state.plugin_problems().map(|problem| row("Plugin", problem, WARY)));
    show::table(&rows)
}

fn job_counts(state: &HostState) -> String {
    let mut counts = BTreeMap::<_, usize>::new();
    state.jobs.iter().for_each(|job| *counts.entry(json_name(job.state)).or_default() += 1);
    let counts: Vec<_> = counts.iter().map(|(state, count)| format!("{count} {state}")).collect();
    if counts.is_empty() { "none".to_owned() } else { counts.join(", ") }
}

/// The core's actors, with the supervisor last and each plugin's actor under it.
fn tree(state: &HostState) -> String {
    let has_actor = |plugin| state.actors.iter().any(|actor| actor.plugin.as_ref() == Some(plugin));
    let absent = state.plugins.iter().filter(|card| !has_actor(&card.plugin));
    let absent = absent.map(|card| ActorStatus {
        name: card.plugin.to_string(),
        plugin: Some(card.plugin.clone()),
        state: ActorState::Away,
        restarts: 0,
        calls_in_flight: 0,
    });
    let (plugins, mut core): (Vec<_>, Vec<_>) =
        state.actors.iter().cloned().chain(absent).partition(|actor| actor.plugin.is_some());
    core.sort_by_key(|actor| actor.name.eq_ignore_ascii_case("supervisor"));
    let mut rows = vec![vec![cell("core", BOLD)]];
    for (indent, actors) in [("", core), ("   ", plugins)] {
        for (index, actor) in actors.iter().enumerate() {
            let branch = show::branch(index, actors.len());
            rows.push(actor_row(&format!("{indent}{branch}"), actor, state));
        }
    }
    show::table(&rows)
}

fn actor_row(branch: &str, actor: &ActorStatus, state: &HostState) -> Vec<Cell> {
    let name = actor.plugin.as_ref().map_or(actor.name.as_str(), |plugin| plugin.as_str());
    let card = state.plugins.iter().find(|card| Some(&card.plugin) == actor.plugin.as_ref());
    let plugin_state = card.map(|card| match &card.suspend_reason {
        Some(reason) => cell(reason, BAD),
        None if card.held => cell("held until \"Was that you?\" is answered", WARY),
        None if card.connected => show::state(&json_name(card.state)),
        None => cell("not connected", DIM),
    });
    let calls = format!("{} in flight", count(actor.calls_in_flight, "call"));
    vec![
        cell(format!("{branch} {name}"), PLAIN),
        show::state(&json_name(actor.state)),
        cell(count(actor.restarts, "restart"), if actor.restarts > 0 { WARY } else { DIM }),
        match actor.calls_in_flight {
            0 if actor.plugin.is_none() => cell("", PLAIN),
            0 => cell(calls, DIM),
            _ => cell(calls, PLAIN),
        },
        plugin_state.unwrap_or_else(|| cell("", PLAIN)),
    ]
}
