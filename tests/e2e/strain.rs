//! Stop everything, while every connection that the host takes is held by a stalled peer.

use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::harness::{Host, assert_contains, within};

const STALLED: usize = 512;

/// One after the other, since together they need more open files than some systems allow.
#[tokio::test]
async fn connections_that_sent_half_a_request_keep_out_neither_the_player_nor_the_game() {
    let host = Host::start().await;
    stop_over_http(&host).await;
    link_the_game(&host).await;
}

/// A body whose time is up is answered, so one that is closed in silence has given way before that.
async fn stop_over_http(host: &Host) {
    let address = host.window_url.trim_start_matches("http://").trim_end_matches('/');
    let head = format!("POST /mcp HTTP/1.1\r\nhost: {address}\r\n");
    let half_body =
        format!("{head}authorization: Bearer {}\r\ncontent-length: 99\r\n\r\n{{", host.token());
    let mut stalled = Vec::new();
    for half in [&head, &half_body].into_iter().cycle().take(STALLED) {
        let mut stream = TcpStream::connect(address).await.unwrap();
        stream.write_all(half.as_bytes()).await.unwrap();
        stalled.push(stream);
    }
    host.act(json!({ "action": "stop_all" })).await;
    for mut stream in stalled {
        let answer = within("a stalled connection to be closed", stream.read_u8()).await;
        assert!(answer.is_err(), "it was kept until its time was up");
    }
    assert_eq!(host.state().await["stopped"], true);
}

async fn link_the_game(host: &Host) {
    let oldest = host.connect().await;
    let mut stalled = Vec::new();
    for _ in 0..STALLED {
        let mut socket = host.socket().await;
        socket.write_all(br#"{"jsonrpc":"2.0","id":1,"met"#).await.unwrap();
        stalled.push(socket);
    }
    let _game = host.game().await;
    assert_contains(oldest.response(Value::Null).await.unwrap_err(), "limit of 320");
}
