//! "Why has this job not moved?", as `jobs`, `trace` and `doctor` answer it.

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::harness::{Host, Launch, Peer, acting, assert_contains, wait_for, wait_until};
use crate::operator::{Shop, findings, parsed, printed, run};

/// A job whose first step is done, and whose second has reported progress and then gone silent.
struct Hung {
    shop: Shop,
    plugin: Peer,
    job: String,
    call: String,
}

impl Hung {
    async fn start() -> Self {
        let mut launch = Launch::new(&["serve"]);
        launch.env.push(("TZ".into(), "UTC".into()));
        let shop = Shop::on(launch.start().await).await;
        let plugin = shop.host.enabled_plugin("Mine", &[acting("mine_dig", &["game_ui"])]).await;
        let job = shop.start_job(json!([{ "tool": "shop_look" }, { "tool": "mine_dig" }])).await;
        shop.host.answer("once").await;
        let call = plugin.invoked().await.leave_pending().await;
        plugin.ok("ReportProgress", json!({ "callId": call, "text": "Dug 3 of 9" })).await;
        let hung = Self { shop, plugin, job, call };
        wait_until("the progress", async || hung.wait(&hung.job).await["progress"].is_string())
            .await;
        hung
    }

    async fn wait(&self, job: &str) -> Value {
        parsed(self.shop.host.cli(&["jobs", job, "--json"]).await, 0)["job"]["wait"].take()
    }

    /// The call's trace, once that shows it with its tool.
    async fn trace(&self) -> Value {
        wait_for("the open trace", async || {
            let traced = parsed(self.shop.host.cli(&["trace", &self.call, "--json"]).await, 0);
            (traced["unfinished"][0]["stage"] == "invoke").then_some(traced)
        })
        .await
    }
}

fn time(value: &Value) -> Timestamp {
    value.as_str().unwrap().parse().unwrap()
}

fn squeezed(text: String) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[tokio::test]
async fn jobs_says_what_a_job_waits_for_since_when_and_who_has_the_turn() {
    let hung = Hung::start().await;
    let Hung { shop, job, call, .. } = &hung;
    let wait = hung.wait(job).await;
    assert_eq!([&wait["for"], &wait["callId"], &wait["turnHolder"]], ["tool", call, job]);
    let since = time(&wait["since"]).strftime("%Y-%m-%d %H:%M:%S");
    let shown = squeezed(printed(shop.host.cli(&["jobs", job]).await, 0));
    for part in [
        &format!("Waits for its tool to end Since {since} (") as &str,
        "Step s2 mine_dig",
        "Dug 3 of 9 Turn held by this job",
        &format!("xivmcp trace {call}"),
    ] {
        assert_contains(&shown, part);
    }

    let behind = shop.start_job(json!([{ "tool": "shop_buy" }])).await;
    wait_until("its wait", async || hung.wait(&behind).await["for"] == "turn").await;
    let shown = squeezed(printed(shop.host.cli(&["jobs", &behind]).await, 0));
    assert_contains(shown, &format!("Turn held by {job} \"Errands\""));

    hung.plugin.ok("FailCall", json!({ "callId": call, "message": "The pick broke." })).await;
    shop.job_becomes(job, "pending").await;
    shop.job_becomes(&behind, "completed").await;
    assert_eq!(hung.wait(job).await["for"], "retry_or_skip");
    assert_eq!(hung.wait(&behind).await, Value::Null);
}

#[tokio::test]
async fn jobs_reads_the_journals_when_no_host_runs_and_changes_none() {
    let hung = Hung::start().await;
    let job = hung.job;
    let launch = hung.shop.host.kill().await;
    let journals = || {
        let files = std::fs::read_dir(launch.data_dir.join("jobs")).unwrap();
        files.map(|file| std::fs::read(file.unwrap().path()).unwrap()).collect::<Vec<_>>()
    };
    let before = journals();
    assert_contains(printed(run(&launch, &["jobs"]).await, 0), &format!("{job}  paused  1/2"));
    let stored = parsed(run(&launch, &["jobs", &job, "--json"]).await, 0);
    assert_eq!(stored["host"], "stopped");
    let shown = printed(run(&launch, &["jobs", &job]).await, 0);
    assert_contains(shown, "Start the host. Resume the job in the window.");
    assert_contains(printed(run(&launch, &["jobs", "job-0"]).await, 1), "No job job-0 is stored");
    let report = parsed(run(&launch, &["doctor", "--json"]).await, 0);
    assert_contains(findings(&report, "warn"), &format!("stalls: {job}"));
    assert_eq!(journals(), before);

    let live = launch.start().await.get(&format!("/api/jobs/{job}")).await;
    for field in ["/state", "/progress", "/steps/0/state", "/steps/1/state", "/wait/for"] {
        assert_eq!(stored["job"].pointer(field).unwrap(), live["job"].pointer(field).unwrap());
    }
}

#[tokio::test]
async fn trace_gives_a_hung_step_its_length_up_to_now_or_to_the_hosts_end() {
    let hung = Hung::start().await;
    hung.trace().await;
    let asked = Timestamp::now();
    let traced = hung.trace().await;
    let length = |traced: &Value| i128::from(traced["traces"][0]["durationUs"].as_u64().unwrap());
    let began = time(&traced["traces"][0]["time"]);
    assert!(length(&traced) >= asked.duration_since(began).as_micros(), "{traced}");
    let since = time(&traced["unfinished"][0]["since"]);
    let drawn = squeezed(printed(hung.shop.host.cli(&["trace", &hung.call]).await, 0));
    assert_contains(&drawn, &format!("invoke tool {}", since.strftime("%H:%M:%S%.3f")));
    assert_contains(&drawn, "so far It has been in the stage invoke since");

    let launch = hung.shop.host.kill().await;
    let killed = Timestamp::now();
    let host = launch.start().await;
    let traced = parsed(host.cli(&["trace", &hung.call, "--json"]).await, 0);
    assert!(length(&traced) <= killed.duration_since(began).as_micros(), "{traced}");
    assert_contains(printed(host.cli(&["trace", &hung.call]).await, 0), "until the host ended");
}

#[tokio::test]
async fn doctor_finds_a_silent_step_an_open_question_and_a_pending_job() {
    let hung = Hung::start().await;
    let Hung { shop, job, call, .. } = &hung;
    let stalls = async |patience: &str| {
        let args = ["doctor", "--json", "--stalled-after", patience];
        let warnings = findings(&parsed(run(&shop.host.launch, &args).await, 0), "warn");
        warnings.lines().filter(|line| line.starts_with("stalls")).collect::<String>()
    };
    assert_eq!(stalls("1h").await, "");
    let silent = stalls("1ms").await;
    assert_contains(&silent, &format!("{job} \"Errands\" has waited for its tool to end since"));
    assert_contains(&silent, "Dug 3 of 9");

    hung.plugin.ok("FailCall", json!({ "callId": call, "message": "The pick broke." })).await;
    shop.job_becomes(job, "pending").await;
    let _call = shop.host.mcp().start_call("mine_dig", json!({}));
    shop.host.question().await;
    let waiting = stalls("1h").await;
    assert_contains(&waiting, "A question about mine_dig for assistant has been unanswered since");
    assert_contains(&waiting, "→ Retry or skip the step");
}

#[tokio::test]
async fn doctor_checks_the_config_that_is_named_or_else_the_one_in_force() {
    let mut launch = Launch::new(&["serve", "--config"]).config("(prot: 1)");
    let [used, other] = ["used.ron", "other.ron"].map(|name| launch.root.path().join(name));
    std::fs::write(&used, "(settle_ms: 7)").unwrap();
    std::fs::write(&other, "(settle_ms: 8)").unwrap();
    launch.args.push(used.display().to_string());
    let host = launch.start().await;
    let report = parsed(run(&host.launch, &["doctor", "--json"]).await, 0);
    assert_contains(findings(&report, "ok"), "used.ron is valid");
    assert_contains(printed(host.cli(&["config", "check"]).await, 0), "settle_ms: 7");

    let named = ["doctor", "--json", "--config", other.to_str().unwrap()];
    let report = parsed(run(&host.launch, &named).await, 0);
    assert_contains(findings(&report, "warn"), "used.ron, not with");
    std::fs::write(&other, "(setle_ms: 8)").unwrap();
    let report = parsed(run(&host.launch, &named).await, 1);
    assert_contains(findings(&report, "fail"), "other.ron:1:2");
}

#[tokio::test]
async fn doctor_fails_on_a_game_that_is_linked_and_does_not_answer() {
    let host = Host::start().await;
    let game = host.connect().await;
    game.ok("Hello", json!({ "role": "game", "apiVersion": 2, "playerKey": host.player_key() }))
        .await;
    let report = parsed(run(&host.launch, &["doctor", "--json"]).await, 1);
    assert_contains(findings(&report, "fail"), "The game is linked, but did not answer");
}
