//! A job belongs to one character, in a game that stays linked.

use super::*;

async fn log_in(game: &Peer, character: &str) {
    game.state(json!({"loggedIn": true, "character": character, "gil": 5})).await;
}

#[test]
fn a_job_pauses_for_another_character_and_resumes_only_for_its_own() {
    scenario(async |rig| {
        let game = rig.game().await;
        let job = Job::start(rig, nap()).await;
        game.state(json!({"loggedIn": false})).await;
        log_in(&game, "alice").await;
        assert_eq!(job.state(rig).await, "running");
        log_in(&game, "bob").await;
        assert_eq!(job.state(rig).await, "paused");

        rig.kill_and_restart().await;
        let game = rig.game().await;
        log_in(&game, "bob").await;
        assert_says(job.try_by_player(rig, "resume").await.unwrap_err(), "another character");
        log_in(&game, "alice").await;
        job.by_player(rig, "resume").await;
        assert_eq!(job.state(rig).await, "running");
    });
}

#[test]
fn a_job_that_started_without_a_character_belongs_to_the_first() {
    scenario(async |rig| {
        let job = Job::start(rig, nap()).await;
        let game = rig.game().await;
        assert_eq!(job.state(rig).await, "running");
        log_in(&game, "bob").await;
        assert_eq!(job.state(rig).await, "paused");
    });
}

#[test]
fn a_step_that_declared_login_takes_its_own_job_along() {
    // The game shows the new character during the step, just after it, or after a long logout.
    for (logs_out, delay) in [(false, None), (false, Some(1.0)), (true, Some(60.0))] {
        scenario(async |rig| {
            let (game, farm) = farm(rig).await;
            let bystander = Job::start(rig, nap()).await;
            let job = Job::start(rig, json!([{"tool": "farm_swap"}, nap()[0]])).await;
            let swap = farm.pending().await;
            if logs_out {
                game.state(json!({"loggedIn": false})).await;
            } else if delay.is_none() {
                log_in(&game, "bob").await;
            }
            farm.complete(&swap, json!(null)).await;
            pass(delay.unwrap_or_default()).await;
            log_in(&game, "bob").await;
            assert_eq!([job.state(rig).await, bystander.state(rig).await], ["running", "paused"]);
            pass(10.0).await;
            log_in(&game, "alice").await;
            assert_eq!(job.state(rig).await, "paused");
        });
    }
}

#[test]
fn a_login_step_that_has_not_been_approved_excuses_nothing() {
    scenario(async |rig| {
        let (game, _farm) = farm(rig).await;
        rig.set("Farm", "login", "ask").await;
        let job = Job::start(rig, steps(&["farm_swap"])).await;
        log_in(&game, "bob").await;
        assert_eq!(job.outline(rig).await, "paused: interrupted");
    });
}

#[test]
fn running_jobs_pause_when_the_game_link_breaks() {
    scenario(async |rig| {
        let (game, farm) = farm(rig).await;
        let job = Job::start(rig, steps(&["farm_dig", "farm_dig"])).await;
        let dig = farm.pending().await;
        game.disconnect().await;
        farm.fail(&dig, "Stopped.").await;
        let _game = rig.game().await;
        assert_eq!(job.outline(rig).await, "paused: interrupted queued");
        assert_says(job.reason(rig).await, "connection to the game");
    });
}
