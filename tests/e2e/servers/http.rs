//! A server at an address on this machine.

use std::process::Stdio;

use tokio::io::AsyncReadExt;
use tokio::net::TcpSocket;
use tokio::process::{Child, Command};

use super::*;

const TOKEN: &str = "Bearer open-sesame";

/// A port that refuses connections, and that no other test is given while this lives.
struct Port(TcpSocket);

impl Port {
    fn reserve() -> Self {
        let socket = TcpSocket::new_v4().unwrap();
        socket.set_reuseaddr(true).unwrap();
        socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
        Self(socket)
    }

    fn number(&self) -> u16 {
        self.0.local_addr().unwrap().port()
    }

    fn entry(&self, plugin: &str, path: &str, token: &str) -> String {
        let url = format!("http://127.0.0.1:{}{path}", self.number());
        format!(
            r#"(plugin: {plugin:?}, url: {url:?}, headers: {{"Authorization": {token:?}}}, {ALL_READ})"#
        )
    }

    async fn serve(&self, host: &Host, version: &str) -> Child {
        let mut command = Command::new("python3");
        command.args([MOCK, version, "http"]).env("PORT", self.number().to_string());
        command.current_dir(host.data_dir()).stdout(Stdio::piped()).kill_on_drop(true);
        let mut mock = command.spawn().unwrap();
        within("the mock", mock.stdout.as_mut().unwrap().read_u8()).await.unwrap();
        mock
    }
}

#[tokio::test]
async fn a_server_is_waited_for_and_works_in_both_eras_without_a_proxy() {
    let run = async |version| {
        let (port, proxy) = (Port::reserve(), Port::reserve());
        let mut launch = launch(&[port.entry("Mock", "/mcp", TOKEN)]);
        launch.env.push(("HTTP_PROXY".into(), format!("http://127.0.0.1:{}", proxy.number())));
        launch.env.extend(["NO_PROXY", "no_proxy"].map(|name| (name.into(), String::new())));
        let host = launch.start().await;
        host.note("Mock", "Nothing answers at http://127.0.0.1:").await;
        let _mock = port.serve(&host, version).await;
        host.enable_server("Mock", MOCK_TOOLS).await;
        assert!(host.card("Mock").await["notes"][1].is_null());
        host.follow_and_cancel_a_call().await;
        host.mcp().call("mock_huge", json!({})).await.error();
        host.change_the_tools().await;
    };
    tokio::join!(run(LEGACY), run(MODERN));
}

#[tokio::test]
async fn a_server_that_restarts_or_goes_away_is_at_no_fault() {
    let port = Port::reserve();
    let host = launch(&[port.entry("Mock", "/mcp", TOKEN)]).start().await;
    let mut mock = port.serve(&host, LEGACY).await;
    host.enable_server("Mock", MOCK_TOOLS).await;

    mock.kill().await.unwrap();
    let mut mock = port.serve(&host, LEGACY).await;
    let works = async || host.mcp().call("mock_get_echo", json!({})).await.0["isError"] != true;
    wait_until("a new session", works).await;

    host.mcp().call("mock_die", json!({})).await.error();
    mock.wait().await.unwrap();
    host.note("Mock", "Nothing answers").await;
    assert!(!host.mcp().tools().await.contains(&"mock_die".to_owned()));
    assert!(host.audit().iter().all(|line| line["kind"] != "restart"));
}

#[tokio::test]
async fn a_wrong_token_and_a_redirect_are_named_on_the_card() {
    let port = Port::reserve();
    let entries =
        [port.entry("Locked", "/mcp", "Bearer wrong"), port.entry("Moved", "/moved", TOKEN)];
    let host = launch(&entries).start().await;
    let _mock = port.serve(&host, LEGACY).await;
    host.note("Locked", "refuses access. Check its url and headers").await;
    host.note("Moved", "307").await;
    assert!(!host.data_dir().join("heard.jsonl").exists());
}
