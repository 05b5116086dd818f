//! The socket that plugins use, and what they may throw at it.

use futures_util::future::join_all;
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;
use xivmcp_messages::limits::{CONNECTED_PLUGINS, MESSAGE_BYTES, RESULT_BYTES};

use crate::harness::*;

fn request_of(bytes: usize, id: &str) -> String {
    let start = format!(r#"{{"jsonrpc":"2.0","id":"{id}","method":"GetStatus""#);
    format!("{start}{}}}\n", " ".repeat(bytes - start.len() - 1))
}

#[tokio::test]
async fn a_bad_line_gets_an_error_and_the_connection_goes_on() {
    let host = Host::start().await;
    let plugin = host.plugin("Clumsy", &[]).await;
    let deep = "[".repeat(65) + &"]".repeat(65) + "\n";
    for (line, words) in [
        (&b"{oops\n"[..], "not JSON"),
        (b"\"\xff\xfe\"\n", "UTF-8"),
        (b"\r\n\n[1]\r\n", "not a JSON object"),
        (deep.as_bytes(), "JSON"),
    ] {
        plugin.write(line).await;
        assert_contains(plugin.response(Value::Null).await.unwrap_err(), words);
        plugin.ok("GetStatus", json!({})).await;
    }
}

#[tokio::test]
async fn a_line_is_read_at_the_limit_and_refused_by_its_id_past_it() {
    let host = Host::start().await;
    let plugin = host.plugin("Wordy", &[]).await;
    for bytes in [MESSAGE_BYTES + 1, 5 * MESSAGE_BYTES] {
        plugin.write(request_of(bytes, "past")).await;
        assert_contains(plugin.response(json!("past")).await.unwrap_err(), "1 MiB");
        plugin.write(request_of(MESSAGE_BYTES, "at")).await;
        plugin.response(json!("at")).await.unwrap();
    }
}

#[tokio::test]
async fn long_and_short_lines_take_effect_in_order() {
    let host = Host::start().await;
    let plugin = host.plugin("Wordy", &[]).await;
    let mut tool = reading("wordy_look");
    tool["description"] = json!("Looks. ".repeat(100_000));
    let line = |id: u64, method: &str, params: &Value| json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params });
    let (long, short) = (line(100, "RegisterTool", &tool), line(101, "UnregisterAll", &json!([])));
    plugin.write(format!("\u{feff}{long}\n{short}\n")).await;
    assert_eq!(plugin.response(json!(101)).await.unwrap()["removed"], 1);
}

#[tokio::test]
async fn an_end_that_cannot_be_taken_fails_its_call_with_the_reason() {
    let host = Host::start().await;
    let plugin = host.enabled_plugin("Clumsy", &[reading("clumsy_look")]).await;
    let [large, overlong] =
        [RESULT_BYTES, MESSAGE_BYTES].map(|n| json!(vec![0; n / 2]).to_string());
    for (result, reason) in [("NaN", "NaN"), (large.as_str(), "256 KiB"), (&overlong, "1 MiB")] {
        let call = host.mcp().start_call("clumsy_look", json!({}));
        let id = plugin.invoked().await.leave_pending().await;
        let start = r#"{"jsonrpc":"2.0","id":"end","method":"CompleteCall","params":{"result""#;
        plugin.write(format!("{start}:{result},\"callId\":\"{id}\"}}}}\n")).await;
        assert_contains(plugin.response(json!("end")).await.unwrap_err(), reason);
        assert_contains(call.await.unwrap().error(), reason);
    }
}

#[tokio::test]
async fn nothing_is_served_before_hello_and_a_silent_peer_is_closed() {
    let host = Host::start().await;
    let (greeted, early, silent) =
        (host.plugin("Polite", &[]).await, host.connect().await, host.connect().await);
    assert_contains(early.request("GetStatus", json!({})).await.unwrap_err(), "Hello");
    assert_contains(silent.response(Value::Null).await.unwrap_err(), "No Hello");
    silent.closed().await;
    greeted.ok("GetStatus", json!({})).await;
}

#[tokio::test]
async fn plugins_and_connections_past_their_limits_are_told_so() {
    let host = Host::start().await;
    let mut plugins = Vec::new();
    for index in 0..CONNECTED_PLUGINS {
        plugins.push(host.plugin(&format!("Plugin{index}"), &[]).await);
    }
    let _game = host.game().await;
    let one_more = host.connect().await;
    let refusal = one_more.request("Hello", Peer::hello("OneMore")).await.unwrap_err();
    assert_contains(refusal, "256");

    let _silent = join_all((0..64).map(|_| host.socket())).await;
    assert_contains(one_more.response(Value::Null).await.unwrap_err(), "limit of 320");
    plugins[0].ok("GetStatus", json!({})).await;
}

#[tokio::test]
async fn a_peer_that_floods_and_never_reads_is_dropped_while_others_are_served() {
    let host = Host::start().await;
    let _honest = host.enabled_plugin("Echo", &[reading("echo_back")]).await.echo();
    let mut socket = host.socket().await;
    let hello =
        json!({ "jsonrpc": "2.0", "id": 0, "method": "Hello", "params": Peer::hello("Deaf") });
    socket.write_all(format!("{hello}\n").as_bytes()).await.unwrap();
    let flood = tokio::spawn(async move {
        let requests = request_of(64, "again").repeat(100);
        for _ in 0..100_000 {
            socket.write_all(requests.as_bytes()).await?;
        }
        std::io::Result::Ok(())
    });
    wait_until("the flooder to be dropped", async || {
        host.mcp().call("echo_back", json!({})).await.ok();
        flood.is_finished()
    })
    .await;
    flood.await.unwrap().unwrap_err();
}

#[tokio::test]
async fn a_plugins_calls_fail_and_its_tools_go_when_its_connection_ends() {
    let host = Host::start().await;
    let plugin = host.enabled_plugin("Frail", &[reading("frail_scan")]).await;
    let call = host.mcp().start_call("frail_scan", json!({}));
    plugin.invoked().await.leave_pending().await;
    drop(plugin);
    assert_contains(call.await.unwrap().error(), "Frail");
    let gone = async || !host.mcp().tools().await.contains(&"frail_scan".into());
    wait_until("the tool to go", gone).await;
}

#[cfg(any(target_os = "linux", windows))]
#[tokio::test]
async fn the_card_shows_the_peers_program() {
    let host = Host::start().await;
    let _plugin = host.plugin("Outside", &[reading("outside_look")]).await;
    let shown = host.card("Outside").await["program"].take();
    let shown = std::path::Path::new(shown.as_str().unwrap());
    assert_eq!(shown.file_name(), std::env::current_exe().unwrap().file_name());
}

#[tokio::test]
async fn the_socket_is_private_and_the_same_at_each_start_however_long_the_folders_path() {
    for folder in ["short".into(), "long-".repeat(30)] {
        let mut launch = Launch::new(&["serve"]);
        launch.data_dir.push(folder);
        let host = launch.start().await;
        let first = host.ipc.clone();
        let host = host.kill().await.start().await;
        assert_eq!(host.ipc, first);
        host.plugin("Far", &[]).await;
        #[cfg(unix)]
        {
            use std::os::unix::fs::PermissionsExt;
            let socket = std::path::Path::new(&first);
            let mode =
                |path: &std::path::Path| path.metadata().unwrap().permissions().mode() & 0o777;
            assert_eq!((mode(socket), mode(socket.parent().unwrap())), (0o600, 0o700));
            host.signal(nix::sys::signal::SIGTERM).await;
            assert!(!socket.exists());
        }
    }
}

#[cfg(unix)]
#[tokio::test]
async fn a_socket_that_is_deleted_comes_back_and_earlier_connections_go_on() {
    let host = Host::start().await;
    let earlier = host.plugin("Earlier", &[]).await;
    let folder = host.data_dir().join("ipc");
    for name in ["Later", "Latest"] {
        std::fs::remove_dir_all(&folder).unwrap();
        wait_until("the socket", async || folder.join("host.sock").exists()).await;
        host.plugin(name, &[]).await;
    }
    earlier.ok("GetStatus", json!({})).await;
}
