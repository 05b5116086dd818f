//! Handing a permitted call to its plugin's actor.

use std::pin::pin;

use tokio::sync::oneshot;
use xivmcp_messages::actor::gate::PluginSession;
use xivmcp_messages::actor::plugin::{CancelCall, Invoke, InvokeOutcome, Invoked};
use xivmcp_messages::call::{CallRequest, Outcome};
use xivmcp_messages::refusal;
use xivmcp_messages::wire::plugin::Notice;

use crate::gate::Permit;
use crate::plugin::Directory;

/// Runs a call in its plugin. It takes the permit, so no call gets here around the gate.
pub(super) async fn in_plugin(
    directory: &Directory,
    session: &PluginSession,
    permit: Permit,
    request: &CallRequest,
    if_states_sent: Option<u64>,
) -> Invoked {
    let found = directory.get(&session.plugin).filter(|handle| handle.link.id() == session.link);
    let Some(handle) = found else {
        let gone = refusal!("{} has disconnected. Try again once it is back.", session.plugin);
        return InvokeOutcome::Ended(Outcome::Refused(gone)).into();
    };
    // The plugin has connected anew, and would ignore the condition.
    if if_states_sent.is_some() && !handle.link.counts_states() {
        return InvokeOutcome::Stale.into();
    }
    let _in_flight = handle.calls.subscribe();
    let _acting = (!permit.declared().is_empty()).then(|| handle.acting_calls.subscribe());
    let (reply, mut replied) = oneshot::channel();
    handle.actor.do_send(Invoke {
        call: request.id.clone(),
        tool: permit.call().tool.clone(),
        args: permit.call().args.clone(),
        is_step: request.step.is_some(),
        if_states_sent,
        cancel: request.cancel.clone(),
        reporter: request.reporter.clone(),
        span: tracing::Span::current(),
        reply,
    });
    let mut actor_ended = pin!(handle.ended.cancelled());
    let (mut cancel_sent, mut reply_lost) = (false, false);
    loop {
        tokio::select! {
            biased;
            reply = &mut replied, if !reply_lost => match reply {
                Ok(invoked) => return invoked,
                // The actor died, and the supervisor is about to say why.
                Err(_) => reply_lost = true,
            },
            reason = &mut actor_ended => {
                // The next actor will not know the call, but the plugin may still be running it.
                if !cancel_sent {
                    handle.link.tell(&Notice::Cancel { call_id: request.id.clone() });
                }
                return InvokeOutcome::Ended(Outcome::Failed(reason.into())).into();
            }
            reason = request.cancel.cancelled(), if !cancel_sent && !reply_lost => {
                handle.actor.do_send(CancelCall { call: request.id.clone(), reason });
                cancel_sent = true;
            }
        }
    }
}
