pub(super) mod source;
pub(super) mod waits;

use std::collections::BTreeMap;

use anyhow::ensure;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};
use xivmcp_actors::clock;
use xivmcp_messages::ids::CurrencyId;
use xivmcp_messages::report::Totals;
use xivmcp_messages::step::StepOptions;
use xivmcp_messages::text;

use self::source::Jobs;
use self::waits::Waiting;
use super::show::{self, BOLD, Cell, DIM, PLAIN, WARY, cell};
use super::state::JobSummary;
use crate::data_dir::DataDir;
use crate::step_rules;

/// List the jobs and what each waits for, or show one with its steps and log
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
        if let Some(id) = &self.id {
            let is_id = !id.is_empty() && id.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
            let list = data_dir.command("jobs");
            ensure!(is_id, "{} is not a job's id. For the ids, run: {list}", text::quoted(id));
        }
        let found = Jobs::read(data_dir, self.id.as_deref())?;
        let Jobs { source, json, warnings, .. } = &found;
        if self.json {
            let field = if self.id.is_some() { "job" } else { "jobs" };
            let fields = json!({ field: json, "host": source.name(), "warnings": warnings });
            return Ok(show::print(&show::json(&fields)?)?);
        }
        let now = Timestamp::now();
        let wait = |job: &JobSummary| Waiting::of(job, source, data_dir).map(|it| it.table(now));
        let mut text: String = warnings.iter().map(|it| format!("{}\n", cell(it, WARY))).collect();
        if self.id.is_some() {
            let wait = wait(&JobSummary::deserialize(json)?).unwrap_or_default();
            text += &details(&JobDetails::deserialize(json)?, &wait, &found.cost);
        } else {
            text += &list(&Vec::deserialize(json)?);
            for job in Vec::<JobSummary>::deserialize(json)? {
                let title = cell(format!("{} {}", job.id, text::shorten(&job.name, 80)), BOLD);
                text.extend(wait(&job).map(|wait| format!("\n{title}\n{wait}")));
            }
        }
        Ok(show::print(&text)?)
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
        cell(clock::local(job.updated), DIM),
        cell(text::shorten(&job.name, 40), BOLD),
        cell(text::shorten(&job.reason.clone().or(step).unwrap_or_default(), 160), PLAIN),
    ]
}

fn details(job: &JobDetails, wait: &str, cost: &Cost) -> String {
    let about = cell(format!("{} for {}, {} steps", job.id, job.owner, job.progress), DIM);
    let mut text = format!("{}  {}  {about}\n", cell(&job.name, BOLD), show::state(&job.state));
    let cost = cost.totals.in_words(&cost.currencies);
    // The wait repeats the reason.
    let reason = job.reason.iter().filter(|_| wait.is_empty());
    text.extend(reason.chain(&cost).map(|line| format!("{}\n", cell(line, PLAIN))));
    text += wait;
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
