//! MCP servers under `servers` in the config, played by `mock.py`.

mod http;
mod misbehaving;

use std::fs;

use serde_json::{Value, json};

use crate::harness::*;

const MOCK: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/e2e/servers/mock.py");
const LEGACY: &str = "2025-11-25";
const MODERN: &str = "2026-07-28";
const MOCK_TOOLS: usize = 10;
const ALL_READ: &str = r#"read_only: ["*"]"#;

/// An entry that starts the mock with these arguments.
fn entry(plugin: &str, arguments: &[&str], more: &str) -> String {
    let command = [&["python3", MOCK], arguments].concat();
    format!("(plugin: {plugin:?}, command: {command:?}, {more})")
}

fn launch(entries: &[String]) -> Launch {
    Launch::new(&["serve"]).config(&config(entries))
}

fn config(entries: &[String]) -> String {
    format!("(servers: [\n{}\n])", entries.join(",\n"))
}

/// A host with the mock as `Mock`, enabled.
async fn host_with(arguments: &[&str], more: &str) -> Host {
    let host = launch(&[entry("Mock", arguments, more)]).start().await;
    host.enable_server("Mock", MOCK_TOOLS).await;
    host
}

impl Host {
    /// Waits until the server offers that many tools, and gives their names.
    async fn offered(&self, plugin: &str, count: usize) -> Vec<String> {
        wait_for("the server's tools", async || {
            let card = self.card(plugin).await;
            let names = card["tools"].as_array()?.iter().map(|tool| tool["name"].as_str());
            let names: Vec<_> = names.flatten().map(str::to_owned).collect();
            (card["connected"] == true && names.len() == count).then_some(names)
        })
        .await
    }

    async fn enable_server(&self, plugin: &str, count: usize) {
        self.offered(plugin, count).await;
        self.enable(plugin).await;
    }

    /// Waits for a note with these words on the card, and gives it.
    async fn note(&self, plugin: &str, words: &str) -> Value {
        wait_for(&format!("a note with {words:?}"), async || {
            let card = self.card(plugin).await;
            let has_words = |note: &&Value| note["text"].as_str().unwrap().contains(words);
            card["notes"].as_array()?.iter().find(has_words).cloned()
        })
        .await
    }

    /// Waits until the mock has got a message of this method, and gives the last.
    async fn heard(&self, method: &str) -> Value {
        wait_for(method, async || {
            let heard = fs::read_to_string(self.data_dir().join("heard.jsonl")).ok()?;
            let mut heard = heard.lines().rev().flat_map(serde_json::from_str::<Value>);
            heard.find(|message| message["method"] == method)
        })
        .await
    }

    async fn result(&self, tool: &str, args: Value) -> Value {
        self.mcp().call(tool, args).await.ok()["result"].take()
    }

    /// Has the mock list these tools from now on.
    fn set_tools(&self, tools: &Value) {
        let [new, file] = ["tools.new", "tools.json"].map(|name| self.data_dir().join(name));
        fs::write(&new, tools.to_string()).unwrap();
        fs::rename(new, file).unwrap();
    }

    /// The progress of `mock_hang` reaches a job's log, and the job's cancel ends the call.
    async fn follow_and_cancel_a_call(&self) {
        let job = json!({"name": "Hang", "steps": [{"tool": "mock_hang"}]});
        let id = json!({"id": self.job_from("start_job", job).await["id"]});
        let job = async || self.job_from("get_job", id.clone()).await;
        wait_until("progress", async || job().await["log"].to_string().contains("1 of 3")).await;
        self.mcp().call("cancel_job", id.clone()).await.ok();
        wait_until("the call's end", async || self.card("Mock").await["callsInFlight"] == 0).await;
    }

    async fn job_from(&self, job_tool: &str, args: Value) -> Value {
        self.mcp().call(job_tool, args).await.ok()["job"].take()
    }

    /// A tool that goes is gone, and one that comes needs consent.
    async fn change_the_tools(&self) {
        self.set_tools(&json!([tool("change"), tool("getNew")]));
        // Over HTTP, the host may have seen the change already.
        self.mcp().call("mock_change", json!({})).await;
        wait_until("the new tool", async || self.card("Mock").await["state"] == "awaiting_consent")
            .await;
        assert_eq!(self.offered("Mock", 2).await, ["mock_change", "mock_get_new"]);
        self.enable("Mock").await;
        assert_eq!(self.result("mock_get_new", json!({})).await["tool"], "getNew");
    }
}

fn tool(name: &str) -> Value {
    json!({"name": name, "description": "A tool.", "inputSchema": {"type": "object"}})
}

#[tokio::test]
async fn a_server_of_any_era_is_a_plugin_that_needs_consent() {
    for version in ["2024-11-05", "2025-03-26", "2025-06-18", LEGACY, MODERN] {
        let host = launch(&[entry("Mock", &[version], ALL_READ)]).start().await;
        host.offered("Mock", MOCK_TOOLS).await;
        assert_contains(host.mcp().call("mock_get_echo", json!({})).await.error(), "enable");
        host.enable("Mock").await;
        let reply = host.mcp().call("mock_get_echo", json!({"n": 7})).await.ok();
        assert_eq!(reply["result"], json!({"tool": "getEcho", "n": 7}), "{version}");
        assert_eq!(reply["plugin"], "Mock");
        let notes = host.card("Mock").await["notes"].take();
        assert_eq!((notes.as_array().unwrap().len(), &notes[0]["problem"]), (1, &json!(false)));
    }
}

#[tokio::test]
async fn the_config_decides_what_a_tool_may_do_and_the_game_is_watched() {
    let rights = r#"read_only: ["get*"], tools: {"buy*": ["spend_gil"], "*Ore": ["move_items"], "Sell*": ["trade_items"]}"#;
    let host = host_with(&[LEGACY], rights).await;
    let card = host.card("Mock").await;
    let capabilities = |name: &str| {
        let mut tools = card["tools"].as_array().unwrap().iter();
        tools.find(|tool| tool["name"] == name).unwrap()["capabilities"].clone()
    };
    assert_eq!(capabilities("mock_get_echo"), json!(["read_game"]));
    assert_eq!(capabilities("mock_buy_ore"), json!(["move_items", "spend_gil"]));
    assert_eq!(capabilities("mock_hang"), json!(["network"]));
    host.note("Mock", r#""Sell*" in config.ron matches none"#).await;

    let game = host.game().await;
    let declined = host.mcp().start_call("mock_buy_ore", json!({}));
    host.answer("decline").await;
    declined.await.unwrap().error();
    let call = host.mcp().start_call("mock_hang", json!({}));
    host.answer("once").await;
    assert_eq!(host.heard("tools/call").await["params"]["name"], "hang");
    game.notify("State", json!({"gil": 1})).await;
    game.ok("Plugins", json!({"installed": []})).await;
    call.abort();
    wait_until("the suspension", async || host.card("Mock").await["state"] == "suspended").await;
    assert!(
        host.audit().iter().any(|line| line["kind"] == "intent" && line["tool"] == "mock_hang")
    );
}

#[tokio::test]
async fn progress_cancelling_and_changed_tools_work_in_both_eras() {
    for version in [LEGACY, MODERN] {
        let host = host_with(&[version], ALL_READ).await;
        host.follow_and_cancel_a_call().await;
        let cancelled = host.heard("notifications/cancelled").await;
        assert_eq!(cancelled["params"]["requestId"], host.heard("tools/call").await["id"]);
        host.change_the_tools().await;
    }
}

#[tokio::test]
async fn what_a_server_asks_of_its_client_is_declined() {
    let host = host_with(&[LEGACY], ALL_READ).await;
    assert_eq!(host.heard("initialize").await["params"]["capabilities"], json!({}));
    assert_eq!(host.result("mock_ask", json!({})).await, json!([true, true, true]));
    let host = host_with(&[MODERN], ALL_READ).await;
    assert_contains(host.mcp().call("mock_ask", json!({})).await.error(), "xivmcp declines");
}

#[tokio::test]
async fn a_server_gets_its_env_and_no_key_and_its_secrets_are_never_repeated() {
    let more = format!(r#"env: {{"TOKEN": "open-sesame"}}, {ALL_READ}"#);
    let mut launch = launch(&[entry("Mock", &[LEGACY], &more)]);
    launch.env.push(("XIVMCP_SECRET".into(), "that of a host's own parent".into()));
    let host = launch.start().await;
    host.enable_server("Mock", MOCK_TOOLS).await;
    let env = host.result("mock_get_env", json!({})).await;
    assert_eq!(env["TOKEN"], "open-sesame");
    for key in ["XIVMCP_SECRET", &host.player_key(), &host.token(), &host.ipc] {
        assert!(!env.to_string().contains(key), "{key}");
    }

    assert_contains(host.mcp().call("mock_fail", json!({})).await.error(), "bad token [secret]");
    host.mcp().call("mock_die", json!({})).await.error();
    host.note("Mock", "no luck with [secret]").await;
    let checked = host.cli(&["config", "check"]).await.stdout;
    assert_contains(String::from_utf8_lossy(&checked), r#""TOKEN": "[secret]""#);
    let launch = host.signal(nix::sys::signal::SIGTERM).await.1;
    let logs = ["audit.jsonl", "traces/trace.jsonl"].map(|file| launch.data_dir.join(file));
    let logs = logs.map(|file| fs::read_to_string(file).unwrap()).concat() + &launch.stderr();
    assert!(logs.contains("no luck") && !logs.contains("open-sesame"));
}

#[tokio::test]
async fn another_command_does_not_inherit_the_consent_and_another_token_does() {
    let restart = async |host: Host, version, token: &str| {
        let entry = entry("Mock", &[version], &format!(r#"env: {{"TOKEN": "{token}"}}"#));
        host.kill().await.config(&config(&[entry])).start().await
    };
    let mistyped = launch(&[r#"(plugin: "Mock", command: ["./pyton"])"#.into()]).start().await;
    mistyped.note("Mock", "could not be started").await;
    let host = restart(mistyped, LEGACY, "one").await;
    host.enable_server("Mock", MOCK_TOOLS).await;

    let host = restart(host, LEGACY, "two").await;
    host.offered("Mock", MOCK_TOOLS).await;
    assert_eq!(host.card("Mock").await["state"], "enabled");

    let host = restart(host, MODERN, "two").await;
    host.note("Mock", "change of its command or url").await;
    assert_eq!(host.card("Mock").await["connected"], false);
    host.act(json!({"action": "forget", "plugin": "Mock"})).await;
    host.offered("Mock", MOCK_TOOLS).await;
    assert_eq!(host.card("Mock").await["state"], "undecided");
}

#[tokio::test]
async fn a_bad_entry_is_refused_with_its_line_and_the_rest_go_on() {
    let bad = r#"(plugin: "Bad", comand: ["x"])"#.to_owned();
    let host = launch(&[bad, entry("Mock", &[LEGACY], "")]).start().await;
    host.offered("Mock", MOCK_TOOLS).await;
    let mistake = r#"config.ron:2:17: "comand" is not a key. Did you mean command?"#;
    assert_contains(host.state().await["warnings"][0].as_str().unwrap(), mistake);
    let checked = host.cli(&["config", "check"]).await;
    assert_eq!(checked.status.code(), Some(1));
    assert_contains(String::from_utf8_lossy(&checked.stderr), mistake);
}
