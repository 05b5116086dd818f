//! The keys and the configuration of the first release. The actors' tests open the rest of it.

use std::fs;
use std::path::Path;

use serde_json::json;

use crate::harness::*;

#[tokio::test]
async fn the_first_releases_keys_and_config_still_work() {
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/stored-1");
    let launch = Launch::new(&["serve"]);
    for file in ["assistant.token", "player.key", "config.ron"] {
        fs::copy(fixture.join(file), launch.data_dir.join(file)).unwrap();
    }
    let host = launch.start().await;
    assert_eq!(host.token(), fs::read_to_string(fixture.join("assistant.token")).unwrap().trim());
    assert_eq!(host.player_key(), fs::read_to_string(fixture.join("player.key")).unwrap().trim());
    host.mcp().call("get_game_status", json!({})).await.ok();
    assert_eq!(host.state().await["stopped"], false);
    let settings = host.cli(&["config", "check"]).await.stdout;
    assert_contains(String::from_utf8(settings).unwrap(), "settle_ms: 2500");
}
