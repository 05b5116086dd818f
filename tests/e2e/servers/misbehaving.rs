//! A server that is slow, dies, floods or writes noise harms only itself, and its card says so.

use super::*;

/// `Mock` as given, beside a server that behaves.
async fn beside_a_good_one(arguments: &[&str]) -> Host {
    let entries = [entry("Mock", arguments, ALL_READ), entry("Good", &[LEGACY], ALL_READ)];
    let host = launch(&entries).start().await;
    host.enable_server("Good", MOCK_TOOLS).await;
    host
}

async fn assert_the_good_one_works(host: &Host) {
    assert_eq!(host.result("good_get_echo", json!({})).await["tool"], "getEcho");
    assert_eq!(host.card("Good").await["notes"].as_array().unwrap().len(), 1);
}

#[tokio::test]
async fn a_slow_start_and_a_slow_call_are_on_their_cards() {
    let host = beside_a_good_one(&[LEGACY, "mute"]).await;
    let call = host.mcp().start_call("good_hang", json!({}));
    host.note("Mock", "slow to list its tools").await;
    host.note("Good", "A call of good_hang is slow").await;
    for command in ["status", "doctor"] {
        let printed = crate::operator::run(&host.launch, &[command]).await.stdout;
        assert_contains(String::from_utf8_lossy(&printed), "Mock: It is slow");
    }
    call.abort();
    wait_until("the note to go", async || host.card("Good").await["notes"][1].is_null()).await;
    assert_the_good_one_works(&host).await;
}

#[tokio::test]
async fn a_server_that_dies_fails_its_call_and_starts_again_until_it_is_suspended() {
    let host = beside_a_good_one(&[LEGACY]).await;
    host.enable_server("Mock", MOCK_TOOLS).await;
    let starts = || {
        let heard = fs::read_to_string(host.data_dir().join("heard.jsonl")).unwrap();
        heard.matches("notifications/initialized").count()
    };
    for death in 0..5 {
        wait_until("the next start", async || starts() == 2 + death).await;
        host.offered("Mock", MOCK_TOOLS).await;
        host.mcp().call("mock_die", json!({})).await.error();
    }
    wait_until("the suspension", async || host.card("Mock").await["state"] == "suspended").await;
    let note =
        host.note("Mock", "Its program ended (exit status: 3). Its last output: no luck").await;
    assert_eq!(note["problem"], true);
    assert_the_good_one_works(&host).await;

    host.act(json!({"action": "lift_suspension", "plugin": "Mock"})).await;
    host.offered("Mock", MOCK_TOOLS).await;
    host.result("mock_get_echo", json!({})).await;
}

#[tokio::test]
async fn a_flood_is_read_slowly_and_delays_nobody_else() {
    let host = beside_a_good_one(&[LEGACY]).await;
    host.enable_server("Mock", MOCK_TOOLS).await;
    let call = host.mcp().start_call("mock_flood", json!({}));
    host.note("Mock", "It floods").await;
    assert_the_good_one_works(&host).await;
    call.abort();
    wait_until("the call's end", async || host.card("Mock").await["callsInFlight"] == 0).await;
}

#[tokio::test]
async fn noise_is_skipped_and_an_answer_over_the_limit_costs_one_call() {
    let host = host_with(&[LEGACY, "noisy"], ALL_READ).await;
    host.note("Mock", r#"no MCP messages, such as "Server ready!""#).await;
    assert_contains(host.mcp().call("mock_huge", json!({})).await.error(), "limit of 1 MiB");
    assert_eq!(host.result("mock_get_echo", json!({})).await["tool"], "getEcho");
}

#[tokio::test]
async fn a_list_without_end_is_cut() {
    let host = host_with(&[LEGACY, "endless"], ALL_READ).await;
    host.note("Mock", "has no end").await;
}

#[tokio::test]
async fn a_tool_that_cannot_be_offered_costs_only_itself() {
    let host = host_with(&[LEGACY], ALL_READ).await;
    let _holder = host.plugin("Other", &[reading("mock_taken")]).await;
    let remote = json!({"type": "object", "properties": {"a": {"$ref": "elsewhere.json"}}});
    host.set_tools(&json!([
        tool("getPrice"),
        tool("get_price"),
        tool("get_price"),
        {"name": "bare"},
        {"name": "remote", "inputSchema": remote},
        {"name": "getEcho", "inputSchema": "none"},
        {"description": "No name."},
        tool("taken"),
    ]));
    host.result("mock_change", json!({})).await;
    for why in [
        r#""remote" is not offered: inputSchema has a $ref"#,
        r#""getEcho" is not offered: inputSchema is not an object schema"#,
        r#""taken" is not offered: Another plugin holds the name mock_taken"#,
        r#"A second tool named "get_price""#,
        "A tool without a name",
    ] {
        host.note("Mock", why).await;
    }
    let names = host.offered("Mock", 3).await;
    host.enable("Mock").await;
    for (name, original) in names.iter().zip(["bare", "get_price", "getPrice"]) {
        assert_eq!(host.result(name, json!({})).await["tool"], original);
    }
}
