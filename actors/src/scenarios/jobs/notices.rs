//! A job never stalls in silence.

use super::*;

/// The chat lines about jobs so far.
fn told(game: &Peer) -> Vec<String> {
    let lines =
        game.heard("Print").into_iter().map(|line| line["text"].as_str().unwrap().to_owned());
    lines.filter(|line| line.contains("job")).collect()
}

#[test]
fn the_player_is_told_of_a_job_that_is_pending_or_ends_after_a_minute() {
    scenario(async |rig| {
        let (game, farm) = farm(rig).await;
        Job::start(rig, steps(&["farm_look"])).await;
        farm.serve(json!(1)).await;
        let cancelled = Job::start(rig, nap()).await;
        pass(90.0).await;
        cancelled.by_player(rig, "pause").await;
        cancelled.by_player(rig, "cancel").await;
        assert_eq!(told(&game), [""; 0]);

        let job = Job::start(rig, steps(&["farm_look"])).await;
        fail_next(&farm).await;
        pass(61.0).await;
        job.by_player(rig, "skip").await;
        let [pending, completed] = &told(&game)[..] else { panic!("{:?}", told(&game)) };
        assert_says(pending, r#"The job "Chores" needs you"#);
        assert_says(pending, "No luck.");
        assert_says(completed, r#"The job "Chores" is completed."#);
    });
}

#[test]
fn news_of_a_pause_by_the_host_waits_for_the_game_and_many_share_a_line() {
    scenario(async |rig| {
        let game = rig.game().await;
        Job::start(rig, nap()).await;
        game.disconnect().await;
        let game = rig.game().await;
        assert_says(told(&game).concat(), "is paused. The connection to the game broke.");

        for _ in 0..4 {
            Job::start(rig, nap()).await;
        }
        rig.kill_and_restart().await;
        let [line] = &told(&rig.game().await)[..] else { panic!("not one line") };
        assert_says(line, "5 jobs have stopped");
    });
}

#[test]
fn the_reason_names_who_has_the_turn_as_far_as_its_reader_may_know() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        let (_call, direct) = rig.long_call(&farm, "farm_dig").await;
        let first = Job::start(rig, steps(&["farm_dig"])).await;
        assert_says(first.reason(rig).await, "which a direct call of the assistant has");
        farm.complete(&direct, json!(1)).await;
        farm.pending().await;

        let second = Job::start_as(&farm, steps(&["farm_dig"])).await;
        assert_says(second.reason(rig).await, first.id.as_str().unwrap());
        assert_says(
            rig.state().await["jobs"][0]["reason"].as_str().unwrap(),
            r#"the job "Chores" has"#,
        );
        let as_plugin = farm.ask("GetJob", second.named()).await.unwrap();
        assert_says(&as_plugin["job"]["reason"], "another owner's job");
    });
}

#[test]
fn a_job_that_an_orderly_stop_paused_is_told_of_at_the_next_login() {
    scenario(async |rig| {
        Job::start(rig, nap()).await;
        rig.core.shutdown().await;
        settle().await;
        rig.start_again().await;
        assert_says(told(&rig.game().await).concat(), r#"The job "Chores" is paused."#);
    });
}
