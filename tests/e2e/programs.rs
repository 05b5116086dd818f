//! Programs under `plugins` in the config. The test speaks for them, with the secret that they got.

use serde_json::json;

use crate::harness::*;

#[tokio::test]
async fn a_program_that_cannot_start_is_suspended_with_the_reason() {
    let config = r#"(plugins: [(plugin: "Lost", command: ["./no-such-program"])])"#;
    let host = Host::with_config(config).await;
    wait_until("the suspension", async || host.card("Lost").await["state"] == "suspended").await;
    for command in ["status", "doctor"] {
        let printed = crate::operator::run(&host.launch, &[command]).await.stdout;
        assert_contains(String::from_utf8_lossy(&printed), "its program could not be started");
    }
    host.mcp().call("list_plugin_tools", json!({})).await.ok();
}

#[cfg(target_os = "linux")]
mod scripts {
    use std::fs;

    use nix::sys::signal::{SIGKILL, SIGTERM, kill};
    use nix::unistd::Pid;

    use super::*;

    /// Each run adds a line to `runs`: its id, its child's, and what it was given.
    const PRELUDE: &str = r#"
        sleep 100 &
        echo "$$ $! $XIVMCP_PLUGIN $XIVMCP_SECRET $XIVMCP_IPC" >> runs
    "#;

    /// The config and the script are outside the data folder and the working folder.
    async fn host_with(script: &str) -> Host {
        let mut launch = Launch::new(&["serve", "--config"]);
        let [config, file] =
            ["programs.ron", "plugin.sh"].map(|name| launch.root.path().join(name));
        fs::write(&config, r#"(plugins: [(plugin: "Farm", command: ["sh", "plugin.sh"])])"#)
            .unwrap();
        fs::write(file, script.replace("PRELUDE", PRELUDE)).unwrap();
        launch.args.push(config.display().to_string());
        launch.start().await
    }

    async fn run(host: &Host, index: usize) -> Vec<String> {
        wait_for("the program to run", async || {
            let runs = fs::read_to_string(host.launch.root.path().join("runs")).ok()?;
            Some(runs.lines().nth(index)?.splitn(5, ' ').map(str::to_owned).collect())
        })
        .await
    }

    async fn gone(pid: &str) {
        let stat = || fs::read_to_string(format!("/proc/{pid}/stat"));
        wait_until("the process to end", async || stat().map_or(true, |stat| stat.contains(") Z")))
            .await;
    }

    fn end(pid: &str) {
        kill(Pid::from_raw(pid.parse().unwrap()), SIGKILL).unwrap();
    }

    #[tokio::test]
    async fn a_program_gets_its_name_and_a_secret_that_outlives_the_host() {
        let host = host_with("PRELUDE cat").await;
        let first = run(&host, 0).await;
        assert_eq!([&first[2], &first[4]], ["Farm", &host.ipc]);
        host.connect().await.request("Hello", Peer::hello("Farm")).await.unwrap_err();

        let host = host.signal(SIGTERM).await.1.start().await;
        assert_eq!(run(&host, 1).await[3], first[3]);
        let mut hello = Peer::hello("Farm");
        hello["secret"] = json!(first[3]);
        host.connect().await.ok("Hello", hello).await;
        host.signal(SIGTERM).await;
    }

    #[tokio::test]
    async fn a_program_that_dies_loses_its_children_and_starts_again() {
        let host = host_with("PRELUDE wait").await;
        let first = run(&host, 0).await;
        end(&first[0]);
        gone(&first[1]).await;
        assert_ne!(run(&host, 1).await[0], first[0]);
        host.signal(SIGTERM).await;
    }

    #[tokio::test]
    async fn a_program_is_asked_to_stop_before_it_and_its_children_are_killed() {
        let host =
            host_with("trap 'touch asked' TERM; PRELUDE for _ in $(seq 100); do sleep 1; done")
                .await;
        let pids = run(&host, 0).await;
        let (status, launch) = host.signal(SIGTERM).await;
        assert!(status.success() && launch.root.path().join("asked").exists());
        gone(&pids[0]).await;
        gone(&pids[1]).await;
    }

    #[tokio::test]
    async fn a_program_ends_with_a_host_that_is_killed() {
        let host = host_with("PRELUDE wait").await;
        let pids = run(&host, 0).await;
        host.kill().await;
        gone(&pids[0]).await;
        end(&pids[1]);
    }

    #[tokio::test]
    async fn output_reaches_the_trace_bounded_plain_and_without_the_secret() {
        let script = r#"PRELUDE
            printf 'my \033[31msecret is %s\n' "$XIVMCP_SECRET" >&2
            head -c 100000 /dev/zero | tr '\0' x; echo; seq 5000; cat
        "#;
        let host = host_with(script).await;
        let secret = run(&host, 0).await.remove(3);
        let trace = wait_for("the output", async || {
            let trace = fs::read_to_string(host.data_dir().join("traces/trace.jsonl")).ok()?;
            (trace.contains("left out") && trace.contains("my [31msecret is [secret]"))
                .then_some(trace)
        })
        .await;
        assert!(!trace.contains(&secret));
        assert!(trace.contains("xxx…") && trace.lines().all(|line| line.len() < 1500));
        host.signal(SIGTERM).await;
    }
}
