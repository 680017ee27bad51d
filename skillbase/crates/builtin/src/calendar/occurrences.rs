//! When an event takes place, with its rules, exceptions and moved occurrences.
//!
//! A server can be asked to work this out, but not all do, and some lose exceptions or the times that have no zone.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use jiff::tz::TimeZone;
use jiff::{Span, Timestamp, ToSpan, ZonedDateTime};
use rrule::RRuleSet;

use super::ical::{Component, Property};
use super::times::{ClockTime, in_utc};

/// How often a rule may repeat before the end of the period that is asked about. A daily one takes 270 years.
const MAX_REPEATS: usize = 100_000;

pub(super) type Period = Range<Timestamp>;

/// Whether they share a moment. One that takes no time is within a period from its start.
pub(super) fn overlaps(event: &Period, period: &Period) -> bool {
    event.start < period.end && (event.end > period.start || event.start == period.start)
}

/// One time at which an event takes place.
#[derive(Clone)]
pub(super) struct Occurrence {
    pub(super) period: Period,
    pub(super) is_all_day: bool,
    /// The event that describes it, by its index among the calendar's children.
    pub(super) event: usize,
    /// When an occurrence of a series was first meant to start, on the series' own clock.
    pub(super) planned_start: Option<ZonedDateTime>,
}

/// A calendar object: one event, or one series with its changed occurrences. An error says what is wrong with it.
pub(super) struct Series<'a> {
    pub(super) calendar: &'a Component,
    /// The zone of dates, and of times that have none.
    pub(super) home: &'a TimeZone,
}

impl Series<'_> {
    /// The event that has the series' rules, and its index.
    pub(super) fn master(&self) -> Option<(usize, &Component)> {
        self.events()
            .find(|(_, event)| event.get("RECURRENCE-ID").is_none())
    }

    fn events(&self) -> impl Iterator<Item = (usize, &Component)> {
        self.calendar
            .children
            .iter()
            .enumerate()
            .filter(|(_, child)| child.name == "VEVENT")
    }

    pub(super) fn within(&self, period: &Period) -> Result<Vec<Occurrence>, String> {
        let master_start = self
            .master()
            .map(|(_, master)| self.time(master, "DTSTART"))
            .transpose()?;
        let (mut found, mut replaced) = (Vec::new(), HashSet::new());
        for (index, event) in self.events() {
            let Some(id) = event.get("RECURRENCE-ID") else {
                continue;
            };
            if id.parameter("RANGE").is_some() {
                return Err(
                    "it changes all later occurrences at once, which cannot be read".into(),
                );
            }
            let planned = match &master_start {
                Some(first) => ClockTime::all_of(id, self.calendar, &first.zone)?
                    .first()
                    .ok_or("it has no RECURRENCE-ID")?
                    .in_series(first)?,
                None => self.time(event, "RECURRENCE-ID")?.moment()?,
            };
            replaced.insert(planned.timestamp());
            found.push(self.occurrence(
                index,
                self.time(event, "DTSTART")?.moment()?,
                Some(planned),
            )?);
        }
        if let (Some((index, master)), Some(first)) = (self.master(), master_start) {
            let repeats = master.get("RRULE").or(master.get("RDATE")).is_some();
            let length = self.length(master)?;
            for start in self.starts(master, &first, period.end)? {
                let is_over = start
                    .checked_add(length)
                    .is_ok_and(|end| end.timestamp() < period.start);
                if !is_over && !replaced.contains(&start.timestamp()) {
                    found.push(self.occurrence(index, start.clone(), repeats.then_some(start))?);
                }
            }
        }
        let is_cancelled = |one: &Occurrence| {
            self.calendar.children[one.event]
                .text("STATUS")
                .eq_ignore_ascii_case("CANCELLED")
        };
        found.retain(|one| overlaps(&one.period, period) && !is_cancelled(one));
        Ok(found)
    }

    fn occurrence(
        &self,
        index: usize,
        start: ZonedDateTime,
        planned_start: Option<ZonedDateTime>,
    ) -> Result<Occurrence, String> {
        let event = &self.calendar.children[index];
        let end = start
            .checked_add(self.length(event)?)
            .map_err(|error| error.to_string())?;
        Ok(Occurrence {
            period: start.timestamp()..end.timestamp().max(start.timestamp()),
            is_all_day: self.time(event, "DTSTART")?.is_date,
            event: index,
            planned_start,
        })
    }

    fn length(&self, event: &Component) -> Result<Span, String> {
        let start = self.time(event, "DTSTART")?;
        let length = match (event.get("DTEND"), event.get("DURATION")) {
            (Some(_), _) if start.is_date => {
                let days = start
                    .local
                    .date()
                    .until(self.time(event, "DTEND")?.local.date());
                days.map(|days| days.get_days().max(1).days())
            }
            (Some(_), _) => start
                .moment()?
                .timestamp()
                .until(self.time(event, "DTEND")?.moment()?.timestamp()),
            (None, Some(duration)) => duration.value.trim().parse(),
            (None, None) => Ok(i32::from(start.is_date).days()),
        };
        length.map_err(|_| "its length is malformed".into())
    }

    /// The starts of the series before `end`, on its own clock and without its exceptions.
    fn starts(
        &self,
        master: &Component,
        first: &ClockTime,
        end: Timestamp,
    ) -> Result<Vec<ZonedDateTime>, String> {
        if master.get("EXRULE").is_some()
            || master.all("RDATE").any(|added| added.value.contains('/'))
        {
            return Err("it has an EXRULE or an RDATE of periods, which cannot be read".into());
        }
        let mut starts = vec![first.moment()?];
        for rule in master.all("RRULE") {
            starts.extend(repeats(rule, first, end)?);
        }
        for added in self.times(master, "RDATE", &first.zone)? {
            starts.push(added.moment()?.with_time_zone(first.zone.clone()));
        }
        let mut starts =
            BTreeMap::from_iter(starts.into_iter().map(|start| (start.timestamp(), start)));
        let mut days_off = HashSet::new();
        for excepted in self.times(master, "EXDATE", &first.zone)? {
            if excepted.is_date || first.is_date {
                days_off.insert(excepted.in_series(first)?.date());
            } else {
                starts.remove(&excepted.moment()?.timestamp());
            }
        }
        Ok(starts
            .into_values()
            .filter(|start| !days_off.contains(&start.date()))
            .collect())
    }

    fn times(
        &self,
        event: &Component,
        name: &str,
        zone: &TimeZone,
    ) -> Result<Vec<ClockTime>, String> {
        let lists = event
            .all(name)
            .map(|property| ClockTime::all_of(property, self.calendar, zone));
        Ok(lists.collect::<Result<Vec<_>, _>>()?.concat())
    }

    fn time(&self, event: &Component, name: &str) -> Result<ClockTime, String> {
        self.times(event, name, self.home)?
            .into_iter()
            .next()
            .ok_or_else(|| format!("it has no {name}"))
    }
}

/// A rule repeats on the clock, whatever daylight saving does. So it is run as if the clock were UTC, and each result is put back.
fn repeats(
    rule: &Property,
    first: &ClockTime,
    end: Timestamp,
) -> Result<Vec<ZonedDateTime>, String> {
    let rule = rule.value.trim().to_ascii_uppercase();
    let (until, parts): (Vec<&str>, Vec<&str>) = rule
        .split(';')
        .filter(|part| !part.is_empty())
        .partition(|part| part.starts_with("UNTIL="));
    let until = until
        .first()
        .map(|until| ClockTime::parse(&until["UNTIL=".len()..], &first.zone))
        .transpose()?;
    let is_past_until = |start: &ZonedDateTime| match &until {
        Some(until) if until.is_date => start.date() > until.local.date(),
        Some(until) => until
            .moment()
            .is_ok_and(|until| start.timestamp() > until.timestamp()),
        None => false,
    };
    let as_utc = TimeZone::UTC
        .to_timestamp(first.local)
        .map_err(|error| error.to_string())?;
    let set: RRuleSet = format!("DTSTART:{}\nRRULE:{}", in_utc(as_utc), parts.join(";"))
        .parse()
        .map_err(|_| "its rule for repeating is malformed")?;

    let on_clock = |seconds| {
        first
            .zone
            .to_zoned_datetime(TimeZone::UTC.to_datetime(Timestamp::from_second(seconds).ok()?))
            .ok()
    };
    let all = set
        .limit()
        .into_iter()
        .map_while(|repeat| on_clock(repeat.timestamp()));
    let starts: Vec<_> = all
        .take_while(|start| start.timestamp() < end && !is_past_until(start))
        .take(MAX_REPEATS + 1)
        .collect();
    if starts.len() > MAX_REPEATS {
        return Err(format!("it repeats over {MAX_REPEATS} times"));
    }
    Ok(starts)
}
