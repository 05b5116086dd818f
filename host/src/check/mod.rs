//! Tries a plugin against a host and a practice game that exist for this alone.
//!
//! The host is the real one and knows nothing of the check. The plugin reaches it through a proxy
//! that notes what both sides say, and the audit log tells what the game showed.

mod calls_file;
mod guidelines;
mod player;
mod proxy;
pub mod report;
mod runner;
mod transcript;

use std::path::Path;
use std::time::Duration;
use std::{fs, future};

use anyhow::{Context, anyhow};
use futures_util::future::join_all;
use tokio::sync::{SetOnce, watch};
use tokio::time::timeout;
use xivmcp_actors::storage;
use xivmcp_messages::ids::PluginId;
use xivmcp_messages::settings::{AtControls, LongCalls};
use xivmcp_messages::text;

pub use self::calls_file::{Entry, read as read_calls};
use self::report::Report;
use self::runner::Runner;
use self::transcript::Transcript;
use crate::config::{self, Config};
use crate::data_dir::{DataDir, PLAYER_KEY, RUNNING_HOST, Secret};
use crate::ipc;
use crate::practice::{self, Practice};
use crate::programs::{LaunchSpec, Process, Redactor, output};
use crate::serve::{Host, Options};

/// The name that the program is given. It may say another in its `Hello`.
const PLUGIN: &str = "CheckedPlugin";
const GAME_DEADLINE: Duration = Duration::from_secs(30);

pub struct Plan {
    /// The program and its arguments.
    pub command: Vec<String>,
    pub entries: Vec<Entry>,
    /// How long the program has to connect.
    pub start_timeout: Duration,
    pub cancel_grace: Duration,
}

/// An error means that the check could not be made. Call it inside an actix system.
pub async fn run(plan: &Plan) -> anyhow::Result<Report> {
    let folder = tempfile::Builder::new().prefix("xivmcp-check-").tempdir();
    let folder = folder.context("No temporary folder can be made. Set TMPDIR to a writable one")?;
    let data_dir = DataDir::choose(Some(folder.path().to_owned()))?;
    let config = host_config(plan);
    let game = Practice::default();
    let host = start_host(&data_dir, &config, &game).await?;

    let transcript = watch::Sender::new(Transcript::default());
    let plugin_dir = data_dir.path().join("plugin");
    let listener = listen_for_plugin(&host, &data_dir, &plugin_dir)?;
    let mut process = start_program(&plan.command, listener.address(), &plugin_dir)?;
    let ipc = host.addresses.ipc.clone();
    tokio::task::spawn_local(proxy::serve(listener, ipc, transcript.clone(), game.clone()));

    let core = host.core().clone();
    let exit = SetOnce::new();
    let settle = config.settings().settle;
    let runner =
        Runner { plan, core: &core, game: &game, transcript: &transcript, exit: &exit, settle };
    let watch_program = async {
        let _ = exit.set(process.exit_status().await);
        future::pending::<()>().await;
    };
    let mut outcome = None;
    host.run_until(async {
        tokio::select! {
            run = runner.run() => outcome = Some(run),
            () = watch_program => {}
            () = runner.follow_fights() => {}
            () = player::answer_questions(&core) => {}
        }
    })
    .await?;
    process.stop().await;
    let run = outcome.context("The check was stopped before its end.")??;
    Report::new(run, data_dir.path(), process.last_lines().await)
        .context("The audit log of the check cannot be read")
}

/// Nobody is at the controls and nobody gives up on a call, so each runs to its own end.
fn host_config(plan: &Plan) -> Config {
    Config {
        port: 0,
        handover_after_secs: 2 * calls_file::LONGEST_TIMEOUT.as_secs(),
        cancel_grace_secs: plan.cancel_grace.as_secs(),
        long_calls: LongCalls::Flag,
        at_controls: AtControls::Suspend,
        ..Config::default()
    }
}

async fn start_host(data_dir: &DataDir, config: &Config, game: &Practice) -> anyhow::Result<Host> {
    fs::write(data_dir.path().join(config::FILE_NAME), config.to_string())?;
    let options = Options { for_check: true, ..Options::default() };
    let host = Host::start(&options, data_dir, Some(game.clone())).await?;
    tokio::spawn(game.clone().run(host.addresses.ipc.clone(), host.player_key().clone()));
    let ready = async {
        game.linked().await;
        join_all(practice::BRIDGES.map(|bridge| host.until_offering(bridge))).await
    };
    timeout(GAME_DEADLINE, ready).await.context("The practice game did not connect")?;
    Ok(host)
}

/// Makes the folder that the plugin takes for the host's, whose `host.json` leads to the proxy.
fn listen_for_plugin(
    host: &Host,
    data_dir: &DataDir,
    folder: &Path,
) -> anyhow::Result<ipc::Listener> {
    fs::create_dir(folder)?;
    let listener = ipc::Listener::bind(folder)?;
    let mut running = data_dir.require_host()?;
    running.addresses.ipc = listener.address().to_owned();
    storage::replace(&folder.join(RUNNING_HOST), &serde_json::to_vec(&running)?)?;
    // It acts in the practice game with this.
    storage::replace(&folder.join(PLAYER_KEY), host.player_key().expose().as_bytes())?;
    Ok(listener)
}

fn start_program(command: &[String], ipc: &str, data_dir: &Path) -> anyhow::Result<Process> {
    let plugin: &PluginId = &PLUGIN.parse()?;
    let secret = Secret::random()?;
    let data_dir = data_dir.to_string_lossy();
    let env = vec![
        ("XIVMCP_IPC", ipc),
        ("XIVMCP_PLUGIN", PLUGIN),
        ("XIVMCP_SECRET", secret.expose()),
        ("XIVMCP_DATA_DIR", &*data_dir),
    ];
    let redactor = &Redactor::new([secret.expose()]);
    let folder: &Path = &std::env::current_dir()?;
    let mut process =
        Process::spawn(LaunchSpec { plugin, command, folder, env, redactor }).map_err(|error| {
            let program = text::quoted(command.first().map_or("", String::as_str));
            anyhow!(
                "{program} cannot be started ({error}). After --, give the program and each argument as a word of its own, as in: xivmcp check -- python3 plugin.py"
            )
        })?;
    output::trace(process.take_stdout(), "stdout", plugin, redactor);
    Ok(process)
}
