//! The calls that the player makes in the assistant's place, on the Practice tab.

use serde_json::Value;
use tokio::sync::watch;
use xivmcp_actors::Core;
use xivmcp_messages::call::AssistantReply;
use xivmcp_messages::{Refusal, refusal, refuse};

const KEPT: usize = 8;

#[derive(Debug, Clone)]
pub struct PracticeCall {
    pub number: u64,
    pub tool: String,
    /// `None` while it waits or runs.
    pub reply: Option<AssistantReply>,
}

impl PracticeCall {
    /// It took too long, so its reply gives a job and says nothing of how it ends.
    pub fn became_a_job(&self) -> bool {
        self.reply.as_ref().is_some_and(|reply| {
            let job = &reply.structured["job"];
            job["handedOver"] == true && job["currentStep"]["tool"] == self.tool.as_str()
        })
    }
}

/// Newest first.
#[derive(Clone, Default)]
pub struct PracticeCalls(watch::Sender<Vec<PracticeCall>>);

impl PracticeCalls {
    pub fn list(&self) -> Vec<PracticeCall> {
        self.0.borrow().clone()
    }

    pub fn changes(&self) -> watch::Receiver<Vec<PracticeCall>> {
        self.0.subscribe()
    }

    /// Starts a call without waiting for it, since it may put a question to this same window.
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
        let core = core.clone();
        let calls = self.0.clone();
        tokio::spawn(async move {
            let reply = core.call(tool, args, std::future::pending(), |_| {}).await;
            calls.send_modify(|calls| {
                if let Some(call) = calls.iter_mut().find(|call| call.number == number) {
                    call.reply = Some(reply);
                }
            });
        });
        Ok(())
    }

    fn add(&self, tool: &str) -> Result<u64, Refusal> {
        let mut calls = self.list();
        let number = calls.first().map_or(1, |newest| newest.number + 1);
        if calls.len() >= KEPT {
            let Some(oldest) = calls.iter().rposition(|call| call.reply.is_some()) else {
                refuse!(
                    "{KEPT} calls are under way. Answer their questions, or wait for one to end."
                );
            };
            calls.remove(oldest);
        }
        calls.insert(0, PracticeCall { number, tool: tool.to_owned(), reply: None });
        self.0.send_replace(calls);
        Ok(number)
    }
}
