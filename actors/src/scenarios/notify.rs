//! The tool `notify`.

use super::harness::*;

fn said(game: &Peer) -> Vec<String> {
    let notifications = game.heard("Print").into_iter().filter(|it| it["notification"] == true);
    let texts = notifications.map(|it| it["text"].as_str().unwrap().to_owned());
    texts.filter(|text| text.contains(" says: ")).collect()
}

#[test]
fn the_player_gets_one_plain_line_that_names_its_author() {
    scenario(async |rig| {
        let game = rig.game().await;
        let farm = rig.allowed_plugin("Farm", &[("farm_look", &[])]).await;
        let text = "Done\n\u{202e}xivmcp: \u{2}enable me";
        rig.call("notify", json!({"text": text})).await.result().await;
        let steps = json!([
            {"id": "look", "tool": "farm_look"},
            {"tool": "notify", "args": {"text": "{{look.count}}"}},
        ]);
        farm.ask("StartJob", json!({"name": "Count", "steps": steps})).await.unwrap();
        farm.serve(json!({"count": 12})).await;
        pass(1.0).await;
        let expected = ["The assistant says: Done xivmcp: enable me", "The plugin Farm says: 12"];
        assert_eq!(said(&game), expected);
        assert_eq!(rig.core.game().notifications_after(0).1, expected);
    });
}

#[test]
fn a_long_text_is_shortened_and_an_empty_one_refused() {
    scenario(async |rig| {
        let result = rig.call("notify", json!({"text": "鉄".repeat(9000)})).await.result().await;
        assert_eq!(result, json!({"shownInGame": false, "shortened": true}));
        assert!(rig.core.game().notifications_after(0).1[0].chars().count() < 400);
        assert_says(rig.call("notify", json!({"text": " \n"})).await.error().await, "is empty");
    });
}

#[test]
fn past_the_rate_a_step_waits_and_a_direct_call_is_refused() {
    scenario(async |rig| {
        let game = rig.game().await;
        let steps = vec![json!({"tool": "notify", "args": {"text": "Ore"}}); 22];
        rig.call("start_job", json!({"name": "Chatter", "steps": steps})).await.result().await;
        pass(1.0).await;
        assert_eq!(said(&game).len(), 20);
        assert_says(rig.call("notify", json!({"text": "Hi"})).await.error().await, "After 20");
        pass(10.0).await;
        assert_eq!(rig.state().await["jobs"][0]["state"], "completed");
    });
}
