//! The scheduler's machine and its parts. `scenarios::jobs` tries them with the other actors.

mod journals;
mod machine;
mod retention;
mod trees;

use std::collections::HashMap;

use proptest::prelude::ProptestConfig;
use proptest::test_runner::RngSeed;
use serde_json::Value;
use xivmcp_messages::job::JobRequest;

use super::control::GateChecks;
use super::steps::NewSteps;

fn seeded() -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(9), ..ProptestConfig::default() }
}

/// The checks of a job that may run, with these steps and any tool.
fn allowed(steps: Value) -> GateChecks {
    let steps = serde_json::from_value(steps).unwrap();
    let drafts = NewSteps::of_job(JobRequest { steps, ..JobRequest::default() }).read();
    GateChecks { may_run: Ok(()), steps: drafts.unwrap().check(&HashMap::new()) }
}
