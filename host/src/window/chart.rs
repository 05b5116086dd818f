//! Lays a character's gil out as a chart, so that a renderer only scales it.

use std::ops::RangeInclusive;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use xivmcp_messages::text::grouped;
use xivmcp_messages::ui::{CHART_SIZE, Chart, ChartGap, ChartPoint, ChartTick};

const MAX_TICKS: u64 = 4;
const DAY_MINUTES: i64 = 24 * 60;
const TICK_MINUTES: [i64; 11] = [1, 2, 5, 15, 30, 60, 120, 180, 360, 720, DAY_MINUTES];

/// Each of `history` holds until the next, and `None` is time that was not watched.
///
/// The chart begins with the first known amount, so that a short visit is not a sliver at the edge.
pub fn gil(
    history: &[(Timestamp, Option<u64>)],
    until: Timestamp,
    zone: &TimeZone,
) -> Option<Chart> {
    let history = &history[history.iter().position(|(_, gil)| gil.is_some())?..];
    let amounts = history.iter().filter_map(|&(_, gil)| gil);
    let (lowest, highest) = (amounts.clone().min()?, amounts.clone().max()?);
    let (scale, step) = round_scale(lowest, highest);
    let since = history[0].0;
    let x = |time: Timestamp| {
        position(time.as_millisecond(), since.as_millisecond(), until.as_millisecond())
    };
    let y = |gil| position(gil, *scale.start(), *scale.end());

    let ends = history.iter().skip(1).map(|&(time, _)| x(time)).chain([CHART_SIZE]);
    let stretches = history.iter().zip(ends).map(|(&(time, gil), end)| (x(time), end, gil));
    let mut lines = vec![Vec::new()];
    let mut gaps = Vec::new();
    for (from, to, gil) in stretches {
        match gil {
            Some(gil) => lines.last_mut()?.extend([from, to].map(|x| ChartPoint { x, y: y(gil) })),
            None => {
                lines.push(Vec::new());
                gaps.extend((from < to).then_some(ChartGap { from, to }));
            }
        }
    }
    lines.retain(|line| !line.is_empty());

    let [first, last] = [amounts.clone().next()?, amounts.clone().next_back()?].map(grouped);
    let mut text = if lowest == highest {
        format!("Gil stayed at {last}.")
    } else {
        let [lowest, highest] = [lowest, highest].map(grouped);
        format!("Gil went from {first} to {last}. Lowest {lowest}, highest {highest}.")
    };
    if !gaps.is_empty() {
        text += " Shaded time was not watched.";
    }
    let mut times = Vec::from_iter(round_times(since, until, zone));
    if times.is_empty() {
        times.push(since);
    }
    let x_ticks = times.into_iter().map(|time| ChartTick { at: x(time), text: label(time, zone) });
    let y_ticks = (0..=(scale.end() - scale.start()) / step).map(|count| {
        let gil = scale.start() + count * step;
        ChartTick { at: y(gil), text: grouped(gil) }
    });
    Some(Chart { text, lines, gaps, x_ticks: x_ticks.collect(), y_ticks: y_ticks.collect() })
}

/// Where `value` lies on an axis from `start` to `end`.
fn position<T: Into<i128>>(value: T, start: T, end: T) -> u64 {
    let [value, start, end] = [value, start, end].map(Into::into);
    let scaled = (value - start) * i128::from(CHART_SIZE) / (end - start).max(1);
    u64::try_from(scaled).unwrap_or(0).min(CHART_SIZE)
}

/// Round amounts just below and above these, and the step between its ticks.
fn round_scale(lowest: u64, highest: u64) -> (RangeInclusive<u64>, u64) {
    let mut steps = (0..19).flat_map(|power| [1, 2, 5].map(|digit| digit * 10_u64.pow(power)));
    let step = steps.find(|step| (highest - lowest) / step < MAX_TICKS).unwrap_or(u64::MAX);
    let start = lowest.saturating_sub(1) / step * step;
    (start..=(highest / step * step).saturating_add(step), step)
}

/// A few round times of the player's clock. Less than a minute may have none.
fn round_times(
    since: Timestamp,
    until: Timestamp,
    zone: &TimeZone,
) -> impl Iterator<Item = Timestamp> {
    let least_minutes = until.duration_since(since).as_mins() / MAX_TICKS as i64;
    let minutes = TICK_MINUTES.into_iter().find(|&minutes| minutes >= least_minutes);
    let step = 60 * minutes.unwrap_or((least_minutes / DAY_MINUTES + 1) * DAY_MINUTES);
    let offset = i64::from(zone.to_offset(until).seconds());
    let last = until.as_second() - (until.as_second() + offset).rem_euclid(step);
    let seconds = (since.as_second()..=last).rev().step_by(step as usize);
    seconds.filter_map(|second| Timestamp::from_second(second).ok())
}

fn label(time: Timestamp, zone: &TimeZone) -> String {
    let local = zone.to_datetime(time);
    let is_midnight = local.hour() == 0 && local.minute() == 0;
    local.strftime(if is_midnight { "%b %-d" } else { "%H:%M" }).to_string()
}

#[cfg(test)]
mod tests {
    use jiff::SignedDuration;

    use super::*;

    fn at(hour: i64) -> Timestamp {
        "2026-03-01T20:00:00Z".parse::<Timestamp>().unwrap() + SignedDuration::from_hours(hour)
    }

    fn chart(history: &[(i64, Option<u64>)]) -> Option<Chart> {
        let history: Vec<_> = history.iter().map(|&(hour, gil)| (at(hour), gil)).collect();
        gil(&history, at(8), &TimeZone::UTC)
    }

    fn labels(ticks: &[ChartTick]) -> Vec<&str> {
        ticks.iter().map(|tick| tick.text.as_str()).collect()
    }

    #[test]
    fn gil_goes_in_steps_and_time_that_was_not_watched_is_a_gap() {
        let history = [(-3, None), (0, Some(900)), (2, Some(300)), (4, None), (6, Some(500))];
        let chart = chart(&history).unwrap();
        let corners =
            |line: &Vec<ChartPoint>| line.iter().map(|point| (point.x, point.y)).collect();
        let lines: Vec<Vec<_>> = chart.lines.iter().map(corners).collect();
        assert_eq!(lines[0], [(0, 875), (250, 875), (250, 125), (500, 125)]);
        assert_eq!(lines[1..], [[(750, 375), (1000, 375)]]);
        assert_eq!(chart.gaps, [ChartGap { from: 500, to: 750 }]);
        assert_eq!(labels(&chart.y_ticks), ["200", "400", "600", "800", "1,000"]);
        assert_eq!(labels(&chart.x_ticks), ["04:00", "02:00", "Mar 2", "22:00", "20:00"]);
        assert!(chart.text.starts_with("Gil went from 900 to 500. Lowest 300, highest 900."));
    }

    #[test]
    fn the_first_minute_has_a_time_too() {
        let [since, until] = [10, 40].map(|second| at(0) + SignedDuration::from_secs(second));
        let chart = gil(&[(since, Some(5))], until, &TimeZone::UTC).unwrap();
        assert_eq!(labels(&chart.x_ticks), ["20:00"]);
    }

    #[test]
    fn any_amounts_stay_within_the_chart_and_none_make_no_chart() {
        for (first, second) in [(0, 0), (7, 7), (0, u64::MAX), (u64::MAX, u64::MAX)] {
            let chart = chart(&[(8, Some(first)), (9, Some(second))]).unwrap();
            assert!(chart.lines.concat().iter().all(|point| point.x.max(point.y) <= CHART_SIZE));
            assert!((1..=7).contains(&chart.y_ticks.len()), "{:?}", chart.y_ticks);
        }
        assert_eq!(chart(&[(0, None)]), None);
    }
}
