//! The gate's messages: which event each is, and what its answer waits for.

use actix::prelude::*;
use futures_util::future::OptionFuture;
use tokio::sync::oneshot;
use xivmcp_messages::Refusal;
use xivmcp_messages::actor::audit_writer::FlushAudit;
use xivmcp_messages::actor::gate::*;
use xivmcp_messages::call::CallRequest;

use super::arguments::{ArgumentCheck, FinishedCheck};
use super::events::Transition;
use super::store::Key;
use super::{Gate, Launch, views};
use crate::large_work;
use crate::port::{Port, unless_disk_hangs};

/// Handlers that answer at once.
macro_rules! at_once {
    ($($message:ident => |$gate:ident, $fields:pat_param| $event:expr;)*) => {$(
        impl Handler<$message> for Gate {
            type Result = MessageResult<$message>;

            fn handle(&mut self, $fields: $message, ctx: &mut Context<Self>) -> Self::Result {
                MessageResult(self.apply(ctx, |$gate| $event).0)
            }
        }
    )*};
}

at_once! {
    ReserveName => |gate, m| gate.reserve_name(&m.plugin, &m.identity, m.replace_unused);
    Disconnect => |gate, m| gate.disconnect(&m.session);
    Register => |gate, m| gate.register(&m.session, &m.tool);
    Unregister => |gate, m| gate.unregister(&m.session, m.name.as_deref());
    SetDependencies => |gate, m| gate.declare(&m.session, m.tools);
    GetStatus => |gate, m| views::status(gate.facts(), &m.session);
    GetPermission => |gate, m| views::permission(gate.facts(), &m.session, m.capability);
    GetApprovalState => |gate, m| gate.approval_state(&m.session, &m.approval);
    Decide => |gate, m| gate.decide_with(&m.call, m.extra);
    SetTask => |gate, m| gate.set_task(&m.call, m.task);

    ListTools => |gate, _| views::listed_tools(gate.facts());
    MayRunJobs => |gate, m| gate.may_run_jobs(&m.owner);
    CheckSteps => |gate, m| m.tools.iter().map(|tool| gate.check_step(&m.owner, tool)).collect();
    WouldAsk => |gate, m| m.tools.iter().map(|tool| gate.would_ask(&m.owner, tool)).collect();
    DropJobApproval => |gate, m| gate.drop_job_approval(&m.job);
    ListSpending => |gate, _| gate.spending_approvals();

    CheckModuleOn => |gate, m| gate.facts().check_module_on(m.module);
    GetLimits => |gate, _| views::limits(gate.facts());
    IsSuspended => |gate, m| gate.facts().registry.plugin(&m.plugin).is_ok_and(|it| it.record.suspension.is_some());
    ActorRestarted => |gate, m| gate.actor_restarted(&m.plugin);
}

/// The response of a handler that waits for the disk, the player or other actors.
type Later<M> = ResponseFuture<<M as Message>::Result>;

impl Gate {
    /// Answers once the event is stored, audited, and in force in every other actor.
    fn durably<T: 'static>(
        &mut self,
        ctx: &mut Context<Self>,
        event: impl FnOnce(&mut Transition) -> Result<T, Refusal>,
    ) -> ResponseFuture<Result<T, Refusal>> {
        let (reply, mut replies) = self.apply(ctx, event);
        if reply.is_err() {
            return Box::pin(std::future::ready(reply));
        }
        replies.add(unless_disk_hangs(self.ports.audit.send(FlushAudit {})));
        let stored = self.stored(ctx);
        Box::pin(async move {
            replies.all().await;
            stored.await.and(reply)
        })
    }

    /// A call under a spending approval waits for the disk to know where the approval stands.
    fn stored_if<T: 'static>(
        &mut self,
        metered: bool,
        reply: Result<T, Refusal>,
        ctx: &mut Context<Self>,
    ) -> ResponseFuture<Result<T, Refusal>> {
        let stored = OptionFuture::from(metered.then(|| self.stored(ctx)));
        Box::pin(async move { stored.await.unwrap_or(Ok(())).and(reply) })
    }
}

impl Handler<ShowGate> for Gate {
    type Result = Later<ShowGate>;

    /// What the player has been shown, such as a suspension, must outlast a kill.
    fn handle(&mut self, _: ShowGate, ctx: &mut Context<Self>) -> Self::Result {
        let (view, _) = self.apply(ctx, |gate| gate.show());
        let written = self.saver.written();
        Box::pin(async move {
            written.await.ok();
            view
        })
    }
}

impl Handler<Admit> for Gate {
    type Result = ActorResponse<Self, Admission>;

    fn handle(&mut self, Admit { request }: Admit, ctx: &mut Context<Self>) -> Self::Result {
        match self.apply(ctx, |gate| gate.admit(&request, &[])).0 {
            Ok(admission) => ActorResponse::reply(admission),
            Err(check) => ActorResponse::r#async(admit_after(check, request, Vec::new())),
        }
    }
}

/// Anything may change during a slow check, so the admission then begins again.
fn admit_after(
    check: ArgumentCheck,
    request: CallRequest,
    mut finished: Vec<FinishedCheck>,
) -> ResponseActFuture<Gate, Admission> {
    let (tool, cancel) = (check.tool.clone(), request.cancel.clone());
    let checking = async move { cancel.unless(large_work::run_if(true, || check.run())).await? };
    Box::pin(fut::wrap_future(checking).then(move |outcome, this: &mut Gate, ctx| {
        finished.push(FinishedCheck { tool, outcome });
        match this.apply(ctx, |gate| gate.admit(&request, &finished)).0 {
            Ok(admission) => fut::ready(admission).boxed_local(),
            Err(check) => admit_after(check, request, finished),
        }
    }))
}

impl Handler<Connect> for Gate {
    type Result = Later<Connect>;

    fn handle(&mut self, hello: Connect, ctx: &mut Context<Self>) -> Self::Result {
        // A vouched plugin has no secret to store, and the game's frame waits for this answer.
        let has_secret = hello.identity != Identity::Vouched;
        let (connected, _) = self.apply(ctx, |gate| gate.connect(hello));
        let stored = OptionFuture::from(has_secret.then(|| self.stored(ctx)));
        // A full disk keeps no plugin out. The secret is stored as soon as it can be.
        Box::pin(async move {
            stored.await;
            connected
        })
    }
}

impl Handler<AwaitDecision> for Gate {
    type Result = Later<AwaitDecision>;

    fn handle(
        &mut self,
        AwaitDecision { call, decision }: AwaitDecision,
        ctx: &mut Context<Self>,
    ) -> Self::Result {
        let (waiter, answered) = oneshot::channel();
        self.asking.insert(call.clone(), waiter);
        self.apply(ctx, |gate| gate.await_decision(call, decision));
        Box::pin(async { answered.await.unwrap_or(Err(Refusal::Withdrawn)) })
    }
}

impl Handler<AskToSpend> for Gate {
    type Result = Later<AskToSpend>;

    fn handle(&mut self, message: AskToSpend, ctx: &mut Context<Self>) -> Self::Result {
        let (waiter, answered) = oneshot::channel();
        self.asking_to_spend.insert(message.call.clone(), waiter);
        self.apply(ctx, |gate| gate.ask_to_spend(message.call, message.terms));
        Box::pin(async { answered.await.unwrap_or(Err(Refusal::Withdrawn)) })
    }
}

impl Handler<AskMidCall> for Gate {
    type Result = Later<AskMidCall>;

    fn handle(&mut self, message: AskMidCall, ctx: &mut Context<Self>) -> Self::Result {
        let call = message.request.call_id.clone();
        let (approval, _) =
            self.apply(ctx, |gate| gate.ask_mid_call(message.session, message.request));
        let metered = self.machines.calls().spender(&call).is_some_and(|it| it.approval.is_some());
        self.stored_if(metered, approval, ctx)
    }
}

impl Handler<Launch> for Gate {
    type Result = Later<Launch>;

    fn handle(&mut self, Launch { call }: Launch, ctx: &mut Context<Self>) -> Self::Result {
        let (permit, _) = self.apply(ctx, |gate| gate.launch(&call));
        let metered = permit.iter().flatten().any(|permit| permit.meter.is_some());
        self.stored_if(metered, permit, ctx)
    }
}

impl Handler<Finish> for Gate {
    type Result = Later<Finish>;

    fn handle(
        &mut self,
        Finish { call, watched }: Finish,
        ctx: &mut Context<Self>,
    ) -> Self::Result {
        let ((finished, metered), _) =
            self.apply(ctx, |gate| (gate.how_it_went(&call), gate.finish(&call, watched)));
        self.stored_if(metered, Ok(finished), ctx)
    }
}

impl Handler<Observed> for Gate {
    type Result = Response<()>;

    fn handle(&mut self, message: Observed, ctx: &mut Context<Self>) -> Self::Result {
        let (_, mut replies) = self.apply(ctx, |gate| gate.observed(message.observation));
        replies.add(self.stored(ctx));
        replies.then(())
    }
}

impl Handler<RevokeSpending> for Gate {
    type Result = Later<RevokeSpending>;

    fn handle(&mut self, message: RevokeSpending, ctx: &mut Context<Self>) -> Self::Result {
        self.durably(ctx, |gate| gate.revoke_spending(&message.id))
    }
}

impl Handler<MarkSuspended> for Gate {
    type Result = Later<MarkSuspended>;

    fn handle(&mut self, message: MarkSuspended, ctx: &mut Context<Self>) -> Self::Result {
        self.durably(ctx, |gate| {
            gate.suspend(&message.plugin, &message.suspension);
            Ok(())
        })
    }
}

impl Handler<CheckAction> for Gate {
    type Result = Later<CheckAction>;

    fn handle(&mut self, message: CheckAction, ctx: &mut Context<Self>) -> Self::Result {
        let CheckAction { action, from } = message;
        let ((allowed, is_lasting), _) = self
            .apply(ctx, |gate| (gate.check_surface(&action, from), gate.is_lasting_grant(&action)));
        if allowed.is_err() || !is_lasting {
            return Box::pin(std::future::ready(allowed));
        }
        self.saver.dirty.insert(Key::Host);
        let stored = self.stored(ctx);
        let unchanged = |why: Refusal| Refusal::new(format!("Nothing was changed. {why}"));
        Box::pin(async move { stored.await.map_err(unchanged) })
    }
}

impl Handler<Act> for Gate {
    type Result = Later<Act>;

    fn handle(&mut self, Act { action, from }: Act, ctx: &mut Context<Self>) -> Self::Result {
        self.durably(ctx, |gate| gate.act(action, from))
    }
}

impl Handler<CancelCalls> for Gate {
    type Result = Later<CancelCalls>;

    fn handle(&mut self, message: CancelCalls, ctx: &mut Context<Self>) -> Self::Result {
        self.apply(ctx, |gate| gate.cancel_all_calls(&message.reason, message.close));
        let stored = self.stored(ctx);
        Box::pin(async move { drop(stored.await) })
    }
}
