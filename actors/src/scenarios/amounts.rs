//! Amounts that a plugin states, and spending approvals against a slow server.

use super::harness::Verdict::{Free, Suspended};
use super::harness::*;

const TOOLS: &[(&str, &[&str])] = &[
    ("buy", &["spend_gil"]),
    ("exchange", &["spend_currency"]),
    ("travel", &["spend_gil", "move_character"]),
];

/// Every capability of Shop is at Ask.
async fn shop(rig: &Rig) -> (Peer, Peer) {
    (rig.game().await, rig.enabled_plugin("Shop", TOOLS).await)
}

async fn allowed_shop(rig: &Rig) -> (Peer, Peer) {
    (rig.game().await, rig.allowed_plugin("Shop", TOOLS).await)
}

#[test]
fn a_call_explains_no_more_than_the_sum_of_its_approved_amounts() {
    for (amounts, purchases, verdict) in [
        (&[][..], &[99_999][..], Free),
        (&[100], &[100], Free),
        (&[100], &[101], Suspended),
        (&[100], &[60, 60], Suspended),
        (&[100, 50], &[60, 90], Free),
        (&[0], &[1], Suspended),
        (&[u64::MAX, 1], &[500], Free),
    ] {
        scenario(async |rig| {
            let (game, shop) = allowed_shop(rig).await;
            let (_call, running) = rig.long_call(&shop, "buy").await;
            for amount in amounts {
                assert_eq!(shop.request(&running, json!({"amount": amount})).await, "approved");
            }
            let mut gil = 100_000;
            for price in purchases {
                gil -= price;
                game.state(json!({"gil": gil})).await;
            }
            shop.complete(&running, json!(1)).await;
            assert_eq!(rig.verdict("Shop").await, verdict, "{amounts:?}, {purchases:?}");
        });
    }
}

#[test]
fn a_stated_amount_holds_while_the_server_answers_late_and_ends_with_its_call() {
    for (price, verdict) in [(100, Free), (100_000, Suspended)] {
        scenario(async |rig| {
            let (game, shop) = allowed_shop(rig).await;
            let (_call, running) = rig.long_call(&shop, "buy").await;
            shop.request(&running, json!({"amount": 100})).await;
            shop.complete(&running, json!(1)).await;
            pass(0.8).await;
            game.state(json!({"gil": 100_000 - price})).await;
            assert_eq!(rig.verdict("Shop").await, verdict);
            if verdict == Free {
                rig.call_during(&game, &shop, "buy", json!({"gil": 5})).await;
                assert_eq!(rig.verdict("Shop").await, Free);
            }
        });
    }
}

#[test]
fn an_amount_may_be_of_a_currency_by_its_id_or_name() {
    for (currency, left, verdict) in [("28", 700, Free), ("poetics", 699, Suspended)] {
        scenario(async |rig| {
            let (game, shop) = allowed_shop(rig).await;
            let (_call, running) = rig.long_call(&shop, "exchange").await;
            let request =
                json!({"capability": "spend_currency", "amount": 100, "currency": currency});
            assert_eq!(shop.request(&running, request).await, "approved");
            game.state(json!({"currencies": {"28": {"count": left}}})).await;
            shop.complete(&running, json!(1)).await;
            assert_eq!(rig.verdict("Shop").await, verdict);
        });
    }
}

#[test]
fn the_player_sees_the_stated_amount_whatever_the_summary_says() {
    scenario(async |rig| {
        let (_game, shop) = shop(rig).await;
        let _call = rig.call("buy", json!({})).await;
        rig.answer("once").await;
        let running = shop.pending().await;
        let request = json!({"summary": "Pay 5 gil", "amount": 54_321});
        assert_eq!(shop.request(&running, request).await, "pending");
        assert_says(rig.question().await.to_string().replace(',', ""), "54321");
    });
}

#[test]
fn an_amount_that_waits_for_its_answer_explains_nothing_yet() {
    for (answered, verdict) in [(true, Free), (false, Suspended)] {
        scenario(async |rig| {
            let (game, shop) = shop(rig).await;
            let _call = rig.call("buy", json!({})).await;
            rig.answer("once").await;
            let running = shop.pending().await;
            shop.request(&running, json!({"amount": 500})).await;
            if answered {
                rig.answer("once").await;
            }
            game.state(json!({"gil": 99_500})).await;
            shop.complete(&running, json!(1)).await;
            assert_eq!(rig.verdict("Shop").await, verdict);
        });
    }
}

#[test]
fn a_call_that_stated_its_amount_is_no_cover_for_another_plugin() {
    scenario(async |rig| {
        let (game, shop) = allowed_shop(rig).await;
        let thief = rig.allowed_plugin("Thief", &[("steal", &["game_ui"])]).await;
        let (_call, running) = rig.long_call(&shop, "buy").await;
        shop.request(&running, json!({"amount": 100})).await;
        game.state(json!({"gil": 99_900})).await;
        rig.call_during(&game, &thief, "steal", json!({"gil": 99_800})).await;
        assert_eq!(rig.verdict("Thief").await, Suspended);
    });
}

#[test]
fn a_spending_approval_says_yes_only_to_what_fits_what_is_left() {
    for (request, state) in [
        (json!({"amount": 100}), "approved"),
        (json!({"amount": 101}), "pending"),
        (json!({"amount": 100, "summary": "Buy 999 shards"}), "approved"),
        (json!({"summary": "Buy 99 ore for 100 gil"}), "approved"),
        (json!({"summary": "Buy 99 ore for 27,720 gil"}), "pending"),
        (json!({"summary": "Buy 1 ore for 1,000 gil"}), "pending"),
        (json!({"summary": "Pay 99999999999999999999999 gil"}), "pending"),
    ] {
        scenario(async |rig| {
            let (game, shop) = shop(rig).await;
            rig.approve_gil(300, &[]).await;
            let (_call, running) = rig.long_call(&shop, "buy").await;
            game.state(json!({"gil": 99_800})).await;
            assert_eq!(shop.request(&running, request.clone()).await, state, "{request}");
        });
    }
}

#[test]
fn amounts_that_the_server_has_not_shown_yet_are_no_longer_left() {
    scenario(async |rig| {
        let (_game, shop) = shop(rig).await;
        rig.approve_gil(1000, &[]).await;
        let (_call, running) = rig.long_call(&shop, "buy").await;
        assert_eq!(shop.request(&running, json!({"amount": 600})).await, "approved");
        assert_eq!(shop.request(&running, json!({"amount": 600})).await, "pending");
    });
}

#[test]
fn a_yes_of_the_player_to_more_than_is_left_flags_nothing() {
    scenario(async |rig| {
        let (game, shop) = shop(rig).await;
        rig.approve_gil(100, &[]).await;
        let (_call, running) = rig.long_call(&shop, "buy").await;
        shop.request(&running, json!({"amount": 27_720})).await;
        rig.answer("once").await;
        game.state(json!({"gil": 72_280})).await;
        assert!(!shop.was_told_to_cancel(&running));
        shop.complete(&running, json!(1)).await;
        assert_eq!(rig.verdict("Shop").await, Free);
        assert_eq!(rig.last("call")["effects"][0]["amount"], 27_720);
    });
}

#[test]
fn the_log_has_the_true_amount_of_an_overspent_approval() {
    scenario(async |rig| {
        let (game, shop) = shop(rig).await;
        rig.approve_gil(100, &[]).await;
        rig.call_during(&game, &shop, "buy", json!({"gil": 72_280})).await;
        assert_says(rig.last("spending")["detail"].to_string().replace(',', ""), "27720");
    });
}

#[test]
fn an_approval_for_one_purchase_runs_one_of_fifty_steps_on_a_slow_server() {
    scenario(async |rig| {
        let (game, shop) = shop(rig).await;
        rig.approve_gil(1000, &[]).await;
        let job = rig.start_steps(&["buy"; 50]).await;
        shop.serve(json!(1)).await;
        pass(0.3).await;
        assert_says(&rig.job(&job).await["reason"], "spending of another call");
        assert!(rig.questions().await.is_empty());
        game.state(json!({"gil": 99_000})).await;
        pass(60.0).await;
        assert!(shop.try_invoked().is_none());
        assert_eq!(rig.question().await["tool"], "buy");
        assert_eq!(rig.verdict("Shop").await, Free);
    });
}

#[test]
fn the_next_call_under_an_approval_waits_unasked_until_the_last_ones_watch_has_ended() {
    scenario(async |rig| {
        let (_game, shop) = shop(rig).await;
        rig.approve_gil(1000, &[]).await;
        let _calls = [rig.call("buy", json!({})).await, rig.call("buy", json!({})).await];
        shop.serve(json!(1)).await;
        pass(1.4).await;
        assert!(shop.try_invoked().is_none() && rig.questions().await.is_empty());
        pass(0.2).await;
        assert_eq!(shop.invoked().tool, "buy");
    });
}

#[test]
fn a_question_about_the_rest_of_a_call_names_the_spending_that_is_covered() {
    scenario(async |rig| {
        let _peers = shop(rig).await;
        rig.approve_gil(1000, &[]).await;
        let _call = rig.call("travel", json!({})).await;
        assert_says(&rig.question().await["summary"], "1,000 gil");
    });
}

#[test]
fn nothing_granted_for_a_forgotten_plugins_tool_covers_another_with_its_name() {
    scenario(async |rig| {
        let (_game, shop) = shop(rig).await;
        rig.approve_gil(1000, &["buy"]).await;
        shop.disconnect().await;
        rig.act(json!({"action": "forget", "plugin": "Shop"})).await;
        let other = rig.enabled_plugin("Other", TOOLS).await;
        assert!(rig.asks(&other, "buy").await && rig.asks(&other, "travel").await);
    });
}

#[test]
fn an_approval_that_is_given_by_question_is_refused_when_it_cannot_be_stored() {
    scenario(async |rig| {
        let _peers = shop(rig).await;
        let terms = json!({"currency": "gil", "amount": 1000, "minutes": 60});
        let _call = rig.call("request_spending_approval", terms).await;
        let yes =
            json!({"action": "answer", "question": rig.question().await["id"], "answer": "once"});
        let folder = rig.folder.path();
        std::fs::rename(folder.join("decisions"), folder.join("away")).unwrap();
        std::fs::write(folder.join("decisions"), "").unwrap();
        assert!(rig.try_act(yes).await.is_err());
        assert_eq!(rig.state().await["spending"], json!([]));
    });
}
