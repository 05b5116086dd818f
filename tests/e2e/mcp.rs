//! MCP over HTTP, as real apps use and misuse it.

use futures_util::future::join_all;
use reqwest::Method;
use serde_json::{Value, json};
use xivmcp_messages::limits::MESSAGE_BYTES;

use crate::harness::*;

const LIST_CHANGED: &str = "notifications/tools/list_changed";

fn call_of(tool: &str, era: Era, mut params: Value) -> Value {
    params["name"] = json!(tool);
    era.message("tools/call", params)
}

#[tokio::test]
async fn a_plugins_tool_is_hidden_then_announced_then_called_in_both_eras() {
    for era in Era::BOTH {
        let host = Host::start().await;
        let _plugin = host.plugin("Echo", &[reading("echo_back")]).await.echo();
        let mcp = host.mcp_in(era).await;
        assert!(!mcp.tools().await.contains(&"echo_back".into()));
        mcp.call("echo_back", json!({})).await.error();

        let mut changes = mcp.listen().await;
        host.enable("Echo").await;
        assert_eq!(changes.next().await.unwrap()["method"], LIST_CHANGED);
        assert!(mcp.tools().await.contains(&"echo_back".into()));

        let reply = mcp.call("echo_back", json!({ "word": "鉄鉱" })).await;
        assert_contains(&reply.0["content"][0]["text"], "鉄鉱");
        let structured = reply.ok();
        assert_eq!(structured["plugin"], "Echo");
        assert_eq!(structured["result"], json!({ "word": "鉄鉱" }));
    }
}

#[tokio::test]
async fn every_version_with_a_handshake_is_agreed_to_by_ffxiv() {
    let host = Host::start().await;
    for version in ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"] {
        let mut hello = Era::Legacy.handshake();
        hello["params"]["protocolVersion"] = json!(version);
        let request = host.http.post(&host.mcp_url).bearer_auth(host.token()).json(&hello);
        let response = request.header("accept", "application/json, text/event-stream").send();
        let agreed = Messages::of(response.await.unwrap()).result().await;
        assert_eq!(agreed["protocolVersion"], version);
        assert_eq!(agreed["serverInfo"]["name"], "ffxiv");
        assert_eq!(agreed["capabilities"]["tools"]["listChanged"], true);
    }
}

#[tokio::test]
async fn absent_null_and_stringified_arguments_reach_the_tool() {
    let host = Host::start().await;
    let _plugin = host.enabled_plugin("Echo", &[reading("echo_back")]).await.echo();
    for era in Era::BOTH {
        let mcp = host.mcp_in(era).await;
        for (params, args) in [
            (json!({}), json!({})),
            (json!({ "arguments": null }), json!({})),
            (json!({ "arguments": "{\"a\":1}" }), json!({ "a": 1 })),
        ] {
            let result = mcp.send(&call_of("echo_back", era, params)).await.result().await;
            assert_eq!(result["structuredContent"]["result"], args, "{result}");
        }
        mcp.call("echo_back", json!([1])).await.error();
    }
}

#[tokio::test]
async fn progress_comes_before_the_result_when_the_request_has_a_token() {
    let host = Host::start().await;
    let plugin = host.enabled_plugin("Slow", &[reading("slow_scan")]).await;
    for era in Era::BOTH {
        let mcp = host.mcp_in(era).await;
        let call = call_of("slow_scan", era, json!({ "_meta": { "progressToken": "mine" } }));
        let (mut messages, id) = tokio::join!(mcp.send(&call), async {
            let id = plugin.invoked().await.leave_pending().await;
            plugin.ok("ReportProgress", json!({ "callId": id, "text": "halfway" })).await;
            id
        });
        let progress = messages.next().await.unwrap();
        assert_eq!(progress["params"]["progressToken"], "mine");
        assert_contains(&progress["params"]["message"], "halfway");
        plugin.ok("CompleteCall", json!({ "callId": id, "result": 7 })).await;
        assert_eq!(messages.result().await["structuredContent"]["result"], 7);
    }
}

#[tokio::test]
async fn a_legacy_app_cancels_by_notification() {
    let host = Host::start().await;
    let plugin = host.enabled_plugin("Slow", &[reading("slow_scan")]).await;
    let mcp = host.mcp_in(Era::Legacy).await;
    let call = call_of("slow_scan", Era::Legacy, json!({}));
    let _reply = tokio::spawn(mcp.post(&call).send());
    let id = plugin.invoked().await.leave_pending().await;

    let params = json!({ "requestId": call["id"] });
    let cancel = json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": params });
    assert_eq!(mcp.post(&cancel).send().await.unwrap().status(), 202);
    assert_eq!(plugin.next("Cancel").await["params"]["callId"], id);
}

#[tokio::test]
async fn a_dropped_connection_cancels_a_modern_call() {
    let host = Host::start().await;
    let plugin = host.enabled_plugin("Slow", &[reading("slow_scan")]).await;
    let call = host.mcp().start_call("slow_scan", json!({}));
    let id = plugin.invoked().await.leave_pending().await;
    call.abort();
    assert_eq!(plugin.next("Cancel").await["params"]["callId"], id);
}

#[tokio::test]
async fn a_legacy_call_outlives_its_connection_and_becomes_a_job() {
    let host = Host::with_config("(handover_after_secs: 2)").await;
    let plugin = host.enabled_plugin("Slow", &[reading("slow_scan")]).await;
    let call = host.mcp_in(Era::Legacy).await.start_call("slow_scan", json!({}));
    plugin.invoked().await.leave_pending().await;
    call.abort();
    wait_until("the job", async || host.state().await["jobs"][0]["state"] == "running").await;
}

#[tokio::test]
async fn a_session_from_before_a_restart_works_and_hears_that_the_list_may_differ() {
    let host = Host::start().await;
    let mut mcp = host.mcp_in(Era::Legacy).await;
    assert!(mcp.session.is_some());
    let host = host.kill().await.start().await;
    mcp.url.clone_from(&host.mcp_url);
    mcp.call("list_plugin_tools", json!({})).await.ok();
    assert_eq!(mcp.listen().await.next().await.unwrap()["method"], LIST_CHANGED);
}

#[tokio::test]
async fn a_change_between_the_handshake_and_the_stream_is_not_missed() {
    let host = Host::start().await;
    let mcp = host.mcp_in(Era::Legacy).await;
    let _plugin = host.enabled_plugin("Echo", &[reading("echo_back")]).await;
    assert_eq!(mcp.listen().await.next().await.unwrap()["method"], LIST_CHANGED);
}

#[tokio::test]
async fn streams_that_nobody_reads_push_out_the_oldest_and_disturb_no_call() {
    for era in Era::BOTH {
        let host = Host::start().await;
        let mcp = host.mcp_in(era).await;
        let mut oldest = mcp.listen().await;
        let _unread = join_all((0..63).map(|_| mcp.listen())).await;
        let mut newest = mcp.listen().await;
        while let Some(message) = oldest.next().await {
            assert_ne!(message["method"], LIST_CHANGED);
        }
        let _plugin = host.enabled_plugin("Echo", &[reading("echo_back")]).await.echo();
        mcp.call("echo_back", json!({})).await.ok();
        assert_eq!(newest.next().await.unwrap()["method"], LIST_CHANGED);
    }
}

#[tokio::test]
async fn only_the_assistants_token_opens_mcp() {
    let host = Host::start().await;
    let list = Era::Modern.message("tools/list", json!({}));
    let bare = host.http.post(&host.mcp_url).json(&list).send().await.unwrap();
    assert_eq!(bare.status(), 401);
    assert_contains(bare.text().await.unwrap(), "xivmcp connect");
    for token in [host.player_key(), host.token()[1..].to_owned(), String::new()] {
        let mut mcp = host.mcp();
        mcp.token = token;
        assert_eq!(mcp.post(&list).send().await.unwrap().status(), 401);
        assert_eq!(mcp.http(Method::GET).send().await.unwrap().status(), 401);
    }
}

#[tokio::test]
async fn a_foreign_origin_or_host_is_forbidden_on_every_route() {
    let host = Host::start().await;
    let list = Era::Modern.message("tools/list", json!({}));
    let own = host.window_url.trim_end_matches('/');
    for (name, value, status) in [
        ("origin", own, 200),
        ("origin", "https://example.test", 403),
        ("origin", "http://127.0.0.1:1", 403),
        ("host", "example.test", 403),
    ] {
        let page = host.http.get(&host.window_url);
        for request in [host.mcp().post(&list), host.api(Method::GET, "/api/state"), page] {
            let response = request.header(name, value).send().await.unwrap();
            assert_eq!(response.status(), status, "{name}: {value} at {}", response.url());
        }
    }
}

#[tokio::test]
async fn a_probe_for_oauth_gets_a_plain_404() {
    let host = Host::start().await;
    for path in ["oauth-authorization-server", "oauth-protected-resource/mcp"] {
        let response =
            host.http.get(host.url(&format!("/.well-known/{path}"))).send().await.unwrap();
        assert_eq!(response.status(), 404);
        assert!(!response.headers().contains_key("www-authenticate"));
    }
}

#[tokio::test]
async fn each_loopback_that_the_machine_has_is_served() {
    let host = Host::start().await;
    let has_ipv6 = std::net::TcpListener::bind("[::1]:0").is_ok();
    for name in ["localhost"].into_iter().chain(has_ipv6.then_some("[::1]")) {
        let mut mcp = host.mcp();
        mcp.url = host.mcp_url.replace("127.0.0.1", name);
        mcp.call("list_plugin_tools", json!({})).await.ok();
    }
}

#[tokio::test]
async fn requests_are_served_at_the_limits_and_refused_past_them() {
    let host = Host::start().await;
    let mcp: Mcp = host.mcp_in(Era::Legacy).await;
    let ping = |inner: &str| {
        format!(r#"{{"jsonrpc":"2.0","id":1,"method":"ping","params":{{"x":{inner}}}}}"#)
    };
    let sized = |bytes: usize| ping(&format!("0{}", " ".repeat(bytes - ping("0").len())));
    let nested = |levels: usize| ping(&("[".repeat(levels - 2) + &"]".repeat(levels - 2)));
    for (body, status, words) in [
        (sized(MESSAGE_BYTES), 200, "result"),
        (sized(MESSAGE_BYTES + 1), 413, "1 MiB"),
        (sized(MESSAGE_BYTES * 8), 413, "1 MiB"),
        (nested(64), 200, "result"),
        (nested(65), 400, "64 levels"),
        (nested(100_000), 400, "64 levels"),
        ("{oops".into(), 400, "-32700"),
        ("[]".into(), 400, "-32600"),
    ] {
        let response = mcp.http(Method::POST).body(body).send().await.unwrap();
        assert_eq!(response.status(), status, "{words}");
        assert_contains(response.text().await.unwrap(), words);
    }
}

#[tokio::test]
async fn idle_connections_give_way_when_there_are_too_many() {
    let host = Host::start().await;
    let address = host.window_url.trim_start_matches("http://").trim_end_matches('/');
    let mut idle = Vec::new();
    for _ in 0..512 {
        idle.push(tokio::net::TcpStream::connect(address).await.unwrap());
    }
    host.mcp().call("list_plugin_tools", json!({})).await.ok();
    let read = tokio::io::AsyncReadExt::read_u8(&mut idle[0]);
    within("the oldest to be closed", read).await.unwrap_err();
}
