//! Makes the parts of the tree. Every text passes through here, and comes out plain and bounded.

use std::collections::HashMap;

use xivmcp_messages::player::Action;
use xivmcp_messages::text::{line, plain, shorten};
use xivmcp_messages::ui::{
    Button, ChoiceOption, Group, Input, Label, Node, Part, Style, TableRow, Tone,
};

use super::event::Event;

const TITLE_CHARS: usize = 160;
const TEXT_CHARS: usize = 2000;

/// A list of siblings with unique keys, from any mix of nodes, optional nodes and lists.
macro_rules! nodes {
    ($($some:expr),* $(,)?) => {{
        let mut list = Vec::new();
        $($crate::window::parts::Nodes::add_to($some, &mut list);)*
        $crate::window::parts::with_unique_keys(list)
    }};
}
pub(super) use nodes;

pub trait Nodes {
    fn add_to(self, list: &mut Vec<Node>);
}

impl Nodes for Node {
    fn add_to(self, list: &mut Vec<Node>) {
        list.push(self);
    }
}

impl<T: Nodes> Nodes for Option<T> {
    fn add_to(self, list: &mut Vec<Node>) {
        self.into_iter().for_each(|some| some.add_to(list));
    }
}

impl Nodes for Vec<Node> {
    fn add_to(self, list: &mut Vec<Node>) {
        list.extend(self);
    }
}

/// Numbers the siblings that share a key.
pub fn with_unique_keys(mut siblings: Vec<Node>) -> Vec<Node> {
    let mut seen = HashMap::new();
    for sibling in &mut siblings {
        let count = seen.entry(sibling.key.clone()).and_modify(|count| *count += 1).or_insert(1);
        if *count > 1 {
            sibling.key = format!("{}/{count}", sibling.key);
        }
    }
    siblings
}

pub fn node(key: &str, part: Part) -> Node {
    Node { key: title(key), part }
}

/// Gives a node a key that does not depend on its text or its position.
pub fn keyed(key: &str, unkeyed: Node) -> Node {
    node(key, unkeyed.part)
}

/// Plain text of one short line.
pub fn title(words: &str) -> String {
    line(words, TITLE_CHARS)
}

/// Plain text of bounded length, which may have several lines.
pub fn prose(words: &str) -> String {
    shorten(plain(words).trim(), TEXT_CHARS).into_owned()
}

pub fn label(words: &str, tone: Tone) -> Label {
    Label { text: title(words), tone }
}

pub fn heading(words: &str) -> Node {
    node(words, Part::Heading { text: title(words) })
}

pub fn toned(words: &str, tone: Tone) -> Node {
    node("text", Part::Text(Label { text: prose(words), tone }))
}

pub fn text(words: &str) -> Node {
    toned(words, Tone::Plain)
}

pub fn muted(words: &str) -> Node {
    toned(words, Tone::Muted)
}

pub fn badge(label: Label) -> Node {
    node("badge", Part::Badge(label))
}

/// Never shortened, so the caller bounds it.
pub fn code(words: &str) -> Node {
    node("code", Part::Code { text: plain(words) })
}

/// With fields and a button it is a form, and Enter in a field presses the first button.
pub fn row(mut children: Vec<Node>) -> Node {
    submit_with(&mut children, &[Style::Primary, Style::Normal]);
    node("row", Part::Row { children: with_unique_keys(children) })
}

pub fn columns(children: Vec<Node>) -> Node {
    node("columns", Part::Columns { children })
}

/// With fields and a primary button it is a form, and Enter in a field presses that button.
pub fn notice(tone: Tone, words: &str, mut children: Vec<Node>) -> Node {
    submit_with(&mut children, &[Style::Primary]);
    node(words, Part::Notice { tone, title: title(words), children })
}

/// Gives the one-line fields the event of the first button that has one of these styles.
fn submit_with(form: &mut [Node], styles: &[Style]) {
    let button = through_rows(form).into_iter().find_map(|part| match part {
        Part::Button(button) if styles.contains(&button.style) => Some(button.event.clone()),
        _ => None,
    });
    let Some(event) = button else { return };
    for part in through_rows(form) {
        if let Part::Input(Input { multiline: false, submit, .. }) = part {
            submit.clone_from(&event);
        }
    }
}

/// These parts, with each row's parts in place of the row.
fn through_rows(nodes: &mut [Node]) -> Vec<&mut Part> {
    let parts = nodes.iter_mut().flat_map(|node| match &mut node.part {
        Part::Row { children } => through_rows(children),
        other => vec![other],
    });
    parts.collect()
}

pub fn empty(words: &str, next_step: &str, children: Vec<Node>) -> Node {
    node("empty", Part::Empty { title: title(words), text: prose(next_step), children })
}

pub fn progress(done: u64, total: u64, words: &str, tone: Tone) -> Node {
    let total = total.max(1);
    node("progress", Part::Progress { done: done.min(total), total, text: title(words), tone })
}

pub fn table(columns: &[&str], rows: Vec<TableRow>) -> Node {
    node("table", Part::Table { columns: columns.iter().copied().map(title).collect(), rows })
}

pub fn group(words: &str, subtitle: &str) -> Group {
    let subtitle = Some(line(subtitle, TEXT_CHARS)).filter(|subtitle| !subtitle.is_empty());
    Group { title: title(words), subtitle, ..Group::default() }
}

pub fn card(key: &str, group: Group) -> Node {
    node(key, Part::Card(group))
}

pub fn section(key: &str, group: Group) -> Node {
    node(key, Part::Section(group))
}

pub fn styled_button(words: &str, style: Style, event: impl Into<Event>) -> Button {
    Button { label: title(words), style, event: Some(event.into().write()) }
}

pub fn stop_button() -> Button {
    styled_button("Stop everything", Style::Stop, Action::StopAll)
}

pub fn button_node(button: Button) -> Node {
    Node { key: button.label.clone(), part: Part::Button(button) }
}

pub fn button(words: &str, event: impl Into<Event>) -> Node {
    button_node(styled_button(words, Style::Normal, event))
}

pub fn primary(words: &str, event: impl Into<Event>) -> Node {
    button_node(styled_button(words, Style::Primary, event))
}

pub fn danger(words: &str, event: impl Into<Event>) -> Node {
    button_node(styled_button(words, Style::Danger, event))
}

pub fn link(words: &str, event: impl Into<Event>) -> Node {
    button_node(styled_button(words, Style::Quiet, event))
}

/// A button that is disabled when it has no event.
pub fn button_if(words: &str, event: Option<impl Into<Event>>) -> Node {
    let event = event.map(|event| event.into().write());
    button_node(Button { label: title(words), style: Style::Normal, event })
}

pub fn pick(words: &str, selected: bool, event: impl Into<Event>) -> ChoiceOption {
    ChoiceOption {
        label: title(words),
        tone: Tone::Plain,
        selected,
        event: Some(event.into().write()),
    }
}

pub fn choice(words: &str, options: Vec<ChoiceOption>) -> Node {
    node(words, Part::Choice { label: title(words), options })
}

pub fn menu(words: &str, options: Vec<ChoiceOption>) -> Node {
    node(words, Part::Menu { label: title(words), options })
}

pub fn switch(words: &str, on: bool, event: impl Into<Event>) -> Node {
    node("switch", Part::Switch { label: title(words), on, event: event.into().write() })
}

/// A switch whose label is its state.
pub fn on_off(on: bool, event: impl Into<Event>) -> Node {
    switch(if on { "On" } else { "Off" }, on, event)
}
