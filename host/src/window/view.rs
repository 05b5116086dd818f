//! What one renderer is looking at. It travels with each request, so the host keeps nothing.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use xivmcp_messages::audit::AuditKind;
use xivmcp_messages::capability::Capability;
use xivmcp_messages::ids::{JobId, PluginId, QuestionId, ToolName};
use xivmcp_messages::ledger::Who;
use xivmcp_messages::limits::INPUT_CHARS;
use xivmcp_messages::text;
use xivmcp_messages::tool::{Access, Module};

use super::tabs::saved_jobs::SavedJobForm;

/// How many open folds, page numbers and newer pages a view remembers. The oldest goes first.
const MAX_ENTRIES: usize = 64;
/// The value of [`Field::PluginsShown`] that leaves out the plugins that need nothing.
pub const WAITING: &str = "waiting";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct View {
    /// `None` in the first request. The window then picks its default.
    pub tab: Option<TabId>,
    /// Whether the last reply held the window. If not, the player is about to open it.
    pub is_shown: bool,
    /// The one plugin whose card is shown, in place of the list.
    pub single_plugin: Option<PluginId>,
    /// The form or confirmation that is open.
    pub form: Option<Form>,
    /// The question on screen. No other takes its place until the player moves on.
    pub question: Option<QuestionId>,
    /// How many notifications there had been at the last reply.
    pub notifications_seen: Option<u64>,
    pub filter: LogFilter,
    /// Where each page of the log that the player turned to begins. The last is on screen.
    pub log_cursors: Vec<u64>,
    /// The newest line that each list of the log shows: a plugin's card's, or else the tab's.
    held_logs: Vec<(Option<PluginId>, u64)>,
    /// What the overlay said when the player hid it.
    hidden: Vec<String>,
    open: Vec<Region>,
    pages: Vec<(Region, usize)>,
    fields: BTreeMap<Field, String>,
    /// What is typed for a saved job's inputs, in the form that is open.
    job_inputs: Vec<(String, String)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum TabId {
    Practice,
    Report,
    Plugins,
    Jobs,
    Modules,
    Limits,
    Activity,
    Connect,
}

/// Identifies a part of the window that folds, has pages, or both.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Region {
    Plugins,
    Plugin(PluginId),
    Additions(PluginId),
    Refused(PluginId),
    Changes(PluginId),
    Section(PluginId, Capability),
    Dependencies(PluginId),
    /// Remembered answers and spending approvals: a plugin's, or else the assistant's.
    Grants(Option<PluginId>),
    PluginLog(PluginId),
    Tool(ToolName),
    Schema(ToolName),
    /// The description or the schema, before or after a change.
    Wording {
        tool: ToolName,
        side: String,
        schema: bool,
    },
    Module(Module, Access),
    SavedJobs,
    SavedJob(String),
    Jobs,
    Job(JobId),
    JobLog(JobId),
    Step(JobId, usize),
    StepResult(JobId, usize),
    Entry(u64),
    Arguments(QuestionId),
    LaterSteps(QuestionId),
    LaterStep(QuestionId, usize),
    App(String),
    Caps,
    ProtectedItems,
    FoundItems,
    Charts,
    Totals,
    Shares,
    ItemChanges(Who),
    JobShares,
    NotLinked,
    NeedsYou,
    Warnings,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Form {
    Forget(PluginId),
    Spending(PluginId),
    SavedJob(SavedJobForm),
    NewToken,
    NewWorld,
    /// The AI app with this id is set up for another host.
    ReplaceSetup(String),
}

/// Something that the player types or picks.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Field {
    PluginSearch,
    PluginsShown,
    JobsShown,
    ScheduleKind,
    ScheduleTime,
    ScheduleMinutes,
    ToolSearch,
    LogTool,
    Period,
    GilFloor,
    CapCurrency,
    Cap,
    ItemSearch,
    Spender,
    SpendingTool,
    Currency,
    Amount,
    Minutes,
    Chat,
    TeleportZone,
    Landmark,
    FootZone,
    FootX,
    FootY,
    Ware,
    Meal,
    Recipe,
    Discarded,
    Duty,
    SaleItem,
    SaleQuantity,
    SalePrice,
    CallTool,
    CallArguments,
}

/// Which lines of the log the Activity tab shows.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LogFilter {
    pub plugin: Option<PluginId>,
    pub kind: Option<AuditKind>,
    pub job: Option<JobId>,
    pub flagged_only: bool,
}

/// Changes what is on screen, and nothing else.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum ViewChange {
    ToTab(TabId),
    ToPlugin(PluginId),
    /// To the plugins that need the player.
    ToWaiting,
    ToModule(Module),
    ToJob(JobId),
    ToActivity(LogFilter),
    ClearFilter,
    /// To the page of the log that begins before this line, or back to the newer one.
    ToOlder(Option<u64>),
    /// To the newest lines of the log, on this plugin's card or else on the Activity tab.
    ToNewest(Option<PluginId>),
    ToQuestion(Option<QuestionId>),
    Fold(Region, bool),
    FoldAll,
    Hide(Vec<String>),
    Page(Region, usize),
    Form(Option<Form>),
    Pick(Field, String),
}

impl ViewChange {
    /// Whether it leads somewhere else, which is then shown from its top.
    pub fn scrolls_to_top(&self) -> bool {
        match self {
            Self::Page(list, _) => matches!(list, Region::Plugins | Region::Jobs),
            Self::ToQuestion(_) | Self::Fold(..) | Self::Form(_) | Self::Pick(..) => false,
            Self::Hide(_) | Self::ToNewest(_) => false,
            _ => true,
        }
    }
}

impl View {
    /// A view that cannot be read, as after an update, starts afresh.
    pub fn read(text: Option<&str>) -> Self {
        text.and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default()
    }

    pub fn write(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }

    pub fn is_open(&self, region: &Region) -> bool {
        self.open.contains(region)
    }

    pub fn is_hidden(&self, key: &str) -> bool {
        self.hidden.iter().any(|hidden| hidden == key)
    }

    pub fn opened(&self) -> impl Iterator<Item = &Region> {
        self.open.iter().take(MAX_ENTRIES)
    }

    pub fn page(&self, region: &Region) -> Option<usize> {
        self.pages.iter().find(|(paged, _)| paged == region).map(|&(_, page)| page)
    }

    pub fn field(&self, field: Field) -> &str {
        self.typed(field).unwrap_or_default()
    }

    /// `None` until the player has touched the field.
    pub fn typed(&self, field: Field) -> Option<&str> {
        self.fields.get(&field).map(String::as_str)
    }

    pub fn set(&mut self, field: Field, value: &str) {
        self.fields.insert(field, text::cut(value, INPUT_CHARS).unwrap_or(value).to_owned());
        match field {
            Field::PluginSearch | Field::PluginsShown => self.set_page(Region::Plugins, 0),
            Field::JobsShown => self.set_page(Region::Jobs, 0),
            Field::ItemSearch => self.set_page(Region::FoundItems, 0),
            Field::LogTool => self.release_log(None),
            Field::CallTool => drop(self.fields.remove(&Field::CallArguments)),
            _ => {}
        }
    }

    /// Goes to what `earlier` showed, without its open form. Questions and news stay as they are.
    pub fn return_to(&mut self, earlier: Self) {
        let Self { is_shown, question, notifications_seen, .. } = std::mem::take(self);
        *self = Self { is_shown, question, notifications_seen, form: None, ..earlier };
    }

    pub fn set_shown(&mut self, is_shown: bool) {
        self.is_shown = is_shown;
        if !is_shown {
            self.release_first_pages();
        }
    }

    /// The newest line that this list of the log shows, once it has shown any.
    pub fn held_log(&self, card: Option<&PluginId>) -> Option<u64> {
        self.held_logs.iter().find(|(held, _)| held.as_ref() == card).map(|&(_, newest)| newest)
    }

    /// Keeps lines after `newest` out of that list, unless it is held already.
    pub fn hold_log(&mut self, card: Option<PluginId>, newest: u64) {
        if self.held_log(card.as_ref()).is_none() {
            push_bounded(&mut self.held_logs, (card, newest));
        }
    }

    fn release_log(&mut self, card: Option<&PluginId>) {
        self.held_logs.retain(|(held, _)| held.as_ref() != card);
        if card.is_none() {
            self.log_cursors.clear();
        }
    }

    /// A list that was left on its first page opens with the newest lines. An older page is kept.
    fn release_first_pages(&mut self) {
        self.held_logs.retain(|(card, _)| card.is_none() && !self.log_cursors.is_empty());
    }

    pub fn job_input(&self, name: &str) -> &str {
        self.job_inputs.iter().find(|(input, _)| input == name).map_or("", |(_, value)| value)
    }

    pub fn set_job_input(&mut self, name: String, value: &str) {
        self.job_inputs.retain(|(input, _)| *input != name);
        let value = text::cut(value, INPUT_CHARS).unwrap_or(value).to_owned();
        push_bounded(&mut self.job_inputs, (name, value));
    }

    pub fn apply(&mut self, change: ViewChange) {
        match change {
            ViewChange::ToTab(tab) => self.show_tab(tab),
            ViewChange::ToPlugin(plugin) => {
                self.show_tab(TabId::Plugins);
                self.single_plugin = Some(plugin.clone());
                self.fold(Region::Plugin(plugin), true);
            }
            ViewChange::ToWaiting => {
                self.show_tab(TabId::Plugins);
                self.set(Field::PluginSearch, "");
                self.set(Field::PluginsShown, WAITING);
            }
            ViewChange::ToModule(module) => {
                self.show_tab(TabId::Modules);
                self.set(Field::ToolSearch, module.title());
            }
            ViewChange::ToJob(job) => {
                self.show_tab(TabId::Jobs);
                self.set(Field::JobsShown, job.as_str());
                self.fold(Region::Job(job), true);
            }
            ViewChange::ToActivity(filter) => {
                if self.tab != Some(TabId::Activity) {
                    self.fields.remove(&Field::LogTool);
                }
                self.show_tab(TabId::Activity);
                self.filter = filter;
                self.release_log(None);
            }
            ViewChange::ClearFilter => {
                self.filter = LogFilter::default();
                self.set(Field::LogTool, "");
            }
            ViewChange::ToOlder(Some(before)) => push_bounded(&mut self.log_cursors, before),
            ViewChange::ToOlder(None) => drop(self.log_cursors.pop()),
            ViewChange::ToNewest(card) => self.release_log(card.as_ref()),
            ViewChange::ToQuestion(question) => self.question = question,
            ViewChange::Fold(region, open) => self.fold(region, open),
            ViewChange::FoldAll => self.open.clear(),
            ViewChange::Hide(keys) => self.hidden = keys,
            ViewChange::Page(region, page) => self.set_page(region, page),
            ViewChange::Form(form) => {
                let spending = Field::Spender..=Field::Minutes;
                self.fields.retain(|field, _| !spending.contains(field));
                self.job_inputs.clear();
                self.form = form;
            }
            ViewChange::Pick(field, value) => self.set(field, &value),
        }
    }

    fn show_tab(&mut self, tab: TabId) {
        self.tab = Some(tab);
        self.single_plugin = None;
        self.form = None;
        self.fields.remove(&Field::JobsShown);
        self.release_first_pages();
    }

    fn fold(&mut self, region: Region, open: bool) {
        if let Region::Plugin(card) | Region::PluginLog(card) = &region {
            self.release_log(Some(card));
        }
        self.open.retain(|other| *other != region);
        if open {
            push_bounded(&mut self.open, region);
        }
    }

    fn set_page(&mut self, region: Region, page: usize) {
        self.pages.retain(|(other, _)| *other != region);
        push_bounded(&mut self.pages, (region, page));
    }
}

fn push_bounded<T>(list: &mut Vec<T>, item: T) {
    list.push(item);
    list.drain(..list.len().saturating_sub(MAX_ENTRIES));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_view_reads_back_as_written_and_a_damaged_one_starts_afresh() {
        let mut view = View::default();
        view.apply(ViewChange::ToPlugin("HelloMcp".parse().unwrap()));
        view.set(Field::PluginSearch, "鉄 \"ore\"");
        assert_eq!(View::read(Some(&view.write())), view);
        assert_eq!(View::read(Some("{\"tab\":7")), View::default());
    }

    #[test]
    fn a_view_stays_small_however_much_is_opened_and_typed() {
        let mut view = View::default();
        for seq in 0..1000 {
            view.apply(ViewChange::Fold(Region::Entry(seq), true));
            view.apply(ViewChange::Page(Region::Entry(seq), 1));
            view.apply(ViewChange::ToOlder(Some(seq)));
        }
        view.set(Field::Chat, &"a".repeat(100_000));
        assert!(view.write().len() < 10_000);
        assert!(view.is_open(&Region::Entry(999)) && !view.is_open(&Region::Entry(0)));
    }

    #[test]
    fn going_back_reopens_no_form_and_brings_back_no_question() {
        let mut earlier = View { question: Some("old".into()), ..View::default() };
        earlier.apply(ViewChange::ToTab(TabId::Connect));
        earlier.apply(ViewChange::Form(Some(Form::NewToken)));
        let mut view = View { question: Some("new".into()), ..View::default() };
        view.return_to(earlier);
        assert_eq!((view.tab, view.form), (Some(TabId::Connect), None));
        assert_eq!(view.question, Some("new".into()));
    }

    #[test]
    fn a_new_search_starts_at_the_first_page() {
        let mut view = View::default();
        view.apply(ViewChange::Page(Region::Plugins, 3));
        view.set(Field::PluginSearch, "ore");
        assert_eq!(view.page(&Region::Plugins), Some(0));
    }
}
