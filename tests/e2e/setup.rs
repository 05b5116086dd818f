//! `xivmcp config check` and `xivmcp connect`.

use std::fs;

use serde_json::{Value, json};

use crate::harness::{Host, Launch, assert_contains, within};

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
async fn connect_writes_the_running_hosts_address_and_token_and_takes_them_out_again() {
    let host = Host::start().await;
    let file = host.launch.root.path().join("mcp.json");
    let connect = ["connect", "cursor", "--file", file.to_str().unwrap()];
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
}

#[tokio::test]
async fn an_app_can_be_set_up_before_the_hosts_first_start() {
    let launch = Launch::new(&["serve"]).config("(port: 38000)");
    let (_, settings, notice) = run(&launch, &["connect", "cursor", "--print"]).await;
    assert_contains(notice, "No host has run");
    assert_eq!(entry(&settings)["url"], "http://127.0.0.1:38000/mcp");
    assert_contains(settings, &launch.start().await.token());
}
