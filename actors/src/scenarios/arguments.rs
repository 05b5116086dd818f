//! Arguments as models and AI apps really send them.

use super::harness::*;

#[test]
fn an_unknown_key_is_refused_where_it_could_change_what_is_done() {
    scenario(async |rig| {
        let _game = rig.game().await;
        let sale = json!({"retainer": "Momo", "item": "Iron Ore", "keep": 5});
        let budget = json!({"currency": "gil", "amount": 1, "minutes": 1, "tool": "buy"});
        let job = json!({"name": "Sell", "steps": [{"tool": "sell_item", "args": sale}]});
        for (tool, args, words) in [
            ("sell_item", sale.clone(), r#"sell_item has no argument "keep""#),
            ("sell_item", json!(sale.to_string()), r#"no argument "keep""#),
            ("start_job", job, r#"no argument "keep""#),
            ("request_spending_approval", budget, r#""tool". Did you mean "tools"?"#),
            ("cancel_job", json!({"ids": "job-1"}), r#"Did you mean "id"?"#),
            (
                "call_plugin_tool",
                json!({"tool": "look", "arguments": {}}),
                r#"no argument "arguments""#,
            ),
        ] {
            assert_says(rig.call(tool, args).await.error().await, words);
        }
        assert!(rig.questions().await.is_empty());
    });
}

#[test]
fn a_tool_that_reads_or_stops_runs_and_names_the_unknown_key() {
    scenario(async |rig| {
        let _game = rig.game().await;
        let reply = rig.call("get_inventory", json!({"serch": "ore"})).await.reply().await;
        let warning = r#"get_inventory has no argument "serch". Did you mean "search"?"#;
        assert_eq!(reply.structured["warnings"], json!([warning]));
        assert_says(reply.text, "serch");
        assert_eq!(rig.call("get_inventory", json!({})).await.result().await.get("warnings"), None);
        let failure = rig.call("get_job", json!({"id": "none", "wait_second": 1})).await;
        assert_says(failure.error().await, r#"Did you mean "wait_seconds"?"#);

        rig.act(json!({"action": "set_tool", "tool": "stop_navigation", "mode": "allow"})).await;
        let stop = rig.call("stop_navigation", json!({"reason": "Lost."})).await.reply().await;
        assert_says(stop.text, "It takes none.");
        assert!(!stop.is_error);
    });
}

#[test]
fn a_jobs_steps_are_coerced_like_direct_calls() {
    scenario(async |rig| {
        let farm = rig.plugin("Farm", &[]).await;
        let text = json!({"type": "string"});
        let schema =
            json!({"properties": {"item name": text, "note": text, "hq": {"type": "bool"}}});
        let tool = json!({"name": "look", "description": "Looks.", "readOnly": true, "inputSchema": schema});
        assert_says(&farm.ask("RegisterTool", tool).await.unwrap()["warning"], "bool");
        assert_says(&rig.card("Farm").await["tools"][0]["warning"], "bool");
        rig.enable("Farm").await;

        let (sent, meant) = (
            json!({"item_name": 5111, "note": "", "hq": ""}),
            json!({"item name": "5111", "note": ""}),
        );
        let call = rig.call("call_plugin_tool", json!({"tool": "look", "args": sent})).await;
        assert_eq!(farm.serve(json!(1)).await.args, meant);
        call.result().await;

        let steps = json!([{"tool": "wait", "args": {"seconds": "5", "until": ""}}, {"tool": "look", "args": sent}]);
        rig.call("start_job", json!({"name": 7, "steps": steps.to_string()})).await.result().await;
        pass(5.0).await;
        assert_eq!(farm.serve(json!(1)).await.args, meant);
    });
}
