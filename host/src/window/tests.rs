//! Screens built from made-up overviews. tests/browser clicks through real ones.

use std::collections::HashSet;
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use serde_json::value::to_raw_value;
use serde_json::{Value, json};
use xivmcp_messages::capability::{Capabilities, Capability, Mode};
use xivmcp_messages::ids::{Asker, CallId, PluginId};
use xivmcp_messages::limits::MESSAGE_BYTES;
use xivmcp_messages::overview::{
    Addition, ConsentNotification, GateView, Overview, PluginState, PluginView, Section, ToolView,
};
use xivmcp_messages::question::{Answer, Question, QuestionKind};
use xivmcp_messages::text;
use xivmcp_messages::tool::Wording;

use super::event::Event;
use super::*;

const NOW: Timestamp = Timestamp::constant(1_800_000_000, 0);
const HOSTILE: &str = "<b>\"x\"</b> ## %s \u{202e}\u{1b}[31m\0 鉄鉱";

fn id(name: &str) -> PluginId {
    name.parse().unwrap()
}

fn plugin(name: &str, tools: usize, capabilities: Capabilities, words: &str) -> PluginView {
    let schema = to_raw_value(&json!({ "type": "object", "title": HOSTILE })).unwrap();
    let wording = Wording { description: words.into(), schema: schema.into() };
    let tool = |number| ToolView {
        name: format!("{name}_{number}").parse().unwrap(),
        wording: wording.clone(),
        read_only: false,
        destructive: false,
        capabilities,
        dropped: Capabilities::empty(),
        mode: Mode::Ask,
        own: None,
        earlier_wording: None,
        warning: None,
    };
    let tools: Vec<_> = (0..tools).map(tool).collect();
    let addition =
        |tool: &ToolView| Addition { tool: tool.name.clone(), capabilities, new_tool: true };
    let section = |id| Section { id, mode: Mode::Ask, used_tools: Vec::new() };
    PluginView {
        plugin: id(name),
        name: words.into(),
        version: words.into(),
        connected: true,
        vouched: false,
        program: Some(words.into()),
        state: PluginState::Undecided,
        switched_on: false,
        held: false,
        suspend_reason: None,
        suspension: None,
        shown: "shown".into(),
        additions: tools.iter().map(addition).collect(),
        refused: Vec::new(),
        sections: capabilities.iter().map(section).collect(),
        tools,
        dependencies: Vec::new(),
        calls_in_flight: 0,
        notes: Vec::new(),
    }
}

fn question(id: &str, args: Value) -> Arc<Question> {
    Arc::new(Question {
        id: id.into(),
        kind: QuestionKind::Call,
        asker: Asker::Assistant,
        tool: "farm_0".parse().unwrap(),
        plugin: None,
        call_id: CallId::random(),
        capabilities: Capability::SpendGil.into(),
        summary: HOSTILE.into(),
        mid_call: true,
        args: args.into(),
        answers: vec![Answer::Once, Answer::Decline],
        asked: NOW - SignedDuration::from_secs(20),
        expires: Some(NOW + SignedDuration::from_secs(100)),
        job: None,
        holds: false,
        pattern: false,
        effect: None,
    })
}

/// A renderer whose overview changes only when the test changes it.
struct Renderer {
    overview: Overview,
    view: View,
}

impl Renderer {
    fn new(decisions: GateView) -> Self {
        let (game, jobs, saved_jobs, actors, warnings) = Default::default();
        let overview = Overview { now: NOW, game, decisions, jobs, saved_jobs, actors, warnings };
        Self { overview, view: View::default() }
    }

    fn with(plugins: Vec<PluginView>) -> Self {
        Self::new(GateView { plugins, ..GateView::default() })
    }

    fn screen(&mut self) -> Value {
        question::select(&mut self.view, &self.overview.decisions.questions);
        let ctx = RenderContext::new(&self.overview, &self.view, Surface::Browser);
        json!({
            "window": layout::window(&ctx, false, plugins::body(&ctx)),
            "question": question::prompt(&ctx),
            "notifications": consent::notifications(&ctx),
        })
    }

    fn send(&mut self, event: &Value) {
        let Ok(Event::View(change)) = Event::read(event.as_str().unwrap()) else {
            panic!("{event} does more than move");
        };
        self.view.apply(change);
    }

    /// Opens each fold that is on screen.
    fn unfold(&mut self) {
        let screen = self.screen();
        let closed = all(&screen).into_iter().filter(|part| part["open"] == false);
        closed.for_each(|fold| self.send(&fold["event"]));
    }
}

/// The value and all that is in it.
fn all(value: &Value) -> Vec<&Value> {
    let inner: Vec<_> = match value {
        Value::Array(items) => items.iter().collect(),
        Value::Object(fields) => fields.values().collect(),
        _ => Vec::new(),
    };
    [value].into_iter().chain(inner.into_iter().flat_map(all)).collect()
}

fn having<'a>(screen: &'a Value, field: &str, value: &str) -> Vec<&'a Value> {
    all(screen).into_iter().filter(|part| part[field] == value).collect()
}

#[test]
fn a_plugins_words_are_plain_wherever_they_stand_and_siblings_have_keys_of_their_own() {
    let mut renderer = Renderer::new(GateView {
        plugins: vec![plugin("farm", 2, Capability::SpendGil | Capability::Combat, HOSTILE)],
        questions: vec![question("a", json!({ HOSTILE: HOSTILE }))],
        notifications: vec![ConsentNotification { id: "n".into(), plugins: vec![id("farm")] }],
        ..GateView::default()
    });
    (0..3).for_each(|_| renderer.unfold());
    let screen = renderer.screen();
    assert!(having(&screen, "part", "code").len() > 1, "no tool was opened");
    for value in all(&screen) {
        let words = value.as_str().unwrap_or_default();
        assert_eq!(text::plain(words), words);
        let keys = value.as_array().into_iter().flatten().filter_map(|part| part["key"].as_str());
        assert_eq!(keys.clone().count(), keys.collect::<HashSet<_>>().len(), "{value}");
    }
}

#[test]
fn a_plugin_that_borrows_a_name_is_shown_with_its_own() {
    let named = |name| labels::plugin(&plugin("farmhelper", 0, Capabilities::empty(), name));
    assert_eq!(named("Farm Helper"), "Farm Helper");
    assert_eq!(named("vnavmesh"), "vnavmesh (farmhelper)");
    assert_eq!(named("\u{200b}"), "farmhelper");
}

#[test]
fn destroying_items_cannot_be_set_to_allow_in_its_section_or_on_a_tool() {
    let mut renderer =
        Renderer::with(vec![plugin("farm", 1, Capability::DiscardItems.into(), "Words.")]);
    (0..2).for_each(|_| renderer.unfold());
    let screen = renderer.screen();
    let usable = |mode| -> Vec<_> {
        having(&screen, "label", mode).iter().map(|pick| pick["event"].is_string()).collect()
    };
    assert_eq!((usable("Allow"), usable("Deny")), (vec![false; 2], vec![true; 2]));
}

#[test]
fn a_screen_fits_one_line_of_the_game_link_however_much_is_open() {
    let words = "- 鉄\n".repeat(4000);
    let large = |number| plugin(&format!("p{number}"), 256, Capabilities::all(), &words);
    let mut renderer = Renderer::with((0..12).map(large).collect());
    renderer.overview.decisions.questions =
        vec![question("a", json!(["\u{202e}".repeat(300_000)]))];
    for _ in 0..3 {
        renderer.unfold();
        assert!(renderer.screen().to_string().len() < MESSAGE_BYTES * 3 / 4);
    }
}

#[test]
fn long_arguments_come_in_parts_that_say_so_and_leave_nothing_out() {
    let args = json!({ "text": "鉄\u{200b}".repeat(5000), "price": 1 });
    let questions = vec![question("a", args.clone())];
    let mut renderer = Renderer::new(GateView { questions, ..GateView::default() });
    let mut read = String::new();
    for part in 1..=3 {
        let screen = renderer.screen();
        assert_eq!(having(&screen, "text", &format!("This is long: part {part} of 3")).len(), 1);
        read += having(&screen, "part", "code")[0]["text"].as_str().unwrap();
        let next = &having(&screen, "label", "Next")[0]["event"];
        next.as_str().into_iter().for_each(|_| renderer.send(next));
    }
    assert_eq!(read, verbatim::value(&args.into()));
}

#[test]
fn no_question_takes_the_place_of_one_that_the_player_did_not_answer() {
    let [first, second] = ["first", "second"].map(|id| question(id, json!({})));
    let mut renderer =
        Renderer::new(GateView { questions: vec![first.clone()], ..GateView::default() });
    assert_eq!(renderer.screen()["question"]["countdown"]["leftMs"], 100_000);

    renderer.overview.decisions.questions = vec![second.clone(), first];
    assert_eq!(renderer.screen()["question"]["key"], "first");

    renderer.overview.decisions.questions = vec![second];
    let gone = renderer.screen()["question"].take();
    assert_eq!(gone["title"], "That question is gone");
    renderer.send(&gone["buttons"][0]["event"]);
    assert_eq!(renderer.screen()["question"]["key"], "second");

    renderer.overview.decisions.questions.clear();
    assert_eq!(renderer.screen()["question"], Value::Null);
}

#[test]
fn one_notification_for_many_plugins_enables_none_of_them() {
    let plugins: Vec<_> = ["aaa", "bbb", "ccc", "ddd"]
        .map(|name| plugin(name, 1, Capability::Combat.into(), name))
        .into();
    let ids = plugins.iter().map(|plugin| plugin.plugin.clone()).collect();
    let notifications = vec![ConsentNotification { id: "n".into(), plugins: ids }];
    let mut renderer = Renderer::new(GateView { plugins, notifications, ..GateView::default() });
    let notification = renderer.screen()["notifications"][0].take();
    assert_eq!(notification["text"], "aaa, bbb, ccc and 1 more.");
    assert_eq!(notification["buttons"].as_array().unwrap().len(), 1);
    assert_eq!(notification["buttons"][0]["event"], Event::from(ViewChange::ToWaiting).write());
}

#[test]
fn a_page_past_the_end_of_a_list_that_shrank_shows_its_last() {
    let small = |number| plugin(&format!("p{number:02}"), 0, Capabilities::empty(), "");
    let mut renderer = Renderer::with((0..12).map(small).collect());
    renderer.view.apply(ViewChange::Page(Region::Plugins, usize::MAX));
    let screen = renderer.screen();
    let titles: Vec<_> =
        having(&screen, "part", "card").iter().map(|card| &card["title"]).collect();
    assert_eq!(titles, ["p10", "p11"]);
}

#[test]
fn warnings_show_over_any_tab() {
    let mut renderer = Renderer::with(Vec::new());
    renderer.overview.warnings.push("The disk is full.".into());
    assert_eq!(having(&renderer.screen(), "text", "The disk is full.").len(), 1);
}

#[test]
fn a_notification_offers_enable_only_if_it_names_every_tool_and_the_card_always_does() {
    for (tools, buttons) in [(24, 3), (25, 1), (256, 1)] {
        let plugins = vec![plugin("farm", tools, Capability::Combat.into(), "Farm")];
        let notifications = vec![ConsentNotification { id: "n".into(), plugins: vec![id("farm")] }];
        let screen =
            Renderer::new(GateView { plugins, notifications, ..GateView::default() }).screen();
        let last = format!("farm_{}", tools - 1);
        let notification = &screen["notifications"][0];
        assert_eq!(notification["buttons"].as_array().unwrap().len(), buttons);
        assert_eq!(notification["text"].as_str().unwrap().contains(&last), buttons > 1);
        assert!(screen["window"].to_string().contains(&last));
    }
}

#[test]
fn plugins_that_wait_are_held_or_are_suspended_are_counted_without_any_notification() {
    let waiting = |name| plugin(name, 1, Capability::Combat.into(), name);
    let decided = |name, state| PluginView { state, additions: Vec::new(), ..waiting(name) };
    let window = Renderer::with(vec![
        waiting("aaa"),
        waiting("bbb"),
        PluginView { held: true, ..decided("ccc", PluginState::Enabled) },
        decided("ddd", PluginState::Suspended),
        decided("eee", PluginState::KeptDisabled),
    ])
    .screen()["window"]
        .take();
    let status: Vec<_> =
        window["status"].as_array().unwrap().iter().map(|one| &one["text"]).collect();
    assert_eq!(status[1..], ["2 plugins waiting", "1 plugin held", "1 plugin suspended"]);
    assert_eq!(having(&window["tabs"], "text", "4 to review").len(), 1);
    assert_eq!(window["reminder"]["label"], "Review 4 plugins…");
}

#[test]
fn the_report_after_an_absence_reaches_back_to_its_start_and_at_least_eight_hours() {
    for (hours_away, hours_shown) in [(1, 8), (8, 8), (9, 24), (25, 168), (1000, 168)] {
        let mut view = View::default();
        report::cover(&mut view, SignedDuration::from_hours(hours_away));
        assert_eq!(NOW.duration_since(report::since(&view, NOW)).as_hours(), hours_shown);
    }
}

#[test]
fn enter_presses_the_button_of_a_row_or_the_primary_one_of_a_notice_and_never_one_that_erases() {
    use parts::{button, button_if, danger, notice, primary, row};
    let renderer = Renderer::with(Vec::new());
    let ctx = RenderContext::new(&renderer.overview, &renderer.view, Surface::Browser);
    let field = || ctx.input(view::Field::Amount, "Up to", "");
    let (wanted, other) = (|| ViewChange::FoldAll, || ViewChange::ToWaiting);
    let buttons = row(vec![button("Not now", other()), primary("Give", wanted())]);
    let forms = [
        (row(vec![field(), button("Set", wanted()), button("Clear", other())]), true),
        (notice(Tone::Info, "New", vec![row(vec![field()]), buttons]), true),
        (row(vec![field(), button_if("Set", None::<Event>), button("Clear", other())]), false),
        (row(vec![field(), danger("Delete", other())]), false),
    ];
    for (form, submits) in forms {
        let form = json!(form);
        let expected = submits.then(|| Event::from(wanted()).write());
        assert_eq!(having(&form, "part", "input")[0]["submit"], json!(expected), "{form}");
    }
}
