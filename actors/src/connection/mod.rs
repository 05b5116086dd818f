//! One IPC peer: who it is, and where each of its messages goes.

mod plugin_methods;
mod state;

use std::sync::Arc;

use actix::Recipient;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
use xivmcp_messages::actor::gate::{
    AskMidCall, Connect, Disconnect, GetApprovalState, GetPermission, GetStatus, Identity,
    PluginSession, Register, SetDependencies, Unregister,
};
use xivmcp_messages::actor::observer::{GameEvent, GameReport};
use xivmcp_messages::actor::plugin::{AnswerLost, Answered};
use xivmcp_messages::actor::scheduler::{ControlJob, DryRunJob, GetJob, ListJobs, StartJob};
use xivmcp_messages::actor::supervisor::{StartPlugin, StopPlugin};
use xivmcp_messages::ids::PluginId;
use xivmcp_messages::wire::game::Plugins;
use xivmcp_messages::wire::{
    API_VERSION, Frame, GameHello, Hello, PluginHello, RpcError, read_params, response_id_in,
};
use xivmcp_messages::{Refusal, refuse, text};

use crate::connected_plugins::ConnectedPlugins;
use crate::game_link::GameLink;
use crate::link::Link;
use crate::plugin::Directory;
use crate::port::{Port, port};

pub(crate) struct Ports {
    pub gate: GatePort,
    pub observer: Recipient<GameEvent>,
    pub scheduler: SchedulerPort,
    pub supervisor: SupervisorPort,
    pub game: GameLink,
    pub plugins: ConnectedPlugins,
    pub plugin_actors: Directory,
}

port!(GatePort: Connect, Disconnect, Register, Unregister, SetDependencies, GetStatus, GetPermission, AskMidCall, GetApprovalState);
port!(SchedulerPort: StartJob, DryRunJob, GetJob, ListJobs, ControlJob);
port!(SupervisorPort: StartPlugin, StopPlugin);

const MIN_SECRET_CHARS: usize = 16;

/// Dropping it ends all that the peer stood for.
pub struct Connection {
    ports: Arc<Ports>,
    player_key: Arc<str>,
    program: Option<String>,
    link: Link,
    role: Role,
}

enum Role {
    BeforeHello,
    Plugin(PluginSession),
    Game,
}

impl Connection {
    pub(crate) fn open(
        ports: Arc<Ports>,
        closed: CancellationToken,
        player_key: Arc<str>,
        program: Option<String>,
    ) -> (Self, mpsc::Receiver<Frame>) {
        let (link, outgoing) = Link::open(closed);
        (Self { ports, player_key, program, link, role: Role::BeforeHello }, outgoing)
    }

    /// For a plugin that the host runs itself, and whose identity it therefore knows.
    pub(crate) async fn in_host(
        ports: Arc<Ports>,
        closed: CancellationToken,
        plugin: PluginId,
        identity: Identity,
        version: &str,
    ) -> Result<(Self, mpsc::Receiver<Frame>), Refusal> {
        // It never says Hello, so it needs no key to compare with.
        let (mut connection, outgoing) = Self::open(ports, closed, Arc::default(), None);
        connection.admit(plugin, identity, "", version).await?;
        Ok((connection, outgoing))
    }

    /// A request of such a plugin, answered here and not through its link.
    pub(crate) async fn ask(&self, method: &str, params: Value) -> Result<Value, RpcError> {
        let Role::Plugin(session) = &self.role else { return Err(Refusal::SessionEnded.into()) };
        plugin_methods::dispatch(&self.ports, session, method, params).await
    }

    pub fn link(&self) -> &Link {
        &self.link
    }

    pub fn greeted(&self) -> bool {
        !matches!(self.role, Role::BeforeHello)
    }

    pub fn is_game(&self) -> bool {
        matches!(self.role, Role::Game)
    }

    /// Returns once the message has taken effect, so that messages take effect in order.
    pub async fn receive(&mut self, frame: Frame) {
        match frame {
            Frame::Request { id, method, params } => {
                let outcome = self.dispatch(&method, params).await;
                self.link.respond(id, outcome).await;
            }
            Frame::Notification { method, params } => match self.dispatch(&method, params).await {
                // A later version may tell of things that this one has no use for.
                Err(error) if error.code != RpcError::METHOD_NOT_FOUND => {
                    self.lost_line(b"", Frame::Response { id: Value::Null, outcome: Err(error) })
                        .await;
                }
                _ => {}
            },
            Frame::Response { id, outcome } => self.answered(&id, outcome).await,
        }
    }

    pub(crate) async fn answered(&self, id: &Value, outcome: Result<Value, RpcError>) {
        match (&self.role, id.as_u64()) {
            (Role::Game, Some(request)) => self.ports.game.answered(request, outcome),
            (Role::Plugin(session), Some(request)) => {
                if let Ok(actor) = self.ports.plugin_actors.actor(session) {
                    actor.send(Answered { request, outcome }).await.ok();
                }
            }
            _ => {}
        }
    }

    /// Answers a line that could not be read, of which `start` is all or the beginning.
    ///
    /// If it was an answer, its request fails at once. If it was the game's, a change may be missed.
    pub async fn lost_line(&self, start: &[u8], error_response: Frame) {
        let Frame::Response { id, outcome: Err(error) } = error_response else { return };
        let answered = response_id_in(start);
        match &self.role {
            Role::BeforeHello => {}
            Role::Game => {
                self.ports.observer.do_send(GameEvent { report: GameReport::Gap });
                self.answered(&answered, Err(error.clone())).await;
            }
            Role::Plugin(session) => {
                let actor = self.ports.plugin_actors.actor(session).ok();
                if let Some((actor, request)) = actor.zip(answered.as_u64()) {
                    actor.do_send(AnswerLost { request, why: error.message.clone() });
                }
            }
        }
        self.link.respond(id, Err(error)).await;
    }

    /// Carries out one request. A peer inside the host calls this, and needs no frame for the answer.
    pub async fn dispatch(&mut self, method: &str, params: Value) -> Result<Value, RpcError> {
        let out_of_order = |message: &str| Err(RpcError::new(RpcError::INVALID_REQUEST, message));
        match (&self.role, method) {
            (Role::BeforeHello, "Hello") => Ok(self.hello(read_params(method, params)?).await?),
            (Role::BeforeHello, _) => {
                out_of_order("The first request must be Hello. See docs/ipc.md.")
            }
            (_, "Hello") => out_of_order("This connection has said Hello already. Open another."),
            (Role::Plugin(session), _) => {
                plugin_methods::dispatch(&self.ports, session, method, params).await
            }
            (Role::Game, "State") => {
                let (update, unreadable) = state::read(read_params(method, params)?);
                let problem = unreadable.first().map(|it| format!("Its {} cannot be read ({}), and counts as unknown. The rest of this State was taken.", it.field, it.why));
                let reported = self.report(GameReport::State(Box::new(update), unreadable)).await?;
                if let Some(problem) = problem {
                    self.link
                        .respond(
                            Value::Null,
                            Err(RpcError::new(RpcError::INVALID_PARAMS, &problem)),
                        )
                        .await;
                }
                Ok(reported)
            }
            (Role::Game, "Plugins") => {
                let Plugins { installed } = read_params(method, params)?;
                self.report(GameReport::Installed(installed)).await
            }
            (Role::Game, _) => Err(RpcError::method_not_found(method)),
        }
    }

    async fn report(&self, report: GameReport) -> Result<Value, RpcError> {
        self.ports.observer.send(GameEvent { report }).await.map_err(Refusal::from)?;
        Ok(json!({}))
    }

    async fn hello(&mut self, hello: Hello) -> Result<Value, Refusal> {
        let (Hello::Plugin(PluginHello { api_version, .. })
        | Hello::Game(GameHello { api_version, .. })) = hello;
        if api_version != API_VERSION {
            refuse!(
                "This host speaks apiVersion {API_VERSION}, not {api_version}. Update the older of the two."
            );
        }
        match hello {
            Hello::Plugin(hello) => self.greet_plugin(hello).await?,
            Hello::Game(GameHello { player_key, practice, .. }) => {
                self.check_player_key(&player_key)?;
                self.ports.game.attach(self.link.clone())?;
                self.role = Role::Game;
                self.ports.observer.do_send(GameEvent { report: GameReport::Linked { practice } });
                tracing::info!(practice, "the game connected");
            }
        }
        Ok(json!({"apiVersion": API_VERSION, "version": env!("CARGO_PKG_VERSION")}))
    }

    async fn greet_plugin(&mut self, hello: PluginHello) -> Result<(), Refusal> {
        let identity = match (&hello.player_key, &hello.secret) {
            (Some(key), _) => self.check_player_key(key).map(|()| Identity::Vouched)?,
            (None, Some(secret)) if secret.chars().count() >= MIN_SECRET_CHARS => {
                identity_of(secret)
            }
            (None, _) => refuse!(
                "Hello needs a secret of {MIN_SECRET_CHARS} characters or more. Make a random one, and keep it."
            ),
        };
        let (name, version) = (hello.name.unwrap_or_default(), hello.version.unwrap_or_default());
        self.admit(hello.plugin, identity, &name, &version).await
    }

    async fn admit(
        &mut self,
        plugin: PluginId,
        identity: Identity,
        name: &str,
        version: &str,
    ) -> Result<(), Refusal> {
        let name = text::line(name, 100);
        let session = PluginSession { plugin, link: self.link.id() };
        let mut connect = Connect {
            name: if name.is_empty() { session.plugin.to_string() } else { name },
            version: text::line(version, 40),
            // A vouched plugin's connection is the game's, whose path says nothing about it.
            program: self.program.clone().filter(|_| identity != Identity::Vouched),
            session: session.clone(),
            identity,
        };
        // Taken before the gate answers, so that a connection dropped meanwhile gives its name up.
        self.role = Role::Plugin(session);
        let connected = async { self.ports.gate.send(connect.clone()).await? }.await;
        let plugin = connected.inspect_err(|_| self.role = Role::BeforeHello)?;
        tracing::info!(%plugin, "a plugin connected");
        connect.session.plugin = plugin.clone();
        self.role = Role::Plugin(connect.session.clone());
        self.ports.plugins.add(connect, self.link.clone());
        Ok(self.ports.supervisor.send(StartPlugin { plugin }).await?)
    }

    fn check_player_key(&self, key: &str) -> Result<(), Refusal> {
        if !bool::from(key.as_bytes().ct_eq(self.player_key.as_bytes())) {
            refuse!("That is not the player key. Read it from player.key in the data folder.");
        }
        Ok(())
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.link.close();
        match &self.role {
            Role::BeforeHello => {}
            Role::Plugin(session) => {
                tracing::info!(plugin = %session.plugin, "a plugin disconnected");
                self.ports.plugins.remove(session);
                self.ports.gate.do_send(Disconnect { session: session.clone() });
                self.ports.supervisor.do_send(StopPlugin { session: session.clone() });
            }
            Role::Game => {
                tracing::info!("the game disconnected");
                self.ports.observer.do_send(GameEvent { report: GameReport::Unlinked });
                self.ports.game.detach(&self.link);
            }
        }
    }
}

pub(crate) fn identity_of(secret: &str) -> Identity {
    Identity::SecretHash(hex::encode(Sha256::digest(secret)))
}
