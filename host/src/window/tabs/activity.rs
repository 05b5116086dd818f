//! The Activity tab, and a plugin's share of it on its card.

use xivmcp_messages::audit::{AuditEntry, AuditKind, AuditLine, AuditQuery};
use xivmcp_messages::ids::PluginId;
use xivmcp_messages::question::Answer;
use xivmcp_messages::text::count;
use xivmcp_messages::ui::{Group, Label, Node, TableRow, Tone};

use crate::window::parts::{
    aside, button, button_if, empty, group, keyed, label, link, menu, nodes, notice, pick, row,
    section, switch, table, text, toned,
};
use crate::window::scene::Scene;
use crate::window::view::{Field, Filter, Move, Spot, View};
use crate::window::{question, words};

const PER_PAGE: usize = 40;
const ON_A_CARD: usize = 8;
const EFFECTS_SHOWN: usize = 5;
const KINDS: [(AuditKind, &str); 13] = [
    (AuditKind::Call, "Call"),
    (AuditKind::Intent, "Call started"),
    (AuditKind::Flag, "Flag"),
    (AuditKind::Answer, "Answer"),
    (AuditKind::Consent, "Consent"),
    (AuditKind::Setting, "Setting"),
    (AuditKind::Spending, "Spending"),
    (AuditKind::Job, "Job"),
    (AuditKind::Suspension, "Suspension"),
    (AuditKind::Lift, "Suspension lifted"),
    (AuditKind::Registration, "Registration"),
    (AuditKind::Restart, "Restart"),
    (AuditKind::Note, "Note"),
];

/// The lines that the tab shows.
pub fn query(view: &View) -> AuditQuery {
    let Filter { plugin, kind, job, flagged_only } = view.filter.clone();
    let tool =
        Some(view.field(Field::LogTool).trim().to_lowercase()).filter(|tool| !tool.is_empty());
    let before = view.trail.last().copied();
    AuditQuery { plugin, tool, kind, job, flagged_only, before, limit: PER_PAGE, call: None }
}

/// The lines that a plugin's card shows.
pub fn query_of(plugin: &PluginId) -> AuditQuery {
    AuditQuery { plugin: Some(plugin.clone()), limit: ON_A_CARD, ..AuditQuery::default() }
}

pub fn body(scene: &Scene) -> Vec<Node> {
    let view = scene.view;
    let older = scene.logs.get(&None).and_then(|page| page.as_ref().ok()?.older);
    let turner = (older.is_some() || !view.trail.is_empty()).then(|| {
        let newer = button_if("Newer", view.trail.last().map(|_| Move::ToOlder(None)));
        let older = button_if("Older", older.map(|before| Move::ToOlder(Some(before))));
        keyed("pages", row(vec![newer, older]))
    });
    let none = if older.is_some() {
        empty("Nothing matches in this stretch", "Choose Older to look further back.", Vec::new())
    } else if view.filter != Filter::default() || !view.field(Field::LogTool).is_empty() {
        let clear = button("Show everything", Move::Unfilter);
        empty("Nothing matches", "Loosen a filter. A tool is found by its whole name.", vec![clear])
    } else {
        let next_step = "Enable a plugin or let your assistant act, and it is recorded here.";
        empty("Nothing has happened yet", next_step, Vec::new())
    };
    nodes![filters(scene), lines(scene, None).unwrap_or(none), turner]
}

pub fn of_plugin(scene: &Scene, plugin: &PluginId) -> Node {
    let all = Filter { plugin: Some(plugin.clone()), ..Filter::default() };
    let folded =
        scene.folded(Spot::PluginLog(plugin.clone()), group("Recent activity", ""), || {
            let none =
                || aside("Nothing lately. Its calls and your decisions about it appear here.");
            let more = link("See all its activity", Move::ToActivity(all));
            nodes![lines(scene, Some(plugin)).unwrap_or_else(none), row(vec![more])]
        });
    section("activity", folded)
}

fn filters(scene: &Scene) -> Node {
    let filter = &scene.view.filter;
    let option =
        |words: &str, other: Filter| pick(words, other == *filter, Move::ToActivity(other));
    let of_plugin = |words: &str, plugin| option(words, Filter { plugin, ..filter.clone() });
    let of_kind = |words, kind| option(words, Filter { kind, ..filter.clone() });

    let mut plugins: Vec<_> = scene.overview.decisions.plugins.iter().collect();
    plugins.sort_by_key(|plugin| &plugin.plugin);
    let plugins =
        plugins.into_iter().map(|one| of_plugin(&words::plugin(one), Some(one.plugin.clone())));
    let kinds = KINDS.map(|(kind, words)| of_kind(words, Some(kind)));
    let flip = Filter { flagged_only: !filter.flagged_only, ..filter.clone() };
    let any_job = Move::ToActivity(Filter { job: None, ..filter.clone() });
    keyed(
        "filters",
        row(nodes![
            menu("Plugin", [of_plugin("All", None)].into_iter().chain(plugins).collect()),
            menu("Kind", [of_kind("All", None)].into_iter().chain(kinds).collect()),
            scene.input(Field::LogTool, "Tool", "Its whole name"),
            switch("Flagged only", filter.flagged_only, Move::ToActivity(flip)),
            filter.job.as_ref().map(|_| button("One job only ×", any_job)),
        ]),
    )
}

/// The table, or why the log cannot be read; nothing if there are no lines.
fn lines(scene: &Scene, plugin: Option<&PluginId>) -> Option<Node> {
    match scene.logs.get(&plugin.cloned())? {
        Err(why) => Some(notice(Tone::Danger, "The log cannot be read", vec![text(why.message())])),
        Ok(page) if page.lines.is_empty() => None,
        Ok(page) => {
            let rows = page.lines.iter().map(|line| entry(scene, line)).collect();
            Some(table(&["Time", "Plugin", "What happened"], rows))
        }
    }
}

fn entry(scene: &Scene, line: &AuditLine) -> TableRow {
    let entry = &line.entry;
    let flagged = entry.flagged == Some(true);
    let plugin = entry.plugin.as_ref().or(entry.asker.as_ref().and_then(|asker| asker.plugin()));
    let whose = plugin.map_or_else(|| aside("xivmcp"), |plugin| text(&scene.name(plugin)));
    let kind = KINDS.iter().find(|(kind, _)| *kind == entry.kind).map_or("", |&(_, words)| words);
    let headline = match (&entry.tool, entry.kind) {
        (Some(tool), AuditKind::Call | AuditKind::Intent) => tool.clone(),
        (Some(tool), _) => format!("{kind}: {tool}"),
        (None, _) => kind.to_owned(),
    };
    let badges = [
        outcome(entry),
        flagged.then(|| label("Flagged", Tone::Danger)),
        (entry.observed == Some(false)).then(|| label("Not observed", Tone::Muted)),
    ];
    let spot = Spot::Entry(line.seq);
    let head = Group {
        badges: badges.into_iter().flatten().collect(),
        children: effects(entry, scene.view.is_open(&spot)),
        ..group(&headline, entry.detail.as_deref().unwrap_or_default())
    };
    let what = scene.folded(spot.clone(), head, || details(scene, spot, line));
    TableRow {
        key: line.seq.to_string(),
        tone: if flagged || entry.kind == AuditKind::Suspension {
            Tone::Danger
        } else {
            Tone::Plain
        },
        cells: vec![vec![aside(&scene.time(line.time))], vec![whose], vec![section("what", what)]],
    }
}

fn outcome(entry: &AuditEntry) -> Option<Label> {
    Some(match entry.outcome.as_deref() {
        None if entry.kind == AuditKind::Intent => label("Started", Tone::Muted),
        None if entry.kind == AuditKind::Answer => answer(entry.decision.as_deref()?),
        None => return None,
        Some("ok") => label("Done", Tone::Good),
        Some("failed") => label("Failed", Tone::Warning),
        Some("refused") => label("Refused", Tone::Caution),
        Some("cancelled") => label("Cancelled", Tone::Muted),
        Some(_) => label("Outcome unknown", Tone::Caution),
    })
}

fn answer(decision: &str) -> Label {
    match serde_json::from_value::<Answer>(decision.into()) {
        Ok(answer) => {
            label(words::answer(answer), if answer.is_no() { Tone::Caution } else { Tone::Info })
        }
        Err(_) => label("Not answered", Tone::Muted),
    }
}

/// The call's changes to the game, undeclared ones first.
fn effects(entry: &AuditEntry, all: bool) -> Vec<Node> {
    let mut effects: Vec<_> = entry.effects.iter().flatten().map(words::effect).collect();
    effects.sort_by_key(|&(_, tone)| tone != Tone::Danger);
    let hidden = if all { 0 } else { effects.len().saturating_sub(EFFECTS_SHOWN) };
    effects.truncate(effects.len() - hidden);
    nodes![
        effects.iter().map(|(words, tone)| toned(words, *tone)).collect::<Vec<_>>(),
        (hidden > 0).then(|| aside(&format!("Open this for {}.", count(hidden, "more change")))),
    ]
}

fn details(scene: &Scene, spot: Spot, line: &AuditLine) -> Vec<Node> {
    let entry = &line.entry;
    let facts = [
        Some(format!("Entry {}", line.seq)),
        entry.asker.as_ref().map(|asker| format!("asked by {}", scene.asker(asker))),
        entry.decision.as_ref().map(|decision| format!("decision: {decision}")),
        entry.duration_ms.map(|ms| format!("took {ms} ms")),
        entry.call_id.as_ref().map(ToString::to_string),
    ];
    let job =
        entry.job_id.as_ref().filter(|id| scene.overview.jobs.iter().any(|job| job.id == **id));
    nodes![
        aside(&facts.into_iter().flatten().collect::<Vec<_>>().join(" · ")),
        entry.args.as_ref().map(|args| question::arguments(scene, spot, args)),
        job.map(|job| row(vec![link("Go to its job", Move::ToJob(job.clone()))])),
    ]
}
