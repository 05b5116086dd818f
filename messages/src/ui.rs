//! The player's window as a tree of meaningful parts. The browser and ImGui only draw it.
//!
//! A renderer holds one opaque `view` and knows no rule. It sends a [`Request`] when it starts,
//! when the player uses a control, and when the host says that something changed. It has one
//! request under way at a time, and each carries the `view` of the last [`Reply`]. Only a
//! [`Style::Stop`] button's request goes beside that one.
//!
//! A control acts once: the second half of a double click sends nothing, and neither does a control
//! whose event is still unanswered.
//!
//! Every text is plain: it may hold `\n`, `%` and `##`, but no markup and no control character.
//! Text wraps, also in the middle of a word that is too long. The TypeScript and C# forms of these
//! types are generated: see `tests/tree.rs`.

use std::ops::Not;

use serde::Serialize;

/// The game link's request, whose params are a [`Request`] and whose result is a [`Reply`].
pub const METHOD: &str = "Window";
/// The notification, without params, that tells the game link to send a [`Request`] again.
pub const CHANGED: &str = "WindowChanged";

/// A [`Chart`]'s width and height, in its own units.
pub const CHART_SIZE: u64 = 1000;

/// What a control does. The renderer sends it back as it is.
pub type Event = String;

#[derive(Debug, Clone, Default, PartialEq, serde::Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase")]
pub struct Request {
    /// The tab, open sections, searches and pages. Absent in the first request.
    pub view: Option<String>,
    /// An earlier `view` to return to, for the browser's Back and Forward.
    pub return_to: Option<String>,
    /// Absent to draw the same view afresh. Send none a second time by yourself, except a stop.
    pub event: Option<Event>,
    /// With an [`Input`]'s event, its whole text.
    pub value: Option<String>,
    /// The window is closed, so only what shows without it is wanted.
    pub closed: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Reply {
    pub view: String,
    /// Absent if the request said `closed`, unless `open` is set.
    pub window: Option<WindowContent>,
    /// Drawn over any tab, and in the game also while the window is closed.
    pub question: Option<Prompt>,
    pub notifications: Vec<ConsentPrompt>,
    /// For the game alone.
    pub info_bar: Option<InfoBar>,
    /// For the game alone, and only while something acts or waits for the player.
    pub overlay: Option<Overlay>,
    /// Open the window, and bring it to the front.
    pub open: bool,
    /// Scroll the tab's body to its top: the player went somewhere else.
    pub rewind: bool,
    /// Text to put on the clipboard. It may be a secret: never draw or log it.
    pub clipboard: Option<String>,
    /// The event's outcome, sent only once. Show it over everything: a `good` one for a
    /// few seconds, a `danger` one (the event failed) until it is closed or the next event is sent.
    /// An `info` one is a notification for the browser, and stays as long.
    pub toast: Option<Label>,
}

/// The entry in the game's server info bar.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct InfoBar {
    pub text: String,
    pub tooltip: String,
    /// It only opens the window.
    pub click: Event,
}

/// A small window over the game, also in cutscenes. It never takes the keyboard.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Overlay {
    /// Above the lines, so that they stay in place. None grants anything, and all are guarded
    /// like a [`Prompt`]'s.
    pub buttons: Vec<Button>,
    pub lines: Vec<Label>,
}

/// The main window, from top to bottom. Only `body` scrolls.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct WindowContent {
    /// The status of the game and the host, at the left of the top line.
    pub status: Vec<Label>,
    /// Stop everything, or Release, at the right of the top line. Release is guarded like a
    /// [`Prompt`]'s buttons, so that a double click does not undo the stop.
    pub stop: Button,
    pub tabs: Vec<Tab>,
    /// Leads to the jobs or plugins that need the player. Drawn where it would else say that nothing waits.
    pub reminder: Option<Button>,
    pub body: Vec<Node>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Tab {
    pub key: String,
    pub label: String,
    /// Counts, after the label.
    pub badges: Vec<Label>,
    pub selected: bool,
    pub event: Event,
}

/// One question. Others that wait are reached through buttons among its `children`.
///
/// It never takes the keyboard. For `CLICK_GUARD_MS` after its `key` changes or its `buttons` move,
/// they are drawn faint and ignore clicks, so that no click meant for something else answers it.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Prompt {
    pub key: String,
    pub title: String,
    pub tone: Tone,
    pub countdown: Option<Countdown>,
    /// These scroll if they must, and then say so. The title, countdown and buttons stay in sight.
    pub children: Vec<Node>,
    pub buttons: Vec<Button>,
}

/// Drawn as a bar that empties, and "`text` 1:57". The renderer counts down by itself.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Countdown {
    pub text: String,
    pub left_ms: u64,
    pub total_ms: u64,
}

/// A notification that asks for consent. It stays for as long as replies hold its `key`.
///
/// Its buttons are guarded like a [`Prompt`]'s, also when its `title` or `text` changes.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ConsentPrompt {
    pub key: String,
    pub title: String,
    pub text: String,
    /// The capabilities, each with its risk.
    pub badges: Vec<Label>,
    pub buttons: Vec<Button>,
    /// For a click on its body, outside the buttons. It only opens the plugin's card.
    pub click: Event,
    /// For closing it without deciding.
    pub dismiss: Event,
}

/// In JSON, one object: `{"key":"stop","part":"button","label":…}`.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Node {
    /// Unique among its siblings, and the same from one reply to the next. Never drawn.
    pub key: String,
    #[serde(flatten)]
    pub part: Part,
}

/// `children` go one below the other, unless the part says otherwise.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(tag = "part", rename_all = "snake_case")]
pub enum Part {
    /// A heading over the parts that follow it.
    Heading {
        text: String,
    },
    Text(Label),
    /// A word or two in a small coloured pill.
    Badge(Label),
    /// Exact text in a box, monospaced where possible. Wrapped, never cut.
    Code {
        text: String,
    },
    /// Shows `short`. Under the pointer or the keyboard's focus, a tooltip shows all `blocks`.
    /// If `short` is absent, the blocks are drawn in place.
    Description {
        short: Option<String>,
        blocks: Vec<Block>,
    },
    /// Side by side, going on in the next line when there is no room.
    Row {
        children: Vec<Node>,
    },
    /// Columns of equal width where there is room; else one below the other.
    Columns {
        children: Vec<Node>,
    },
    /// A framed box.
    Card(Group),
    /// Like a card, but lighter: within a card or another section, with its children indented.
    Section(Group),
    /// Sections in the order of time, each with a dot of its tone on a line down the left.
    Timeline {
        children: Vec<Node>,
    },
    /// A tinted box that asks for attention.
    Notice {
        tone: Tone,
        title: String,
        children: Vec<Node>,
    },
    /// Shown in place of an empty list: centred, saying what to do next.
    Empty {
        title: String,
        text: String,
        children: Vec<Node>,
    },
    /// A bar that is `done / total` full, with `text` beside it. `total` is never 0.
    Progress {
        done: u64,
        total: u64,
        text: String,
        tone: Tone,
    },
    /// Each row has a cell for each column. The last column takes the width that is left.
    Table {
        columns: Vec<String>,
        rows: Vec<TableRow>,
    },
    Chart(Chart),
    Button(Button),
    /// A few options side by side, the selected one filled with its tone. `label` is not drawn.
    Choice {
        label: String,
        options: Vec<ChoiceOption>,
    },
    /// A drop-down list, after its `label`.
    Menu {
        label: String,
        options: Vec<ChoiceOption>,
    },
    /// On or off, before its `label`. The event flips it.
    Switch {
        label: String,
        on: bool,
        event: Event,
    },
    Input(Input),
}

/// What a colour means. The text beside it always says the same.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Tone {
    #[default]
    Plain,
    /// Grey.
    Muted,
    /// Blue.
    Info,
    /// Green; low risk.
    Good,
    /// Yellow; medium risk.
    Caution,
    /// Orange; high risk.
    Warning,
    /// Red; critical risk, and errors.
    Danger,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Label {
    pub text: String,
    pub tone: Tone,
}

/// A head line (`title`, `badges`, and `controls` at the right), `subtitle` in grey, and `children`.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Group {
    pub title: String,
    pub subtitle: Option<String>,
    /// Colours its edge, unless `plain`.
    pub tone: Tone,
    pub badges: Vec<Label>,
    pub controls: Vec<Node>,
    /// If set, an arrow stands before the title, and a click on either sends the event.
    pub fold: Option<Fold>,
    /// Always drawn, folded or not: the host leaves out what a fold hides.
    pub children: Vec<Node>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Fold {
    pub open: bool,
    pub event: Event,
}

/// A piece of a laid-out description. In JSON: `{"kind":"bullet","text":…}`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(tag = "kind", content = "text", rename_all = "snake_case")]
pub enum Block {
    Paragraph(String),
    Bullet(String),
    /// Highlighted, on a line of its own.
    Precondition(String),
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct TableRow {
    pub key: String,
    /// Tints the row, unless `plain`.
    pub tone: Tone,
    /// Each cell's parts go one below the other.
    pub cells: Vec<Vec<Node>>,
}

/// An amount over time, laid out in thousandths of the width and the height, from the bottom left.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Chart {
    /// Says in words what the picture shows. Drawn below it.
    pub text: String,
    /// Each goes straight from one point to the next, and ends in a dot.
    pub lines: Vec<Vec<ChartPoint>>,
    pub gaps: Vec<ChartGap>,
    /// Below the chart.
    pub x_ticks: Vec<ChartTick>,
    /// At its left, each with a faint line across.
    pub y_ticks: Vec<ChartTick>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ChartPoint {
    pub x: u64,
    pub y: u64,
}

/// A stretch of a chart's width where nothing is known. It is shaded from top to bottom.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ChartGap {
    pub from: u64,
    pub to: u64,
}

/// A label on a chart's axis.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ChartTick {
    pub at: u64,
    pub text: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Button {
    pub label: String,
    pub style: Style,
    /// Without one, it is disabled.
    pub event: Option<Event>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Style {
    #[default]
    Normal,
    /// The likely next step.
    Primary,
    /// Ends or erases something.
    Danger,
    /// Stop everything, which looks like `danger`. Its event is sent at once with no `view`, and
    /// again until it is answered. While that takes long, the renderer says that it has not arrived.
    Stop,
    /// Like a link.
    Quiet,
}

/// One option of a choice or a menu.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ChoiceOption {
    pub label: String,
    pub tone: Tone,
    #[serde(skip_serializing_if = "Not::not")]
    pub selected: bool,
    /// Without one, it is disabled.
    pub event: Option<Event>,
}

/// A text field, after its `label`. Each edit sends the event with the whole text as `value`.
///
/// While it has the keyboard, the renderer keeps its own text and ignores `value`.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Input {
    pub label: String,
    pub value: String,
    /// Shown in grey while it is empty.
    pub hint: String,
    #[serde(skip_serializing_if = "Not::not")]
    pub multiline: bool,
    pub event: Event,
    /// What Enter sends: the event of its form's button. The field then takes `value` again.
    pub submit: Option<Event>,
}
