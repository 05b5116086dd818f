//! The gate: it holds the player's decisions, and no call passes without its permit.
//!
//! [`policy::Policy`] is the state machine. This actor gives it the time, carries out its
//! commands, and holds each answer back until what it promises is on the disk.

mod actions;
mod calls;
mod card;
mod declaration;
mod dependencies;
mod doubts;
mod handlers;
mod identity;
mod mid_call;
mod permissions;
mod permit;
mod policy;
mod questions;
mod records;
mod registration;
mod remembered;
mod saver;
mod spending;
mod steps;
pub(crate) mod store;
mod version;
mod views;

use std::path::PathBuf;

use actix::prelude::*;
use tokio::time::Instant;
use xivmcp_messages::actor::observer::{CloseCases, Inform};
use xivmcp_messages::actor::scheduler::{DisownJobs, PauseCause, PauseJobs, ResumeAfterLift};
use xivmcp_messages::actor::supervisor::{Lifted, Suspend};

pub(crate) use self::declaration::declared_tool;
pub(crate) use self::permit::{Launch, Permit};
pub(crate) use self::policy::unseated;
use self::policy::{Command, Now, Policy};
use self::saver::Saver;
pub use self::version::Version;
use crate::alarm::{Alarm, Alarmed};
use crate::services::{Consequences, Services};

pub(crate) struct Gate {
    services: Services,
    policy: Policy,
    folder: PathBuf,
    saver: Saver,
    alarm: Alarm,
}

impl Actor for Gate {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        self.ring(ctx);
    }
}

impl Gate {
    pub fn new(stored: store::Stored, services: Services) -> Self {
        let policy = Policy::new(
            stored.host,
            stored.plugins,
            services.settings.clone(),
            services.own_tools.clone(),
            services.game.state(),
            now(&services),
        );
        Self {
            services,
            policy,
            folder: stored.folder,
            saver: Saver::default(),
            alarm: Alarm::default(),
        }
    }

    fn apply<T>(
        &mut self,
        ctx: &mut Context<Self>,
        event: impl FnOnce(&mut Policy) -> T,
    ) -> (T, Consequences) {
        self.policy.now = now(&self.services);
        let reply = event(&mut self.policy);
        let mut consequences = Consequences::default();
        if !self.policy.commands.is_empty() {
            for command in std::mem::take(&mut self.policy.commands) {
                self.carry_out(command, &mut consequences);
            }
            self.services.bulletin.changed();
            self.save_soon(ctx);
            self.ring_by(self.policy.next_deadline(), ctx);
        }
        (reply, consequences)
    }

    fn carry_out(&mut self, command: Command, consequences: &mut Consequences) {
        let services = &self.services;
        match command {
            Command::Audit(entry) => services.note(*entry),
            Command::Store(key) => drop(self.saver.dirty.insert(key)),
            Command::Notify(plugin, notice) => services.plugins.notify(&plugin, notice),
            Command::Redraw => {}
            Command::ToolsChanged => services.tool_changes.send_replace(()),
            Command::Inform(call, news) => {
                consequences.add(services.observer.send(Inform { call, news }))
            }
            Command::CloseCases(plugin) => services.observer.do_send(CloseCases { plugin }),
            Command::Suspend(plugin, suspension) => {
                consequences.add(services.supervisor.send(Suspend { plugin, suspension }));
            }
            Command::Lifted { plugin, resume_jobs } => {
                let restarted = services.supervisor.send(Lifted { plugin: plugin.clone() });
                let scheduler = services.scheduler.clone();
                consequences.add(async move {
                    if restarted.await == Ok(true) && resume_jobs {
                        scheduler.send(ResumeAfterLift { plugin }).await.ok();
                    }
                });
            }
            Command::DisownJobs(plugin) => {
                consequences.add(services.scheduler.send(DisownJobs { plugin }))
            }
            Command::PauseAllJobs(reason) => {
                let (cause, reason) = (PauseCause::StopEverything, reason.to_string());
                consequences.add(services.scheduler.send(PauseJobs { cause, reason }));
            }
        }
    }
}

fn now(services: &Services) -> Now {
    Now { steady: Instant::now(), wall: services.clock.now() }
}

impl Alarmed for Gate {
    fn alarm(&mut self) -> &mut Alarm {
        &mut self.alarm
    }

    fn ring(&mut self, ctx: &mut Context<Self>) {
        self.apply(ctx, Policy::tick);
        self.ring_by(self.policy.next_deadline(), ctx);
    }
}
