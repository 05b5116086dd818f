//! What the assistant reads of jobs fits a reply, and says how to get the rest.

use xivmcp_messages::limits::RESULT_CHARS;

use super::*;

fn length(value: &Value) -> usize {
    value.to_string().chars().count()
}

#[test]
fn large_results_are_cut_to_fit_and_one_step_can_be_read_alone() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        let job = Job::start(rig, json!([{"steps": steps(&["farm_look"; 5])}])).await;
        let large = json!({"text": "x".repeat(20_000)});
        serve_all(&farm, large.clone()).await;
        let whole = job.call(rig, "get_job").await.result().await;
        assert!(length(&whole) <= RESULT_CHARS);
        assert_says(&whole["notice"], "get_job with step");
        assert_eq!(whole["job"]["steps"][0]["steps"][4]["cut"], true);

        let get = async |step: &str| rig.call("get_job", json!({"id": job.id, "step": step})).await;
        assert_eq!(get("s4").await.result().await["job"]["steps"][0]["result"], large);
        assert_says(get("s9").await.error().await, "no step");
    });
}

#[test]
fn a_job_of_very_many_steps_lists_those_around_the_current_one() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        let job = Job::start(rig, steps(&["farm_look"; 600])).await;
        for _ in 0..200 {
            farm.serve(json!(1)).await;
        }
        let whole = job.call(rig, "get_job").await.result().await;
        assert!(length(&whole) <= RESULT_CHARS);
        assert!(whole["job"]["steps"].as_array().unwrap().iter().any(|step| step["id"] == "s201"));
        assert_says(&whole["notice"], "around the current one");
    });
}

#[test]
fn brief_stays_under_a_thousand_characters_whatever_the_job_holds() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        let quotes = "\"".repeat(5000);
        let step = json!({"id": quotes[..64], "tool": "farm_look", "repeat": {"times": 10_000}});
        let job =
            Job::of(&farm.ask("StartJob", json!({"name": quotes, "steps": [step]})).await.unwrap());
        let brief =
            async || rig.call("get_job", json!({"id": job.id, "brief": true})).await.reply().await;
        let call = farm.pending().await;
        farm.ask("ReportProgress", json!({"callId": call.id, "text": quotes})).await.unwrap();
        let running = brief().await;
        farm.fail(&call, &quotes).await;
        for reply in [running, brief().await] {
            assert!(length(&reply.structured) < 1000 && reply.text.len() < 1000, "{}", reply.text);
            assert_says(&reply.structured["job"]["name"], MARK);
        }
    });
}

#[test]
fn a_long_list_of_jobs_comes_in_pages() {
    scenario(async |rig| {
        for _ in 0..90 {
            Job::start(rig, nap()).await;
        }
        let first = rig.call("list_jobs", json!({})).await.result().await;
        let offset = first["jobs"].as_array().unwrap().len();
        assert_says(&first["notice"], &format!("offset {offset}"));
        let rest = rig.call("list_jobs", json!({"offset": offset})).await.result().await;
        assert_eq!(offset + rest["jobs"].as_array().unwrap().len(), 90);
    });
}
