//! A working day of one job.

use tokio::time::Instant;

use super::*;

const MINUTE: f64 = 60.0;

/// Each hour: dig for 40 minutes, buy with what was dug, and rest for 20.
fn eight_rounds() -> Value {
    let round = |n| {
        [
            json!({"id": format!("dig{n}"), "tool": "farm_dig", "args": {"round": n}}),
            json!({"tool": "farm_buy", "args": {"ore": format!("{{{{dig{n}.ore}}}}")}}),
            json!({"tool": "wait", "args": {"seconds": 20.0 * MINUTE}}),
        ]
    };
    (1..=8).flat_map(round).collect()
}

#[test]
fn an_eight_hour_job_gets_through_pauses_questions_a_failed_step_and_a_kill() {
    scenario(async |rig| {
        let (mut _game, mut plugin) = farm(rig).await;
        rig.set("Farm", "spend_gil", "ask").await;
        let (began, job) = (Instant::now(), Job::start(rig, eight_rounds()).await);
        for round in 1..=8 {
            let mut dig = plugin.pending().await;
            pass(20.0 * MINUTE).await;
            if round == 2 {
                job.by_player(rig, "pause").await;
                plugin.fail(&dig, "Stopped.").await;
                pass(30.0 * MINUTE).await;
                job.by_player(rig, "resume").await;
                dig = plugin.pending().await;
            }
            if round == 4 {
                plugin.fail(&dig, "The pickaxe broke.").await;
                pass(15.0 * MINUTE).await;
                job.update(rig, json!({"action": "retry"})).await.result().await;
                dig = plugin.pending().await;
            }
            pass(20.0 * MINUTE).await;
            assert_eq!(dig.args["round"], round);
            plugin.complete(&dig, json!({"ore": 10 * round})).await;

            // The answer `job` in round 3 covers the rest, until the host is killed.
            let answer = [(1, "once"), (2, "once"), (3, "job"), (7, "job")];
            if let Some((_, answer)) = answer.iter().find(|(asked, _)| *asked == round) {
                pass(10.0 * MINUTE).await;
                rig.answer(answer).await;
            }
            assert_eq!(plugin.serve(json!("bought")).await.args["ore"], 10 * round);

            pass(5.0 * MINUTE).await;
            if round == 6 {
                rig.kill_and_restart().await;
                (_game, plugin) = farm(rig).await;
                rig.set("Farm", "spend_gil", "ask").await;
                job.by_assistant(rig, "resume_job").await;
            }
            pass(15.0 * MINUTE).await;
        }

        let done = job.get(rig).await;
        assert_eq!([&done["state"], &done["progress"]], ["completed", "24/24"]);
        assert_eq!(began.elapsed().as_secs() / 60, 8 * 60 + 30 + 15 + 4 * 10);
        let steps = done["steps"].as_array().unwrap().iter();
        let repeated: Vec<_> = steps.filter(|it| it["attempts"] != 1).map(|it| &it["id"]).collect();
        assert_eq!(repeated, ["dig2", "dig4", "s18"]);
        assert_eq!(rig.audit("intent").len(), 8 + 8 + 2);
    });
}
