//! Allow, Ask and Deny.

use super::harness::*;

async fn set_tool(rig: &Rig, tool: &str, mode: Value) {
    rig.act(json!({"action": "set_tool", "tool": tool, "mode": mode})).await;
}

#[test]
fn a_tool_follows_the_strictest_of_its_sections_and_reading_only_if_read_only() {
    scenario(async |rig| {
        let _game = rig.game().await;
        let farm = rig
            .enabled_plugin("Farm", &[("look", &[]), ("sell", &["game_ui", "trade_items"])])
            .await;
        assert!(!rig.asks(&farm, "look").await);
        rig.set("Farm", "game_ui", "allow").await;
        assert!(rig.asks(&farm, "sell").await);
        rig.set("Farm", "trade_items", "allow").await;
        rig.set("Farm", "read_game", "deny").await;
        assert!(!rig.asks(&farm, "sell").await);
        assert_says(rig.refusal("look").await, "Reading is set to Deny");

        rig.set("Farm", "trade_items", "deny").await;
        assert_eq!(
            rig.refusal("sell").await,
            "Sell or trade items is set to Deny for Farm. The player can change that in /xivmcp → Third-party plugins."
        );
        assert!(rig.is_listed("sell").await && farm.try_invoked().is_none());
    });
}

#[test]
fn a_tool_set_on_its_own_overrides_its_sections_either_way() {
    scenario(async |rig| {
        let _game = rig.game().await;
        let farm = rig.allowed_plugin("Farm", &[("fight", &["combat"])]).await;
        set_tool(rig, "fight", json!("ask")).await;
        assert!(rig.asks(&farm, "fight").await);
        rig.set("Farm", "combat", "deny").await;
        set_tool(rig, "fight", json!("allow")).await;
        assert!(!rig.asks(&farm, "fight").await);
        set_tool(rig, "fight", json!(null)).await;
        assert_says(rig.refusal("fight").await, "Fight is set to Deny");
    });
}

#[test]
fn destroying_items_cannot_be_allowed_by_any_route() {
    scenario(async |rig| {
        let tools: &[(&str, &[&str])] = &[("burn", &["discard_items"])];
        rig.enabled_plugin("Farm", tools).await;
        let section = json!({"action": "set_capability", "plugin": "Farm", "capability": "discard_items", "mode": "allow"});
        for allow in [section, json!({"action": "set_tool", "tool": "burn", "mode": "allow"})] {
            assert_says(rig.try_act(allow).await.unwrap_err(), "never");
        }

        rig.kill().await;
        let edit = |file: &str, fields: Value| {
            let path = rig.folder.path().join("decisions").join(file);
            let mut stored: Value = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
            stored["decisions"]
                .as_object_mut()
                .unwrap()
                .extend(fields.as_object().unwrap().clone());
            stored["sum"] = Value::Null;
            std::fs::write(path, stored.to_string()).unwrap();
        };
        let own = json!({"burn": {"mode": "allow", "capabilities": ["discard_items"]}});
        edit("plugin-farm.json", json!({"modes": {"discard_items": "allow"}, "ownModes": own}));
        let host = json!({"format": 1, "decisions": {
            "modules": {}, "ownModes": {}, "spending": [], "stopped": false, "browserGrants": false,
            "remembered": [{"id": "g", "asker": "assistant", "tool": "burn", "plugin": "Farm", "capabilities": ["discard_items"], "always": true}],
        }});
        std::fs::write(rig.folder.path().join("decisions/host.json"), host.to_string()).unwrap();
        rig.start_again().await;
        assert_eq!(rig.state().await["warnings"], json!([]));

        let (_game, farm) = (rig.game().await, rig.plugin("Farm", tools).await);
        assert_eq!(rig.card("Farm").await["sections"][1]["mode"], "ask");
        let _call = rig.call("burn", json!({})).await;
        assert_eq!(rig.question().await["answers"], json!(["once", "decline"]));
        let always =
            json!({"action": "answer", "question": rig.question().await["id"], "answer": "always"});
        assert_says(rig.try_act(always).await.unwrap_err(), "once, decline");
        rig.answer("once").await;
        assert_eq!(
            farm.request_approval(&farm.invoked(), "discard_items").await["state"],
            "pending"
        );
    });
}

#[test]
fn a_module_is_switched_and_set_as_a_whole_and_its_tools_alone() {
    scenario(async |rig| {
        rig.call("list_approvals", json!({})).await.result().await;
        let changing = rig.call("revoke_approval", json!({"id": "x"})).await;
        assert_eq!(rig.question().await["tool"], "revoke_approval");
        changing.cancel().await;

        rig.act(json!({"action": "set_module", "module": "market", "access": "reading", "mode": "deny"})).await;
        assert_says(
            rig.refusal("list_approvals").await,
            "Reading is set to Deny for the Market module",
        );
        set_tool(rig, "list_approvals", json!("allow")).await;
        rig.call("list_approvals", json!({})).await.result().await;

        rig.act(json!({"action": "switch_module", "module": "market", "on": false})).await;
        rig.kill_and_restart().await;
        assert!(!rig.is_listed("list_approvals").await);
        assert_says(rig.refusal("list_approvals").await, "Market module is switched off");
        let modules = rig.state().await["modules"].clone();
        assert_eq!(
            (&modules[3]["module"], &modules[3]["changes"]),
            (&json!("jobs"), &json!("allow"))
        );
    });
}

#[test]
fn a_setting_that_changes_while_a_question_is_open_answers_it() {
    scenario(async |rig| {
        let _game = rig.game().await;
        let farm =
            rig.enabled_plugin("Farm", &[("fight", &["combat"]), ("buy", &["spend_gil"])]).await;
        let (denied, allowed) =
            (rig.call("fight", json!({})).await, rig.call("buy", json!({})).await);
        rig.set("Farm", "combat", "deny").await;
        assert_says(denied.error().await, "Fight is set to Deny");
        assert!(farm.try_invoked().is_none());

        rig.set("Farm", "spend_gil", "allow").await;
        assert_eq!(farm.serve(json!(1)).await.tool, "buy");
        allowed.result().await;
        assert!(rig.questions().await.is_empty());
    });
}

#[test]
fn a_setting_that_changes_while_the_game_is_synced_still_holds() {
    scenario(async |rig| {
        let game = rig.game().await;
        let farm = rig.enabled_plugin("Farm", &[("look", &[])]).await;
        game.answer_always("Sync", None);
        let call = rig.call("look", json!({})).await;
        rig.set("Farm", "read_game", "ask").await;
        pass(5.0).await;
        assert!(rig.question().await["tool"] == "look" && !call.is_answered());
        assert!(farm.try_invoked().is_none());
    });
}

#[test]
fn disabling_a_plugin_cancels_its_calls() {
    scenario(async |rig| {
        let farm = rig.enabled_plugin("Farm", &[("look", &[])]).await;
        let (call, running) = rig.long_call(&farm, "look").await;
        rig.click("keep_disabled", "Farm").await;
        assert!(farm.was_told_to_cancel(&running));
        farm.fail(&running, "Stopped.").await;
        assert_says(call.error().await, "The player disabled Farm");
        assert_eq!(rig.last("call")["outcome"], "cancelled");
    });
}

#[test]
fn call_plugin_tool_makes_the_checks_of_a_direct_call_and_no_others() {
    scenario(async |rig| {
        let _game = rig.game().await;
        let farm = rig.plugin("Farm", &[("look", &[]), ("fight", &["combat"])]).await;
        let through = async |tool: &str| {
            rig.call("call_plugin_tool", json!({"tool": tool, "args": "{\"n\":1}"})).await
        };
        let listed =
            async || rig.call("list_plugin_tools", json!({})).await.result().await["tools"].clone();
        assert_says(through("look").await.error().await, "has not been enabled");
        assert_eq!(listed().await, json!([]));

        rig.enable("Farm").await;
        assert_eq!(listed().await[1]["name"], "look");
        let call = through("look").await;
        assert_eq!(farm.serve(json!(7)).await.args, json!({"n": 1}));
        assert_eq!(call.result().await["result"], 7);
        assert_eq!(rig.last("call")["tool"], "look");

        let _asking = through("fight").await;
        assert_eq!(rig.question().await["tool"], "fight");
        assert_says(through("list_approvals").await.error().await, "not a plugin's tool");
    });
}

#[test]
fn stop_everything_cancels_declines_and_refuses_until_it_is_released() {
    scenario(async |rig| {
        let tools: &[(&str, &[&str])] = &[("look", &[]), ("fight", &["combat"])];
        let (_game, farm) = (rig.game().await, rig.enabled_plugin("Farm", tools).await);
        let (_call, running) = rig.long_call(&farm, "look").await;
        let asking = rig.call("fight", json!({})).await;
        rig.act(json!({"action": "stop_all"})).await;
        assert!(farm.was_told_to_cancel(&running) && rig.questions().await.is_empty());
        assert_says(asking.error().await, "Stop everything");

        rig.kill_and_restart().await;
        let (_game, farm) = (rig.game().await, rig.plugin("Farm", tools).await);
        assert_says(rig.refusal("fight").await, "Stop everything");
        assert!(!rig.asks(&farm, "look").await);
        rig.act(json!({"action": "release"})).await;
        assert!(rig.asks(&farm, "fight").await);
    });
}

#[test]
fn actions_take_effect_in_the_order_in_which_they_came() {
    scenario(async |rig| {
        rig.enabled_plugin("Farm", &[("fight", &["combat"])]).await;
        tokio::join!(biased; rig.set("Farm", "combat", "allow"), rig.set("Farm", "combat", "deny"));
        assert_says(rig.refusal("fight").await, "Fight is set to Deny");
    });
}
