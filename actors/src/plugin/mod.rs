//! A plugin's actor: it invokes the plugin's tools and holds the plugin to its deadlines.
//!
//! It keeps nothing that must last. Consent and registration are the gate's, and the link is the
//! connection's, so the supervisor can replace this actor at any moment.

mod flights;

use std::collections::HashMap;

use actix::prelude::*;
use serde_json::json;
use tokio::sync::oneshot;
use tokio::time::Instant;
use xivmcp_messages::Refusal;
use xivmcp_messages::actor::plugin::{
    AnswerLost, Answered, CancelCall, EndCall, Ending, Invoke, TouchCall,
};
use xivmcp_messages::actor::supervisor::{Fault, ReportFault};
use xivmcp_messages::call::{Outcome, Reporter};
use xivmcp_messages::ids::{CallId, PluginId};
use xivmcp_messages::wire::plugin::Notice;

pub(crate) use self::flights::no_such_call;
use self::flights::{Command, Flights};
use crate::alarm::{Alarm, Alarmed};
use crate::link::Link;
use crate::services::Services;

pub(crate) struct PluginActor {
    plugin: PluginId,
    link: Link,
    services: Services,
    flights: Flights,
    callers: HashMap<CallId, Caller>,
    alarm: Alarm,
}

struct Caller {
    reply: oneshot::Sender<Ending>,
    reporter: Reporter,
    span: tracing::Span,
}

impl Actor for PluginActor {
    type Context = Context<Self>;
}

impl PluginActor {
    pub fn new(plugin: PluginId, link: Link, services: Services) -> Self {
        let flights = Flights::new(plugin.clone(), services.settings.cancel_grace);
        Self { plugin, link, services, flights, callers: HashMap::new(), alarm: Alarm::default() }
    }

    fn apply<T>(&mut self, ctx: &mut Context<Self>, event: impl FnOnce(&mut Flights) -> T) -> T {
        let reply = event(&mut self.flights);
        for command in self.flights.take_commands() {
            match command {
                Command::End(call, ending) => {
                    if let Some(caller) = self.callers.remove(&call) {
                        caller.reply.send(ending).ok();
                    }
                }
                Command::SendCancel(call_id) => {
                    if let Some(caller) = self.callers.get(&call_id) {
                        tracing::info!(parent: &caller.span, "told the plugin to cancel");
                    }
                    self.link.tell(&Notice::Cancel { call_id });
                }
                Command::ReportIgnoredCancel(tool) => {
                    let (plugin, fault) = (self.plugin.clone(), Fault::IgnoredCancel(tool));
                    self.services.supervisor.do_send(ReportFault { plugin, fault });
                }
            }
        }
        self.ring_by(self.flights.next_deadline(), ctx);
        reply
    }
}

impl Alarmed for PluginActor {
    fn alarm(&mut self) -> &mut Alarm {
        &mut self.alarm
    }

    fn ring(&mut self, ctx: &mut Context<Self>) {
        self.apply(ctx, |flights| flights.tick(Instant::now()));
    }
}

impl Handler<Invoke> for PluginActor {
    type Result = ();

    fn handle(&mut self, message: Invoke, ctx: &mut Context<Self>) {
        let Invoke { call, tool, args, is_step, cancel, reporter, span, reply } = message;
        // It may have waited in the mailbox while this actor backed off, or was being ended.
        if let Some(reason) = cancel.reason() {
            return drop(reply.send(Ending::Ended(Outcome::Cancelled(reason))));
        }
        if reply.is_closed() {
            return;
        }
        let request =
            self.link.request("Invoke", json!({"callId": call, "tool": tool, "args": args}));
        self.callers.insert(call.clone(), Caller { reply, reporter, span });
        self.apply(ctx, |flights| flights.invoked(call, tool, is_step, request, Instant::now()));
    }
}

impl Handler<CancelCall> for PluginActor {
    type Result = ();

    fn handle(&mut self, CancelCall { call, reason }: CancelCall, ctx: &mut Context<Self>) {
        self.apply(ctx, |flights| flights.cancel(&call, reason, Instant::now()));
    }
}

impl Handler<Answered> for PluginActor {
    type Result = ();

    fn handle(&mut self, Answered { request, outcome }: Answered, ctx: &mut Context<Self>) {
        self.apply(ctx, |flights| flights.answered(request, outcome));
    }
}

impl Handler<AnswerLost> for PluginActor {
    type Result = ();

    fn handle(&mut self, AnswerLost { request, why }: AnswerLost, ctx: &mut Context<Self>) {
        self.apply(ctx, |flights| flights.answer_lost(request, &why));
    }
}

impl Handler<EndCall> for PluginActor {
    type Result = Result<(), Refusal>;

    fn handle(&mut self, message: EndCall, ctx: &mut Context<Self>) -> Self::Result {
        self.apply(ctx, |flights| flights.ended(&message.call, message.outcome))
    }
}

impl Handler<TouchCall> for PluginActor {
    type Result = Result<(), Refusal>;

    fn handle(&mut self, message: TouchCall, _: &mut Context<Self>) -> Self::Result {
        let caller = self.callers.get(&message.call).ok_or_else(|| no_such_call(&message.call))?;
        if let Some(line) = message.progress {
            caller.reporter.progress(Some(self.plugin.clone()), &line);
        }
        Ok(())
    }
}
