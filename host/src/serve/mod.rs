//! The host as a whole: started in order, and stopped in reverse.

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod allocator;
mod launcher;
mod stop;

use std::convert::Infallible;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use axum::Router;
use axum::extract::Request;
use axum::http::StatusCode;
use axum::middleware::from_fn_with_state;
use axum::response::IntoResponse;
use futures_util::StreamExt;
use futures_util::stream::LocalBoxStream;
use hyper::service::Service;
use hyper_util::service::TowerToHyperService;
use xivmcp_actors::clock::Clock;
use xivmcp_actors::{Core, Setup};
use xivmcp_messages::overview::PluginView;
use xivmcp_messages::settings::Settings;

use self::launcher::Launcher;
use crate::api::{self, Credentials};
use crate::config::Config;
use crate::connect::{App, relay_copy};
use crate::data_dir::{Addresses, AssistantToken, CHECK_FILES_EVERY, DataDir, DataDirLock, Secret};
use crate::mcp::{self, Assistant};
use crate::practice::{self, Practice};
use crate::programs::Programs;
use crate::tasks::TaskGroup;
use crate::telemetry::{self, Telemetry};
use crate::window::{self, HostHandles, SignIn, Window};
use crate::{http, ipc};

/// Time for the last replies and `Disposing` to go out. An open window's stream never ends by itself.
const DRAIN_DEADLINE: Duration = Duration::from_millis(500);

#[derive(Default, clap::Args)]
pub struct Options {
    /// The settings to use [default: config.ron in the data folder, if it is there]
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,

    /// The port for MCP and the window; 0 is any free one [default: the config's, or 37521]
    #[arg(long, value_name = "N")]
    pub port: Option<u16>,

    /// Once everything listens, print the addresses as one line of JSON
    #[arg(long)]
    pub json: bool,

    #[arg(skip)]
    pub in_game: bool,

    /// It starts no sample, and prints no warnings meant for a player.
    #[arg(skip)]
    pub for_check: bool,
}

pub struct Host {
    pub addresses: Addresses,
    json: bool,
    data_dir: DataDir,
    player: Credentials,
    assistant: Assistant,
    token: AssistantToken,
    core: Core,
    programs: Programs,
    sockets: TaskGroup,
    stop_requests: LocalBoxStream<'static, &'static str>,

    // Dropped in this order: the trace is flushed while the folder is still ours.
    _telemetry: Telemetry,
    lock: Arc<DataDirLock>,
}

impl Host {
    /// On return everything listens. Call it inside an actix system.
    pub async fn start(
        options: &Options,
        data_dir: &DataDir,
        practice: Option<Practice>,
    ) -> anyhow::Result<Self> {
        #[cfg(all(target_os = "linux", target_env = "gnu"))]
        allocator::return_freed_memory();
        let stop_requests = stop::requests(options.in_game).context("Signals cannot be heard")?;
        let config = Config::load(options.config.as_deref(), data_dir.path())?;
        let is_demo = practice.is_some() && !options.for_check;
        let lock = data_dir.lock()?;
        let http = http::Listener::bind(options.port.unwrap_or(config.port)).await?;
        let ipc = ipc::Listener::bind(data_dir.path())?;

        let telemetry =
            telemetry::init(data_dir.path(), config.otlp_endpoint.as_deref(), options.for_check)?;
        let (key, token) = lock.keys()?;
        let core = Core::start(Setup {
            data_dir: data_dir.path().to_owned(),
            settings: Settings { started_in_game: options.in_game, ..config.settings() },
            player_key: key.expose().to_owned(),
            clock: Clock::system(),
        })
        .await?;
        lock.list_keys(core.files(), core.warnings());
        core.check_files().await;

        let port = http.port();
        let addresses = Addresses {
            mcp_url: format!("http://127.0.0.1:{port}/mcp"),
            window_url: format!("http://127.0.0.1:{port}/"),
            ipc: ipc.address().to_owned(),
            data_dir: data_dir.path().display().to_string(),
        };
        let assistant = Assistant::new(token.clone());
        let window_command = data_dir.command("window").into();
        let player = Credentials { sign_in: SignIn::new(&key, port), window_command, key };
        let handles = HostHandles {
            sign_in: player.sign_in.clone(),
            mcp_url: addresses.mcp_url.clone(),
            data_dir: data_dir.clone(),
            assistant: assistant.clone(),
            practice: practice.clone(),
        };
        let window = Window::new(core.clone(), handles);
        let router = Router::new()
            .merge(api::routes(core.clone()))
            .merge(window::routes(window.clone()))
            .merge(practice.map(practice::routes).unwrap_or_default())
            // Apps probe for OAuth, and anything but a plain 404 makes them drop their token.
            .fallback(StatusCode::NOT_FOUND)
            .layer(from_fn_with_state(player.clone(), api::require_player));
        let (router, mcp) =
            (TowerToHyperService::new(router), mcp::Endpoint::new(core.clone(), assistant.clone()));
        // Past the router, which takes as long for a call as the gate does.
        let answer = async move |request: Request| match request.uri().path() {
            mcp::Endpoint::PATH => mcp.serve(request).await,
            _ => router.call(request).await.into_response(),
        };

        let sockets = TaskGroup::default();
        http.serve(answer, &sockets);
        ipc.serve(core.clone(), window, &sockets);
        sockets.spawn_until_stop(telemetry::runs::mark(core.clone()));
        lock.write_host_file(&addresses, config.file.as_deref())?;

        let programs = Programs::default();
        let launcher = Launcher {
            core: &core,
            programs: &programs,
            key: &player.key,
            ipc: &addresses.ipc,
            port,
        };
        launcher.start_all(config, data_dir, is_demo)?;
        Ok(Self {
            addresses,
            json: options.json,
            data_dir: data_dir.clone(),
            player,
            assistant,
            token,
            core,
            programs,
            sockets,
            stop_requests,
            _telemetry: telemetry,
            lock: Arc::new(lock),
        })
    }

    pub fn core(&self) -> &Core {
        &self.core
    }

    pub fn player_key(&self) -> &Secret {
        &self.player.key
    }

    /// Waits until a plugin offers a tool, or its card says what keeps it from that.
    pub async fn until_offering(&self, plugin: &str) {
        let is_settled = |card: &PluginView| {
            let offers = card.connected && !card.tools.is_empty();
            card.plugin.as_str().eq_ignore_ascii_case(plugin)
                && (offers || card.notes.iter().any(|note| note.problem))
        };
        let mut changes = self.core.changes();
        while self
            .core
            .overview()
            .await
            .is_ok_and(|it| !it.decisions.plugins.iter().any(is_settled))
            && changes.changed().await.is_ok()
        {}
    }

    /// Opens the window and signs the browser in. Keep it out of logs.
    pub fn sign_in_url(&self) -> String {
        self.player.sign_in.link()
    }

    /// Says on stdout that the host is ready: in JSON for a program, or else to a person.
    pub fn print_ready(&self) {
        let text = if self.json {
            serde_json::to_string(&self.addresses).unwrap_or_default()
        } else {
            self.greeting()
        };
        // A host whose stdout nobody reads is still of use.
        let _ = writeln!(io::stdout(), "{text}");
    }

    fn greeting(&self) -> String {
        let Addresses { mcp_url, ipc, data_dir, .. } = &self.addresses;
        format!(
            "xivmcp {version} is running. Ctrl-C stops it.

Open the window, where you decide what plugins and AI apps may do:
  {window}

Connect an AI app ({apps}):
  {connect}
Any other app takes {mcp_url} with the header
\"Authorization: Bearer TOKEN\". The token is in assistant.token, in the data folder.

Data folder: {data_dir}
Plugins:     {ipc}
",
            version = env!("CARGO_PKG_VERSION"),
            window = self.sign_in_url(),
            apps = App::ALL.iter().map(|app| app.id()).collect::<Vec<_>>().join(", "),
            connect = self.data_dir.command("connect APP"),
        )
    }

    /// Runs until the host is asked to stop or cannot go on. Then it stops in order.
    pub async fn run(self) -> anyhow::Result<()> {
        self.run_until(std::future::pending()).await
    }

    /// The same, and it also stops when `work` is done.
    pub async fn run_until(mut self, work: impl Future<Output = ()>) -> anyhow::Result<()> {
        let data_dir = self.data_dir.clone();
        tokio::task::spawn_blocking(move || relay_copy::refresh(data_dir.path()));
        let checking = keep_checking_files(
            self.core.clone(),
            self.lock.clone(),
            (self.player.key.clone(), self.token.clone()),
        );
        let outcome = tokio::select! {
            never = checking => match never {},
            why = self.stop_requests.next() => {
                tracing::info!(why, "stopping");
                Ok(())
            }
            () = work => Ok(()),
            failure = self.core.failed() => Err(failure.into()),
        };
        stop::exit_if_stuck();
        self.sockets.stop();
        self.programs.stop_restarting();
        self.assistant.end_streams();
        self.core.shutdown().await;
        tokio::join!(self.programs.stop(), self.sockets.ended(DRAIN_DEADLINE));
        outcome.and(self.core.all_was_saved().map_err(Into::into))
    }
}

async fn keep_checking_files(
    core: Core,
    lock: Arc<DataDirLock>,
    keys: (Secret, AssistantToken),
) -> Infallible {
    loop {
        tokio::time::sleep(CHECK_FILES_EVERY).await;
        let (lock, keys, for_task) = (lock.clone(), keys.clone(), core.clone());
        let restore = move || lock.restore(&keys, for_task.files(), for_task.warnings());
        if let Ok(Err(error)) = tokio::task::spawn_blocking(restore).await {
            tracing::debug!(%error, "the lock, the keys and host.json were not checked");
        }
        core.check_files().await;
    }
}
