//! A plugin or a game link, scripted line by line. It shares no code with the host or the SDK.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use interprocess::local_socket::tokio::{Stream, prelude::*};
use interprocess::local_socket::{GenericFilePath, ToFsName};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, ReadHalf, WriteHalf};
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;

use super::{Host, wait_until, within};

type Answer = Box<dyn FnMut(&Value) -> Value + Send>;

/// Dropping it closes the connection.
pub struct Peer {
    shared: Arc<Shared>,
    next_id: AtomicU64,
    _reader: AbortOnDropHandle<()>,
}

struct Shared {
    output: tokio::sync::Mutex<WriteHalf<Stream>>,
    inbox: watch::Sender<Inbox>,
    answers: Mutex<HashMap<String, Answer>>,
}

#[derive(Default)]
struct Inbox {
    unread: Vec<Value>,
    closed: bool,
}

/// An `Invoke` that has yet to be answered.
pub struct Invocation<'a> {
    pub call_id: String,
    pub args: Value,
    id: Value,
    plugin: &'a Peer,
}

/// The params of `RegisterTool`, for a read-only tool that takes anything.
pub fn reading(name: &str) -> Value {
    let schema = json!({ "type": "object", "additionalProperties": true });
    json!({ "name": name, "description": "For a test.", "inputSchema": schema, "readOnly": true })
}

pub fn acting(name: &str, capabilities: &[&str]) -> Value {
    let mut tool = reading(name);
    (tool["readOnly"], tool["capabilities"]) = (json!(false), json!(capabilities));
    tool
}

impl Host {
    /// A connection that has said nothing yet, and that nothing reads.
    pub async fn socket(&self) -> Stream {
        Stream::connect(self.ipc.as_str().to_fs_name::<GenericFilePath>().unwrap()).await.unwrap()
    }

    /// A connection that has said nothing yet.
    pub async fn connect(&self) -> Peer {
        let (input, output) = tokio::io::split(self.socket().await);
        let (inbox, answers) = Default::default();
        let shared = Arc::new(Shared { output: output.into(), inbox, answers });
        let reader = AbortOnDropHandle::new(tokio::spawn(shared.clone().read(input)));
        Peer { shared, next_id: AtomicU64::new(1), _reader: reader }
    }

    /// A plugin that has said Hello, always with the same secret, and registered these tools.
    pub async fn plugin(&self, name: &str, tools: &[Value]) -> Peer {
        let plugin = self.connect().await;
        plugin.ok("Hello", Peer::hello(name)).await;
        for tool in tools {
            plugin.ok("RegisterTool", tool.clone()).await;
        }
        plugin
    }

    pub async fn enabled_plugin(&self, name: &str, tools: &[Value]) -> Peer {
        let plugin = self.plugin(name, tools).await;
        self.enable(name).await;
        plugin
    }

    /// A game link that answers `Sync`, with a character who has 100,000 gil and 12 Iron Ore.
    pub async fn game(&self) -> Peer {
        let game = self.connect().await;
        game.always_answer("Sync", |_| json!({}));
        let hello = json!({ "role": "game", "apiVersion": 2, "playerKey": self.player_key() });
        game.ok("Hello", hello).await;
        let state = json!({
            "loggedIn": true, "character": "tester", "gil": 100_000, "chatSent": 0,
            "zone": { "id": 129, "name": "Limsa Lominsa Lower Decks" },
            "world": { "id": 33, "name": "Twintania" },
            "position": { "x": 9.5, "y": 11.2 },
            "currencies": { "28": { "name": "Allagan Tomestone of Poetics", "count": 800 } },
            "items": { "5111": { "name": "Iron Ore", "count": 12 } },
        });
        game.notify("State", state).await;
        let seen = async || self.state().await["game"].to_string().contains("Twintania");
        wait_until("the game's state", seen).await;
        game
    }
}

impl Shared {
    async fn read(self: Arc<Self>, input: ReadHalf<Stream>) {
        let mut lines = BufReader::new(input).lines();
        while let Ok(Some(line)) = lines.next_line().await {
            let message: Value = serde_json::from_str(&line).unwrap();
            let method = message["method"].as_str().unwrap_or_default();
            let result =
                self.answers.lock().unwrap().get_mut(method).map(|f| f(&message["params"]));
            match result {
                Some(result) => self.send(json!({ "id": message["id"], "result": result })).await,
                None => self.inbox.send_modify(|inbox| inbox.unread.push(message)),
            }
        }
        self.inbox.send_modify(|inbox| inbox.closed = true);
    }

    async fn send(&self, fields: Value) {
        let mut message = json!({ "jsonrpc": "2.0" });
        message.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        self.write(format!("{message}\n").as_bytes()).await;
    }

    /// A write to a closed connection is lost, which shows when its answer is waited for.
    async fn write(&self, bytes: &[u8]) {
        let _ = within("the host to read", self.output.lock().await.write_all(bytes)).await;
    }
}

impl Peer {
    pub fn hello(plugin: &str) -> Value {
        json!({
            "role": "plugin", "apiVersion": 2, "plugin": plugin, "name": plugin, "version": "1.0.0",
            "secret": format!("the test secret of {plugin}"),
        })
    }

    /// From now on, answers each such request with the result that `answer` makes of its params.
    pub fn always_answer(
        &self,
        method: &str,
        answer: impl FnMut(&Value) -> Value + Send + 'static,
    ) {
        self.shared.answers.lock().unwrap().insert(method.into(), Box::new(answer));
    }

    /// From now on, each of its tools gives back its arguments.
    pub fn echo(self) -> Self {
        self.always_answer("Invoke", |invoke| json!({ "result": invoke["args"] }));
        self
    }

    pub async fn write(&self, bytes: impl AsRef<[u8]>) {
        self.shared.write(bytes.as_ref()).await;
    }

    pub async fn notify(&self, method: &str, params: Value) {
        self.shared.send(json!({ "method": method, "params": params })).await;
    }

    pub async fn respond(&self, id: &Value, result: Value) {
        self.shared.send(json!({ "id": id, "result": result })).await;
    }

    /// The result, or the error's message.
    pub async fn request(&self, method: &str, params: Value) -> Result<Value, String> {
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        self.shared.send(json!({ "id": id, "method": method, "params": params })).await;
        self.response(json!(id)).await
    }

    pub async fn ok(&self, method: &str, params: Value) -> Value {
        self.request(method, params).await.unwrap()
    }

    /// Waits for the response with that id, which is null for a line that could not be read.
    pub async fn response(&self, id: Value) -> Result<Value, String> {
        let fits = |message: &Value| message["id"] == id && message["method"].is_null();
        let mut response = self.take(&format!("response {id}"), fits).await;
        let error = response["error"]["message"].as_str().map(str::to_owned);
        error.map_or_else(|| Ok(response["result"].take()), Err)
    }

    /// Waits for the oldest unread request or notification of that method, and gives it whole.
    pub async fn next(&self, method: &str) -> Value {
        self.take(method, |message| message["method"] == method).await
    }

    pub async fn invoked(&self) -> Invocation<'_> {
        let mut invoke = self.next("Invoke").await;
        Invocation {
            call_id: invoke["params"]["callId"].as_str().unwrap().to_owned(),
            args: invoke["params"]["args"].take(),
            id: invoke["id"].take(),
            plugin: self,
        }
    }

    /// Waits for the host to close the connection.
    pub async fn closed(&self) {
        let mut inbox = self.shared.inbox.subscribe();
        within("the connection's end", inbox.wait_for(|inbox| inbox.closed)).await.unwrap();
    }

    async fn take(&self, what: &str, fits: impl Fn(&Value) -> bool) -> Value {
        let mut inbox = self.shared.inbox.subscribe();
        let settled = |inbox: &Inbox| inbox.closed || inbox.unread.iter().any(&fits);
        within(what, inbox.wait_for(settled)).await.unwrap();
        let mut found = None;
        self.shared.inbox.send_modify(|inbox| {
            found = inbox.unread.iter().position(&fits).map(|index| inbox.unread.remove(index));
        });
        found.unwrap_or_else(|| panic!("the connection ended before {what}"))
    }
}

impl Invocation<'_> {
    pub async fn finish(self, result: Value) {
        self.plugin.respond(&self.id, json!({ "result": result })).await;
    }

    /// Answers `pending`, and gives the call's id for `CompleteCall` or `FailCall`.
    pub async fn leave_pending(self) -> String {
        self.plugin.respond(&self.id, json!({ "pending": true })).await;
        self.call_id
    }
}
