//! The player, through the API that the window is built on.

use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

use super::{Host, wait_for, within};

impl Host {
    /// A request with the player's key. `path` is such as `/api/state`.
    pub fn api(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, self.url(path)).bearer_auth(self.player_key())
    }

    pub fn url(&self, path: &str) -> String {
        format!("{}{path}", self.window_url.trim_end_matches('/'))
    }

    pub async fn get(&self, path: &str) -> Value {
        let response = within(path, self.api(Method::GET, path).send()).await.unwrap();
        response.error_for_status().unwrap().json().await.unwrap()
    }

    pub async fn state(&self) -> Value {
        self.get("/api/state").await
    }

    /// Posts an action. A refusal comes back as its words.
    pub async fn try_act(&self, action: Value) -> Result<(), String> {
        let request = self.api(Method::POST, "/api/action").json(&action);
        let response = within("the action", request.send()).await.unwrap();
        if response.status() == 200 {
            return Ok(());
        }
        assert!(response.status().is_client_error(), "{response:?}");
        Err(response.json::<Value>().await.unwrap()["error"].as_str().unwrap().to_owned())
    }

    pub async fn act(&self, action: Value) {
        self.try_act(action).await.unwrap();
    }

    /// Waits for that plugin's entry in the state.
    pub async fn card(&self, plugin: &str) -> Value {
        wait_for(&format!("the card of {plugin}"), async || {
            let state = self.state().await;
            state["plugins"].as_array()?.iter().find(|card| card["plugin"] == plugin).cloned()
        })
        .await
    }

    /// Enables what the plugin has registered by now.
    pub async fn enable(&self, plugin: &str) {
        let shown = self.card(plugin).await["shown"].take();
        self.act(json!({ "action": "enable", "plugin": plugin, "shown": shown })).await;
    }

    /// `mode` is `allow`, `ask` or `deny`.
    pub async fn set(&self, plugin: &str, capability: &str, mode: &str) {
        let action = json!({
            "action": "set_capability", "plugin": plugin, "capability": capability, "mode": mode,
        });
        self.act(action).await;
    }

    /// Waits for a question, and gives the oldest.
    pub async fn question(&self) -> Value {
        wait_for("a question", async || self.state().await["questions"].get(0).cloned()).await
    }

    /// Waits for a question, answers the oldest, and gives it.
    pub async fn answer(&self, answer: &str) -> Value {
        let question = self.question().await;
        self.act(json!({ "action": "answer", "question": question["id"], "answer": answer })).await;
        question
    }
}
