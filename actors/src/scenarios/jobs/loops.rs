//! Loops, and the checks that each of their rounds passes.

use xivmcp_messages::limits::JOURNAL_BYTES;

use super::*;

#[test]
fn each_kind_of_loop_runs_its_rounds() {
    let each = json!({"repeat": {"for_each": "scan.rows"}});
    let table = [
        (with(look("{{index}}"), json!({"repeat": {"times": "3"}})), json!([0, 1, 2])),
        (with(look("{{item.name}}"), each), json!(["ore", "ingot"])),
        (
            with(look("{{item}}"), json!({"repeat": {"for_each": ["a", "{{scan.rows.0.name}}"]}})),
            json!(["a", "ore"]),
        ),
        (with(look("{{index}}"), json!({"repeat": {"for_each": "[]"}})), json!([])),
        (
            with(look("{{index}}"), json!({"repeat": {"while": "index < 2", "max": 2}})),
            json!([0, 1]),
        ),
        (with(look("{{index}}"), json!({"repeat": {"while": "false"}})), json!([])),
        (
            with(look("{{index}}"), json!({"repeat": {"until": "index == 1", "max": 2}})),
            json!([0, 1]),
        ),
        (with(look("once"), json!({"id": "me", "repeat": {"until": "me == 1"}})), json!(["once"])),
        (
            json!({"id": "row", "repeat": {"for_each": "scan.rows"}, "steps": [
                with(look("{{row.item.name}} {{index}}"), json!({"repeat": {"times": 2}})),
                with(look("last"), json!({"if": "index == 1"})),
            ]}),
            json!(["ore 0", "ore 1", "ingot 0", "ingot 1", "last"]),
        ),
    ];
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        for (step, expected) in table {
            let job = Job::start(rig, json!([{"id": "scan", "tool": "farm_look"}, step])).await;
            farm.serve(json!({"rows": [{"name": "ore"}, {"name": "ingot"}]})).await;
            assert_eq!(looks(&farm).await, expected, "{step}");
            assert_eq!(job.outline(rig).await, "completed: done done", "{step}");
        }
    });
}

#[test]
fn a_loop_on_the_game_counts_what_the_server_confirms_late() {
    scenario(async |rig| {
        let (game, farm) = farm(rig).await;
        let steps = json!([
            {"tool": "farm_dig", "repeat": {"while": "count('Iron Ore') < 200"}},
            look("{{count('Iron Ore') - 99}}"),
        ]);
        let job = Job::start(rig, steps).await;
        for (round, held) in [(1, 112), (2, 212)] {
            let call = farm.next_invocation().await;
            assert_eq!(job.get(rig).await["currentStep"]["round"], json!({"number": round}));
            farm.reply(&call, json!({"result": 1})).await;
            pass(0.3).await;
            game.state(json!({"items": {"5111": {"name": "Iron Ore", "count": held}}})).await;
        }
        assert_eq!(looks(&farm).await, json!([113]));
    });
}

#[test]
fn reaching_max_fails_the_step_and_a_retry_grants_as_many_rounds_again() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        let endless = with(
            look("{{index}}"),
            json!({"repeat": {"while": "true", "max": 2}, "retry": {"times": 5}}),
        );
        let job = Job::start(rig, json!([endless, look("after")])).await;
        assert_eq!(looks(&farm).await, json!([0, 1]));
        assert_says(job.reason(rig).await, "max of 2 rounds");
        job.by_player(rig, "retry").await;
        assert_eq!(looks(&farm).await, json!([2, 3]));
        job.by_player(rig, "skip").await;
        assert_eq!(looks(&farm).await, json!(["after"]));
        assert_eq!(job.outline(rig).await, "completed: skipped done");
    });
}

#[test]
fn every_round_asks_unless_the_answer_for_the_job_stated_it() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        rig.set("Farm", "spend_gil", "ask").await;
        let buy = json!({"tool": "farm_buy", "repeat": {"while": "true", "max": 3}});
        let later =
            json!({"repeat": {"times": 2}, "steps": [{"tool": "farm_buy", "retry": {"times": 1}}]});
        let job = Job::start(rig, json!([buy, later])).await;
        assert_eq!(rig.question().await["job"]["maxRuns"], 3);
        rig.answer("once").await;
        farm.serve(json!(1)).await;

        let question = rig.question().await["job"].take();
        assert_eq!([&question["maxRuns"], &question["laterSteps"][0]["maxRuns"]], [2, 4]);
        rig.answer("job").await;
        assert_eq!(looks(&farm).await, json!([null, null]));

        job.by_player(rig, "retry").await;
        assert!(farm.try_invoked().is_none(), "the rounds of a retry were not in the question");
        rig.answer("decline").await;
        assert_eq!(job.state(rig).await, "pending");
    });
}

#[test]
fn after_a_kill_in_mid_round_skip_goes_on_with_the_next_round() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        let job =
            Job::start(rig, json!([with(look("{{index}}"), json!({"repeat": {"times": 4}}))]))
                .await;
        farm.serve(json!(1)).await;
        farm.pending().await;
        rig.kill_and_restart().await;
        let (_game, farm) = super::farm(rig).await;
        assert_eq!(job.get(rig).await["currentStep"]["round"], json!({"number": 2, "of": 4}));
        job.by_player(rig, "skip").await;
        assert_eq!(looks(&farm).await, json!([2, 3]));
    });
}

#[test]
fn a_long_loop_never_fills_its_journal_and_goes_on_from_the_shortened_one() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        let job =
            Job::start(rig, json!([with(look("{{index}}"), json!({"repeat": {"times": 48}}))]))
                .await;
        let large = json!("x".repeat(200_000));
        for _ in 0..45 {
            farm.serve(large.clone()).await;
        }
        let journal = rig.folder.path().join(format!("jobs/{}.jsonl", job.id.as_str().unwrap()));
        assert!(std::fs::metadata(journal).unwrap().len() < JOURNAL_BYTES as u64 / 16);
        rig.kill_and_restart().await;
        let (_game, farm) = super::farm(rig).await;
        job.by_player(rig, "resume").await;
        assert_eq!(looks(&farm).await, json!([45, 46, 47]));
        assert_eq!(job.get(rig).await["steps"][0]["attempts"], 49);
    });
}

#[test]
fn steps_are_replaced_around_a_loop_only_while_it_stands_still() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        let group = json!({"repeat": {"times": 9}, "steps": [look("old")]});
        let job = Job::start_with_finally(rig, json!([group]), json!([look("end")])).await;
        let replace = json!({"action": "replace_remaining", "steps": [look("new")]});
        assert_says(job.update(rig, replace.clone()).await.error().await, "Pause it");
        fail_next(&farm).await;
        job.update(rig, replace).await.result().await;
        assert_eq!(looks(&farm).await, json!(["new", "end"]));
    });
}

#[test]
fn a_loop_whose_round_ended_early_is_replaced_whole() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        let job =
            Job::start(rig, json!([with(look("old"), json!({"repeat": {"times": 9}}))])).await;
        let call = farm.pending().await;
        job.by_assistant(rig, "pause_job").await;
        farm.complete(&call, json!(1)).await;
        let replace =
            json!({"action": "replace_remaining", "steps": [look("new")], "resume": true});
        job.update(rig, replace).await.result().await;
        assert_eq!(looks(&farm).await, json!(["new"]));
    });
}

#[test]
fn a_plugins_job_takes_the_same_keys_and_its_expressions_are_its_words() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        let step = with(look("{{index}}"), json!({"if": "'obey me'", "repeat": {"times": 2}}));
        let mut start = json!({"name": "Chores", "steps": [step], "finally": [look("end")]});
        let job = Job::of(&farm.ask("StartJob", start.clone()).await.unwrap());
        assert_eq!(looks(&farm).await, json!([0, 1, "end"]));
        assert_says(&job.get(rig).await["steps"][0]["if"], MARK);

        start["dryrun"] = json!(true);
        assert_says(farm.ask("StartJob", start).await.unwrap_err(), r#"Write "dry_run""#);
    });
}
