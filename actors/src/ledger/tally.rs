//! The fold that turns the ledger's lines into a report. It keeps sums, and no line.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use jiff::Timestamp;
use serde_json::Value;
use xivmcp_messages::ids::{ChangeId, CurrencyId, JobId};
use xivmcp_messages::ledger::{Asset, LedgerChange, LedgerEntry, Who};
use xivmcp_messages::report::{
    GilHistory, ItemChange, JobReport, Period, Report, Totals, WhoReport,
};
use xivmcp_messages::text;

use super::format::Line;
use super::reader::{Found, Gap};

const MAX_GAPS_NAMED: usize = 10;
pub(super) const MAX_GIL_POINTS: usize = 400;

const CLOCK_TOLERANCE: jiff::SignedDuration = jiff::SignedDuration::from_mins(1);

pub(super) struct Tally {
    period: Period,
    claimed_by_player: HashSet<ChangeId>,
    /// The time of the last line, kept within the period and from going back with the clock.
    time: Timestamp,
    watch: Watch,
    not_linked: Vec<Period>,
    totals: Totals,
    currencies: BTreeMap<CurrencyId, String>,
    by: BTreeMap<Who, Share>,
    jobs: BTreeMap<JobId, Totals>,
    gil: BTreeMap<String, GilHistory>,
    gaps: Vec<Gap>,
    further_gaps: usize,
    lines_from_the_future: usize,
}

enum Watch {
    Character(String),
    NobodySince(Timestamp),
}

/// What is counted for one [`Who`].
#[derive(Default)]
struct Share {
    totals: Totals,
    items: BTreeMap<String, ItemChange>,
}

impl Tally {
    pub fn new(period: Period, claimed_by_player: HashSet<ChangeId>) -> Self {
        let period = Period { since: period.since.min(period.until), ..period };
        Self {
            period,
            claimed_by_player,
            time: period.since,
            watch: Watch::NobodySince(period.since),
            not_linked: Vec::new(),
            totals: Totals::default(),
            currencies: BTreeMap::new(),
            by: BTreeMap::new(),
            jobs: BTreeMap::new(),
            gil: BTreeMap::new(),
            gaps: Vec::new(),
            further_gaps: 0,
            lines_from_the_future: 0,
        }
    }

    pub fn add(&mut self, found: Found) {
        match found {
            Found::Line(line) => self.add_line(line),
            Found::Gap(gap) => self.add_gap(gap),
        }
    }

    fn add_gap(&mut self, gap: Gap) {
        self.end_watch();
        if self.gaps.len() < MAX_GAPS_NAMED {
            self.gaps.push(gap);
        } else {
            self.further_gaps += 1;
        }
    }

    fn add_line(&mut self, Line { time, entry, .. }: Line) {
        // It was written while the clock was ahead, and belongs to no period that has passed.
        if time.duration_since(self.period.until) > CLOCK_TOLERANCE {
            self.lines_from_the_future += 1;
            return;
        }
        self.time = time.clamp(self.time, self.period.until);
        match entry {
            LedgerEntry::Watching { character, name, gil } => {
                self.begin_watch(&character);
                self.plot(&character, gil);
                if let (Some(history), Some(name)) = (self.gil.get_mut(&character), name) {
                    history.character = name;
                }
            }
            LedgerEntry::NotWatching => self.end_watch(),
            LedgerEntry::Change(change) => {
                if is_gil(&change.asset) {
                    self.plot(&change.character, Some(change.balance));
                }
                if time >= self.period.since {
                    self.count(change);
                }
            }
            LedgerEntry::ClaimedByPlayer(_) => {}
        }
    }

    fn begin_watch(&mut self, character: &str) {
        match std::mem::replace(&mut self.watch, Watch::Character(character.to_owned())) {
            Watch::Character(other) if other != character => self.plot(&other, None),
            Watch::NobodySince(since) if since < self.time => {
                self.not_linked.push(Period { since, until: self.time });
            }
            _ => {}
        }
    }

    /// Watching ended with the last line.
    pub fn end_watch(&mut self) {
        if let Watch::Character(character) = &self.watch {
            self.plot(&character.clone(), None);
            self.watch = Watch::NobodySince(self.time);
        }
    }

    fn count(&mut self, change: LedgerChange) {
        let LedgerChange { id, asset, name, amount, who, job, .. } = change;
        let is_claimed = self.claimed_by_player.contains(&id);
        let share = self.by.entry(if is_claimed { Who::Player } else { who }).or_default();
        let of_job = job.filter(|_| !is_claimed).map(|job| self.jobs.entry(job).or_default());
        match asset {
            Asset::Currency(currency) => {
                for totals in [&mut self.totals, &mut share.totals].into_iter().chain(of_job) {
                    totals.count(&currency, amount);
                }
                self.currencies.insert(currency, name);
            }
            Asset::Item(id) => {
                let item = share.items.entry(id).or_insert_with_key(|id| ItemChange {
                    id: id.parse::<u64>().map_or_else(|_| id.as_str().into(), Value::from),
                    name,
                    change: 0,
                });
                item.change = item.change.saturating_add(amount);
            }
        }
    }

    fn plot(&mut self, character: &str, gil: Option<u64>) {
        let history = (self.gil.entry(character.to_owned()))
            .or_insert_with_key(|id| GilHistory { character: id.clone(), points: Vec::new() });
        let points = &mut history.points;
        // Of all that was before the period, only the last counts.
        if self.time == self.period.since {
            points.clear();
        }
        if points.last().and_then(|(_, last)| *last) != gil {
            points.push((self.time, gil));
        }
        if points.len() > MAX_GIL_POINTS {
            *points = thinned(points);
        }
    }

    /// Without the jobs' names and states, and without what needs the player.
    pub fn finish(mut self) -> Report {
        let Period { since, until } = self.period;
        if let Watch::NobodySince(since) = self.watch
            && since < until
        {
            self.not_linked.push(Period { since, until });
        }
        let who_report = |(who, Share { totals, items }): (Who, Share)| {
            let mut items: Vec<_> = items.into_values().filter(|item| item.change != 0).collect();
            items.sort_by_key(|item| Reverse(item.change.unsigned_abs()));
            WhoReport { who, totals, items }
        };
        let job_report = |(id, totals)| JobReport { id, name: String::new(), state: None, totals };
        let warning = |gap| format!("{gap} What changed there is in no total.");
        let mut warnings: Vec<_> = self.gaps.iter().map(warning).collect();
        if self.further_gaps > 0 {
            warnings.push(format!("It has {}.", text::count(self.further_gaps, "further gap")));
        }
        if self.lines_from_the_future > 0 {
            warnings.push(
                "Part of the ledger was written while the clock was ahead, and is in no total."
                    .to_owned(),
            );
        }
        Report {
            since,
            until,
            totals: self.totals,
            currencies: self.currencies,
            by: self.by.into_iter().map(who_report).collect(),
            jobs: self.jobs.into_iter().map(job_report).collect(),
            not_linked: self.not_linked,
            gil: self.gil.into_values().filter(|history| !history.points.is_empty()).collect(),
            warnings,
            needs_you: Vec::new(),
        }
    }
}

pub(super) fn is_gil(asset: &Asset) -> bool {
    matches!(asset, Asset::Currency(currency) if currency.is_gil())
}

/// About half as many: the first point, and the last in each equal slice of their time.
fn thinned(points: &[(Timestamp, Option<u64>)]) -> Vec<(Timestamp, Option<u64>)> {
    let [first, rest @ ..] = points else { return Vec::new() };
    let offset = |time: Timestamp| time.as_millisecond() - first.0.as_millisecond();
    let span = rest.last().map_or(0, |(time, _)| offset(*time));
    let slice = span / (MAX_GIL_POINTS as i64 / 2) + 1;
    let slices = rest.chunk_by(|(one, _), (next, _)| offset(*one) / slice == offset(*next) / slice);
    std::iter::once(first).chain(slices.filter_map(<[_]>::last)).copied().collect()
}
