//! The demo, and the player's hands in its practice game.

use reqwest::Method;
use serde_json::{Value, json};

use super::{Host, Launch, wait_for, within};

impl Host {
    pub async fn demo() -> Self {
        Launch::new(&["demo", "--no-open"]).start().await
    }

    /// A demo in which the assistant may travel and sell without a question.
    pub async fn trusting_demo() -> Self {
        let host = Self::demo().await;
        for module in ["navigation", "market"] {
            let allow = json!({ "action": "set_module", "module": module, "access": "changes", "mode": "allow" });
            host.act(allow).await;
        }
        host
    }

    pub async fn world(&self) -> Value {
        self.get("/api/practice").await
    }

    /// Posts to the practice game. A refusal comes back as its words.
    pub async fn try_practice(&self, path: &str, body: &Value) -> Result<Value, String> {
        let request = self.api(Method::POST, &format!("/api/practice{path}")).json(body);
        let answer: Value = within("the deed", request.send()).await.unwrap().json().await.unwrap();
        answer["error"].as_str().map(str::to_owned).map_or(Ok(answer), Err)
    }

    /// Does a deed, and gives the world once its effect shows.
    pub async fn play(&self, deed: Value) -> Value {
        self.try_practice("?wait", &deed).await.unwrap()
    }

    pub async fn remove_helpers(&self) {
        for plugin in ["vnavmesh", "Lifestream"] {
            self.play(json!({ "deed": "set_plugin", "plugin": plugin, "state": "missing" })).await;
        }
        self.play(json!({ "deed": "set_link_lists_items", "on": false })).await;
    }

    /// Waits for a chat line that holds `part`, and gives its text.
    pub async fn chat_line(&self, part: &str) -> String {
        wait_for(&format!("{part:?} in chat"), async || {
            let world = self.world().await;
            let mut lines =
                world["chat"].as_array()?.iter().filter_map(|line| line["text"].as_str());
            lines.find(|text| text.contains(part)).map(str::to_owned)
        })
        .await
    }
}
