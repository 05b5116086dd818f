//! All that the gate knows of one plugin, and where its consent stands.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use xivmcp_messages::actor::gate::Identity;
use xivmcp_messages::capability::{Capabilities, Mode, READING};
use xivmcp_messages::ids::{LinkId, QuestionId, ToolName};
use xivmcp_messages::overview::{Addition, DependencyState, PluginState};
use xivmcp_messages::question::ApprovalState;
use xivmcp_messages::tool::{Tool, deciding};
use xivmcp_messages::{Refusal, refusal};

use super::dependencies::Dependency;
use super::records::{ConsentedTool, Footprint, PluginRecord, Switch};

pub(super) type Registration = Arc<BTreeMap<ToolName, Arc<Tool>>>;

/// How many registrations that were on screen can still be answered.
const DRAWN_KEPT: usize = 16;
const APPROVALS_KEPT: usize = 256;

pub(super) struct Card {
    pub record: PluginRecord,
    pub presence: Option<Presence>,
    /// Empty while the plugin is away.
    pub tools: Registration,
    /// Names `tools` as they are now.
    pub shown: String,
    drawn: VecDeque<(String, Registration)>,
    pub dependencies: Vec<Dependency>,
    /// The id of its open consent notification.
    pub notification: Option<String>,
    /// What others were last told. [`Policy::reconcile`](super::policy::Policy) keeps it current.
    pub published: Published,
}

pub(super) struct Presence {
    pub link: LinkId,
    pub identity: Identity,
    approvals: VecDeque<(QuestionId, ApprovalState)>,
}

pub(super) struct Published {
    pub state: PluginState,
    pub listed: Option<Registration>,
    pub dependencies: Vec<DependencyState>,
}

impl Presence {
    pub fn new(link: LinkId, identity: Identity) -> Self {
        Self { link, identity, approvals: VecDeque::new() }
    }

    pub fn remember_approval(&mut self, id: QuestionId, state: ApprovalState) {
        self.approvals.truncate(APPROVALS_KEPT - 1);
        self.approvals.push_front((id, state));
    }

    pub fn approval(&self, id: &QuestionId) -> Option<ApprovalState> {
        self.approvals.iter().find(|(known, _)| known == id).map(|(_, state)| *state)
    }
}

impl Card {
    pub fn new(record: PluginRecord, shown: String) -> Self {
        let mut card = Self {
            record,
            presence: None,
            tools: Registration::default(),
            shown,
            drawn: VecDeque::new(),
            dependencies: Vec::new(),
            notification: None,
            published: Published {
                state: PluginState::Undecided,
                listed: None,
                dependencies: Vec::new(),
            },
        };
        card.published.state = card.derive_state();
        card
    }

    pub fn state(&self) -> PluginState {
        self.published.state
    }

    pub fn derive_state(&self) -> PluginState {
        if self.record.suspension.is_some() { PluginState::Suspended } else { self.consent() }
    }

    /// Where it would stand if it were not suspended.
    pub fn consent(&self) -> PluginState {
        match self.record.switch {
            Switch::KeptDisabled => PluginState::KeptDisabled,
            Switch::Undecided => PluginState::Undecided,
            Switch::Enabled if self.additions_in(&self.tools).next().is_some() => {
                PluginState::AwaitingConsent
            }
            Switch::Enabled => PluginState::Enabled,
        }
    }

    /// Why its tools and jobs cannot run, if they cannot.
    pub fn may_run(&self) -> Result<(), Refusal> {
        let plugin = &self.record.plugin;
        let (cause, remedy) = match (self.state(), &self.record.suspension) {
            (_, Some(suspension)) => {
                (format!("is suspended: {}", suspension.reason), "lift the suspension")
            }
            (PluginState::Enabled, _) => return Ok(()),
            (PluginState::KeptDisabled, _) => ("is kept disabled.".to_owned(), "enable it"),
            (PluginState::AwaitingConsent, _) => {
                ("added something that awaits consent.".to_owned(), "review it")
            }
            _ => ("has not been enabled.".to_owned(), "enable it"),
        };
        Err(refusal!("{plugin} {cause} The player can {remedy} in /xivmcp → Third-party plugins."))
    }

    /// What `tools` hold beyond all that the player has enabled or turned down.
    pub fn additions_in<'a>(&'a self, tools: &'a Registration) -> impl Iterator<Item = Addition> {
        tools.values().filter_map(|tool| {
            let consented = self.record.consented.get(&tool.name).map(|known| known.capabilities);
            let declined = self.record.declined.get(&tool.name).copied();
            let known = consented.into_iter().chain(declined).reduce(|a, b| a | b);
            let capabilities = tool.capabilities - known.unwrap_or_default();
            (known.is_none() || !capabilities.is_empty()).then(|| Addition {
                tool: tool.name.clone(),
                capabilities,
                new_tool: known.is_none(),
            })
        })
    }

    /// A tool that dropped a capability is still decided by it, until the player accepts that.
    pub fn acting_capabilities(&self, tool: &Tool) -> Capabilities {
        let earlier = self.record.consented.get(&tool.name).map(|known| known.capabilities);
        tool.capabilities | earlier.unwrap_or_default()
    }

    pub fn tool_mode(&self, tool: &ToolName, acting: Capabilities) -> Mode {
        let sections = deciding(acting).iter().map(|section| self.record.section_mode(section));
        self.record.own_mode(tool, acting).or(sections.max()).unwrap_or(Mode::Deny)
    }

    /// The sections that its own tools bring.
    pub fn own_sections(&self) -> Capabilities {
        let consented = self.record.consented.values().map(|tool| tool.capabilities);
        if self.presence.is_some() {
            self.tools.values().fold(READING, |all, tool| all | self.acting_capabilities(tool))
        } else {
            consented.fold(READING, |all, capabilities| all | capabilities)
        }
    }

    /// The plugin has gone. Of its registrations, only the one last on screen is worth its memory.
    pub fn leave(&mut self, shown: String) {
        (self.presence, self.tools, self.shown) = (None, Registration::default(), shown);
        self.drawn.truncate(1);
    }

    /// Notes that the registration is on screen, so that a click can name it after it has changed.
    pub fn draw(&mut self) {
        if self.drawn.front().is_none_or(|(shown, _)| *shown != self.shown) {
            self.drawn.truncate(DRAWN_KEPT - 1);
            self.drawn.push_front((self.shown.clone(), self.tools.clone()));
        }
    }

    pub fn on_screen(&self, shown: &str) -> Result<Registration, Refusal> {
        let drawn = self.drawn.iter().find(|(name, _)| name == shown);
        drawn.map(|(_, tools)| tools.clone()).ok_or_else(|| {
            refusal!("That view of {} is out of date. Look at it again.", self.record.plugin)
        })
    }

    /// Consents to what was on screen. That accepts its other changes only when there was nothing
    /// else to answer: neither additions nor a switch to turn on.
    pub fn enable(&mut self, on_screen: &Registration) {
        self.record.declined.clear();
        if self.record.switch == Switch::Enabled && self.additions_in(on_screen).next().is_none() {
            self.accept_changes(on_screen);
        }
        for tool in on_screen.values() {
            let consented = self.record.consented.entry(tool.name.clone()).or_insert_with(|| {
                ConsentedTool { capabilities: tool.capabilities, wording: tool.wording.clone() }
            });
            consented.capabilities |= tool.capabilities;
        }
        self.record.switch = Switch::Enabled;
        self.record.ever_enabled = true;
    }

    pub fn keep_disabled(&mut self, on_screen: &Registration) {
        widen(&mut self.record.declined, on_screen.values().map(|tool| &**tool));
        self.record.switch = Switch::KeptDisabled;
    }

    pub fn accept_changes(&mut self, on_screen: &Registration) {
        for tool in on_screen.values() {
            if let Some(consented) = self.record.consented.get_mut(&tool.name) {
                if !consented.capabilities.is_subset(tool.capabilities) {
                    // Should it take the capability up again, that is news.
                    self.record.announced.remove(&tool.name);
                    self.record.declined.remove(&tool.name);
                }
                consented.capabilities &= tool.capabilities;
                consented.wording = tool.wording.clone();
            }
        }
    }
}

/// Adds tools to a footprint, and says whether it grew. A full one starts over.
pub(super) fn widen<'a>(
    footprint: &mut Footprint,
    tools: impl IntoIterator<Item = &'a Tool>,
) -> bool {
    const MAX_TOOLS: usize = 1024;
    if footprint.len() >= MAX_TOOLS {
        footprint.clear();
    }
    let mut grew = false;
    for tool in tools {
        let known = footprint.get(&tool.name).copied();
        let all = known.unwrap_or_default() | tool.capabilities;
        if known != Some(all) {
            footprint.insert(tool.name.clone(), all);
            grew = true;
        }
    }
    grew
}
