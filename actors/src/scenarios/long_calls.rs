//! Undeclared changes during a call so long that the player may have made them.

use xivmcp_messages::settings::LongCalls;

use super::harness::*;

struct Mining {
    game: Peer,
    plugin: Peer,
    call: Call,
    running: Invocation,
}

/// A call that has run for `seconds` when the game changes, and that goes on running.
fn flagged_after(
    seconds: f64,
    long_calls: LongCalls,
    change: Value,
    test: impl AsyncFnOnce(&mut Rig, Mining),
) {
    scenario_with(Settings { long_calls, ..patient() }, async |rig| {
        let (game, plugin) =
            (rig.game().await, rig.allowed_plugin("Farm", &[("mine", &["game_ui"])]).await);
        let (call, running) = rig.long_call(&plugin, "mine").await;
        pass(seconds).await;
        game.state(change).await;
        pass(1.0).await;
        test(rig, Mining { game, plugin, call, running }).await;
    });
}

fn spend() -> Value {
    json!({"gil": 99_000})
}

#[test]
fn the_player_is_asked_once_for_each_kind_of_change() {
    flagged_after(600.0, LongCalls::Ask, spend(), async |rig, Mining { game, .. }| {
        game.state(json!({"gil": 98_000})).await;
        let question = rig.question().await;
        assert_eq!(
            json!([question["kind"], question["answers"]]),
            json!(["was_it_you", ["me", "me_for_call", "not_me"]])
        );
        assert_says(&question["summary"], "2,000 gil spent");
        game.state(json!({"chatSent": 1})).await;
        pass(1.0).await;
        assert_eq!((rig.questions().await.len(), rig.audit("flag").len()), (2, 3));
    });
}

#[test]
fn me_clears_the_flag_however_soon_the_call_ends() {
    flagged_after(1.0, LongCalls::Ask, spend(), async |rig, mining| {
        rig.answer("me").await;
        mining.plugin.complete(&mining.running, json!(1)).await;
        assert_eq!(mining.call.result().await.get("flagged"), None);
        pass(5.0).await;
        assert!(rig.standing("Farm").await == "enabled" && rig.audit("restart").is_empty());
    });
}

#[test]
fn me_for_call_excuses_that_kind_from_then_on_and_me_does_not() {
    for (answer, questions) in [("me", 1), ("me_for_call", 0)] {
        flagged_after(600.0, LongCalls::Ask, spend(), async |rig, Mining { game, .. }| {
            rig.answer(answer).await;
            game.state(json!({"gil": 1})).await;
            pass(1.0).await;
            assert_eq!(rig.questions().await.len(), questions);
        });
    }
}

#[test]
fn not_me_suspends_cancels_the_call_and_withdraws_its_questions() {
    flagged_after(600.0, LongCalls::Ask, json!({"gil": 1, "chatSent": 1}), async |rig, mining| {
        rig.act(json!({"action": "answer", "question": rig.questions().await[0]["id"], "answer": "not_me"})).await;
        assert_eq!(rig.standing("Farm").await, "suspended");
        assert!(
            mining.plugin.was_told_to_cancel(&mining.running) && rig.questions().await.is_empty()
        );

        // The cancelled call ends with the lift, and does not earn the suspension again.
        rig.act(json!({"action": "lift_suspension", "plugin": "Farm"})).await;
        pass(300.0).await;
        assert_eq!(rig.standing("Farm").await, "enabled");
    });
}

#[test]
fn a_plugin_cannot_escape_the_question_by_ending_its_call() {
    for (seconds, at_once) in [(1.0, "suspended"), (600.0, "enabled")] {
        flagged_after(seconds, LongCalls::Ask, spend(), async |rig, mining| {
            mining.plugin.complete(&mining.running, json!(1)).await;
            assert_eq!(rig.standing("Farm").await, at_once);
            pass(120.0).await;
            assert_eq!(rig.standing("Farm").await, "suspended");
        });
    }
}

#[test]
fn silence_suspends_for_a_lost_item_even_if_another_took_its_place() {
    for mined in [1, 0] {
        flagged_after(
            600.0,
            LongCalls::Ask,
            json!({"items": {"5111": {"count": 11}}}),
            async |rig, mining| {
                mining
                    .game
                    .state(json!({"items": {"1": {"name": "Gold Ore", "count": mined}}}))
                    .await;
                pass(120.0).await;
                assert_eq!(rig.standing("Farm").await, "suspended");
            },
        );
    }
}

#[test]
fn with_suspend_the_change_suspends_at_once() {
    flagged_after(600.0, LongCalls::Suspend, spend(), async |rig, mining| {
        assert_eq!(rig.standing("Farm").await, "suspended");
        assert!(mining.plugin.was_told_to_cancel(&mining.running));
    });
}

#[test]
fn with_flag_a_short_call_still_suspends() {
    flagged_after(1.0, LongCalls::Flag, spend(), async |rig, mining| {
        mining.plugin.complete(&mining.running, json!(1)).await;
        assert_eq!(rig.standing("Farm").await, "suspended");
    });
}

#[test]
fn with_flag_a_long_call_is_flagged_and_its_actor_restarts_once_all_calls_have_ended() {
    flagged_after(600.0, LongCalls::Flag, spend(), async |rig, mining| {
        assert!(rig.questions().await.is_empty());
        let (later_call, later) = rig.long_call(&mining.plugin, "mine").await;
        mining.plugin.complete(&mining.running, json!(1)).await;
        assert_eq!(mining.call.result().await["flagged"][0]["effect"], "spent_gil");
        pass(5.0).await;
        assert!(rig.audit("restart").is_empty());

        mining.plugin.complete(&later, json!(2)).await;
        later_call.result().await;
        assert_says(&rig.last("restart")["detail"], "flagged");
        assert_eq!(rig.standing("Farm").await, "enabled");
    });
}

#[test]
fn an_open_question_is_asked_again_after_the_host_was_killed() {
    for (answer, state) in
        [(Some("me"), "enabled"), (Some("not_me"), "suspended"), (None, "suspended")]
    {
        flagged_after(600.0, LongCalls::Ask, spend(), async |rig, _| {
            rig.kill_and_restart().await;
            assert_says(&rig.question().await["summary"], "1,000 gil spent");
            match answer {
                Some(answer) => rig.answer(answer).await,
                None => pass(120.0).await,
            }
            rig.kill_and_restart().await;
            assert!(rig.standing("Farm").await == state && rig.questions().await.is_empty());
        });
    }
}

#[test]
fn asking_for_what_was_not_declared_suspends_however_long_the_call() {
    flagged_after(600.0, LongCalls::Ask, json!({}), async |rig, mining| {
        mining.plugin.request_approval(&mining.running, "spend_gil").await;
        pass(600.0).await;
        mining.plugin.complete(&mining.running, json!(1)).await;
        assert_eq!(rig.standing("Farm").await, "suspended");
    });
}
