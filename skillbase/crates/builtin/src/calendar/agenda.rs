//! What the calendar holds for a period.

use std::sync::Arc;

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use skillbase::ToolError;

use super::super::fetch::brief;
use super::caldav::{Collection, Object};
use super::ical::Component;
use super::occurrences::{Occurrence, Period, Series};

const ID_TIME: &str = "%Y%m%dT%H%MZ";

pub(super) struct Agenda {
    /// The entries are in the order of their starts.
    pub(super) entries: Vec<Entry>,
    /// Each event that may be in the period and cannot be read, with the reason.
    pub(super) unreadable: Vec<String>,
}

/// An occurrence, with the object that it is part of.
pub(super) struct Entry {
    pub(super) object: Arc<Object>,
    pub(super) calendar: Arc<Component>,
    pub(super) occurrence: Occurrence,
}

/// The first `bytes` of a hash of `value`, in hexadecimal.
pub(super) fn digest(value: &Value, bytes: usize) -> String {
    hex::encode(&Sha256::digest(value.to_string())[..bytes])
}

impl Entry {
    pub(super) fn event(&self) -> &Component {
        &self.calendar.children[self.occurrence.event]
    }

    pub(super) fn title(&self) -> String {
        brief(&self.event().text("SUMMARY"), 300)
    }

    pub(super) fn is_busy(&self) -> bool {
        !self.occurrence.period.is_empty()
            && !self
                .event()
                .text("TRANSP")
                .eq_ignore_ascii_case("TRANSPARENT")
    }

    /// Short enough for a model to repeat. The start says where to look, and the rest holds only until the object is edited.
    pub(super) fn id(&self) -> String {
        let planned = self
            .occurrence
            .planned_start
            .as_ref()
            .map(|start| start.timestamp().as_second());
        let version = digest(
            &json!([self.object.url.path(), self.object.etag, planned]),
            5,
        );
        format!(
            "{}-{version}",
            self.occurrence.period.start.strftime(ID_TIME)
        )
    }
}

impl Agenda {
    pub(super) async fn read(
        collection: &Collection,
        period: &Period,
        home: &TimeZone,
    ) -> Result<Self, ToolError> {
        let objects = collection.objects(period).await?;
        let (period, home) = (period.clone(), home.clone());
        // Years of a daily series take too long for a thread that serves other calls.
        Ok(tokio::task::spawn_blocking(move || Self::of(objects, &period, &home)).await?)
    }

    fn of(objects: Vec<Object>, period: &Period, home: &TimeZone) -> Self {
        let mut agenda = Self {
            entries: Vec::new(),
            unreadable: Vec::new(),
        };
        for object in objects {
            let (parsed, object) = (
                Component::parse(&object.text).map(Arc::new),
                Arc::new(object),
            );
            let found = parsed.clone().and_then(|calendar| {
                Ok((
                    Series {
                        calendar: &calendar,
                        home,
                    }
                    .within(period)?,
                    calendar,
                ))
            });
            match found {
                Ok((occurrences, calendar)) => {
                    let entry = |occurrence| Entry {
                        object: object.clone(),
                        calendar: calendar.clone(),
                        occurrence,
                    };
                    agenda.entries.extend(occurrences.into_iter().map(entry));
                }
                Err(_)
                    if !object.is_matched
                        && !parsed
                            .as_ref()
                            .is_ok_and(|calendar| may_be_missed(calendar, period)) => {}
                Err(reason) => {
                    let title = parsed.ok().and_then(|calendar| {
                        Some(
                            calendar
                                .children
                                .iter()
                                .find_map(|child| child.get("SUMMARY"))?
                                .text(),
                        )
                    });
                    tracing::warn!(
                        event = object.url.path(),
                        "an event cannot be read: {reason}"
                    );
                    agenda.unreadable.push(format!(
                        "\"{}\": {reason}",
                        brief(&title.unwrap_or_default(), 60)
                    ));
                }
            }
        }
        agenda
            .entries
            .sort_by_key(|entry| (entry.occurrence.period.start, entry.occurrence.period.end));
        agenda
    }

    /// The entry with an ID from an earlier result, if its object has not changed since.
    pub(super) async fn find(
        collection: &Collection,
        id: &str,
        home: &TimeZone,
    ) -> Result<Entry, ToolError> {
        let start = id
            .trim()
            .split('-')
            .next()
            .and_then(|time| jiff::civil::DateTime::strptime(ID_TIME, time).ok());
        let start: Timestamp = start
            .and_then(|start| TimeZone::UTC.to_timestamp(start).ok())
            .ok_or_else(|| {
                ToolError::new("That is not the ID of an event. List the events to get it.")
            })?;
        let agenda = Self::read(
            collection,
            &(start..start.checked_add(SignedDuration::from_mins(1))?),
            home,
        )
        .await?;
        agenda
            .entries
            .into_iter()
            .find(|entry| entry.id() == id.trim())
            .ok_or_else(changed)
    }

    /// The entries that take up time. It is an error if an event that cannot be read may too.
    pub(super) fn busy(&self) -> Result<impl Iterator<Item = &Entry>, ToolError> {
        match self.unreadable.first() {
            Some(event) => Err(ToolError::new(format!(
                "It is not known which times are free, because of the event {event}. Its owner must mend it."
            ))),
            None => Ok(self.entries.iter().filter(|entry| entry.is_busy())),
        }
    }
}

/// Whether a series repeats so often that a server may have given up on it before `period`, and has not ended by then.
fn may_be_missed(calendar: &Component, period: &Period) -> bool {
    /// Every server works out so many occurrences.
    const FEW: u32 = 1000;

    let day_before = period
        .start
        .checked_sub(SignedDuration::from_hours(48))
        .unwrap_or(period.start)
        .strftime("%Y%m%d")
        .to_string();
    let rules = calendar
        .children
        .iter()
        .filter(|child| child.name == "VEVENT")
        .flat_map(|event| event.all("RRULE"));
    rules
        .map(|rule| rule.value.to_ascii_uppercase())
        .any(|rule| {
            let part = |name: &str| {
                rule.split(';')
                    .find_map(|part| part.trim().strip_prefix(name))
            };
            let is_frequent = !matches!(part("FREQ="), Some("WEEKLY" | "MONTHLY" | "YEARLY"));
            let has_ended = part("UNTIL=").is_some_and(|until| until < day_before.as_str());
            is_frequent
                && !has_ended
                && !part("COUNT=")
                    .is_some_and(|count| count.parse().is_ok_and(|count: u32| count <= FEW))
        })
}

pub(super) fn changed() -> ToolError {
    ToolError::new(
        "That event has been changed or removed since it was listed, so nothing was done. List the events again.",
    )
}
