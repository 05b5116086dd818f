//! A dry run starts nothing, and says what each step would meet.

use super::*;

#[test]
fn a_dry_run_says_which_steps_would_ask_or_be_refused_and_how_often_each_can_run() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        rig.set("Farm", "spend_gil", "ask").await;
        rig.set("Farm", "login", "deny").await;
        let job = json!({"name": "Try", "dry_run": true, "finally": [{"tool": "farm_swap"}], "steps": [
            {"if": "true", "repeat": {"times": 3}, "retry": {"times": 1}, "else": [{"tool": "farm_dig"}], "steps": [
                {"tool": "farm_buy", "repeat": {"until": "true"}, "retry": {"times": 2}},
            ]},
        ]});
        let by_assistant = rig.call("start_job", job.clone()).await.result().await;
        assert_eq!(by_assistant, farm.ask("StartJob", job).await.unwrap());
        let steps = by_assistant["dryRun"]["steps"].as_array().unwrap();
        let rows: Value =
            steps.iter().map(|it| json!([it["tool"], it["would"], it["maxRuns"]])).collect();
        let expected = json!([
            ["farm_buy", "ask", 1800],
            ["farm_dig", "run", 2],
            ["farm_swap", "be_refused", 1]
        ]);
        assert_eq!(rows, expected);
        assert_says(&steps[2]["reason"], "set to Deny");
        assert_says(&by_assistant["dryRun"]["refusal"], "Step finally.1");

        assert!(farm.try_invoked().is_none() && rig.questions().await.is_empty());
        assert_eq!(rig.state().await["jobs"], json!([]));
    });
}

#[test]
fn a_dry_run_knows_the_players_limits_and_refuses_a_mistake() {
    scenario(async |rig| {
        let _peers = farm(rig).await;
        rig.set_limits(json!({"gilFloor": 100_000})).await;
        let dry_run = async |step: Value| {
            rig.call("start_job", json!({"name": "Try", "steps": [step], "dry_run": true})).await
        };
        let buying = dry_run(json!({"tool": "farm_buy"})).await.result().await;
        assert_says(&buying["dryRun"]["steps"][0]["reason"], "gil floor");
        assert_says(dry_run(look("{{nothing}}")).await.error().await, "Step 1 (s1)");
    });
}
