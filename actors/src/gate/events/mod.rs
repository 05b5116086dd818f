//! How each event passes through the gate's machines. The files beside this one go by subject.

mod actions;
mod answers;
mod calls;
mod mid_call;
mod observations;
mod plugins;
mod spending;
mod was_it_you;

use std::sync::Arc;

use tokio::time::Instant;
use xivmcp_messages::actor::observer::WatchRules;
use xivmcp_messages::game::Game;
use xivmcp_messages::settings::Settings;
use xivmcp_messages::tool::Tool;

use super::calls::Calls;
use super::commands::{Command, Commands};
use super::decision::Facts;
use super::grants::{Excuses, Grants, Limits, Modes, RememberedAnswers, SpendingApprovals};
use super::questions::Questions;
use super::registry::Registry;
use super::store::{HostFile, Key, PluginFile, Write};
use crate::clock::Now;
use crate::ledger::RecentSpending;

/// The gate's state: four machines, none of which knows another.
pub struct Machines {
    registry: Registry,
    grants: Grants,
    questions: Questions,
    calls: Calls,
    /// The Dalamud plugin started the host, so the browser grants only if the player lets it.
    started_in_game: bool,
}

/// The machines while they take one event.
pub struct Transition<'a> {
    state: &'a mut Machines,
    game: &'a Game,
    recent_spending: &'a RecentSpending,
    now: Now,
    out: &'a mut Commands,
}

impl Machines {
    pub fn new(
        host: HostFile,
        plugins: Vec<PluginFile>,
        own_tools: Vec<Arc<Tool>>,
        settings: &Settings,
        now: Now,
        out: &mut Commands,
    ) -> Self {
        let modes = plugins.iter().map(|file| (file.record.plugin.clone(), file.modes.clone()));
        let mut grants = Grants {
            modes: Modes::new(host.modes, modes.collect()),
            remembered: RememberedAnswers::new(host.remembered),
            spending: SpendingApprovals::new(host.spending, now, out),
            excuses: Excuses::new(host.excuses),
            limits: Limits::new(host.limits),
        };
        let mut questions = Questions::new(settings.approval_timeout);
        for file in &plugins {
            was_it_you::ask_again(&mut questions, file, now, out);
        }
        out.push(Command::WatchRulesChanged);
        if *grants.limits.get() != Default::default() {
            // Either copy may have been lost.
            out.push(Command::Store(Key::Limits));
            out.store_host();
        }
        let records = plugins.into_iter().map(|file| file.record).collect();
        let registry = Registry::new(own_tools, records, now.wall);
        // A plugin whose own file was lost must not find its grants waiting.
        grants.drop_those_of(|plugin| registry.plugin(plugin).is_err(), out);
        Self {
            registry,
            grants,
            questions,
            calls: Calls::default(),
            started_in_game: settings.started_in_game,
        }
    }

    pub fn transition<'a>(
        &'a mut self,
        game: &'a Game,
        recent_spending: &'a RecentSpending,
        now: Now,
        out: &'a mut Commands,
    ) -> Transition<'a> {
        Transition { state: self, game, recent_spending, now, out }
    }

    pub fn calls(&self) -> &Calls {
        &self.calls
    }

    pub fn stop_reason(&self) -> Option<&str> {
        self.grants.modes.stop_reason()
    }

    pub fn watch_rules(&self) -> WatchRules {
        let protected_items = self.grants.limits.get().protected_items.clone();
        WatchRules { protected_items, while_playing: self.grants.excuses.kinds(None) }
    }

    pub fn next_deadline(&self) -> Option<Instant> {
        [self.questions.next_deadline(), self.grants.spending.next_deadline()]
            .into_iter()
            .flatten()
            .min()
    }

    pub fn to_write(&self, key: &Key) -> Write {
        let Grants { modes, remembered, spending, excuses, limits } = &self.grants;
        match key {
            Key::Host => Write::Host(HostFile {
                modes: modes.of_host(),
                remembered: remembered
                    .all()
                    .iter()
                    .filter(|answer| answer.always)
                    .cloned()
                    .collect(),
                spending: spending.stored(),
                excuses: excuses.all().to_vec(),
                limits: limits.get().clone(),
            }),
            Key::Limits => Write::Limits(limits.get().clone()),
            Key::Plugin(id) => match self.registry.plugin(id) {
                Ok(plugin) if plugin.record.identity.is_some() => {
                    Write::Plugin(Box::new(PluginFile {
                        record: plugin.record.clone(),
                        modes: modes.of_plugin(id),
                        questions: self.questions.stored_about(id),
                    }))
                }
                _ => Write::Remove(id.clone()),
            },
        }
    }
}

impl Transition<'_> {
    pub fn facts(&self) -> Facts<'_> {
        let Machines { registry, grants, questions, calls, .. } = &*self.state;
        Facts {
            registry,
            grants,
            calls,
            questions,
            game: self.game,
            recent_spending: self.recent_spending,
            now: self.now,
        }
    }

    pub fn tick(&mut self) {
        self.expire_questions();
        self.state.grants.spending.expire(self.now, self.out);
        self.review_calls();
    }

    /// Follows a change that may bear on any plugin or waiting call.
    pub fn review(&mut self) {
        for (plugin, states) in super::dependencies::changed_states(self.facts()) {
            self.state.registry.dependencies_changed(&plugin, states, self.out);
        }
        self.review_calls();
        self.out.push(Command::Redraw);
    }
}
