//! A bridge's calls: how they run, stop and fail.

use super::*;

const STOPPED: &str = "Farm.Start[2] Farm.Stop[] Farm.Tidy[]";

#[test]
fn a_call_is_asked_about_followed_checked_and_audited() {
    scenario(async |rig| {
        let game = Game::with_farm(rig, FARM).await;
        rig.set("FarmBridge", "game_ui", "ask").await;
        let call = rig.call("farm_work", json!({"rows": 3})).await;
        assert_eq!(game.actions(), "");
        rig.answer("once").await;
        pass(5.0).await;
        assert_eq!(call.progress().iter().filter(|line| line.ends_with("0 kinds")).count(), 1);
        game.finish().await;
        let gained = json!([{"id": "5111", "name": "Iron Ore", "count": 3}]);
        assert_eq!(call.result().await["result"], json!({"gained": gained}));
        assert_eq!(game.actions(), "Farm.Start[3]");
        assert_eq!(rig.last("intent")["plugin"], "FarmBridge");
        assert_eq!(rig.last("call")["observed"], true);
    });
}

#[test]
fn work_that_the_game_does_not_show_has_failed() {
    scenario(async |rig| {
        let game = Game::with_farm(rig, FARM).await;
        let call = rig.call("farm_work", json!({})).await;
        game.set("Farm.IsBusy", false);
        pass(3.0).await;
        assert_says(call.error().await, "Nothing was gained.");
        assert_eq!(game.actions(), "Farm.Start[2]");
    });
}

#[test]
fn what_the_target_does_undeclared_suspends_the_bridge() {
    scenario(async |rig| {
        let game = Game::with_farm(rig, FARM).await;
        let call = rig.call("farm_work", json!({})).await;
        game.link.state(json!({"gil": 99_000})).await;
        game.finish().await;
        assert_eq!(call.reply().await.structured["flagged"][0]["effect"], "spent_gil");
        assert_eq!(rig.standing("FarmBridge").await, "suspended");

        save(rig, "farm.ron", &FARM.replace("Mira", "Mira T.")).await;
        assert_eq!(rig.standing("FarmBridge").await, "suspended");
    });
}

#[test]
fn bad_arguments_and_a_failed_check_start_and_stop_nothing() {
    scenario(async |rig| {
        let game = Game::with_farm(rig, FARM).await;
        for args in [json!({"rows": -1}), json!({"row": 1})] {
            assert_says(rig.call("farm_work", args).await.error().await, "do not fit");
        }
        game.set("Farm.IsBusy", true);
        assert_says(rig.refusal("farm_work").await, "Farm is busy.");
        assert_eq!(game.actions(), "");
    });
}

#[test]
fn every_way_of_ending_early_stops_the_target() {
    for way in ["cancel", "pause", "stop_all", "disable", "time", "logout", "gate", "shutdown"] {
        scenario(async |rig| {
            let game = Game::with_farm(rig, FARM).await;
            let job = json!({"name": "Work", "steps": [{"tool": "farm_work"}]});
            let id = rig.call("start_job", job).await.result().await["job"]["id"].clone();
            pass(1.0).await;
            match way {
                "cancel" | "pause" => rig.act(json!({"action": "job", "id": id, "do": way})).await,
                "stop_all" => rig.act(json!({"action": way})).await,
                "disable" => rig.click("keep_disabled", "FarmBridge").await,
                "time" => pass(600.0).await,
                "logout" => game.link.state(json!({"loggedIn": false, "disconnected": true})).await,
                "gate" => game.set("Farm.IsBusy", "yes"),
                _ => rig.core.shutdown().await,
            }
            pass(1.0).await;
            assert_eq!(game.actions(), STOPPED, "{way}");
            assert_ne!(rig.last("call")["outcome"], "done", "{way}");
        });
    }
}

#[test]
fn a_stop_that_fails_goes_on_and_tells_the_player() {
    scenario(async |rig| {
        let game = Game::with_farm(rig, FARM).await;
        let call = rig.call("farm_work", json!({})).await;
        game.remove("Farm.Stop");
        call.cancel().await;
        assert_eq!(game.actions(), "Farm.Start[2] Farm.Tidy[]");
        assert_says(json!(game.link.heard("Print")), "Farm may still be at work on farm_work");
    });
}

#[test]
fn a_tool_that_cannot_be_stopped_says_so_and_ends_within_its_grace() {
    scenario(async |rig| {
        let source = FARM.replace(r#"Do("Farm.Stop()"), Do("Farm.Tidy()")"#, "");
        let game = Game::with_farm(rig, &source).await;
        assert_says(&rig.card("FarmBridge").await["notes"], "farm_work cannot be stopped");
        rig.call("farm_work", json!({})).await.cancel().await;
        pass(60.0).await;
        assert_eq!(rig.card("FarmBridge").await["callsInFlight"], 1);
        pass(120.0).await;
        assert_eq!(rig.card("FarmBridge").await["callsInFlight"], 0);
        assert_says(json!(game.link.heard("Print")), "may still be at work");
        assert_eq!(rig.audit("restart"), [Value::Null; 0]);
    });
}

#[test]
fn work_that_is_done_when_the_pause_comes_is_not_done_again() {
    scenario(async |rig| {
        let game = Game::with_farm(rig, FARM).await;
        let job = json!({"name": "Work", "steps": [{"tool": "farm_work"}]});
        let id = rig.call("start_job", job).await.result().await["job"]["id"].clone();
        pass(1.0).await;
        game.set("Farm.IsBusy", false);
        pass(0.6).await;
        rig.act(json!({"action": "job", "id": id, "do": "pause"})).await;
        game.finish().await;
        let job = rig.call("get_job", json!({"id": id})).await.result().await;
        assert_eq!(job["job"]["steps"][0]["state"], "done");
        assert_eq!(game.actions(), "Farm.Start[2]");
    });
}

#[test]
fn a_missing_or_changed_gate_names_the_versions_and_is_no_fault() {
    scenario(async |rig| {
        let game = Game::with_farm(rig, FARM).await;
        game.remove("Farm.Stop");
        for _ in 0..6 {
            let error = rig.refusal("farm_work").await;
            assert_says(&error, "Farm.Stop is missing, so nothing was started. Farm 2.5 is loaded");
            assert_says(&error, "written for 1.0");
        }
        game.set("Farm.Stop", Value::Null);
        game.set("Farm.IsBusy", json!({"busy": false}));
        assert_says(rig.refusal("farm_work").await, "which is no bool. Farm 2.5 is loaded");
        assert_eq!(game.actions(), "");
        assert_eq!(rig.standing("FarmBridge").await, "enabled");
        assert_eq!(rig.audit("restart"), [Value::Null; 0]);
    });
}

#[test]
fn a_game_that_hangs_for_a_while_is_waited_out() {
    scenario_with(patient(), async |rig| {
        let game = Game::with_farm(rig, FARM).await;
        let call = rig.call("farm_work", json!({})).await;
        game.gates.lock().unwrap().answers.insert("Farm.IsBusy".into(), None);
        pass(60.0).await;
        game.finish().await;
        pass(6.0).await;
        call.result().await;
        assert_eq!(game.actions(), "Farm.Start[2]");
    });
}

#[test]
fn a_helper_that_is_lacking_is_a_red_row_and_refuses_the_call() {
    scenario(async |rig| {
        let game = Game::with(rig, &["AutoDuty", "vnavmesh"]).await;
        rig.enable("AutoDutyBridge").await;
        let row = async || rig.card("AutoDutyBridge").await["dependencies"][0].clone();
        let red = row().await;
        assert_eq!(
            (&red["state"], &red["install"][0]["plugin"]),
            (&json!("needs_plugin"), &json!("BossMod"))
        );
        let error = rig.call("autoduty_run", json!({"territory": 1036})).await.error().await;
        assert_says(error, red["message"].as_str().unwrap());

        game.load(&["AutoDuty", "vnavmesh", "BossModReborn"]).await;
        assert_eq!(row().await["state"], "ok");
    });
}
