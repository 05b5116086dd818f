//! A disk that takes nothing more, under a running host. Needs `prlimit` and `setpriv` (util-linux).

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use nix::sys::signal::{SIGKILL, SIGTERM};
use serde_json::json;
use tokio::process::Command;

use crate::damage::files_in;
use crate::harness::{Host, Launch, acting, assert_contains, wait_until};
use crate::operator::{Shop, printed};

/// From now on no file of the host's can grow past `bytes`. As on a full disk, a write that crosses
/// the limit is torn, and this holds for root too.
async fn limit_files(host: &Host, bytes: impl std::fmt::Display) {
    let (pid, limit) =
        (format!("--pid={}", host.process.id().unwrap()), format!("--fsize={bytes}:"));
    assert!(Command::new("prlimit").args([pid, limit]).status().await.unwrap().success());
}

fn set_writable(folder: &Path, is_writable: bool) {
    let write = if is_writable { 0o200 } else { 0 };
    for file in files_in(folder).iter().map(|file| folder.join(file)) {
        fs::set_permissions(&file, Permissions::from_mode(0o400 | write)).unwrap();
        fs::set_permissions(file.parent().unwrap(), Permissions::from_mode(0o500 | write)).unwrap();
    }
}

async fn unprivileged_host() -> Host {
    Launch::new(&["serve"]).unprivileged().start().await
}

/// Takes a host through an outage of its disk, which `set_out` begins and ends.
async fn outlasts(host: Host, fix: &str, set_out: impl AsyncFn(&Host, bool)) {
    let shop = Shop::on(host).await;
    let host = &shop.host;
    let slow = host.enabled_plugin("Slow", &[acting("slow_walk", &["move_character"])]).await;
    host.set("Slow", "move_character", "allow").await;
    let job = shop.start_job(json!([{ "tool": "shop_buy" }])).await;
    shop.job_becomes(&job, "completed").await;
    let walk = host.mcp().start_call("slow_walk", json!({}));
    let walking = slow.invoked().await;

    set_out(host, true).await;
    assert_contains(host.mcp().call("slow_walk", json!({})).await.error(), fix);
    assert_contains(&host.state().await["warnings"], "The audit log cannot be written");
    let walked = walking.call_id.clone();
    walking.finish(json!("there")).await;
    assert_eq!(walk.await.unwrap().ok()["result"], "there");
    let looked = shop.call("shop_look").await;
    let grant = json!({ "action": "set_capability", "plugin": "Slow", "capability": "chat_send", "mode": "allow" });
    host.try_act(grant.clone()).await.unwrap_err();
    let unstored = json!({ "name": "Unstored", "steps": [{ "tool": "shop_look" }] });
    host.mcp().call("start_job", unstored).await.error();
    printed(host.cli(&["audit", "verify"]).await, 0);

    set_out(host, false).await;
    wait_until("the warnings to go", async || host.state().await["warnings"] == json!([])).await;
    for call in [walked, looked] {
        assert!(host.audit().iter().any(|line| line["kind"] == "call" && line["callId"] == call));
    }
    // Had the refused walk reached the plugin, it would come first.
    let walk = host.mcp().start_call("slow_walk", json!({ "again": true }));
    let walking = slow.invoked().await;
    assert_eq!(walking.args["again"], true);
    walking.finish(json!("there")).await;
    walk.await.unwrap().ok();
    host.set("Shop", "spend_gil", "deny").await;

    let host = shop.host.kill().await.start().await;
    let state = host.state().await;
    assert_eq!(state["warnings"], json!([]));
    let jobs = state["jobs"].as_array().unwrap();
    assert_eq!(
        (jobs.len(), &jobs[0]["id"], &jobs[0]["state"]),
        (1, &json!(job), &json!("completed"))
    );
    let (_game, _plugin) = (host.game().await, host.plugin("Shop", &Shop::tools()).await);
    assert_contains(host.mcp().call("shop_buy", json!({})).await.error(), "Deny");
    assert_contains(printed(host.cli(&["audit", "verify"]).await, 0), "intact");
}

#[tokio::test]
async fn a_full_disk_refuses_acting_calls_loses_nothing_and_is_outlasted() {
    let set_full = async |host: &Host, is_full| {
        limit_files(host, if is_full { "9" } else { "unlimited" }).await
    };
    outlasts(Host::start().await, "free some disk space", set_full).await;
}

#[tokio::test]
async fn a_read_only_folder_refuses_acting_calls_loses_nothing_and_is_outlasted() {
    let set_read_only =
        async |host: &Host, is_read_only: bool| set_writable(host.data_dir(), !is_read_only);
    outlasts(unprivileged_host().await, "make xivmcp's data folder writable", set_read_only).await;
}

#[tokio::test]
async fn a_line_that_the_disk_tears_leaves_nothing_in_the_log() {
    let shop = Shop::start().await;
    shop.call("shop_buy").await;
    let log = shop.host.data_dir().join("audit.jsonl");
    let before = fs::read(&log).unwrap();
    limit_files(&shop.host, before.len() + 50).await;
    shop.host.mcp().call("shop_buy", json!({})).await.error();
    wait_until("the torn line to go", async || fs::read(&log).unwrap() == before).await;

    limit_files(&shop.host, "unlimited").await;
    shop.call("shop_buy").await;
    let calls = shop.host.audit().into_iter().filter(|line| line["kind"] == "call");
    assert_eq!(
        calls.map(|line| line["outcome"].clone()).collect::<Vec<_>>(),
        ["ok", "refused", "ok"]
    );
    printed(shop.host.cli(&["audit", "verify"]).await, 0);
}

#[tokio::test]
async fn a_step_that_ends_while_the_disk_is_full_keeps_its_result_and_never_runs_again() {
    let shop = Shop::start().await;
    let slow = shop.host.enabled_plugin("Slow", &[acting("slow_walk", &["move_character"])]).await;
    shop.host.set("Slow", "move_character", "allow").await;
    let job = shop.start_job(json!([{ "tool": "slow_walk" }, { "tool": "shop_buy" }])).await;
    let walking = slow.invoked().await;
    limit_files(&shop.host, 9).await;
    walking.finish(json!("there")).await;
    wait_until("a warning", async || shop.host.state().await["warnings"] != json!([])).await;

    limit_files(&shop.host, "unlimited").await;
    let path = format!("/api/jobs/{job}");
    let is_stored = async || {
        let step = shop.host.get(&path).await["job"]["steps"][0].take();
        step["state"] == "done" && shop.host.state().await["warnings"] == json!([])
    };
    wait_until("the step to be stored", is_stored).await;
    let host = shop.host.kill().await.start().await;
    let step = host.get(&path).await["job"]["steps"][0].take();
    assert_eq!(
        [&step["state"], &step["result"], &step["attempts"]],
        [&json!("done"), &json!("there"), &json!(1)]
    );
}

#[tokio::test]
async fn a_deny_that_was_never_stored_is_told_by_the_stop_and_stops_the_next_start() {
    let case = async |is_full: bool, signal| {
        let shop = Shop::on(unprivileged_host().await).await;
        match is_full {
            true => limit_files(&shop.host, 9).await,
            false => set_writable(shop.host.data_dir(), false),
        }
        let deny = json!({ "action": "set_capability", "plugin": "Shop", "capability": "spend_gil", "mode": "deny" });
        let cause = if is_full { "free some disk space" } else { "folder writable" };
        assert_contains(shop.host.try_act(deny).await.unwrap_err(), cause);
        let (status, launch) = shop.host.signal(signal).await;
        assert!(!status.success());
        // The limit on file size holds for the file that takes stderr too.
        if signal == SIGTERM && !is_full {
            assert_contains(launch.stderr(), "Stopped without the last changes to your decisions");
        }

        set_writable(&launch.data_dir, true);
        let host = launch.start().await.kill().await.start().await;
        let state = host.state().await;
        assert_eq!(state["stopped"], true);
        assert_contains(&state["warnings"], "A Deny or a limit that you set last may be lost");
        host.act(json!({ "action": "release" })).await;
        assert!(!host.state().await["warnings"].to_string().contains("A Deny"));
    };
    tokio::join!(case(true, SIGTERM), case(true, SIGKILL), case(false, SIGTERM));
}

#[tokio::test]
async fn stop_everything_overtakes_a_release_that_waits_for_a_disk_that_hangs() {
    let host = Host::start().await;
    let slow = host.enabled_plugin("Slow", &[crate::harness::reading("slow_scan")]).await;
    let _call = host.mcp().start_call("slow_scan", json!({}));
    slow.invoked().await.leave_pending().await;
    // The host reads a changed file before it replaces it, and reading a pipe lasts until its other end closes.
    host.act(json!({ "action": "set_tool", "tool": "get_position", "mode": "deny" })).await;
    let file = host.data_dir().join("decisions/host.json");
    let pipe = host.launch.root.path().join("pipe");
    assert!(Command::new("mkfifo").arg(&pipe).status().await.unwrap().success());
    fs::rename(pipe, &file).unwrap();

    let stop = async {
        let opened_by_host = tokio::task::spawn_blocking(|| fs::File::create(file).unwrap());
        let open_end = opened_by_host.await.unwrap();
        host.act(json!({ "action": "stop_all" })).await;
        slow.next("Cancel").await;
        let state = host.state().await;
        assert_eq!(state["stopped"], true);
        assert_contains(&state["warnings"], "has yet to store that");
        drop(open_end);
    };
    let (released, ()) = tokio::join!(host.try_act(json!({ "action": "release" })), stop);
    assert_contains(released.unwrap_err(), "pressed again");
    let is_stored = async || !host.state().await["warnings"].to_string().contains("has yet to");
    wait_until("the stop to be stored", is_stored).await;
    assert_eq!(host.kill().await.start().await.state().await["stopped"], true);
}

#[tokio::test]
async fn a_slow_write_at_a_stop_is_no_loss() {
    let host = Launch::new(&["serve", "--in-game"]).start().await;
    let [file, unsaved] = ["decisions/host.json", "unsaved"].map(|it| host.data_dir().join(it));
    let pipe = host.launch.root.path().join("pipe");
    assert!(Command::new("mkfifo").arg(&pipe).status().await.unwrap().success());
    fs::rename(pipe, &file).unwrap();
    let let_go = async {
        let opened_by_host = tokio::task::spawn_blocking(|| fs::File::create(file).unwrap());
        let _open_end = opened_by_host.await.unwrap();
        wait_until("the mark", async || fs::read(&unsaved).unwrap().starts_with(b"1")).await;
    };
    let ((status, launch), ()) = tokio::join!(host.ended(), let_go);
    assert!(status.success(), "{status}");
    assert_eq!(launch.start().await.state().await["warnings"], json!([]));
}
