//! Clocks, time zones and arithmetic on dates.

mod when;

use jiff::civil::Date;
use jiff::tz::{AmbiguousOffset, TimeZone};
use jiff::{Span, Timestamp, ZonedDateTime};
use skillbase::prelude::*;

use self::when::When;
use super::zones::{zone, zone_at};

#[derive(Config)]
struct Settings {
    /// The IANA time zone for calls that name none.
    #[config(default = "UTC")]
    timezone: String,
}

struct Clock {
    home: TimeZone,
}

/// Tells the time and the date anywhere, converts between time zones, and counts and adds days.
#[skill(name = "datetime")]
impl Clock {
    #[setup]
    fn new(settings: Settings) -> Result<Self, ToolError> {
        Ok(Self {
            home: zone(&settings.timezone)?,
        })
    }

    /// The time now.
    #[tool(read_only)]
    fn get_current_time(
        &self,
        /// An IANA time zone, such as Europe/Paris.
        timezone: Option<&str>,
    ) -> Result<String, ToolError> {
        Ok(in_words(&self.now(timezone)?))
    }

    /// Today's date.
    #[tool(read_only)]
    fn get_current_date(
        &self,
        /// An IANA time zone, such as Europe/Paris.
        timezone: Option<&str>,
    ) -> Result<String, ToolError> {
        Ok(self
            .now(timezone)?
            .strftime("%A, %Y-%m-%d in %Q")
            .to_string())
    }

    /// What a time in one zone is in another.
    #[tool(read_only)]
    fn convert_time(
        /// The time, as 2027-03-14T09:30, as 09:30 for today, or with an offset such as Z or +02:00.
        #[param(max_len = 80)]
        time: &str,
        /// The IANA time zone that it is in, unless it has an offset.
        from_timezone: Option<&str>,
        /// The IANA time zone to convert it to.
        to_timezone: &str,
    ) -> Result<String, ToolError> {
        let from_timezone = from_timezone.filter(|name| !name.trim().is_empty());
        let from = from_timezone.map(zone).transpose()?;
        let (local, from, from_timezone) = match (
            When::read(time, from.as_ref().unwrap_or(&TimeZone::UTC))?,
            from,
            from_timezone,
        ) {
            (When::Local(local), Some(from), Some(name)) => (local, from, name),
            (When::Exact(moment), from, _) => {
                if from.is_some_and(|from| from.to_offset(moment.timestamp()) != moment.offset()) {
                    return Err(ToolError::new(
                        "The time's offset is not that of `from_timezone` then. Give the time with no offset, or leave `from_timezone` out.",
                    ));
                }
                return Ok(in_words(
                    &moment.with_time_zone(zone_at(to_timezone, moment.timestamp())?),
                ));
            }
            (When::Local(_), ..) => {
                return Err(ToolError::new(
                    "The time has no offset. Give `from_timezone`.",
                ));
            }
            (When::Day(_), ..) => {
                return Err(ToolError::new(
                    "That is only a date. Add the time, as in 2027-03-14T09:30.",
                ));
            }
        };
        let about = from.to_timestamp(local).map_err(ToolError::new)?;
        let (from, to) = (zone_at(from_timezone, about)?, zone_at(to_timezone, about)?);
        let candidates = from.to_ambiguous_zoned_datetime(local);
        let converted =
            |moment: ZonedDateTime| in_words(&moment.timestamp().to_zoned_datetime(to.clone()));
        match candidates.offset() {
            AmbiguousOffset::Unambiguous { .. } => {
                Ok(converted(candidates.unambiguous().map_err(ToolError::new)?))
            }
            AmbiguousOffset::Gap { .. } => Err(ToolError::new(format!(
                "{local} does not exist in {from_timezone}: the clocks go forward then."
            ))),
            AmbiguousOffset::Fold { .. } => {
                let (first, second) = (
                    converted(candidates.clone().earlier()?),
                    converted(candidates.later()?),
                );
                Ok(format!(
                    "That time comes twice, as the clocks go back. The first is {first}, and the second is {second}."
                ))
            }
        }
    }

    /// How many days there are from one date to another, or how long from one time to another.
    #[tool(read_only)]
    fn days_between(
        &self,
        /// A date such as 2027-03-14, `today`, or a time such as 09:30 or 2027-03-14T09:30.
        #[param(max_len = 80)]
        from: &str,
        /// The later date or time.
        #[param(max_len = 80)]
        to: &str,
        /// The IANA time zone of `today`, and of times that have no offset.
        timezone: Option<&str>,
    ) -> Result<String, ToolError> {
        let now = self.now(timezone)?;
        let zone = now.time_zone();
        let has_date = |text: &str| text.contains('-');
        if from.contains(':') && to.contains(':') && has_date(from) != has_date(to) {
            return Err(ToolError::new(
                "Only one of those times has a date. Give both with their dates, or neither.",
            ));
        }
        let (from, to) = (When::read(from, zone)?, When::read(to, zone)?);
        if let (When::Day(from), When::Day(to)) = (&from, &to) {
            let days = counted(from.until(*to)?.get_days().into(), "day");
            return Ok(format!(
                "{days}, from {} to {}, with only one of those two counted.",
                day_in_words(*from),
                day_in_words(*to)
            ));
        }
        let (from, to) = (from.moment(zone)?, to.moment(zone)?);
        let seconds = from.duration_until(&to).as_secs();
        let parts = [
            (seconds / 86_400, "day"),
            (seconds / 3600 % 24, "hour"),
            (seconds / 60 % 60, "minute"),
            (seconds % 60, "second"),
        ];
        let mut length = Vec::from_iter(
            parts
                .into_iter()
                .filter(|(count, _)| *count != 0)
                .map(|(count, unit)| counted(count.abs(), unit)),
        );
        length.extend(length.is_empty().then(|| counted(0, "second")));
        let sign = if seconds < 0 { "Minus " } else { "" };
        Ok(format!(
            "{sign}{}, from {} to {}.",
            length.join(" "),
            in_words(&from),
            in_words(&to)
        ))
    }

    /// The date that is some years, months, weeks and days after another. A negative number goes back.
    #[tool(read_only)]
    fn add_to_date(
        &self,
        /// A date such as 2027-03-14, or `today`. A time such as 2027-03-14T09:30 keeps its hour on the clock.
        #[param(max_len = 80)]
        date: &str,
        /// Years to add.
        #[param(default = 0)]
        years: i16,
        /// Months to add.
        #[param(default = 0)]
        months: i32,
        /// Weeks to add.
        #[param(default = 0)]
        weeks: i32,
        /// Days to add, after the years and the months.
        #[param(default = 0)]
        days: i32,
        /// The IANA time zone of `today`, and of a time that has no offset.
        timezone: Option<&str>,
    ) -> Result<String, ToolError> {
        let zone = self.now(timezone)?.time_zone().clone();
        let when = When::read(date, &zone)?;
        let (start, time) = match &when {
            When::Day(date) => (*date, String::new()),
            When::Local(local) => (local.date(), local.strftime(" at %H:%M:%S").to_string()),
            When::Exact(moment) => (
                moment.date(),
                moment
                    .strftime(" at %H:%M:%S on the same clock")
                    .to_string(),
            ),
        };
        let (months, days) = (
            12 * i64::from(years) + i64::from(months),
            7 * i64::from(weeks) + i64::from(days),
        );
        let add = || {
            let in_month = start.checked_add(Span::new().try_months(months)?)?;
            Ok::<_, jiff::Error>((in_month, in_month.checked_add(Span::new().try_days(days)?)?))
        };
        let (in_month, end) = add().map_err(|_| {
            ToolError::new("That date would be past the year 9999, or as far back.")
        })?;
        if let When::Local(local) = when
            && let local = end.to_datetime(local.time())
            && let AmbiguousOffset::Gap { .. } = zone.to_ambiguous_zoned_datetime(local).offset()
        {
            return Err(ToolError::new(format!(
                "That would be {local}, which does not exist: the clocks go forward then."
            )));
        }
        let note = if in_month.day() == start.day() {
            String::new()
        } else {
            format!(
                " {} has no day {}, so its last day was taken.",
                in_month.strftime("%B %Y"),
                start.day()
            )
        };
        Ok(format!("{}{time}.{note}", day_in_words(end)))
    }

    fn now(&self, timezone: Option<&str>) -> Result<ZonedDateTime, ToolError> {
        let asked = timezone
            .filter(|name| !name.trim().is_empty())
            .map(|name| zone_at(name, Timestamp::now()))
            .transpose()?;
        Ok(Timestamp::now().to_zoned_datetime(asked.unwrap_or_else(|| self.home.clone())))
    }
}

fn counted(count: i64, unit: &str) -> String {
    format!("{count} {unit}{}", if count.abs() == 1 { "" } else { "s" })
}

fn day_in_words(date: Date) -> String {
    date.strftime("%A, %Y-%m-%d").to_string()
}

fn in_words(moment: &ZonedDateTime) -> String {
    moment
        .strftime("%H:%M:%S on %A, %Y-%m-%d in %Q (UTC%:z)")
        .to_string()
}
