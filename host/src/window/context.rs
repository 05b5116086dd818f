//! The data that a tree is built from, and the parts that depend on the view: folds, pages, fields.

use std::cell::Cell;
use std::collections::BTreeMap;

use jiff::Timestamp;
use xivmcp_messages::Refusal;
use xivmcp_messages::ids::{Asker, JobId, PluginId};
use xivmcp_messages::job::JobView;
use xivmcp_messages::overview::{Overview, PluginView, ToolView};
use xivmcp_messages::player::Surface;
use xivmcp_messages::report::{JobCosts, Report};
use xivmcp_messages::text::{self, grouped};
use xivmcp_messages::ui::{Block, ChoiceOption, Fold, Group, Input, Node, Part};

use super::description::lay_out;
use super::event::Event;
use super::labels;
use super::log_page::LogPage;
use super::parts::{self, button_if, code, keyed, muted, node, nodes, pick, row};
use super::view::{Field, Region, View, ViewChange};
use crate::connect::Setup;

/// How much of a long text is one page.
const PAGE_CHARS: usize = 12_000;
const SHORT_DESCRIPTION_CHARS: usize = 110;
/// About how many bytes all the tooltips of one screen may take.
const TOOLTIP_BYTES: usize = 300_000;
const BYTES_PER_BLOCK: usize = 32;

pub struct RenderContext<'a> {
    pub overview: &'a Overview,
    pub view: &'a View,
    pub surface: Surface,
    /// The open jobs, with their steps and logs.
    pub jobs: BTreeMap<JobId, JobView>,
    /// Fetched for the Jobs tab alone.
    pub costs: JobCosts,
    /// The open parts of the log: those on plugins' cards, and the Activity tab's under `None`.
    pub logs: BTreeMap<Option<PluginId>, Result<LogPage, Refusal>>,
    /// Fetched for the Report tab alone.
    pub report: Option<Result<Report, Refusal>>,
    /// Fetched for the Connect tab alone.
    pub setups: Vec<Setup>,
    tooltip_bytes: Cell<usize>,
}

impl<'a> RenderContext<'a> {
    pub fn new(overview: &'a Overview, view: &'a View, surface: Surface) -> Self {
        Self {
            overview,
            view,
            surface,
            jobs: BTreeMap::new(),
            costs: JobCosts::default(),
            logs: BTreeMap::new(),
            report: None,
            setups: Vec::new(),
            tooltip_bytes: Cell::new(0),
        }
    }

    pub fn plugin(&self, id: &PluginId) -> Option<&'a PluginView> {
        self.overview.decisions.plugins.iter().find(|plugin| plugin.plugin == *id)
    }

    pub fn tool(&self, name: &str) -> Option<&'a ToolView> {
        tools(self.overview).find(|tool| tool.name.as_str() == name)
    }

    pub fn plugin_name(&self, id: &PluginId) -> String {
        self.plugin(id).map_or_else(|| id.to_string(), labels::plugin)
    }

    /// For the middle of a sentence. A plugin is marked as such, so it cannot pose as the assistant.
    pub fn asker(&self, asker: &Asker) -> String {
        match asker {
            Asker::Assistant => "the assistant".into(),
            Asker::Plugin(id) => format!("the plugin {}", self.plugin_name(id)),
        }
    }

    pub fn time(&self, time: Timestamp) -> String {
        labels::time(time, self.overview.now)
    }

    /// Makes the group fold. Its `body` is built only while it is open.
    pub fn folded(&self, region: Region, group: Group, body: impl FnOnce() -> Vec<Node>) -> Group {
        let open = self.view.is_open(&region);
        let fold = Fold { open, event: Event::from(ViewChange::Fold(region, !open)).write() };
        Group { fold: Some(fold), children: nodes![group.children, open.then(body)], ..group }
    }

    /// The parts for the current page of a list, and below them its pager.
    pub fn list<T>(
        &self,
        list: Region,
        items: &[T],
        size: usize,
        draw: impl Fn(&T) -> Node,
    ) -> Vec<Node> {
        let (page, pager) = self.page(list, items, size, 0);
        nodes![page.iter().map(draw).collect::<Vec<_>>(), pager]
    }

    /// The current page of a list, and its pager. It starts at the page with the item at `index`.
    pub fn page<'t, T>(
        &self,
        list: Region,
        items: &'t [T],
        size: usize,
        index: usize,
    ) -> (&'t [T], Option<Node>) {
        let last = items.len().saturating_sub(1) / size;
        let page = self.view.page(&list).unwrap_or(index / size).min(last);
        let start = page * size;
        let end = items.len().min(start + size);
        let [from, to, all] = [start + 1, end, items.len()].map(|count| grouped(count as u64));
        (&items[start..end], pager(&list, page, last, &format!("{from}–{to} of {all}")))
    }

    /// The whole text in a box, in parts if it is long.
    pub fn paged_code(&self, region: Region, words: &str) -> Vec<Node> {
        self.paged_text(region, words, code)
    }

    /// The whole description, laid out in place.
    pub fn paged_description(&self, region: Region, description: &str) -> Vec<Node> {
        self.paged_text(region, description, |part| {
            node("description", Part::Description { short: None, blocks: lay_out(part) })
        })
    }

    fn paged_text(&self, region: Region, words: &str, draw: impl Fn(&str) -> Node) -> Vec<Node> {
        let starts: Vec<_> = words.char_indices().map(|(at, _)| at).step_by(PAGE_CHARS).collect();
        let last = starts.len().saturating_sub(1);
        let page = self.view.page(&region).unwrap_or(0).min(last);
        let start_of = |page| starts.get(page).copied().unwrap_or(words.len());
        let position = format!("This is long: part {} of {}", page + 1, last + 1);
        let shown = &words[start_of(page)..start_of(page + 1)];
        nodes![pager(&region, page, last, &position), draw(shown)]
    }

    /// The start of a description, with the rest as its tooltip.
    pub fn description(&self, description: &str) -> Node {
        let spent = self.tooltip_bytes.get();
        let max_chars = if spent < TOOLTIP_BYTES { PAGE_CHARS } else { SHORT_DESCRIPTION_CHARS };
        let cut = text::cut(description, max_chars);
        let shown = cut.unwrap_or(description);
        let mut blocks = lay_out(shown);
        blocks.extend(cut.map(|_| Block::Paragraph("… Open the tool to read the rest.".into())));
        self.tooltip_bytes.set(spent + shown.len() + blocks.len() * BYTES_PER_BLOCK);
        let short = Some(labels::excerpt(shown, SHORT_DESCRIPTION_CHARS));
        node("description", Part::Description { short, blocks })
    }

    pub fn input(&self, field: Field, label: &str, hint: &str) -> Node {
        node(label, Part::Input(self.field(field, label, hint)))
    }

    pub fn field(&self, field: Field, label: &str, hint: &str) -> Input {
        Input {
            label: parts::title(label),
            value: text::plain(self.view.field(field)),
            hint: parts::title(hint),
            multiline: false,
            event: Event::Type(field).write(),
            submit: None,
        }
    }

    /// The option that gives a field this value. The empty value is the one that it starts with.
    pub fn pick(&self, field: Field, value: &str, label: &str) -> ChoiceOption {
        pick(label, self.view.field(field) == value, ViewChange::Pick(field, value.to_owned()))
    }
}

/// Every tool: the plugins', then the host's own.
pub fn tools(overview: &Overview) -> impl Iterator<Item = &ToolView> {
    let own = overview.decisions.modules.iter().flat_map(|module| &module.tools);
    overview.decisions.plugins.iter().flat_map(|plugin| &plugin.tools).chain(own)
}

/// Previous and Next, unless there is only one page.
fn pager(list: &Region, page: usize, last: usize, position: &str) -> Option<Node> {
    let to = |page| ViewChange::Page(list.clone(), page);
    let previous = button_if("Previous", page.checked_sub(1).map(to));
    let next = button_if("Next", (page < last).then(|| to(page + 1)));
    (last > 0).then(|| keyed("pages", row(vec![previous, next, muted(position)])))
}
