//! What is found out before a job starts or goes on, while the scheduler does other things.

use std::sync::Arc;

use xivmcp_messages::Refusal;
use xivmcp_messages::actor::gate::{CheckSteps, MayRunJobs};
use xivmcp_messages::ids::Asker;

use super::GatePort;
use super::control::GateChecks;
use super::machine::GateQuery;
use super::steps::{CheckedSteps, Drafts, NewSteps, ToolChecks};
use crate::large_work;
use crate::port::Port;

pub(super) async fn answer(
    gate: GatePort,
    GateQuery { owner, steps, .. }: GateQuery,
) -> GateChecks {
    let steps = match steps {
        Some(steps) => async { Checking::begin(&gate, &owner, steps).await?.end().await }.await,
        None => Ok(CheckedSteps::default()),
    };
    // Asked last, since checking large steps takes a while.
    GateChecks { steps, may_run: may_run(&gate, owner).await }
}

/// What a start would find, and the steps without regard to tools that cannot be used just now.
pub(super) async fn dry_run(
    gate: GatePort,
    owner: Asker,
    steps: NewSteps,
) -> Result<(GateChecks, CheckedSteps), Refusal> {
    let mut checking = Checking::begin(&gate, &owner, steps).await?;
    let at_start = checking.clone().end().await;
    checking.tools.retain(|_, tool| tool.is_ok());
    let steps = checking.end().await?;
    Ok((GateChecks { steps: at_start, may_run: may_run(&gate, owner).await }, steps))
}

async fn may_run(gate: &GatePort, owner: Asker) -> Result<(), Refusal> {
    gate.send(MayRunJobs { owner }).await?
}

/// Steps that have been read, and what the gate says of their tools.
#[derive(Clone)]
struct Checking {
    drafts: Arc<Drafts>,
    tools: ToolChecks,
    is_large: bool,
}

impl Checking {
    async fn begin(gate: &GatePort, owner: &Asker, steps: NewSteps) -> Result<Self, Refusal> {
        let (bytes, is_large) = (steps.bytes(), steps.is_large());
        let read = move || steps.read().map(|drafts| (drafts.tools(), Arc::new(drafts)));
        let (names, drafts) = large_work::run_if(is_large, read).await?;
        let checks = gate.send(CheckSteps { owner: owner.clone(), tools: names.clone() }).await?;
        let has_slow_tool = checks.iter().flatten().any(|tool| !tool.arguments.is_quick(bytes));
        let tools = names.into_iter().zip(checks).collect();
        Ok(Self { drafts, tools, is_large: is_large || has_slow_tool })
    }

    async fn end(self) -> Result<CheckedSteps, Refusal> {
        large_work::run_if(self.is_large, move || self.drafts.check(&self.tools)).await
    }
}
