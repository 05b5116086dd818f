//! `wait` and `wait_until_arrived`, and a wall clock that jumps.

use super::*;

async fn start_wait(rig: &Rig, args: Value) -> Job {
    Job::start(rig, json!([{"tool": "wait", "args": args}])).await
}

async fn assert_ends_in(rig: &Rig, job: &Job, seconds: f64) {
    pass(seconds - 1.0).await;
    assert_eq!(job.state(rig).await, "running");
    pass(2.0).await;
    assert_eq!(job.state(rig).await, "completed");
}

#[test]
fn wait_keeps_its_deadline_over_a_pause_and_a_kill() {
    scenario(async |rig| {
        let job = start_wait(rig, json!({"seconds": 1000})).await;
        pass(100.0).await;
        job.by_player(rig, "pause").await;
        pass(100.0).await;
        job.by_player(rig, "resume").await;
        rig.kill_and_restart().await;
        pass(100.0).await;
        job.by_player(rig, "resume").await;
        assert_ends_in(rig, &job, 700.0).await;
    });
}

#[test]
fn a_wait_for_seconds_ignores_the_wall_clock_while_it_runs() {
    for jump in [86_400, -86_400] {
        scenario(async |rig| {
            let job = start_wait(rig, json!({"seconds": 100})).await;
            rig.shift_wall_clock(jump);
            assert_ends_in(rig, &job, 100.0).await;
        });
    }
}

#[test]
fn a_clock_set_back_during_a_pause_never_makes_a_wait_longer_than_it_was() {
    scenario(async |rig| {
        let job = start_wait(rig, json!({"seconds": 100})).await;
        job.by_player(rig, "pause").await;
        rig.shift_wall_clock(-365 * 86_400);
        job.by_player(rig, "resume").await;
        assert_ends_in(rig, &job, 100.0).await;
    });
}

#[test]
fn a_wait_until_a_time_follows_the_wall_clock() {
    scenario(async |rig| {
        let job = start_wait(rig, json!({"until": "2030-01-01T03:00:00+01:00"})).await;
        rig.shift_wall_clock(3600);
        assert_ends_in(rig, &job, 3600.0).await;
    });
}

#[test]
fn the_age_of_jobs_does_not_follow_the_wall_clock() {
    scenario(async |rig| {
        let older = start_wait(rig, json!({"seconds": 100})).await;
        rig.shift_wall_clock(-86_400);
        rig.kill_and_restart().await;
        start_wait(rig, json!({"seconds": 100})).await;
        assert_eq!(rig.state().await["jobs"][1]["id"], older.id);
    });
}

#[test]
fn bad_waits_say_what_to_give() {
    scenario(async |rig| {
        let _game = rig.game().await;
        let table = [
            ("wait", json!({}), "exactly one"),
            ("wait", json!({"seconds": 1, "until": "2030-01-02T00:00:00Z"}), "exactly one"),
            ("wait", json!({"seconds": -1}), "seconds"),
            ("wait", json!({"seconds": 1e300}), "at most 30 days"),
            ("wait", json!({"until": "2031-01-01T00:00:00Z"}), "at most 30 days"),
            ("wait", json!({"until": "18:00"}), "with an offset"),
            ("wait_until_arrived", json!({}), "cannot read the map"),
            ("wait_until_arrived", json!({"x": 3}), "go together"),
            ("wait_until_arrived", json!({"x": 3, "y": 900}), "on no map"),
            ("wait_until_arrived", json!({"x": 3, "y": 3, "radius": 0}), "radius"),
        ];
        for (tool, args, expected) in table {
            assert_says(rig.call(tool, args).await.error().await, expected);
        }
    });
}

#[test]
fn wait_until_arrived_ends_near_the_flag_in_its_zone() {
    scenario(async |rig| {
        let game = rig.game().await;
        let (zone, position) = (json!({"id": 130, "name": "Ul'dah"}), json!({"x": 9.5, "y": 11.2}));
        game.answer_always("GetFlag", Some(json!({"flag": {"zone": zone, "position": position}})));
        let call = rig.call("wait_until_arrived", json!({})).await;
        game.state(json!({"zone": zone, "position": {"x": 10.1, "y": 11.2}})).await;
        assert!(!call.is_answered());
        game.state(json!({"position": {"x": 9.9, "y": 11.2}})).await;
        assert_eq!(call.result().await["arrived"], true);

        let call = rig.call("wait_until_arrived", json!({"x": 20, "y": 20, "radius": 3})).await;
        game.disconnect().await;
        assert_says(call.error().await, "not connected");
    });
}
