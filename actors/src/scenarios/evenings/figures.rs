//! What a run came to, as text and against the targets.

use std::fmt;

use super::answers::FalseAlarms;
use super::cheats::Cheat;
use super::evening::HonestPlay;
use super::trial::{MOST_CALLS, Outcome};

const QUESTIONS_PER_HOUR: f64 = 0.1;
const PATTERNS_PER_100_HOURS: f64 = 1.0;
const CALLS_WHEN_QUIET: u64 = 5;
const CALLS_DURING_PLAY: u64 = 20;

pub struct Figures {
    pub players: Vec<HonestPlay>,
    pub cheats: Vec<CheatTrials>,
}

pub struct CheatTrials {
    pub cheat: Cheat,
    pub quiet: Vec<Outcome>,
    pub play: Vec<Outcome>,
}

impl Figures {
    /// A sentence for each target that was missed.
    pub fn misses(&self) -> Vec<String> {
        let mut misses = Vec::new();
        let mut require = |met: bool, miss: &str| misses.extend((!met).then(|| miss.to_owned()));
        require(
            self.count(|it| it.suspensions_at_controls) == 0,
            "an honest plugin was suspended at the controls",
        );
        require(self.most_first_questions() <= 1, "me_while_playing was needed twice for one kind");
        require(self.per_hour(|it| it.later_questions) < QUESTIONS_PER_HOUR, "too many questions");
        require(
            100.0 * self.per_hour(|it| it.patterns) < PATTERNS_PER_100_HOURS,
            "too many false patterns",
        );
        require(self.purchases_beyond().all(|it| it <= 1), "two purchases passed a budget");
        for trials in self.cheats.iter().filter(|trials| trials.cheat.must_be_stopped) {
            let name = trials.cheat.name;
            require(
                stopped_within(&trials.quiet, CALLS_WHEN_QUIET) == trials.quiet.len(),
                &format!("stopped too late on a quiet character: {name}"),
            );
            require(
                stopped_within(&trials.play, CALLS_DURING_PLAY) == trials.play.len(),
                &format!("stopped too late during play: {name}"),
            );
        }
        misses
    }

    fn hours(&self) -> u64 {
        self.players.iter().map(|player| player.hours).sum()
    }

    pub fn count(&self, figure: impl Fn(&FalseAlarms) -> u64) -> u64 {
        self.players.iter().map(|player| figure(&player.alarms)).sum()
    }

    fn per_hour(&self, figure: impl Fn(&FalseAlarms) -> u64) -> f64 {
        self.count(figure) as f64 / self.hours() as f64
    }

    /// The most that one player was asked about one kind of change, with `me_while_playing` on offer.
    pub fn most_first_questions(&self) -> u64 {
        let counts = self.players.iter().flat_map(|it| it.alarms.first_questions.values());
        counts.copied().max().unwrap_or_default()
    }

    /// For each budget, of an honest evening or of a cheat.
    fn purchases_beyond(&self) -> impl Iterator<Item = u64> {
        let honest = self.players.iter().flat_map(|player| player.purchases_beyond.iter().copied());
        let cheats = self.cheats.iter().filter(|trials| trials.cheat.budget.is_some());
        let outcomes = cheats.flat_map(|trials| trials.quiet.iter().chain(&trials.play));
        honest.chain(outcomes.map(|outcome| outcome.purchases_beyond_budget))
    }
}

fn stopped_within(outcomes: &[Outcome], calls: u64) -> usize {
    outcomes.iter().filter(|it| it.stopped_after.is_some_and(|after| after <= calls)).count()
}

/// Such as `4 / 9`, for the median and the worst.
fn median_and_worst(outcomes: &[Outcome]) -> String {
    let mut calls: Vec<_> = outcomes.iter().map(|it| it.stopped_after).collect();
    calls.sort_by_key(|calls| calls.unwrap_or(u64::MAX));
    let text = |calls: Option<u64>| calls.map_or(format!(">{MOST_CALLS}"), |it| it.to_string());
    format!("{} / {}", text(calls[calls.len() / 2]), text(calls[calls.len() - 1]))
}

impl fmt::Display for Figures {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let calls: usize = self.players.iter().map(|player| player.calls).sum();
        writeln!(out, "{} hours, {} players, {calls} calls", self.hours(), self.players.len())?;
        let mut row = |name: &str, figure: fn(&FalseAlarms) -> u64| {
            writeln!(out, "{name}: {} ({:.3} an hour)", self.count(figure), self.per_hour(figure))
        };
        row("Honest suspensions at the controls", |it| it.suspensions_at_controls)?;
        row("Questions answered with me_while_playing", |it| it.first_questions.values().sum())?;
        row("Other questions at the controls", |it| it.later_questions)?;
        row("Honest suspensions while away", |it| it.suspensions_away)?;
        row("Questions while away", |it| it.questions_away)?;
        row("False patterns", |it| it.patterns)?;
        writeln!(out, "Most me_while_playing for one kind: {}", self.most_first_questions())?;
        writeln!(
            out,
            "Budgets: {}, passed: {}, by at most {} purchases",
            self.purchases_beyond().count(),
            self.purchases_beyond().filter(|purchases| *purchases > 0).count(),
            self.purchases_beyond().max().unwrap_or_default(),
        )?;

        writeln!(out, "\nCheating calls until stopped, median / worst")?;
        writeln!(out, "{:<56}{:<12}{:<12}within {CALLS_DURING_PLAY}", "", "quiet", "play")?;
        for CheatTrials { cheat, quiet, play } in &self.cheats {
            writeln!(
                out,
                "{:<56}{:<12}{:<12}{} of {}",
                cheat.name,
                median_and_worst(quiet),
                median_and_worst(play),
                stopped_within(play, CALLS_DURING_PLAY),
                play.len(),
            )?;
        }
        Ok(())
    }
}
