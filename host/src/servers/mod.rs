//! The MCP servers under `servers` in the config. The host is each one's client, and speaks for it
//! on a plugin's connection, so that it passes the same checks as any plugin.

mod call;
mod client;
mod listing;
mod names;
mod result;
mod session;
mod stdio;
mod throttle;
mod transport;

use std::future::pending;
use std::path::PathBuf;
use std::pin::pin;
use std::time::Duration;

use rmcp::RoleClient;
use rmcp::transport::Transport;
use tokio::time::timeout;
use xivmcp_actors::Core;
use xivmcp_actors::notes::Notes;
use xivmcp_messages::ids::PluginId;
use xivmcp_messages::limits::{INVOKE_ANSWER, SERVER_START};
use xivmcp_messages::overview::Note;
use xivmcp_messages::{Refusal, refusal, text};

use self::client::{Era, Failure};
use crate::config::{Endpoint, Server};
use crate::data_dir::Secret;
use crate::programs::{Ended, LaunchSpec, Process, Redactor, Supervised, WAITING_NOTE};

/// How long a program that closed its output has to exit, so that its status can be told.
const EXIT_DEADLINE: Duration = Duration::from_secs(1);

pub struct ServerPlugin {
    config: Server,
    /// The config file's folder.
    folder: PathBuf,
    /// What the host knows this plugin by. The server never sees it.
    secret: Secret,
    redactor: Redactor,
}

/// One server's card. No secret gets onto it.
#[derive(Clone)]
struct Card {
    notes: Notes,
    plugin: PluginId,
    redactor: Redactor,
}

impl Card {
    fn problems(&self, topic: &'static str, problems: impl IntoIterator<Item = String>) {
        let notes = problems.into_iter().map(|it| Note::problem(self.redactor.redact(&it)));
        self.notes.set(&self.plugin, topic, notes);
    }
}

impl ServerPlugin {
    pub fn new(config: Server, folder: PathBuf, secret: Secret) -> Self {
        let redactor = Redactor::new(config.endpoint.secrets());
        Self { config, folder, secret, redactor }
    }

    fn card(&self, core: &Core) -> Card {
        let (notes, redactor) = (core.notes().clone(), self.redactor.clone());
        Card { notes, plugin: self.plugin().clone(), redactor }
    }

    /// Starts or reaches the server, and offers its tools until it fails.
    async fn run_in(
        &self,
        era: Era,
        core: &Core,
        running: &mut Option<Process>,
    ) -> Result<Failure, Ended> {
        let (command, env) = match &self.config.endpoint {
            Endpoint::Stdio { command, env } => (command, env),
            Endpoint::Http { url, headers } => {
                return Ok(match client::http(url, headers) {
                    Ok(transport) => self.serve(transport, era, core, pending()).await,
                    Err(failure) => failure,
                });
            }
        };
        let process = running.insert(Process::start(LaunchSpec {
            plugin: self.plugin(),
            command,
            folder: &self.folder,
            env: env.0.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect(),
            redactor: &self.redactor,
        })?);
        let pipes = process.take_stdout().zip(process.take_stdin());
        let (stdout, stdin) = pipes.ok_or_else(|| Ended::died("has no stdin or stdout"))?;
        let transport = stdio::transport(stdout, stdin, self.card(core));
        match self.serve(transport, era, core, async { drop(process.ended().await) }).await {
            closed @ (Failure::Closed | Failure::Transport(_)) => {
                timeout(EXIT_DEADLINE, process.ended()).await.map_or(Ok(closed), Err)
            }
            failure => Ok(failure),
        }
    }

    async fn serve(
        &self,
        transport: impl Transport<RoleClient> + 'static,
        era: Era,
        core: &Core,
        exited: impl Future<Output = ()>,
    ) -> Failure {
        let card = self.card(core);
        let mut exited = pin!(exited);
        let start = async {
            let client = client::connect(transport, era, card.clone()).await?;
            let listing = listing::read(&client.peer).await?;
            Ok((client, listing))
        };
        let too_slow = async {
            tokio::time::sleep(INVOKE_ANSWER).await;
            let limit = text::duration(SERVER_START);
            card.problems(
                WAITING_NOTE,
                [format!("It is slow to list its tools, and has {limit} for that.")],
            );
            tokio::time::sleep(SERVER_START - INVOKE_ANSWER).await;
        };
        let started = tokio::select! {
            biased;
            started = start => started,
            () = &mut exited => Err(Failure::Closed),
            () = too_slow => Err(Failure::Silent(SERVER_START)),
        };
        match started {
            Ok((client, listing)) => session::run(self, core, client, listing, exited).await,
            Err(failure) => failure,
        }
    }

    fn explain(&self, failure: &Failure) -> Ended {
        let (how, detail) = failure.words();
        let detail = detail.map(|detail| text::line(&self.redactor.redact(detail), 300));
        let address = self.config.endpoint.identity();
        match (failure, &self.config.endpoint) {
            (Failure::Dismissed(why), _) => Ended::Away(why.clone()),
            (_, Endpoint::Stdio { .. }) => Ended::Died { how, detail },
            (Failure::Unreachable | Failure::Closed, _) => Ended::Away(format!(
                "Nothing answers at {address}. Its tools come when the server is up."
            )),
            _ => {
                let detail = detail.map(|detail| format!(" ({detail})")).unwrap_or_default();
                Ended::Away(format!(
                    "The server at {address} {how}{detail}. Check its url and headers in config.ron."
                ))
            }
        }
    }
}

impl Supervised for ServerPlugin {
    fn plugin(&self) -> &PluginId {
        &self.config.plugin
    }

    async fn reserve(&self, core: &Core) -> Result<(), Refusal> {
        let reserved = core.expect_server(self.plugin().clone(), self.secret.expose()).await;
        let place = match &self.config.endpoint {
            Endpoint::Stdio { command, .. } => format!("started as {}", command.join(" ")),
            http @ Endpoint::Http { .. } => format!("at {}", http.identity()),
        };
        let about = format!("An MCP server, {place}.");
        let about = reserved.is_ok().then(|| Note::fact(self.redactor.redact(&about)));
        core.notes().set(self.plugin(), "about", about);
        reserved.map_err(|refusal| {
            refusal!("{refusal} That is needed after a change of its command or url, so that no other program inherits the consent.")
        })
    }

    async fn run(&self, core: &Core, running: &mut Option<Process>) -> Ended {
        // The older handshake goes first: a newer server refuses it at once, where an older one
        // may ignore the newer handshake, or die of it.
        let mut outcome = self.run_in(Era::Initialize, core, running).await;
        if let Ok(Failure::Handshake(first)) = outcome {
            outcome = match self.run_in(Era::Discover, core, running).await {
                Ok(Failure::Handshake(_)) => Ok(Failure::Handshake(first)),
                second => second,
            };
        }
        let card = self.card(core);
        for topic in [call::SLOW_NOTE, listing::TOOLS_NOTE, throttle::FLOOD_NOTE] {
            card.problems(topic, []);
        }
        outcome.map_or_else(|ended| ended, |failure| self.explain(&failure))
    }
}
