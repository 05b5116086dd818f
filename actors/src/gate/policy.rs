//! The gate's state machine. It takes events and the time, and gathers what is to be done.
//!
//! Its events are spread over the neighbouring files, one for each subject.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use jiff::Timestamp;
use tokio::sync::watch;
use tokio::time::Instant;
use xivmcp_messages::actor::gate::PluginSession;
use xivmcp_messages::actor::observer::News;
use xivmcp_messages::audit::AuditEntry;
use xivmcp_messages::game::Game;
use xivmcp_messages::ids::{CallId, JobId, PluginId, ToolName};
use xivmcp_messages::overview::{PluginState, Suspension};
use xivmcp_messages::question::LaterStep;
use xivmcp_messages::settings::Settings;
use xivmcp_messages::wire::plugin::Notice;
use xivmcp_messages::{Refusal, refusal};

use super::calls::Call;
use super::card::Card;
use super::questions::OpenQuestion;
use super::records::{HostRecord, PluginRecord};
use super::store::{Key, Write};
use crate::clock::Now;
use xivmcp_messages::tool::Tool;

pub(super) struct Policy {
    pub now: Now,
    pub settings: Settings,
    pub own_tools: Vec<Arc<Tool>>,
    pub game: watch::Receiver<Game>,
    pub host: HostRecord,
    pub cards: BTreeMap<PluginId, Card>,
    /// Who offers each plugin tool right now.
    pub offered: HashMap<ToolName, PluginId>,
    pub calls: HashMap<CallId, Call>,
    /// Oldest first.
    pub questions: Vec<OpenQuestion>,
    /// The steps that the answer `job` approved.
    pub approved_steps: HashMap<JobId, Vec<LaterStep>>,
    /// The host is stopping.
    pub closed: bool,
    pub commands: Vec<Command>,
    tokens: u64,
    started: Timestamp,
}

pub(super) enum Command {
    Audit(Box<AuditEntry>),
    Store(Key),
    Notify(PluginId, Notice),
    /// Something visible changed that no other command tells of.
    Redraw,
    ToolsChanged,
    Inform(CallId, News),
    CloseCases(PluginId),
    Suspend(PluginId, Suspension),
    Lifted {
        plugin: PluginId,
        resume_jobs: bool,
    },
    DisownJobs(PluginId),
    PauseAllJobs(Refusal),
}

impl Policy {
    pub fn new(
        host: HostRecord,
        plugins: Vec<PluginRecord>,
        settings: Settings,
        own_tools: Vec<Arc<Tool>>,
        game: watch::Receiver<Game>,
        now: Now,
    ) -> Self {
        let mut policy = Self {
            now,
            settings,
            own_tools,
            game,
            host,
            cards: BTreeMap::new(),
            offered: HashMap::new(),
            calls: HashMap::new(),
            questions: Vec::new(),
            approved_steps: HashMap::new(),
            closed: false,
            commands: Vec::new(),
            tokens: 0,
            started: now.wall,
        };
        for record in plugins {
            let card = Card::new(record, policy.token());
            policy.cards.insert(card.record.plugin.clone(), card);
        }
        // A plugin whose own file was lost must not find its grants waiting.
        let known: Vec<_> = policy.cards.keys().cloned().collect();
        policy.drop_grants_of(|plugin| !known.contains(plugin));
        policy.reopen_spending();
        known.iter().for_each(|plugin| policy.reopen_doubts(plugin));
        policy
    }

    /// A name that this host has not used before, not even before a restart.
    pub fn token(&mut self) -> String {
        self.tokens += 1;
        format!("{:x}-{}", self.started.as_microsecond(), self.tokens)
    }

    pub fn card(&self, plugin: &PluginId) -> Result<&Card, Refusal> {
        self.cards.get(plugin).ok_or_else(|| no_such_plugin(plugin))
    }

    pub fn in_session(&mut self, session: &PluginSession) -> Result<&mut Card, Refusal> {
        let on_link =
            |card: &&mut Card| card.presence.as_ref().is_some_and(|at| at.link == session.link);
        self.cards.get_mut(&session.plugin).filter(on_link).ok_or(Refusal::SessionEnded)
    }

    /// A card to record a decision on. The decision is about whoever is connected under that name.
    pub fn edit(&mut self, plugin: &PluginId) -> Result<&mut Card, Refusal> {
        let card = self.cards.get_mut(plugin).ok_or_else(|| no_such_plugin(plugin))?;
        if card.record.identity.is_none() {
            card.record.identity = card.presence.as_ref().map(|present| present.identity.clone());
        }
        self.commands.push(Command::Store(Key::Plugin(plugin.clone())));
        Ok(card)
    }

    pub fn edit_host(&mut self) -> &mut HostRecord {
        self.commands.push(Command::Store(Key::Host));
        &mut self.host
    }

    pub fn audit(&mut self, entry: AuditEntry) {
        self.commands.push(Command::Audit(Box::new(entry)));
    }

    /// Follows any change to a plugin: tells whom it concerns, and decides waiting calls again.
    pub fn reconcile(&mut self, plugin: &PluginId) {
        if let Some(card) = self.cards.get_mut(plugin) {
            let state = card.derive_state();
            let is_listed = card.consent() == PluginState::Enabled && !card.tools.is_empty();
            let listed = is_listed.then(|| card.tools.clone());
            if listed.as_ref().map(Arc::as_ptr) != card.published.listed.as_ref().map(Arc::as_ptr) {
                card.published.listed = listed;
                self.commands.push(Command::ToolsChanged);
            }
            if card.additions_in(&card.tools).next().is_none() {
                card.notification = None;
            }
            if std::mem::replace(&mut card.published.state, state) != state {
                self.status_changed(plugin);
            }
        }
        self.reconcile_all();
    }

    /// Follows a change that may bear on any plugin or call.
    pub fn reconcile_all(&mut self) {
        self.review_dependencies();
        self.review_calls();
        self.commands.push(Command::Redraw);
    }

    pub fn status_changed(&mut self, plugin: &PluginId) {
        if let Some(card) = self.cards.get(plugin) {
            let notice = Notice::StatusChanged { state: card.state() };
            self.commands.push(Command::Notify(plugin.clone(), notice));
        }
    }

    pub fn tick(&mut self) {
        self.expire_questions();
        self.expire_spending();
    }

    pub fn next_deadline(&self) -> Option<Instant> {
        let questions = self.questions.iter().map(|open| open.deadline);
        questions.chain(self.host.spending.iter().map(|standing| standing.ends_by)).flatten().min()
    }

    pub fn to_write(&self, key: &Key) -> Write {
        match key {
            Key::Host => {
                let mut record = self.host.clone();
                record.remembered.retain(|answer| answer.always);
                Write::Host(record)
            }
            Key::Plugin(plugin) => match self.cards.get(plugin).map(|card| &card.record) {
                Some(record) if record.identity.is_some() => {
                    Write::Plugin(Box::new(PluginRecord {
                        doubts: self.open_doubts(plugin),
                        ..record.clone()
                    }))
                }
                _ => Write::Remove(plugin.clone()),
            },
        }
    }
}

fn no_such_plugin(plugin: &PluginId) -> Refusal {
    refusal!("There is no plugin {plugin}. /xivmcp → Third-party plugins lists them.")
}

impl Policy {
    pub fn own_tool(&self, name: &str) -> Option<&Arc<Tool>> {
        self.own_tools.iter().find(|tool| tool.name.as_str() == name)
    }
}
