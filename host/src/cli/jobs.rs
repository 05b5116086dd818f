use anyhow::ensure;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};
use xivmcp_messages::text;

use super::block_on;
use super::show::{self, BOLD, Cell, DIM, PLAIN, cell};
use crate::client;
use crate::data_dir::DataDir;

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
    log: Vec<String>,
}

#[derive(Deserialize)]
struct StepDetails {
    id: String,
    tool: String,
    state: String,
    error: Option<String>,
    #[serde(default)]
    result: Value,
    #[serde(default)]
    attempts: u32,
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
            (false, Some(_)) => details(&JobDetails::deserialize(found)?),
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
    let step = job.current_step.as_ref().map(|step| format!("{}: {}", step.id, step.tool));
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

fn details(job: &JobDetails) -> String {
    let about = cell(format!("{} for {}, {} steps", job.id, job.owner, job.progress), DIM);
    let mut text = format!("{}  {}  {about}\n", cell(&job.name, BOLD), show::state(&job.state));
    text.extend(job.reason.iter().map(|reason| format!("{}\n", cell(reason, PLAIN))));
    let steps = job.steps.iter().enumerate().map(|(index, step)| {
        let result = Some(&step.result).filter(|result| !result.is_null()).map(Value::to_string);
        let tries = if step.attempts > 1 { format!("{} tries", step.attempts) } else { "".into() };
        vec![
            cell(format!("{} {}", show::branch(index, job.steps.len()), step.id), PLAIN),
            cell(&step.tool, PLAIN),
            show::state(&step.state),
            cell(tries, DIM),
            cell(text::shorten(&step.error.clone().or(result).unwrap_or_default(), 160), PLAIN),
        ]
    });
    text += &show::table(&steps.collect::<Vec<_>>());
    if !job.log.is_empty() {
        text += &format!("\n{}\n", cell("Log", BOLD));
        text.extend(job.log.iter().map(|line| format!("  {}\n", cell(line, PLAIN))));
    }
    text
}
