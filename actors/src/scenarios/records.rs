//! What is audited, and what becomes of damaged decisions.

use super::harness::*;

const TOOLS: &[(&str, &[&str])] = &[("look", &[]), ("fight", &["combat"])];

#[test]
fn an_acting_calls_intent_is_written_before_the_plugin_hears_of_it() {
    scenario(async |rig| {
        let (_game, farm) = (rig.game().await, rig.allowed_plugin("Farm", TOOLS).await);
        assert!(!rig.asks(&farm, "look").await && rig.audit("intent").is_empty());
        let _call = rig.call("fight", json!({"foe": "crab"})).await;
        let intent = rig.last("intent");
        let told = ["plugin", "tool", "asker", "callId", "args", "decision"]
            .map(|key| intent[key].clone());
        assert_eq!(
            json!(told),
            json!(["Farm", "fight", "assistant", farm.invoked().id, {"foe": "crab"}, "allow"])
        );

        rig.kill_and_restart().await;
        assert_eq!(
            json!([rig.last("call")["callId"], rig.last("call")["outcome"]]),
            json!([intent["callId"], "unknown"])
        );
    });
}

#[test]
fn an_own_tools_call_has_a_line_unless_it_only_read_unasked() {
    scenario(async |rig| {
        rig.call("list_approvals", json!({})).await.result().await;
        assert!(rig.audit("call").is_empty());
        rig.act(json!({"action": "set_tool", "tool": "list_approvals", "mode": "ask"})).await;
        let _asked = rig.call("list_approvals", json!({})).await;
        rig.answer("once").await;
        rig.refusal("no_such_tool").await;
        let lines: Vec<_> =
            rig.audit("call").iter().map(|line| json!([line["tool"], line["outcome"]])).collect();
        assert_eq!(lines, [json!(["list_approvals", "ok"]), json!(["no_such_tool", "refused"])]);
        assert_eq!((rig.audit("setting").len(), rig.audit("answer").len()), (1, 1));
    });
}

#[test]
fn a_line_names_the_plugin_as_it_spells_itself_and_no_answer_that_was_not_given() {
    scenario(async |rig| {
        let (_game, farm) = (rig.game().await, rig.enabled_plugin("Farm", TOOLS).await);
        assert!(rig.asks(&farm, "fight").await);
        assert_eq!(rig.last("call")["decision"], "withdrawn");
        let waiting = rig.call("fight", json!({})).await;
        rig.set("fARM", "combat", "deny").await;
        assert_says(waiting.error().await, "Deny");
        assert_eq!(rig.last("setting")["plugin"], "Farm");
        let lines = rig.audit("call");
        assert!(lines.len() == 2 && lines[1]["decision"] != "decline", "{lines:?}");

        farm.disconnect().await;
        assert_says(rig.refusal("look").await, "does not offer it now");
        let line = rig.last("call");
        assert_eq!([&line["tool"], &line["plugin"]], ["look", "Farm"]);
    });
}

#[test]
fn a_damaged_plugin_file_costs_that_plugin_its_consent_and_its_grants() {
    scenario(async |rig| {
        let (_game, _farm) = (rig.game().await, rig.enabled_plugin("Farm", TOOLS).await);
        rig.enabled_plugin("Other", &[]).await;
        let _call = rig.call("fight", json!({})).await;
        rig.answer("always").await;
        rig.kill().await;
        let path = rig.folder.path().join("decisions/plugin-farm.json");
        let cut = std::fs::read(&path).unwrap()[..100].to_vec();
        std::fs::write(&path, &cut).unwrap();
        assert_says(&crate::check_stored(rig.folder.path())[0], "plugin-farm.json is damaged");

        rig.start_again().await;
        assert_eq!(std::fs::read(path.with_added_extension("damaged")).unwrap(), cut);
        rig.plugin("Farm", TOOLS).await;
        assert_eq!(
            [rig.standing("Farm").await, rig.standing("Other").await],
            ["undecided", "enabled"]
        );
        let state = rig.state().await;
        assert_eq!(state["remembered"], json!([]));
        assert_says(&state["warnings"], "needs your consent again");
    });
}

#[test]
fn a_damaged_host_file_never_reads_as_allow() {
    scenario(async |rig| {
        rig.act(json!({"action": "set_module", "module": "market", "access": "reading", "mode": "deny"})).await;
        rig.kill().await;
        std::fs::write(rig.folder.path().join("decisions/host.json"), "").unwrap();
        rig.start_again().await;
        rig.kill_and_restart().await;
        let _call = rig.call("list_approvals", json!({})).await;
        assert_eq!(rig.question().await["tool"], "list_approvals");
    });
}

#[test]
fn with_no_disk_a_no_holds_and_is_stored_later_and_a_yes_is_refused() {
    scenario(async |rig| {
        let farm = rig.enabled_plugin("Farm", TOOLS).await;
        let job = farm
            .ask(
                "StartJob",
                json!({"name": "Nap", "steps": [{"tool": "wait", "args": {"seconds": 60}}]}),
            )
            .await
            .unwrap();
        pass(1.0).await;
        let (folder, away) = (rig.folder.path().join("decisions"), rig.folder.path().join("away"));
        std::fs::rename(&folder, &away).unwrap();
        std::fs::write(&folder, "").unwrap();
        let deny = json!({"action": "set_tool", "tool": "look", "mode": "deny"});
        assert_says(rig.try_act(deny).await.unwrap_err(), "cannot be stored");
        assert_says(rig.refusal("look").await, "Deny");

        let allow = json!({"action": "set_tool", "tool": "look", "mode": "allow"});
        assert_says(rig.try_act(allow).await.unwrap_err(), "Nothing was changed");
        rig.act(json!({"action": "job", "id": job["job"]["id"], "do": "cancel"})).await;

        std::fs::remove_file(&folder).unwrap();
        std::fs::rename(&away, &folder).unwrap();
        pass(1.0).await;
        assert_eq!(rig.state().await["warnings"], json!([]));
        rig.kill_and_restart().await;
        rig.plugin("Farm", TOOLS).await;
        assert_says(rig.refusal("look").await, "Deny");
    });
}

#[test]
fn a_reply_that_is_prepared_early_is_given_only_once_its_line_is_written() {
    scenario(async |rig| {
        for calls in 1..=50 {
            let never = std::future::pending();
            let refused = rig.core.call_with("no_tool".into(), json!({}).into(), never, drop, drop);
            refused.await;
            assert_eq!(rig.audit("call").len(), calls);
        }
    });
}
