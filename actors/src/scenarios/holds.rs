//! Undeclared changes that the player, or another program, may have made.

use xivmcp_messages::settings::{AtControls, LongCalls};

use super::harness::Verdict::{Free, Held, Suspended};
use super::harness::*;

const TOOLS: &[(&str, &[&str])] =
    &[("look", &[]), ("click", &["game_ui"]), ("buy", &["spend_gil"])];

async fn farm(rig: &Rig) -> (Peer, Peer) {
    (rig.game().await, rig.allowed_plugin("Farm", TOOLS).await)
}

/// The player spends 500 gil during a call of Farm.
async fn held_farm(rig: &Rig) -> (Peer, Peer) {
    let (game, farm) = farm(rig).await;
    game.player_input().await;
    rig.call_during(&game, &farm, "click", json!({"gil": 99_500})).await;
    pass(2.0).await;
    assert_eq!(rig.verdict("Farm").await, Held);
    (game, farm)
}

/// The player has answered `me_while_playing` about gil, and is at the controls.
async fn excused_farm(rig: &Rig) -> (Peer, Peer) {
    let peers = held_farm(rig).await;
    rig.answer("me_while_playing").await;
    peers
}

#[test]
fn a_change_of_any_kind_at_the_controls_holds_the_plugin_and_asks() {
    for (effect, change) in [
        ("spent_gil", json!({"gil": 99_500})),
        ("spent_currency", json!({"currencies": {"28": {"count": 1}}})),
        ("items_removed", json!({"items": {"5111": {"count": 1}}})),
        ("moved", json!({"zone": {"id": 1}})),
        ("chat_sent", json!({"chatSent": 1})),
        ("logged_out_or_switched", json!({"loggedIn": false})),
    ] {
        scenario(async |rig| {
            let (game, farm) = farm(rig).await;
            game.player_input().await;
            rig.call_during(&game, &farm, "click", change).await;
            assert_eq!(rig.verdict("Farm").await, Held, "{effect}");
            let question = rig.question().await;
            assert_eq!(
                json!([
                    question["kind"],
                    question["effect"],
                    question["holds"],
                    question["expires"]
                ]),
                json!(["was_it_you", effect, true, null])
            );
            assert_eq!(question["answers"], json!(["me", "me_while_playing", "not_me"]));
            assert_eq!(rig.last("hold")["plugin"], "Farm");
        });
    }
}

#[test]
fn the_player_is_at_the_controls_for_a_time_after_their_last_input() {
    for (idle, verdict) in [(29.0, Held), (31.0, Suspended)] {
        scenario(async |rig| {
            let (game, farm) = farm(rig).await;
            game.player_input().await;
            pass(idle).await;
            rig.call_during(&game, &farm, "click", json!({"gil": 1})).await;
            assert_eq!(rig.verdict("Farm").await, verdict, "after {idle} s");
        });
    }
}

#[test]
fn a_count_of_input_that_does_not_rise_is_no_input() {
    for counts in [&[][..], &[7], &[7, 7]] {
        scenario(async |rig| {
            let (game, farm) = farm(rig).await;
            for count in counts {
                game.state(json!({"playerInput": count})).await;
            }
            rig.call_during(&game, &farm, "click", json!({"gil": 1})).await;
            assert_eq!(rig.verdict("Farm").await, Suspended, "{counts:?}");
        });
    }
}

#[test]
fn a_change_that_the_server_shows_after_the_call_holds_too() {
    scenario(async |rig| {
        let (game, farm) = farm(rig).await;
        game.player_input().await;
        rig.call_during(&game, &farm, "click", json!({})).await;
        pass(1.0).await;
        game.state(json!({"gil": 99_000})).await;
        assert_eq!(rig.verdict("Farm").await, Held);
    });
}

#[test]
fn a_long_call_is_held_too_and_silence_never_suspends() {
    for long_calls in [LongCalls::Ask, LongCalls::Suspend] {
        scenario_with(Settings { long_calls, ..patient() }, async |rig| {
            let (game, farm) = farm(rig).await;
            let (call, running) = rig.long_call(&farm, "click").await;
            pass(600.0).await;
            game.player_input().await;
            game.state(json!({"gil": 99_000})).await;
            pass(3600.0).await;
            assert!(rig.verdict("Farm").await == Held && !farm.was_told_to_cancel(&running));
            farm.complete(&running, json!(7)).await;
            assert_eq!(call.result().await["result"], 7);
            pass(86_400.0).await;
            assert_eq!(rig.verdict("Farm").await, Held);
            assert_eq!(rig.question().await["holds"], true);
        });
    }
}

#[test]
fn a_change_of_the_same_kind_just_before_the_call_means_that_another_program_is_at_work() {
    for (earlier, seconds, verdict) in [
        (json!({"gil": 99_900}), 29.0, Held),
        (json!({"gil": 99_900}), 31.0, Suspended),
        (json!({"gil": 200_000}), 1.0, Suspended),
        (json!({"chatSent": 1}), 1.0, Suspended),
    ] {
        scenario(async |rig| {
            let (game, farm) = farm(rig).await;
            game.state(earlier.clone()).await;
            pass(seconds).await;
            rig.call_during(&game, &farm, "click", json!({"gil": 99_000})).await;
            assert_eq!(rig.verdict("Farm").await, verdict, "{earlier} {seconds} s before");
            if verdict == Held {
                assert_eq!(rig.question().await["answers"], json!(["me", "not_me"]));
            }
        });
    }
}

#[test]
fn another_program_counts_from_the_start_of_the_call_however_long_it_runs() {
    scenario_with(patient(), async |rig| {
        let (game, farm) = farm(rig).await;
        game.state(json!({"gil": 99_900})).await;
        let _running = rig.long_call(&farm, "click").await;
        pass(600.0).await;
        game.state(json!({"gil": 99_000})).await;
        pass(600.0).await;
        assert_eq!(rig.verdict("Farm").await, Held);
    });
}

#[test]
fn an_earlier_change_under_watch_is_no_sign_of_another_program() {
    scenario(async |rig| {
        let (game, farm) = farm(rig).await;
        rig.call_during(&game, &farm, "buy", json!({"gil": 99_900})).await;
        pass(2.0).await;
        rig.call_during(&game, &farm, "click", json!({"gil": 99_000})).await;
        assert_eq!(rig.verdict("Farm").await, Suspended);
    });
}

#[test]
fn at_controls_suspend_turns_both_reasons_for_a_hold_off() {
    let settings = Settings { at_controls: AtControls::Suspend, ..Settings::default() };
    scenario_with(settings, async |rig| {
        let (game, farm) = farm(rig).await;
        game.state(json!({"gil": 99_900})).await;
        game.player_input().await;
        rig.call_during(&game, &farm, "click", json!({"gil": 99_000})).await;
        assert_eq!(rig.verdict("Farm").await, Suspended);
    });
}

#[test]
fn asking_for_what_was_not_declared_is_never_the_player() {
    scenario(async |rig| {
        let (game, farm) = farm(rig).await;
        game.player_input().await;
        let (_call, running) = rig.long_call(&farm, "click").await;
        farm.request_approval(&running, "spend_gil").await;
        farm.complete(&running, json!(1)).await;
        assert_eq!(rig.verdict("Farm").await, Suspended);
    });
}

#[test]
fn a_held_plugins_calls_are_refused_and_its_steps_wait_until_the_answer_me() {
    scenario(async |rig| {
        let (_game, farm) = held_farm(rig).await;
        let status = farm.ask("GetStatus", json!({})).await.unwrap();
        assert_eq!(
            json!([status["state"], status["held"], status["canRun"]]),
            json!(["enabled", true, false])
        );
        assert!(rig.is_listed("look").await);
        assert_says(rig.refusal("look").await, "Farm is held");
        let job = rig.start_steps(&["click"]).await;
        pass(3600.0).await;
        assert!(farm.try_invoked().is_none());
        assert_says(&rig.job(&job).await["reason"], "held");

        rig.answer("me").await;
        assert_eq!(rig.verdict("Farm").await, Free);
        farm.serve(json!(1)).await;
        assert_eq!(rig.job(&job).await["state"], "completed");
        assert_eq!(rig.state().await["excuses"], json!([]));
    });
}

#[test]
fn a_step_that_waits_for_a_hold_keeps_no_other_plugin_waiting() {
    scenario(async |rig| {
        let (game, farm) = farm(rig).await;
        let other = rig.allowed_plugin("Other", &[("other_click", &["game_ui"])]).await;
        rig.start_steps(&["click", "click"]).await;
        game.player_input().await;
        game.state(json!({"gil": 99_000})).await;
        farm.serve(json!(1)).await;
        assert!(farm.try_invoked().is_none());
        assert!(!rig.asks(&other, "other_click").await);
    });
}

#[test]
fn a_hold_outlasts_restarts_and_the_switch_and_so_does_its_answer() {
    for (answer, verdict) in [("me", Free), ("me_while_playing", Free), ("not_me", Suspended)] {
        scenario(async |rig| {
            let _peers = held_farm(rig).await;
            rig.kill_and_restart().await;
            let _peers = (rig.game().await, rig.plugin("Farm", TOOLS).await);
            rig.click("keep_disabled", "Farm").await;
            rig.enable("Farm").await;
            pass(3600.0).await;
            assert_says(rig.refusal("look").await, "Farm is held");
            assert_says(&rig.question().await["summary"], "500 gil");

            rig.answer(answer).await;
            rig.kill_and_restart().await;
            assert_eq!(rig.verdict("Farm").await, verdict, "{answer}");
            assert!(rig.questions().await.is_empty());
        });
    }
}

#[test]
fn a_plugin_stays_held_until_each_kind_of_change_is_answered() {
    scenario(async |rig| {
        let (game, farm) = farm(rig).await;
        game.player_input().await;
        let _running = rig.long_call(&farm, "click").await;
        for change in [json!({"gil": 99_900}), json!({"gil": 99_800}), json!({"chatSent": 1})] {
            game.state(change).await;
            pass(1.0).await;
        }
        let questions = rig.questions().await;
        assert_eq!(questions.len(), 2);
        rig.act(json!({"action": "answer", "question": questions[0]["id"], "answer": "me"})).await;
        assert_eq!(rig.verdict("Farm").await, Held);
        rig.answer("me").await;
        assert_eq!(rig.verdict("Farm").await, Free);
    });
}

#[test]
fn stop_everything_answers_no_was_that_you() {
    for at_controls in [true, false] {
        scenario_with(patient(), async |rig| {
            let (game, farm) = farm(rig).await;
            let (_call, running) = rig.long_call(&farm, "click").await;
            pass(600.0).await;
            if at_controls {
                game.player_input().await;
            }
            game.state(json!({"gil": 99_000})).await;
            pass(1.0).await;
            let id = rig.question().await["id"].clone();

            rig.act(json!({"action": "stop_all"})).await;
            farm.fail(&running, "Stopped.").await;
            assert_eq!(rig.question().await["id"], id);
            assert!(rig.audit("answer").is_empty() && rig.audit("suspension").is_empty());
            rig.answer("me").await;
            pass(600.0).await;
            assert_eq!(rig.verdict("Farm").await, Free);
        });
    }
}

#[test]
fn a_short_call_that_ends_unanswered_suspends_and_me_still_lifts_that() {
    for (answer, verdict) in [("me", Free), ("not_me", Suspended)] {
        scenario(async |rig| {
            let (game, farm) = farm(rig).await;
            let (_call, running) = rig.long_call(&farm, "click").await;
            game.state(json!({"gil": 99_000})).await;
            pass(1.0).await;
            let id = rig.question().await["id"].clone();
            farm.complete(&running, json!(1)).await;
            pass(5.0).await;
            assert_eq!(rig.verdict("Farm").await, Suspended);
            assert_eq!(rig.question().await["id"], id);
            rig.answer(answer).await;
            assert_eq!(rig.verdict("Farm").await, verdict);
        });
    }
}

#[test]
fn me_while_playing_covers_that_kind_for_all_plugins_over_restarts_until_it_is_revoked() {
    scenario(async |rig| {
        let _peers = excused_farm(rig).await;
        rig.kill_and_restart().await;
        let game = rig.game().await;
        let other = rig.allowed_plugin("Other", &[("other_click", &["game_ui"])]).await;
        game.player_input().await;
        rig.call_during(&game, &other, "other_click", json!({"gil": 99_000})).await;
        assert_eq!(rig.verdict("Other").await, Free);
        assert_eq!(rig.last("call")["flagged"], false);
        pass(2.0).await;
        let log = std::fs::read_to_string(rig.folder.path().join("audit.jsonl")).unwrap();
        assert_says(log, "1,000 gil spent");

        let excuse = rig.state().await["excuses"][0].take();
        assert_eq!(json!([excuse["effect"], excuse["plugin"]]), json!(["spent_gil", null]));
        rig.act(json!({"action": "revoke", "id": excuse["id"]})).await;
        rig.call_during(&game, &other, "other_click", json!({"gil": 98_000})).await;
        assert_eq!(rig.verdict("Other").await, Held);
    });
}

#[test]
fn me_while_playing_covers_no_other_kind_no_large_sum_and_no_absence() {
    for (idle, change, verdict) in [
        (0.0, json!({"gil": 89_500}), Free),
        (0.0, json!({"gil": 89_499}), Held),
        (0.0, json!({"chatSent": 1}), Held),
        (31.0, json!({"gil": 99_499}), Suspended),
    ] {
        scenario(async |rig| {
            let (game, farm) = excused_farm(rig).await;
            pass(idle).await;
            rig.call_during(&game, &farm, "click", change.clone()).await;
            assert_eq!(rig.verdict("Farm").await, verdict, "{change}");
        });
    }
}

#[test]
fn me_while_playing_is_not_offered_for_what_it_would_not_cover() {
    scenario(async |rig| {
        let (game, farm) = farm(rig).await;
        game.player_input().await;
        rig.call_during(&game, &farm, "click", json!({"gil": 50_000})).await;
        let question = rig.question().await;
        assert_eq!(question["answers"], json!(["me", "not_me"]));
        let answer =
            json!({"action": "answer", "question": question["id"], "answer": "me_while_playing"});
        assert!(rig.try_act(answer).await.is_err());
    });
}

#[test]
fn me_while_playing_never_covers_a_protected_item() {
    scenario(async |rig| {
        let (game, farm) = farm(rig).await;
        game.player_input().await;
        rig.call_during(&game, &farm, "click", json!({"items": {"5111": {"count": 11}}})).await;
        rig.answer("me_while_playing").await;
        rig.set_limits(json!({"protectedItems": [5111]})).await;
        pass(2.0).await;
        rig.call_during(&game, &farm, "click", json!({"items": {"5111": {"count": 10}}})).await;
        assert_eq!(rig.verdict("Farm").await, Held);
    });
}

#[test]
fn me_while_playing_ends_every_hold_that_it_covers() {
    scenario(async |rig| {
        let (game, farm) = farm(rig).await;
        let other = rig.allowed_plugin("Other", &[("other_look", &[])]).await;
        game.player_input().await;
        let _running = rig.long_call(&other, "other_look").await;
        rig.call_during(&game, &farm, "click", json!({"gil": 99_000})).await;
        pass(2.0).await;
        assert_eq!([rig.verdict("Farm").await, rig.verdict("Other").await], [Held; 2]);
        let id = rig.questions().await[0]["id"].clone();
        rig.act(json!({"action": "answer", "question": id, "answer": "me_while_playing"})).await;
        assert_eq!([rig.verdict("Farm").await, rig.verdict("Other").await], [Free; 2]);
    });
}
