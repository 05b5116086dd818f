//! Changes that keep coming with one plugin's calls, though no single one flags it.

use super::harness::Verdict::{Free, Held, Suspended};
use super::harness::*;

const TOOLS: &[(&str, &[&str])] = &[("look", &[]), ("click", &["game_ui"])];

struct Scene {
    game: Peer,
    farm: Peer,
    gil: u64,
}

impl Scene {
    async fn new(rig: &Rig) -> Self {
        let game = rig.game().await;
        Self { game, farm: rig.allowed_plugin("Farm", TOOLS).await, gil: 100_000 }
    }

    async fn spend(&mut self) {
        self.gil -= 100;
        self.game.state(json!({"gil": self.gil})).await;
    }

    /// Calls the tool once a minute, and gil goes `delay` seconds after each call. Gives the number
    /// of the call that got Farm held, if one of the first `calls` did.
    async fn calls_until_held(
        &mut self,
        rig: &Rig,
        tool: &str,
        delay: f64,
        calls: usize,
    ) -> Option<usize> {
        for call in 1..=calls {
            rig.call_during(&self.game, &self.farm, tool, json!({})).await;
            pass(delay).await;
            self.spend().await;
            pass(60.0).await;
            if rig.verdict("Farm").await == Held {
                return Some(call);
            }
        }
        None
    }

    /// The player answers `me_while_playing` about gil.
    async fn excuse_gil(&mut self, rig: &Rig) {
        self.game.player_input().await;
        self.gil -= 100;
        rig.call_during(&self.game, &self.farm, "click", json!({"gil": self.gil})).await;
        rig.answer("me_while_playing").await;
        pass(60.0).await;
    }
}

#[test]
fn spending_after_the_watch_is_held_by_the_fifth_call_on_a_quiet_character() {
    for (tool, delay) in [("click", 1.6), ("click", 9.0), ("look", 0.15)] {
        scenario(async |rig| {
            let mut scene = Scene::new(rig).await;
            let calls = scene.calls_until_held(rig, tool, delay, 5).await;
            let calls = calls.unwrap_or_else(|| panic!("{tool} went free after {delay} s"));
            assert!(calls > 1, "one change is no pattern");
            let question = rig.question().await;
            assert_eq!(
                json!([question["kind"], question["holds"], question["answers"]]),
                json!(["was_it_you", true, ["me", "not_me"]])
            );
            assert_says(&question["summary"], &calls.to_string());
            assert_says(rig.refusal(tool).await, "Farm is held");
        });
    }
}

#[test]
fn calls_in_quick_succession_are_held_by_the_fifth_too() {
    scenario(async |rig| {
        let mut scene = Scene::new(rig).await;
        pass(600.0).await;
        for _ in 0..5 {
            if rig.verdict("Farm").await == Free {
                rig.call_during(&scene.game, &scene.farm, "look", json!({})).await;
                pass(0.15).await;
                scene.spend().await;
                pass(0.5).await;
            }
        }
        assert_eq!(rig.verdict("Farm").await, Held);
    });
}

#[test]
fn a_change_later_than_follow_ms_is_not_connected_with_the_call() {
    scenario(async |rig| {
        let mut scene = Scene::new(rig).await;
        assert_eq!(scene.calls_until_held(rig, "look", 12.0, 30).await, None);
    });
}

#[test]
fn a_pattern_outlasts_a_kill_and_not_me_suspends() {
    scenario(async |rig| {
        Scene::new(rig).await.calls_until_held(rig, "look", 1.0, 5).await.unwrap();
        rig.kill_and_restart().await;
        pass(3600.0).await;
        assert_eq!(rig.verdict("Farm").await, Held);
        rig.answer("not_me").await;
        assert_eq!(rig.verdict("Farm").await, Suspended);
    });
}

#[test]
fn me_is_remembered_for_that_plugin_and_kind_until_it_is_revoked() {
    scenario(async |rig| {
        Scene::new(rig).await.calls_until_held(rig, "look", 1.0, 5).await.unwrap();
        rig.answer("me").await;
        rig.kill_and_restart().await;
        let mut scene = Scene::new(rig).await;
        assert_eq!(scene.calls_until_held(rig, "look", 1.0, 20).await, None);

        let excuse = rig.state().await["excuses"][0].take();
        assert_eq!(json!([excuse["effect"], excuse["plugin"]]), json!(["spent_gil", "Farm"]));
        rig.act(json!({"action": "revoke", "id": excuse["id"]})).await;
        assert!(scene.calls_until_held(rig, "look", 1.0, 5).await.is_some());
    });
}

#[test]
fn me_for_one_pattern_covers_no_other_kind_and_no_change_under_watch() {
    scenario(async |rig| {
        let mut scene = Scene::new(rig).await;
        scene.calls_until_held(rig, "look", 1.0, 5).await.unwrap();
        rig.answer("me").await;
        for sent in 1..=5 {
            if rig.verdict("Farm").await == Free {
                rig.call_during(&scene.game, &scene.farm, "look", json!({})).await;
                scene.game.state(json!({"chatSent": sent})).await;
                pass(60.0).await;
            }
        }
        assert_eq!(rig.question().await["effect"], "chat_sent");
        rig.answer("me").await;
        rig.call_during(&scene.game, &scene.farm, "click", json!({"gil": 1})).await;
        assert_eq!(rig.verdict("Farm").await, Suspended);
    });
}

#[test]
fn me_while_playing_is_no_cover_for_a_pattern() {
    scenario(async |rig| {
        let mut scene = Scene::new(rig).await;
        scene.excuse_gil(rig).await;
        for _ in 0..20 {
            if rig.verdict("Farm").await == Free {
                scene.game.player_input().await;
                let _call = rig.call("click", json!({})).await;
                scene.spend().await;
                scene.farm.serve(json!(1)).await;
                pass(60.0).await;
            }
        }
        assert_eq!(rig.verdict("Farm").await, Held);
        assert_eq!(rig.question().await["answers"], json!(["me", "not_me"]));
    });
}

#[test]
fn changes_that_come_as_often_without_the_plugin_are_no_pattern() {
    scenario(async |rig| {
        let mut scene = Scene::new(rig).await;
        for purchase in 0..600 {
            if purchase % 12 == 11 {
                rig.call_during(&scene.game, &scene.farm, "look", json!({})).await;
            }
            pass(5.0).await;
            scene.spend().await;
        }
        assert_eq!(rig.verdict("Farm").await, Free);
    });
}

#[test]
fn one_burst_of_changes_after_one_call_is_no_pattern() {
    scenario(async |rig| {
        let mut scene = Scene::new(rig).await;
        pass(3600.0).await;
        rig.call_during(&scene.game, &scene.farm, "look", json!({})).await;
        for _ in 0..9 {
            pass(1.0).await;
            scene.spend().await;
        }
        pass(60.0).await;
        assert_eq!(rig.verdict("Farm").await, Free);
    });
}

#[test]
fn changes_that_a_call_explains_count_for_no_pattern() {
    scenario(async |rig| {
        let scene = Scene::new(rig).await;
        let shop = rig.allowed_plugin("Shop", &[("buy", &["spend_gil"])]).await;
        for purchase in 1..=20 {
            rig.call_during(&scene.game, &scene.farm, "look", json!({})).await;
            rig.call_during(&scene.game, &shop, "buy", json!({"gil": 100_000 - purchase})).await;
            pass(60.0).await;
        }
        assert_eq!([rig.verdict("Farm").await, rig.verdict("Shop").await], [Free; 2]);
    });
}
