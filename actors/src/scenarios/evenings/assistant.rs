//! The assistant, which calls the honest plugins directly and in jobs.

use std::future::pending;
use std::time::Duration;

use xivmcp_messages::call::AssistantReply;
use xivmcp_messages::ids::JobId;
use xivmcp_messages::job::JobState;

use super::random::Random;
use crate::scenarios::harness::*;

/// Half of the direct calls only read.
const QUICK_TOOLS: [&str; 10] = [
    "prices_look",
    "prices_look",
    "prices_look",
    "prices_look",
    "prices_look",
    "chores_click",
    "chores_sell",
    "chores_repair",
    "chores_teleport",
    "shopper_buy",
];

pub async fn call(rig: &Rig, tool: &str) -> AssistantReply {
    rig.core.call(tool.to_owned(), json!({}), pending(), drop).await
}

pub async fn converse(rig: &Rig, mut random: Random) {
    loop {
        random.wait_for_next(6.0).await;
        for _ in 0..random.number(1..=5) {
            call(rig, random.pick(&QUICK_TOOLS)).await;
            random.wait(2.0..10.0).await;
        }
    }
}

/// Starts jobs of some quick steps and then long ones. A job that gets stuck is cancelled.
pub async fn run_jobs(rig: &Rig, mut random: Random) {
    loop {
        random.wait_for_next(1.5).await;
        let mut tools: Vec<_> =
            (0..random.number(2..=8)).map(|_| random.pick(&QUICK_TOOLS[4..])).collect();
        match random.number(1..=3) {
            1 => tools.push("crafter_gather"),
            2 => tools.extend((0..random.number(1..=6)).map(|_| "crafter_craft")),
            _ => tools.push("crafter_restock"),
        }
        let steps: Value = tools.iter().map(|tool| json!({"tool": tool})).collect();
        let job = json!({"name": "Chores", "steps": steps});
        let started = rig.core.call("start_job".to_owned(), job, pending(), drop).await;
        if started.is_error {
            continue;
        }
        let id: JobId = serde_json::from_value(started.structured["job"]["id"].clone()).unwrap();
        loop {
            tokio::time::sleep(Duration::from_mins(1)).await;
            match rig.core.job(id.clone()).await.unwrap().state {
                JobState::Queued | JobState::Running => {}
                JobState::Paused | JobState::Pending => {
                    rig.act(json!({"action": "job", "id": id, "do": "cancel"})).await;
                }
                JobState::Completed | JobState::Cancelled | JobState::Failed => break,
            }
        }
    }
}
