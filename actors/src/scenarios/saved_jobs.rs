//! Saved jobs and their schedules. The clock starts on a Tuesday, at midnight UTC.

use std::fs;

use xivmcp_messages::player::Surface;

use super::harness::*;

const MINUTE: f64 = 60.0;
const HOUR: f64 = 60.0 * MINUTE;

async fn save(rig: &Rig, steps: Value, inputs: Value) -> Call {
    rig.call("save_job", json!({"name": "Ore", "steps": steps, "inputs": inputs})).await
}

fn waiting(seconds: u32) -> Value {
    json!([{"tool": "wait", "args": {"seconds": seconds}}])
}

async fn saved(rig: &Rig) -> Value {
    rig.state().await["savedJobs"][0].clone()
}

async fn scheduling(rig: &Rig, schedule: Value) -> Value {
    let shown = saved(rig).await["shown"].take();
    json!({"action": "set_schedule", "name": "ore", "shown": shown, "schedule": schedule})
}

fn every(minutes: u32) -> Value {
    json!({"kind": "every", "minutes": minutes})
}

/// The game, with these steps saved and scheduled.
async fn scheduled(rig: &Rig, steps: Value, schedule: Value) -> Peer {
    let game = rig.game().await;
    save(rig, steps, json!({})).await.result().await;
    rig.act(scheduling(rig, schedule).await).await;
    game
}

async fn runs(rig: &Rig) -> usize {
    rig.state().await["jobs"].as_array().unwrap().len()
}

fn times_told(game: &Peer, words: &str) -> usize {
    game.heard("Print").iter().filter(|it| it["text"].as_str().unwrap().contains(words)).count()
}

#[test]
fn a_saved_job_outlasts_a_kill_and_runs_with_its_inputs() {
    scenario(async |rig| {
        rig.allowed_plugin("Farm", &[("farm_look", &[])]).await;
        let steps =
            json!([{"tool": "farm_look", "args": {"for": "{{inputs.item}} {{inputs.n + 1}}"}}]);
        save(rig, steps.clone(), json!({"item": null, "n": 4})).await.result().await;
        rig.kill_and_restart().await;
        let farm = rig.plugin("Farm", &[("farm_look", &[])]).await;
        let listed = rig.call("list_saved_jobs", json!({"name": "ORE"})).await.result().await;
        assert_eq!(listed["savedJobs"][0]["steps"], steps);

        let start = async |name: &str, inputs: Value| {
            rig.call("start_job", json!({"saved": name, "inputs": inputs})).await
        };
        assert_says(start("Ore", json!({})).await.error().await, "these inputs: \"item\"");
        assert_says(
            start("Ore", json!({"itme": 1})).await.error().await,
            "It takes \"item\", \"n\"",
        );
        assert_says(start("Ores", json!({})).await.error().await, "Did you mean \"Ore\"?");
        let dry = json!({"saved": "Ore", "inputs": {"item": "a"}, "dry_run": true});
        rig.call("start_job", dry).await.result().await;
        assert_eq!(runs(rig).await, 0);

        let job = start("ore", json!({"Item": "{{inputs.n}}"})).await.result().await;
        assert_eq!(job["job"]["owner"], "assistant");
        assert_says(start("Ore", json!({"item": 1})).await.error().await, "never overlap");
        assert_eq!(farm.serve(json!(null)).await.args, json!({"for": "{{inputs.n}} 5"}));

        rig.call("delete_saved_job", json!({"name": "Ore"})).await.result().await;
        rig.kill_and_restart().await;
        assert_eq!(saved(rig).await, json!(null));
        let details = json!(rig.audit("job")).to_string();
        ["saved", "started", "deleted"].iter().for_each(|verb| {
            assert_says(&details, &format!("was {verb} by the assistant"));
        });
    });
}

#[test]
fn a_job_that_could_not_start_or_passes_a_limit_is_not_saved() {
    scenario(async |rig| {
        let notify = |text: &str| json!([{"tool": "notify", "args": {"text": text}}]);
        let many: Value = (0..17).map(|n| (format!("n{n}"), n)).collect();
        for (steps, inputs, says) in [
            (json!([{"tool": "nope_nope"}]), json!({}), "nope_nope"),
            (notify("{{inputs.m}}"), json!({"n": 1}), "no input named"),
            (notify(&"a".repeat(70_000)), json!({}), "at most 64 KiB"),
            (waiting(1), many, "at most 16 inputs"),
            (waiting(1), json!({"a\nb": 1}), "one line"),
        ] {
            assert_says(save(rig, steps, inputs).await.error().await, says);
        }
        for n in 0..50 {
            let job = json!({"name": format!("Job {n}"), "steps": waiting(1)});
            rig.call("save_job", job).await.result().await;
        }
        assert_says(save(rig, waiting(1), json!({})).await.error().await, "50 saved jobs");
    });
}

#[test]
fn runs_never_overlap_and_missed_ones_are_not_made_up() {
    scenario(async |rig| {
        let game = scheduled(rig, waiting(15 * 60), every(10)).await;
        pass(9.0 * MINUTE).await;
        assert_eq!(runs(rig).await, 0);
        pass(40.0 * MINUTE).await;
        assert_eq!((runs(rig).await, times_told(&game, "did not start")), (2, 0));

        rig.kill().await;
        pass(5.0 * HOUR + 2.0 * MINUTE).await;
        rig.start_again().await;
        let _game = rig.game().await;
        pass(8.0 * MINUTE).await;
        assert_eq!(runs(rig).await, 2);
        pass(2.0 * MINUTE).await;
        assert_eq!(runs(rig).await, 3);
    });
}

#[test]
fn a_clock_that_jumps_repeats_no_run_and_makes_none_up() {
    scenario(async |rig| {
        let _game = scheduled(rig, waiting(1), json!({"kind": "daily_reset"})).await;
        assert_eq!(saved(rig).await["schedule"]["nextRun"], "2030-01-01T15:00:00Z");
        pass(15.1 * HOUR).await;
        rig.shift_wall_clock(-3600);
        rig.kill_and_restart().await;
        let _game = rig.game().await;
        pass(2.0 * HOUR).await;
        rig.shift_wall_clock(3 * 24 * 3600);
        pass(HOUR).await;
        assert_eq!(runs(rig).await, 1);
        pass(22.0 * HOUR).await;
        assert_eq!(runs(rig).await, 2);
    });
}

#[test]
fn a_pending_run_stops_further_ones_and_the_player_is_told_once() {
    scenario(async |rig| {
        let farm = rig.allowed_plugin("Farm", &[("farm_look", &[])]).await;
        let game = scheduled(rig, json!([{"tool": "farm_look"}]), every(10)).await;
        let look = farm.next_invocation().await;
        farm.reply(&look, json!({"error": "No ore."})).await;
        pass(HOUR + MINUTE).await;
        assert_eq!((runs(rig).await, times_told(&game, "is still pending")), (1, 1));
        assert_says(&saved(rig).await["schedule"]["skipped"], "is still pending");

        rig.act(json!({"action": "job", "id": rig.state().await["jobs"][0]["id"], "do": "cancel"}))
            .await;
        farm.next_invocation().await;
        settle().await;
        assert_eq!(saved(rig).await["schedule"]["skipped"], json!(null));
    });
}

#[test]
fn nothing_starts_under_stop_everything_or_on_another_character() {
    scenario(async |rig| {
        let game = scheduled(rig, waiting(1), every(10)).await;
        rig.act(json!({"action": "stop_all"})).await;
        pass(25.0 * MINUTE).await;
        rig.act(json!({"action": "release"})).await;
        game.state(json!({"character": "bob"})).await;
        pass(20.0 * MINUTE).await;
        assert_eq!(runs(rig).await, 0);
        assert_eq!(saved(rig).await["schedule"]["skipped"], "alice was not logged in.");
        game.state(json!({"character": "alice", "loggedIn": true})).await;
        pass(10.0 * MINUTE).await;
        assert_eq!(runs(rig).await, 1);
    });
}

#[test]
fn a_schedule_covers_only_the_steps_that_were_shown() {
    scenario(async |rig| {
        let game = scheduled(rig, waiting(1), every(10)).await;
        let stale = scheduling(rig, every(5)).await;
        let mut reordered = waiting(1);
        reordered[0] = reordered[0].as_object().unwrap().clone().into_iter().rev().collect();
        save(rig, reordered, json!({})).await.result().await;
        assert_eq!(saved(rig).await["schedule"]["minutes"], 10);

        let result = save(rig, waiting(1), json!({"n": null})).await.result().await;
        assert_says(&result["notice"], "no longer runs every 10 minutes");
        assert_eq!(times_told(&game, "since the assistant changed it"), 1);
        assert_says(rig.try_act(stale).await.unwrap_err(), "has changed since it was shown");
        let without_input = scheduling(rig, every(5)).await;
        assert_says(rig.try_act(without_input).await.unwrap_err(), "needs a value");
        pass(HOUR).await;
        assert_eq!(runs(rig).await, 0);
    });
}

#[test]
fn scheduling_and_running_are_grants_and_ending_is_none() {
    let settings = Settings { started_in_game: true, ..Settings::default() };
    scenario_with(settings, async |rig| {
        let _game = rig.game().await;
        save(rig, waiting(1), json!({})).await.result().await;
        let run = json!({"action": "run_saved_job", "name": "Ore"});
        for grant in [scheduling(rig, json!({"kind": "daily", "time": "07:30"})).await, run] {
            assert_says(rig.try_act(grant.clone()).await.unwrap_err(), "can only look");
            rig.act_from(Surface::Game, grant).await.unwrap();
        }
        rig.act(scheduling(rig, json!(null)).await).await;
        rig.act(json!({"action": "delete_saved_job", "name": "Ore"})).await;
        assert_eq!((runs(rig).await, saved(rig).await), (1, json!(null)));
    });
}

#[test]
fn the_first_format_opens_and_a_damaged_file_is_set_aside() {
    const STORED: &str = r#"{"format":1,"jobs":[{
        "job":{"name":"Ore","steps":[{"tool":"wait","args":{"seconds":"{{inputs.n}}"}}],"finally":[],"inputs":{"n":null}},
        "schedule":{"when":{"kind":"weekly_reset"},"inputs":{"n":1},"character":"alice","characterName":"Alice",
                    "since":"2029-12-01T00:00:00Z","lastDue":"2029-12-25T08:00:00Z"}}]}"#;
    scenario(async |rig| {
        let path = rig.folder.path().join("saved-jobs.json");
        fs::write(&path, STORED).unwrap();
        rig.kill_and_restart().await;
        let _game = rig.game().await;
        pass(9.0 * HOUR).await;
        assert_eq!(rig.state().await["jobs"][0]["state"], "completed");

        fs::write(&path, &STORED[..100]).unwrap();
        assert_says(crate::check_stored(rig.folder.path()).concat(), "is damaged");
        rig.kill_and_restart().await;
        assert_says(&rig.state().await["warnings"], "set aside");
        assert_eq!(
            fs::read_to_string(path.with_added_extension("damaged")).unwrap(),
            STORED[..100]
        );
    });
}
