//! The jobs, from the host if it answers, and else from their journals.

use anyhow::{Context, bail};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};
use xivmcp_actors::scheduler;
use xivmcp_messages::job::JobView;
use xivmcp_messages::report::Period;

use super::Cost;
use crate::cli::block_on;
use crate::cli::state::HostState;
use crate::client::{self, NoAnswer};
use crate::data_dir::{DataDir, PLAYER_KEY};

pub enum Source {
    Host(Box<HostState>),
    /// The journals, since no host runs.
    NoHost,
    /// The journals, since the host does not answer.
    SilentHost,
}

impl Source {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Host(_) => "running",
            Self::NoHost => "stopped",
            Self::SilentHost => "silent",
        }
    }
}

pub(super) struct Jobs {
    pub source: Source,
    /// The list, or the one job that was asked for, as the player's API gives it.
    pub json: Value,
    pub cost: Cost,
    pub warnings: Vec<String>,
}

impl Jobs {
    pub fn read(data_dir: &DataDir, id: Option<&str>) -> anyhow::Result<Self> {
        if let Err(no_host) = data_dir.require_host() {
            // No host has ever run here, so it is probably the wrong folder.
            if !data_dir.path().join(PLAYER_KEY).exists() && !data_dir.path().join("jobs").exists()
            {
                return Err(no_host);
            }
            let notice = "These are the stored jobs. None moves: one that was running stays paused after the next start, until it is resumed.";
            let warnings = vec![no_host.to_string(), notice.to_owned()];
            return Self::from_journals(data_dir, id, Source::NoHost, warnings);
        }
        block_on(Self::from_host(data_dir, id)).or_else(|error| {
            let silence = error.downcast::<NoAnswer>()?;
            let notice = format!("{silence}. These are the jobs as it last stored them.");
            Self::from_journals(data_dir, id, Source::SilentHost, vec![notice])
        })
    }

    async fn from_host(data_dir: &DataDir, id: Option<&str>) -> anyhow::Result<Self> {
        let (_, mut state) = client::get::<Value>(data_dir, "api/state").await?;
        let source = Source::Host(Box::new(HostState::deserialize(&state)?));
        let (json, cost) = match id {
            None => (state["jobs"].take(), None),
            Some(id) => {
                let (_, mut one) =
                    client::get::<Value>(data_dir, &format!("api/jobs/{id}")).await?;
                (one["job"].take(), Option::<Cost>::deserialize(&one["cost"])?)
            }
        };
        Ok(Self { source, json, cost: cost.unwrap_or_default(), warnings: Vec::new() })
    }

    fn from_journals(
        data_dir: &DataDir,
        id: Option<&str>,
        source: Source,
        mut warnings: Vec<String>,
    ) -> anyhow::Result<Self> {
        let jobs = scheduler::list(data_dir.path(), id, matches!(source, Source::NoHost));
        let Some(id) = id else {
            warnings.extend(scheduler::check(data_dir.path()));
            return Ok(Self { source, json: json!(jobs), cost: Cost::default(), warnings });
        };
        let Some(job) = jobs.first() else {
            let problems = scheduler::check(data_dir.path());
            let problem =
                problems.iter().find(|problem| problem.contains(id)).with_context(|| {
                    format!("No job {id} is stored. For the ids, run: {}", data_dir.command("jobs"))
                })?;
            bail!("{problem}");
        };
        let cost = stored_cost(data_dir, job).unwrap_or_else(|error| {
            warnings.push(format!("Its cost is unknown. {error}"));
            Cost::default()
        });
        Ok(Self { source, json: json!(job), cost, warnings })
    }
}

fn stored_cost(data_dir: &DataDir, job: &JobView) -> anyhow::Result<Cost> {
    let period = Period { since: job.created, until: Timestamp::now() };
    let report = xivmcp_actors::stored_report(data_dir.path(), period)?;
    let totals = report.jobs.into_iter().find(|it| it.id == job.id).map(|it| it.totals);
    Ok(Cost { totals: totals.unwrap_or_default(), currencies: report.currencies })
}
