//! What the tools return.

use jiff::tz::TimeZone;
use schemars::JsonSchema;
use serde::Serialize;

use super::super::fetch::brief;
use super::agenda::Entry;
use super::clock;
use super::occurrences::Period;

/// The most events or free stretches in one result.
const MAX_LISTED: usize = 100;

#[derive(Serialize, JsonSchema)]
pub(super) struct Event {
    /// It holds until the event, or its series, is changed.
    id: String,
    title: String,
    #[serde(flatten)]
    pub(super) time: Stretch,
    /// Whether it is one of a series.
    repeats: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    location: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<String>,
}

/// Two times, or the first and the last date of an all-day event.
#[derive(Serialize, JsonSchema)]
pub(super) struct Stretch {
    weekday: String,
    pub(super) start: String,
    end: String,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Listing<T> {
    found: Vec<T>,
    /// What the list leaves out.
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Booked {
    pub(super) event: Event,
    /// Whether the same booking had been made before, so that nothing was added.
    pub(super) was_already_booked: bool,
}

impl Event {
    pub(super) fn of(entry: &Entry, zone: &TimeZone, home: &TimeZone) -> Self {
        let text =
            |name| Some(brief(&entry.event().text(name), 500)).filter(|text| !text.is_empty());
        let period = &entry.occurrence.period;
        Self {
            id: entry.id(),
            title: entry.title(),
            time: if entry.occurrence.is_all_day {
                Stretch::of_days(period, home)
            } else {
                Stretch::between(period, zone)
            },
            repeats: entry.occurrence.planned_start.is_some(),
            location: text("LOCATION"),
            description: text("DESCRIPTION"),
        }
    }
}

impl Stretch {
    pub(super) fn between(period: &Period, zone: &TimeZone) -> Self {
        Self {
            weekday: zone.to_datetime(period.start).strftime("%A").to_string(),
            start: clock::written(period.start, zone),
            end: clock::written(period.end, zone),
        }
    }

    fn of_days(period: &Period, home: &TimeZone) -> Self {
        let (first, after) = (
            home.to_datetime(period.start).date(),
            home.to_datetime(period.end).date(),
        );
        Self {
            start: first.to_string(),
            end: after.yesterday().unwrap_or(after).max(first).to_string(),
            ..Self::between(period, home)
        }
    }
}

impl<T> Listing<T> {
    pub(super) fn of(
        all: impl ExactSizeIterator<Item = T>,
        notes: impl IntoIterator<Item = String>,
    ) -> Self {
        let more = all.len().checked_sub(MAX_LISTED).filter(|more| *more > 0);
        let more =
            more.map(|more| format!("There are {more} more. Ask for a later or a shorter period."));
        let notes = Vec::from_iter(more.into_iter().chain(notes));
        Self {
            found: all.take(MAX_LISTED).collect(),
            note: (!notes.is_empty()).then(|| notes.join(" ")),
        }
    }
}
