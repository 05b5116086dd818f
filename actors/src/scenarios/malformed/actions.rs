//! All that the player's API takes.

use xivmcp_messages::player::Action;

use super::*;

fn samples(shown: &Value) -> Value {
    json!([
        {"action": "keep_disabled", "plugin": "Farm", "shown": shown},
        {"action": "enable", "plugin": "Farm", "shown": shown},
        {"action": "refuse_additions", "plugin": "Farm", "shown": shown},
        {"action": "accept_changes", "plugin": "Farm", "shown": shown},
        {"action": "dismiss_notification", "plugins": ["Farm"]},
        {"action": "lift_suspension", "plugin": "Farm", "resumeJobs": true},
        {"action": "set_capability", "plugin": "Farm", "capability": "spend_gil", "mode": "ask"},
        {"action": "set_tool", "tool": "farm_buy", "mode": "deny"},
        {"action": "set_module", "module": "market", "access": "changes", "mode": "ask"},
        {"action": "switch_module", "module": "market", "on": false},
        {"action": "answer", "question": "ask-1", "answer": "once"},
        {"action": "approve_spending", "owner": "assistant", "currency": "gil", "amount": 5, "minutes": 5, "tools": ["farm_buy"]},
        {"action": "revoke", "id": "grant-1"},
        {"action": "job", "id": "job-1", "do": "pause"},
        {"action": "run_saved_job", "name": "Rest", "shown": null, "inputs": {}},
        {"action": "set_schedule", "name": "Rest", "shown": "", "inputs": {}, "schedule": {"kind": "every", "minutes": 30}},
        {"action": "set_schedule", "name": "Rest", "schedule": {"kind": "daily", "time": "07:30"}},
        {"action": "delete_saved_job", "name": "Rest"},
        {"action": "set_limits", "gilFloor": 5, "dailyCaps": {"gil": 5}, "protectedItems": [5111], "quietIn": ["duty"]},
        {"action": "stop_all"},
        {"action": "release"},
        {"action": "set_browser_grants", "on": false},
        {"action": "forget", "plugin": "Farm"},
    ])
}

fn read(action: &Value) -> Result<(Action, Vec<String>), String> {
    Action::read(action.to_string().as_bytes())
}

#[test]
fn every_action_has_a_sample() {
    // The refusal lists them all, each between backticks.
    let refusal = read(&json!({"action": "none"})).unwrap_err();
    let samples = samples(&json!(""));
    let sampled = samples.as_array().unwrap().iter().map(|it| it["action"].as_str().unwrap());
    assert_covers(sampled, refusal.split('`').skip(3).step_by(2));
}

#[test]
fn an_action_is_done_or_refused_and_what_it_stored_opens_again() {
    scenario(async |rig| {
        let (_game, _farm) =
            (rig.game().await, rig.plugin("Farm", &[("farm_buy", &["spend_gil"])]).await);
        rig.call("save_job", json!({"name": "Rest", "steps": one_step()})).await.result().await;
        for sample in samples(&rig.card("Farm").await["shown"]).as_array().unwrap() {
            read(sample).unwrap();
            for variant in variants(sample["action"].as_str().unwrap(), sample, &[]) {
                let refusal = rig.try_act(variant.value.clone()).await.err();
                variant.assert_named_in(&refusal.unwrap_or_default(), true);
            }
        }
        assert_no_actor_broke(rig).await;
        rig.kill_and_restart().await;
        assert_eq!(rig.state().await["warnings"], json!([]));
    });
}

#[test]
fn an_unknown_key_is_refused_with_the_nearest_and_only_stop_everything_goes_ahead() {
    let approval = json!({"action": "approve_spending", "owner": "assistant", "currency": "gil", "amount": 5, "minutes": 5, "tool": "buy"});
    let refusal = r#"approve_spending has no key "tool". Did you mean "tools"?"#;
    assert_eq!(read(&approval).unwrap_err(), refusal);
    assert_says(read(&json!({"action": "release", "job": "job-1"})).unwrap_err(), "job");
    assert_says(
        Action::read(br#"{"action":"revoke","id":"a","id":"b"}"#).unwrap_err(),
        "duplicate",
    );
    let (action, warnings) = read(&json!({"action": "stop_all", "why": "Lost."})).unwrap();
    assert_eq!(action, Action::StopAll);
    assert_says(warnings.concat(), r#"no key "why""#);
}
