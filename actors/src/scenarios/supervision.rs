//! Faults, restarts and stopping.

use xivmcp_messages::wire::Frame;

use super::harness::*;

const TOOLS: &[(&str, &[&str])] = &[("look", &[]), ("fight", &["combat"])];

async fn actor(rig: &Rig, name: &str) -> Value {
    let state = rig.state().await;
    state["actors"].as_array().unwrap().iter().find(|actor| actor["name"] == name).unwrap().clone()
}

#[test]
fn a_panic_fails_the_calls_in_flight_and_restarts_the_actor_on_the_same_connection() {
    scenario(async |rig| {
        let farm = rig.enabled_plugin("Farm", TOOLS).await;
        let (call, running) = rig.long_call(&farm, "look").await;
        rig.panic_actor_of("Farm", &farm).await;
        assert_says(call.error().await, "restarted, because its actor panicked");
        assert!(farm.was_told_to_cancel(&running));
        assert_eq!(actor(rig, "Farm").await["state"], "restarting");

        let next = rig.call("look", json!({})).await;
        assert!(farm.try_invoked().is_none());
        pass(0.25).await;
        assert_ne!(farm.serve(json!(1)).await.id, running.id);
        next.result().await;
        assert!(farm.try_invoked().is_none());
        assert_eq!(actor(rig, "Farm").await["restarts"], 1);
    });
}

#[test]
fn five_faults_in_five_minutes_suspend_even_across_reconnects() {
    scenario(async |rig| {
        rig.enabled_plugin("Farm", TOOLS).await.disconnect().await;
        for fault in 1..=5 {
            assert_eq!(rig.standing("Farm").await, "enabled", "before fault {fault}");
            let farm = rig.plugin("Farm", TOOLS).await;
            let call = rig.call("look", json!({})).await;
            pass(10.0).await;
            assert_says(call.error().await, "did not answer within 10 seconds");
            farm.disconnect().await;
        }
        assert_says(&rig.card("Farm").await["suspendReason"], "five times");
    });
}

#[test]
fn neither_reloads_nor_silence_while_the_game_hangs_are_faults() {
    scenario(async |rig| {
        let game = rig.game().await;
        for _ in 0..6 {
            let farm = rig.enabled_plugin("Farm", TOOLS).await;
            game.answer_always("Sync", Some(json!({})));
            let unanswered = rig.call("look", json!({})).await;
            let (pending, _) = (rig.call("look", json!({})).await, farm.invoked());
            farm.pending().await;
            game.answer_always("Sync", None);
            pass(15.0).await;
            unanswered.error().await;
            farm.disconnect().await;
            pass(5.0).await;
            assert_says(pending.error().await, "Farm disconnected");
        }
        assert_eq!(rig.standing("Farm").await, "enabled");
    });
}

#[test]
fn a_call_that_ignores_cancel_restarts_the_actor_and_the_player_is_told() {
    scenario_with(patient(), async |rig| {
        let (game, farm) = (rig.game().await, rig.allowed_plugin("Farm", TOOLS).await);
        let (call, running) = rig.long_call(&farm, "fight").await;
        pass(8.0 * 3600.0).await;
        call.cancel().await;
        pass(119.0).await;
        assert!(rig.audit("restart").is_empty());
        pass(1.0).await;
        assert_says(&rig.last("restart")["detail"], "did not stop");
        assert_says(&game.heard("Print")[0]["text"], "Farm may still be acting");
        assert_eq!(rig.last("call")["callId"], running.id);
        assert_eq!(farm.heard("Cancel").len(), 1);
    });
}

#[test]
fn a_suspended_plugin_can_still_register_read_its_status_and_end_its_calls() {
    scenario(async |rig| {
        let (game, farm) = (rig.game().await, rig.enabled_plugin("Farm", TOOLS).await);
        let (other_call, other) = rig.long_call(&farm, "look").await;
        let asking = rig.call("fight", json!({})).await;
        let _culprit = rig.call("look", json!({})).await;
        game.state(json!({"gil": 1})).await;
        farm.serve(json!(1)).await;

        assert_says(asking.error().await, "suspended");
        assert!(farm.was_told_to_cancel(&other) && rig.questions().await.is_empty());
        farm.fail(&other, "Stopped.").await;
        assert_says(other_call.error().await, "suspended");
        assert_eq!(farm.register("more", &[]).await.unwrap()["state"], "suspended");
        assert_eq!(actor(rig, "Farm").await["state"], "suspended");
        assert_eq!((rig.audit("suspension").len(), game.heard("Print").len()), (1, 1));
    });
}

#[test]
fn a_started_program_backs_off_and_after_five_deaths_waits_for_the_lift() {
    scenario(async |rig| {
        rig.core.expect_program("Farm".parse().unwrap(), SECRET).await.unwrap();
        let dies = || {
            let core = rig.core.clone();
            tokio::spawn(async move {
                core.program_died("Farm".parse().unwrap(), "ended (exit code 1)".into()).await
            })
        };
        for backoff in [250, 500, 1000, 2000] {
            let died = tokio::time::Instant::now();
            dies().await.unwrap();
            assert_eq!(died.elapsed().as_millis(), backoff);
        }
        let fifth = dies();
        pass(3600.0).await;
        assert!(!fifth.is_finished());
        rig.act(json!({"action": "lift_suspension", "plugin": "Farm"})).await;
        assert!(fifth.is_finished());
    });
}

#[test]
fn a_plugin_that_stops_reading_is_dropped_and_delays_nobody() {
    scenario(async |rig| {
        let farm = rig.enabled_plugin("Farm", TOOLS).await;
        let (mut deaf, _unread) = rig.core.connection(None);
        let link = deaf.link().clone();
        tokio::spawn(async move {
            while !deaf.link().is_closed() {
                deaf.receive(Frame::Request {
                    id: 1.into(),
                    method: "Hello".into(),
                    params: json!({}),
                })
                .await;
            }
        });
        assert!(!rig.asks(&farm, "look").await && !link.is_closed());
        pass(10.0).await;
        assert!(link.is_closed());
    });
}

#[test]
fn stopping_tells_plugins_and_records_how_their_calls_ended() {
    scenario(async |rig| {
        let (_game, farm) = (rig.game().await, rig.allowed_plugin("Farm", TOOLS).await);
        let (_obedient_call, obedient) = rig.long_call(&farm, "fight").await;
        let (_stubborn_call, _) = rig.long_call(&farm, "fight").await;
        tokio::join!(rig.core.shutdown(), async {
            settle().await;
            assert!(farm.was_told_to_cancel(&obedient) && farm.heard("Disposing").len() == 1);
            assert_says(rig.refusal("look").await, "stopping");
            farm.fail(&obedient, "Stopped.").await;
        });
        let outcomes: Vec<_> =
            rig.audit("call").iter().map(|line| line["outcome"].clone()).collect();
        assert_eq!(outcomes, ["refused", "cancelled", "failed"]);
    });
}

#[test]
fn silence_is_no_fault_when_the_game_thaws_just_after_it() {
    scenario(async |rig| {
        let (game, _farm) = (rig.game().await, rig.enabled_plugin("Farm", TOOLS).await);
        let mut calls = Vec::new();
        for _ in 0..5 {
            calls.push(rig.call("look", json!({})).await);
        }
        game.answer_always("Sync", None);
        pass(9.9).await;
        game.answer_always("Sync", Some(json!({})));
        pass(1.0).await;
        assert!(calls.iter().all(Call::is_answered));
        assert_eq!(rig.standing("Farm").await, "enabled");
    });
}

async fn start_fight(plugin: &Peer, tool: &str) {
    plugin.ask("StartJob", json!({"name": "Fight", "steps": [{"tool": tool}]})).await.unwrap();
}

#[test]
fn a_cancelled_step_that_never_answered_keeps_the_turn_until_it_does() {
    scenario(async |rig| {
        let (_game, farm) = (rig.game().await, rig.allowed_plugin("Farm", TOOLS).await);
        start_fight(&farm, "fight").await;
        let silent = farm.invoked();
        rig.act(json!({"action": "job", "id": rig.state().await["jobs"][0]["id"], "do": "pause"}))
            .await;
        start_fight(&farm, "fight").await;
        pass(60.0).await;
        assert!(farm.try_invoked().is_none());
        farm.reply(&silent, json!({"error": "Stopped."})).await;
        farm.invoked();
    });
}

#[test]
fn a_lift_that_cuts_off_a_step_lets_no_job_act_beside_it() {
    scenario(async |rig| {
        let (game, farm) = (rig.game().await, rig.allowed_plugin("Farm", TOOLS).await);
        let other = rig.allowed_plugin("Other", &[("duel", &["combat"])]).await;
        start_fight(&farm, "fight").await;
        farm.pending().await;
        start_fight(&other, "duel").await;
        game.state(json!({"gil": 1})).await;
        pass(1.0).await;
        rig.answer("not_me").await;

        rig.act(json!({"action": "lift_suspension", "plugin": "Farm", "resumeJobs": true})).await;
        pass(60.0).await;
        assert!(farm.try_invoked().is_none() && other.try_invoked().is_none());
        assert_says(json!(game.heard("Print")), "Farm may still be acting");
    });
}
