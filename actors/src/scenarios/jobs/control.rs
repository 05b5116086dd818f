//! Pausing, resuming, cancelling and changing a job.

use super::*;

#[test]
fn a_pause_answers_at_once_and_a_resume_waits_for_the_step_to_wind_down() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        // Read-only, so that it is not the acting turn that keeps the attempts apart.
        let job = Job::start(rig, steps(&["farm_look"])).await;
        let first = farm.pending().await;
        assert_eq!(job.call(rig, "pause_job").await.result().await["job"]["state"], "paused");
        assert!(farm.was_told_to_cancel(&first));
        assert_says(job.try_by_player(rig, "skip").await.unwrap_err(), "winding down");

        job.by_assistant(rig, "resume_job").await;
        pass(60.0).await;
        assert!(farm.try_invoked().is_none());
        assert_says(job.reason(rig).await, "winding down");
        farm.fail(&first, "Stopped.").await;
        assert_eq!(farm.serve(json!(null)).await.args, first.args);
        assert_eq!(job.get(rig).await["steps"][0]["attempts"], 2);
        assert_eq!(job.outline(rig).await, "completed: done");
    });
}

#[test]
fn a_step_that_succeeds_in_spite_of_a_stop_is_done() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        let job = Job::start(rig, steps(&["farm_buy", "farm_buy", "farm_buy"])).await;
        let first = farm.pending().await;
        job.by_player(rig, "pause").await;
        farm.complete(&first, json!(1)).await;
        assert_eq!(job.outline(rig).await, "paused: done queued queued");

        job.by_player(rig, "resume").await;
        let second = farm.pending().await;
        assert_eq!(second.args["n"], 2);
        job.by_player(rig, "cancel").await;
        assert_eq!(job.outline(rig).await, "cancelled: done running queued");
        farm.complete(&second, json!(2)).await;
        assert_eq!(job.outline(rig).await, "cancelled: done done queued");
        assert_says(job.try_by_player(rig, "resume").await.unwrap_err(), "already cancelled");
        assert!(farm.try_invoked().is_none());
    });
}

#[test]
fn a_pause_takes_the_steps_question_with_it() {
    scenario(async |rig| {
        let (_game, _farm) = farm(rig).await;
        rig.set("Farm", "spend_gil", "ask").await;
        let job = Job::start(rig, steps(&["farm_buy"])).await;
        rig.question().await;
        job.by_player(rig, "pause").await;
        assert!(rig.questions().await.is_empty());
        assert_eq!(job.outline(rig).await, "paused: interrupted");
    });
}

#[test]
fn a_retry_without_resume_leaves_the_job_paused() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        let job = Job::start(rig, steps(&["farm_dig"])).await;
        assert_says(job.try_by_player(rig, "retry").await.unwrap_err(), "Only a failed");
        farm.fail(&farm.pending().await, "No.").await;
        assert_says(job.call(rig, "resume_job").await.error().await, "retry or skip");
        job.update(rig, json!({"action": "retry", "resume": false})).await.result().await;
        assert_eq!(job.outline(rig).await, "paused: queued");
        job.by_assistant(rig, "resume_job").await;
        farm.fail(&farm.pending().await, "No.").await;
        job.update(rig, json!({"action": "skip"})).await.result().await;
        assert_eq!(job.outline(rig).await, "completed: skipped");
    });
}

#[test]
fn replacing_spares_the_running_step_and_mends_a_failed_one() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        let job = Job::start(rig, steps(&["farm_dig", "farm_buy", "farm_buy"])).await;
        let first = farm.pending().await;
        let replace = |n: &str| {
            let step = json!({"id": "s2", "tool": "farm_look", "args": {"n": n}});
            json!({"action": "replace_remaining", "steps": [step]})
        };
        assert_says(job.update(rig, replace("{{s3}}")).await.error().await, "no earlier step");
        assert_eq!(job.outline(rig).await, "running: running queued queued");

        job.update(rig, replace("{{s1.typo}}")).await.result().await;
        farm.complete(&first, json!({"ore": 5})).await;
        assert_eq!(job.outline(rig).await, "pending: done failed");
        job.update(rig, replace("{{s1.ore}}")).await.result().await;
        assert_eq!(farm.serve(json!(null)).await.args["n"], 5);
        assert_eq!(job.outline(rig).await, "completed: done done");
    });
}

#[test]
fn appending_is_checked_and_resumes_only_if_told_to() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        let job = Job::start(rig, steps(&["farm_dig"])).await;
        let first = farm.pending().await;
        job.by_assistant(rig, "pause_job").await;
        farm.fail(&first, "Stopped.").await;
        let twin = json!({"action": "append", "steps": [{"id": "s1", "tool": "farm_look"}]});
        assert_says(job.update(rig, twin).await.error().await, "duplicate");

        let mut append = json!({"action": "append", "steps": steps(&["farm_look"])});
        job.update(rig, append.clone()).await.result().await;
        assert_eq!(job.outline(rig).await, "paused: interrupted queued");
        append["resume"] = json!(true);
        job.update(rig, append).await.result().await;
        assert_eq!(job.outline(rig).await, "running: running queued queued");
    });
}

#[test]
fn stop_everything_pauses_cancels_declines_and_refuses_until_released() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        rig.set("Farm", "spend_gil", "ask").await;
        let asking = Job::start(rig, steps(&["farm_buy"])).await;
        let digging = Job::start_as(&farm, steps(&["farm_dig"])).await;
        let dig = farm.pending().await;
        rig.act(json!({"action": "stop_all"})).await;
        assert!(farm.was_told_to_cancel(&dig) && rig.questions().await.is_empty());
        farm.fail(&dig, "Stopped.").await;
        for job in [&asking, &digging] {
            assert_eq!(job.outline(rig).await, "paused: interrupted");
        }
        assert_says(rig.refusal("farm_dig").await, "Stop everything");
        assert_says(
            Job::try_start(rig, steps(&["farm_look"])).await.error().await,
            "Stop everything",
        );
        assert_says(digging.try_by_player(rig, "resume").await.unwrap_err(), "Stop everything");

        rig.act(json!({"action": "release"})).await;
        assert_says(farm.ask("ResumeJob", digging.named()).await.unwrap_err(), "only the player");
        digging.by_player(rig, "resume").await;
        farm.serve(json!(null)).await;
        assert_eq!([digging.state(rig).await, asking.state(rig).await], ["completed", "paused"]);
    });
}

#[test]
fn a_job_that_starts_in_the_instant_of_stop_everything_does_not_run_on() {
    for head_start in 0..12 {
        scenario(async |rig| {
            let (_game, farm) = farm(rig).await;
            let start = json!({"name": "Nap", "steps": [{"tool": "wait", "args": {"seconds": 9}}]});
            let stop = async {
                for _ in 0..head_start {
                    tokio::task::yield_now().await;
                }
                rig.act(json!({"action": "stop_all"})).await;
            };
            if let (Ok(started), ()) = tokio::join!(farm.ask("StartJob", start), stop) {
                assert_eq!(Job::of(&started).state(rig).await, "paused");
            }
        });
    }
}

#[test]
fn a_suspension_pauses_the_plugins_jobs_and_the_lift_can_resume_just_those() {
    scenario(async |rig| {
        let (game, farm) = farm(rig).await;
        let nap = json!([{"tool": "wait", "args": {"seconds": 3600}}]);
        let (held, others) =
            (Job::start_as(&farm, nap.clone()).await, Job::start(rig, nap.clone()).await);
        held.by_player(rig, "pause").await;
        let job = Job::start_as(&farm, steps(&["farm_dig", "farm_look"])).await;
        let dig = farm.pending().await;
        game.state(json!({"gil": 99_500})).await;
        farm.complete(&dig, json!(null)).await;
        assert_eq!(job.outline(rig).await, "paused: done queued");
        assert_eq!(job.get(rig).await["steps"][0]["flagged"][0]["effect"], "spent_gil");
        assert_eq!(others.state(rig).await, "running");
        assert_says(farm.ask("ResumeJob", job.named()).await.unwrap_err(), "suspended");
        let start = json!({"name": "More", "steps": nap});
        assert_says(farm.ask("StartJob", start).await.unwrap_err(), "suspended");
        assert_eq!(farm.ask("GetJob", job.named()).await.unwrap()["job"]["state"], "paused");

        rig.act(json!({"action": "lift_suspension", "plugin": "Farm", "resumeJobs": true})).await;
        farm.serve(json!(null)).await;
        assert_eq!([job.state(rig).await, held.state(rig).await], ["completed", "paused"]);
    });
}

#[test]
fn each_control_is_audited_and_the_owner_is_told() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        let job = Job::start_as(&farm, json!([{"tool": "wait", "args": {"seconds": 60}}])).await;
        job.by_assistant(rig, "pause_job").await;
        job.by_player(rig, "resume").await;
        farm.ask("CancelJob", job.named()).await.unwrap();

        let lines = rig.audit("job");
        assert!(lines.iter().all(|line| line["jobId"] == job.id && line["asker"] == "plugin:Farm"));
        let decisions: Vec<_> = lines.iter().map(|line| &line["decision"]).collect();
        assert_eq!(decisions, ["start", "pause", "resume", "cancel"]);
        assert_says(&lines[2]["detail"], "The player resumed it");
        let mut told: Vec<_> =
            farm.heard("JobChanged").iter().map(|it| it["job"]["state"].clone()).collect();
        told.retain(|state| state != "queued");
        told.dedup();
        assert_eq!(told, ["running", "paused", "running", "cancelled"]);
    });
}

#[test]
fn replacing_takes_a_step_that_only_waits_and_is_refused_while_one_winds_down() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        rig.set("Farm", "spend_gil", "ask").await;
        let acting = Job::start(rig, steps(&["farm_dig"])).await;
        let dig = farm.pending().await;
        let replace = json!({"action": "replace_remaining", "steps": steps(&["farm_look"])});
        for waits in ["farm_dig", "farm_buy"] {
            let job = Job::start(rig, steps(&[waits])).await;
            job.update(rig, replace.clone()).await.result().await;
            assert_eq!(farm.serve(json!(null)).await.tool, "farm_look");
            assert_eq!(job.outline(rig).await, "completed: done");
        }
        assert!(rig.questions().await.is_empty());

        acting.by_assistant(rig, "pause_job").await;
        assert_says(acting.update(rig, replace.clone()).await.error().await, "winding down");
        farm.fail(&dig, "Stopped.").await;
        acting.update(rig, replace).await.result().await;
        assert_eq!(acting.outline(rig).await, "paused: queued");
        assert!(farm.try_invoked().is_none());
    });
}

#[test]
fn a_stopped_step_that_never_said_how_it_ended_has_an_unknown_outcome() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        let job = Job::start(rig, steps(&["farm_buy"])).await;
        let first = farm.pending().await;
        job.by_player(rig, "pause").await;
        farm.fail(&first, "Stopped.").await;
        assert_eq!(job.get(rig).await["steps"][0]["outcomeUnknown"], false);

        job.by_player(rig, "resume").await;
        farm.pending().await;
        job.by_player(rig, "pause").await;
        farm.disconnect().await;
        assert_eq!(job.outline(rig).await, "paused: interrupted");
        assert_says(job.reason(rig).await, "unknown outcome");
    });
}
