use anyhow::{bail, ensure};
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp, civil};
use xivmcp_actors::clock;
use xivmcp_messages::report::{Amounts, DEFAULT_HOURS, Period, Report, Totals, WhoReport};
use xivmcp_messages::text::{self, count, grouped};

use super::block_on;
use super::show::{self, BAD, BOLD, Cell, DIM, PLAIN, WARY, cell};
use crate::client;
use crate::data_dir::DataDir;

const ITEMS_SHOWN: usize = 10;
const PERIODS_SHOWN: usize = 10;

/// Show what was spent and gained, by whom, and what needs you now
#[derive(clap::Args)]
pub struct Args {
    /// How far back, such as 90m or 2d, or a time, such as 22:00 or "2026-12-24 22:00"
    #[arg(long, value_name = "WHEN", default_value_t = format!("{DEFAULT_HOURS}h"))]
    since: String,

    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(self, data_dir: &DataDir) -> anyhow::Result<()> {
        let until = Timestamp::now();
        let since = start(&self.since, until, TimeZone::system())?;
        let folder = data_dir.path();
        ensure!(
            folder.is_dir(),
            "{} does not exist. Name the host's folder with --data-dir; in the game it is pluginConfigs/XivMcp.",
            folder.display()
        );
        // Only a running host knows its open questions.
        let report = match data_dir.running_host() {
            Some(_) => block_on(client::get(data_dir, &format!("api/report?since={since}")))?.1,
            None => xivmcp_actors::stored_report(folder, Period { since, until })?,
        };
        Ok(show::print(&if self.json { show::json(&report)? } else { describe(&report) })?)
    }
}

/// The time that `--since` names. One without an offset is in `zone`.
fn start(words: &str, now: Timestamp, zone: TimeZone) -> anyhow::Result<Timestamp> {
    let words = words.trim();
    let local_now = now.to_zoned_datetime(zone.clone());
    let local =
        |time: civil::DateTime| Some(time.to_zoned_datetime(zone.clone()).ok()?.timestamp());
    let last_time_it_was = |time: civil::Time| {
        let today = local_now.date();
        let day = if time <= local_now.time() { today } else { today.yesterday().ok()? };
        local(day.to_datetime(time))
    };
    let ago = |span: Span| Some(local_now.checked_sub(span.abs()).ok()?.timestamp());
    let start = (words.parse().ok())
        .or_else(|| local(words.parse().ok()?))
        .or_else(|| last_time_it_was(civil::Time::strptime("%H:%M", words).ok()?))
        .or_else(|| last_time_it_was(civil::Time::strptime("%H:%M:%S", words).ok()?))
        .or_else(|| ago(words.to_lowercase().parse().ok()?));
    let words = text::quoted(words);
    let Some(start): Option<Timestamp> = start else {
        bail!(
            "--since {words} is no time. Give one such as 8h, 2d, 22:00 or \"2026-12-24 22:00\"."
        );
    };
    ensure!(start <= now, "--since {words} is in the future. Give an earlier time.");
    Ok(start.max(Timestamp::UNIX_EPOCH))
}

fn describe(report: &Report) -> String {
    let row = |label, words: String, style| vec![cell(label, BOLD), cell(words, style)];
    let or_nothing = |words: String| if words.is_empty() { "nothing".to_owned() } else { words };
    let mut rows = vec![
        row("Period", period(&Period { since: report.since, until: report.until }), PLAIN),
        row("Spent", or_nothing(amounts(report, &report.totals.spent)), PLAIN),
        row("Gained", or_nothing(amounts(report, &report.totals.gained)), PLAIN),
    ];
    let earlier = report.not_linked.len().saturating_sub(PERIODS_SHOWN);
    if earlier > 0 {
        rows.push(row("Not linked", count(earlier, "earlier time"), WARY));
    }
    rows.extend(report.not_linked[earlier..].iter().map(|it| row("Not linked", period(it), WARY)));
    rows.extend(report.warnings.iter().map(|warning| row("Warning", warning.clone(), BAD)));

    let sides = |totals: &Totals| {
        [&totals.spent, &totals.gained].map(|side| cell(amounts(report, side), PLAIN))
    };
    let by = report.by.iter().map(|share| {
        let [spent, gained] = sides(&share.totals);
        vec![cell(&share.who, BOLD), spent, gained, cell(items(share), PLAIN)]
    });
    let jobs = report.jobs.iter().map(|job| {
        let [spent, gained] = sides(&job.totals);
        let state = job.state.map_or(cell("no longer kept", DIM), |state| show::state(state.id()));
        vec![cell(&job.id, PLAIN), state, spent, gained, cell(&job.name, BOLD)]
    });
    let needs = report.needs_you.iter().map(|sentence| vec![cell(sentence, WARY)]);
    let sections = [
        Some(show::table(&rows)),
        section(&["WHO", "SPENT", "GAINED", "ITEMS"], by),
        section(&["JOB", "STATE", "SPENT", "GAINED", "NAME"], jobs),
        section(&["NEEDS YOU"], needs).or_else(|| Some("Nothing needs you.\n".to_owned())),
    ];
    sections.into_iter().flatten().collect::<Vec<_>>().join("\n")
}

/// A table, unless it has no row.
fn section(titles: &[&str], rows: impl Iterator<Item = Vec<Cell>>) -> Option<String> {
    let heading = titles.iter().map(|title| cell(title, DIM)).collect();
    let rows: Vec<_> = std::iter::once(heading).chain(rows).collect();
    (rows.len() > 1).then(|| show::table(&rows))
}

fn period(Period { since, until }: &Period) -> String {
    format!("{} to {}", clock::local(*since), clock::local(*until))
}

/// Gil first.
fn amounts(report: &Report, amounts: &Amounts) -> String {
    let mut amounts: Vec<_> = amounts.iter().collect();
    amounts.sort_by_key(|(currency, _)| !currency.is_gil());
    let named = amounts.into_iter().map(|(currency, amount)| {
        let name = report.currencies.get(currency).map_or(currency.as_str(), String::as_str);
        format!("{} {name}", grouped(*amount))
    });
    named.collect::<Vec<_>>().join(", ")
}

fn items(share: &WhoReport) -> String {
    let shown = share.items.iter().take(ITEMS_SHOWN).map(|item| {
        let sign = if item.change < 0 { '-' } else { '+' };
        format!("{sign}{} {}", grouped(item.change.unsigned_abs()), item.name)
    });
    let more = share.items.len().saturating_sub(ITEMS_SHOWN);
    let more = (more > 0).then(|| format!("and {more} more (--json has all)"));
    shown.chain(more).collect::<Vec<_>>().join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn since_takes_a_length_or_a_time_as_people_type_them() {
        let now = "2026-12-25T07:00:00Z".parse().unwrap();
        let check = |words| start(words, now, TimeZone::fixed(jiff::tz::offset(1)));
        for (words, time) in [
            ("8h", "2026-12-24T23:00:00Z"),
            (" 8H ", "2026-12-24T23:00:00Z"),
            ("1h30m", "2026-12-25T05:30:00Z"),
            ("2 days ago", "2026-12-23T07:00:00Z"),
            ("22:00", "2026-12-24T21:00:00Z"),
            ("7:30", "2026-12-25T06:30:00Z"),
            ("2026-12-24", "2026-12-23T23:00:00Z"),
            ("2026-12-24 22:00", "2026-12-24T21:00:00Z"),
            ("2026-12-24T22:00:00-05:00", "2026-12-25T03:00:00Z"),
        ] {
            assert_eq!(check(words).unwrap().to_string(), time, "{words}");
        }
        for (words, cause) in [("8", "no time"), ("", "no time"), ("2027-01-01", "in the future")] {
            assert!(check(words).unwrap_err().to_string().contains(cause), "{words}");
        }
    }
}
