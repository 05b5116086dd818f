//! Conditions, groups with `else`, and reading the game.

use super::*;

#[test]
fn a_condition_picks_a_branch_and_the_job_shows_which_and_why() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        let steps = json!([
            {"id": "my-scan", "tool": "farm_look"},
            with(look("few"), json!({"if": "{{ steps['my-scan'].Count < 3 }}"})),
            {"id": "pick", "if": "count('iron ore') > 99", "steps": [look("sell")], "else": [look("mine"), look("more")]},
            {"if": "game.gil == 100000", "steps": [look("{{ '{{' }}rich}}")], "else": [look("poor")]},
        ]);
        let job = Job::start(rig, steps).await;
        farm.serve(json!({"count": 7})).await;
        assert_eq!(looks(&farm).await, json!(["mine", "more", "{{rich}}"]));
        assert_eq!(job.outline(rig).await, "completed: done skipped done done");
        let shown = job.get(rig).await;
        let pick = &shown["steps"][2];
        assert_eq!(json!([pick["if"], pick["ifWas"]]), json!(["count('iron ore') > 99", false]));
        assert_eq!([&pick["steps"][0]["state"], &pick["else"][1]["state"]], ["skipped", "done"]);
        assert_eq!(json!([shown["progress"], shown["stepsSkipped"]]), json!(["4/4", 1]));
        assert_says(&shown["log"], "Group pick runs its else, since its condition is false.");
    });
}

#[test]
fn a_branch_that_was_taken_stands_after_a_kill_though_the_game_has_changed() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        let group =
            json!({"if": "game.gil > 5", "steps": [look("a"), look("b")], "else": [look("c")]});
        let job = Job::start(rig, json!([group])).await;
        farm.serve(json!(1)).await;
        rig.kill_and_restart().await;
        let (game, farm) = super::farm(rig).await;
        game.state(json!({"gil": 1})).await;
        job.by_player(rig, "resume").await;
        assert_eq!(looks(&farm).await, json!(["b"]));
    });
}

#[test]
fn a_steps_id_wins_over_the_names_that_expressions_bring() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        rig.act(json!({"action": "set_tool", "tool": "get_game_status", "mode": "deny"})).await;
        let steps = json!([{"id": "game", "tool": "farm_look"}, look("{{GAME.gil}}"), look("{{game.gil + 1}}")]);
        Job::start(rig, steps).await;
        farm.serve(json!({"gil": 7})).await;
        assert_eq!(looks(&farm).await, json!([7, 8]));
    });
}

#[test]
fn a_key_with_a_word_that_is_an_operator_is_still_a_key() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        Job::start(
            rig,
            json!([{"id": "prices", "tool": "farm_look"}, look("{{prices.salt and pepper}}")]),
        )
        .await;
        farm.serve(json!({"Salt and Pepper": 7})).await;
        assert_eq!(looks(&farm).await, json!([7]));
    });
}

#[test]
fn a_placeholder_that_gives_empty_text_does_not_count_as_left_out() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        let args = json!({"retainer": "Pip", "item": "Iron Ore", "quantity": "{{scan.surplus}}"});
        let steps =
            json!([{"id": "scan", "tool": "farm_look"}, {"tool": "sell_item", "args": args}]);
        let job = Job::start(rig, steps).await;
        farm.serve(json!({"surplus": ""})).await;
        assert_says(job.reason(rig).await, "gave empty text");
    });
}

#[test]
fn reading_the_game_takes_the_permission_of_get_game_status() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        let set = async |mode: &str| {
            rig.act(json!({"action": "set_tool", "tool": "get_game_status", "mode": mode})).await;
        };
        let reads =
            with(look("{{game.gil}}"), json!({"repeat": {"times": 3}, "on_error": "continue"}));
        let waits = json!([{"tool": "wait_for", "args": {"condition": "game.gil > 0"}}]);

        set("deny").await;
        for steps in [json!([reads]), waits.clone()] {
            assert_says(
                Job::try_start(rig, steps).await.error().await,
                "get_game_status is set to Deny",
            );
        }
        assert_says(rig.call("wait_for", waits[0]["args"].clone()).await.error().await, "Deny");

        set("ask").await;
        let job = Job::start(rig, json!([reads])).await;
        assert_eq!(rig.question().await["tool"], "get_game_status");
        rig.answer("job").await;
        assert_eq!(farm.serve(json!(1)).await.args["at"], 100_000);
        let second = farm.pending().await;

        set("deny").await;
        farm.complete(&second, json!(1)).await;
        assert_eq!(job.state(rig).await, "pending");
        assert!(farm.try_invoked().is_none());
    });
}

#[test]
fn an_expression_that_would_be_huge_fails_its_step_and_no_other_job() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        let steps = json!([{"id": "n", "tool": "farm_look"}, look("{{ n.text * n.times }}")]);
        let job = Job::start(rig, steps).await;
        farm.serve(json!({"text": "ore", "times": 1_000_000_000_000_u64})).await;
        assert_eq!(job.outline(rig).await, "pending: done failed");
        Job::start(rig, json!([look("next")])).await;
        assert_eq!(looks(&farm).await, json!(["next"]));
    });
}

#[test]
fn wait_for_follows_the_game_and_reads_earlier_results() {
    scenario(async |rig| {
        let (game, farm) = farm(rig).await;
        let condition = "{{ game.gil >= goal.gil }}";
        let steps = json!([{"id": "goal", "tool": "farm_look"}, {"tool": "wait_for", "args": {"condition": condition}}, look("then")]);
        let job = Job::start(rig, steps).await;
        farm.serve(json!({"gil": 100_500})).await;
        game.state(json!({"gil": 100_400})).await;
        pass(3600.0).await;
        assert_says(job.reason(rig).await, "Waiting until game.gil >= goal.gil is true.");
        game.state(json!({"gil": 100_500})).await;
        assert_eq!(looks(&farm).await, json!(["then"]));

        let never = rig.call("wait_for", json!({"condition": "1 > 2"})).await;
        assert_says(never.error().await, "would stay so");
    });
}

#[test]
fn a_step_waits_out_a_loading_screen_of_any_length() {
    scenario(async |rig| {
        let (game, farm) = farm(rig).await;
        // The screen begins after the step was decided, while it waits for the game's answer.
        game.answer_always("Sync", None);
        let job = Job::start(rig, steps(&["farm_dig"])).await;
        game.state(json!({"conditions": ["loading"]})).await;
        pass(600.0).await;
        assert_says(job.reason(rig).await, "waits for the loading screen to end");
        game.answer_always("Sync", Some(json!({})));
        game.state(json!({"conditions": []})).await;
        farm.serve(json!(1)).await;
        assert_eq!(job.state(rig).await, "completed");
    });
}
