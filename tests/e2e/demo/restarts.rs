//! The practice world over a kill, and starting it afresh.

use std::fs;

use serde_json::json;

use super::{assert_mined_sold_and_announced, demo_with, see_the_job_through};
use crate::harness::{Host, assert_contains, wait_until};

#[tokio::test]
async fn the_sample_job_goes_on_after_a_kill_and_pays_and_sells_once() {
    let host = demo_with(&["OreMiner", "HelloMcp"]).await;
    host.try_practice("/sample-job", &json!({})).await.unwrap();
    host.answer("job").await;
    // After one swing of a step's two.
    let ore = async |host: &Host| host.world().await["items"]["5111"]["count"].as_u64().unwrap();
    wait_until("the third ore", async || ore(&host).await >= 15).await;
    let host = host.kill().await.start().await;

    let job = host.state().await["jobs"][0].take();
    assert_eq!(job["state"], "paused");
    assert_eq!(host.world().await["zone"]["id"], 140);
    assert!(ore(&host).await >= 14);
    host.act(json!({ "action": "job", "id": job["id"], "do": "resume" })).await;
    see_the_job_through(&host).await;

    // The step that was cut off ran again from its start, which may have made one swing more.
    let world = host.world().await;
    let listed = world["listings"][0]["quantity"].as_u64().unwrap();
    assert!((6..=7).contains(&listed), "{world}");
    assert_mined_sold_and_announced(&host, listed).await;
    assert_eq!(world["gil"], 100_000 - 340 - 213);
    assert_eq!(world["chat"].to_string().matches("Mined and listed").count(), 1);
}

#[tokio::test]
async fn the_whole_world_outlasts_a_kill() {
    let host = Host::demo().await;
    host.play(json!({ "deed": "walk_to", "name": "Summoning Bell" })).await;
    host.play(json!({ "deed": "list_item", "item": "Iron Ore", "quantity": 5, "price": 500 }))
        .await;
    host.play(json!({ "deed": "chat", "text": "Back soon" })).await;
    host.remove_helpers().await;
    let world = host.play(json!({ "deed": "enter_duty", "duty": "Sastasha" })).await;
    let host = host.kill().await.start().await;
    assert_eq!(host.world().await, world);
    assert_eq!(host.play(json!({ "deed": "leave_duty" })).await["position"]["x"], 8.7);
}

#[tokio::test]
async fn a_damaged_world_starts_afresh_with_a_warning() {
    let launch = Host::demo().await.kill().await;
    fs::write(launch.data_dir.join("practice.json"), r#"{"format":1,"wor"#).unwrap();
    let host = launch.start().await;
    let warning = host.state().await["warnings"].to_string();
    assert_contains(&warning, "practice.json cannot be read (it is cut short)");
    assert_contains(&warning, "practice.json.damaged");
    assert_eq!(host.world().await["gil"], 100_000);
}

#[tokio::test]
async fn a_deleted_world_starts_afresh_with_a_warning() {
    let host = Host::demo().await;
    host.play(json!({ "deed": "spend", "gil": 500 })).await;
    assert_eq!(host.state().await["warnings"], json!([]));
    let list = host.data_dir().join("files.json");
    let is_listed = async || fs::read_to_string(&list).is_ok_and(|it| it.contains("practice.json"));
    wait_until("the list of stored files", is_listed).await;
    let launch = host.kill().await;
    fs::remove_file(launch.data_dir.join("practice.json")).unwrap();
    let host = launch.start().await;
    assert_contains(&host.state().await["warnings"], "practice.json was deleted");
    assert_eq!(host.world().await["gil"], 100_000);
}

#[tokio::test]
async fn starting_afresh_pauses_jobs_and_reads_as_no_loss() {
    let host = Host::demo().await;
    host.play(json!({ "deed": "earn", "gil": 5000 })).await;
    host.play(json!({ "deed": "buy", "item": "Ether", "quantity": 1 })).await;
    let steps = json!([{ "tool": "wait", "args": { "seconds": 3600 } }]);
    host.mcp().call("start_job", json!({ "name": "Wait", "steps": steps })).await.ok();

    assert_eq!(host.play(json!({ "deed": "start_afresh" })).await["gil"], 100_000);
    let inventory = host.mcp().call("get_inventory", json!({})).await.ok().to_string();
    assert!(inventory.contains("Curtana") && !inventory.contains("Ether"), "{inventory}");
    assert_eq!(host.mcp().call("get_report", json!({})).await.ok()["spent"], json!({ "gil": 105 }));
    wait_until("the pause", async || host.state().await["jobs"][0]["state"] == "paused").await;
}
