//! One IPC peer: who it is, and where each of its messages goes.

mod answer;
mod incoming;
mod plugin_methods;
mod reply;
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
use xivmcp_messages::actor::plugin::{AnswerLost, Answered, EndLost, InvokeAnswer};
use xivmcp_messages::actor::scheduler::{
    ControlJob, DryRunJob, GetJob, GetJobPart, ListJobs, StartJob,
};
use xivmcp_messages::actor::supervisor::{StartPlugin, StopPlugin};
use xivmcp_messages::ids::PluginId;
use xivmcp_messages::wire::plugin;
use xivmcp_messages::wire::{
    API_VERSION, CallEnd, Frame, GameHello, Hello, PluginHello, RpcError, UnknownKeys,
};
use xivmcp_messages::{Refusal, refuse, text, ui};

pub use self::incoming::{Incoming, Reader};
use self::incoming::{Message, Request};
use crate::connected_plugins::ConnectedPlugins;
use crate::game_link::GameLink;
use crate::link::{Link, Outgoing};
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
port!(SchedulerPort: StartJob, DryRunJob, GetJob, GetJobPart, ListJobs, ControlJob);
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
    ) -> (Self, mpsc::Receiver<Outgoing>) {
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
    ) -> Result<(Self, mpsc::Receiver<Outgoing>), Refusal> {
        // It never says Hello, so it needs no key to compare with.
        let (mut connection, outgoing) = Self::open(ports, closed, Arc::default(), None);
        connection.admit(plugin, identity, "", version).await?;
        Ok((connection, outgoing))
    }

    /// A request of such a plugin, answered here and not through its link.
    pub(crate) async fn ask(&self, method: &str, params: Value) -> Result<Value, RpcError> {
        let Role::Plugin(session) = &self.role else { return Err(Refusal::SessionEnded.into()) };
        let request = plugin::Request::read(method, &params, &mut UnknownKeys::default())?;
        plugin_methods::dispatch(&self.ports, session, request).await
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

    /// For the peer's next message.
    pub fn reader(&self) -> Reader {
        match self.role {
            Role::BeforeHello => Reader::BeforeHello,
            Role::Plugin(_) if self.link.counts_states() => Reader::PluginInGame,
            Role::Plugin(_) => Reader::Plugin,
            Role::Game => Reader::Game,
        }
    }

    /// [`handle`](Self::handle), for a peer inside the host, which writes no lines.
    pub async fn receive(&mut self, frame: Frame) {
        self.handle(self.reader().read(frame, UnknownKeys::default())).await;
    }

    /// Returns once the message has taken effect, so that messages take effect in order.
    pub async fn handle(&mut self, Incoming { message, warnings }: Incoming) {
        let (id, outcome) = match message {
            Message::Request { id, request } => (id, self.carry_out(request).await),
            Message::Response { id, outcome } => {
                self.game_answered(&id, outcome);
                (None, Ok(Value::Null))
            }
            Message::Answer { id, answer, states_sent } => {
                self.answered(&id, answer, states_sent).await;
                (None, Ok(Value::Null))
            }
            Message::Unfit { id, ends, error } => {
                // The error quotes the plugin, whose words must not pass for the host's.
                self.end_lost(ends, "Its params do not fit.");
                (id, Err(error))
            }
            Message::Unreadable { outline, error } => {
                self.note_gap();
                self.answer_lost(&outline.response_id(), &error);
                self.end_lost(outline.call_end(), &error.message);
                (Some(outline.request_id()), Err(error))
            }
        };
        match (id, outcome) {
            (Some(id), outcome) => self.link.respond(id, reply::complete(outcome, warnings)).await,
            (None, Ok(_)) => self.link.warn(warnings),
            // A later version may tell of things that this one has no use for.
            (None, Err(error)) if error.code == RpcError::METHOD_NOT_FOUND => {
                self.link.warn(vec![error.message]);
            }
            (None, outcome) => {
                self.note_gap();
                self.link.respond(Value::Null, reply::complete(outcome, warnings)).await;
            }
        }
    }

    /// `states_sent` is how many `State` messages the game link had sent when the tool ended.
    pub(crate) async fn answered(
        &self,
        id: &Value,
        answer: InvokeAnswer,
        states_sent: Option<u64>,
    ) {
        if let (Role::Plugin(session), Some(request)) = (&self.role, id.as_u64())
            && let Ok(actor) = self.ports.plugin_actors.actor(session)
        {
            let is_synced = states_sent.is_some() && states_sent <= self.ports.game.states_taken();
            actor.send(Answered { request, answer, is_synced }).await.ok();
        }
    }

    fn game_answered(&self, id: &Value, outcome: Result<Value, RpcError>) {
        if let (Role::Game, Some(request)) = (&self.role, id.as_u64()) {
            self.ports.game.answered(request, outcome);
        }
    }

    /// A message of the game's was lost, so a change may be missed.
    fn note_gap(&self) {
        if self.is_game() {
            self.ports.observer.do_send(GameEvent { report: GameReport::Gap });
        }
    }

    /// The answer to a request of the host's was lost, so that request fails at once.
    fn answer_lost(&self, id: &Value, error: &RpcError) {
        match (&self.role, id.as_u64()) {
            (Role::Plugin(session), Some(request)) => {
                if let Ok(actor) = self.ports.plugin_actors.actor(session) {
                    actor.do_send(AnswerLost { request, why: error.message.clone() });
                }
            }
            _ => self.game_answered(id, Err(error.clone())),
        }
    }

    /// If what was lost was the end of a call, that call fails, since nothing else would end it.
    fn end_lost(&self, end: Option<CallEnd>, why: &str) {
        if let (Role::Plugin(session), Some(CallEnd { call })) = (&self.role, end)
            && let Ok(actor) = self.ports.plugin_actors.actor(session)
        {
            actor.do_send(EndLost { call, why: why.to_owned() });
        }
    }

    /// Carries out one request. A peer inside the host calls this, and needs no frame for the answer.
    pub async fn dispatch(&mut self, method: &str, params: Value) -> Result<Value, RpcError> {
        let request = self.reader().request(method, params, &mut UnknownKeys::default())?;
        self.carry_out(request).await
    }

    async fn carry_out(&mut self, request: Request) -> Result<Value, RpcError> {
        match (request, &self.role) {
            (Request::Hello(hello), Role::BeforeHello) => Ok(self.hello(*hello).await?),
            (Request::Plugin(request), Role::Plugin(session)) => {
                plugin_methods::dispatch(&self.ports, session, *request).await
            }
            (Request::Game(report), Role::Game) => {
                let problem = state::problem(&report);
                let is_state = matches!(report, GameReport::State(..));
                let taken = self.ports.observer.send(GameEvent { report }).await;
                // Also if the observer died of it, or no later count would agree with the link's.
                if is_state {
                    self.ports.game.count_state();
                }
                taken.map_err(Refusal::from)?;
                if let Some(problem) = problem {
                    self.link.respond(Value::Null, Err(problem)).await;
                }
                Ok(json!({}))
            }
            (Request::Window(_), _) => Err(RpcError::method_not_found(ui::METHOD)),
            // It was read for a role that the connection does not have.
            _ => Err(Refusal::SessionEnded.into()),
        }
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
        let mut greeting = json!({"apiVersion": API_VERSION, "version": env!("CARGO_PKG_VERSION")});
        if self.link.counts_states() {
            greeting["countsStates"] = true.into();
        }
        Ok(greeting)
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
        if hello.counts_states && identity != Identity::Vouched {
            refuse!("Only the game link counts states. Leave out countsStates.");
        }
        self.link.set_counts_states(hello.counts_states);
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
