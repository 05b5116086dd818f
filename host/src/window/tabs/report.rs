//! The Report tab: what was spent and gained, by whom, and what needs the player now.

use std::collections::BTreeSet;

use jiff::tz::TimeZone;
use jiff::{RoundMode, SignedDuration, Timestamp, TimestampRound, Unit};
use xivmcp_messages::ids::{Asker, CurrencyId};
use xivmcp_messages::job::JobState;
use xivmcp_messages::ledger::Who;
use xivmcp_messages::report::{
    GilHistory, ItemChange, JobReport, Period, Report, Totals, WhoReport,
};
use xivmcp_messages::text::{count, grouped};
use xivmcp_messages::ui::{Group, Label, Node, Part, Tone};

use super::{jobs, plugin_card, plugins};
use crate::window::context::RenderContext;
use crate::window::parts::{
    button, card, choice, group, label, link, muted, node, nodes, notice, row, section, text,
};
use crate::window::view::{Field, Region, View, ViewChange};
use crate::window::{chart, labels, question};

const PER_PAGE: usize = 10;
const CHARTS_PER_PAGE: usize = 3;
const ITEMS_NAMED: usize = 6;
const ITEMS_PER_PAGE: usize = 20;
const DEFAULT_HOURS: i64 = 8;
const PERIODS: [(i64, &str); 4] =
    [(1, "Last hour"), (DEFAULT_HOURS, "8 hours"), (24, "24 hours"), (7 * 24, "7 days")];

/// The value of [`Field::Period`] for one of the periods.
fn period_value(hours: i64) -> String {
    if hours == DEFAULT_HOURS { String::new() } else { hours.to_string() }
}

/// When the chosen period begins. It moves by whole minutes, so that redraws share one reading.
pub fn since(view: &View, now: Timestamp) -> Timestamp {
    let chosen = |&hours: &i64| period_value(hours) == view.field(Field::Period);
    let hours = PERIODS.map(|(hours, _)| hours).into_iter().find(chosen);
    let start = now - SignedDuration::from_hours(hours.unwrap_or(DEFAULT_HOURS));
    start
        .round(TimestampRound::new().smallest(Unit::Minute).mode(RoundMode::Floor))
        .unwrap_or(start)
}

/// Chooses the default period, or the next longer one that covers an absence.
pub fn cover(view: &mut View, absence: SignedDuration) {
    let [_, longer @ .., longest] = PERIODS.map(|(hours, _)| hours);
    let hours = longer.into_iter().find(|&hours| SignedDuration::from_hours(hours) >= absence);
    view.set(Field::Period, &period_value(hours.unwrap_or(longest)));
}

pub fn calls_changed_something(report: &Report) -> bool {
    report.by.iter().any(|share| matches!(share.who, Who::Caller(_)))
}

pub fn body(ctx: &RenderContext) -> Vec<Node> {
    let periods =
        PERIODS.map(|(hours, words)| ctx.pick(Field::Period, &period_value(hours), words));
    let report = ctx.report.as_ref().map(|report| match report {
        Ok(report) => what_happened(ctx, report),
        Err(why) => vec![notice(Tone::Danger, "There is no report", vec![text(&why.to_string())])],
    });
    nodes![row(vec![choice("Period", periods.into())]), report, needs_you(ctx)]
}

fn what_happened(ctx: &RenderContext, report: &Report) -> Vec<Node> {
    let warnings: Vec<_> = report.warnings.iter().take(PER_PAGE).map(|one| text(one)).collect();
    let listing = |title: &str, subtitle: &str, children: Vec<Node>| {
        (!children.is_empty()).then(|| card(title, Group { children, ..group(title, subtitle) }))
    };
    let charts = ctx.list(Region::Charts, &report.gil, CHARTS_PER_PAGE, |one| gil(report, one));
    let shares = ctx.list(Region::Shares, &report.by, PER_PAGE, |one| share(ctx, report, one));
    let jobs = ctx.list(Region::JobShares, &report.jobs, PER_PAGE, |one| job(ctx, report, one));
    let gaps = ctx.list(Region::NotLinked, &report.not_linked, PER_PAGE, |one| gap(ctx, one));
    let not_counted = "No character was watched then, so what changed is in no total.";
    nodes![
        (!warnings.is_empty()).then(|| notice(
            Tone::Warning,
            "This report is incomplete",
            nodes![warnings]
        )),
        charts,
        totals(ctx, report),
        listing("By whom", "", shares),
        listing("By job", "These amounts are also counted above.", jobs),
        listing("Time not linked", not_counted, gaps),
    ]
}

fn gil(report: &Report, history: &GilHistory) -> Node {
    let shown = match chart::gil(&history.points, report.until, &TimeZone::system()) {
        Some(chart) => node("chart", Part::Chart(chart)),
        None => muted("It was not known in this time."),
    };
    let title = format!("Gil of {}", history.character);
    card(&title, Group { children: vec![shown], ..group(&title, "") })
}

fn currency_name<'a>(report: &'a Report, id: &'a CurrencyId) -> &'a str {
    report.currencies.get(id).map_or(id.as_str(), String::as_str)
}

fn totals(ctx: &RenderContext, report: &Report) -> Node {
    let Totals { spent, gained } = &report.totals;
    let currencies: BTreeSet<_> = spent.keys().chain(gained.keys()).collect();
    let mut currencies: Vec<_> = currencies.into_iter().collect();
    currencies.sort_by_key(|id| !id.is_gil());
    let total = |&id: &&CurrencyId| {
        let [spent, gained] = [spent, gained].map(|all| all.get(id).copied().unwrap_or(0));
        let name = if id.is_gil() { "Gil" } else { currency_name(report, id) };
        let both = format!("{} spent, {} gained", grouped(spent), grouped(gained));
        section(id.as_str(), Group { badges: vec![net(spent, gained)], ..group(name, &both) })
    };
    let children = nodes![
        currencies.is_empty().then(|| muted("No gil or other currency was spent or gained.")),
        ctx.list(Region::Totals, &currencies, PER_PAGE, total),
    ];
    let since = format!("Since {}.", labels::minute(report.since, report.until));
    card("totals", Group { children, ..group("In total", &since) })
}

fn net(spent: u64, gained: u64) -> Label {
    match gained.checked_sub(spent) {
        Some(0) => label("Even", Tone::Muted),
        Some(more) => label(&format!("Up {}", grouped(more)), Tone::Good),
        None => label(&format!("Down {}", grouped(spent - gained)), Tone::Warning),
    }
}

/// "Spent 1,500 gil, 40 Poetics", and likewise what was gained.
fn amounts(report: &Report, totals: &Totals) -> Vec<Node> {
    nodes![totals.in_words(&report.currencies).iter().map(|words| text(words)).collect::<Vec<_>>()]
}

fn share(ctx: &RenderContext, report: &Report, share: &WhoReport) -> Node {
    let unexplained = "No call declared this, and it is not known to be your doing.";
    let (name, note) = match &share.who {
        Who::Caller(Asker::Assistant) => ("The assistant".into(), "With the built-in tools."),
        Who::Caller(Asker::Plugin(id)) => (format!("The plugin {}", ctx.plugin_name(id)), ""),
        Who::Player => ("You".into(), ""),
        Who::Unexplained => ("Unexplained".into(), unexplained),
    };
    let children = nodes![amounts(report, &share.totals), items(ctx, share)];
    section(&share.who.to_string(), Group { children, ..group(&name, note) })
}

fn items(ctx: &RenderContext, share: &WhoReport) -> Option<Node> {
    let words = |item: &ItemChange| {
        let sign = if item.change < 0 { '-' } else { '+' };
        format!("{sign}{} {}", grouped(item.change.unsigned_abs()), item.name)
    };
    let mut items: Vec<_> = share.items.iter().collect();
    // Losses first, since they are what the player looks for.
    items.sort_by_key(|item| item.change);
    if items.len() <= ITEMS_NAMED {
        let named: Vec<_> = items.into_iter().map(words).collect();
        return (!named.is_empty()).then(|| text(&format!("Items: {}", named.join(", "))));
    }
    let region = Region::ItemChanges(share.who.clone());
    let head = group(&format!("{} changed", count(items.len(), "item")), "");
    let list = || ctx.list(region.clone(), &items, ITEMS_PER_PAGE, |item| text(&words(item)));
    Some(section("items", ctx.folded(region.clone(), head, list)))
}

fn job(ctx: &RenderContext, report: &Report, job: &JobReport) -> Node {
    let is_kept = ctx.overview.jobs.iter().any(|kept| kept.id == job.id);
    let shown = Group {
        badges: job.state.map(jobs::state).into_iter().collect(),
        controls: nodes![is_kept.then(|| link("Go to the job", ViewChange::ToJob(job.id.clone())))],
        children: amounts(report, &job.totals),
        ..group(&job.name, if job.totals == Totals::default() { "Nothing spent." } else { "" })
    };
    section(job.id.as_str(), shown)
}

fn gap(ctx: &RenderContext, period: &Period) -> Node {
    let since = labels::minute(period.since, ctx.overview.now);
    // With its day if that differs from the start's, so that the line reads one way only.
    let until = labels::minute(period.until, period.since);
    let length = match period.until.duration_since(period.since).as_mins() {
        ..1 => "under a minute".into(),
        minutes @ 1..60 => format!("{minutes} min"),
        minutes => format!("{} h {} min", minutes / 60, minutes % 60),
    };
    text(&format!("{since} to {until} ({length})"))
}

/// Made from the overview and not from the report's sentences, so that each has a way to get there.
fn needs_you(ctx: &RenderContext) -> Node {
    let entry = |key: &str, state, shown, control| {
        section(key, Group { badges: vec![state], controls: vec![control], ..shown })
    };
    let decisions = &ctx.overview.decisions;
    // A question that holds is on its plugin's card.
    let questions = decisions.questions.iter().filter(|asked| !asked.holds).map(|asked| {
        let show = button("Show the question", ViewChange::ToQuestion(Some(asked.id.clone())));
        let shown = group(&question::headline(ctx, asked), "");
        entry(asked.id.as_str(), label("Question", Tone::Info), shown, show)
    });
    let jobs = ctx.overview.jobs.iter().filter(|job| job.state == JobState::Pending).map(|job| {
        let shown = group(&job.name, job.reason.as_deref().unwrap_or_default());
        let go = button("Go to the job", ViewChange::ToJob(job.id.clone()));
        entry(job.id.as_str(), jobs::state(job.state), shown, go)
    });
    let plugins = plugins::unresolved(ctx.overview).map(|(plugin, _)| {
        let (state, why) = plugin_card::status(plugin);
        let go = button("Go to its card", ViewChange::ToPlugin(plugin.plugin.clone()));
        entry(plugin.plugin.as_str(), state, group(&labels::plugin(plugin), why), go)
    });
    let entries: Vec<_> = questions.chain(jobs).chain(plugins).collect();
    let shown = if entries.is_empty() {
        group("What needs you now", "Nothing.")
    } else {
        let children = ctx.list(Region::NeedsYou, &entries, PER_PAGE, Node::clone);
        Group { tone: Tone::Caution, children, ..group("What needs you now", "") }
    };
    card("needs you", shown)
}
