use std::collections::BTreeMap;

use anyhow::ensure;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};
use xivmcp_messages::ids::CurrencyId;
use xivmcp_messages::report::Totals;
use xivmcp_messages::step::StepOptions;
use xivmcp_messages::text;

use super::block_on;
use super::show::{self, BOLD, Cell, DIM, PLAIN, cell};
use crate::client;
use crate::data_dir::DataDir;
use crate::step_rules;

/// List the running host's jobs, or show one with its steps and log
#[derive(clap::Args)]
pub struct Args {
    /// The job to show
    id: Option<String>,

    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct JobDetails {
    id: String,
    name: String,
    owner: String,
    state: String,
    reason: Option<String>,
    progress: String,
    current_step: Option<StepDetails>,
    updated: Timestamp,
    #[serde(default)]
    steps: Vec<StepDetails>,
    #[serde(default)]
    finally: Vec<StepDetails>,
    #[serde(default)]
    log: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct StepDetails {
    id: String,
    tool: String,
    state: String,
    error: Option<String>,
    #[serde(default)]
    result: Value,
    #[serde(default)]
    attempts: u32,
    #[serde(flatten)]
    options: StepOptions,
    if_was: Option<bool>,
    round: Option<Round>,
    #[serde(default)]
    steps: Vec<StepDetails>,
    #[serde(default, rename = "else")]
    otherwise: Vec<StepDetails>,
}

#[derive(Deserialize)]
struct Round {
    number: u32,
    of: Option<u32>,
}

#[derive(Default, Deserialize)]
struct Cost {
    #[serde(flatten)]
    totals: Totals,
    currencies: BTreeMap<CurrencyId, String>,
}

impl StepDetails {
    fn round(&self) -> Option<String> {
        self.round.as_ref().map(|it| format!("round {}", step_rules::round(it.number, it.of)))
    }
}

impl Args {
    pub fn run(self, data_dir: &DataDir) -> anyhow::Result<()> {
        let (path, field) = match &self.id {
            None => ("api/state".to_owned(), "jobs"),
            Some(id) => {
                let is_id =
                    !id.is_empty() && id.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
                let list = data_dir.command("jobs");
                ensure!(is_id, "{} is not a job's id. For the ids, run: {list}", text::quoted(id));
                (format!("api/jobs/{id}"), "job")
            }
        };
        let (_, answer) = block_on(client::get::<Value>(data_dir, &path))?;
        let found = &answer[field];
        show::print(&match (self.json, self.id) {
            (true, _) => show::json(&json!({ field: found }))?,
            (false, None) => list(&Vec::deserialize(found)?),
            (false, Some(_)) => {
                let cost = Option::<Cost>::deserialize(&answer["cost"])?.unwrap_or_default();
                details(&JobDetails::deserialize(found)?, &cost)
            }
        })?;
        Ok(())
    }
}

fn list(jobs: &[JobDetails]) -> String {
    if jobs.is_empty() {
        return "There are no jobs. The assistant starts one with start_job.\n".to_owned();
    }
    let heading = ["ID", "STATE", "STEPS", "OWNER", "UPDATED", "NAME", "NOW"];
    let heading = heading.iter().map(|title| cell(title, DIM)).collect();
    show::table(&std::iter::once(heading).chain(jobs.iter().map(row)).collect::<Vec<_>>())
}

fn row(job: &JobDetails) -> Vec<Cell> {
    let step = job.current_step.as_ref().map(|step| {
        let round = step.round().map(|round| format!(", {round}")).unwrap_or_default();
        format!("{}: {}{round}", step.id, step.tool)
    });
    vec![
        cell(&job.id, PLAIN),
        show::state(&job.state),
        cell(&job.progress, PLAIN),
        cell(&job.owner, PLAIN),
        cell(show::local_time(job.updated), DIM),
        cell(text::shorten(&job.name, 40), BOLD),
        cell(text::shorten(&job.reason.clone().or(step).unwrap_or_default(), 160), PLAIN),
    ]
}

fn details(job: &JobDetails, cost: &Cost) -> String {
    let about = cell(format!("{} for {}, {} steps", job.id, job.owner, job.progress), DIM);
    let mut text = format!("{}  {}  {about}\n", cell(&job.name, BOLD), show::state(&job.state));
    let cost = cost.totals.in_words(&cost.currencies);
    text.extend(job.reason.iter().chain(&cost).map(|line| format!("{}\n", cell(line, PLAIN))));
    text += &show::table(&step_rows(&job.steps, ""));
    if !job.finally.is_empty() {
        text += &format!("{}\n", cell("Finally", BOLD));
        text += &show::table(&step_rows(&job.finally, ""));
    }
    if !job.log.is_empty() {
        text += &format!("\n{}\n", cell("Log", BOLD));
        text.extend(job.log.iter().map(|line| format!("  {}\n", cell(line, PLAIN))));
    }
    text
}

/// A row for each step, and below it its rules and the steps in it.
fn step_rows(steps: &[StepDetails], indent: &str) -> Vec<Vec<Cell>> {
    let mut rows = Vec::new();
    for (index, step) in steps.iter().enumerate() {
        let result = Some(&step.result).filter(|result| !result.is_null()).map(Value::to_string);
        let runs = (step.attempts > 1).then(|| format!("{} runs", step.attempts));
        rows.push(vec![
            cell(format!("{indent}{} {}", show::branch(index, steps.len()), step.id), PLAIN),
            cell(&step.tool, PLAIN),
            show::state(&step.state),
            cell(step.round().or(runs).unwrap_or_default(), DIM),
            cell(text::shorten(&step.error.clone().or(result).unwrap_or_default(), 160), PLAIN),
        ]);
        let inner = format!("{indent}{}", if index + 1 == steps.len() { "   " } else { "│  " });
        let remark = |words: &str| vec![cell(format!("{inner}{words}"), DIM)];
        let has_else = !step.otherwise.is_empty();
        let rules = step_rules::describe(&step.options, step.if_was, has_else);
        rows.extend(rules.iter().map(|rule| remark(rule)));
        rows.extend(step_rows(&step.steps, &inner));
        rows.extend(has_else.then(|| remark("Otherwise")));
        rows.extend(step_rows(&step.otherwise, &inner));
    }
    rows
}
