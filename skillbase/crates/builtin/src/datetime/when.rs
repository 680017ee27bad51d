//! Dates and times as a model writes them.

use jiff::civil::{Date, DateTime, Time};
use jiff::fmt::temporal::Pieces;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};
use skillbase::ToolError;

pub(super) enum When {
    Day(Date),
    /// A time on a clock whose zone is not said.
    Local(DateTime),
    /// A time with its offset, as in RFC 3339.
    Exact(ZonedDateTime),
}

impl When {
    /// Reads `text`, in which the present day is that of `zone`.
    pub(super) fn read(text: &str, zone: &TimeZone) -> Result<Self, ToolError> {
        let (text, now) = (
            text.trim(),
            Timestamp::now().to_zoned_datetime(zone.clone()),
        );
        let of_today = || {
            let is_time =
                text.contains(':') && text.chars().all(|c| c.is_ascii_digit() || c == ':');
            let padded = if text.find(':') == Some(1) {
                format!("0{text}")
            } else {
                text.to_owned()
            };
            Some(Self::Local(now.date().to_datetime(
                padded.parse::<Time>().ok().filter(|_| is_time)?,
            )))
        };
        let when = match text.to_lowercase().as_str() {
            "today" => Some(Self::Day(now.date())),
            "now" => Some(Self::Exact(now.clone())),
            _ => Self::of_date(text).or_else(of_today),
        };
        when.ok_or_else(|| {
            ToolError::new("Write the time as 2027-03-14T09:30 or 09:30, on a 24-hour clock, and a date as 2027-03-14. It must be one that exists.")
        })
    }

    fn of_date(text: &str) -> Option<Self> {
        let pieces = Pieces::parse(text).ok()?;
        if pieces.time_zone_annotation().is_some() {
            return text.parse().ok().map(Self::Exact);
        }
        let Some(time) = pieces.time() else {
            return Some(Self::Day(pieces.date()));
        };
        let local = pieces.date().to_datetime(time);
        match pieces.to_numeric_offset() {
            Some(offset) => TimeZone::fixed(offset)
                .to_zoned_datetime(local)
                .ok()
                .map(Self::Exact),
            None => Some(Self::Local(local)),
        }
    }

    /// The one moment that it is, in `zone` unless it has an offset.
    pub(super) fn moment(self, zone: &TimeZone) -> Result<ZonedDateTime, ToolError> {
        match self {
            Self::Day(_) => Err(ToolError::new("One of those is a date and the other a time. Give two dates or two times.")),
            Self::Exact(moment) => Ok(moment),
            Self::Local(local) => zone.to_ambiguous_zoned_datetime(local).unambiguous().map_err(|_| {
                ToolError::new(format!("The clocks change at {local}, so that time comes twice or never. Give it with its offset."))
            }),
        }
    }
}
