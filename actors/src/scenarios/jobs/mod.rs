//! Jobs, and the rule that one step acts at a time.

mod branches;
mod characters;
mod control;
mod dry_runs;
mod failures;
mod handover;
mod large_values;
mod loops;
mod marathon;
mod mistakes;
mod notices;
mod ownership;
mod replies;
mod schedules;
mod starting;
mod steps;
mod storage;
mod turns;
mod waiting;
mod words;

use super::harness::*;

/// How the assistant is told that words are Farm's.
const MARK: &str = "[From the third-party plugin Farm;";

/// The game, and a plugin whose tools need no question. `farm_look` alone is read-only.
async fn farm(rig: &Rig) -> (Peer, Peer) {
    let tools: [(&str, &[&str]); 4] = [
        ("farm_look", &[]),
        ("farm_dig", &["game_ui"]),
        ("farm_buy", &["spend_gil"]),
        ("farm_swap", &["login"]),
    ];
    (rig.game().await, rig.allowed_plugin("Farm", &tools).await)
}

/// Steps whose argument `n` is their number.
fn steps(tools: &[&str]) -> Value {
    (1..).zip(tools).map(|(n, tool)| json!({"tool": tool, "args": {"n": n}})).collect()
}

/// One step that waits for an hour.
fn nap() -> Value {
    json!([{"tool": "wait", "args": {"seconds": 3600}}])
}

/// Answers each call with `result` until none comes for a while, and gives their arguments.
async fn serve_all(plugin: &Peer, result: Value) -> Value {
    let mut served = Vec::new();
    let wait = std::time::Duration::from_secs(5);
    while let Ok(call) = tokio::time::timeout(wait, plugin.next_invocation()).await {
        plugin.reply(&call, json!({"result": result})).await;
        served.push(call.args);
    }
    served.into()
}

/// Fails the next call, as its tool does when it could not do its work.
async fn fail_next(plugin: &Peer) -> Invocation {
    let call = plugin.invoked();
    plugin.reply(&call, json!({"error": "No luck."})).await;
    call
}

/// A call of `farm_look` that can be told by its argument.
fn look(at: impl Into<Value>) -> Value {
    json!({"tool": "farm_look", "args": {"at": at.into()}})
}

/// A step with `options` laid over it.
fn with(mut step: Value, options: Value) -> Value {
    step.as_object_mut().unwrap().extend(options.as_object().unwrap().clone());
    step
}

/// The `at` of each call that [`serve_all`] gets.
async fn looks(plugin: &Peer) -> Value {
    serve_all(plugin, json!(1))
        .await
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["at"].clone())
        .collect()
}

/// A job as the assistant and the player reach it.
struct Job {
    id: Value,
}

impl Job {
    async fn try_start(rig: &Rig, steps: Value) -> Call {
        rig.call("start_job", json!({"name": "Chores", "steps": steps})).await
    }

    async fn start(rig: &Rig, steps: Value) -> Self {
        Self::of(&Self::try_start(rig, steps).await.result().await)
    }

    async fn start_with_finally(rig: &Rig, steps: Value, finally: Value) -> Self {
        let job = json!({"name": "Chores", "steps": steps, "finally": finally});
        Self::of(&rig.call("start_job", job).await.result().await)
    }

    async fn start_as(plugin: &Peer, steps: Value) -> Self {
        Self::of(&plugin.ask("StartJob", json!({"name": "Chores", "steps": steps})).await.unwrap())
    }

    fn of(answer: &Value) -> Self {
        Self { id: answer["job"]["id"].clone() }
    }

    /// The params of a plugin's method, and the arguments of the simple tools.
    fn named(&self) -> Value {
        json!({"id": self.id})
    }

    /// As the assistant sees it.
    async fn get(&self, rig: &Rig) -> Value {
        self.call(rig, "get_job").await.result().await["job"].take()
    }

    async fn state(&self, rig: &Rig) -> Value {
        self.get(rig).await["state"].take()
    }

    async fn reason(&self, rig: &Rig) -> Value {
        self.get(rig).await["reason"].take()
    }

    /// The job's state and then each step's, such as `paused: done interrupted`.
    async fn outline(&self, rig: &Rig) -> String {
        let job = self.get(rig).await;
        let steps = job["steps"].as_array().unwrap().iter();
        let states: Vec<_> = steps.map(|step| step["state"].as_str().unwrap()).collect();
        format!("{}: {}", job["state"].as_str().unwrap(), states.join(" "))
    }

    async fn call(&self, rig: &Rig, tool: &str) -> Call {
        rig.call(tool, self.named()).await
    }

    async fn by_assistant(&self, rig: &Rig, tool: &str) {
        self.call(rig, tool).await.result().await;
    }

    async fn update(&self, rig: &Rig, mut args: Value) -> Call {
        args["id"] = self.id.clone();
        rig.call("update_job", args).await
    }

    async fn try_by_player(&self, rig: &Rig, control: &str) -> Result<(), String> {
        rig.try_act(json!({"action": "job", "id": self.id, "do": control})).await
    }

    async fn by_player(&self, rig: &Rig, control: &str) {
        self.try_by_player(rig, control).await.unwrap();
    }
}
