//! The Activity tab, and a plugin's share of it on its card.

use strum::IntoEnumIterator;
use xivmcp_messages::audit::{AuditDecision, AuditEntry, AuditKind, AuditLine};
use xivmcp_messages::effect;
use xivmcp_messages::ids::PluginId;
use xivmcp_messages::question::Answer;
use xivmcp_messages::text::{count, grouped};
use xivmcp_messages::ui::{Group, Label, Node, TableRow, Tone};

use crate::window::context::RenderContext;
use crate::window::log_page::{LogPage, is_flagged};
use crate::window::parts::{
    button, button_if, empty, group, keyed, label, link, menu, muted, nodes, notice, pick, primary,
    row, section, switch, table, text, toned,
};
use crate::window::view::{Field, LogFilter, Region, ViewChange};
use crate::window::{labels, question};

const EFFECTS_SHOWN: usize = 5;

pub fn body(ctx: &RenderContext) -> Vec<Node> {
    let view = ctx.view;
    let older = page(ctx, None).and_then(|page| page.older);
    let pager = vec![
        button_if("Newer", view.log_cursors.last().map(|_| ViewChange::ToOlder(None))),
        button_if("Older", older.map(|before| ViewChange::ToOlder(Some(before)))),
    ];
    let has_pages = older.is_some() || !view.log_cursors.is_empty();
    let any_job = ViewChange::ToActivity(LogFilter { job: None, ..view.filter.clone() });
    let none = if older.is_some() {
        empty("Nothing matches in this stretch", "Choose Older to look further back.", Vec::new())
    } else if view.filter != LogFilter::default() || !view.field(Field::LogTool).is_empty() {
        let clear = button("Show everything", ViewChange::ClearFilter);
        empty("Nothing matches", "Loosen a filter. A tool is found by its whole name.", vec![clear])
    } else {
        let next_step = "Enable a plugin or let your assistant act, and it is recorded here.";
        empty("Nothing has happened yet", next_step, Vec::new())
    };
    let place = nodes![
        has_pages.then(|| pager.clone()),
        newer_lines(ctx, None),
        view.filter.job.as_ref().map(|_| button("One job only ×", any_job)),
    ];
    nodes![
        filters(ctx),
        keyed("place", row(place)),
        lines(ctx, None).unwrap_or(none),
        has_pages.then(|| keyed("pages", row(pager))),
    ]
}

fn page<'a>(ctx: &'a RenderContext, card: Option<&PluginId>) -> Option<&'a LogPage> {
    ctx.logs.get(&card.cloned())?.as_ref().ok()
}

/// It is there also when there are none, so that nothing moves when they come.
fn newer_lines(ctx: &RenderContext, card: Option<&PluginId>) -> Node {
    let control = if page(ctx, card).is_some_and(|page| page.has_newer) {
        primary("Show newer lines", ViewChange::ToNewest(card.cloned()))
    } else {
        button_if("No newer lines", None::<ViewChange>)
    };
    keyed("newer lines", control)
}

pub fn of_plugin(ctx: &RenderContext, plugin: &PluginId) -> Node {
    let all = LogFilter { plugin: Some(plugin.clone()), ..LogFilter::default() };
    let folded =
        ctx.folded(Region::PluginLog(plugin.clone()), group("Recent activity", ""), || {
            let none =
                || muted("Nothing lately. Its calls and your decisions about it appear here.");
            let more = link("See all its activity", ViewChange::ToActivity(all));
            let place = row(vec![newer_lines(ctx, Some(plugin)), more]);
            nodes![place, lines(ctx, Some(plugin)).unwrap_or_else(none)]
        });
    section("activity", folded)
}

fn filters(ctx: &RenderContext) -> Node {
    let filter = &ctx.view.filter;
    let option = |words: &str, other: LogFilter| {
        pick(words, other == *filter, ViewChange::ToActivity(other))
    };
    let of_plugin = |words: &str, plugin| option(words, LogFilter { plugin, ..filter.clone() });
    let of_kind = |words: &str, kind| option(words, LogFilter { kind, ..filter.clone() });

    let mut plugins: Vec<_> = ctx.overview.decisions.plugins.iter().collect();
    plugins.sort_by_key(|plugin| &plugin.plugin);
    let plugins =
        plugins.into_iter().map(|one| of_plugin(&labels::plugin(one), Some(one.plugin.clone())));
    let kinds = AuditKind::iter().map(|kind| of_kind(&kind_title(kind), Some(kind)));
    let flip = LogFilter { flagged_only: !filter.flagged_only, ..filter.clone() };
    keyed(
        "filters",
        row(nodes![
            menu("Plugin", [of_plugin("All", None)].into_iter().chain(plugins).collect()),
            menu("Kind", [of_kind("All", None)].into_iter().chain(kinds).collect()),
            ctx.input(Field::LogTool, "Tool", "Its whole name"),
            switch("Flagged only", filter.flagged_only, ViewChange::ToActivity(flip)),
        ]),
    )
}

/// The table, or why the log cannot be read; nothing if there are no lines.
fn lines(ctx: &RenderContext, plugin: Option<&PluginId>) -> Option<Node> {
    match ctx.logs.get(&plugin.cloned())? {
        Err(why) => {
            Some(notice(Tone::Danger, "The log cannot be read", vec![text(&why.to_string())]))
        }
        Ok(page) => {
            let rows: Vec<_> = page.lines.iter().map(|line| entry(ctx, line)).collect();
            (!rows.is_empty()).then(|| table(&["Time", "Plugin", "What happened"], rows))
        }
    }
}

/// The line's sentence, unless that merely lists its effects.
fn sentence(entry: &AuditEntry) -> &str {
    let effects = effect::details(entry.effects.iter().flatten());
    entry.detail.as_deref().filter(|detail| *detail != effects).unwrap_or_default()
}

/// The log keeps a refusal in the words that the caller got, so they are marked as such.
fn subtitle(ctx: &RenderContext, entry: &AuditEntry) -> String {
    let sentence = sentence(entry);
    let is_reply = entry.kind == AuditKind::Call
        && matches!(entry.outcome.as_deref(), Some("refused" | "cancelled"));
    match &entry.asker {
        Some(asker) if is_reply && !sentence.is_empty() => {
            format!("The reply to {}: {sentence}", ctx.asker(asker))
        }
        _ => sentence.to_owned(),
    }
}

fn entry(ctx: &RenderContext, line: &AuditLine) -> TableRow {
    let entry = &line.entry;
    let flagged = is_flagged(entry);
    let plugin = entry.plugin.as_ref().or(entry.asker.as_ref().and_then(|asker| asker.plugin()));
    let owner = plugin.map_or_else(|| muted("xivmcp"), |plugin| text(&ctx.plugin_name(plugin)));
    let headline = match (&entry.tool, entry.kind) {
        (Some(tool), AuditKind::Call | AuditKind::Intent) => tool.clone(),
        (Some(tool), kind) => format!("{}: {tool}", kind_title(kind)),
        (None, kind) => kind_title(kind),
    };
    let badges = [
        outcome(entry),
        flagged.then(|| label("Flagged", Tone::Danger)),
        (entry.kind == AuditKind::Call && entry.was_decided(AuditDecision::Spending))
            .then(|| label("Under a spending approval", Tone::Info)),
        (entry.observed == Some(false)).then(|| label("Not observed", Tone::Muted)),
    ];
    let region = Region::Entry(line.seq);
    let head = Group {
        badges: badges.into_iter().flatten().collect(),
        children: effects(entry, ctx.view.is_open(&region)),
        ..group(&headline, &subtitle(ctx, entry))
    };
    let what = ctx.folded(region.clone(), head, || details(ctx, region, line));
    let is_alarm = flagged || entry.kind == AuditKind::Suspension;
    TableRow {
        key: line.seq.to_string(),
        tone: if is_alarm { Tone::Danger } else { Tone::Plain },
        cells: vec![vec![muted(&ctx.time(line.time))], vec![owner], vec![section("what", what)]],
    }
}

fn kind_title(kind: AuditKind) -> String {
    match kind {
        AuditKind::Intent => "Call started".into(),
        // Declared changes that come late are of this kind too, so its title is not "Flag".
        AuditKind::Flag => "Change seen".into(),
        AuditKind::Hold => "Held".into(),
        AuditKind::Limit => "Limit passed".into(),
        AuditKind::Spending => "Spending approval".into(),
        AuditKind::Lift => "Suspension lifted".into(),
        _ => format!("{kind:?}"),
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
            label(labels::answer(answer), if answer.is_no() { Tone::Caution } else { Tone::Info })
        }
        Err(_) => label("Not answered", Tone::Muted),
    }
}

/// The call's changes to the game that its sentence does not name, undeclared ones first.
fn effects(entry: &AuditEntry, all: bool) -> Vec<Node> {
    let sentence = sentence(entry);
    let others = entry.effects.iter().flatten().filter(|effect| !labels::names(sentence, effect));
    let mut effects: Vec<_> = others.map(|one| labels::effect(one, is_flagged(entry))).collect();
    effects.sort_by_key(|&(_, tone)| tone != Tone::Danger);
    let hidden = if all { 0 } else { effects.len().saturating_sub(EFFECTS_SHOWN) };
    effects.truncate(effects.len() - hidden);
    nodes![
        effects.iter().map(|(words, tone)| toned(words, *tone)).collect::<Vec<_>>(),
        (hidden > 0).then(|| muted(&format!("Open this for {}.", count(hidden, "more change")))),
    ]
}

fn details(ctx: &RenderContext, region: Region, line: &AuditLine) -> Vec<Node> {
    let entry = &line.entry;
    let facts = [
        Some(format!("Entry {}", grouped(line.seq))),
        entry.asker.as_ref().map(|asker| format!("asked by {}", ctx.asker(asker))),
        entry.decision.as_ref().map(|decision| format!("decision: {decision}")),
        entry.duration_ms.map(|ms| format!("took {} ms", grouped(ms))),
        entry.call_id.as_ref().map(ToString::to_string),
    ];
    let job = entry.job_id.as_ref().filter(|id| ctx.overview.jobs.iter().any(|job| job.id == **id));
    nodes![
        muted(&facts.into_iter().flatten().collect::<Vec<_>>().join(" · ")),
        entry.args.as_ref().map(|args| question::arguments(ctx, region, &args.clone().into())),
        job.map(|job| row(vec![link("Go to its job", ViewChange::ToJob(job.clone()))])),
    ]
}
