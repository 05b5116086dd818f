//! The gate's messages, each handed to the state machine.

use actix::prelude::*;
use futures_util::future::OptionFuture;
use tokio::sync::oneshot;
use xivmcp_messages::Refusal;
use xivmcp_messages::actor::audit_writer::FlushAudit;
use xivmcp_messages::actor::gate::*;
use xivmcp_messages::ids::PluginId;
use xivmcp_messages::overview::SpendingApproval;
use xivmcp_messages::wire::plugin::Approval;

use super::policy::Policy;
use super::store::Key;
use super::{Gate, Launch, Permit};
use crate::port::Port;

/// Handlers that answer at once.
macro_rules! at_once {
    ($($message:ident => |$policy:ident, $fields:pat_param| $event:expr;)*) => {$(
        impl Handler<$message> for Gate {
            type Result = MessageResult<$message>;

            fn handle(&mut self, $fields: $message, ctx: &mut Context<Self>) -> Self::Result {
                MessageResult(self.apply(ctx, |$policy| $event).0)
            }
        }
    )*};
}

at_once! {
    Expect => |policy, m| policy.claim(&m.plugin, &m.identity).map(drop);
    Disconnect => |policy, m| policy.disconnect(&m.session);
    Register => |policy, m| policy.register(&m.session, m.tool);
    Unregister => |policy, m| policy.unregister(&m.session, m.name.as_deref());
    Declare => |policy, m| policy.declare(&m.session, m.tools);
    GetStatus => |policy, m| policy.status(&m.session);
    GetPermission => |policy, m| policy.permission(&m.session, m.capability);
    GetApprovalState => |policy, m| policy.approval_state(&m.session, &m.approval);
    Admit => |policy, m| policy.admit(m.request);
    Decide => |policy, m| policy.decide(&m.call, Some(m.extra));

    ListTools => |policy, _| policy.listed_tools();
    MayRunJobs => |policy, m| policy.may_run_jobs(&m.owner);
    CheckSteps => |policy, m| m.tools.iter().map(|tool| policy.check_step(&m.owner, tool)).collect();
    DropJobApproval => |policy, m| drop(policy.approved_steps.remove(&m.job));
    ListSpending => |policy, _| policy.spending_approvals();

    AskWasItYou => |policy, m| policy.ask_was_it_you(&m.subject, Some(m.kind), &m.summary);
    IsSuspended => |policy, m| policy.card(&m.plugin).is_ok_and(|card| card.record.suspension.is_some());
    ActorRestarted => |policy, m| policy.end_session_of(&m.plugin);
    InstalledChanged => |policy, _| policy.reconcile_all();
    ShowDecisions => |policy, _| policy.decisions();
}

impl Gate {
    /// Answers once the event is stored, audited, and in force in every other actor.
    fn durably<T: 'static>(
        &mut self,
        ctx: &mut Context<Self>,
        event: impl FnOnce(&mut Policy) -> Result<T, Refusal>,
    ) -> ResponseFuture<Result<T, Refusal>> {
        let (reply, mut replies) = self.apply(ctx, event);
        if reply.is_err() {
            return Box::pin(std::future::ready(reply));
        }
        replies.add(self.ports.audit.send(FlushAudit {}));
        let stored = self.stored(ctx);
        Box::pin(async move {
            replies.all().await;
            stored.await.and(reply)
        })
    }

    /// Waits for an answer of the player that the state machine passes on.
    fn awaiting<T: 'static>(
        &mut self,
        ctx: &mut Context<Self>,
        ask: impl FnOnce(&mut Policy, super::questions::Waiter<T>),
    ) -> impl Future<Output = Result<T, Refusal>> + 'static {
        let (waiter, answered) = oneshot::channel();
        self.apply(ctx, |policy| ask(policy, waiter));
        let withdrawn = || Refusal::new("The question was withdrawn. Call the tool again.");
        async move { answered.await.unwrap_or_else(|_| Err(withdrawn())) }
    }
}

impl Handler<Connect> for Gate {
    type Result = ResponseFuture<Result<PluginId, Refusal>>;

    fn handle(&mut self, message: Connect, ctx: &mut Context<Self>) -> Self::Result {
        // A vouched plugin has no secret to store, and the game's frame waits for this answer.
        let has_secret = message.identity != Identity::Vouched;
        let (connected, _) = self.apply(ctx, |policy| policy.connect(message));
        let stored = OptionFuture::from(has_secret.then(|| self.stored(ctx)));
        // A full disk keeps no plugin out. The secret is stored as soon as it can be.
        Box::pin(async move {
            stored.await;
            connected
        })
    }
}

impl Handler<AskPlayer> for Gate {
    type Result = ResponseFuture<Result<Asked, Refusal>>;

    fn handle(&mut self, AskPlayer { call }: AskPlayer, ctx: &mut Context<Self>) -> Self::Result {
        Box::pin(self.awaiting(ctx, move |policy, waiter| policy.ask_before_call(&call, waiter)))
    }
}

impl Handler<AskToSpend> for Gate {
    type Result = ResponseFuture<Result<SpendingApproval, Refusal>>;

    fn handle(&mut self, message: AskToSpend, ctx: &mut Context<Self>) -> Self::Result {
        let AskToSpend { call, terms } = message;
        Box::pin(
            self.awaiting(ctx, move |policy, waiter| policy.ask_to_spend(&call, terms, waiter)),
        )
    }
}

impl Handler<AskMidCall> for Gate {
    type Result = ResponseFuture<Result<Approval, Refusal>>;

    fn handle(&mut self, message: AskMidCall, ctx: &mut Context<Self>) -> Self::Result {
        let call = message.call.clone();
        let (approval, _) = self.apply(ctx, |policy| policy.ask_mid_call(message));
        let metered = self.policy.call(&call).is_ok_and(|call| call.spending.is_some());
        self.stored_if(metered, approval, ctx)
    }
}

impl Handler<Launch> for Gate {
    type Result = ResponseFuture<Result<Permit, Refusal>>;

    fn handle(&mut self, Launch { call }: Launch, ctx: &mut Context<Self>) -> Self::Result {
        let (permit, _) = self.apply(ctx, |policy| policy.launch(&call));
        let metered = permit.as_ref().is_ok_and(|permit| permit.meter.is_some());
        self.stored_if(metered, permit, ctx)
    }
}

impl Gate {
    /// A call under a spending approval waits for the disk to know where the approval stands.
    fn stored_if<T: 'static>(
        &mut self,
        metered: bool,
        reply: Result<T, Refusal>,
        ctx: &mut Context<Self>,
    ) -> ResponseFuture<Result<T, Refusal>> {
        let stored = metered.then(|| self.stored(ctx));
        Box::pin(async move {
            match stored {
                Some(stored) => stored.await.and(reply),
                None => reply,
            }
        })
    }
}

impl Handler<Finish> for Gate {
    type Result = ResponseFuture<Result<(), Refusal>>;

    fn handle(&mut self, Finish { call }: Finish, ctx: &mut Context<Self>) -> Self::Result {
        let (metered, _) = self.apply(ctx, |policy| policy.finish(&call));
        self.stored_if(metered, Ok(()), ctx)
    }
}

impl Handler<Metered> for Gate {
    type Result = ();

    fn handle(&mut self, message: Metered, ctx: &mut Context<Self>) {
        self.apply(ctx, |policy| policy.metered(&message.approval, message.reading));
        self.save_now(ctx);
    }
}

impl Handler<RevokeSpending> for Gate {
    type Result = ResponseFuture<Result<(), Refusal>>;

    fn handle(&mut self, message: RevokeSpending, ctx: &mut Context<Self>) -> Self::Result {
        self.durably(ctx, |policy| policy.revoke_spending(&message.id))
    }
}

impl Handler<MarkSuspended> for Gate {
    type Result = ResponseFuture<bool>;

    fn handle(&mut self, message: MarkSuspended, ctx: &mut Context<Self>) -> Self::Result {
        let (is_new, _) =
            self.apply(ctx, |policy| policy.suspend(&message.plugin, message.suspension));
        let stored = self.durably(ctx, |_| Ok(()));
        Box::pin(async move {
            stored.await.ok();
            is_new
        })
    }
}

impl Handler<CheckStorable> for Gate {
    type Result = ResponseFuture<Result<(), Refusal>>;

    fn handle(&mut self, message: CheckStorable, ctx: &mut Context<Self>) -> Self::Result {
        let CheckStorable { action, from } = message;
        let allowed = self.policy.check_surface(&action, from);
        if allowed.is_err() || !self.policy.grants_lastingly(&action) {
            return Box::pin(std::future::ready(allowed));
        }
        self.saver.dirty.insert(Key::Host);
        let stored = self.stored(ctx);
        let unchanged = |_| {
            Refusal::new(
                "Nothing was changed, since decisions cannot be stored. Free some disk space, or make the data folder writable.",
            )
        };
        Box::pin(async move { stored.await.map_err(unchanged) })
    }
}

impl Handler<Act> for Gate {
    type Result = ResponseFuture<Result<(), Refusal>>;

    fn handle(&mut self, Act { action, from }: Act, ctx: &mut Context<Self>) -> Self::Result {
        self.durably(ctx, |policy| policy.act(action, from))
    }
}

impl Handler<CancelCalls> for Gate {
    type Result = ResponseFuture<()>;

    fn handle(&mut self, message: CancelCalls, ctx: &mut Context<Self>) -> Self::Result {
        self.apply(ctx, |policy| {
            policy.closed |= message.close;
            policy.cancel_calls(|_| true, &message.reason)
        });
        let stored = self.stored(ctx);
        Box::pin(async move { drop(stored.await) })
    }
}
