//! `kill -9` at random moments during jobs, round after round on one data folder.
//!
//! `XIVMCP_KILLS` sets the number of rounds, and `XIVMCP_KILL_SEED` picks the moments.

mod loops;

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use serde_json::{Value, json};

use self::loops::{Loops, is_loop};
use crate::harness::{Host, Launch, Peer, acting, reading, wait_until};

const STEPS: u64 = 6;
const JOBS_AT_ONCE: usize = 3;

/// A job's number, and a step's index in it.
type StepKey = (u64, u64);

/// What the host has told anybody, and so must never go back on.
#[derive(Default)]
struct Ledger {
    jobs_asked_for: u64,
    jobs: BTreeSet<String>,
    /// Those whose results have not all been seen since the last kill.
    open_jobs: BTreeSet<String>,
    invoked: BTreeSet<StepKey>,
    invocations: u64,
    results: BTreeMap<StepKey, Value>,
    ran_again: Vec<StepKey>,
    loops: Loops,
    interrupted: usize,
    /// The last that was acknowledged, and any that was asked for since.
    modes: Vec<&'static str>,
    /// `None` while it is being changed.
    suspended: Option<bool>,
}

#[derive(Clone, Default)]
struct Shared(Arc<Mutex<Ledger>>);

impl Shared {
    fn get(&self) -> MutexGuard<'_, Ledger> {
        self.0.lock().unwrap()
    }
}

fn key(args: &Value) -> StepKey {
    (args["job"].as_u64().unwrap(), args["step"].as_u64().unwrap())
}

/// One life of the host.
struct Life {
    host: Host,
    game: Peer,
    farm: Peer,
    cheat: Peer,
    ledger: Shared,
}

impl Life {
    async fn begin(launch: Launch, ledger: &Shared) -> Self {
        let host = launch.start().await;
        let tools = [acting("farm_dig", &["game_ui"]), acting("farm_fight", &["combat"])];
        let farm = host.plugin("Farm", &tools).await;
        let shared = ledger.clone();
        farm.always_answer("Invoke", move |invoke| {
            let mut ledger = shared.get();
            ledger.invocations += 1;
            let result = ledger.invocations;
            if invoke["args"]["loop"].is_string() {
                ledger.loops.invoked(&invoke["args"], result);
                return json!({ "result": result });
            }
            let key = key(&invoke["args"]);
            if ledger.results.contains_key(&key) {
                ledger.ran_again.push(key);
            }
            ledger.invoked.insert(key);
            json!({ "result": result })
        });
        let cheat = host.plugin("Cheat", &[reading("cheat_look")]).await;
        Self { game: host.game().await, host, farm, cheat, ledger: ledger.clone() }
    }

    /// Reads a job, holds it against what was seen of it before, and notes its results.
    async fn look_at(&self, id: &str) -> Value {
        let job = self.farm.ok("GetJob", json!({ "id": id })).await["job"].take();
        if is_loop(&job) {
            return job;
        }
        let mut ledger = self.ledger.get();
        for step in job["steps"].as_array().unwrap() {
            let result = (step["state"] == "done").then(|| step["result"].clone());
            if let Some(seen) = ledger.results.get(&key(&step["args"])) {
                assert_eq!(result.as_ref(), Some(seen), "a result was lost or changed: {job}");
            }
            ledger.results.extend(result.map(|result| (key(&step["args"]), result)));
        }
        job
    }

    async fn check_that_nothing_is_lost(&self) {
        let state = self.host.state().await;
        assert_eq!(state["warnings"], json!([]));
        let listed = state["jobs"].as_array().unwrap().iter();
        let listed: BTreeSet<_> = listed.map(|job| job["id"].as_str().unwrap().into()).collect();
        let open_jobs = {
            let mut ledger = self.ledger.get();
            assert!(ledger.jobs.is_subset(&listed), "an acknowledged job is gone");
            assert_eq!(ledger.ran_again, [], "a finished step ran again");
            // A job may be stored though its answer never came.
            let unanswered: Vec<_> = listed.difference(&ledger.jobs).cloned().collect();
            ledger.open_jobs.extend(unanswered);
            ledger.jobs = listed;
            ledger.open_jobs.clone()
        };
        for id in open_jobs {
            let job = self.look_at(&id).await;
            let mut ledger = self.ledger.get();
            if job["state"] == "completed" {
                ledger.open_jobs.remove(&id);
                continue;
            }
            assert_eq!(job["state"], "paused", "{job}");
            if is_loop(&job) {
                let was_cut_off = ledger.loops.recovered(&job);
                ledger.interrupted += usize::from(was_cut_off);
                continue;
            }
            for step in job["steps"].as_array().unwrap() {
                let unknown = step["state"] == "interrupted" && step["outcomeUnknown"] == true;
                let untouched = !ledger.invoked.contains(&key(&step["args"]));
                assert!(step["state"] == "done" || unknown || untouched, "{job}");
                ledger.interrupted += usize::from(unknown);
            }
        }

        let permission = self.farm.ok("CheckPermission", json!({ "capability": "combat" })).await;
        assert!(self.ledger.get().modes.iter().any(|mode| permission["mode"] == *mode));
        let suspended = self.host.card("Cheat").await["state"] == "suspended";
        let expected = self.ledger.get().suspended.replace(suspended);
        assert!(
            expected.is_none_or(|expected| expected == suspended),
            "a suspension or lift was lost"
        );
    }

    async fn suspend_or_lift(&self) {
        let suspended = self.ledger.get().suspended.take().unwrap();
        if suspended {
            self.host.act(json!({ "action": "lift_suspension", "plugin": "Cheat" })).await;
        } else {
            let spend = async {
                let invocation = self.cheat.invoked().await;
                self.game.notify("State", json!({ "gil": 1 })).await;
                invocation.finish(json!(null)).await;
            };
            let mcp = self.host.mcp();
            tokio::join!(mcp.call("cheat_look", json!({})), spend).0.ok();
        }
        self.ledger.get().suspended = Some(!suspended);
    }

    async fn resume_jobs(&self) -> Vec<String> {
        let open: Vec<_> = self.ledger.get().open_jobs.iter().cloned().collect();
        for id in &open {
            self.farm.ok("ResumeJob", json!({ "id": id })).await;
        }
        open
    }

    async fn start_job(&self) -> String {
        self.ledger.get().jobs_asked_for += 1;
        let number = self.ledger.get().jobs_asked_for;
        let step = |step| json!({ "tool": "farm_dig", "args": { "job": number, "step": step } });
        let flat = json!({ "name": "Dig", "steps": (0..STEPS).map(step).collect::<Value>() });
        let start = if number % 2 == 1 { loops::job(number) } else { flat };
        let id = self.farm.ok("StartJob", start).await["job"]["id"].as_str().unwrap().to_owned();
        let mut ledger = self.ledger.get();
        ledger.jobs.insert(id.clone());
        ledger.open_jobs.insert(id.clone());
        id
    }

    async fn keep_jobs_going(&self) {
        let mut running = self.resume_jobs().await;
        loop {
            while running.len() < JOBS_AT_ONCE {
                running.push(self.start_job().await);
            }
            let id = running.remove(0);
            if self.look_at(&id).await["state"] != "completed" {
                running.push(id);
            }
        }
    }

    async fn keep_deciding(&self) {
        for mode in ["allow", "deny", "ask"].into_iter().cycle() {
            self.ledger.get().modes.push(mode);
            self.host.set("Farm", "combat", mode).await;
            self.ledger.get().modes = vec![mode];
        }
    }

    async fn work(&self) {
        // First, since a spend during Farm's steps would suspend Farm too.
        self.suspend_or_lift().await;
        tokio::join!(self.keep_jobs_going(), self.keep_deciding());
    }
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().unwrap())
}

/// A moment up to `within_ms` from now.
async fn random_moment(seed: impl Hash, within_ms: u64) {
    let mut hasher = DefaultHasher::new();
    seed.hash(&mut hasher);
    tokio::time::sleep(Duration::from_micros(hasher.finish() % (within_ms * 1000))).await;
}

#[tokio::test]
async fn a_kill_at_any_moment_loses_no_job_round_result_decision_or_suspension() {
    let (rounds, seed) = (setting("XIVMCP_KILLS", 6), setting("XIVMCP_KILL_SEED", 1));
    let ledger = Shared::default();
    ledger.get().modes.push("ask");
    let mut life = Life::begin(Launch::new(&["serve"]), &ledger).await;
    life.host.enable("Farm").await;
    life.host.enable("Cheat").await;
    life.host.set("Farm", "game_ui", "allow").await;
    life.check_that_nothing_is_lost().await;

    for round in 0..rounds {
        let before = ledger.get().invocations;
        // Most rounds wait for steps to run, so that a slow machine is killed during jobs too.
        let moment = async {
            if round % 4 == 3 {
                return random_moment((seed, round), 30).await;
            }
            wait_until("a step", async || ledger.get().invocations > before).await;
            random_moment((seed, round), 150).await;
        };
        tokio::select! { () = life.work() => {}, () = moment => {} }
        let launch = life.host.kill().await;
        if round % 4 == 1 {
            let mut recovering = launch.command(&["serve", "--port", "0", "--json"]);
            let quiet = std::process::Stdio::null;
            let mut recovering = recovering.stdout(quiet()).stderr(quiet()).spawn().unwrap();
            random_moment((seed, round, "recovery"), 100).await;
            recovering.kill().await.unwrap();
        }
        life = Life::begin(launch, &ledger).await;
        life.check_that_nothing_is_lost().await;
    }

    life.resume_jobs().await;
    let jobs = ledger.get().jobs.clone();
    for id in &jobs {
        wait_until("a job's end", async || life.look_at(id).await["state"] == "completed").await;
    }
    assert!(life.host.cli(&["audit", "verify"]).await.status.success());
    let Ledger { results, ran_again, loops, interrupted, .. } = &*ledger.get();
    let looped = loops.check_completed();
    assert_eq!((results.len(), &ran_again[..]), ((jobs.len() - looped) * STEPS as usize, &[][..]));
    println!(
        "{rounds} kills with seed {seed}: {} jobs ({looped} with loops), {} results, {interrupted} steps cut off, nothing lost",
        jobs.len(),
        results.len()
    );
}
