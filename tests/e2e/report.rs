//! `xivmcp report`, with and without a running host.

use std::fs;

use serde_json::json;

use crate::harness::{Host, acting, assert_contains, wait_until};
use crate::operator::{findings, parsed, printed, run};

#[tokio::test]
async fn the_report_is_the_same_after_a_kill_and_the_doctor_finds_its_damage() {
    let host = Host::start().await;
    let game = host.game().await;
    let shop = host.enabled_plugin("Shop", &[acting("shop_buy", &["spend_gil"])]).await;
    let call = host.mcp().start_call("shop_buy", json!({}));
    host.question().await;
    assert_contains(printed(host.cli(&["report"]).await, 0), "may shop_buy go ahead");
    host.answer("once").await;
    let purchase = shop.invoked().await;
    game.notify("State", json!({ "gil": 98_500 })).await;
    purchase.finish(json!("bought")).await;
    call.await.unwrap().ok();

    let by = json!([{ "who": "plugin:Shop", "spent": { "gil": 1500 }, "gained": {}, "items": [] }]);
    assert_eq!(parsed(host.cli(&["report", "--json"]).await, 0)["by"], by);
    assert_eq!(host.mcp().call("get_report", json!({ "hours": 1 })).await.ok()["by"], by);
    let file = host.data_dir().join("ledger/000000000001.jsonl");
    let text = || fs::read_to_string(&file).unwrap_or_default();
    wait_until("the line", async || text().contains("-1500")).await;

    let launch = host.kill().await;
    assert_eq!(parsed(run(&launch, &["report", "--since", "1h", "--json"]).await, 0)["by"], by);
    let shown = printed(run(&launch, &["report"]).await, 0);
    for part in ["plugin:Shop  1,500 gil", "Not linked", "Nothing needs you."] {
        assert_contains(&shown, part);
    }
    assert_contains(printed(run(&launch, &["report", "--since", "soon"]).await, 1), "such as 8h");

    fs::write(&file, text().replace("-1500", "-15")).unwrap();
    assert_contains(printed(run(&launch, &["report"]).await, 0), "is damaged");
    fs::write(launch.data_dir.join("config.ron"), "(port: 0)").unwrap();
    let doctor = parsed(run(&launch, &["doctor", "--json"]).await, 1);
    assert_contains(findings(&doctor, "fail"), "ledger: The ledger has a gap");
}
