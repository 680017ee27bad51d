//! Makes the iCalendar of a new, a moved and a cancelled event.

use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};

use super::agenda::Entry;
use super::ical::{Component, Property};
use super::occurrences::{Period, Series};
use super::times::{in_utc, like_start, on_clock, on_date, zone_definition};

/// An event that is to be booked.
pub(super) struct Booking<'a> {
    pub(super) title: &'a str,
    pub(super) location: Option<&'a str>,
    pub(super) description: Option<&'a str>,
    pub(super) start: ZonedDateTime,
    pub(super) end: ZonedDateTime,
    pub(super) rule: Option<String>,
}

impl Booking<'_> {
    pub(super) fn calendar(&self, uid: &str) -> Component {
        let mut calendar = Component::new(
            "VCALENDAR",
            [
                Property::new("VERSION", "2.0"),
                Property::new("PRODID", "-//skillbase//calendar//EN"),
            ],
        );
        let mut event = Component::new(
            "VEVENT",
            [
                Property::new("UID", uid),
                Property::new("DTSTAMP", in_utc(Timestamp::now())),
            ],
        );
        let texts = [
            ("SUMMARY", Some(self.title)),
            ("LOCATION", self.location),
            ("DESCRIPTION", self.description),
        ];
        event.properties.extend(
            texts
                .into_iter()
                .filter_map(|(name, text)| Some(Property::of_text(name, text?))),
        );
        match &self.rule {
            // A series keeps its time on the clock when daylight saving begins or ends, so it names its zone.
            Some(rule) => {
                let minutes = self.start.duration_until(&self.end).as_mins();
                let length = Property::new("DURATION", format!("PT{minutes}M"));
                event.properties.extend([
                    on_clock("DTSTART", &self.start),
                    length,
                    Property::new("RRULE", rule),
                ]);
                calendar.children.extend(zone_definition(&self.start));
            }
            None => set_period(&mut event, &(self.start.timestamp()..self.end.timestamp())),
        }
        calendar.children.push(event);
        calendar
    }
}

/// The entry's object with that one occurrence at another time.
pub(super) fn moved(entry: &Entry, to: &Period, home: &TimeZone) -> Component {
    let (mut calendar, mut event) = ((*entry.calendar).clone(), entry.event().clone());
    match (
        &entry.occurrence.planned_start,
        event.get("RECURRENCE-ID"),
        event.get("DTSTART"),
    ) {
        (Some(planned), None, Some(start)) => {
            event.set(like_start("RECURRENCE-ID", planned, start));
            event.remove(&["RRULE", "RDATE", "EXDATE", "EXRULE"]);
        }
        _ => _ = calendar.children.remove(entry.occurrence.event),
    }
    if entry.occurrence.is_all_day {
        event.set(on_date("DTSTART", home.to_datetime(to.start).date()));
        event.set(on_date("DTEND", home.to_datetime(to.end).date()));
    } else {
        set_period(&mut event, to);
    }
    event.remove(&["DURATION"]);
    mark_revised(&mut event);
    calendar.children.push(event);
    calendar
}

/// The entry's object without that one occurrence, or `None` if nothing would be left of it.
pub(super) fn without(entry: &Entry, home: &TimeZone) -> Option<Component> {
    let planned = entry.occurrence.planned_start.as_ref()?;
    let mut calendar = (*entry.calendar).clone();
    if let Some((index, master)) = (Series {
        calendar: &entry.calendar,
        home,
    })
    .master()
    {
        let exception = like_start("EXDATE", planned, master.get("DTSTART")?);
        let master = &mut calendar.children[index];
        // Some servers read only the first such line.
        let is_alike = |known: &&mut Property| {
            known.name == exception.name && known.parameters == exception.parameters
        };
        match master.properties.iter_mut().find(is_alike) {
            Some(known) => known.value = format!("{},{}", known.value, exception.value),
            None => master.properties.push(exception),
        }
        mark_revised(master);
    }
    if entry.event().get("RECURRENCE-ID").is_some() {
        calendar.children.remove(entry.occurrence.event);
    }
    Some(calendar).filter(|calendar| calendar.children.iter().any(|child| child.name == "VEVENT"))
}

/// The entry's object with each of its events marked as cancelled.
pub(super) fn cancelled(entry: &Entry) -> Component {
    let mut calendar = (*entry.calendar).clone();
    for event in calendar
        .children
        .iter_mut()
        .filter(|child| child.name == "VEVENT")
    {
        event.set(Property::new("STATUS", "CANCELLED"));
        mark_revised(event);
    }
    calendar
}

fn set_period(event: &mut Component, period: &Period) {
    event.set(Property::new("DTSTART", in_utc(period.start)));
    event.set(Property::new("DTEND", in_utc(period.end)));
}

/// Other programs take the copy with the highest sequence for the newest.
fn mark_revised(event: &mut Component) {
    let sequence = event
        .text("SEQUENCE")
        .trim()
        .parse::<u32>()
        .unwrap_or_default();
    event.set(Property::new("SEQUENCE", sequence.saturating_add(1)));
    for name in ["DTSTAMP", "LAST-MODIFIED"] {
        event.set(Property::new(name, in_utc(Timestamp::now())));
    }
}
