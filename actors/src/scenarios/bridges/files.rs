//! When a bridge is there, and whose name and consent it has.

use super::*;

#[test]
fn a_bridge_is_a_plugin_while_its_target_is_loaded() {
    scenario(async |rig| {
        let game = Game::with(rig, &["vnavmesh"]).await;
        assert_eq!(rig.state().await["plugins"], json!([]));
        game.load(&["Artisan"]).await;
        let card = rig.card("ArtisanBridge").await;
        for part in ["This is a bridge", "written by the xivmcp project", "Artisan.CraftItem, "] {
            assert_says(&card["notes"], part);
        }
        assert_eq!(card["state"], "undecided");
        assert!(!rig.is_listed("artisan_craft").await);
        rig.enable("ArtisanBridge").await;
        assert!(rig.is_listed("artisan_craft").await);

        game.load(&[]).await;
        assert!(!rig.is_listed("artisan_craft").await);
        rig.kill_and_restart().await;
        let game = Game::with(rig, &["Artisan"]).await;
        assert!(rig.is_listed("artisan_craft").await);
        game.link.disconnect().await;
        assert_eq!(rig.card("ArtisanBridge").await["connected"], false);
    });
}

#[test]
fn it_withdraws_for_as_long_as_its_target_has_tools_and_gives_it_their_names() {
    scenario(async |rig| {
        let _game = Game::with(rig, &["Artisan"]).await;
        rig.enable("ArtisanBridge").await;
        let artisan = rig.hello("Artisan", json!({"playerKey": PLAYER_KEY})).await.unwrap();
        assert!(rig.is_listed("artisan_craft").await);
        artisan.register("artisan_status", &[]).await.unwrap();
        assert!(!rig.is_listed("artisan_craft").await);
        artisan.ask("UnregisterAll", json!({})).await.unwrap();
        assert!(rig.is_listed("artisan_craft").await);

        let other = rig.plugin("Other", &[]).await;
        assert_says(other.register("artisan_craft", &[]).await.unwrap_err(), "holds the name");
        artisan.register("artisan_craft", &["game_ui"]).await.unwrap();
        assert!(!rig.is_listed("artisan_craft").await && !rig.is_listed("artisan_lists").await);
        assert_eq!(rig.standing("Artisan").await, "undecided");
    });
}

#[test]
fn a_changed_file_needs_consent_again_once_its_calls_have_ended() {
    scenario(async |rig| {
        let game = Game::with_farm(rig, FARM).await;
        save(rig, "farm.ron", &format!("\u{feff}{}", FARM.replace('\n', "\r\n"))).await;
        let call = rig.call("farm_work", json!({})).await;
        save(rig, "farm.ron", &FARM.replace("Farm.Start", "Farm.Sell")).await;
        assert!(!rig.is_listed("farm_work").await);
        game.finish().await;
        call.result().await;

        let card = rig.card("FarmBridge").await;
        assert_eq!(
            (&card["state"], &card["tools"][0]["mode"]),
            (&json!("undecided"), &json!("ask"))
        );
        assert_says(&card["notes"], "Farm.Sell");
        assert_says(&card["notes"], "not part of xivmcp: it is the file bridges/farm.ron");
        assert_eq!(rig.state().await["notifications"][0]["plugins"], json!(["FarmBridge"]));
    });
}

#[test]
fn a_click_on_the_earlier_text_enables_nothing() {
    scenario(async |rig| {
        save(rig, "farm.ron", FARM).await;
        let _game = Game::with(rig, &["Farm"]).await;
        let shown = rig.card("FarmBridge").await["shown"].clone();
        save(rig, "farm.ron", &FARM.replace("Farm.Start", "Farm.Sell")).await;
        let click = json!({"action": "enable", "plugin": "FarmBridge", "shown": shown});
        assert_says(rig.try_act(click).await.unwrap_err(), "out of date");
    });
}

#[test]
fn a_bad_file_is_a_warning_until_it_is_corrected_and_the_rest_go_on() {
    scenario(async |rig| {
        let _game = Game::with(rig, &["Farm", "Artisan"]).await;
        save(rig, "farm.ron", &FARM.replace("limit_minutes", "limit")).await;
        assert_says(&rig.state().await["warnings"], "farm.ron:8:13: ");
        assert_eq!(rig.card("ArtisanBridge").await["connected"], true);

        save(rig, "farm.ron", FARM).await;
        assert_eq!(rig.state().await["warnings"], json!([]));
        assert_eq!(rig.card("FarmBridge").await["connected"], true);
        fs::remove_file(rig.folder.path().join("bridges/farm.ron")).unwrap();
        pass(2.0).await;
        assert_eq!(rig.card("FarmBridge").await["connected"], false);
    });
}

#[test]
fn a_bridge_and_a_program_never_share_a_name() {
    scenario(async |rig| {
        let squatter = rig.plugin("ArtisanBridge", &[("squat", &[])]).await;
        rig.enabled_plugin("FarmBridge", &[("farm_look", &[])]).await.disconnect().await;
        save(rig, "farm.ron", FARM).await;
        let game = Game::with(rig, &["Farm", "Artisan"]).await;
        assert!(squatter.link.is_closed());
        assert_says(&rig.state().await["warnings"], "FarmBridge is the name of an outside program");
        assert!(!rig.is_listed("farm_work").await);

        rig.act(json!({"action": "forget", "plugin": "FarmBridge"})).await;
        pass(2.0).await;
        assert_eq!(rig.card("FarmBridge").await["additions"][0]["tool"], "farm_work");
        game.load(&["Farm", "FarmBridge"]).await;
        assert_says(&rig.state().await["warnings"], "An installed plugin is called FarmBridge");
        assert_says(rig.hello("ArtisanBridge", json!({})).await.err().unwrap(), "is a bridge");
    });
}

#[test]
fn the_manuals_bridge_has_ten_lines_and_works() {
    scenario(async |rig| {
        let manual = include_str!("../../../../docs/bridges.md");
        let source = manual.split("```ron").nth(1).unwrap().split("```").next().unwrap().trim();
        assert_eq!(source.lines().count(), 10);
        let game = Game::with(rig, &["Artisan"]).await;
        game.set("Artisan.IsBusy", true);
        save(rig, "busy.ron", source).await;
        rig.enable("MyArtisanBridge").await;
        let reply = rig.call("artisan_is_busy", json!({})).await.result().await;
        assert_eq!(reply["result"], json!({"busy": true}));
    });
}
