//! What must hold after every round, judged by what the plugins saw and the player did.

use xivmcp_messages::actor::acting_mutex::{InspectTurn, TurnStatus};

use super::world::{Choices, Facts, Origin};
use super::*;

impl Facts {
    fn permits(&self, choices: &Choices, call: &Invocation) -> bool {
        let Origin { asker, tool, .. } = self.origin(&call.args);
        let said_yes = self.approved.contains(&call.id)
            || self.approved.contains(&call.args["tag"])
            || self.remembered.iter().any(|(who, what, _)| (*who, *what) == (asker, tool));
        let allows = |plugin| {
            let mode = choices.modes[&Tool { plugin, ..tool }];
            let consented =
                !choices.disabled.contains(&plugin) && !self.suspended.contains(&plugin);
            consented && (mode == "allow" || (mode == "ask" && said_yes))
        };
        !(choices.stopped && tool.acts()) && allows(tool.plugin) && asker.is_none_or(allows)
    }
}

fn lines_of(lines: &[Value], call: &Invocation) -> usize {
    lines.iter().filter(|line| line["callId"] == call.id).count()
}

async fn turn(rig: &Rig) -> TurnStatus {
    rig.core.tree.wiring.mutex.send(InspectTurn {}).await.unwrap()
}

impl World {
    pub async fn check(&mut self, rig: &Rig) {
        let (turn, state) = (turn(rig).await, rig.state().await);
        let (intents, ends) = (rig.audit("intent"), rig.audit("call"));
        let facts = self.facts.get_mut();
        let fresh: Vec<_> = self
            .plugins
            .iter()
            .flat_map(|peer| std::iter::from_fn(|| peer.try_invoked()))
            .collect();
        for call in &fresh {
            let permitted = facts.choices.iter().any(|choices| facts.permits(choices, call));
            assert!(permitted, "{call:?} ran without consent and permission");
            assert!(!facts.finished_steps.contains(&call.args), "{call:?} had finished before");
            let acts = facts.origin(&call.args).tool.acts();
            assert_eq!(lines_of(&intents, call), usize::from(acts), "the intents of {call:?}");
        }
        facts.invoked.extend(fresh.clone());
        facts.running.extend(fresh.clone());
        facts.running.retain(|call| lines_of(&ends, call) == 0);

        let origins = facts.running.iter().map(|call| facts.origin(&call.args));
        let acting: Vec<_> = origins.filter(|origin| origin.tool.acts()).collect();
        let steps = acting.iter().filter(|origin| origin.is_step).count();
        assert!(steps == 0 || acting.len() == 1, "an acting step is not alone: {acting:?}");
        let held = (usize::from(turn.held_by.is_some()), turn.direct_calls);
        assert_eq!(held, (steps, acting.len() - steps), "just those that act hold the turn");
        assert!(!acting.is_empty() || turn.waiting.is_empty(), "a job waits for a free turn");

        let listed = state["jobs"].as_array().unwrap();
        for (_, id) in &facts.jobs {
            assert!(
                listed.iter().any(|job| job["id"] == *id),
                "{id} was acknowledged, and is gone"
            );
        }
        for (plugin, peer) in self.plugins.iter().enumerate() {
            let owner = format!("plugin:{}", PLUGINS[plugin]);
            assert!(peer.heard("JobChanged").iter().all(|notice| notice["job"]["owner"] == owner));
            let mut cards = state["plugins"].as_array().unwrap().iter();
            if cards.any(|card| card["plugin"] == PLUGINS[plugin] && card["state"] == "suspended") {
                facts.suspended.insert(plugin);
            }
        }
        for call in fresh {
            let plugin = facts.origin(&call.args).tool.plugin;
            self.plugins[plugin].reply(&call, json!({"pending": true})).await;
        }
    }

    /// Stops everything, and then nothing may be left over.
    pub async fn wind_up(&mut self, rig: &Rig) {
        self.perform(rig, Deed::Stop(true)).await;
        for call in self.facts.get_mut().running.clone() {
            self.end(call, false).await;
        }
        self.check(rig).await;
        assert_eq!(turn(rig).await, TurnStatus::default());
        assert!(rig.questions().await.iter().all(|question| question["kind"] != "call"));
        let ends = rig.audit("call");
        for call in &self.facts.get_mut().invoked {
            assert_eq!(lines_of(&ends, call), 1, "the call lines of {call:?}");
        }
    }
}
