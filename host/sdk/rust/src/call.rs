use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio_util::sync::CancellationToken;

use crate::peer::Peer;
use crate::{Capability, Cost, Error, Host};

/// One call of a tool, as its handler sees it.
///
/// A cancel never interrupts the handler. The handler looks for it where stopping is safe, with
/// [`check`](Self::check), [`sleep`](Self::sleep) or [`unless_cancelled`](Self::unless_cancelled).
/// Losing the host cancels too.
#[derive(Debug, Clone)]
pub struct Call {
    pub(crate) id: String,
    pub(crate) cancel: CancellationToken,
    pub(crate) peer: Peer,
    pub(crate) host: Host,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ApprovalRequest<'a> {
    call_id: &'a str,
    capability: Capability,
    summary: &'a str,
    #[serde(flatten)]
    cost: Cost,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Approval {
    approval_id: String,
}

#[derive(Deserialize)]
#[serde(tag = "state", rename_all = "snake_case")]
enum ApprovalState {
    Pending,
    Approved,
    Denied,
}

impl Call {
    /// The id that the audit log and `xivmcp trace` know this call by.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The host, to start a job or read the plugin's status.
    pub fn host(&self) -> &Host {
        &self.host
    }

    /// Tells whoever waits how the call goes. It never waits: in a flood, lines are dropped.
    pub fn progress(&self, text: impl AsRef<str>) {
        self.peer.try_send("ReportProgress", &json!({ "callId": self.id, "text": text.as_ref() }));
    }

    /// Fails with [`Error::Cancelled`] if the call should stop.
    pub fn check(&self) -> Result<(), Error> {
        if self.cancel.is_cancelled() { Err(Error::Cancelled) } else { Ok(()) }
    }

    /// Waits, but no longer than the call is wanted.
    pub async fn sleep(&self, duration: Duration) -> Result<(), Error> {
        self.unless_cancelled(tokio::time::sleep(duration)).await
    }

    /// The work's outcome, unless a cancel comes first. Then the work is dropped.
    pub async fn unless_cancelled<T>(&self, work: impl Future<Output = T>) -> Result<T, Error> {
        self.cancel.run_until_cancelled(work).await.ok_or(Error::Cancelled)
    }

    /// Asks the player with real numbers ("Buy 3 Potions for 84 gil?"), and waits for the answer.
    /// A no is [`Error::Declined`].
    ///
    /// The tool must have declared `capability`. If the player has allowed it, nobody is asked.
    /// To spend or give up something, prefer [`approve_cost`](Self::approve_cost).
    pub async fn approve(
        &self,
        capability: Capability,
        summary: impl AsRef<str>,
    ) -> Result<(), Error> {
        self.approve_cost(capability, summary, Cost::default()).await
    }

    /// Asks like [`approve`](Self::approve), and states the cost, which the host checks against the
    /// player's limits and spending approvals.
    ///
    /// Spending more in this call than the sum that was approved counts as undeclared.
    pub async fn approve_cost(
        &self,
        capability: Capability,
        summary: impl AsRef<str>,
        cost: Cost,
    ) -> Result<(), Error> {
        let params =
            ApprovalRequest { call_id: &self.id, capability, summary: summary.as_ref(), cost };
        let answered = async {
            let mut changes = self.host.changes();
            let Approval { approval_id } = self.peer.request("RequestApproval", &params).await?;
            let question = json!({ "approvalId": approval_id });
            loop {
                match self.peer.request_patiently("GetApproval", &question).await? {
                    ApprovalState::Pending => {
                        changes.changed().await.map_err(|_| Error::Disconnected)?
                    }
                    ApprovalState::Approved => return self.check(),
                    ApprovalState::Denied => return Err(Error::Declined),
                }
            }
        };
        self.unless_cancelled(answered).await?
    }
}
