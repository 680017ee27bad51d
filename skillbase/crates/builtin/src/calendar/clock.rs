//! Times as a model writes and reads them.

use jiff::civil::{Date, DateTime};
use jiff::tz::{AmbiguousOffset, TimeZone};
use jiff::{SignedDuration, Timestamp, ZonedDateTime};
use skillbase::ToolError;

use super::occurrences::Period;

const MAX_DAYS: i64 = 400;

pub(super) fn written(moment: Timestamp, zone: &TimeZone) -> String {
    moment
        .to_zoned_datetime(zone.clone())
        .strftime("%Y-%m-%dT%H:%M%:z")
        .to_string()
}

/// A date with no time.
pub(super) fn date(text: &str) -> Option<Date> {
    Date::strptime("%Y-%m-%d", text.trim())
        .ok()
        .filter(|date| is_near(date.year()))
}

/// This leaves room for the arithmetic around any time that is taken.
fn is_near(year: i16) -> bool {
    (1900..3000).contains(&year)
}

/// A time on the clock of `zone`, or one that has its own offset.
pub(super) fn moment(text: &str, zone: &TimeZone) -> Result<ZonedDateTime, ToolError> {
    let text = text.trim();
    let malformed = || {
        ToolError::new(
            "Write a time as 2027-03-14T09:30, with a date that exists and a 24-hour clock.",
        )
    };
    let moment = match text.parse::<Timestamp>() {
        Ok(moment) => moment.to_zoned_datetime(zone.clone()),
        // A zone in brackets would be dropped without a word.
        Err(_) if !text.contains(':') || text.contains('[') => return Err(malformed()),
        Err(_) => on_clock(text.parse().map_err(|_| malformed())?, zone)?,
    };
    is_near(moment.year())
        .then(|| moment.with().second(0).subsec_nanosecond(0).build().ok())
        .flatten()
        .ok_or_else(malformed)
}

fn on_clock(local: DateTime, zone: &TimeZone) -> Result<ZonedDateTime, ToolError> {
    let candidates = zone.to_ambiguous_zoned_datetime(local);
    match candidates.offset() {
        AmbiguousOffset::Unambiguous { .. } => candidates.unambiguous().map_err(ToolError::new),
        AmbiguousOffset::Gap { .. } => Err(ToolError::new(format!(
            "{local} does not exist there: the clocks go forward then."
        ))),
        AmbiguousOffset::Fold { before, after } => Err(ToolError::new(format!(
            "{local} comes twice there, as the clocks go back. Write {local}{before} for the first, or {local}{after} for the second."
        ))),
    }
}

/// The period between two dates or times. It takes in the whole of a last date, and with no end is one day.
pub(super) fn period(from: &str, to: Option<&str>, zone: &TimeZone) -> Result<Period, ToolError> {
    let midnight = |date: Date| zone.to_timestamp(date.into());
    let start = match date(from) {
        Some(day) => midnight(day)?,
        None => moment(from, zone)?.timestamp(),
    };
    let end = match to
        .filter(|to| !to.trim().is_empty())
        .map(|to| (to, date(to)))
    {
        None => midnight(zone.to_datetime(start).date().tomorrow()?)?,
        Some((_, Some(day))) => midnight(day.tomorrow()?)?,
        Some((to, None)) => moment(to, zone)?.timestamp(),
    };
    if end <= start || start.duration_until(end) > SignedDuration::from_hours(24 * MAX_DAYS) {
        return Err(ToolError::new(format!(
            "`to` must be after `from`, and within {MAX_DAYS} days of it."
        )));
    }
    Ok(start..end)
}

/// A model that does not know the date tends to book in the year that it was trained. An hour ago counts as now.
pub(super) fn refuse_past(moment: Timestamp, zone: &TimeZone) -> Result<(), ToolError> {
    let now = Timestamp::now();
    if moment.duration_until(now) > SignedDuration::from_hours(1) {
        return Err(ToolError::new(format!(
            "That time has passed. It is now {}.",
            written(now, zone)
        )));
    }
    Ok(())
}
