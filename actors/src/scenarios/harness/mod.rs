//! A host in memory. Its clock moves only when nothing is left to do, so [`settle`] returns exactly
//! when every consequence has happened, and hours pass in an instant.

mod peer;
mod verdicts;

use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use actix::{Context, Handler};
use jiff::{SignedDuration, Timestamp};
pub use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::task::JoinHandle;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use xivmcp_messages::call::AssistantReply;
use xivmcp_messages::player::{Action, Surface};
pub use xivmcp_messages::settings::Settings;

pub use self::peer::{Invocation, Peer};
pub use self::verdicts::Verdict;
use crate::{Clock, Core, Setup};

pub const PLAYER_KEY: &str = "the-players-key-0123456789";
pub const SECRET: &str = "a-plugins-secret-0123456789";

pub fn scenario(test: impl AsyncFnOnce(&mut Rig)) {
    scenario_with(Settings::default(), test);
}

/// An actor system whose clock leaps ahead whenever all its tasks wait.
pub fn paused_system() -> actix::SystemRunner {
    let runtime = || {
        tokio::runtime::Builder::new_current_thread()
            .enable_time()
            .start_paused(true)
            .build()
            .unwrap()
    };
    actix::System::with_tokio_rt(runtime)
}

pub fn scenario_with(settings: Settings, test: impl AsyncFnOnce(&mut Rig)) {
    paused_system().block_on(async {
        let mut rig = Rig::start(settings).await;
        let month = Duration::from_hours(30 * 24);
        tokio::time::timeout(month, test(&mut rig)).await.expect("the scenario is stuck");
    });
}

/// Settings under which a direct call is never handed over to a job.
pub fn patient() -> Settings {
    Settings { handover_after: Duration::from_hours(24), ..Settings::default() }
}

/// Lets everything happen that can happen without time passing.
pub async fn settle() {
    tokio::time::sleep(Duration::from_millis(1)).await;
}

pub async fn pass(seconds: f64) {
    tokio::time::sleep(Duration::from_secs_f64(seconds)).await;
    settle().await;
}

#[track_caller]
pub fn assert_says(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "{part:?} is not in {text:?}");
}

pub struct Rig {
    pub core: Core,
    pub folder: TempDir,
    settings: Settings,
    clock: Clock,
    clock_offset: Arc<AtomicI64>,
}

impl Rig {
    async fn start(settings: Settings) -> Self {
        let (epoch, started) =
            ("2030-01-01T00:00:00Z".parse::<Timestamp>().unwrap(), Instant::now());
        let clock_offset = Arc::new(AtomicI64::new(0));
        let offset = clock_offset.clone();
        let clock = Clock::new(move || {
            epoch + started.elapsed() + SignedDuration::from_secs(offset.load(Ordering::Relaxed))
        });
        let folder = tempfile::tempdir().unwrap();
        let core = boot(&folder, &settings, &clock).await;
        Self { core, folder, settings, clock, clock_offset }
    }

    /// Ends every actor without warning, as `kill -9` does. Links close.
    pub async fn kill(&self) {
        self.core.tree.wiring.env.ended.cancel();
        settle().await;
    }

    pub async fn start_again(&mut self) {
        self.core = boot(&self.folder, &self.settings, &self.clock).await;
        settle().await;
    }

    pub async fn kill_and_restart(&mut self) {
        self.kill().await;
        self.start_again().await;
    }

    pub fn shift_wall_clock(&self, seconds: i64) {
        self.clock_offset.fetch_add(seconds, Ordering::Relaxed);
    }

    /// A game with Alice logged in at Limsa: 100,000 gil, 800 Poetics (28) and 12 Iron Ore (5111).
    pub async fn game(&self) -> Peer {
        let game = Peer::connect(&self.core);
        game.ask("Hello", json!({"role": "game", "apiVersion": 2, "playerKey": PLAYER_KEY}))
            .await
            .unwrap();
        game.answer_always("Sync", Some(json!({})));
        game.state(json!({
            "loggedIn": true, "character": "alice", "gil": 100_000, "chatSent": 0,
            "zone": {"id": 129, "name": "Limsa"}, "world": {"id": 33, "name": "Twintania"},
            "position": {"x": 9.5, "y": 11.2},
            "currencies": {"28": {"name": "Poetics", "count": 800}},
            "items": {"5111": {"name": "Iron Ore", "count": 12}},
        }))
        .await;
        game
    }

    /// Says Hello as a plugin, with `fields` laid over the usual ones.
    pub async fn hello(&self, name: &str, fields: Value) -> Result<Peer, String> {
        let mut hello = json!({"role": "plugin", "apiVersion": 2, "plugin": name, "version": "1.0.0", "secret": SECRET});
        hello.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        let peer = Peer::connect(&self.core);
        peer.ask("Hello", hello).await.map(|_| peer)
    }

    /// A plugin with these tools. A tool with no capabilities is read-only.
    pub async fn plugin(&self, name: &str, tools: &[(&str, &[&str])]) -> Peer {
        let peer = self.hello(name, json!({})).await.unwrap();
        for (tool, capabilities) in tools {
            peer.register(tool, capabilities).await.unwrap();
        }
        peer
    }

    pub async fn enabled_plugin(&self, name: &str, tools: &[(&str, &[&str])]) -> Peer {
        let peer = self.plugin(name, tools).await;
        self.enable(name).await;
        peer
    }

    /// Enabled, with every capability of its tools at Allow.
    pub async fn allowed_plugin(&self, name: &str, tools: &[(&str, &[&str])]) -> Peer {
        let peer = self.enabled_plugin(name, tools).await;
        for capability in tools.iter().flat_map(|(_, capabilities)| *capabilities) {
            self.set(name, capability, "allow").await;
        }
        peer
    }

    pub async fn try_act(&self, action: Value) -> Result<(), String> {
        self.act_from(Surface::Browser, action).await
    }

    pub async fn act_from(&self, from: Surface, action: Value) -> Result<(), String> {
        let outcome = self.core.act(Action::read(action.to_string().as_bytes())?.0, from).await;
        settle().await;
        outcome.map_err(|refusal| refusal.to_string())
    }

    pub async fn act(&self, action: Value) {
        self.try_act(action).await.unwrap();
    }

    /// Clicks a button that answers the registration as it is on screen now.
    pub async fn click(&self, action: &str, plugin: &str) {
        let shown = self.card(plugin).await["shown"].clone();
        self.act(json!({"action": action, "plugin": plugin, "shown": shown})).await;
    }

    pub async fn enable(&self, plugin: &str) {
        self.click("enable", plugin).await;
    }

    pub async fn set(&self, plugin: &str, capability: &str, mode: &str) {
        let action = json!({"action": "set_capability", "plugin": plugin, "capability": capability, "mode": mode});
        self.act(action).await;
    }

    /// What `GET /api/state` would answer.
    pub async fn state(&self) -> Value {
        json!(self.core.overview().await.unwrap())
    }

    /// Null if there is no such plugin.
    pub async fn card(&self, plugin: &str) -> Value {
        let state = self.state().await;
        let mut cards = state["plugins"].as_array().unwrap().iter();
        cards.find(|card| card["plugin"] == plugin).cloned().unwrap_or_default()
    }

    pub async fn standing(&self, plugin: &str) -> Value {
        self.card(plugin).await["state"].clone()
    }

    pub async fn questions(&self) -> Vec<Value> {
        self.state().await["questions"].as_array().unwrap().clone()
    }

    /// The one open question.
    pub async fn question(&self) -> Value {
        let mut questions = self.questions().await;
        assert_eq!(questions.len(), 1, "{questions:?}");
        questions.remove(0)
    }

    pub async fn answer(&self, answer: &str) {
        self.act(
            json!({"action": "answer", "question": self.question().await["id"], "answer": answer}),
        )
        .await;
    }

    pub async fn is_listed(&self, tool: &str) -> bool {
        self.core.list_tools().await.unwrap().iter().any(|listed| listed.name == tool)
    }

    /// Starts a call as the assistant, and lets it get as far as it can.
    pub async fn call(&self, tool: &str, args: Value) -> Call {
        let (core, tool, cancel) = (self.core.clone(), tool.to_owned(), CancellationToken::new());
        let progress = Arc::new(Mutex::new(Vec::new()));
        let (cancelled, lines) = (cancel.clone().cancelled_owned(), progress.clone());
        let hear = move |line| lines.lock().unwrap().push(line);
        let task = tokio::spawn(async move { core.call(tool, args, cancelled, hear).await });
        settle().await;
        Call { task, cancel, progress }
    }

    /// The words of a call that must be refused at once.
    pub async fn refusal(&self, tool: &str) -> String {
        self.call(tool, json!({})).await.error().await
    }

    /// Whether a call would ask the player now. It is cancelled or completed again.
    pub async fn asks(&self, plugin: &Peer, tool: &str) -> bool {
        let call = self.call(tool, json!({})).await;
        let Some(invocation) = plugin.try_invoked() else {
            assert_eq!(self.question().await["tool"], tool);
            call.cancel().await;
            return true;
        };
        plugin.reply(&invocation, json!({"result": null})).await;
        call.result().await;
        false
    }

    /// Starts a call that needs no question, and that its plugin leaves pending.
    pub async fn long_call(&self, plugin: &Peer, tool: &str) -> (Call, Invocation) {
        let call = self.call(tool, json!({})).await;
        (call, plugin.pending().await)
    }

    /// The audit lines of one kind, oldest first.
    pub fn audit(&self, kind: &str) -> Vec<Value> {
        let log = std::fs::read_to_string(self.folder.path().join("audit.jsonl")).unwrap();
        let lines = log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        lines.filter(|line| line["kind"] == kind).collect()
    }

    pub fn last(&self, kind: &str) -> Value {
        self.audit(kind).pop().unwrap_or_else(|| panic!("no {kind} line"))
    }
}

async fn boot(folder: &TempDir, settings: &Settings, clock: &Clock) -> Core {
    let (data_dir, player_key) = (folder.path().to_owned(), PLAYER_KEY.to_owned());
    Core::start(Setup { data_dir, settings: settings.clone(), player_key, clock: clock.clone() })
        .await
        .unwrap()
}

/// A call of the assistant.
pub struct Call {
    task: JoinHandle<AssistantReply>,
    cancel: CancellationToken,
    progress: Arc<Mutex<Vec<String>>>,
}

impl Call {
    pub fn is_answered(&self) -> bool {
        self.task.is_finished()
    }

    pub fn progress(&self) -> Vec<String> {
        self.progress.lock().unwrap().clone()
    }

    pub async fn cancel(self) {
        self.cancel.cancel();
        settle().await;
    }

    /// The reply, which must have come by now.
    pub async fn reply(self) -> AssistantReply {
        assert!(self.is_answered(), "the call has no reply yet");
        self.task.await.unwrap()
    }

    pub async fn result(self) -> Value {
        let reply = self.reply().await;
        assert!(!reply.is_error, "{}", reply.text);
        reply.structured
    }

    pub async fn error(self) -> String {
        let reply = self.reply().await;
        assert!(reply.is_error, "{}", reply.text);
        reply.text
    }
}

/// Makes any actor panic.
pub struct Panic;

impl actix::Message for Panic {
    type Result = ();
}

macro_rules! panics {
    ($($actor:ty),*) => {$(
        impl Handler<Panic> for $actor {
            type Result = ();

            fn handle(&mut self, _: Panic, _: &mut Context<Self>) {
                std::panic::resume_unwind(Box::new("on purpose"));
            }
        }
    )*};
}

panics!(
    crate::acting_mutex::ActingMutex,
    crate::audit_writer::AuditWriter,
    crate::gate::Gate,
    crate::observer::Observer,
    crate::plugin::PluginActor,
    crate::saved_jobs::SavedJobs,
    crate::scheduler::Scheduler,
    crate::supervisor::Supervisor
);

impl Rig {
    pub async fn panic_actor_of(&self, plugin: &str, peer: &Peer) {
        let session = xivmcp_messages::actor::gate::PluginSession {
            plugin: plugin.parse().unwrap(),
            link: peer.link.id(),
        };
        self.core.tree.wiring.plugin_actors.actor(&session).unwrap().do_send(Panic);
        settle().await;
    }
}
