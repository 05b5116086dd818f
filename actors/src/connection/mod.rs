//! One IPC peer: who it is, and where each of its messages goes.

mod plugin_methods;

use std::sync::Arc;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;
use tokio::sync::mpsc;
use xivmcp_messages::actor::gate::{Connect, Disconnect, Identity, Seat};
use xivmcp_messages::actor::observer::{GameEvent, GameReport};
use xivmcp_messages::actor::plugin::{AnswerLost, Answered};
use xivmcp_messages::actor::supervisor::StopPlugin;
use xivmcp_messages::wire::game::Plugins;
use xivmcp_messages::wire::{
    API_VERSION, Frame, GameHello, Hello, PluginHello, RpcError, read_params, response_id_in,
};
use xivmcp_messages::{Refusal, refuse, text};

use crate::link::Link;
use crate::services::Services;
use crate::supervisor::StartPlugin;

const MIN_SECRET_CHARS: usize = 16;

/// Dropping it ends all that the peer stood for.
pub struct Connection {
    services: Services,
    player_key: Arc<str>,
    program: Option<String>,
    link: Link,
    role: Role,
}

enum Role {
    Stranger,
    Plugin(Seat),
    Game,
}

impl Connection {
    pub(crate) fn open(
        services: Services,
        player_key: Arc<str>,
        program: Option<String>,
    ) -> (Self, mpsc::Receiver<Frame>) {
        let (link, outgoing) = Link::open(services.ended.child_token());
        (Self { services, player_key, program, link, role: Role::Stranger }, outgoing)
    }

    pub fn link(&self) -> &Link {
        &self.link
    }

    pub fn greeted(&self) -> bool {
        !matches!(self.role, Role::Stranger)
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

    async fn answered(&self, id: &Value, outcome: Result<Value, RpcError>) {
        match (&self.role, id.as_u64()) {
            (Role::Game, Some(request)) => self.services.game.answered(request, outcome),
            (Role::Plugin(seat), Some(request)) => {
                if let Ok(actor) = self.services.plugins.actor(seat) {
                    actor.send(Answered { request, outcome }).await.ok();
                }
            }
            _ => {}
        }
    }

    /// Answers a line that could not be read, of which `start` is all or the beginning.
    ///
    /// If it was an answer, its request fails at once. If it was the game's, a change may be missed.
    pub async fn lost_line(&self, start: &[u8], complaint: Frame) {
        let Frame::Response { id, outcome: Err(error) } = complaint else { return };
        let answered = response_id_in(start);
        match &self.role {
            Role::Stranger => {}
            Role::Game => {
                self.services.observer.do_send(GameEvent { report: GameReport::Gap });
                self.answered(&answered, Err(error.clone())).await;
            }
            Role::Plugin(seat) => {
                let actor = self.services.plugins.actor(seat).ok();
                if let Some((actor, request)) = actor.zip(answered.as_u64()) {
                    actor.do_send(AnswerLost { request, why: error.message.clone() });
                }
            }
        }
        self.link.respond(id, Err(error)).await;
    }

    async fn dispatch(&mut self, method: &str, params: Value) -> Result<Value, RpcError> {
        let out_of_order = |message: &str| Err(RpcError::new(RpcError::INVALID_REQUEST, message));
        match (&self.role, method) {
            (Role::Stranger, "Hello") => Ok(self.hello(read_params(method, params)?).await?),
            (Role::Stranger, _) => {
                out_of_order("The first request must be Hello. See docs/ipc.md.")
            }
            (_, "Hello") => out_of_order("This connection has said Hello already. Open another."),
            (Role::Plugin(seat), _) => {
                plugin_methods::dispatch(&self.services, seat, method, params).await
            }
            (Role::Game, "State") => {
                self.report(GameReport::State(read_params(method, params)?)).await
            }
            (Role::Game, "Plugins") => {
                let Plugins { installed } = read_params(method, params)?;
                self.report(GameReport::Installed(installed)).await
            }
            (Role::Game, _) => Err(RpcError::method_not_found(method)),
        }
    }

    async fn report(&self, report: GameReport) -> Result<Value, RpcError> {
        self.services.observer.send(GameEvent { report }).await.map_err(Refusal::from)?;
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
                self.services.game.attach(self.link.clone())?;
                self.role = Role::Game;
                self.services
                    .observer
                    .do_send(GameEvent { report: GameReport::Linked { practice } });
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
        let name = text::line(&hello.name.unwrap_or_default(), 100);
        let seat = Seat { plugin: hello.plugin, link: self.link.id() };
        let connect = Connect {
            name: if name.is_empty() { seat.plugin.to_string() } else { name },
            version: text::line(&hello.version.unwrap_or_default(), 40),
            // A vouched plugin's connection is the game's, whose path says nothing about it.
            program: self.program.clone().filter(|_| identity != Identity::Vouched),
            seat: seat.clone(),
            identity,
        };
        // Taken before the gate answers, so that a connection dropped meanwhile gives its seat up.
        self.role = Role::Plugin(seat);
        let connected = async { self.services.gate.send(connect).await? }.await;
        let plugin = connected.inspect_err(|_| self.role = Role::Stranger)?;
        tracing::info!(%plugin, "a plugin connected");
        self.role = Role::Plugin(Seat { plugin: plugin.clone(), link: self.link.id() });
        Ok(self.services.supervisor.send(StartPlugin { plugin, link: self.link.clone() }).await?)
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
            Role::Stranger => {}
            Role::Plugin(seat) => {
                tracing::info!(plugin = %seat.plugin, "a plugin disconnected");
                self.services.gate.do_send(Disconnect { seat: seat.clone() });
                self.services.supervisor.do_send(StopPlugin { seat: seat.clone() });
            }
            Role::Game => {
                tracing::info!("the game disconnected");
                self.services.observer.do_send(GameEvent { report: GameReport::Unlinked });
                self.services.game.detach(&self.link);
            }
        }
    }
}

pub(crate) fn identity_of(secret: &str) -> Identity {
    Identity::SecretHash(hex::encode(Sha256::digest(secret)))
}
