//! What a plugin may register.

use super::harness::*;

#[test]
fn a_bad_declaration_is_refused_with_its_cause() {
    scenario(async |rig| {
        let farm = rig.plugin("Farm", &[]).await;
        for (fields, cause) in [
            (json!({"name": "Farm-Go"}), "not a tool name"),
            (json!({"name": "list_plugin_tools"}), "own tools"),
            (json!({"description": null}), "no description"),
            (json!({"description": " \u{202e}"}), "no description"),
            (json!({"inputSchema": {"type": "string"}}), "object"),
            (json!({"capabilities": null}), "no acting capability"),
            (json!({"capabilities": ["read_game"]}), "no acting capability"),
            (json!({"capabilities": ["fly"]}), "\"fly\" is not a capability"),
            (json!({"readOnly": true}), "readOnly but declares"),
            (json!({"readOnly": true, "capabilities": [], "destructive": true}), "destructive"),
            (json!({"readOnly": "yes"}), "readOnly: invalid type"),
        ] {
            let mut tool =
                json!({"name": "farm_go", "description": "Goes.", "capabilities": ["combat"]});
            tool.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
            assert_says(farm.ask("RegisterTool", tool).await.unwrap_err(), cause);
        }
        assert_eq!(rig.card("Farm").await["tools"], json!([]));
    });
}

#[test]
fn registering_tells_the_plugin_where_it_stands() {
    scenario(async |rig| {
        let farm = rig.plugin("Farm", &[]).await;
        let tool = json!({
            "name": "farm_buy", "description": "Buys.", "capabilities": ["spend_gil"],
            "inputSchema": null, "readOnly": null, "destructive": null,
        });
        assert_eq!(
            farm.ask("RegisterTool", tool).await.unwrap(),
            json!({
                "name": "farm_buy", "enabled": false, "awaitingConsent": true, "state": "undecided",
                "capabilities": [{"id": "read_game", "mode": "allow"}, {"id": "spend_gil", "mode": "ask"}],
            })
        );
        let permission =
            async || farm.ask("CheckPermission", json!({"capability": "spend_gil"})).await.unwrap();
        assert_eq!(
            permission().await,
            json!({"mode": "deny", "enabled": false, "suspended": false, "state": "undecided"})
        );

        rig.enable("Farm").await;
        assert_eq!(permission().await["mode"], "ask");
        assert_eq!(farm.heard("StatusChanged"), [json!({"state": "enabled"})]);
        let status = farm.ask("GetStatus", json!(null)).await.unwrap();
        assert_eq!(status["canRun"], true);
        assert_eq!(status["tools"], json!([{"name": "farm_buy", "mode": "ask", "own": null}]));
    });
}

#[test]
fn capabilities_are_listed_with_their_risks_and_defaults() {
    scenario(async |rig| {
        let listed =
            rig.plugin("Farm", &[]).await.ask("ListCapabilities", json!({})).await.unwrap();
        let listed = listed["capabilities"].as_array().unwrap();
        let having = |key: &str, value: &str| -> Vec<_> {
            listed
                .iter()
                .filter(|it| it[key] == value)
                .map(|it| it["id"].as_str().unwrap())
                .collect()
        };
        assert_eq!(having("default", "allow"), ["read_game"]);
        assert_eq!(
            having("risk", "medium"),
            ["game_ui", "move_character", "move_items", "network"]
        );
        assert_eq!(having("risk", "high").len(), 7);
        assert_eq!(having("risk", "critical"), ["discard_items"]);
    });
}

#[test]
fn a_plugin_that_is_away_keeps_only_the_names_that_were_consented_to() {
    scenario(async |rig| {
        let farm = rig.enabled_plugin("Farm", &[("kept", &[])]).await;
        farm.register("added", &[]).await.unwrap();
        let other = rig.plugin("Other", &[]).await;
        assert_says(other.register("added", &[]).await.unwrap_err(), "Another plugin holds");

        farm.disconnect().await;
        assert_says(other.register("kept", &[]).await.unwrap_err(), "Another plugin holds");
        other.register("added", &[]).await.unwrap();
        assert_says(rig.refusal("kept").await, "Farm, which does not offer it now");
    });
}

#[test]
fn tools_are_removed_one_by_one_or_all_at_once() {
    scenario(async |rig| {
        let farm = rig.enabled_plugin("Farm", &[("one", &[]), ("two", &[]), ("three", &[])]).await;
        let other = rig.plugin("Other", &[]).await;
        let remove = json!({"name": "one"});
        assert_eq!(
            other.ask("UnregisterTool", remove.clone()).await,
            Ok(json!({"removed": false}))
        );
        assert_eq!(farm.ask("UnregisterTool", remove).await, Ok(json!({"removed": true})));
        assert!(!rig.is_listed("one").await && rig.is_listed("two").await);
        assert_eq!(farm.ask("UnregisterAll", json!({})).await, Ok(json!({"removed": 2})));
        assert_eq!(rig.audit("registration").len(), 5);
    });
}

#[test]
fn a_long_name_is_accepted_with_a_warning_to_the_plugin_and_on_its_card() {
    scenario(async |rig| {
        let farm = rig.plugin("Farm", &[]).await;
        assert_eq!(farm.register(&"a".repeat(52), &[]).await.unwrap().get("warning"), None);
        assert_says(
            &farm.register(&"a".repeat(53), &[]).await.unwrap()["warning"],
            "longer than 52",
        );
        assert_says(&rig.card("Farm").await["tools"][1]["warning"], "longer than 52");
    });
}
