//! `xivmcp call`.

use std::process::Stdio;

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

use crate::harness::{Host, Launch, assert_contains, reading, within};
use crate::operator::{Shop, parsed, printed, run};

#[tokio::test]
async fn call_prints_the_result_and_takes_arguments_from_a_word_or_from_stdin() {
    let shop = Shop::start().await;
    let reply = parsed(shop.host.cli(&["call", "shop_look", r#"{"item":"鉄"}"#]).await, 0);
    assert_eq!([&reply["plugin"], &reply["result"]["item"]], ["Shop", "鉄"]);
    let line = shop.host.audit().into_iter().find(|line| line["callId"] == reply["callId"]);
    assert_eq!(line.unwrap()["asker"], "assistant");
    assert_contains(printed(shop.host.cli(&["call", "get_currencies"]).await, 0), "100000");

    let mut command = shop.host.launch.command(&["call", "shop_look", "-"]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all("\u{feff}{\"n\": 7}\r\n".as_bytes()).await.unwrap();
    let output = within("the call", child.wait_with_output()).await.unwrap();
    assert_eq!(parsed(output, 0)["result"], json!({ "n": 7 }));
}

#[tokio::test]
async fn call_exits_with_1_and_the_reason_and_gets_past_no_check() {
    let shop = Shop::start().await;
    shop.host.set("Shop", "spend_gil", "deny").await;
    let denied = shop.host.cli(&["call", "shop_buy"]).await;
    assert_contains(&serde_json::from_slice::<Value>(&denied.stdout).unwrap()["error"], "Deny");
    assert_contains(printed(denied, 1), "xivmcp: ");
    assert_contains(printed(shop.host.cli(&["call", "shop_lok"]).await, 1), "shop_lok");
    let unquoted = shop.host.cli(&["call", "shop_look", "{item:Potion}"]).await;
    assert_contains(printed(unquoted, 1), "The arguments are not JSON");
    assert_contains(printed(run(&Launch::new(&[]), &["call", "wait"]).await, 1), "No host runs");

    shop.host.set("Shop", "spend_gil", "ask").await;
    let (declined, _) =
        tokio::join!(shop.host.cli(&["call", "shop_buy"]), shop.host.answer("decline"));
    assert_contains(printed(declined, 1), "declined");
}

#[tokio::test]
async fn call_names_the_job_that_a_slow_call_goes_on_as() {
    let host = Host::with_config("(handover_after_secs: 1)").await;
    let plugin = host.enabled_plugin("Slow", &[reading("slow_look")]).await;
    let leave_pending = async { plugin.invoked().await.leave_pending().await };
    let (output, _) = tokio::join!(host.cli(&["call", "slow_look"]), leave_pending);
    let reply: Value = serde_json::from_slice(&output.stdout).unwrap();
    let job = reply["job"]["id"].as_str().unwrap();
    assert_contains(printed(output, 0), &format!("To follow it, run: xivmcp jobs {job}"));
}

#[tokio::test]
async fn call_shows_progress_and_its_end_cancels_the_tool() {
    let host = Host::start().await;
    let plugin = host.enabled_plugin("Slow", &[reading("slow_look")]).await;
    let mut child =
        host.launch.command(&["call", "slow_look"]).stderr(Stdio::piped()).spawn().unwrap();
    let call = plugin.invoked().await.leave_pending().await;
    plugin.ok("ReportProgress", json!({ "callId": call, "text": "Half way" })).await;
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
    while !within("the progress", lines.next_line()).await.unwrap().unwrap().contains("Half way") {}
    child.kill().await.unwrap();
    assert_eq!(plugin.next("Cancel").await["params"]["callId"], call);
}
