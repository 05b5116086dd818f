//! Starting the host, failing to, and stopping it.

use std::fs;
use std::process::Stdio;

use serde_json::json;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Command;

use crate::harness::*;

/// The one line with which a start fails.
async fn failure(command: &mut Command) -> String {
    let output = within("the failure", command.output()).await.unwrap();
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert_eq!((output.status.code(), stderr.lines().count()), (Some(1), 1), "{stderr}");
    assert_eq!(output.stdout, b"");
    stderr
}

#[tokio::test]
async fn the_ready_line_names_what_listens_and_the_keys_are_private_and_last() {
    let host = Host::start().await;
    assert_eq!(host.mcp_url, format!("{}mcp", host.window_url));
    assert_eq!(host.ready["dataDir"], json!(host.data_dir()));
    #[cfg(unix)]
    for file in ["assistant.token", "player.key"] {
        let metadata = host.data_dir().join(file).metadata().unwrap();
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&metadata) & 0o777, 0o600);
    }
    let keys = (host.token(), host.player_key());
    assert_ne!(keys.0, keys.1);
    let host = host.kill().await.start().await;
    assert_eq!((host.token(), host.player_key()), keys);
}

#[tokio::test]
async fn a_person_is_told_how_to_connect_and_sees_no_key() {
    let launch = Launch::new(&[]);
    let mut host =
        launch.command(&["serve", "--port", "0"]).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(host.stdout.take().unwrap()).lines();
    let mut greeting = String::new();
    while !greeting.contains("Plugins:") {
        greeting += &within("the greeting", lines.next_line()).await.unwrap().unwrap();
    }
    assert_contains(&greeting, "xivmcp connect APP --data-dir");
    for file in ["assistant.token", "player.key"] {
        assert!(!greeting.contains(fs::read_to_string(launch.data_dir.join(file)).unwrap().trim()));
    }
}

#[tokio::test]
async fn a_damaged_key_is_set_aside_and_opens_nothing() {
    let launch = Launch::new(&["serve"]);
    fs::write(launch.data_dir.join("player.key"), "short\n").unwrap();
    let host = launch.start().await;
    let response = host.http.get(host.url("/api/state")).bearer_auth("short").send().await.unwrap();
    assert_eq!(response.status(), 401);
    assert_eq!(fs::read(host.data_dir().join("player.key.damaged")).unwrap(), b"short\n");
    host.state().await;
}

#[tokio::test]
async fn a_second_host_on_one_folder_is_refused_and_the_first_is_still_found() {
    let host = Host::start().await;
    let line = failure(&mut host.launch.command(&["serve", "--port", "0"])).await;
    assert_contains(line, &format!("Another host (process {})", host.process.id().unwrap()));
    host.plugin("Still", &[]).await;
    let data_dir = xivmcp::data_dir::DataDir::choose(Some(host.data_dir().into())).unwrap();
    assert_eq!(data_dir.running_host().unwrap().addresses.mcp_url, host.mcp_url);
    let _folder = host.kill().await;
    assert_eq!(data_dir.running_host(), None);
}

#[tokio::test]
async fn a_taken_port_stops_the_start_with_the_fix() {
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port();
    let launch = Launch::new(&[]).config(&format!("(port: {port})"));
    let line = failure(&mut launch.command(&["serve"])).await;
    assert_contains(&line, &format!("Port {port} is in use"));
    assert_contains(&line, "--port");
}

#[tokio::test]
async fn a_bad_config_stops_the_start_with_the_fix() {
    let launch = Launch::new(&[]).config("(\n  prot: 0,\n)");
    let line = failure(&mut launch.command(&["serve", "--port", "0"])).await;
    assert_contains(&line, "config.ron");
    assert_contains(&line, "prot");
}

#[tokio::test]
async fn an_unwritable_folder_stops_the_start_with_the_fix() {
    // Permissions would not stop root, but nobody can make a folder inside a file.
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut command = xivmcp();
    command.args(["serve", "--port", "0", "--data-dir"]).arg(file.path().join("data"));
    let line = failure(&mut command).await;
    assert_contains(&line, "cannot be written");
    assert_contains(&line, "--data-dir");
}

#[cfg(unix)]
#[tokio::test]
async fn a_signal_tells_plugins_answers_calls_and_completes_the_log() {
    use nix::sys::signal::{SIGINT, SIGTERM};
    for signal in [SIGINT, SIGTERM] {
        let host = Host::start().await;
        let plugin = host.enabled_plugin("Slow", &[reading("slow_scan")]).await;
        let _stream = host.mcp().listen().await;
        let call = host.mcp().start_call("slow_scan", json!({}));
        let id = plugin.invoked().await.leave_pending().await;

        let (status, launch) = host.signal(signal).await;
        assert!(status.success(), "{status}");
        plugin.next("Disposing").await;
        call.await.unwrap().error();
        assert_contains(fs::read_to_string(launch.data_dir.join("audit.jsonl")).unwrap(), &id);
        assert!(!launch.data_dir.join("host.json").exists());
    }
}

#[tokio::test]
async fn in_the_game_the_browser_cannot_grant_and_the_host_stops_when_stdin_closes() {
    let host = Launch::new(&["serve", "--in-game"]).start().await;
    let plugin = host.plugin("Echo", &[reading("echo_back")]).await;
    let shown = host.card("Echo").await["shown"].take();
    let enable = json!({ "action": "enable", "plugin": "Echo", "shown": shown });
    assert_contains(host.try_act(enable).await.unwrap_err(), "game");
    host.act(json!({ "action": "stop_all" })).await;

    assert!(host.ended().await.0.success());
    plugin.next("Disposing").await;
}

#[tokio::test]
async fn no_key_reaches_a_log_at_the_most_verbose_level() {
    let mut launch = Launch::new(&["serve"]);
    launch.env.push(("RUST_LOG".into(), "trace,rmcp=trace".into()));
    let host = launch.start().await;
    let _game = host.game().await;
    let _plugin = host.enabled_plugin("Echo", &[reading("echo_back")]).await.echo();
    // A listing goes through rmcp, and a call does not.
    host.mcp().tools().await;
    host.mcp().call("echo_back", json!({})).await.ok();
    let secrets = [host.token(), host.player_key(), "the test secret of Echo".into()];
    wait_until("the call in the log", async || host.launch.stderr().contains("call ended")).await;
    let stderr = host.launch.stderr();
    assert_contains(&stderr, "received request");
    assert!(!secrets.iter().any(|secret| stderr.contains(secret)));
}
