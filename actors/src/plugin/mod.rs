//! A plugin's actor: it invokes the plugin's tools and holds the plugin to its deadlines.
//!
//! It keeps nothing that must last. Consent and registration are the gate's, and the link is the
//! connection's, so the supervisor can replace this actor at any moment.

mod directory;
mod running_calls;

use std::collections::HashMap;
use std::time::Duration;

use actix::prelude::*;
use tokio::sync::oneshot;
use tokio::time::Instant;
use xivmcp_messages::Refusal;
use xivmcp_messages::actor::plugin::{
    AnswerLost, Answered, CancelCall, CheckRunning, EndCall, EndLost, Invoke, InvokeOutcome,
    Invoked,
};
use xivmcp_messages::actor::supervisor::{Fault, ReportFault};
use xivmcp_messages::call::{Outcome, ProgressSender};
use xivmcp_messages::ids::{CallId, PluginId};
use xivmcp_messages::wire::plugin::Notice;

pub(crate) use self::directory::{Directory, PluginHandle};
use self::running_calls::{Command, RunningCalls};
use crate::link::{InvokeParams, Link};
use crate::timer::{HasTimer, Timer};

pub(crate) struct Ports {
    pub supervisor: Recipient<ReportFault>,
    pub link: Link,
}

pub(crate) struct PluginActor {
    plugin: PluginId,
    ports: Ports,
    running: RunningCalls,
    callers: HashMap<CallId, Caller>,
    timer: Timer,
}

struct Caller {
    reply: oneshot::Sender<Invoked>,
    reporter: ProgressSender,
    span: tracing::Span,
}

impl Actor for PluginActor {
    type Context = Context<Self>;
}

impl PluginActor {
    pub fn new(plugin: PluginId, ports: Ports, cancel_grace: Duration) -> Self {
        let running = RunningCalls::new(plugin.clone(), cancel_grace);
        Self { plugin, ports, running, callers: HashMap::new(), timer: Timer::default() }
    }

    fn apply<T>(
        &mut self,
        ctx: &mut Context<Self>,
        event: impl FnOnce(&mut RunningCalls) -> T,
    ) -> T {
        let reply = event(&mut self.running);
        self.carry_out(false, ctx);
        reply
    }

    fn carry_out(&mut self, is_synced: bool, ctx: &mut Context<Self>) {
        for command in self.running.take_commands() {
            match command {
                Command::End(call, outcome) => {
                    if let Some(caller) = self.callers.remove(&call) {
                        caller.reply.send(Invoked { outcome, is_synced }).ok();
                    }
                }
                Command::SendCancel(call_id) => {
                    if let Some(caller) = self.callers.get(&call_id) {
                        tracing::info!(parent: &caller.span, "told the plugin to cancel");
                    }
                    self.ports.link.tell(&Notice::Cancel { call_id });
                }
                Command::ReportIgnoredCancel(tool) => {
                    let (plugin, fault) = (self.plugin.clone(), Fault::IgnoredCancel(tool));
                    self.ports.supervisor.do_send(ReportFault { plugin, fault });
                }
            }
        }
        self.wake_by(self.running.next_deadline(), ctx);
    }
}

impl HasTimer for PluginActor {
    fn timer(&mut self) -> &mut Timer {
        &mut self.timer
    }

    fn on_timer(&mut self, ctx: &mut Context<Self>) {
        self.apply(ctx, |running| running.tick(Instant::now()));
    }
}

impl Handler<Invoke> for PluginActor {
    type Result = ();

    fn handle(&mut self, message: Invoke, ctx: &mut Context<Self>) {
        let Invoke { call, tool, args, is_step, if_states_sent, cancel, reporter, span, reply } =
            message;
        // It may have waited in the mailbox while this actor backed off, or was being ended.
        if let Some(reason) = cancel.reason() {
            return drop(reply.send(InvokeOutcome::Ended(Outcome::Cancelled(reason)).into()));
        }
        if reply.is_closed() {
            return;
        }
        let params =
            InvokeParams { call_id: call.clone(), tool: tool.clone(), args, if_states_sent };
        let request = self.ports.link.invoke(params);
        self.callers.insert(call.clone(), Caller { reply, reporter, span });
        self.apply(ctx, |running| running.invoked(call, tool, is_step, request, Instant::now()));
    }
}

impl Handler<CancelCall> for PluginActor {
    type Result = ();

    fn handle(&mut self, CancelCall { call, reason }: CancelCall, ctx: &mut Context<Self>) {
        self.apply(ctx, |running| running.cancel(&call, reason, Instant::now()));
    }
}

impl Handler<Answered> for PluginActor {
    type Result = ();

    fn handle(&mut self, message: Answered, ctx: &mut Context<Self>) {
        self.running.answered(message.request, message.answer);
        self.carry_out(message.is_synced, ctx);
    }
}

impl Handler<AnswerLost> for PluginActor {
    type Result = ();

    fn handle(&mut self, AnswerLost { request, why }: AnswerLost, ctx: &mut Context<Self>) {
        self.apply(ctx, |running| running.answer_lost(request, &why));
    }
}

impl Handler<EndLost> for PluginActor {
    type Result = ();

    fn handle(&mut self, EndLost { call, why }: EndLost, ctx: &mut Context<Self>) {
        self.apply(ctx, |running| running.end_lost(call.as_ref(), &why));
    }
}

impl Handler<EndCall> for PluginActor {
    type Result = Result<(), Refusal>;

    fn handle(&mut self, message: EndCall, ctx: &mut Context<Self>) -> Self::Result {
        self.apply(ctx, |running| running.ended(&message.call, message.outcome))
    }
}

impl Handler<CheckRunning> for PluginActor {
    type Result = Result<(), Refusal>;

    fn handle(&mut self, message: CheckRunning, _: &mut Context<Self>) -> Self::Result {
        let caller = self.callers.get(&message.call).ok_or(Refusal::NoSuchCall(message.call))?;
        if let Some(line) = message.progress {
            caller.reporter.progress(Some(self.plugin.clone()), &line);
        }
        Ok(())
    }
}
