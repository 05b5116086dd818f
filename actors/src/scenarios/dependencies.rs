//! The tools that a plugin says its jobs use.

use super::harness::*;

fn crier(fields: Value) -> Value {
    let mut tool = json!({"tool": "cry", "plugin": "Crier", "name": "Town Crier", "repo": "https://example.com/repo.json", "minVersion": "1.10"});
    tool.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    tool
}

async fn declare(plugin: &Peer, tools: Value) -> Result<Value, String> {
    plugin
        .ask("DeclareDependencies", json!({"tools": tools}))
        .await
        .map(|reply| reply["dependencies"].clone())
}

async fn row(rig: &Rig) -> Value {
    rig.card("Farm").await["dependencies"][0].clone()
}

#[test]
fn a_bad_list_is_refused_whole_and_the_last_one_stays() {
    scenario(async |rig| {
        let farm = rig.plugin("Farm", &[]).await;
        declare(&farm, json!([crier(json!({}))])).await.unwrap();
        for (tool, cause) in [
            (json!({"tool": "cry", "plugin": "Crier"}), "plugin, name, repo and minVersion"),
            (crier(json!({"repo": "http://example.com"})), "https://"),
            (crier(json!({"repo": "https://a b"})), "https://"),
            (crier(json!({"minVersion": "new"})), "one to four numbers"),
        ] {
            assert_says(declare(&farm, json!([tool])).await.unwrap_err(), cause);
        }
        assert_eq!(row(rig).await["tool"], "cry");
        let many =
            |count: usize| (0..count).map(|n| crier(json!({"tool": format!("cry{n}")}))).collect();
        declare(&farm, many(64)).await.unwrap();
        assert_says(declare(&farm, many(65)).await.unwrap_err(), "64");
    });
}

#[test]
fn an_own_tool_that_is_lacking_or_closed_to_plugins_is_red_and_the_rest_stand() {
    scenario(async |rig| {
        let farm = rig.enabled_plugin("Farm", &[]).await;
        let tools = ["run_venture", "list_approvals", "wait"].map(|tool| json!({"tool": tool}));
        let rows = declare(&farm, json!(tools)).await.unwrap();
        let states = [0, 1, 2].map(|row| rows[row]["state"].clone());
        assert_eq!(states, ["tool_missing", "tool_missing", "ok"]);
        assert_says(&rows[0]["message"], "run_venture is not one of xivmcp's own tools");
        assert_says(&rows[1]["message"], "not open to a plugin");

        let start = |tool, args| json!({"name": "Go", "steps": [{"tool": tool, "args": args}]});
        let refusal = farm.ask("StartJob", start("run_venture", json!({}))).await.unwrap_err();
        assert_says(refusal, rows[0]["message"].as_str().unwrap());
        farm.ask("StartJob", start("wait", json!({"seconds": 1}))).await.unwrap();
    });
}

#[test]
fn a_declared_tool_goes_through_every_state_on_its_way_to_ok() {
    scenario(async |rig| {
        let (game, farm) = (rig.game().await, rig.enabled_plugin("Farm", &[]).await);
        let missing = declare(&farm, json!([crier(json!({}))])).await.unwrap()[0].clone();
        assert_eq!(missing["state"], "plugin_missing");
        assert_eq!(
            json!([missing["install"][0]["needed"], missing["install"][0]["installed"]]),
            json!([true, false])
        );
        assert!(
            rig.standing("Farm").await == "enabled"
                && rig.state().await["notifications"] == json!([])
        );

        let told = farm.heard("StatusChanged").len();
        for (version, loaded, state) in [
            ("1.9", false, "plugin_not_loaded"),
            ("1.9", true, "plugin_outdated"),
            ("1.10.0.0", true, "tool_missing"),
        ] {
            game.notify(
                "Plugins",
                json!({"installed": [{"plugin": "crier", "version": version, "loaded": loaded}]}),
            )
            .await;
            assert_eq!(row(rig).await["state"], state);
        }
        assert_eq!(farm.heard("StatusChanged").len(), told + 3);

        game.notify("Plugins", json!({"installed": []})).await;
        let old = rig.plugin("Crier", &[]).await;
        assert_says(&row(rig).await["message"], "1.10 or later, and 1.0.0 is installed");
        old.disconnect().await;
        rig.hello("Crier", json!({"version": "2"}))
            .await
            .unwrap()
            .register("cry", &["chat_send"])
            .await
            .unwrap();
        assert_eq!(row(rig).await["state"], "not_enabled");
        rig.enable("Crier").await;
        assert_eq!(row(rig).await["state"], "ok");
        assert_eq!(
            rig.card("Farm").await["sections"][1],
            json!({"id": "chat_send", "mode": "ask", "usedTools": ["cry"]})
        );
    });
}
