//! Changes the calendar without double bookings or lost edits.
//!
//! CalDAV can make a write depend on one object, and not on a time being free. So each write that takes up time is
//! checked again afterwards, and is undone if another got there in between.

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use reqwest::Url;
use serde_json::json;
use skillbase::ToolError;
use tokio::sync::Mutex;

use super::agenda::{Agenda, Entry, changed, digest};
use super::caldav::Collection;
use super::clock::written;
use super::edits::{self, Booking};
use super::occurrences::{Period, Series, overlaps};

/// How often one booking can be made anew after its event was moved away.
const MAX_REBOOKINGS: usize = 20;

pub(super) struct Diary {
    pub(super) collection: Collection,
    pub(super) home: TimeZone,
    /// One replica's writes take turns, so that they need not undo each other.
    pub(super) turn: Mutex<()>,
}

impl Diary {
    pub(super) async fn agenda(&self, period: &Period) -> Result<Agenda, ToolError> {
        Agenda::read(&self.collection, period, &self.home).await
    }

    pub(super) async fn find(&self, id: &str) -> Result<Entry, ToolError> {
        Agenda::find(&self.collection, id, &self.home).await
    }

    /// The booked event, and whether it is new. Its UID is made from the booking, so the server takes it only once.
    pub(super) async fn book(
        &self,
        booking: &Booking<'_>,
        caller: &str,
    ) -> Result<(Entry, bool), ToolError> {
        let (start, zone) = (booking.start.timestamp(), booking.start.time_zone());
        let same = json!([
            caller,
            booking.title.to_lowercase(),
            start.as_second(),
            booking.end.timestamp().as_second(),
            booking.rule
        ]);
        let stem = digest(&same, 16);
        let planned = Series {
            calendar: &booking.calendar(&stem),
            home: &self.home,
        }
        .within(&(start..Timestamp::MAX));
        let slots: Vec<Period> = planned
            .map_err(ToolError::internal)?
            .into_iter()
            .map(|one| one.period)
            .collect();

        let _turn = self.turn.lock().await;
        for attempt in 0..MAX_REBOOKINGS {
            let mut agenda = self.agenda(&extent(&slots)).await?;
            let is_same = |entry: &Entry| {
                entry.event().text("UID").starts_with(&stem)
                    && slots.first() == Some(&entry.occurrence.period)
            };
            if let Some(place) = agenda.entries.iter().position(is_same) {
                return Ok((agenda.entries.swap_remove(place), false));
            }
            refuse_overlap(agenda.busy()?, &slots, zone)?;
            let uid = format!("{stem}-{attempt}");
            let url = self.collection.url_of(&uid)?;
            if self
                .collection
                .put(&url, None, booking.calendar(&uid).to_string())
                .await?
            {
                return Ok((self.confirm(&url, &slots, true, None).await?, true));
            }
        }
        Err(ToolError::new(
            "The calendar did not take that booking. Try another title.",
        ))
    }

    pub(super) async fn reschedule(
        &self,
        entry: &Entry,
        to: Period,
        zone: &TimeZone,
    ) -> Result<Entry, ToolError> {
        let (object, slots) = (&entry.object, [to]);
        let _turn = self.turn.lock().await;
        if entry.is_busy() {
            let is_itself = |other: &Entry| {
                other.object.url == object.url
                    && other.occurrence.planned_start == entry.occurrence.planned_start
            };
            refuse_overlap(
                self.agenda(&slots[0])
                    .await?
                    .busy()?
                    .filter(|other| !is_itself(other)),
                &slots,
                zone,
            )?;
        }
        let moved = edits::moved(entry, &slots[0], &self.home);
        if !self
            .collection
            .put(&object.url, Some(&object.etag), moved.to_string())
            .await?
        {
            return Err(changed());
        }
        self.confirm(
            &object.url,
            &slots,
            entry.is_busy(),
            Some(entry.calendar.to_string()),
        )
        .await
    }

    pub(super) async fn cancel(&self, entry: &Entry, whole_series: bool) -> Result<(), ToolError> {
        let (url, etag) = (&entry.object.url, &entry.object.etag);
        let is_done = match edits::without(entry, &self.home).filter(|_| !whole_series) {
            Some(rest) => {
                self.collection
                    .put(url, Some(etag), rest.to_string())
                    .await?
            }
            None => self.delete(entry).await?,
        };
        is_done.then_some(()).ok_or_else(changed)
    }

    async fn delete(&self, entry: &Entry) -> Result<bool, ToolError> {
        self.collection
            .delete(&entry.object, edits::cancelled(entry).to_string())
            .await
    }

    /// Reads back what was written to `url`. If it must be alone and is not, the object goes back to what it was `before`.
    async fn confirm(
        &self,
        url: &Url,
        slots: &[Period],
        must_be_alone: bool,
        before: Option<String>,
    ) -> Result<Entry, ToolError> {
        let unsure = |error: ToolError| {
            let told = ToolError::new(
                "The change was made, but it could not be checked for overlaps. List the events to see it.",
            );
            told.with_detail(error.detail().unwrap_or("the calendar changed meanwhile"))
        };
        let agenda = self.agenda(&extent(slots)).await.map_err(unsure)?;
        // A server may spell the same path otherwise, as `%40` for `@`.
        let is_ours = |entry: &Entry| {
            entry.object.url.path().rsplit('/').next() == url.path().rsplit('/').next()
        };
        let (ours, others): (Vec<Entry>, Vec<Entry>) =
            agenda.entries.into_iter().partition(is_ours);
        let written = ours
            .into_iter()
            .find(|entry| slots.contains(&entry.occurrence.period))
            .ok_or_else(|| unsure(changed()))?;
        if !must_be_alone
            || first_overlap(others.iter().filter(|other| other.is_busy()), slots).is_none()
        {
            return Ok(written);
        }
        let etag = &written.object.etag;
        let is_undone = match before {
            Some(text) => self.collection.put(url, Some(etag), text).await,
            None => self.delete(&written).await,
        };
        Err(match is_undone {
            Ok(true) => ToolError::new(
                "Another event took that time at the same moment, so nothing was changed. Look for free time again.",
            ),
            Ok(false) | Err(_) => ToolError::new(
                "The change was made, but another event took that time at the same moment. List the events to see both.",
            ),
        })
    }
}

/// The period from the start of the first slot to just past the end of the last, so that a slot of no length is within it.
fn extent(slots: &[Period]) -> Period {
    let start = slots
        .iter()
        .map(|slot| slot.start)
        .min()
        .unwrap_or_default();
    let end = slots.iter().map(|slot| slot.end).max().unwrap_or_default();
    start..end.checked_add(SignedDuration::from_secs(1)).unwrap_or(end)
}

fn first_overlap<'a>(
    mut busy: impl Iterator<Item = &'a Entry>,
    slots: &[Period],
) -> Option<&'a Period> {
    busy.find(|entry| {
        slots
            .iter()
            .any(|slot| overlaps(&entry.occurrence.period, slot))
    })
    .map(|entry| &entry.occurrence.period)
}

/// The other event is not named, since an agent may offer booking to people who may not list events.
fn refuse_overlap<'a>(
    busy: impl Iterator<Item = &'a Entry>,
    slots: &[Period],
    zone: &TimeZone,
) -> Result<(), ToolError> {
    first_overlap(busy, slots).map_or(Ok(()), |taken| {
        let (start, end) = (written(taken.start, zone), written(taken.end, zone));
        Err(ToolError::new(format!("That overlaps an event from {start} to {end}, so nothing was changed. Look for free time.")))
    })
}
