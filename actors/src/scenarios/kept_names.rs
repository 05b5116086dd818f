//! A new own tool never takes a name from a plugin that the player had enabled with it.

use std::fs;

use super::harness::*;

/// Restarts with the consent that a release without this own tool would have stored.
async fn upgrade(rig: &mut Rig, name: &str) {
    rig.enabled_plugin("Old", &[("old_tool", &[])]).await;
    rig.kill().await;
    let file = rig.folder.path().join("decisions/plugin-old.json");
    let stored = fs::read_to_string(&file).unwrap().replace("old_tool", name);
    let without_sum: String = stored.lines().filter(|line| !line.contains(r#""sum":"#)).collect();
    fs::write(&file, without_sum).unwrap();
    rig.start_again().await;
}

async fn times_listed(rig: &Rig, name: &str) -> usize {
    rig.core.list_tools().await.unwrap().iter().filter(|tool| tool.name == name).count()
}

#[test]
fn a_plugin_keeps_the_name_of_any_own_tool_for_direct_calls_and_steps() {
    for own in crate::own_tool_listing().unwrap() {
        scenario(async |rig| {
            let name = own.name.as_str();
            upgrade(rig, name).await;
            let (_game, old) = (rig.game().await, rig.plugin("Old", &[(name, &[])]).await);
            assert_eq!(rig.standing("Old").await, "enabled");
            assert_eq!(times_listed(rig, name).await, 1);

            let args = json!({"tool": "get_position", "seconds": "its own argument"});
            let call = rig.call(name, args.clone()).await;
            assert_eq!(old.serve(json!("mine")).await.args, args, "{name}");
            assert_eq!(call.result().await["result"], "mine");

            let job = json!({"name": "Old job", "steps": [{"tool": name, "args": args}]});
            old.ask("StartJob", job).await.unwrap();
            assert_eq!(old.serve(json!(null)).await.args, args, "{name}");

            rig.act(json!({"action": "set_tool", "tool": name, "mode": "deny"})).await;
            assert_eq!(rig.card("Old").await["tools"][0]["own"], "deny");
        });
    }
}

#[test]
fn the_name_is_kept_while_the_plugin_is_away_and_everyone_is_told_why() {
    scenario(async |rig| {
        upgrade(rig, "get_party").await;
        assert_eq!(times_listed(rig, "get_party").await, 0);
        assert_says(rig.refusal("get_party").await, "Forget");
        assert_says(&rig.card("Old").await["tools"][0]["warning"], "own get_party is left out");

        let other = rig.enabled_plugin("Other", &[]).await;
        assert_says(other.register("get_party", &[]).await.unwrap_err(), "Another plugin holds");

        // It means the host's tool, so it must not be handed the plugin's.
        let _old = rig.plugin("Old", &[("get_party", &[])]).await;
        let uses = json!({"tools": [{"tool": "get_party"}]});
        let declared = other.ask("DeclareDependencies", uses).await.unwrap();
        assert_eq!(declared["dependencies"][0]["state"], "tool_missing");
        let job = json!({"name": "Look", "steps": [{"tool": "get_party"}]});
        assert_says(other.ask("StartJob", job).await.unwrap_err(), "Old had the name");
    });
}

#[test]
fn forget_gives_the_name_back_for_good() {
    scenario(async |rig| {
        upgrade(rig, "get_game_status").await;
        let old = rig.plugin("Old", &[("get_game_status", &[]), ("old_look", &[])]).await;
        rig.act(json!({"action": "forget", "plugin": "Old"})).await;
        rig.enable("Old").await;
        assert_says(old.register("get_game_status", &[]).await.unwrap_err(), "own tools");
        for _ in 0..2 {
            assert_eq!(times_listed(rig, "get_game_status").await, 1);
            assert_eq!(
                rig.call("get_game_status", json!({})).await.result().await["linked"],
                false
            );
            rig.kill_and_restart().await;
        }
    });
}
