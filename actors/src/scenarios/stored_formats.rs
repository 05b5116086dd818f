//! What any release stored must open, whole, in this one.
//!
//! Each folder in `tests/fixtures` is a data folder that [`live_a_little`] left, and is never
//! edited. When a format changes, add one: run these tests with `KEEP_FIXTURE` naming it.

use std::fs;
use std::path::Path;

use super::harness::*;
use crate::audit_writer::verify::verify;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/fixtures");
const FARM: &[(&str, &[&str])] =
    &[("farm_look", &[]), ("farm_buy", &["spend_gil"]), ("farm_fight", &["combat"])];

/// Leaves one of everything that is stored, and a step running.
async fn live_a_little(rig: &Rig) {
    let (game, farm) = (rig.game().await, rig.enabled_plugin("Farm", FARM).await);
    store_what_format_2_added(rig).await;
    rig.plugin("Unwanted", &[("unwanted_look", &[])]).await;
    rig.click("keep_disabled", "Unwanted").await;
    let thief = rig.enabled_plugin("Thief", &[("thief_look", &[])]).await;
    let _theft = rig.call("thief_look", json!({})).await;
    game.state(json!({"gil": 99_500})).await;
    thief.serve(json!(null)).await;

    let _call = rig.call("farm_buy", json!({"item": "Potion"})).await;
    rig.answer("always").await;
    farm.serve(json!("bought")).await;
    rig.set("Farm", "combat", "allow").await;
    for action in [
        json!({"action": "set_tool", "tool": "get_inventory", "mode": "deny"}),
        json!({"action": "set_tool", "tool": "farm_look", "mode": "allow"}),
        json!({"action": "switch_module", "module": "navigation", "on": false}),
        json!({"action": "approve_spending", "owner": "plugin:Farm", "currency": "Poetics", "amount": 70, "minutes": 600}),
    ] {
        rig.act(action).await;
    }

    let start = async |name: &str| {
        let steps = json!([{"id": "look", "tool": "farm_look"}, {"tool": "farm_fight", "args": {"foe": "{{look.foe}}"}}]);
        farm.ask("StartJob", json!({"name": name, "steps": steps})).await.unwrap();
        farm.serve(json!({"foe": "crab"})).await;
        farm.pending().await
    };
    farm.complete(&start("Won").await, json!({"won": true})).await;
    farm.fail(&start("Lost").await, "The crab won.").await;
    start("Cut short").await;
    pass(2.0).await;
}

/// A limit, a saved job with a schedule, and a run of it in the second round of a loop in an `else`.
async fn store_what_format_2_added(rig: &Rig) {
    rig.set_limits(json!({"gilFloor": 500})).await;
    let nap = json!({"tool": "wait", "args": {"seconds": "{{item}}"}, "timeout_seconds": 9000});
    let steps = json!([{"if": "game.gil < 5", "steps": [{"tool": "farm_look"}], "else": [
        {"repeat": {"for_each": "inputs.naps"}, "retry": {"times": 1}, "steps": [nap]},
    ]}]);
    let finally = json!([{"tool": "wait", "args": {"seconds": 1}}]);
    let job =
        json!({"name": "Nap", "steps": steps, "finally": finally, "inputs": {"naps": [1, 60, 1]}});
    rig.call("save_job", job).await.result().await;
    let shown = rig.state().await["savedJobs"][0]["shown"].take();
    let schedule = json!({"kind": "weekly_reset"});
    rig.act(json!({"action": "set_schedule", "name": "Nap", "shown": shown, "schedule": schedule}))
        .await;
    rig.act(json!({"action": "run_saved_job", "name": "Nap"})).await;
    pass(2.0).await;
}

async fn assert_format_2_is_there(rig: &Rig) {
    let state = rig.state().await;
    assert_eq!(state["limits"]["gilFloor"], 500);
    assert_says(&state["savedJobs"][0], "weekly_reset");
    let nap = &state["jobs"][3];
    assert_eq!(nap["currentStep"]["round"], json!({"number": 2, "of": 3}));
    rig.act(json!({"action": "job", "id": nap["id"], "do": "resume"})).await;
    pass(70.0).await;
    let nap = rig.job(&nap["id"]).await;
    assert_eq!([&nap["state"], &nap["finally"][0]["state"]], ["completed", "done"]);
    let report = rig.call("get_report", json!({})).await.result().await;
    assert_eq!(report["spent"]["gil"], 500);
}

async fn assert_all_is_there(rig: &Rig) {
    let state = rig.state().await;
    assert_eq!(state["warnings"], json!([]));
    let each = |list: &str, key: &str| -> Value {
        state[list].as_array().unwrap().iter().map(|it| it[key].clone()).collect()
    };
    assert_eq!(each("plugins", "state"), json!(["enabled", "suspended", "kept_disabled"]));
    assert_eq!(state["plugins"][1]["suspension"]["effects"][0]["detail"], "500 gil spent");
    assert_eq!(state["plugins"][0]["tools"][2]["own"], "allow");
    assert_eq!(
        json!([each("spending", "amount"), each("spending", "currency")]),
        json!([[70], ["Poetics"]])
    );
    assert_eq!(each("jobs", "state").as_array().unwrap()[..3], ["paused", "pending", "completed"]);
    assert!(!rig.is_listed("navigate_to").await);
    assert_says(rig.refusal("get_inventory").await, "Deny");

    assert!(rig.hello("Farm", json!({"secret": "another-secret-0123456789"})).await.is_err());
    let (_game, farm) = (rig.game().await, rig.plugin("Farm", FARM).await);
    assert!(!rig.asks(&farm, "farm_buy").await);
    let job = async |index: usize| {
        farm.ask("GetJob", json!({"id": state["jobs"][index]["id"]})).await.unwrap()["job"].take()
    };
    assert_eq!(job(0).await["steps"][1]["state"], "interrupted");
    assert_eq!(job(1).await["steps"][1]["error"], "The crab won.");
    assert_eq!(job(2).await["steps"][1]["result"], json!({"won": true}));
    farm.ask("ResumeJob", json!({"id": state["jobs"][0]["id"]})).await.unwrap();
    assert_eq!(farm.invoked().args, json!({"foe": "crab"}));

    assert_eq!(rig.audit("suspension").len(), 1);
    assert!(verify(rig.folder.path()).unwrap().broken.is_none());
}

fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let (from, to) = (entry.path(), to.join(entry.file_name()));
        if from.is_dir() {
            copy(&from, &to);
        } else if from.extension().is_none_or(|extension| extension != "lock") {
            fs::copy(from, to).unwrap();
        }
    }
}

#[test]
fn what_this_release_stores_opens() {
    scenario(async |rig| {
        live_a_little(rig).await;
        rig.kill().await;
        if let Some(name) = std::env::var_os("KEEP_FIXTURE") {
            copy(rig.folder.path(), &Path::new(FIXTURES).join(name));
        }
        rig.start_again().await;
        assert_all_is_there(rig).await;
        assert_format_2_is_there(rig).await;
    });
}

#[test]
fn what_each_earlier_release_stored_opens() {
    let fixtures: Vec<_> =
        fs::read_dir(FIXTURES).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!fixtures.is_empty());
    for fixture in fixtures {
        scenario(async |rig| {
            rig.kill().await;
            rig.folder = tempfile::tempdir().unwrap();
            copy(&fixture, rig.folder.path());
            rig.start_again().await;
            assert_all_is_there(rig).await;
            if !fixture.ends_with("stored-1") {
                assert_format_2_is_there(rig).await;
            }
        });
    }
}
