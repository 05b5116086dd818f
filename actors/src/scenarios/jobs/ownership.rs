//! Who sees and controls which job.

use super::*;

#[test]
fn anothers_job_answers_exactly_like_none() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        let nosy = rig.enabled_plugin("Nosy", &[("nosy_look", &[])]).await;
        let jobs = [Job::start_as(&farm, nap()).await, Job::start(rig, nap()).await];
        for job in &jobs {
            for method in ["GetJob", "PauseJob", "ResumeJob", "CancelJob"] {
                let none = nosy.ask(method, json!({"id": "../none"})).await.unwrap_err();
                assert_eq!(nosy.ask(method, job.named()).await, Err(none));
            }
            assert_eq!(job.state(rig).await, "running");
        }
        assert_eq!(nosy.ask("ListJobs", json!({})).await, Ok(json!({"jobs": []})));
        assert!(nosy.heard("JobChanged").is_empty());
        let all = rig.call("list_jobs", json!({})).await.result().await;
        assert_eq!([&all["jobs"][0]["id"], &all["jobs"][1]["id"]], [&jobs[1].id, &jobs[0].id]);
    });
}

#[test]
fn the_assistant_retries_in_a_plugins_job_but_adds_no_steps_and_the_plugin_does_neither() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        let job = Job::start_as(&farm, steps(&["farm_dig"])).await;
        farm.fail(&farm.pending().await, "No.").await;
        for method in ["PauseJob", "ResumeJob"] {
            assert_says(farm.ask(method, job.named()).await.unwrap_err(), "pending");
        }
        for action in ["append", "replace_remaining"] {
            let update = json!({"action": action, "steps": steps(&["farm_buy"])});
            assert_says(job.update(rig, update).await.error().await, "This job is Farm's");
        }
        job.update(rig, json!({"action": "retry"})).await.result().await;
        farm.serve(json!(null)).await;
        assert_eq!(job.outline(rig).await, "completed: done");
    });
}

#[test]
fn what_the_player_paused_only_the_player_resumes_also_after_a_restart() {
    scenario(async |rig| {
        let (_game, first) = farm(rig).await;
        let job = Job::start_as(&first, nap()).await;
        first.ask("PauseJob", job.named()).await.unwrap();
        job.by_player(rig, "pause").await;
        first.ask("PauseJob", job.named()).await.unwrap();
        rig.kill_and_restart().await;
        let (_game, farm) = farm(rig).await;
        let refusals = [
            farm.ask("ResumeJob", job.named()).await.unwrap_err(),
            job.call(rig, "resume_job").await.error().await,
            job.update(rig, json!({"action": "retry"})).await.error().await,
            job.update(rig, json!({"action": "skip", "resume": true})).await.error().await,
        ];
        refusals.iter().for_each(|refusal| assert_says(refusal, "only the player"));
        job.by_player(rig, "resume").await;
        assert_eq!(job.outline(rig).await, "running: running");
    });
}

#[test]
fn forgetting_a_plugin_cancels_its_jobs_and_hides_them_from_the_next_of_that_name() {
    scenario(async |rig| {
        let (_game, first) = farm(rig).await;
        let finished = Job::start_as(&first, steps(&["farm_look"])).await;
        first.serve(json!("private")).await;
        let open = Job::start_as(&first, nap()).await;
        rig.act(json!({"action": "forget", "plugin": "Farm"})).await;
        rig.kill_and_restart().await;
        let (_game, next) = farm(rig).await;
        assert_eq!(next.ask("ListJobs", json!({})).await, Ok(json!({"jobs": []})));
        assert_eq!([finished.state(rig).await, open.state(rig).await], ["completed", "cancelled"]);
    });
}

#[test]
fn a_remembered_answer_never_crosses_askers() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        rig.set("Farm", "spend_gil", "ask").await;
        rig.set("Farm", "game_ui", "ask").await;
        Job::start_as(&farm, steps(&["farm_buy", "farm_buy"])).await;
        rig.answer("always").await;
        farm.serve(json!(null)).await;
        farm.serve(json!(null)).await;
        assert!(rig.asks(&farm, "farm_buy").await);

        Job::start(rig, steps(&["farm_dig"])).await;
        rig.answer("always").await;
        farm.serve(json!(null)).await;
        Job::start_as(&farm, steps(&["farm_dig"])).await;
        assert_eq!(rig.question().await["asker"], "plugin:Farm");
    });
}

#[test]
fn a_spending_approval_serves_its_owners_steps_alone() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        rig.set("Farm", "spend_gil", "ask").await;
        rig.act(json!({
            "action": "approve_spending", "owner": "plugin:Farm",
            "currency": "gil", "amount": 1000, "minutes": 10,
        }))
        .await;
        assert!(rig.asks(&farm, "farm_buy").await);
        let job = Job::start_as(&farm, steps(&["farm_buy", "farm_buy"])).await;
        for _ in 0..2 {
            farm.serve(json!(null)).await;
            pass(2.0).await;
        }
        assert_eq!(job.state(rig).await, "completed");
    });
}

#[test]
fn a_tool_that_was_not_declared_brings_its_section_at_ask() {
    scenario(async |rig| {
        let (_game, _farm) = farm(rig).await;
        let boss = rig.enabled_plugin("Boss", &[("boss_look", &[])]).await;
        let has_section = async || {
            let status = boss.ask("GetStatus", json!({})).await.unwrap();
            let sections = status["capabilities"].as_array().unwrap();
            sections.contains(&json!({"id": "spend_gil", "mode": "ask"}))
        };
        assert!(!has_section().await);
        Job::start_as(&boss, steps(&["farm_buy"])).await;
        assert!(has_section().await);
    });
}

#[test]
fn a_red_declared_tool_refuses_the_job_in_the_cards_words() {
    scenario(async |rig| {
        let (_game, _farm) = farm(rig).await;
        let boss = rig.enabled_plugin("Boss", &[("boss_look", &[])]).await;
        let tool = json!({
            "tool": "farm_dig", "plugin": "Farm", "name": "Farm", "repo": "official", "minVersion": "2.0",
        });
        let declared = boss.ask("DeclareDependencies", json!({"tools": [tool]})).await.unwrap();
        assert_eq!(declared["dependencies"][0]["state"], "plugin_outdated");
        let start = json!({"name": "Dig", "steps": steps(&["farm_dig"])});
        let refusal = boss.ask("StartJob", start).await.unwrap_err();
        assert_says(refusal, declared["dependencies"][0]["message"].as_str().unwrap());
    });
}
