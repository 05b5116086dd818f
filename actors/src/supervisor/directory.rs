//! Where each connected plugin's actor is found. Only the supervisor adds and removes them.

use std::sync::Arc;

use actix::Addr;
use dashmap::DashMap;
use tokio::sync::{oneshot, watch};
use xivmcp_messages::actor::gate::Seat;
use xivmcp_messages::actor::plugin::{CancelCall, Ending, Invoke};
use xivmcp_messages::call::{CallRequest, Cancellation, Outcome};
use xivmcp_messages::ids::PluginId;
use xivmcp_messages::wire::plugin::Notice;
use xivmcp_messages::{Refusal, refusal};

use crate::gate::Permit;
use crate::link::Link;
use crate::plugin::PluginActor;

/// One life of a plugin's actor. The link outlives it.
#[derive(Clone)]
pub(super) struct Incarnation {
    pub actor: Addr<PluginActor>,
    pub link: Link,
    /// Cancelled with the reason that its calls fail with.
    pub ended: Cancellation,
    /// Each call in flight holds a receiver, so the last to end closes it.
    pub calls: watch::Sender<()>,
    /// The same, for acting calls alone.
    pub acting: watch::Sender<()>,
}

#[derive(Clone, Default)]
pub(crate) struct Directory(pub(super) Arc<DashMap<PluginId, Incarnation>>);

impl Directory {
    pub(super) fn get(&self, plugin: &PluginId) -> Option<Incarnation> {
        self.0.get(plugin).map(|found| found.clone())
    }

    pub fn actor(&self, seat: &Seat) -> Result<Addr<PluginActor>, Refusal> {
        let found = self.0.get(&seat.plugin).filter(|found| found.link.id() == seat.link);
        found.map(|found| found.actor.clone()).ok_or_else(crate::gate::unseated)
    }

    pub fn notify(&self, plugin: &PluginId, notice: Notice) {
        if let Some(found) = self.0.get(plugin) {
            found.link.tell(&notice);
        }
    }

    pub fn notify_all(&self, notice: &Notice) {
        self.0.iter().for_each(|found| found.link.tell(notice));
    }

    /// Fails the calls that a stopping host can wait for no longer.
    pub fn abandon_calls(&self) {
        let reason = refusal!("xivmcp stopped before the call had wound down. Check the game.");
        self.0.iter().for_each(|found| found.ended.cancel(reason.clone()));
    }

    /// Runs a call in its plugin. It takes the permit, so no call gets here around the gate.
    pub async fn invoke(&self, seat: &Seat, permit: Permit, request: &CallRequest) -> Ending {
        let found = self.get(&seat.plugin).filter(|found| found.link.id() == seat.link);
        let Some(Incarnation { actor, link, ended, calls, acting }) = found else {
            let gone = refusal!("{} has disconnected. Try again once it is back.", seat.plugin);
            return Ending::Ended(Outcome::Refused(gone));
        };
        let _in_flight =
            (calls.subscribe(), (!permit.declared().is_empty()).then(|| acting.subscribe()));
        let call = request.id.clone();
        let (reply, replied) = oneshot::channel();
        actor.do_send(Invoke {
            call: call.clone(),
            tool: permit.subject().tool.clone(),
            args: permit.subject().args.clone(),
            is_step: request.step.is_some(),
            cancel: request.cancel.clone(),
            reporter: request.reporter.clone(),
            span: tracing::Span::current(),
            reply,
        });
        let relay_cancel = async {
            let reason = request.cancel.cancelled().await;
            actor.do_send(CancelCall { call: call.clone(), reason });
            std::future::pending().await
        };
        tokio::select! {
            biased;
            Ok(ending) = replied => ending,
            reason = ended.cancelled() => {
                // The new actor will not know the call, but the plugin may still be running it.
                if request.cancel.reason().is_none() {
                    link.tell(&Notice::Cancel { call_id: call.clone() });
                }
                Ending::Ended(Outcome::Failed(reason.into()))
            }
            never = relay_cancel => never,
        }
    }
}
