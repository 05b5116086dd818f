//! Where traces and logs go, and where they do not.

use std::fs;

use axum::body::Bytes;
use axum::routing::post;
use serde_json::json;
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;

use crate::harness::{Host, Launch, assert_contains, wait_for, within};
use crate::operator::Shop;

/// An OTLP collector on loopback. Protobuf leaves text as it is, so the bodies can be searched.
struct Collector {
    url: String,
    received: watch::Receiver<String>,
    _server: AbortOnDropHandle<()>,
}

impl Collector {
    async fn start() -> Self {
        let (bodies, received) = watch::channel(String::new());
        let keep = async move |body: Bytes| {
            bodies.send_modify(|all| *all += &String::from_utf8_lossy(&body))
        };
        let routes = axum::Router::new().route("/v1/traces", post(keep));
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let server = tokio::spawn(async { axum::serve(listener, routes).await.unwrap() });
        Self { url, received, _server: AbortOnDropHandle::new(server) }
    }

    /// A host that stops in order when its stdin closes, and whose environment names this collector.
    fn named_by_variables(&self) -> Launch {
        let mut launch = Launch::new(&["serve", "--in-game"]);
        launch.env = vec![
            ("OTEL_EXPORTER_OTLP_ENDPOINT".into(), self.url.clone()),
            ("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT".into(), format!("{}/v1/traces", self.url)),
            ("OTEL_TRACES_EXPORTER".into(), "otlp".into()),
            ("OTEL_BSP_SCHEDULE_DELAY".into(), "1".into()),
            ("HTTP_PROXY".into(), self.url.clone()),
            ("NO_PROXY".into(), String::new()),
        ];
        launch
    }
}

fn exporting_to(url: &str) -> String {
    format!("(otlp_endpoint: {url:?})")
}

async fn traces_with(host: &Host, part: &str) -> String {
    let file = host.data_dir().join("traces/trace.jsonl");
    wait_for(part, async || fs::read_to_string(&file).ok().filter(|text| text.contains(part))).await
}

#[tokio::test]
async fn traces_are_exported_to_the_configs_endpoint_and_to_none_in_the_environment() {
    let (mut named, bystander) = (Collector::start().await, Collector::start().await);
    for config in [exporting_to(&named.url), "()".to_owned()] {
        let host = bystander.named_by_variables().config(&config).start().await;
        host.mcp().call("list_plugin_tools", json!({ "kept": "at home" })).await;
        traces_with(&host, "list_plugin_tools").await;
        let exported = named.received.wait_for(|all| all.contains("list_plugin_tools"));
        within("the export", exported).await.unwrap();
        // The end exports all that is queued, so nothing can come later.
        assert!(host.ended().await.0.success());
    }
    let exported = named.received.borrow().clone();
    ["xivmcp", "call-", "admit", "assistant"]
        .iter()
        .for_each(|part| assert_contains(&exported, part));
    assert!(!exported.contains("at home"));
    assert_eq!(*bystander.received.borrow(), "");
}

#[tokio::test]
async fn a_collector_that_never_answers_holds_up_no_call_and_not_the_end() {
    let silent = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", silent.local_addr().unwrap());
    let mut launch = Launch::new(&["serve", "--in-game"]).config(&exporting_to(&url));
    launch.env.push(("OTEL_BSP_SCHEDULE_DELAY".into(), "1".into()));
    let host = launch.start().await;
    host.mcp().call("list_plugin_tools", json!({})).await.ok();
    let _export = within("an export", silent.accept()).await.unwrap();
    host.mcp().call("list_plugin_tools", json!({})).await.ok();
    assert!(host.ended().await.0.success());
}

#[tokio::test]
async fn ordinary_calls_are_traced_to_the_file_and_print_nothing() {
    let shop = Shop::start().await;
    let id = shop.call("shop_buy").await;
    let traces = traces_with(&shop.host, &id).await;
    let line = traces.lines().rfind(|line| line.contains(&id)).unwrap();
    let trace: serde_json::Value = serde_json::from_str(line).unwrap();
    let fields =
        ["span", "call", "plugin", "tool", "asker"].map(|name| trace[name].as_str().unwrap());
    assert_eq!(fields, ["call", &id, "Shop", "shop_buy", "assistant"]);
    assert_eq!(shop.host.launch.stderr(), "");
}

#[tokio::test]
async fn rust_log_prints_each_call_and_at_its_loudest_no_key() {
    let mut launch = Launch::new(&["serve"]);
    launch.env.push(("RUST_LOG".into(), "trace,rmcp=trace".into()));
    let shop = Shop::on(launch.start().await).await;
    let (id, host) = (shop.call("shop_buy").await, &shop.host);
    let tells_of_call = |line: &str| line.contains("call ended after") && line.contains(&id);
    let stderr = wait_for("the call's line", async || {
        Some(host.launch.stderr()).filter(|stderr| stderr.lines().any(tells_of_call))
    });
    let audit = json!(host.audit()).to_string();
    let all = [stderr.await, traces_with(host, &id).await, audit].concat();
    for secret in [host.token(), host.player_key(), "the test secret".to_owned()] {
        assert!(!all.contains(&secret), "{secret} was logged");
    }
}
