//! What survives a kill, a damaged file and a disk that takes nothing.

use std::fs;
use std::path::PathBuf;

use super::*;

fn journal(rig: &Rig, job: &Job) -> PathBuf {
    rig.folder.path().join(format!("jobs/{}.jsonl", job.id.as_str().unwrap()))
}

fn edit(path: &PathBuf, change: impl FnOnce(String) -> String) {
    fs::write(path, change(fs::read_to_string(path).unwrap())).unwrap();
}

async fn warnings(rig: &Rig) -> String {
    rig.state().await["warnings"].to_string()
}

/// While it lasts, every write of a journal fails.
pub struct Outage {
    folder: PathBuf,
    away: PathBuf,
}

impl Outage {
    pub fn begin(rig: &Rig) -> Self {
        let [folder, away] = ["jobs", "away"].map(|name| rig.folder.path().join(name));
        fs::rename(&folder, &away).unwrap();
        fs::write(&folder, "").unwrap();
        Self { folder, away }
    }

    /// Leaves half a line on each journal, as a full disk does.
    pub async fn end(self) {
        for entry in fs::read_dir(&self.away).unwrap() {
            edit(&entry.unwrap().path(), |text| text + r#"{"sum":"01"#);
        }
        fs::remove_file(&self.folder).unwrap();
        fs::rename(self.away, self.folder).unwrap();
        pass(3.0).await;
    }
}

#[test]
fn after_a_kill_jobs_are_paused_and_only_the_cut_off_step_runs_again() {
    scenario(async |rig| {
        let (_game, first) = farm(rig).await;
        let failed = Job::start(rig, steps(&["farm_look"])).await;
        first.fail(&first.pending().await, "No.").await;
        let steps =
            json!([{"tool": "farm_dig"}, {"tool": "farm_buy", "args": {"n": "{{s1.ore}}"}}]);
        let job = Job::start(rig, steps).await;
        first.serve(json!({"ore": 7})).await;
        first.pending().await;
        rig.kill().await;
        edit(&journal(rig, &job), |text| text + r#"{"sum":"torn"#);
        rig.start_again().await;
        rig.kill_and_restart().await;

        let (_game, farm) = farm(rig).await;
        assert_eq!(warnings(rig).await, "[]");
        assert_eq!(failed.outline(rig).await, "pending: failed");
        assert_eq!(job.outline(rig).await, "paused: done interrupted");
        assert_eq!(job.get(rig).await["steps"][1]["outcomeUnknown"], true);
        assert!(farm.try_invoked().is_none());
        job.by_assistant(rig, "resume_job").await;
        assert_eq!(farm.serve(json!(null)).await.args["n"], 7);
        assert_eq!(job.outline(rig).await, "completed: done done");
    });
}

#[test]
fn an_orderly_stop_keeps_the_result_that_came_while_it_waited() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        let job = Job::start(rig, steps(&["farm_dig", "farm_dig"])).await;
        let dig = farm.pending().await;
        let finish = async {
            pass(0.5).await;
            farm.ask("CompleteCall", json!({"callId": dig.id, "result": 1})).await.ok();
        };
        tokio::join!(rig.core.shutdown(), finish);
        settle().await;
        rig.start_again().await;
        assert_eq!(job.outline(rig).await, "paused: done queued");
    });
}

#[test]
fn a_damaged_journal_costs_that_job_alone_and_is_set_aside_and_reported() {
    scenario(async |rig| {
        let (_game, _farm) = farm(rig).await;
        let start = async || Job::start(rig, steps(&["farm_look"])).await;
        let (damaged, newer, whole) = (start().await, start().await, start().await);
        rig.kill().await;
        edit(&journal(rig, &damaged), |text| text.replace(r#""n":1"#, r#""n":9"#));
        edit(&journal(rig, &newer), |text| text.replace(r#"{"v":2}"#, r#"{"v":3}"#));
        let bytes = fs::read(journal(rig, &damaged)).unwrap();
        assert_eq!(crate::check_stored(rig.folder.path()).len(), 2);
        rig.start_again().await;

        assert_eq!(rig.state().await["jobs"].as_array().unwrap().len(), 1);
        assert_eq!(whole.state(rig).await, "paused");
        assert_eq!(
            fs::read(journal(rig, &damaged).with_added_extension("damaged")).unwrap(),
            bytes
        );
        assert!(journal(rig, &newer).exists(), "a later version may still want it");
        assert_says(warnings(rig).await, "line 2 is damaged");
        assert_says(warnings(rig).await, "format 3");
    });
}

#[test]
fn damage_to_a_finished_job_shows_when_it_is_read() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        let job = Job::start(rig, steps(&["farm_look"])).await;
        farm.serve(json!("ore")).await;
        edit(&journal(rig, &job), |text| text.replace("\"ore\"", "\"gem\""));
        assert_says(job.call(rig, "get_job").await.error().await, "damaged");
        assert_says(warnings(rig).await, "set aside");
        assert_eq!(rig.state().await["jobs"], json!([]));
    });
}

#[test]
fn a_disk_that_takes_nothing_pauses_jobs_loses_nothing_and_recovers() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        let job = Job::start(rig, steps(&["farm_dig", "farm_buy"])).await;
        let dig = farm.pending().await;
        let outage = Outage::begin(rig);
        farm.complete(&dig, json!("ore")).await;
        pass(60.0).await;
        assert!(farm.try_invoked().is_none(), "no step starts before the last one's end is stored");
        assert_eq!(job.state(rig).await, "paused");
        assert_says(warnings(rig).await, "cannot be stored");
        assert_says(job.try_by_player(rig, "resume").await.unwrap_err(), "cannot be stored");
        assert_says(
            Job::try_start(rig, steps(&["farm_look"])).await.error().await,
            "cannot be stored",
        );

        outage.end().await;
        assert_eq!(farm.serve(json!(null)).await.tool, "farm_buy");
        assert_eq!(warnings(rig).await, "[]");
        rig.kill_and_restart().await;
        assert_eq!(rig.state().await["jobs"].as_array().unwrap().len(), 1);
        assert_eq!(job.outline(rig).await, "completed: done done");
        assert_eq!(job.get(rig).await["steps"][0]["result"], "ore");
    });
}

#[test]
fn nothing_runs_of_a_job_that_could_not_be_stored() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        let _outage = Outage::begin(rig);
        // The failing write races the start of the first step.
        for _ in 0..50 {
            Job::try_start(rig, steps(&["farm_look"])).await.error().await;
            assert!(farm.try_invoked().is_none());
        }
    });
}

#[test]
fn a_pause_holds_though_it_cannot_be_stored_and_outlasts_the_recovery() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        let job = Job::start(rig, steps(&["farm_dig", "farm_buy"])).await;
        let dig = farm.pending().await;
        let outage = Outage::begin(rig);
        farm.complete(&dig, json!(null)).await;
        assert_says(job.try_by_player(rig, "pause").await.unwrap_err(), "is in force");
        outage.end().await;
        assert!(farm.try_invoked().is_none());
        assert_says(job.reason(rig).await, "The player paused it");
    });
}

#[test]
fn a_job_stops_at_the_limit_of_its_journal_and_can_still_be_read_and_cancelled() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        let job = Job::start_as(&farm, steps(&["farm_look"; 140])).await;
        while let Some(look) = farm.try_invoked() {
            farm.reply(&look, json!({"result": "x".repeat(256_000)})).await;
        }
        assert_says(job.try_by_player(rig, "resume").await.unwrap_err(), "limit of 32 MiB");
        let shown = farm.ask("CancelJob", job.named()).await.unwrap()["job"].take();
        assert!(shown.to_string().len() < xivmcp_messages::limits::MESSAGE_BYTES);
        assert_eq!(shown["progress"], "131/140");
        assert_eq!(shown["steps"][130]["result"].as_str().unwrap().len(), 256_000);
        assert_eq!(shown["steps"][0]["cut"], true);
    });
}

#[test]
fn finished_jobs_are_kept_for_seven_days_and_others_for_ever() {
    scenario(async |rig| {
        let nap = json!([{"tool": "wait", "args": {"seconds": 1}}]);
        let (finished, paused) = (Job::start(rig, nap.clone()).await, Job::start(rig, nap).await);
        paused.by_player(rig, "pause").await;
        pass(7.0 * 86_400.0 - 60.0).await;
        rig.kill_and_restart().await;
        assert_eq!(finished.state(rig).await, "completed");
        pass(3600.0).await;
        assert_says(finished.call(rig, "get_job").await.error().await, "no job");
        assert!(!journal(rig, &finished).exists());
        assert_eq!(paused.state(rig).await, "paused");
    });
}

#[test]
fn a_kill_leaves_no_doubt_about_a_step_that_only_waited() {
    scenario(async |rig| {
        let (_game, _farm) = farm(rig).await;
        rig.set("Farm", "spend_gil", "ask").await;
        let start = async |tool| Job::start(rig, steps(&[tool])).await;
        let jobs = [start("farm_dig").await, start("farm_dig").await, start("farm_buy").await];
        rig.kill_and_restart().await;
        for (job, unknown) in jobs.iter().zip([true, false, false]) {
            assert_eq!(job.outline(rig).await, "paused: interrupted");
            assert_eq!(job.get(rig).await["steps"][0]["outcomeUnknown"], unknown);
        }
    });
}
