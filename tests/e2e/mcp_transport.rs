//! What clients and networks do to MCP's messages: repeats, batches, loose headers and cut strings.

use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::*;

fn call(id: u64, tool: &str, args: Value) -> Value {
    json!({ "jsonrpc": "2.0", "id": id, "method": "tools/call", "params": { "name": tool, "arguments": args } })
}

/// A request with the token and no other header of MCP's.
fn bare(host: &Host) -> reqwest::RequestBuilder {
    host.http
        .post(&host.mcp_url)
        .bearer_auth(host.token())
        .header("content-type", "application/json")
}

#[tokio::test]
async fn a_request_that_is_sent_again_while_it_runs_joins_it() {
    let host = Host::start().await;
    let plugin = host.enabled_plugin("Slow", &[reading("slow_scan")]).await;
    let mcp = host.mcp_in(Era::Legacy).await;
    let request = call(1, "slow_scan", json!({}));
    let dropped = tokio::spawn(mcp.post(&request).send());
    let id = plugin.invoked().await.leave_pending().await;
    dropped.abort();

    // A batch is taken in order, so the repeats are in before the call after them runs.
    let batch = json!([request, request, call(1, "slow_scan", json!({ "other": true }))]);
    let again = bare(&host).header("mcp-session-id", mcp.session.as_ref().unwrap()).json(&batch);
    let again = tokio::spawn(again.send());
    let other = plugin.invoked().await.leave_pending().await;
    plugin.ok("CompleteCall", json!({ "callId": id, "result": "first" })).await;
    plugin.ok("CompleteCall", json!({ "callId": other, "result": "other" })).await;

    let answers: Vec<Value> =
        within("the answers", again).await.unwrap().unwrap().json().await.unwrap();
    let results = answers.iter().map(|answer| &answer["result"]["structuredContent"]["result"]);
    assert_eq!(Vec::from_iter(results), ["first", "first", "other"]);
    assert_eq!(mcp.send(&request).await.result().await, answers[0]["result"]);
}

#[tokio::test]
async fn a_request_that_acted_is_not_run_again_but_one_that_read_is() {
    let host = Host::start().await;
    let (mcp, other) = (host.mcp_in(Era::Legacy).await, host.mcp_in(Era::Legacy).await);
    let send =
        async |mcp: &Mcp, request: &Value| Reply(mcp.send(request).await.result().await).ok();
    let job = json!({ "name": "Nap", "steps": [{ "tool": "wait", "args": { "seconds": 600 } }] });
    let (start, list) = (call(1, "start_job", job.clone()), call(2, "list_jobs", json!({})));
    let jobs = async || send(&mcp, &list).await["jobs"].as_array().unwrap().len();

    let started = send(&mcp, &start).await;
    assert_eq!(send(&mcp, &start).await, started);
    assert_eq!(jobs().await, 1);
    send(&other, &start).await;
    send(&mcp, &call(3, "start_job", job)).await;
    assert_eq!(jobs().await, 3);
}

#[tokio::test]
async fn half_a_surrogate_pair_in_arguments_becomes_the_replacement_character() {
    let host = Host::start().await;
    let _plugin = host.enabled_plugin("Echo", &[reading("echo_back")]).await.echo();
    for era in Era::BOTH {
        let mcp = host.mcp_in(era).await;
        let params = json!({ "name": "echo_back", "arguments": { "word": "ore HALF 😀" } });
        let request = era.message("tools/call", params);
        let sent = mcp.post(&request).body(request.to_string().replace("HALF", r"\ud83d")).send();
        let result = Reply(Messages::of(sent.await.unwrap()).result().await).ok();
        assert_eq!(result["result"]["word"], "ore \u{fffd} 😀");
    }
}

#[tokio::test]
async fn half_a_surrogate_pair_in_a_result_does_too() {
    let host = Host::start().await;
    let plugin = host.enabled_plugin("Slow", &[reading("slow_scan")]).await;
    let call = host.mcp().start_call("slow_scan", json!({}));
    let params =
        json!({ "callId": plugin.invoked().await.leave_pending().await, "result": "ore HALF" });
    let end = json!({ "jsonrpc": "2.0", "id": "end", "method": "CompleteCall", "params": params });
    plugin.write(format!("{end}\n").replace("HALF", r"\ud83d")).await;
    assert_eq!(call.await.unwrap().ok()["result"], "ore \u{fffd}");
}

#[tokio::test]
async fn a_client_is_answered_in_a_form_that_it_accepts() {
    let host = Host::start().await;
    let plugin = host.enabled_plugin("Slow", &[reading("slow_scan")]).await;
    for (accept, wants_progress, form) in [
        ("*/*", false, "application/json"),
        ("*/*", true, "text/event-stream"),
        ("application/json", true, "application/json"),
        ("text/event-stream", false, "text/event-stream"),
    ] {
        let mut request = call(1, "slow_scan", json!({}));
        if wants_progress {
            request["params"]["_meta"] = json!({ "progressToken": 1 });
        }
        let response = tokio::spawn(bare(&host).header("accept", accept).json(&request).send());
        let id = plugin.invoked().await.leave_pending().await;
        plugin.ok("ReportProgress", json!({ "callId": id, "text": "halfway" })).await;
        plugin.ok("CompleteCall", json!({ "callId": id, "result": 7 })).await;
        let response = response.await.unwrap().unwrap();
        assert_eq!(response.headers()["content-type"], form, "{accept}");
        assert_eq!(Reply(Messages::of(response).result().await).ok()["result"], 7);
    }
    let refused = bare(&host).header("accept", "text/html").json(&Era::Legacy.handshake()).send();
    assert_eq!(refused.await.unwrap().status(), 406);
}

#[tokio::test]
async fn an_unknown_protocol_version_is_a_bad_request_by_any_method() {
    let host = Host::start().await;
    let ping = Era::Legacy.message("ping", json!({}));
    for version in ["1999-01-01", "2999-01-01", "soon"] {
        for (method, body) in [
            (Method::GET, json!(null)),
            (Method::POST, ping.clone()),
            (Method::POST, json!([ping])),
        ] {
            let request =
                host.http.request(method, &host.mcp_url).bearer_auth(host.token()).json(&body);
            let request =
                request.header("mcp-session-id", "any").header("mcp-protocol-version", version);
            assert_eq!(request.send().await.unwrap().status(), 400, "{version} {body}");
        }
    }
}

#[tokio::test]
async fn a_change_is_announced_on_one_stream_of_each_session() {
    let host = Host::start().await;
    let (mcp, other) = (host.mcp_in(Era::Legacy).await, host.mcp_in(Era::Legacy).await);
    let (mut older, newer, elsewhere) =
        (mcp.listen().await, mcp.listen().await, other.listen().await);
    let _plugin = host.enabled_plugin("Echo", &[reading("echo_back")]).await;
    let mut told = [newer, elsewhere];
    for stream in &mut told {
        assert_eq!(stream.next().await.unwrap()["method"], "notifications/tools/list_changed");
    }
    let _stopped = host.kill().await;
    assert_eq!(older.next().await, None);
}

#[tokio::test]
async fn a_batch_is_read_in_the_version_that_has_batches() {
    let host = Host::start().await;
    let ping = json!({ "jsonrpc": "2.0", "id": "a", "method": "ping" });
    let note = json!({ "jsonrpc": "2.0", "method": "notifications/initialized" });
    let batch = json!([ping, note, call(2, "list_plugin_tools", json!(null)), 5]);
    let send = async |version: &str, batch: &Value| {
        bare(&host).header("mcp-protocol-version", version).json(batch).send().await.unwrap()
    };

    let answers: Vec<Value> = send("2025-03-26", &batch).await.json().await.unwrap();
    assert_eq!(json!([answers[0]["id"], answers[1]["id"], answers.len()]), json!(["a", 2, 3]));
    assert_eq!(answers[1]["result"]["structuredContent"]["tools"], json!([]));
    assert_eq!(answers[2]["error"]["code"], -32600);
    for (version, batch, status) in [
        ("2025-03-26", json!([note, note]), 202),
        ("2025-03-26", json!(vec![&ping; 64]), 200),
        ("2025-03-26", json!(vec![&ping; 65]), 400),
        ("2025-03-26", json!([]), 400),
        ("2025-03-26", json!([Era::Legacy.handshake()]), 400),
        ("2025-06-18", json!([ping]), 400),
    ] {
        assert_eq!(send(version, &batch).await.status(), status, "{version} {batch}");
    }
}

/// Usual calls are answered without rmcp, and a key that MCP does not define sends one through it.
#[tokio::test]
async fn a_call_is_answered_alike_with_and_without_rmcp() {
    const VERSION: &str = "io.modelcontextprotocol/protocolVersion";
    const CAPABILITIES: &str = "io.modelcontextprotocol/clientCapabilities";
    let host = Host::start().await;
    let _plugin = host.enabled_plugin("Echo", &[reading("echo_back")]).await.echo();
    let answer = async |headers: &[(&str, &str)], message: &Value| {
        let request = headers.iter().fold(bare(&host), |request, it| request.header(it.0, it.1));
        let response = within("the response", request.body(message.to_string()).send());
        let response = response.await.unwrap();
        let head = (response.status(), response.headers().get("content-type").cloned());
        let mut body = response.text().await.unwrap();
        if let Some((_, rest)) = body.split_once(r#""callId":""#) {
            body = body.replace(rest.split('"').next().unwrap(), "");
        }
        (head, body)
    };

    let versions = ["", "2024-11-05", "2025-06-18", "2025-11-25", "2026-07-28", "2099-01-01"];
    let metas = [
        json!({}),
        json!(null),
        json!({ "progressToken": 7 }),
        json!({ VERSION: 7 }),
        json!({ VERSION: "2026-07-28" }),
        json!({ VERSION: "2026-07-28", CAPABILITIES: {} }),
        json!({ VERSION: "2026-07-28", CAPABILITIES: 7 }),
        json!({ VERSION: "2025-11-25", CAPABILITIES: {} }),
    ];
    let (method, name) = (("mcp-method", "tools/call"), ("mcp-name", "echo_back"));
    let other_headers: [&[_]; _] = [
        &[],
        &[method, name],
        &[method, name, name],
        &[method, ("mcp-name", "other")],
        &[("mcp-method", "ping"), name],
        &[method, name, ("accept", "text/event-stream")],
    ];
    let mut answered = 0;
    for version in versions {
        for (meta, others) in metas.iter().flat_map(|meta| other_headers.map(|it| (meta, it))) {
            let version = [("mcp-protocol-version", version)].into_iter();
            let headers: Vec<_> =
                version.filter(|it| !it.1.is_empty()).chain(others.to_vec()).collect();
            let mut message = call(1, "echo_back", json!({ "word": "ore" }));
            message["params"]["_meta"] = meta.clone();
            let usual = answer(&headers, &message).await;
            message["params"]["unusual"] = json!(true);
            assert_eq!(usual, answer(&headers, &message).await, "{headers:?} {meta}");
            answered += usize::from(usual.1.contains(r#""word":"ore""#));
        }
    }
    assert!(answered > 50, "only {answered} calls reached the tool");

    let mut by_position = call(1, "echo_back", json!({}));
    by_position["params"] = json!(["echo_back", {}]);
    let params = json!({ "name": "echo_back" });
    for message in [by_position, json!([["2.0", 1, "tools/call", params]])] {
        let (_, body) = answer(&[], &message).await;
        assert!(!body.contains("structuredContent"), "{message} ran: {body}");
    }
}
