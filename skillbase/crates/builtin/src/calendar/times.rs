//! Times and time zones as iCalendar writes them.

use std::collections::BTreeMap;

use jiff::civil::{Date, DateTime, Time};
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Timestamp, ZonedDateTime};

use super::ical::{Component, Property};

const DATE: &str = "%Y%m%d";
const LOCAL: &str = "%Y%m%dT%H%M%S";
/// An event with no end is written to end in 9999, which leaves no room for arithmetic.
const LATEST: DateTime = jiff::civil::date(9000, 1, 1).at(0, 0, 0, 0);
const YEAR: SignedDuration = SignedDuration::from_hours(366 * 24);

pub(super) fn in_utc(moment: Timestamp) -> String {
    format!("{}Z", moment.strftime(LOCAL))
}

/// A time on a clock, or a whole day.
#[derive(Clone)]
pub(super) struct ClockTime {
    pub(super) local: DateTime,
    pub(super) zone: TimeZone,
    pub(super) is_date: bool,
}

impl ClockTime {
    /// A value in `zone`, unless it says that it is in UTC.
    pub(super) fn parse(value: &str, zone: &TimeZone) -> Result<Self, String> {
        let (text, zone) = value
            .trim()
            .strip_suffix('Z')
            .map_or((value.trim(), zone.clone()), |text| (text, TimeZone::UTC));
        let is_date = !text.contains('T');
        let local = if is_date {
            Date::strptime(DATE, text).map(DateTime::from)
        } else {
            DateTime::strptime(LOCAL, text)
        };
        Ok(Self {
            local: local.map_err(|_| "it has a malformed time")?.min(LATEST),
            zone,
            is_date,
        })
    }

    /// The values of a property of an event in `calendar`. Dates, and times with no zone, are taken to be in `home`.
    pub(super) fn all_of(
        property: &Property,
        calendar: &Component,
        home: &TimeZone,
    ) -> Result<Vec<Self>, String> {
        let zone = property
            .parameter("TZID")
            .map_or(Ok(home.clone()), |id| named_zone(id, calendar))?;
        property
            .value
            .split(',')
            .map(|value| Self::parse(value, if value.contains('T') { &zone } else { home }))
            .collect()
    }

    /// The start of the occurrence that this names in a series from `first`. Programs do not all write it in that one's form.
    pub(super) fn in_series(&self, first: &Self) -> Result<ZonedDateTime, String> {
        let moment = self.moment()?.with_time_zone(first.zone.clone());
        let local = match (first.is_date, self.is_date) {
            (false, false) => return Ok(moment),
            (true, false) if self.local.time() != Time::midnight() => moment.date().into(),
            _ => self.local.date().to_datetime(first.local.time()),
        };
        Self {
            local,
            ..first.clone()
        }
        .moment()
    }

    pub(super) fn moment(&self) -> Result<ZonedDateTime, String> {
        self.zone
            .to_zoned_datetime(self.local)
            .map_err(|error| error.to_string())
    }
}

/// A property that names `moment` in the form and the zone of an event's start, as one that refers to an occurrence must.
pub(super) fn like_start(name: &str, moment: &ZonedDateTime, start: &Property) -> Property {
    let value = match start.value.trim() {
        written if written.ends_with('Z') => in_utc(moment.timestamp()),
        written if written.contains('T') => moment.strftime(LOCAL).to_string(),
        _ => moment.strftime(DATE).to_string(),
    };
    Property {
        parameters: start.parameters.clone(),
        ..Property::new(name, value)
    }
}

pub(super) fn on_date(name: &str, date: Date) -> Property {
    Property {
        parameters: ";VALUE=DATE".into(),
        ..Property::new(name, date.strftime(DATE))
    }
}

/// A property with a time on the clock of its zone, or in UTC if that has no name.
pub(super) fn on_clock(name: &str, moment: &ZonedDateTime) -> Property {
    match moment.time_zone().iana_name() {
        Some(id) => Property {
            parameters: format!(";TZID={id}"),
            ..Property::new(name, moment.strftime(LOCAL))
        },
        None => Property::new(name, in_utc(moment.timestamp())),
    }
}

/// An IANA zone, or else one that the calendar defines, as Outlook's `W. Europe Standard Time`.
fn named_zone(id: &str, calendar: &Component) -> Result<TimeZone, String> {
    // Some programs put a path in front, as in `/mozilla.org/20070129_1/Europe/Paris`.
    let mut names = [id]
        .into_iter()
        .chain(id.match_indices('/').map(|(at, _)| &id[at + 1..]));
    let defined = || {
        let definition = calendar
            .children
            .iter()
            .find(|child| child.name == "VTIMEZONE" && child.text("TZID") == id)?;
        defined_zone(definition)
    };
    // A definition may give a short name such as `EST` or `GMT` daylight saving, which IANA's has not.
    let short = (!id.contains('/')).then(defined).flatten();
    short
        .or_else(|| names.find_map(|name| TimeZone::get(name).ok()))
        .or_else(defined)
        .ok_or_else(|| "its time zone is unknown".into())
}

/// A zone by its latest rules.
fn defined_zone(definition: &Component) -> Option<TimeZone> {
    let latest = |kind: &str| {
        definition
            .children
            .iter()
            .filter(|rules| rules.name == kind)
            .max_by_key(|rules| rules.text("DTSTART"))
    };
    let is_in_force = |rules: &&Component| {
        rules
            .get("RRULE")
            .is_some_and(|rule| !rule.value.contains("UNTIL"))
    };
    let standard = latest("STANDARD")?;
    let Some(daylight) = latest("DAYLIGHT").filter(is_in_force) else {
        let has_ended = latest("DAYLIGHT").is_none_or(|daylight| {
            daylight.text("DTSTART") <= standard.text("DTSTART") && daylight.get("RDATE").is_none()
        });
        return has_ended.then(|| offset_of(standard).map(TimeZone::fixed))?;
    };
    // POSIX counts offsets westwards.
    let [winter, summer] = [standard, daylight].map(|rules| offset_of(rules).map(Offset::negate));
    TimeZone::posix(&format!(
        "STD{}DST{},{},{}",
        winter?,
        summer?,
        posix_rule(daylight)?,
        posix_rule(standard)?
    ))
    .ok()
}

fn offset_of(rules: &Component) -> Option<Offset> {
    let hours_and_minutes: i32 = rules.get("TZOFFSETTO")?.value.get(..5)?.parse().ok()?;
    Offset::from_seconds(hours_and_minutes / 100 * 3600 + hours_and_minutes % 100 * 60).ok()
}

/// `BYMONTH=3;BYDAY=-1SU` from 02:00 is `M3.5.0/02:00:00`.
fn posix_rule(rules: &Component) -> Option<String> {
    let part = |name| {
        rules
            .get("RRULE")?
            .value
            .split(';')
            .find_map(|part| part.strip_prefix(name))
    };
    let day = part("BYDAY=")?;
    let (week, weekday) = day.split_at_checked(day.len().checked_sub(2)?)?;
    let weekday = ["SU", "MO", "TU", "WE", "TH", "FR", "SA"]
        .iter()
        .position(|known| *known == weekday)?;
    let week = if week == "-1" {
        "5"
    } else {
        week.trim_start_matches('+')
    };
    let time: Time = DateTime::strptime(LOCAL, &rules.get("DTSTART")?.value)
        .ok()?
        .time();
    Some(format!("M{}.{week}.{weekday}/{time}", part("BYMONTH=")?))
}

/// The definition of the zone of `start`, which must go with any event that names it.
///
/// It reaches well past any series, since some servers keep the first definition of a zone that they see.
pub(super) fn zone_definition(start: &ZonedDateTime) -> Option<Component> {
    let zone = start.time_zone();
    let first = Timestamp::now()
        .min(start.timestamp())
        .checked_sub(YEAR)
        .ok()?;
    let last = start
        .timestamp()
        .checked_add(YEAR * 30)
        .unwrap_or(Timestamp::MAX);
    let mut before = zone.to_offset(first);
    let mut onsets = BTreeMap::from([(
        (zone.to_offset_info(first).dst().is_dst(), before, before),
        vec![before.to_datetime(first)],
    )]);
    for change in zone
        .following(first)
        .take_while(|change| change.timestamp() < last)
    {
        let kind = (change.dst().is_dst(), before, change.offset());
        onsets
            .entry(kind)
            .or_default()
            .push(before.to_datetime(change.timestamp()));
        before = change.offset();
    }
    let written = |offset: Offset| {
        first
            .to_zoned_datetime(TimeZone::fixed(offset))
            .strftime("%z")
            .to_string()
    };
    let mut definition = Component::new("VTIMEZONE", [Property::new("TZID", zone.iana_name()?)]);
    for ((is_daylight, from, to), times) in onsets {
        let names = ["DTSTART"].into_iter().chain(std::iter::repeat("RDATE"));
        let times = names
            .zip(times)
            .map(|(name, time)| Property::new(name, time.strftime(LOCAL)));
        let offsets = [
            Property::new("TZOFFSETFROM", written(from)),
            Property::new("TZOFFSETTO", written(to)),
        ];
        definition.children.push(Component::new(
            if is_daylight { "DAYLIGHT" } else { "STANDARD" },
            times.chain(offsets),
        ));
    }
    Some(definition)
}
