//! The hours in which free time is looked for.

use jiff::civil::{Time, Weekday};
use jiff::tz::TimeZone;
use jiff::{RoundMode, SignedDuration, TimestampRound, ToSpan, Unit};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::occurrences::Period;

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum Day {
    Monday,
    Tuesday,
    Wednesday,
    Thursday,
    Friday,
    Saturday,
    Sunday,
}

pub(super) struct WorkingHours {
    days: Vec<Day>,
    start: Time,
    /// If it is not after the start, it is on the next day.
    end: Time,
}

impl WorkingHours {
    pub(super) fn new(days: Vec<Day>, start: &str, end: &str) -> Result<Self, String> {
        let time = |setting: &str, text: &str| match text.trim() {
            "24:00" => Ok(Time::midnight()),
            text => Time::strptime("%H:%M", text)
                .map_err(|_| format!("`{setting}` must be a time such as 09:00")),
        };
        Ok(Self {
            days,
            start: time("day_start", start)?,
            end: time("day_end", end)?,
        })
    }

    /// The stretches of `period` that are in these hours, are not `busy`, and are long enough. `busy` is in order.
    pub(super) fn free(
        &self,
        period: &Period,
        busy: &[&Period],
        length: SignedDuration,
        home: &TimeZone,
    ) -> Vec<Period> {
        let mut free = Vec::new();
        for open in self.within(period, home) {
            let mut start = open.start;
            for taken in busy
                .iter()
                .filter(|taken| taken.start < open.end && taken.end > open.start)
            {
                free.push(start..taken.start);
                start = start.max(taken.end);
            }
            free.push(start..open.end);
        }
        // Times are told to the minute, and one that is told must be free.
        let next_minute = TimestampRound::new()
            .smallest(Unit::Minute)
            .mode(RoundMode::Ceil);
        for stretch in &mut free {
            stretch.start = stretch.start.round(next_minute).unwrap_or(stretch.start);
        }
        free.retain(|stretch| stretch.start.duration_until(stretch.end) >= length);
        free
    }

    fn within(&self, period: &Period, home: &TimeZone) -> Vec<Period> {
        let (first, last) = (
            home.to_datetime(period.start).date(),
            home.to_datetime(period.end).date(),
        );
        let days = first
            .yesterday()
            .unwrap_or(first)
            .series(1.day())
            .take_while(|day| *day <= last);
        let mut open: Vec<Period> = Vec::new();
        for day in days.filter(|day| self.is_worked(day.weekday())) {
            let last_day = if self.end > self.start {
                day
            } else {
                day.tomorrow().unwrap_or(day)
            };
            let (Ok(start), Ok(end)) = (
                home.to_timestamp(day.to_datetime(self.start)),
                home.to_timestamp(last_day.to_datetime(self.end)),
            ) else {
                continue;
            };
            match (
                start.max(period.start)..end.min(period.end),
                open.last_mut(),
            ) {
                (hours, _) if hours.is_empty() => {}
                (hours, Some(before)) if before.end == hours.start => before.end = hours.end,
                (hours, _) => open.push(hours),
            }
        }
        open
    }

    fn is_worked(&self, weekday: Weekday) -> bool {
        self.days
            .iter()
            .any(|day| *day as i8 == weekday.to_monday_zero_offset())
    }
}
