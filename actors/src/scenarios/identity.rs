//! Who may go by a name, and who may grant.

use xivmcp_messages::player::Surface;

use super::harness::*;

async fn refused(rig: &Rig, name: &str, fields: Value) -> String {
    rig.hello(name, fields).await.err().expect("Hello was accepted")
}

fn another_secret() -> Value {
    json!({"secret": "another-secret-0123456789"})
}

fn vouched() -> Value {
    json!({"secret": null, "playerKey": PLAYER_KEY})
}

#[test]
fn hello_comes_first_and_once_and_must_be_whole() {
    scenario(async |rig| {
        assert_says(
            Peer::connect(&rig.core).ask("GetStatus", json!({})).await.unwrap_err(),
            "must be Hello",
        );
        assert_says(refused(rig, "Farm", json!({"apiVersion": 3})).await, "apiVersion 2");
        assert_says(
            refused(rig, "Farm", json!({"secret": "fifteen-letters"})).await,
            "16 characters",
        );
        assert_says(
            refused(rig, "Farm", json!({"playerKey": "a guess"})).await,
            "not the player key",
        );
        assert_says(refused(rig, "xivMCP", json!({})).await, "host's own name");
        let farm = rig.plugin("Farm", &[]).await;
        assert_says(farm.ask("Hello", json!({})).await.unwrap_err(), "already");
        assert_says(farm.ask("State", json!({"gil": 0})).await.unwrap_err(), "no method");
    });
}

#[test]
fn only_the_player_key_links_a_game_and_only_one_at_a_time() {
    scenario(async |rig| {
        let link = async |key: &str| {
            Peer::connect(&rig.core)
                .ask("Hello", json!({"role": "game", "apiVersion": 2, "playerKey": key}))
                .await
        };
        assert_says(link(SECRET).await.unwrap_err(), "not the player key");
        let game = rig.game().await;
        assert_says(link(PLAYER_KEY).await.unwrap_err(), "connected already");
        assert_eq!(rig.state().await["game"]["linked"], true);
        game.disconnect().await;
        link(PLAYER_KEY).await.unwrap();
    });
}

#[test]
fn the_first_secret_holds_a_name_in_any_case_until_forget() {
    scenario(async |rig| {
        rig.plugin("Farm", &[]).await;
        assert_says(refused(rig, "FARM", json!({})).await, "connected already");
        assert_eq!(rig.card("Farm").await["program"], "/opt/farm");

        rig.kill_and_restart().await;
        assert_says(refused(rig, "farm", another_secret()).await, "another secret");
        let stored =
            std::fs::read_to_string(rig.folder.path().join("decisions/plugin-farm.json")).unwrap();
        assert!(!stored.contains(SECRET));

        rig.act(json!({"action": "forget", "plugin": "Farm"})).await;
        rig.kill_and_restart().await;
        rig.hello("farm", another_secret()).await.unwrap();
    });
}

#[test]
fn a_vouched_name_and_a_secret_never_share_consent() {
    scenario(async |rig| {
        rig.hello("InGame", vouched()).await.unwrap().disconnect().await;
        assert_says(refused(rig, "InGame", json!({})).await, "plugin in the game");

        let outside = rig.enabled_plugin("Outside", &[("out_look", &[])]).await;
        rig.click("keep_disabled", "Outside").await;
        outside.disconnect().await;
        assert_says(refused(rig, "Outside", vouched()).await, "Forget");
    });
}

#[test]
fn a_vouched_plugin_displaces_one_that_was_never_enabled() {
    scenario(async |rig| {
        let squatter = rig.plugin("Farm", &[("farm_go", &["combat"])]).await;
        rig.set("Farm", "combat", "allow").await;
        let shown = rig.card("Farm").await["shown"].clone();

        let farm = rig.hello("Farm", vouched()).await.unwrap();
        assert!(squatter.link.is_closed());
        assert_eq!(
            farm.register("farm_go", &["combat"]).await.unwrap()["capabilities"][1]["mode"],
            "ask"
        );
        let stale = json!({"action": "enable", "plugin": "Farm", "shown": shown});
        assert_says(rig.try_act(stale).await.unwrap_err(), "out of date");
    });
}

#[test]
fn forget_erases_consent_and_every_grant_and_cancels_calls() {
    scenario(async |rig| {
        let _game = rig.game().await;
        let farm = rig.enabled_plugin("Farm", &[("farm_go", &["combat"])]).await;
        let _call = rig.call("farm_go", json!({})).await;
        rig.answer("always").await;
        let running = farm.pending().await;
        rig.set("Farm", "combat", "allow").await;

        rig.act(json!({"action": "forget", "plugin": "Farm"})).await;
        assert!(farm.was_told_to_cancel(&running));
        assert_eq!(rig.standing("Farm").await, "undecided");
        rig.enable("Farm").await;
        assert!(rig.asks(&farm, "farm_go").await);

        // That new consent belongs to the secret that was connected.
        farm.disconnect().await;
        assert_says(refused(rig, "Farm", another_secret()).await, "another secret");
    });
}

#[test]
fn after_forget_the_rightful_plugin_displaces_one_that_is_still_connected() {
    scenario(async |rig| {
        let impostor = rig.enabled_plugin("Farm", &[("farm_look", &[])]).await;
        rig.act(json!({"action": "forget", "plugin": "Farm"})).await;
        rig.hello("Farm", another_secret()).await.unwrap();
        assert!(impostor.link.is_closed());
        assert_eq!(rig.card("Farm").await["connected"], true);
    });
}

#[test]
fn another_plugins_calls_and_approvals_answer_like_ones_that_do_not_exist() {
    scenario(async |rig| {
        let _game = rig.game().await;
        let farm = rig.enabled_plugin("Farm", &[("farm_buy", &["spend_gil"])]).await;
        let other = rig.enabled_plugin("Other", &[]).await;
        let call = rig.call("farm_buy", json!({})).await;
        rig.answer("once").await;
        let running = farm.invoked();
        other.reply(&running, json!({"result": "forged"})).await;
        let approval = farm.request_approval(&running, "spend_gil").await["approvalId"].clone();

        let meddle = async || {
            let params = json!({
                "callId": running.id, "approvalId": approval, "text": "x", "message": "x",
                "capability": "spend_gil", "summary": "x",
            });
            let mut errors = Vec::new();
            for method in
                ["CompleteCall", "FailCall", "ReportProgress", "RequestApproval", "GetApproval"]
            {
                errors.push(other.ask(method, params.clone()).await.unwrap_err());
            }
            errors
        };
        let while_it_exists = meddle().await;
        farm.complete(&running, json!("real")).await;
        farm.disconnect().await;
        assert_eq!(meddle().await, while_it_exists);
        assert_eq!(call.result().await["result"], "real");
    });
}

#[test]
fn started_by_the_game_the_browser_grants_only_once_the_game_lets_it() {
    scenario_with(Settings { started_in_game: true, ..Settings::default() }, async |rig| {
        let _game = rig.game().await;
        rig.plugin("Farm", &[("farm_go", &["combat"])]).await;
        let enable =
            json!({"action": "enable", "plugin": "Farm", "shown": rig.card("Farm").await["shown"]});
        rig.act_from(Surface::Game, enable.clone()).await.unwrap();
        let _call = rig.call("farm_go", json!({})).await;
        let question = rig.question().await["id"].clone();
        let combat = |mode| json!({"action": "set_capability", "plugin": "Farm", "capability": "combat", "mode": mode});
        let let_browser = json!({"action": "set_browser_grants", "on": true});

        for grant in [
            enable,
            combat("allow"),
            let_browser.clone(),
            json!({"action": "answer", "question": question, "answer": "once"}),
            json!({"action": "set_tool", "tool": "farm_go", "mode": "allow"}),
            json!({"action": "set_tool", "tool": "list_approvals", "mode": "allow"}),
            json!({"action": "set_module", "module": "market", "access": "changes", "mode": "allow"}),
            json!({"action": "switch_module", "module": "market", "on": true}),
            json!({"action": "lift_suspension", "plugin": "Farm"}),
            json!({"action": "forget", "plugin": "Farm"}),
            json!({"action": "approve_spending", "owner": "assistant", "currency": "gil", "amount": 1, "minutes": 1}),
            json!({"action": "job", "id": "job-1", "do": "resume"}),
            json!({"action": "release"}),
        ] {
            assert_says(rig.try_act(grant).await.unwrap_err(), "look, refuse and stop");
        }
        rig.answer("decline").await;
        rig.act(combat("deny")).await;
        rig.act(json!({"action": "stop_all"})).await;
        assert!(rig.try_act(combat("ask")).await.is_err());

        rig.act_from(Surface::Game, let_browser).await.unwrap();
        rig.act(combat("allow")).await;
    });
}
