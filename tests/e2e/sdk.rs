//! The Rust plugin crate, against the real host.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio_util::task::AbortOnDropHandle;
use xivmcp_plugin::{
    Call, Capability, Cost, Dependency, Error, JobPlan, JobState, Mode, NoArgs, OnError, Plugin,
    PluginState, Repeat, Step, StepState, Tool, ToolResult, Would,
};

use crate::harness::{Host, assert_contains, wait_for, within};

#[path = "../../host/sdk/rust/examples/dice.rs"]
#[expect(dead_code, reason = "its main is not run")]
mod dice;

struct Running {
    sdk: xivmcp_plugin::Host,
    task: AbortOnDropHandle<Error>,
}

/// Finds the host through `host.json`, and keeps its secret beside the data folder.
fn run(host: &Host, plugin: Plugin) -> Running {
    let secret = host.launch.root.path().join("plugin.secret");
    let plugin = plugin.data_dir(host.data_dir()).secret_file(secret);
    Running { sdk: plugin.host(), task: AbortOnDropHandle::new(tokio::spawn(plugin.run())) }
}

async fn enabled(host: &Host, tools: impl IntoIterator<Item = Tool>) -> Running {
    let running = run(host, tools.into_iter().fold(Plugin::new("Kit", "1.2.3"), Plugin::tool));
    within("the registration", running.sdk.until_connected()).await;
    host.enable("Kit").await;
    running
}

#[derive(Deserialize, JsonSchema)]
struct Echo {
    /// What comes back.
    text: String,
    times: Option<usize>,
}

fn echo() -> Tool {
    Tool::read_only("kit_echo", "Echoes.", |Echo { text, times }, _| async move {
        Ok(text.repeat(times.unwrap_or(1)))
    })
}

/// A tool that runs until it is cancelled, and the news of its start and its end.
fn endless() -> (Tool, mpsc::UnboundedReceiver<&'static str>) {
    let (tell, told) = mpsc::unbounded_channel();
    let tool = Tool::read_only("kit_endless", "Waits.", move |NoArgs {}, call: Call| {
        let tell = tell.clone();
        async move {
            tell.send("started")?;
            let outcome = call.sleep(Duration::from_secs(3600)).await;
            tell.send("tidied up")?;
            Ok(outcome?)
        }
    });
    (tool, told)
}

#[tokio::test]
async fn the_example_works_once_the_player_enables_it() {
    let host = Host::start().await;
    let dice = run(&host, dice::plugin());
    within("the registration", dice.sdk.until_connected()).await;
    assert_eq!(dice.sdk.status().await.unwrap().state, PluginState::Undecided);
    assert_eq!(dice.sdk.permission(Capability::ReadGame).await, Ok(Mode::Deny));

    let (status, ()) =
        tokio::join!(within("consent", dice.sdk.until_enabled()), host.enable("Dice"));
    assert_eq!(status.unwrap().tools[0].mode, Mode::Allow);
    let roll = host.mcp().call("dice_roll", json!({ "sides": "6" })).await.ok();
    assert!((1..=6).contains(&roll["result"]["rolled"].as_u64().unwrap()), "{roll}");
    assert_contains(host.mcp().call("dice_roll", json!({ "sides": 0 })).await.error(), "sides");
}

#[tokio::test]
async fn the_arguments_type_is_the_schema() {
    let host = Host::start().await;
    let _kit = enabled(&host, [echo()]).await;
    let schema = host.card("Kit").await["tools"][0]["schema"].take();
    assert_eq!(schema["required"], json!(["text"]));
    assert_eq!(
        schema["properties"]["text"],
        json!({ "type": "string", "description": "What comes back." })
    );
}

#[tokio::test]
async fn a_panic_an_error_or_an_unsendable_result_fails_that_call_alone() {
    async fn crash(NoArgs {}: NoArgs, _: Call) -> ToolResult<()> {
        panic!("out of ore")
    }
    async fn fail(NoArgs {}: NoArgs, _: Call) -> ToolResult<()> {
        Err("No pickaxe. Equip one.".into())
    }
    async fn deep(NoArgs {}: NoArgs, _: Call) -> ToolResult<Value> {
        Ok((0..63).fold(Value::Null, |inner, _| json!([inner])))
    }
    let host = Host::start().await;
    let tools = [
        Tool::read_only("kit_crash", "Panics.", crash),
        Tool::read_only("kit_fail", "Fails.", fail),
        Tool::read_only("kit_deep", "Nests.", deep),
        echo(),
    ];
    let _kit = enabled(&host, tools).await;
    for (tool, args, cause) in [
        ("kit_crash", json!({}), "kit_crash crashed (out of ore)"),
        ("kit_fail", json!({}), "No pickaxe. Equip one."),
        ("kit_deep", json!({}), "62 levels"),
        ("kit_echo", json!({ "text": "x", "times": 2_000_000 }), "256 KiB"),
    ] {
        assert_contains(host.mcp().call(tool, args).await.error(), cause);
    }
    assert_eq!(host.mcp().call("kit_echo", json!({ "text": "鉄\n" })).await.ok()["result"], "鉄\n");
}

#[tokio::test]
async fn a_slow_handler_goes_on_as_a_long_running_call_with_progress() {
    async fn slow(NoArgs {}: NoArgs, call: Call) -> ToolResult<&'static str> {
        call.progress("halfway");
        // Longer than the host waits for the answer to Invoke.
        call.sleep(Duration::from_secs(11)).await?;
        Ok("done")
    }
    let host = Host::start().await;
    let Running { sdk, task: _task } =
        enabled(&host, [Tool::read_only("kit_slow", "Waits.", slow), echo()]).await;
    let steps = [
        Step::new("kit_slow", json!({})).id("slow"),
        Step::new("kit_echo", json!({ "text": "{{slow}}", "times": 2 })),
    ];
    let job = sdk.start_job("Slowly", &steps).await.unwrap();
    let job = within("the job", sdk.until_job_stops(&job.id)).await.unwrap();
    assert_eq!((job.state, &job.steps[1].result), (JobState::Completed, &json!("donedone")));
    assert_contains(job.log.join("\n"), "halfway");
}

#[tokio::test]
async fn a_job_loops_branches_retries_and_tidies_up_after_a_dry_run_that_starts_nothing() {
    let host = Host::start().await;
    let Running { sdk, task: _task } = enabled(&host, [echo(), endless().0]).await;
    let say = |id, text| Step::new("kit_echo", json!({ "text": text })).id(id);
    let stuck = Step::new("kit_endless", json!({})).id("stuck").timeout(Duration::from_millis(200));
    let steps = [
        say("each", "{{item}}").repeat(Repeat::for_each(["a", "b"]).max(5)),
        say("until", "n{{index}}").repeat(Repeat::until("until == 'n2'")),
        stuck.retry(1, Duration::ZERO).on_error(OnError::Continue),
        Step::group([say("yes", "yes")])
            .id("branch")
            .only_if("not failed('stuck')")
            .otherwise([say("no", "{{each}}{{index}}").repeat(Repeat::times(2))]),
    ];
    let plan = JobPlan::new("Adapts", steps).finally([say("last", "bye")]);

    let dry_run = sdk.dry_run(&plan).await.unwrap();
    let runs: Vec<_> = dry_run.steps.iter().map(|step| step.max_runs).collect();
    assert_eq!((dry_run.refusal, runs), (None, vec![5, 100, 2, 1, 2, 1]));
    assert_eq!((dry_run.steps[0].would, sdk.jobs().await), (Would::Run, Ok(Vec::new())));

    let id = sdk.start_plan(&plan).await.unwrap().id;
    let job = within("the job", sdk.until_job_stops(&id)).await.unwrap();
    assert_eq!(job.state, JobState::Completed, "{job:?}");
    let step = |id| job.step(id).unwrap();
    assert_eq!(step("until").round.map(|round| (round.number, round.of)), Some((3, None)));
    assert_eq!((step("stuck").state, step("stuck").attempts), (StepState::Failed, 2));
    assert_eq!(
        (step("branch").condition_was, step("yes").state),
        (Some(false), StepState::Skipped)
    );
    assert_eq!((&step("no").result, &step("last").result), (&json!("b1"), &json!("bye")));
}

#[tokio::test]
async fn pausing_and_cancelling_a_job_reach_the_handler() {
    let host = Host::start().await;
    let (tool, mut told) = endless();
    let Running { sdk, task: _task } = enabled(&host, [tool]).await;
    let mut hear = async |news| assert_eq!(within(news, told.recv()).await, Some(news));
    let id = sdk.start_job("Forever", &[Step::new("kit_endless", json!({}))]).await.unwrap().id;
    hear("started").await;
    assert_eq!(sdk.pause_job(&id).await.unwrap().state, JobState::Paused);
    hear("tidied up").await;
    sdk.resume_job(&id).await.unwrap();
    hear("started").await;
    sdk.cancel_job(&id).await.unwrap();
    hear("tidied up").await;
    assert_eq!(sdk.jobs().await.unwrap()[0].state, JobState::Cancelled);
    assert!(matches!(sdk.job("job-0").await, Err(Error::Refused(_))));
}

#[tokio::test]
async fn after_the_host_is_killed_its_calls_are_cancelled_and_it_registers_again() {
    let host = Host::start().await;
    let (tool, mut told) = endless();
    let kit = enabled(&host, [tool, echo()]).await;
    kit.sdk.start_job("Forever", &[Step::new("kit_endless", json!({}))]).await.unwrap();
    within("the call", told.recv()).await;

    let launch = host.kill().await;
    assert_eq!(within("the cancel", told.recv()).await, Some("tidied up"));
    assert_eq!(kit.sdk.status().await, Err(Error::Disconnected));
    let host = launch.start().await;
    within("the reconnect", kit.sdk.until_enabled()).await.unwrap();
    assert_eq!(host.mcp().call("kit_echo", json!({ "text": "back" })).await.ok()["result"], "back");
}

#[tokio::test]
async fn it_is_known_again_by_the_secret_that_it_keeps_and_by_no_other() {
    let host = Host::start().await;
    drop(enabled(&host, [echo()]).await);
    let impostor = Plugin::new("Kit", "1").ipc(&host.ipc).secret("another secret entirely");
    assert_contains(within("the refusal", impostor.run()).await, "known by another secret");
    let again = run(&host, Plugin::new("Kit", "1").tool(echo()));
    assert!(within("consent", again.sdk.until_enabled()).await.unwrap().can_run);
}

#[tokio::test]
async fn a_tool_that_the_host_refuses_ends_run_with_the_reason() {
    let host = Host::start().await;
    let tool = Tool::acting("kit_vague", "Acts.", &[], |NoArgs {}, _| async { Ok(()) });
    let running = run(&host, Plugin::new("Kit", "1").tool(tool));
    assert_contains(within("the refusal", running.task).await.unwrap(), "no acting capability");
}

#[tokio::test]
async fn tools_come_and_go_while_it_runs_and_declared_ones_have_a_state() {
    let host = Host::start().await;
    let other =
        Dependency::from_plugin("other_tool", "Other", "https://example.com/repo.json", "1.0");
    let kit =
        run(&host, Plugin::new("Kit", "1").uses(Dependency::built_in("sell_item")).uses(other));
    within("the registration", kit.sdk.until_connected()).await;
    kit.sdk.add_tool(echo()).await.unwrap();
    let taken = Tool::read_only("get_position", "Mine.", |NoArgs {}, _| async { Ok(()) });
    assert_contains(kit.sdk.add_tool(taken).await.unwrap_err(), "own tools");

    let status = kit.sdk.status().await.unwrap();
    let states: Vec<_> = status.dependencies.iter().map(|it| it.state.as_str()).collect();
    assert_eq!((status.tools.len(), states), (1, vec!["ok", "plugin_missing"]));
    kit.sdk.remove_tool("kit_echo").await.unwrap();
    assert_eq!(kit.sdk.status().await.unwrap().tools, []);
}

#[test]
fn it_knows_every_capability_of_the_host() {
    for capability in xivmcp_messages::capability::Capabilities::all() {
        assert_eq!(json!(Capability::deserialize(json!(capability)).unwrap()), capability.id());
    }
}

#[tokio::test]
async fn a_stated_cost_is_checked_against_the_players_limits() {
    use Capability::{SpendCurrency, SpendGil, TradeItems};
    async fn ask(NoArgs {}: NoArgs, call: Call) -> ToolResult<()> {
        for (capability, cost, expected) in [
            (SpendGil, Cost::gil(900), Ok(())),
            (SpendGil, Cost::gil(1100), Err(Error::Declined)),
            (SpendCurrency, Cost::currency("MGP", 90).and_items([5111]), Ok(())),
            (SpendCurrency, Cost::currency("29", 110), Err(Error::Declined)),
            (TradeItems, Cost::items([5111]), Ok(())),
            (TradeItems, Cost::items([5111, 1675]), Err(Error::Declined)),
        ] {
            let answer = call.approve_cost(capability, "Go ahead?", cost.clone()).await;
            assert_eq!(answer, expected, "{cost:?}");
        }
        Ok(())
    }
    let host = Host::demo().await;
    let capabilities = [SpendGil, SpendCurrency, TradeItems];
    let _kit = enabled(&host, [Tool::acting("kit_ask", "Asks.", &capabilities, ask)]).await;
    for capability in capabilities {
        let allow = json!({ "action": "set_capability", "plugin": "Kit", "capability": capability, "mode": "allow" });
        host.act(allow).await;
    }
    let limits = json!({ "action": "set_limits", "gilFloor": 99_000, "dailyCaps": { "29": 100 }, "protectedItems": [1675] });
    host.act(limits).await;
    assert_eq!(host.mcp().call("kit_ask", json!({})).await.ok()["result"], Value::Null);
}

#[tokio::test]
async fn a_held_plugin_sees_that_and_can_wait_for_the_answer() {
    let host = Host::demo().await;
    let (tool, mut told) = endless();
    let Running { sdk, task: _task } = enabled(&host, [tool]).await;
    sdk.start_job("Forever", &[Step::new("kit_endless", json!({}))]).await.unwrap();
    within("the call", told.recv()).await;
    host.play(json!({ "deed": "spend", "gil": 5, "byHand": true })).await;
    let status = wait_for("the hold", async || sdk.status().await.ok().filter(|it| it.held)).await;
    assert_eq!((status.state, status.can_run), (PluginState::Enabled, false));

    let (status, _) = tokio::join!(within("the answer", sdk.until_enabled()), host.answer("me"));
    assert!(!status.unwrap().held);
}
