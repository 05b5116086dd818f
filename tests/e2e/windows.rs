//! What only Windows does differently.

use std::fs;

use xivmcp::data_dir::DataDir;

use crate::harness::{Launch, wait_until};

#[tokio::test]
async fn a_program_gets_its_environment_and_its_children_end_with_a_killed_host() {
    // The child is a second host, whose lock on its own data folder shows whether it lives.
    let script = format!(
        "echo %XIVMCP_PLUGIN% %XIVMCP_IPC% >given\r\n\"{}\" serve --port 0 --data-dir child\r\n",
        env!("CARGO_BIN_EXE_xivmcp")
    );
    let launch =
        Launch::new(&["serve"]).config(r#"(plugins: [(plugin: "Farm", command: ["farm.cmd"])])"#);
    fs::write(launch.data_dir.join("farm.cmd"), script).unwrap();
    let host = launch.start().await;
    let child = DataDir::choose(Some(host.data_dir().join("child"))).unwrap();
    wait_until("the program's child to run", async || child.running_host().is_some()).await;
    let given = fs::read_to_string(host.data_dir().join("given")).unwrap();
    assert_eq!(given.trim(), format!("Farm {}", host.ipc));

    let _folder = host.kill().await;
    wait_until("the program's child to end", async || child.running_host().is_none()).await;
}
