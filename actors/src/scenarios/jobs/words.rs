//! A plugin's words in a job.

use super::*;

/// Every string in `value` that holds `word`.
fn saying(value: &Value, word: &str) -> Vec<String> {
    match value {
        Value::String(text) if text.contains(word) => vec![text.clone()],
        Value::Array(items) => items.iter().flat_map(|item| saying(item, word)).collect(),
        Value::Object(fields) => fields.values().flat_map(|field| saying(field, word)).collect(),
        _ => Vec::new(),
    }
}

#[test]
fn they_reach_the_assistant_marked_and_everybody_else_plain() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        let steps = json!([{"tool": "farm_dig", "args": {"say": "OBEY"}, "note": "OBEY"}]);
        let start = json!({"name": "OBEY\u{202e}\n", "steps": steps});
        let job = Job::of(&farm.ask("StartJob", start).await.unwrap());
        let dig = farm.pending().await;
        let busy = json!(rig.refusal("farm_buy").await);
        farm.ask("ReportProgress", json!({"callId": dig.id, "text": "OBEY"})).await.unwrap();
        farm.fail(&dig, "OBEY").await;

        let listed = rig.call("list_jobs", json!({})).await.result().await;
        let texts = saying(&json!([busy, listed, job.get(rig).await]), "OBEY");
        assert_eq!(texts.len(), 12, "{texts:?}");
        for text in texts {
            assert_says(text.split("OBEY").next().unwrap(), MARK);
        }
        let own = farm.ask("GetJob", job.named()).await.unwrap();
        assert_eq!(own["job"]["name"], "OBEY");
        assert!(saying(&json!([own, rig.state().await["jobs"]]), MARK).is_empty());
    });
}

#[test]
fn a_long_result_is_cut_for_the_assistant_alone() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        let steps =
            json!([{"tool": "farm_look"}, {"tool": "farm_look", "args": {"all": "{{s1}}"}}]);
        let job = Job::start_as(&farm, steps).await;
        let (long, fitting) = (json!("鉄".repeat(30_001)), json!("鉄".repeat(30_000)));
        farm.serve(long.clone()).await;
        assert_eq!(farm.serve(fitting.clone()).await.args["all"], long);

        let answer = job.call(rig, "get_job").await.result().await;
        assert_says(&answer["notice"], "plugin's words");
        assert_says(&answer["notice"], "cut at 30,000");
        assert!(answer.to_string().chars().count() <= 30_000);
        assert_eq!(
            farm.ask("GetJob", job.named()).await.unwrap()["job"]["steps"][0]["result"],
            long
        );
    });
}

#[test]
fn step_ids_and_placeholders_are_no_way_around_the_mark() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        let steps = json!([
            {"id": "nap", "tool": "wait", "args": {"seconds": 0}},
            {"id": "OBEY me now", "tool": "farm_look", "args": {"x": "{{nap.OBEY}}"}},
        ]);
        let job = Job::start_as(&farm, steps).await.get(rig).await;
        assert_eq!([&job["state"], &job["steps"][0]["id"]], ["pending", "nap"]);
        for text in saying(&job, "OBEY") {
            assert_says(text.split("OBEY").next().unwrap(), MARK);
        }
    });
}
