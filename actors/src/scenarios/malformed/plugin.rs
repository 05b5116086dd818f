//! All that a plugin sends.

use xivmcp_messages::limits::MESSAGE_BYTES;
use xivmcp_messages::wire::plugin::Request;

use super::lines::{LinePeer, NAN, TOO_DEEP, TOO_LONG, request};
use super::*;

const UNREADABLE: [&str; 3] = [NAN, TOO_DEEP, TOO_LONG];
const ENDS: [&str; 2] = ["CompleteCall", "FailCall"];

fn hello() -> Value {
    json!({"role": "plugin", "apiVersion": 2, "plugin": "Farm", "name": "Farm", "version": "1", "secret": SECRET, "countsStates": false})
}

fn samples() -> Vec<(&'static str, Value)> {
    let helped = json!({"tool": "farm_buy", "helpers": [{"plugin": "Walk", "repo": "official", "or": ["Run"]}]});
    let used = json!({"tool": "mine_ore", "plugin": "Mine", "name": "Mine", "repo": "official", "minVersion": "1"});
    vec![
        ("ListCapabilities", json!({})),
        (
            "RegisterTool",
            json!({"name": "farm_new", "description": "Digs.", "inputSchema": {"type": "object"}, "readOnly": false, "destructive": true, "capabilities": ["game_ui"]}),
        ),
        ("UnregisterTool", json!({"name": "farm_look"})),
        ("UnregisterAll", json!({})),
        ("GetStatus", json!({})),
        ("CheckPermission", json!({"capability": "spend_gil"})),
        ("DeclareDependencies", json!({"tools": [used, helped]})),
        (
            "RequestApproval",
            json!({"callId": "$call", "capability": "spend_gil", "summary": "Pay", "amount": 5, "currency": "gil", "items": [5111]}),
        ),
        ("GetApproval", json!({"approvalId": "$approval"})),
        ("ReportProgress", json!({"callId": "$call", "text": "Nearly."})),
        ("CompleteCall", json!({"result": 1, "callId": "$call"})),
        ("FailCall", json!({"callId": "$call", "message": "No luck."})),
        (
            "StartJob",
            json!({"name": "Rest", "steps": every_step_key(), "finally": one_step(), "dry_run": false}),
        ),
        ("GetJob", json!({"id": "$job", "step": "s1"})),
        ("ListJobs", json!({"offset": 0})),
        ("PauseJob", json!({"id": "$job"})),
        ("ResumeJob", json!({"id": "$job"})),
        ("CancelJob", json!({"id": "$job"})),
    ]
}

/// The game, and a plugin whose tools need no question.
async fn farm(rig: &Rig) -> (Peer, LinePeer) {
    let (game, mut farm) = (rig.game().await, LinePeer::connect(rig));
    farm.ok("Hello", hello()).await;
    let look = json!({"name": "farm_look", "description": "Looks.", "readOnly": true});
    let buy = json!({"name": "farm_buy", "description": "Buys.", "capabilities": ["spend_gil"]});
    for tool in [look, buy] {
        farm.ok("RegisterTool", tool).await;
    }
    rig.enable("Farm").await;
    rig.set("Farm", "spend_gil", "allow").await;
    (game, farm)
}

async fn complete(farm: &mut LinePeer) {
    farm.ok("CompleteCall", json!({"callId": "$call"})).await;
}

#[test]
fn every_method_has_a_sample() {
    assert_covers(samples().iter().map(|(method, _)| *method), Request::METHODS.iter().copied());
}

#[test]
fn hello_is_answered() {
    scenario(async |rig| {
        for variant in variants("Hello", &hello(), &UNREADABLE) {
            let mut peer = LinePeer::connect(rig);
            let was_let_in = peer.ask("Hello", &variant).await.is_ok();
            let status = peer.send(&request("GetStatus", &json!({}))).await;
            assert_eq!(status.was_refused(), !was_let_in, "{}", variant.label);
        }
        assert_no_actor_broke(rig).await;
    });
}

#[test]
fn a_request_is_answered_once_and_disturbs_no_call() {
    for (method, sample) in samples().into_iter().filter(|(method, _)| !ENDS.contains(method)) {
        scenario_with(patient(), async move |rig| {
            let (_game, mut farm) = farm(rig).await;
            let call = rig.call("farm_buy", json!({})).await;
            farm.leave_pending().await;
            let asked = json!({"callId": "$call", "capability": "spend_gil", "summary": "Pay"});
            let approval = farm.ok("RequestApproval", asked).await["approvalId"].take();
            let mut job = farm.ok("StartJob", json!({"name": "Rest", "steps": one_step()})).await;
            farm.stand_ins.extend([("$approval", approval), ("$job", job["job"]["id"].take())]);
            if method == "ResumeJob" {
                farm.ok("PauseJob", sample.clone()).await;
            }
            farm.ok(method, sample.clone()).await;

            let mut with_a_stranger = sample.clone();
            with_a_stranger["stranger"] = json!(1);
            let heard = farm.send(&request(method, &with_a_stranger)).await;
            assert_says(format!("{:?}", heard.answer()), "stranger");
            for variant in variants(method, &sample, &UNREADABLE) {
                let answer = farm.ask(method, &variant).await;
                if method == "StartJob" {
                    assert!(variant.misspelt.is_none() || answer.is_err(), "{}", variant.label);
                    cancel_job_in(rig, &answer.unwrap_or_default()).await;
                }
            }
            assert!(!call.is_answered(), "{method}");
            complete(&mut farm).await;
            call.result().await;
            assert_no_actor_broke(rig).await;
        });
    }
}

#[test]
fn the_end_of_a_call_ends_it_however_it_is_written() {
    for (method, sample) in samples().into_iter().filter(|(method, _)| ENDS.contains(method)) {
        scenario_with(patient(), async move |rig| {
            let (_game, mut farm) = farm(rig).await;
            for variant in variants(method, &request(method, &sample), &UNREADABLE) {
                let call = rig.call("farm_look", json!({})).await;
                farm.leave_pending().await;
                let heard = farm.send(&variant.value).await;
                heard.check(&variant);

                let Variant { value: sent, label, .. } = &variant;
                let names_another =
                    sent["params"]["callId"].as_str().is_some_and(|id| id != "$call");
                let is_cut_early = sent["jsonrpc"] == TOO_LONG || sent["id"] == TOO_LONG;
                if !call.is_answered() {
                    assert!(sent["method"] != method || names_another || is_cut_early, "{label}");
                    assert!(heard.was_refused() || sent["id"].is_null(), "{label}");
                    complete(&mut farm).await;
                }
                call.reply().await;
            }
            assert_no_actor_broke(rig).await;
        });
    }
}

#[test]
fn an_answer_to_invoke_ends_its_call_however_it_is_written() {
    let result = json!({"result": 1, "error": null, "pending": false});
    for (key, outcome) in [("result", result), ("error", json!({"code": 1, "message": "No."}))] {
        scenario_with(patient(), async move |rig| {
            let (_game, mut farm) = farm(rig).await;
            let sample = json!({"id": "$request", key: outcome, "jsonrpc": "2.0"});
            for variant in variants("Invoke", &sample, &UNREADABLE) {
                let call = rig.call("farm_look", json!({})).await;
                farm.invoked().await;
                let heard = farm.send(&variant.value).await;

                let Variant { value: sent, label, .. } = &variant;
                // An error of any other form is passed on whole, as the call's error.
                if !label.contains("/error/") {
                    heard.check(&variant);
                }
                if !call.is_answered() {
                    let is_no_answer = sent["id"] != "$request" || sent.get(key).is_none();
                    assert!(is_no_answer || sent["result"]["pending"] == true, "{label}");
                    complete(&mut farm).await;
                }
                call.reply().await;
            }
            assert_no_actor_broke(rig).await;
        });
    }
}

#[test]
fn a_step_whose_end_was_lost_gives_up_the_turn_and_is_not_run_again() {
    for (result, reason) in [(NAN, "NaN"), (TOO_LONG, "1 MiB"), (TOO_DEEP, "64 levels")] {
        scenario(async move |rig| {
            let (_game, mut farm) = farm(rig).await;
            let steps = json!([{"tool": "farm_buy", "retry": {"times": 3}}]);
            let started = rig.call("start_job", json!({"name": "Buy", "steps": steps})).await;
            let first = started.result().await["job"]["id"].take();
            farm.leave_pending().await;
            let second = rig.start_steps(&["farm_buy"]).await;
            let end = request("CompleteCall", &json!({"result": [result], "callId": "$call"}));
            assert!(farm.send(&end).await.answer().unwrap().is_err());

            let first = rig.job(&first).await;
            assert_eq!(
                (&first["state"], &first["steps"][0]["attempts"]),
                (&json!("pending"), &json!(1))
            );
            assert_says(&first["steps"][0]["error"], reason);
            assert_eq!(rig.job(&second).await["state"], "running");
        });
    }
}

#[test]
fn a_lost_end_that_names_its_call_fails_no_other() {
    scenario(async |rig| {
        let (_game, mut farm) = farm(rig).await;
        let other = rig.call("farm_look", json!({})).await;
        farm.leave_pending().await;
        let call = rig.call("farm_look", json!({})).await;
        farm.leave_pending().await;
        farm.send(&request("CompleteCall", &json!({"result": NAN, "callId": "$call"}))).await;
        assert_says(call.error().await, "could not be read");
        assert!(!other.is_answered());
    });
}

#[test]
fn a_key_in_the_wrong_style_is_named_with_the_right_one() {
    scenario(async |rig| {
        let farm = rig.plugin("Farm", &[]).await;
        let tool =
            json!({"name": "look", "description": "Looks.", "readOnly": true, "input_schema": {}});
        let warning =
            json!([r#"RegisterTool has no key "input_schema". Did you mean "inputSchema"?"#]);
        assert_eq!(farm.ask("RegisterTool", tool.clone()).await.unwrap()["warnings"], warning);
        for _ in 0..2 {
            farm.notify("RegisterTool", tool.clone()).await;
        }
        assert_eq!(farm.heard("Warnings"), [json!({"warnings": warning})]);
    });
}

#[test]
fn long_replies_fit_a_line_and_say_how_to_get_the_rest() {
    scenario(async |rig| {
        let farm = rig.enabled_plugin("Farm", &[("farm_look", &[])]).await;
        let ask = async |method: &str, params: Value| {
            let outcome = farm.ask(method, params).await;
            let reply = outcome.unwrap_or_else(|message| json!({"error": message}));
            assert!(reply.to_string().len() < MESSAGE_BYTES - 8 * 1024, "{method}");
            reply
        };
        let words = "😀".repeat(500);
        let waits = json!([{"tool": "wait", "args": {"seconds": 3600}}]);
        let oldest = ask("StartJob", json!({"name": "Oldest", "steps": waits})).await;
        for _ in 0..400 {
            let steps = json!([{"tool": "farm_look", "on_error": "cancel"}]);
            ask("StartJob", json!({"name": words, "steps": steps})).await;
            farm.reply(&farm.invoked(), json!({"error": words})).await;
        }
        let first = ask("ListJobs", json!({})).await;
        assert_says(&first["leftOut"], &format!("offset {}", first["nextOffset"]));
        let rest = ask("ListJobs", json!({"offset": first["nextOffset"]})).await;
        let listed = [&first, &rest].map(|page| page["jobs"].as_array().unwrap().len());
        assert_eq!(listed.iter().sum::<usize>(), 401);
        let is_oldest = |job: &Value| job["id"] == oldest["job"]["id"];
        assert!(first["jobs"].as_array().unwrap().iter().any(is_oldest), "it is unfinished");
        let one_step = json!({"id": rest["jobs"][0]["id"], "step": "s1"});
        assert_eq!(ask("GetJob", one_step).await["job"]["steps"][0]["error"], words);

        let refused = ask("StartJob", json!({"name": "Bad", "steps": vec![json!({}); 1000]})).await;
        assert!(refused["error"].as_str().unwrap().chars().count() < 31_000);
        let others = vec!["p".repeat(64); 2000];
        let helpers = vec![json!({"plugin": "Walk", "repo": "official", "or": others}); 8];
        let tools = json!([{"tool": "farm_look", "helpers": helpers}]);
        ask("DeclareDependencies", json!({"tools": tools})).await;
        ask("GetStatus", json!({})).await;
    });
}
