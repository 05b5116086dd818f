//! `xivmcp config check` and `xivmcp connect`.

use std::fs;
use std::io::Write;
use std::process::Stdio;

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::Command;

use crate::harness::{Era, Host, Launch, assert_contains, wait_for, wait_until, within};

/// The exit code, stdout and stderr of a command.
async fn run(launch: &Launch, args: &[&str]) -> (Option<i32>, String, String) {
    let output = within("the command", launch.command(args).output()).await.unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    (output.status.code(), stdout, stderr)
}

fn entry(settings: &str) -> Value {
    serde_json::from_str::<Value>(settings).unwrap()["mcpServers"]["ffxiv"].take()
}

#[tokio::test]
async fn config_check_prints_the_settings_or_the_error_that_the_manual_shows() {
    let manual = include_str!("../../docs/config.md");
    let example = manual.split("```ron").nth(1).unwrap().split("```").next().unwrap().trim();
    let launch = Launch::new(&[]).config(example);
    let (code, settings, _) = run(&launch, &["config", "check"]).await;
    assert_eq!(code, Some(0));
    assert_contains(&settings, "port: 38000,");
    assert_contains(&settings, "settle_ms: 1500,");

    let launch = launch.config(&example.replace("port", "prot"));
    let (code, settings, error) = run(&launch, &["config", "check"]).await;
    assert_eq!((code, settings.as_str()), (Some(1), ""));
    assert_contains(manual, error.split_once("config.ron").unwrap().1.trim_end());
}

#[tokio::test]
async fn config_check_takes_the_manuals_bridge_and_names_the_line_of_a_mistake() {
    let manual = include_str!("../../docs/bridges.md");
    let example = manual.split("```ron").nth(1).unwrap().split("```").next().unwrap().trim();
    let launch = Launch::new(&[]);
    let file = launch.root.path().join("busy.ron");
    let check = async |text: &str| {
        fs::write(&file, text).unwrap();
        run(&launch, &["config", "check", file.to_str().unwrap()]).await
    };
    let (code, card, _) = check(example).await;
    assert_eq!(code, Some(0));
    assert_contains(card, "MyArtisanBridge offers artisan_is_busy.");

    let (code, _, error) = check(&example.replace("Read", "Raed")).await;
    assert_eq!(code, Some(1));
    assert_contains(error, "busy.ron:6:19: \"Raed\" is not known here. Did you mean Read?");
}

#[tokio::test]
async fn connect_http_writes_the_running_hosts_address_and_token_and_takes_them_out_again() {
    let host = Host::start().await;
    let file = host.launch.root.path().join("mcp.json");
    let connect = ["connect", "cursor", "--http", "--file", file.to_str().unwrap()];
    let (code, report, _) = run(&host.launch, &connect).await;
    assert_eq!(code, Some(0));
    assert!(!report.contains(&host.token()));
    let headers = json!({"Authorization": format!("Bearer {}", host.token())});
    let written = || entry(&fs::read_to_string(&file).unwrap());
    assert_eq!(written(), json!({"url": host.mcp_url, "headers": headers}));

    run(&host.launch, &[&connect[..], &["--remove"]].concat()).await;
    assert_eq!(written(), Value::Null);

    fs::write(&file, "{").unwrap();
    let (code, _, error) = run(&host.launch, &connect).await;
    assert_eq!(code, Some(1));
    assert_contains(error, "was left alone");

    let (code, _, error) =
        run(&host.launch, &["connect", "claude-desktop", "--http", "--print"]).await;
    assert_eq!(code, Some(1));
    assert_contains(error, "Leave out --http");
}

#[tokio::test]
async fn an_app_can_be_set_up_before_the_hosts_first_start() {
    let launch = Launch::new(&["serve"]).config("(port: 38000)");
    let (_, settings, notice) = run(&launch, &["connect", "cursor", "--http", "--print"]).await;
    assert_contains(notice, "No host has run");
    assert_eq!(entry(&settings)["url"], "http://127.0.0.1:38000/mcp");
    assert_contains(settings, &launch.start().await.token());
}

#[tokio::test]
async fn the_relays_path_outlives_an_update_and_the_host_renews_it_while_it_runs() {
    // The plugin's folder, with another build than the host's.
    let launch = Launch::new(&["serve"]).config("(port: 0)");
    let current = std::path::Path::new(env!("CARGO_BIN_EXE_xivmcp"));
    let old = launch.root.path().join(current.file_name().unwrap());
    fs::copy(current, &old).unwrap();
    fs::File::options().append(true).open(&old).unwrap().write_all(b"old").unwrap();
    let mut connect = Command::new(&old);
    connect.args(["connect", "claude-desktop", "--print", "--data-dir"]).arg(&launch.data_dir);
    // Linux refuses to start it while another test's new process has yet to close the file.
    let output = wait_for("the old build", async || connect.output().await.ok()).await;
    let entry = entry(std::str::from_utf8(&output.stdout).unwrap());
    wait_until("the old build's removal", async || fs::remove_file(&old).is_ok()).await;

    let program = entry["command"].as_str().unwrap();
    let start_relay = || {
        let args = entry["args"].as_array().unwrap().iter().map(|arg| arg.as_str().unwrap());
        let mut relay = Command::new(program);
        relay.args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true);
        relay.spawn().unwrap()
    };
    let old_relay = start_relay();
    let _host = launch.start().await;
    let size = |path: &std::path::Path| fs::metadata(path).map(|file| file.len()).ok();
    wait_until("the new copy", async || size(program.as_ref()) == size(current)).await;

    for mut relay in [old_relay, start_relay()] {
        let request = Era::Modern.message("tools/call", json!({"name": "list_jobs"}));
        relay.stdin.as_mut().unwrap().write_all(format!("{request}\n").as_bytes()).await.unwrap();
        let mut lines = BufReader::new(relay.stdout.take().unwrap()).lines();
        assert_contains(
            within("an answer", lines.next_line()).await.unwrap().unwrap(),
            r#""jobs":[]"#,
        );
    }
}
