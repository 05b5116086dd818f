//! What the scenarios about holds, patterns, amounts and limits share.

use std::sync::atomic::{AtomicU64, Ordering};

use super::*;

/// What has become of a plugin.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Free,
    Held,
    Suspended,
}

impl Rig {
    pub async fn verdict(&self, plugin: &str) -> Verdict {
        let card = self.card(plugin).await;
        match (card["state"].as_str(), card["held"].as_bool()) {
            (Some("suspended"), _) => Verdict::Suspended,
            (Some("enabled"), Some(true)) => Verdict::Held,
            (Some("enabled"), Some(false)) => Verdict::Free,
            _ => panic!("{plugin} is not enabled: {card}"),
        }
    }

    /// A quick call during which the game changes. It needs no question.
    pub async fn call_during(&self, game: &Peer, plugin: &Peer, tool: &str, change: Value) {
        let call = self.call(tool, json!({})).await;
        game.state(change).await;
        plugin.serve(json!("done")).await;
        call.reply().await;
    }

    /// Starts a job of the assistant with these tools as its steps, and gives its id.
    pub async fn start_steps(&self, tools: &[&str]) -> Value {
        let steps: Value = tools.iter().map(|tool| json!({"tool": tool})).collect();
        let started = self.call("start_job", json!({"name": "Chores", "steps": steps})).await;
        started.result().await["job"]["id"].take()
    }

    pub async fn job(&self, id: &Value) -> Value {
        json!(self.core.job(serde_json::from_value(id.clone()).unwrap()).await.unwrap())
    }

    pub async fn set_limits(&self, mut limits: Value) {
        limits["action"] = json!("set_limits");
        self.act(limits).await;
    }

    /// The player lets the assistant spend this much gil for an hour.
    pub async fn approve_gil(&self, amount: u64, tools: &[&str]) {
        self.act(json!({
            "action": "approve_spending", "owner": "assistant", "currency": "gil",
            "amount": amount, "minutes": 60, "tools": tools,
        }))
        .await;
    }

    /// Every effect in the lines of calls and of changes that were seen later.
    pub fn logged_effects(&self) -> Vec<Value> {
        let lines = [self.audit("call"), self.audit("flag")].concat();
        lines.iter().filter_map(|line| line["effects"].as_array()).flatten().cloned().collect()
    }
}

impl Peer {
    /// As the game: the player gives input. It counts twice, since a link's first count says nothing.
    pub async fn player_input(&self) {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        for _ in 0..2 {
            self.state(json!({"playerInput": COUNT.fetch_add(1, Ordering::Relaxed)})).await;
        }
    }

    /// `RequestApproval` to spend gil, with `fields` laid over that. Gives the state.
    pub async fn request(&self, invocation: &Invocation, fields: Value) -> Value {
        let mut request =
            json!({"callId": invocation.id, "capability": "spend_gil", "summary": "Buy ore"});
        request.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        self.ask("RequestApproval", request).await.unwrap()["state"].take()
    }
}
