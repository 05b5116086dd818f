//! Each limit, at it and just past it.

use super::harness::*;

#[test]
fn a_plugin_has_256_tools() {
    scenario(async |rig| {
        let farm = rig.plugin("Farm", &[]).await;
        for n in 0..256 {
            farm.register(&format!("tool{n}"), &[]).await.unwrap();
        }
        assert_says(farm.register("tool256", &[]).await.unwrap_err(), "256 tools");
        farm.register("tool0", &["combat"]).await.unwrap();
    });
}

#[test]
fn there_are_256_connected_plugins() {
    scenario(async |rig| {
        let first = rig.plugin("First", &[]).await;
        for n in 1..256 {
            rig.plugin(&format!("Plugin{n}"), &[]).await;
        }
        assert_says(rig.hello("Last", json!({})).await.err().unwrap(), "256 plugins");
        first.disconnect().await;
        rig.plugin("Last", &[]).await;
    });
}

#[test]
fn a_plugin_has_64_calls_in_flight() {
    scenario(async |rig| {
        let farm = rig.enabled_plugin("Farm", &[("look", &[])]).await;
        let other = rig.enabled_plugin("Other", &[("peek", &[])]).await;
        let mut calls = Vec::new();
        for _ in 0..64 {
            calls.push(rig.long_call(&farm, "look").await);
        }
        assert_says(rig.refusal("look").await, "64 calls in flight");
        assert!(!rig.asks(&other, "peek").await);
        farm.complete(&calls[0].1, json!(1)).await;
        assert!(!rig.asks(&farm, "look").await);
    });
}

#[test]
fn the_assistant_and_a_plugin_have_16_open_questions_each() {
    scenario(async |rig| {
        let (_game, farm) =
            (rig.game().await, rig.enabled_plugin("Farm", &[("fight", &["combat"])]).await);
        let _call = rig.call("fight", json!({})).await;
        rig.answer("once").await;
        let running = farm.pending().await;
        for _ in 0..16 {
            farm.request_approval(&running, "combat").await;
            rig.call("fight", json!({})).await;
        }
        assert_says(rig.refusal("fight").await, "16 questions");
        let request = json!({"callId": running.id, "capability": "combat", "summary": "More"});
        assert_says(farm.ask("RequestApproval", request).await.unwrap_err(), "16 questions");
        assert_eq!(rig.questions().await.len(), 32);
    });
}

#[test]
fn steps_that_wait_for_the_turn_leave_a_plugins_room_to_calls() {
    scenario(async |rig| {
        let (_game, farm) = (
            rig.game().await,
            rig.allowed_plugin("Farm", &[("fight", &["combat"]), ("look", &[])]).await,
        );
        for _ in 0..70 {
            farm.ask("StartJob", json!({"name": "Fight", "steps": [{"tool": "fight"}]}))
                .await
                .unwrap();
            farm.try_invoked();
        }
        assert!(!rig.asks(&farm, "look").await);
        assert!(
            rig.state().await["jobs"]
                .as_array()
                .unwrap()
                .iter()
                .all(|job| job["state"] != "pending")
        );
    });
}

#[test]
fn a_result_has_256_kib() {
    scenario(async |rig| {
        let farm = rig.enabled_plugin("Farm", &[("look", &[])]).await;
        let of_bytes = |bytes: usize| json!("a".repeat(bytes - 2));
        let (call, running) = rig.long_call(&farm, "look").await;
        farm.complete(&running, of_bytes(256 * 1024)).await;
        call.result().await;

        let (call, running) = rig.long_call(&farm, "look").await;
        let too_large = json!({"callId": running.id, "result": of_bytes(256 * 1024 + 1)});
        assert_says(farm.ask("CompleteCall", too_large).await.unwrap_err(), "256 KiB");
        assert_says(call.error().await, "256 KiB");
    });
}

#[test]
fn a_flood_of_long_progress_lines_is_cut_and_the_call_goes_on() {
    scenario(async |rig| {
        let farm = rig.enabled_plugin("Farm", &[("look", &[])]).await;
        let (call, running) = rig.long_call(&farm, "look").await;
        for _ in 0..5000 {
            let params = json!({"callId": running.id, "text": "x".repeat(1000)});
            farm.send(xivmcp_messages::wire::Frame::Notification {
                method: "ReportProgress".into(),
                params,
            });
        }
        farm.complete(&running, json!(1)).await;
        assert!(call.progress().iter().all(|line| line.len() < 600));
        call.result().await;
    });
}
