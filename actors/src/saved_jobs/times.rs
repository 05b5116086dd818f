//! When a schedule is due.

use jiff::civil::{Time, Weekday, time};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use xivmcp_messages::saved_job::Schedule;

const DAILY_RESET: Time = time(15, 0, 0, 0);
const WEEKLY_RESET: (Weekday, Time) = (Weekday::Tuesday, time(8, 0, 0, 0));

/// The first time later than `after`, for a schedule that was set at `since`.
pub(super) fn next(
    schedule: Schedule,
    since: Timestamp,
    after: Timestamp,
    local: &TimeZone,
) -> Option<Timestamp> {
    let (zone, weekday, time) = match schedule {
        Schedule::Every { minutes } => {
            let period = i64::from(minutes.get()) * 60;
            // Also before `since`, so that it goes on when the clock is set back.
            let periods = (after.as_second() - since.as_second()).div_euclid(period) + 1;
            let start = Timestamp::from_second(since.as_second()).ok()?;
            return start.checked_add(SignedDuration::from_secs(periods * period)).ok();
        }
        Schedule::Daily { time } => (local.clone(), None, time),
        Schedule::DailyReset => (TimeZone::UTC, None, DAILY_RESET),
        Schedule::WeeklyReset => (TimeZone::UTC, Some(WEEKLY_RESET.0), WEEKLY_RESET.1),
    };
    let days = zone.to_datetime(after).date().series(jiff::Span::new().days(1)).take(8);
    // A time that daylight saving skips comes an hour later, and one that it repeats comes once.
    days.filter(|day| weekday.is_none_or(|weekday| day.weekday() == weekday))
        .filter_map(|day| zone.to_timestamp(day.to_datetime(time)).ok())
        .find(|due| *due > after)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_schedule_is_next_due_at_its_time() {
        let berlin = TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3").unwrap();
        let at = |text: &str| format!("2030-{text}Z").parse::<Timestamp>().unwrap();
        let every = Schedule::Every { minutes: 45.try_into().unwrap() };
        let daily = Schedule::Daily { time: time(2, 30, 0, 0) };
        let table = [
            (every, "01-01T10:00", "01-01T10:45"),
            (every, "01-01T11:30", "01-01T12:15"),
            (every, "01-01T08:40", "01-01T09:15"),
            (daily, "01-01T01:29", "01-01T01:30"),
            (daily, "01-01T01:30", "01-02T01:30"),
            (daily, "03-30T12:00", "03-31T01:30"),
            (daily, "10-26T12:00", "10-27T00:30"),
            (daily, "10-27T00:30", "10-28T01:30"),
            (Schedule::DailyReset, "07-01T14:59", "07-01T15:00"),
            (Schedule::DailyReset, "07-01T23:00", "07-02T15:00"),
            (Schedule::WeeklyReset, "01-01T07:00", "01-01T08:00"),
            (Schedule::WeeklyReset, "01-01T08:00", "01-08T08:00"),
        ];
        for (schedule, after, expected) in table {
            let due = next(schedule, at("01-01T10:00"), at(after), &berlin);
            assert_eq!(due, Some(at(expected)), "{schedule} after {after}");
        }
    }
}
