//! `xivmcp stdio`, between an app and a host that comes and goes.

use std::process::Stdio;

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{Child, ChildStdout};
use xivmcp_messages::limits::MESSAGE_BYTES;

use crate::harness::*;

struct App {
    era: Era,
    relay: Child,
    stdout: Lines<BufReader<ChildStdout>>,
    unread: Vec<Value>,
}

impl App {
    /// Gives the handshake's result too.
    async fn start(launch: &Launch, era: Era) -> (Self, Value) {
        let mut command = launch.command(&["stdio"]);
        command.env("RUST_LOG", "trace").stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut relay = command.spawn().unwrap();
        let stdout = BufReader::new(relay.stdout.take().unwrap()).lines();
        let mut app = Self { era, relay, stdout, unread: Vec::new() };
        let greeting = app.ask(era.handshake()).await;
        if era == Era::Modern {
            app.write(Era::subscription()).await;
            app.heard("notifications/subscriptions/acknowledged").await;
        }
        (app, greeting)
    }

    async fn write(&mut self, line: impl std::fmt::Display) {
        let stdin = self.relay.stdin.as_mut().unwrap();
        stdin.write_all(format!("{line}\n").as_bytes()).await.unwrap();
    }

    async fn take(&mut self, fits: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(index) = self.unread.iter().position(&fits) {
                return self.unread.remove(index);
            }
            let line = within("a line on stdout", self.stdout.next_line()).await.unwrap().unwrap();
            self.unread.push(serde_json::from_str(&line).unwrap());
        }
    }

    async fn heard(&mut self, method: &str) -> Value {
        self.take(|message| message["method"] == method).await
    }

    async fn result_of(&mut self, request: &Value) -> Value {
        self.take(|message| message["id"] == request["id"]).await["result"].take()
    }

    async fn ask(&mut self, request: Value) -> Value {
        self.write(&request).await;
        self.result_of(&request).await
    }

    async fn call(&mut self, tool: &str, args: Value) -> Value {
        self.ask(self.era.message("tools/call", json!({ "name": tool, "arguments": args }))).await
    }

    async fn lists(&mut self, tool: &str) -> bool {
        let listing = self.ask(self.era.message("tools/list", json!({}))).await;
        listing["tools"].as_array().unwrap().iter().any(|listed| listed["name"] == tool)
    }

    /// Starts a call that the plugin leaves pending. Gives the request and the call's id.
    async fn start_scan(&mut self, plugin: &Peer) -> (Value, String) {
        let params = json!({ "name": "slow_scan", "_meta": { "progressToken": 5 } });
        let request = self.era.message("tools/call", params);
        self.write(&request).await;
        (request, plugin.invoked().await.leave_pending().await)
    }
}

#[tokio::test]
async fn it_answers_before_the_host_runs_and_follows_it_through_a_restart() {
    for era in Era::BOTH {
        let launch = Launch::new(&["serve"]);
        let (mut app, greeting) = App::start(&launch, era).await;
        assert_contains(&greeting["instructions"], "did not run when this session began");
        assert!(app.lists("call_plugin_tool").await);
        let away = app.call("list_plugin_tools", json!({})).await;
        assert_eq!(away["isError"], true);
        assert_contains(&away["content"], "xivmcp serve");

        let host = launch.start().await;
        let _plugin = host.enabled_plugin("Echo", &[reading("echo_back")]).await;
        app.heard("notifications/tools/list_changed").await;
        assert!(app.lists("echo_back").await);

        let launch = host.kill().await;
        std::fs::remove_file(launch.data_dir.join("assistant.token")).unwrap();
        let host = launch.start().await;
        let _plugin = host.plugin("Echo", &[reading("echo_back")]).await.echo();
        let result = app.call("echo_back", Value::Null).await;
        assert_eq!(result["structuredContent"]["result"], json!({}), "{result}");
        assert_eq!(result["resultType"].is_string(), era == Era::Modern);
    }
}

#[tokio::test]
async fn arguments_in_a_string_and_a_name_that_fits_no_header_reach_the_host() {
    let host = Host::start().await;
    let _plugin = host.enabled_plugin("Echo", &[reading("echo_back")]).await.echo();
    let (mut app, _) = App::start(&host.launch, Era::Legacy).await;
    let result = app.call("echo_back", json!("{}")).await;
    assert_eq!(result["structuredContent"]["result"], json!({}), "{result}");
    assert_contains(&app.call("鉄\n", json!({})).await["content"], "list_plugin_tools");
}

#[tokio::test]
async fn progress_and_cancel_pass_through() {
    let host = Host::start().await;
    let plugin = host.enabled_plugin("Slow", &[reading("slow_scan")]).await;
    for era in Era::BOTH {
        let (mut app, _) = App::start(&host.launch, era).await;
        let (request, id) = app.start_scan(&plugin).await;
        plugin.ok("ReportProgress", json!({ "callId": id, "text": "halfway" })).await;
        let progress = app.heard("notifications/progress").await;
        assert_eq!(progress["params"]["progressToken"], 5);
        assert_contains(&progress["params"]["message"], "halfway");

        let params = json!({ "requestId": request["id"] });
        app.write(
            json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": params }),
        )
        .await;
        assert_eq!(plugin.next("Cancel").await["params"]["callId"], id);
    }
}

#[tokio::test]
async fn the_id_of_a_cancelled_request_can_be_used_in_the_very_next_line() {
    let host = Host::start().await;
    let slow = host.enabled_plugin("Slow", &[reading("slow_scan")]).await;
    let _echo = host.enabled_plugin("Echo", &[reading("echo_back")]).await.echo();
    for era in Era::BOTH {
        let (mut app, _) = App::start(&host.launch, era).await;
        let (scan, id) = app.start_scan(&slow).await;
        let params = json!({ "requestId": scan["id"] });
        let cancel =
            json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": params });
        let mut echo =
            era.message("tools/call", json!({ "name": "echo_back", "arguments": { "n": 1 } }));
        echo["id"] = scan["id"].clone();
        app.write(format!("{cancel}\n{echo}")).await;
        assert_eq!(app.result_of(&echo).await["structuredContent"]["result"], json!({ "n": 1 }));
        assert_eq!(slow.next("Cancel").await["params"]["callId"], id);
    }
}

#[tokio::test]
async fn a_call_whose_host_dies_is_answered_as_unknown() {
    let host = Host::start().await;
    let plugin = host.enabled_plugin("Slow", &[reading("slow_scan")]).await;
    let (mut app, _) = App::start(&host.launch, Era::Legacy).await;
    let (request, _) = app.start_scan(&plugin).await;
    let _folder = host.kill().await;
    assert_contains(&app.result_of(&request).await["content"], "unknown");
}

#[tokio::test]
async fn at_the_end_of_input_it_answers_what_it_can_cancels_the_rest_and_exits() {
    let host = Host::start().await;
    let plugin = host.enabled_plugin("Slow", &[reading("slow_scan")]).await;
    let (mut app, _) = App::start(&host.launch, Era::Modern).await;
    let (_, id) = app.start_scan(&plugin).await;
    let last = app.era.handshake();
    app.write(&last).await;
    assert!(within("the relay's end", app.relay.wait()).await.unwrap().success());
    assert!(app.result_of(&last).await.is_object());
    assert_eq!(plugin.next("Cancel").await["params"]["callId"], id);
}

#[tokio::test]
async fn a_bad_line_gets_an_error_and_the_relay_goes_on() {
    let launch = Launch::new(&[]);
    let (mut app, _) = App::start(&launch, Era::Legacy).await;
    for (line, words) in [
        ("{oops".into(), "-32700"),
        (r#"{"id":1}"#.into(), "-32600"),
        ("[".repeat(65), "64 levels"),
        ("x".repeat(MESSAGE_BYTES + 1), "1 MiB"),
    ] {
        app.write(line).await;
        assert_contains(app.take(|message| message["error"].is_object()).await, words);
    }
    assert!(app.lists("list_plugin_tools").await);
}

#[tokio::test]
async fn a_call_that_is_sent_again_acts_once_even_across_a_restart() {
    let host = Host::start().await;
    let plugin = host.enabled_plugin("Slow", &[reading("slow_scan")]).await;
    let (mut app, _) = App::start(&host.launch, Era::Legacy).await;
    let (request, id) = app.start_scan(&plugin).await;
    app.write(&request).await;
    app.ask(app.era.message("ping", json!({}))).await;
    plugin.ok("CompleteCall", json!({ "callId": id, "result": "once" })).await;
    let result = app.result_of(&request).await;
    assert_eq!(result["structuredContent"]["result"], "once");
    assert_eq!(app.result_of(&request).await, result);

    let (interrupted, _) = app.start_scan(&plugin).await;
    let host = host.kill().await.start().await;
    let _plugin = host.plugin("Slow", &[reading("slow_scan")]).await.echo();
    assert_contains(&app.result_of(&interrupted).await["content"], "unknown");
    assert_contains(&app.ask(interrupted).await["content"], "unknown");
    assert_eq!(app.ask(request).await, result);
}

#[tokio::test]
async fn a_batch_with_half_a_surrogate_pair_is_served_and_no_proxy_is_used() {
    let mut host = Host::start().await;
    let _plugin = host.enabled_plugin("Echo", &[reading("echo_back")]).await.echo();
    let proxy = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", proxy.local_addr().unwrap());
    for name in ["HTTP_PROXY", "http_proxy", "ALL_PROXY"] {
        host.launch.env.push((name.into(), address.clone()));
    }
    host.launch.env.extend(["NO_PROXY", "no_proxy"].map(|name| (name.into(), String::new())));

    let (mut app, _) = App::start(&host.launch, Era::Legacy).await;
    let params = json!({ "name": "echo_back", "arguments": { "text": "ore HALF" } });
    let batch = json!([app.era.message("tools/call", params), app.era.message("ping", json!({}))]);
    app.write(batch.to_string().replace("HALF", r"\ud83d")).await;
    let answers = app.take(Value::is_array).await;
    assert_eq!(answers.as_array().unwrap().len(), 2);
    assert_contains(answers, "ore \u{fffd}");

    proxy.set_nonblocking(true).unwrap();
    assert!(proxy.accept().is_err());
}
