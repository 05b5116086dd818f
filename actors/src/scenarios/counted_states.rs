//! Calls of a plugin in the game, around which the game link syncs without being asked.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use xivmcp_messages::wire::RpcError;

use super::harness::Verdict::{Free, Held, Suspended};
use super::harness::*;

fn in_game() -> serde_json::Value {
    json!({"playerKey": PLAYER_KEY, "countsStates": true})
}

/// The game has sent one `State`.
struct Scene {
    game: Peer,
    farm: Peer,
    syncs: Arc<AtomicUsize>,
}

impl Scene {
    async fn new(rig: &Rig) -> Self {
        let (game, syncs) = (rig.game().await, Arc::<AtomicUsize>::default());
        let counted = syncs.clone();
        game.answer_with("Sync", move |_| {
            counted.fetch_add(1, Ordering::Relaxed);
            Some(Ok(json!({})))
        });
        let farm = rig.hello("Farm", in_game()).await.unwrap();
        farm.register("look", &[]).await.unwrap();
        farm.register("click", &["game_ui"]).await.unwrap();
        rig.enable("Farm").await;
        rig.set("Farm", "game_ui", "allow").await;
        Self { game, farm, syncs }
    }

    /// Since this was last asked.
    fn syncs(&self) -> usize {
        self.syncs.swap(0, Ordering::Relaxed)
    }

    async fn answer(&self, invocation: &Invocation, states_sent: u64) {
        self.farm.reply(invocation, json!({"result": 1, "statesSent": states_sent})).await;
    }

    /// `loss` takes the place of the `State` that would name a running call, and gives the game.
    async fn assert_watch_outlasts(&self, rig: &Rig, loss: impl AsyncFnOnce() -> Peer) {
        let call = rig.call("look", json!({})).await;
        let invocation = self.farm.pending().await;
        loss().await.state(json!({"gil": 5})).await;
        self.farm.complete(&invocation, json!(1)).await;
        assert_eq!(call.result().await["flagged"][0]["effect"], "spent_gil");
    }
}

async fn decline(plugin: &Peer, invocation: &Invocation) {
    plugin.reply_with_error(invocation, RpcError::new(RpcError::STALE, "Changed.")).await;
}

#[test]
fn a_call_that_reads_needs_no_sync_and_one_that_acts_only_the_first() {
    scenario(async |rig| {
        let scene = Scene::new(rig).await;
        for (tool, condition, syncs) in [("look", json!(1), 0), ("click", json!(null), 1)] {
            let call = rig.call(tool, json!({})).await;
            let invocation = scene.farm.invoked();
            scene.answer(&invocation, 1).await;
            assert_eq!(call.result().await["result"], 1);
            assert_eq!((invocation.if_states_sent, scene.syncs()), (condition, syncs));
            assert_eq!(rig.last("call")["observed"], true);
        }
    });
}

#[test]
fn what_came_before_the_tool_is_not_held_against_it_whichever_message_is_first() {
    for state_is_first in [true, false] {
        scenario(async |rig| {
            let scene = Scene::new(rig).await;
            let call = rig.call("look", json!({})).await;
            let declined = scene.farm.invoked();
            let (syncs, synced) = std::sync::mpsc::channel();
            let game = scene.game.clone();
            scene.game.answer_with("Sync", move |_| {
                game.send_state(json!({"gil": 5}));
                syncs.send(()).ok().map(|()| Ok(json!({})))
            });
            if state_is_first {
                scene.game.state(json!({"gil": 5})).await;
                pass(3.0).await;
            }
            decline(&scene.farm, &declined).await;

            let again = scene.farm.invoked();
            assert_eq!((&again.id, &again.if_states_sent), (&declined.id, &json!(null)));
            scene.answer(&again, 2).await;
            assert_eq!(call.result().await["flagged"], json!(null));
            assert_eq!((rig.verdict("Farm").await, synced.try_iter().count()), (Free, 1));
            assert_eq!(rig.audit("call").len(), 1);
        });
    }
}

#[test]
fn what_the_tool_does_suspends_it_before_the_reply_whichever_message_is_first() {
    for state_is_first in [true, false] {
        scenario(async |rig| {
            let scene = Scene::new(rig).await;
            let call = rig.call("look", json!({})).await;
            let invocation = scene.farm.invoked();
            let spent = json!({"gil": 5, "callsRun": [invocation.id]});
            if state_is_first {
                scene.game.state(spent).await;
                scene.game.state(json!({"chatSent": 1})).await;
            } else {
                let game = scene.game.clone();
                scene.game.answer_with("Sync", move |_| {
                    game.send_state(spent.clone());
                    game.send_state(json!({"chatSent": 1}));
                    Some(Ok(json!({})))
                });
            }
            scene.answer(&invocation, 3).await;
            assert_eq!(call.result().await["flagged"].as_array().unwrap().len(), 2);
            assert_eq!(rig.verdict("Farm").await, Suspended);
        });
    }
}

#[test]
fn a_call_stays_under_watch_when_its_name_is_lost() {
    for unreadable in [json!("unreadable"), json!({"callsRun": 7})] {
        scenario(async |rig| {
            let scene = Scene::new(rig).await;
            let garble = async || {
                scene.game.state(unreadable.clone()).await;
                scene.game.clone()
            };
            scene.assert_watch_outlasts(rig, garble).await;
        });
    }
}

#[test]
fn a_call_stays_under_watch_when_the_game_links_anew() {
    scenario(async |rig| {
        let scene = Scene::new(rig).await;
        let relink = async || {
            scene.game.disconnect().await;
            rig.game().await
        };
        scene.assert_watch_outlasts(rig, relink).await;
    });
}

#[test]
fn of_calls_at_once_a_change_is_laid_to_those_that_ran_before_it() {
    scenario(async |rig| {
        let scene = Scene::new(rig).await;
        let other = rig.hello("Other", in_game()).await.unwrap();
        other.register("peek", &[]).await.unwrap();
        rig.enable("Other").await;
        let guilty = rig.call("look", json!({})).await;
        let innocent = rig.call("peek", json!({})).await;
        let (ran, declined) = (scene.farm.invoked(), other.invoked());
        assert_eq!([&ran.if_states_sent, &declined.if_states_sent], [1, 1]);
        assert_eq!(scene.syncs(), 0);

        scene.game.state(json!({"gil": 5, "callsRun": ["c-earlier", ran.id]})).await;
        scene.answer(&ran, 2).await;
        assert_eq!(guilty.result().await["flagged"][0]["effect"], "spent_gil");
        decline(&other, &declined).await;
        other.reply(&other.invoked(), json!({"result": 1, "statesSent": 2})).await;
        assert_eq!(innocent.result().await["flagged"], json!(null));
        assert_eq!([rig.verdict("Farm").await, rig.verdict("Other").await], [Suspended, Free]);
    });
}

#[test]
fn a_declined_call_is_decided_again_and_its_question_follows_the_settings() {
    scenario(async |rig| {
        let scene = Scene::new(rig).await;
        let call = rig.call("look", json!({})).await;
        let declined = scene.farm.invoked();
        rig.set("Farm", "read_game", "ask").await;
        decline(&scene.farm, &declined).await;
        assert_eq!(rig.questions().await.len(), 1);
        rig.set("Farm", "read_game", "deny").await;
        assert_says(call.error().await, "Deny");
        assert!(scene.farm.try_invoked().is_none());
    });
}

#[test]
fn no_call_without_a_condition_runs_twice_and_a_long_one_ends_with_a_sync() {
    scenario(async |rig| {
        let scene = Scene::new(rig).await;
        let _first = rig.call("look", json!({})).await;
        let pending = scene.farm.pending().await;
        let second = rig.call("click", json!({})).await;
        let invocation = scene.farm.invoked();
        assert_eq!((&invocation.if_states_sent, scene.syncs()), (&json!(null), 1));
        decline(&scene.farm, &invocation).await;
        assert_says(second.error().await, "did not run the tool");
        assert!(scene.farm.try_invoked().is_none());

        scene.syncs();
        scene.farm.complete(&pending, json!(1)).await;
        assert_eq!(scene.syncs(), 1);
    });
}

#[test]
fn spending_just_after_such_calls_is_a_pattern_and_declined_calls_are_none() {
    for runs in [true, false] {
        scenario(async |rig| {
            let scene = Scene::new(rig).await;
            for round in 1..=5 {
                if rig.verdict("Farm").await == Held {
                    break;
                }
                let call = rig.call("look", json!({})).await;
                let invocation = scene.farm.invoked();
                let mut spent = json!({"gil": 100_000 - round});
                if runs {
                    scene.answer(&invocation, round).await;
                    spent["callsRun"] = json!([invocation.id]);
                } else {
                    call.cancel().await;
                    decline(&scene.farm, &invocation).await;
                }
                pass(0.15).await;
                scene.game.state(spent).await;
                pass(60.0).await;
            }
            assert_eq!(rig.verdict("Farm").await, if runs { Held } else { Free });
        });
    }
}

#[test]
fn a_plugin_outside_the_game_cannot_speak_for_it() {
    scenario(async |rig| {
        let scene = Scene::new(rig).await;
        let refusal = rig.hello("Other", json!({"countsStates": true})).await.err().unwrap();
        assert_says(refusal, "Only the game link");

        let other = rig.enabled_plugin("Other", &[("peek", &[])]).await;
        let _call = rig.call("peek", json!({})).await;
        let invocation = other.invoked();
        other.reply(&invocation, json!({"result": 1, "statesSent": 1})).await;
        assert_eq!((invocation.if_states_sent, scene.syncs()), (json!(null), 2));
        assert_says(&other.heard("Warnings")[0], "statesSent");
    });
}
