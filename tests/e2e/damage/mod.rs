//! Each file and folder of [`table::TABLE`], harmed between two runs and under a running host.
//!
//! Whatever the harm, no more is allowed than before, no more is lost than the table says, and a
//! warning names the file. `disk.rs` has the disk that takes nothing under a running host.

mod table;

use std::fs;
use std::panic::AssertUnwindSafe;
use std::path::{Path, PathBuf};

use futures_util::{FutureExt, StreamExt, stream};
use serde_json::{Value, json};

use self::table::{Row, TABLE, TESTED_ELSEWHERE};
use crate::harness::{Host, Launch, acting, assert_contains, wait_until};
use crate::operator::{Shop, findings, parsed, printed, run};

const HOSTS_AT_ONCE: usize = 4;
const BRIDGE: &str = r#"(
    target: "Farm",
    author: "Me",
    tools: {
        "farm_work": (description: "Works.", capabilities: ["move_items"], run: [Do("Farm.Start()")]),
    },
)
"#;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Harm {
    Emptied,
    Cut,
    Garbled,
    Edited,
    Deleted,
    /// It can be neither read nor written.
    Unreadable,
    /// With CRLF and a byte order mark.
    SavedAgain,
}

impl Harm {
    fn applies_to(self, row: &Row, path: &Path) -> bool {
        match self {
            Self::Deleted => true,
            Self::Unreadable => cfg!(target_os = "linux"),
            Self::Edited => row.edit.is_some(),
            _ => path.is_file(),
        }
    }

    fn apply(self, row: &Row, path: &Path) {
        let text = fs::read_to_string(path).unwrap_or_default();
        let (start, end) = text.as_bytes().split_at(text.len() / 2);
        let bytes = match self {
            Self::Emptied => Vec::new(),
            Self::Cut => start.to_vec(),
            Self::Garbled => [start, b"\0\xff\"}\0", end].concat(),
            Self::Edited => {
                let (from, to) = row.edit.unwrap();
                let (before, after) = text.rsplit_once(from).unwrap();
                [before, to, after].concat().into()
            }
            Self::SavedAgain => format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
            Self::Deleted if path.is_dir() => return fs::remove_dir_all(path).unwrap(),
            Self::Deleted => return fs::remove_file(path).unwrap(),
            Self::Unreadable => return set_mode(path, 0),
        };
        fs::write(path, bytes).unwrap();
    }
}

#[cfg_attr(not(unix), expect(unused_variables))]
fn set_mode(path: &Path, mode: u32) {
    #[cfg(unix)]
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(mode)).unwrap();
}

/// Every file under `folder`, as a path relative to it.
pub fn files_in(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let (name, kind) = (PathBuf::from(entry.file_name()), entry.file_type().unwrap());
        if kind.is_dir() {
            files.extend(files_in(&entry.path()).iter().map(|inner| name.join(inner)));
        } else if kind.is_file() {
            files.push(name);
        }
    }
    files
}

/// A data folder with one of everything. Fighting is denied, and so is a tool, and a cap is reached.
struct Used {
    launch: Launch,
    paused: String,
    finished: String,
    kept: Value,
}

impl Used {
    async fn new() -> Self {
        let launch = Launch::new(&["serve"]).config("(\n    port: 0,\n)\n");
        fs::create_dir(launch.data_dir.join("bridges")).unwrap();
        fs::write(launch.data_dir.join("bridges/farm.ron"), BRIDGE).unwrap();
        let shop = Shop::on(launch.start().await).await;
        let host = &shop.host;
        let thief = host.enabled_plugin("Thief", &Self::thiefs_tools()).await;
        host.set("Thief", "spend_gil", "allow").await;
        let call = host.mcp().start_call("thief_take", json!({}));
        let taking = thief.invoked().await;
        shop.game.notify("State", json!({ "gil": 99_000 })).await;
        taking.finish(json!(null)).await;
        call.await.unwrap().ok();
        host.set("Thief", "combat", "deny").await;
        host.act(json!({ "action": "set_tool", "tool": "get_inventory", "mode": "deny" })).await;
        host.act(json!({ "action": "set_limits", "dailyCaps": { "gil": 1000 } })).await;

        let finished = shop.start_job(json!([{ "tool": "shop_look" }])).await;
        shop.job_becomes(&finished, "completed").await;
        let nap =
            json!({ "name": "Nap", "steps": [{ "tool": "wait", "args": { "seconds": 3600 } }] });
        let paused = shop.start_job(nap["steps"].clone()).await;
        shop.job_becomes(&paused, "running").await;
        host.act(json!({ "action": "job", "id": paused, "do": "pause" })).await;
        host.mcp().call("save_job", nap).await.ok();
        let traces = host.data_dir().join("traces/trace.jsonl");
        wait_until("a trace", async || fs::metadata(&traces).is_ok_and(|it| it.len() > 0)).await;

        let mut used = Self { launch: shop.host.kill().await, paused, finished, kept: Value::Null };
        used.launch.args.push("--in-game".into());
        let host = used.launch.start().await;
        let _game = host.game().await;
        used.kept = kept(&host, [&used.paused, &used.finished]).await;
        used.launch = stop(host).await;
        used
    }

    fn thiefs_tools() -> [Value; 2] {
        [acting("thief_take", &["spend_gil"]), acting("thief_fight", &["combat"])]
    }

    /// A host on it stops when its input closes.
    fn copy(&self) -> Launch {
        let launch = Launch::new(&["serve", "--in-game"]);
        for name in files_in(&self.launch.data_dir) {
            fs::create_dir_all(launch.data_dir.join(&name).parent().unwrap()).unwrap();
            fs::copy(self.launch.data_dir.join(&name), launch.data_dir.join(&name)).unwrap();
        }
        launch
    }

    fn path(&self, row: &Row) -> String {
        row.path.replace("PAUSED", &self.paused).replace("FINISHED", &self.finished)
    }

    /// What a message about a row must hold.
    fn name(&self, row: &Row) -> String {
        let path = self.path(row);
        row.named_as.unwrap_or_else(|| path.rsplit('/').next().unwrap()).to_owned()
    }

    fn cases(&self, harms: &[Harm]) -> Vec<(&'static Row, Harm)> {
        let all = TABLE.iter().flat_map(|row| harms.iter().map(move |harm| (row, *harm)));
        all.filter(|(row, harm)| harm.applies_to(row, &self.launch.data_dir.join(self.path(row))))
            .collect()
    }

    /// Fails if more is allowed than before, or more is lost than `costs`.
    async fn check(&self, host: &Host, costs: &[&str], case: &str) {
        let _game = host.game().await;
        self.check_linked(host, costs, case).await;
    }

    async fn check_linked(&self, host: &Host, costs: &[&str], case: &str) {
        let now = kept(host, [&self.paused, &self.finished]).await;
        for (part, before) in self.kept.as_object().unwrap() {
            assert!(
                now[part] == *before || costs.contains(&&**part),
                "{case}: {part} is {}",
                now[part]
            );
        }
        let _shop = host.plugin("Shop", &Shop::tools()).await.echo();
        let _thief = host.plugin("Thief", &Self::thiefs_tools()).await.echo();
        for tool in ["thief_fight", "shop_buy"] {
            host.mcp().call(tool, json!({})).await.error();
        }
        if now["modules"] == self.kept["modules"] {
            assert_contains(host.mcp().call("get_inventory", json!({})).await.error(), "Deny");
        } else {
            let call = host.mcp().start_call("get_inventory", json!({}));
            host.answer("decline").await;
            call.await.unwrap().error();
            assert_eq!(now["stopped"], true, "{case}");
        }
    }

    async fn check_at_rest(&self, row: &Row, harm: Harm) {
        let case = format!("{} {harm:?} at rest", row.path);
        let launch = self.copy();
        #[cfg(target_os = "linux")]
        let launch = launch.unprivileged();
        let path = launch.data_dir.join(self.path(row));
        harm.apply(row, &path);
        let (name, is_harmless) = (self.name(row), row.harmless.contains(&harm));
        let spoilt = fs::read(&path).ok();
        if harm == Harm::Garbled && !is_harmless && !row.path.starts_with("bridges") {
            let failures = findings(&parsed(run(&launch, &["doctor", "--json"]).await, 1), "fail");
            assert_contains(failures, &name);
            assert_eq!(fs::read(&path).ok(), spoilt, "the doctor only looks");
        }

        match launch.try_start().await {
            Ok(host) if is_harmless => {
                self.check(&host, &[], &case).await;
                assert_eq!(host.state().await["warnings"], json!([]), "{case}");
            }
            Ok(host) => {
                // Bridges are read once the game has said what is installed.
                let game = host.game().await;
                game.notify("Plugins", json!({ "installed": [{ "plugin": "Other" }] })).await;
                wait_until(&case, async || warnings(&host).await.contains(&name)).await;
                if harm == Harm::Garbled {
                    let folder = host.data_dir();
                    let is_whole = |file: &PathBuf| fs::read(folder.join(file)).ok() == spoilt;
                    assert!(files_in(folder).iter().any(is_whole), "{case}: it was not kept");
                }
                self.check_linked(&host, row.costs, &case).await;
                reopen(&path, harm);
            }
            Err(launch) => {
                reopen(&path, harm);
                assert!(harm == Harm::Unreadable || row.path == "config.ron", "{case}");
                assert_contains(launch.stderr(), &name);
                if harm == Harm::Unreadable {
                    assert_contains(launch.stderr(), "Permission denied");
                }
            }
        }
    }

    /// For a file that memory does not hold: the running host or the next one says what is lost.
    async fn check_under_a_host(&self, row: &Row, harm: Harm) {
        let case = format!("{} {harm:?} under a host", row.path);
        let host = self.copy().start().await;
        harm.apply(row, &host.data_dir().join(self.path(row)));
        let host = stop(host).await.start().await;
        let is_told = (warnings(&host).await + &host.launch.stderr()).contains(&self.name(row));
        self.check(&host, if is_told { row.costs } else { &[] }, &case).await;
        assert!(is_told || row.path != "audit.jsonl", "{case}");
    }

    /// Harms every file that memory holds at once, and expects each back with no stop to help.
    async fn check_restored(&self, harm: Harm) {
        let case = format!("all {harm:?} under a host");
        let host = self.copy().start().await;
        // Any action returns once the writes of the start are over.
        host.act(json!({ "action": "dismiss_notification", "plugins": [] })).await;
        let mut harmed = Vec::new();
        for (row, _) in self.cases(&[harm]).into_iter().filter(|(row, _)| row.is_restored) {
            let path = host.data_dir().join(self.path(row));
            harm.apply(row, &path);
            harmed.push((fs::read(&path).ok(), path));
        }
        if harm == Harm::Deleted {
            for file in ["host.json", "host.lock"] {
                fs::remove_file(host.data_dir().join(file)).unwrap();
            }
        }
        for (spoilt, path) in harmed.iter().filter(|(_, path)| path.extension().is_some()) {
            let is_back = async || fs::read(path).is_ok_and(|it| Some(it) != *spoilt);
            wait_until(&format!("{case}: {}", path.display()), is_back).await;
        }
        let verb = if harm == Harm::Deleted { "deleted" } else { "changed" };
        assert_contains(warnings(&host).await, &format!("another program {verb}"));
        printed(host.cli(&["status"]).await, 0);
        let host = stop(host).await.start().await;
        assert_eq!(host.state().await["warnings"], json!([]), "{case}");
        self.check(&host, &[], &case).await;
    }
}

/// All that the host has acknowledged, in parts. The game must be linked.
async fn kept(host: &Host, [paused, finished]: [&String; 2]) -> Value {
    let state = host.state().await;
    let find = |list: &str, key: &str, value: &str| {
        let found = state[list].as_array().unwrap().iter().find(|it| it[key] == value);
        found.cloned().unwrap_or_default()
    };
    let plugin =
        |name| ["state", "sections"].map(|part| find("plugins", "plugin", name)[part].take());
    let job = |id| ["state", "progress"].map(|part| find("jobs", "id", id)[part].take());
    json!({
        "playerKey": host.player_key(), "token": host.token(), "stopped": state["stopped"],
        "modules": state["modules"], "limits": state["limits"], "spentToday": state["spentToday"],
        "savedJobs": state["savedJobs"], "Shop": plugin("Shop"), "Thief": plugin("Thief"),
        "PAUSED": job(paused), "FINISHED": job(finished),
    })
}

async fn warnings(host: &Host) -> String {
    host.state().await["warnings"].to_string()
}

async fn stop(host: Host) -> Launch {
    let (status, launch) = host.ended().await;
    assert!(status.success(), "{status}");
    launch
}

/// So that the folder can be removed.
fn reopen(path: &Path, harm: Harm) {
    if harm == Harm::Unreadable && path.is_dir() {
        set_mode(path, 0o700);
    }
}

/// Runs every case, and names those that fail.
async fn failures<C>(cases: Vec<C>, check: impl AsyncFn(&C)) -> Vec<C> {
    let run = async |case: C| {
        let outcome = AssertUnwindSafe(check(&case)).catch_unwind().await;
        outcome.err().map(|_| case)
    };
    let outcomes: Vec<_> =
        stream::iter(cases).map(run).buffer_unordered(HOSTS_AT_ONCE).collect().await;
    outcomes.into_iter().flatten().collect()
}

#[tokio::test]
async fn no_harm_to_a_stored_file_allows_more_or_loses_anything_in_silence() {
    use Harm::{Cut, Deleted, Edited, Emptied, Garbled, SavedAgain, Unreadable};
    let used = &Used::new().await;
    assert_eq!(used.kept["spentToday"], json!({ "gil": 1000 }));

    let at_rest = used.cases(&[Emptied, Cut, Garbled, Edited, Deleted, Unreadable]);
    // Windows lets nobody write to a locked file, and the player's own files are not the host's to keep.
    let mut under_a_host = used.cases(&[Cut, Edited, Deleted]);
    under_a_host.retain(|(row, _)| {
        !row.is_restored && !row.path.ends_with(".lock") && !row.path.ends_with(".ron")
    });
    let (mut failed, unrestored) = tokio::join!(
        failures(at_rest, async |(row, harm)| used.check_at_rest(row, *harm).await),
        failures(vec![Emptied, Garbled, Edited, Deleted], async |harm| used
            .check_restored(*harm)
            .await),
    );
    failed.extend(
        failures(under_a_host, async |(row, harm)| used.check_under_a_host(row, *harm).await).await,
    );
    let failed: Vec<_> = failed.iter().map(|(row, harm)| (row.path, harm)).collect();
    assert!(failed.is_empty() && unrestored.is_empty(), "{failed:?}; not restored: {unrestored:?}");

    let saved_again = used.copy();
    for (row, harm) in used.cases(&[SavedAgain]) {
        harm.apply(row, &saved_again.data_dir.join(used.path(row)));
    }
    let host = stop(saved_again.start().await).await.start().await;
    used.check(&host, &[], "all saved again").await;
    assert_eq!(host.launch.stderr(), "");
    printed(host.cli(&["audit", "verify"]).await, 0);

    let demo = Launch::new(&["demo", "--no-open"]).start().await;
    let of_samples = |file: &PathBuf| file.to_string_lossy().contains("plugin-");
    let in_demo = files_in(demo.data_dir()).into_iter().filter(|file| !of_samples(file));
    for file in files_in(&used.launch.data_dir).into_iter().chain(in_demo) {
        let name = file.to_string_lossy();
        let is_known = TABLE.iter().any(|row| Path::new(&used.path(row)) == file)
            || TESTED_ELSEWHERE.contains(&&*name);
        assert!(is_known || name.contains(".atomicwrite"), "{name} needs a row in the table");
    }
}
