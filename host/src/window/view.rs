//! What one renderer is looking at. It travels with each request, so the host keeps nothing.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use xivmcp_messages::audit::AuditKind;
use xivmcp_messages::capability::Capability;
use xivmcp_messages::ids::{JobId, PluginId, QuestionId, ToolName};
use xivmcp_messages::text;
use xivmcp_messages::tool::{Access, Module};
use xivmcp_messages::ui::INPUT_CHARS;

/// How many open folds, page numbers and newer pages a view remembers. The oldest goes first.
const REMEMBERED: usize = 64;
/// The value of [`Field::PluginsShown`] that leaves out the plugins that need nothing.
pub const WAITING: &str = "waiting";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct View {
    /// Until the player picks one, the window does.
    pub tab: Option<Tab>,
    /// The one plugin whose card is shown, in place of the list.
    pub only: Option<PluginId>,
    /// The form or confirmation that is open.
    pub form: Option<Form>,
    /// The question on screen. No other takes its place until the player moves on.
    pub question: Option<QuestionId>,
    pub filter: Filter,
    /// Where each page of the log that the player turned to begins. The last is on screen.
    pub trail: Vec<u64>,
    open: Vec<Spot>,
    pages: Vec<(Spot, usize)>,
    fields: BTreeMap<Field, String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Tab {
    Practice,
    Plugins,
    Jobs,
    Modules,
    Activity,
    Connect,
}

/// Something that folds, has pages, or both.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Spot {
    Plugins,
    Plugin(PluginId),
    Additions(PluginId),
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
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Form {
    Forget(PluginId),
    Spending(PluginId),
    NewToken,
}

/// Something that the player types or picks.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Field {
    PluginSearch,
    PluginsShown,
    JobsShown,
    ToolSearch,
    LogTool,
    Spender,
    SpendingTool,
    Currency,
    Amount,
    Minutes,
    Chat,
    TrialTool,
    TrialArguments,
}

/// Which lines of the log the Activity tab shows.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Filter {
    pub plugin: Option<PluginId>,
    pub kind: Option<AuditKind>,
    pub job: Option<JobId>,
    pub flagged_only: bool,
}

/// A change of what is on screen, and of nothing else.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Move {
    ToTab(Tab),
    ToPlugin(PluginId),
    /// To the plugins that need the player.
    ToWaiting,
    ToModule(Module),
    ToJob(JobId),
    ToActivity(Filter),
    Unfilter,
    /// To the page of the log that begins before this line, or back to the newer one.
    ToOlder(Option<u64>),
    ToQuestion(Option<QuestionId>),
    Fold(Spot, bool),
    FoldAll,
    Page(Spot, usize),
    Form(Option<Form>),
    Pick(Field, String),
}

impl Move {
    /// Whether it leads somewhere else, which is then shown from its top.
    pub fn leaves(&self) -> bool {
        match self {
            Self::Page(list, _) => matches!(list, Spot::Plugins | Spot::Jobs),
            Self::ToQuestion(_) | Self::Fold(..) | Self::Form(_) | Self::Pick(..) => false,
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

    pub fn is_open(&self, spot: &Spot) -> bool {
        self.open.contains(spot)
    }

    pub fn opened(&self) -> impl Iterator<Item = &Spot> {
        self.open.iter().take(REMEMBERED)
    }

    pub fn page(&self, spot: &Spot) -> Option<usize> {
        self.pages.iter().find(|(paged, _)| paged == spot).map(|&(_, page)| page)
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
            Field::PluginSearch | Field::PluginsShown => self.turn(Spot::Plugins, 0),
            Field::JobsShown => self.turn(Spot::Jobs, 0),
            Field::LogTool => self.trail.clear(),
            Field::TrialTool => drop(self.fields.remove(&Field::TrialArguments)),
            _ => {}
        }
    }

    pub fn make(&mut self, movement: Move) {
        match movement {
            Move::ToTab(tab) => self.go(tab),
            Move::ToPlugin(plugin) => {
                self.go(Tab::Plugins);
                self.only = Some(plugin.clone());
                self.fold(Spot::Plugin(plugin), true);
            }
            Move::ToWaiting => {
                self.go(Tab::Plugins);
                self.set(Field::PluginSearch, "");
                self.set(Field::PluginsShown, WAITING);
            }
            Move::ToModule(module) => {
                self.go(Tab::Modules);
                self.set(Field::ToolSearch, module.title());
            }
            Move::ToJob(job) => {
                self.go(Tab::Jobs);
                self.set(Field::JobsShown, job.as_str());
                self.fold(Spot::Job(job), true);
            }
            Move::ToActivity(filter) => {
                if self.tab != Some(Tab::Activity) {
                    self.fields.remove(&Field::LogTool);
                }
                self.go(Tab::Activity);
                self.filter = filter;
            }
            Move::Unfilter => {
                self.filter = Filter::default();
                self.set(Field::LogTool, "");
            }
            Move::ToOlder(Some(before)) => remember(&mut self.trail, before),
            Move::ToOlder(None) => drop(self.trail.pop()),
            Move::ToQuestion(question) => self.question = question,
            Move::Fold(spot, open) => self.fold(spot, open),
            Move::FoldAll => self.open.clear(),
            Move::Page(spot, page) => self.turn(spot, page),
            Move::Form(form) => {
                let spending = Field::Spender..=Field::Minutes;
                self.fields.retain(|field, _| !spending.contains(field));
                self.form = form;
            }
            Move::Pick(field, value) => self.set(field, &value),
        }
    }

    fn go(&mut self, tab: Tab) {
        (self.tab, self.only, self.form) = (Some(tab), None, None);
        self.fields.remove(&Field::JobsShown);
        self.trail.clear();
    }

    fn fold(&mut self, spot: Spot, open: bool) {
        self.open.retain(|other| *other != spot);
        if open {
            remember(&mut self.open, spot);
        }
    }

    fn turn(&mut self, spot: Spot, page: usize) {
        self.pages.retain(|(other, _)| *other != spot);
        remember(&mut self.pages, (spot, page));
    }
}

fn remember<T>(list: &mut Vec<T>, item: T) {
    list.push(item);
    list.drain(..list.len().saturating_sub(REMEMBERED));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_view_survives_its_trip_and_a_damaged_one_starts_afresh() {
        let mut view = View::default();
        view.make(Move::ToPlugin("HelloMcp".parse().unwrap()));
        view.set(Field::PluginSearch, "鉄 \"ore\"");
        assert_eq!(View::read(Some(&view.write())), view);
        assert_eq!(View::read(Some("{\"tab\":7")), View::default());
    }

    #[test]
    fn a_view_stays_small_however_much_is_opened_and_typed() {
        let mut view = View::default();
        for seq in 0..1000 {
            view.make(Move::Fold(Spot::Entry(seq), true));
            view.make(Move::Page(Spot::Entry(seq), 1));
            view.make(Move::ToOlder(Some(seq)));
        }
        view.set(Field::Chat, &"a".repeat(100_000));
        assert!(view.write().len() < 10_000);
        assert!(view.is_open(&Spot::Entry(999)) && !view.is_open(&Spot::Entry(0)));
    }

    #[test]
    fn a_new_search_starts_at_the_first_page() {
        let mut view = View::default();
        view.make(Move::Page(Spot::Plugins, 3));
        view.set(Field::PluginSearch, "ore");
        assert_eq!(view.page(&Spot::Plugins), Some(0));
    }
}
