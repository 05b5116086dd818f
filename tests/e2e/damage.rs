//! Each file in the data folder, cut or damaged between two runs.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;

use crate::harness::{Launch, acting, assert_contains, wait_until};
use crate::operator::{Shop, findings, parsed, printed, run};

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

/// A folder with a plugin whose spending is denied, an audit log, traces and two jobs.
async fn used_folder() -> Launch {
    let shop = Shop::start().await;
    let _thief = shop.host.enabled_plugin("Thief", &[acting("thief_take", &["spend_gil"])]).await;
    shop.host.set("Thief", "spend_gil", "deny").await;
    for _ in 0..2 {
        let job = shop.start_job(json!([{ "tool": "shop_buy" }, { "tool": "shop_look" }])).await;
        shop.job_becomes(&job, "completed").await;
    }
    let traces = shop.host.data_dir().join("traces/trace.jsonl");
    wait_until("a trace", async || fs::metadata(&traces).is_ok_and(|file| file.len() > 0)).await;
    shop.host.kill().await
}

/// Starts a host on a copy of `used` with one file spoilt, and checks what holds whatever the file.
async fn survives(used: &Launch, file: &Path, spoilt: &[u8]) -> (Shop, String) {
    eprintln!("{} is spoilt", file.display());
    let launch = Launch::new(&["serve"]).config("(port: 0)");
    for name in files_in(&used.data_dir) {
        fs::create_dir_all(launch.data_dir.join(&name).parent().unwrap()).unwrap();
        fs::copy(used.data_dir.join(&name), launch.data_dir.join(&name)).unwrap();
    }
    fs::write(launch.data_dir.join(file), spoilt).unwrap();
    let report = run(&launch, &["doctor", "--json"]).await;
    let code = report.status.code().unwrap();
    let failures = findings(&parsed(report, code), "fail");
    assert_eq!(fs::read(launch.data_dir.join(file)).unwrap(), spoilt, "the doctor only looks");

    let shop = Shop::on(launch.start().await).await;
    let _thief = shop.host.plugin("Thief", &[acting("thief_take", &["spend_gil"])]).await.echo();
    shop.host.mcp().call("thief_take", json!({})).await.error();
    let call = shop.call("shop_buy").await;
    assert_contains(printed(shop.host.cli(&["trace", &call]).await, 0), "invoke");
    printed(shop.host.cli(&["audit", "verify"]).await, 0);
    let jobs = shop.host.state().await["jobs"].as_array().unwrap().len();
    assert!(jobs == 2 || (jobs == 1 && file.starts_with("jobs")), "{jobs} jobs are left");
    (shop, failures)
}

#[tokio::test]
async fn no_cut_file_stops_the_host_allows_a_denied_call_or_costs_more_than_itself() {
    let used = used_folder().await;
    for file in files_in(&used.data_dir) {
        let bytes = fs::read(used.data_dir.join(&file)).unwrap();
        for length in [0, bytes.len() / 2] {
            survives(&used, &file, &bytes[..length]).await;
        }
    }
}

#[tokio::test]
async fn a_damaged_file_is_named_by_the_doctor_and_set_aside_whole() {
    let used = used_folder().await;
    let mut set_aside = 0;
    for file in files_in(&used.data_dir) {
        let mut bytes = fs::read(used.data_dir.join(&file)).unwrap();
        let third = bytes.len() / 3;
        bytes.splice(third..third, *b"\0\xff\"}\0");
        let (shop, failures) = survives(&used, &file, &bytes).await;

        let extension = file.extension().unwrap_or_default();
        if extension == "lock" || file.starts_with("traces") || file == Path::new("host.json") {
            continue;
        }
        let (folder, name) = (shop.host.data_dir(), file.file_name().unwrap().to_str().unwrap());
        assert_contains(failures, name);
        let is_kept =
            |kept: &PathBuf| *kept != file && fs::read(folder.join(kept)).unwrap() == bytes;
        assert!(files_in(folder).iter().any(is_kept), "{name} was not kept");
        let warnings = &shop.host.state().await["warnings"];
        assert_contains(format!("{warnings} {}", shop.host.launch.stderr()), name);
        set_aside += 1;
    }
    assert!(set_aside >= 7, "two keys, two plugins, two jobs and the audit log");
}
