//! The calls that the player makes in the assistant's place, on the Practice tab.

use serde_json::Value;
use tokio::sync::watch;
use xivmcp_actors::Core;
use xivmcp_messages::call::AssistantReply;
use xivmcp_messages::{Refusal, refusal, refuse};

const KEPT: usize = 8;

#[derive(Debug, Clone)]
pub struct Trial {
    pub number: u64,
    pub tool: String,
    /// `None` while it waits or runs.
    pub reply: Option<AssistantReply>,
}

/// Newest first.
#[derive(Clone, Default)]
pub struct Trials(watch::Sender<Vec<Trial>>);

impl Trials {
    pub fn list(&self) -> Vec<Trial> {
        self.0.borrow().clone()
    }

    pub fn changes(&self) -> watch::Receiver<Vec<Trial>> {
        self.0.subscribe()
    }

    /// Returns at once, since the call may ask the very window that made it.
    pub fn start(&self, core: &Core, tool: String, arguments: &str) -> Result<(), Refusal> {
        let args: Value = match arguments.trim() {
            "" => Value::Null,
            json => serde_json::from_str(json).map_err(|error| {
                refusal!(
                    r#"The arguments are not JSON ({error}). Write them like {{"item": "Potion"}}."#
                )
            })?,
        };
        let number = self.add(&tool)?;
        let (core, trials) = (core.clone(), self.0.clone());
        tokio::spawn(async move {
            let reply = core.call(tool, args, std::future::pending(), |_| {}).await;
            trials.send_modify(|trials| {
                if let Some(trial) = trials.iter_mut().find(|trial| trial.number == number) {
                    trial.reply = Some(reply);
                }
            });
        });
        Ok(())
    }

    fn add(&self, tool: &str) -> Result<u64, Refusal> {
        let mut trials = self.list();
        let number = trials.first().map_or(1, |newest| newest.number + 1);
        if trials.len() >= KEPT {
            let Some(oldest) = trials.iter().rposition(|trial| trial.reply.is_some()) else {
                refuse!(
                    "{KEPT} calls are under way. Answer their questions, or wait for one to end."
                );
            };
            trials.remove(oldest);
        }
        trials.insert(0, Trial { number, tool: tool.to_owned(), reply: None });
        self.0.send_replace(trials);
        Ok(number)
    }
}
