//! Bridges, against a game whose gates the test answers.

mod calls;
mod files;

use std::collections::HashMap;
use std::fs;
use std::sync::{Arc, Mutex};

use xivmcp_messages::wire::RpcError;

use super::harness::*;

/// Starts, is followed until it is idle, and must have gained something.
const FARM: &str = r#"(
    target: "Farm", author: "Mira", written_for: "1.0",
    tools: {
        "farm_work": (
            description: "Works the farm.",
            args: {"rows": (type: Integer, description: "How many", min: 1, default: 2)},
            capabilities: ["game_ui"],
            limit_minutes: 10,
            before: [Read("busy", "Farm.IsBusy() -> bool"), Require("not busy", "Farm is busy.")],
            run: [
                Do("Farm.Start(args.rows)"),
                Until("not busy", [Read("busy", "Farm.IsBusy() -> bool"), Progress("{{gained|length}} kinds")]),
            ],
            stop: [Do("Farm.Stop()"), Do("Farm.Tidy()")],
            after: [Require("gained", "Nothing was gained.")],
            result: {"gained": "gained"},
        ),
    },
)"#;

/// A game in which some plugins are loaded.
struct Game {
    link: Peer,
    gates: Arc<Mutex<Gates>>,
}

#[derive(Default)]
struct Gates {
    /// A gate that is not here is missing, and one with `None` never answers.
    answers: HashMap<String, Option<Value>>,
    /// As in `Farm.Start[2]`.
    actions: Vec<String>,
}

impl Game {
    async fn with(rig: &Rig, loaded: &[&str]) -> Self {
        let game = Self { link: rig.game().await, gates: Arc::default() };
        let gates = game.gates.clone();
        game.link.answer_with("CallGate", move |call| {
            let (mut gates, name) = (gates.lock().unwrap(), call["gate"].as_str().unwrap());
            let Some(answer) = gates.answers.get(name).cloned() else {
                return Some(Err(RpcError::new(RpcError::REFUSED, "No plugin provides it.")));
            };
            if call["action"] == true {
                gates.actions.push(format!("{name}{}", call["args"]));
            }
            if name == "Farm.Start" {
                gates.answers.insert("Farm.IsBusy".into(), Some(true.into()));
            }
            answer.map(|result| Ok(json!({"result": result})))
        });
        let gates = game.gates.clone();
        game.link.answer_with("FindMissingGates", move |asked| {
            let gates = gates.lock().unwrap();
            let names =
                asked["gates"].as_array().unwrap().iter().filter_map(|it| it["gate"].as_str());
            let missing: Vec<_> = names.filter(|name| !gates.answers.contains_key(*name)).collect();
            Some(Ok(json!({"missing": missing})))
        });
        game.load(loaded).await;
        game
    }

    /// With `source` as the player's file, enabled and allowed.
    async fn with_farm(rig: &Rig, source: &str) -> Self {
        save(rig, "farm.ron", source).await;
        let game = Self::with(rig, &["Farm"]).await;
        ["Farm.Start", "Farm.Stop", "Farm.Tidy"].iter().for_each(|it| game.set(it, Value::Null));
        game.set("Farm.IsBusy", false);
        rig.enable("FarmBridge").await;
        rig.set("FarmBridge", "game_ui", "allow").await;
        game
    }

    async fn load(&self, plugins: &[&str]) {
        let loaded = |plugin| json!({"plugin": plugin, "version": "2.5", "loaded": true});
        self.link
            .notify("Plugins", json!({"installed": plugins.iter().map(loaded).collect::<Value>()}))
            .await;
    }

    fn set(&self, gate: &str, answer: impl Into<Value>) {
        self.gates.lock().unwrap().answers.insert(gate.into(), Some(answer.into()));
    }

    fn remove(&self, gate: &str) {
        self.gates.lock().unwrap().answers.remove(gate);
    }

    /// Those since it was last asked.
    fn actions(&self) -> String {
        std::mem::take(&mut self.gates.lock().unwrap().actions).join(" ")
    }

    async fn finish(&self) {
        self.link.state(json!({"items": {"5111": {"name": "Iron Ore", "count": 15}}})).await;
        self.set("Farm.IsBusy", false);
        pass(3.0).await;
    }
}

/// Saves one of the player's files, and lets the host notice.
async fn save(rig: &Rig, name: &str, source: &str) {
    let folder = rig.folder.path().join("bridges");
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join(name), source).unwrap();
    pass(2.0).await;
}
