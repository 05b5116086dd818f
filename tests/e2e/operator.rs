//! The commands with which an operator sees what the host does.

use std::fs;
use std::process::{Output, Stdio};

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};

use crate::harness::{
    Host, Launch, Peer, acting, assert_contains, reading, wait_for, wait_until, within,
};

/// A host with the game linked and one honest plugin, which may spend gil.
pub struct Shop {
    pub host: Host,
    pub game: Peer,
    _plugin: Peer,
}

impl Shop {
    pub async fn start() -> Self {
        Self::on(Host::start().await).await
    }

    pub async fn on(host: Host) -> Self {
        let game = host.game().await;
        let plugin = host.enabled_plugin("Shop", &Self::tools()).await.echo();
        host.set("Shop", "spend_gil", "allow").await;
        Self { host, game, _plugin: plugin }
    }

    pub fn tools() -> [Value; 2] {
        [reading("shop_look"), acting("shop_buy", &["spend_gil"])]
    }

    /// Makes a call that goes well, and gives its id.
    pub async fn call(&self, tool: &str) -> String {
        let reply = self.host.mcp().call(tool, json!({ "item": "Potion" })).await;
        reply.ok()["callId"].as_str().unwrap().to_owned()
    }

    pub async fn start_job(&self, steps: Value) -> String {
        let job = json!({ "name": "Errands", "steps": steps });
        self.host.mcp().call("start_job", job).await.ok()["job"]["id"].as_str().unwrap().to_owned()
    }

    pub async fn job_becomes(&self, id: &str, state: &str) {
        let path = format!("/api/jobs/{id}");
        wait_for(state, async || {
            (self.host.get(&path).await["job"]["state"] == state).then_some(())
        })
        .await;
    }
}

#[track_caller]
pub fn printed(output: Output, code: i32) -> String {
    assert_eq!(output.status.code(), Some(code), "{output:?}");
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

/// Runs a command with no host's help, and with a home folder of its own.
pub async fn run(launch: &Launch, args: &[&str]) -> Output {
    let mut command = launch.command(args);
    let homes = ["HOME", "XDG_CONFIG_HOME", "CODEX_HOME", "COPILOT_HOME", "GEMINI_CLI_HOME"];
    for variable in homes.into_iter().chain(["CLAUDE_CONFIG_DIR", "OPENCODE_CONFIG_DIR"]) {
        command.env(variable, launch.root.path());
    }
    within("the command", command.output()).await.unwrap()
}

#[track_caller]
pub fn parsed(output: Output, code: i32) -> Value {
    serde_json::from_str(&printed(output, code)).unwrap()
}

/// The doctor's findings of one status, each as `check: message → fix`.
pub fn findings(report: &Value, status: &str) -> String {
    let checks =
        report["checks"].as_array().unwrap().iter().filter(|check| check["status"] == status);
    let text = |field: &Value| field.as_str().unwrap_or_default().to_owned();
    checks
        .map(|it| {
            format!("{}: {} → {}\n", text(&it["check"]), text(&it["message"]), text(&it["fix"]))
        })
        .collect()
}

#[tokio::test]
async fn audit_lists_and_filters_the_log_with_no_host_running() {
    let shop = Shop::start().await;
    let (looked, bought) = (shop.call("shop_look").await, shop.call("shop_buy").await);
    let launch = shop.host.kill().await;
    let stored = fs::read_to_string(launch.data_dir.join("audit.jsonl")).unwrap();
    assert_eq!(printed(run(&launch, &["audit", "--json"]).await, 0), stored);

    let cases: [(&[&str], Vec<&str>); 5] = [
        (&["--kind", "call"], vec![&looked, &bought]),
        (&["--kind", "call", "--plugin", "shop", "-n", "1"], vec![&bought]),
        (&["--tool", "shop_buy", "--kind", "intent"], vec![&bought]),
        (&["--call", &looked], vec![&looked]),
        (&["--flagged"], vec![]),
    ];
    for (filters, calls) in cases {
        let text = printed(run(&launch, &[&["audit"], filters].concat()).await, 0);
        let last_words: Vec<_> = text.lines().filter_map(|line| line.rsplit(' ').next()).collect();
        assert_eq!(last_words, calls, "{filters:?}");
    }
    let line = printed(run(&launch, &["audit", "--call", &looked]).await, 0);
    assert_contains(line, r#"Shop shop_look {"item":"Potion"} for assistant"#);
}

#[tokio::test]
async fn audit_follows_new_lines_until_its_reader_leaves() {
    let shop = Shop::start().await;
    let mut command = shop.host.launch.command(&["audit", "--follow", "--json", "--kind", "call"]);
    let mut follower = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(follower.stdout.take().unwrap()).lines();
    for _ in 0..3 {
        let call = shop.call("shop_look").await;
        assert_contains(within("the line", lines.next_line()).await.unwrap().unwrap(), &call);
    }
    drop(lines);
    wait_for("its end", async || {
        shop.call("shop_look").await;
        follower.try_wait().unwrap()
    })
    .await;
    assert_eq!(printed(follower.wait_with_output().await.unwrap(), 0), "");
}

#[tokio::test]
async fn verify_fails_and_names_the_line_that_was_edited() {
    let shop = Shop::start().await;
    shop.call("shop_buy").await;
    let intent = shop.host.audit().into_iter().find(|line| line["kind"] == "intent").unwrap();
    assert_contains(printed(shop.host.cli(&["audit", "verify"]).await, 0), "The chain is intact");
    let launch = shop.host.kill().await;
    let log = launch.data_dir.join("audit.jsonl");
    fs::write(&log, fs::read_to_string(&log).unwrap().replacen("Potion", "Elixir", 1)).unwrap();

    let seq = &intent["seq"];
    let verdict = printed(run(&launch, &["audit", "verify"]).await, 1);
    assert_contains(verdict, &format!("line {seq} (seq {seq}) of audit.jsonl was edited"));
    let report = parsed(run(&launch, &["audit", "verify", "--json"]).await, 1);
    assert_eq!([&report["ok"], &report["broken"]["seq"]], [&json!(false), seq]);
    assert_contains(
        findings(&parsed(run(&launch, &["doctor", "--json"]).await, 1), "fail"),
        "audit chain",
    );

    let (reader, closed) = std::io::pipe().unwrap();
    drop(reader);
    let status = launch.command(&["audit", "verify"]).stdout(closed).status().await.unwrap();
    assert_eq!(status.code(), Some(1));
}

#[tokio::test]
async fn a_call_that_a_kill_cut_short_is_closed_as_unknown() {
    let host = Host::start().await;
    let _game = host.game().await;
    let plugin = host.enabled_plugin("Shop", &Shop::tools()).await;
    let call = host.mcp().start_call("shop_buy", json!({}));
    host.answer("once").await;
    let id = plugin.invoked().await.leave_pending().await;
    call.abort();
    let host = host.kill().await.start().await;
    let ends: Vec<_> = host.audit().into_iter().filter(|line| line["kind"] == "call").collect();
    assert_eq!(ends.len(), 1);
    assert_eq!([&ends[0]["callId"], &ends[0]["outcome"]], [&id, "unknown"]);
}

#[tokio::test]
async fn trace_draws_a_calls_path_right_after_its_reply() {
    let shop = Shop::start().await;
    shop.host.set("Shop", "spend_gil", "ask").await;
    let (id, _) = tokio::join!(shop.call("shop_buy"), shop.host.answer("once"));
    let drawn = printed(shop.host.cli(&["trace", &id]).await, 0);
    assert_contains(&drawn, &format!("{id} shop_buy of Shop for assistant"));
    let stages: Vec<_> = drawn.lines().filter_map(|line| line.strip_prefix("├─ ")).collect();
    let stage = |name| stages.iter().position(|line| line.starts_with(name)).expect(&drawn);
    assert!(["admit", "ask", "intent", "invoke", "record"].map(stage).is_sorted(), "{drawn}");
    assert!(stages[stage("ask")].ends_with("approve"), "{drawn}");
    assert!(drawn.lines().any(|line| line.starts_with("└─") && line.ends_with("ok")), "{drawn}");

    let traced = parsed(shop.host.cli(&["trace", &id, "--json"]).await, 0);
    assert_eq!(traced["traces"][0]["call"], traced["audit"][0]["callId"]);
    assert_contains(printed(shop.host.cli(&["trace", "call-0"]).await, 1), "No call or job");
}

#[tokio::test]
async fn status_and_trace_show_where_a_call_waits() {
    let shop = Shop::start().await;
    let slow = shop.host.enabled_plugin("Slow", &[reading("slow_look")]).await;
    let _call = shop.host.mcp().start_call("slow_look", json!({}));
    let id = slow.invoked().await.leave_pending().await;

    let waits_in_invoke = async || {
        let drawn = printed(shop.host.cli(&["trace", &id]).await, 0);
        drawn.lines().any(|line| line.starts_with("├─ invoke") && line.contains('…'))
    };
    wait_until("the trace of the waiting call", waits_in_invoke).await;
    let tree = printed(shop.host.cli(&["status"]).await, 0);
    let words = |line: &str| line.split_whitespace().skip(1).collect::<Vec<_>>().join(" ");
    let rows: Vec<_> = tree.lines().map(words).collect();
    assert!(rows.contains(&"Slow running 0 restarts 1 call in flight enabled".into()), "{tree}");
    assert!(rows.iter().any(|row| row.starts_with("gate running")), "{tree}");
    let status = parsed(shop.host.cli(&["status", "--json"]).await, 0);
    assert_eq!(status["host"]["mcpUrl"], shop.host.mcp_url);
    assert_eq!(status["actors"], shop.host.state().await["actors"]);

    drop(shop.game);
    let is_unlinked = async || printed(shop.host.cli(&["status"]).await, 0).contains("not linked");
    wait_until("the link's end", is_unlinked).await;
}

#[tokio::test]
async fn jobs_lists_them_and_trace_draws_each_ones_calls() {
    let shop = Shop::start().await;
    assert_contains(printed(shop.host.cli(&["jobs"]).await, 0), "There are no jobs");
    let steps = json!([{ "tool": "shop_look", "args": { "n": 7 } }, { "tool": "shop_buy" }]);
    let id = shop.start_job(steps).await;
    shop.job_becomes(&id, "completed").await;

    let listed = printed(shop.host.cli(&["jobs"]).await, 0);
    assert_contains(listed, &format!("{id}  completed  2/2    assistant"));
    assert_contains(
        printed(shop.host.cli(&["jobs", &id]).await, 0),
        r#"s1  shop_look  done  {"n":7}"#,
    );
    assert_eq!(parsed(shop.host.cli(&["jobs", "--json"]).await, 0)["jobs"][0]["id"], id);
    assert_contains(printed(shop.host.cli(&["jobs", "../state"]).await, 1), "is not a job's id");
    wait_for("the job's traces", async || {
        let drawn = printed(shop.host.cli(&["trace", &id]).await, 0);
        let titles =
            [format!("{id} for assistant"), format!("shop_buy of Shop for assistant in {id}")];
        titles.iter().all(|title| drawn.contains(title)).then_some(())
    })
    .await;
}

#[tokio::test]
async fn jobs_draws_a_tree_with_its_rounds_and_the_branch_that_was_taken() {
    let shop = Shop::start().await;
    let look = |id| json!({ "id": id, "tool": "shop_look" });
    let branch = json!({ "if": "index > 5", "steps": [look("far")], "else": [look("near")] });
    let id = shop.start_job(json!([{ "repeat": { "times": 3 }, "steps": [branch] }])).await;
    shop.job_becomes(&id, "completed").await;

    let drawn = printed(shop.host.cli(&["jobs", &id]).await, 0);
    let squeezed = drawn.split_whitespace().collect::<Vec<_>>().join(" ");
    for part in [
        "done round 3 of 3 Repeats 3 times",
        "since “index > 5” was false └─ far shop_look skipped Otherwise └─ near shop_look done",
    ] {
        assert_contains(&squeezed, part);
    }
}

#[tokio::test]
async fn commands_say_what_is_missing_on_a_folder_that_no_host_has_used() {
    let launch = Launch::new(&[]);
    let cases: [(&[&str], _); 4] = [
        (&["status"], "No host runs"),
        (&["jobs"], "No host runs"),
        (&["audit"], "holds no audit log"),
        (&["audit", "verify"], "holds no audit log"),
    ];
    for (args, words) in cases {
        assert_contains(printed(run(&launch, args).await, 1), words);
    }
    assert_eq!(fs::read_dir(&launch.data_dir).unwrap().count(), 0);
}

// On Windows the apps' settings do not follow `HOME`, and the user's own must stay untouched.
#[cfg(unix)]
#[tokio::test]
async fn doctor_finds_nothing_wrong_until_an_apps_entry_is_stale() {
    let shop = Shop::start().await;
    let launch = &shop.host.launch;
    printed(run(launch, &["connect", "cursor"]).await, 0);
    let report = printed(run(launch, &["doctor"]).await, 0);
    assert!(report.ends_with("All is well.\n") && !report.contains(&shop.host.token()), "{report}");

    printed(run(launch, &["connect", "cursor", "--http"]).await, 0);
    printed(run(launch, &["connect", "windsurf", "--http"]).await, 0);
    let settings = launch.root.path().join(".cursor/mcp.json");
    fs::write(&settings, fs::read_to_string(&settings).unwrap().replace(&shop.host.token(), "old"))
        .unwrap();
    drop(shop.game);
    let warnings = wait_for("the link's end", async || {
        let warnings = findings(&parsed(run(launch, &["doctor", "--json"]).await, 0), "warn");
        warnings.contains("game link").then_some(warnings)
    });
    let warnings = warnings.await;
    assert_contains(&warnings, "token than this host's. → Run: xivmcp connect cursor --data-dir");
    assert_contains(&warnings, "starts before the app. → Run: xivmcp connect windsurf --data-dir");
}

#[tokio::test]
async fn doctor_names_a_taken_port_a_bad_config_and_a_bad_key_each_with_its_fix() {
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port();
    let launch = Host::start().await.kill().await.config(&format!("(port: {port})"));
    let failures = async |launch: &Launch| {
        findings(&parsed(run(launch, &["doctor", "--json"]).await, 1), "fail")
    };
    assert_contains(failures(&launch).await, &format!("port: Port {port} cannot be opened"));

    let launch = launch.config("(prot: 1)");
    fs::write(launch.data_dir.join("player.key"), "short").unwrap();
    let found = failures(&launch).await;
    assert_contains(&found, "→ Mend it, then run: xivmcp config check");
    assert_contains(&found, "player.key cannot be read");
    #[cfg(unix)]
    {
        let for_all = std::os::unix::fs::PermissionsExt::from_mode(0o644);
        fs::set_permissions(launch.data_dir.join("assistant.token"), for_all).unwrap();
        assert_contains(failures(&launch).await, "→ Run: chmod 600");
    }
}

#[tokio::test]
async fn completions_know_the_commands_in_each_shell() {
    let launch = Launch::new(&[]);
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let script = printed(run(&launch, &["completions", shell]).await, 0);
        assert!(["verify", "doctor", "follow"].iter().all(|word| script.contains(word)), "{shell}");
    }
}

#[tokio::test]
async fn no_command_minds_a_closed_stdout() {
    let shop = Shop::start().await;
    let id = shop.call("shop_look").await;
    let commands: [&[&str]; 6] = [
        &["audit"],
        &["audit", "verify"],
        &["trace", &id],
        &["status"],
        &["jobs"],
        &["completions", "zsh"],
    ];
    for args in commands {
        let (reader, closed) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = shop.host.launch.command(args);
        let child = command.stdout(closed).stderr(Stdio::piped()).spawn().unwrap();
        assert_eq!(printed(child.wait_with_output().await.unwrap(), 0), "", "{args:?}");
    }
}
