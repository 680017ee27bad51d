use jiff::civil::{DateTime, Time};
use jiff::tz::{AmbiguousOffset, TimeZone};
use jiff::{Timestamp, ZonedDateTime};
use skillbase::prelude::*;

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

/// Tells the time and the date anywhere, and converts between time zones.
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
        /// The local time, as 2027-03-14T09:30, or as 09:30 for today.
        #[param(max_len = 40)]
        time: &str,
        /// The IANA time zone that it is in.
        from_timezone: &str,
        /// The IANA time zone to convert it to.
        to_timezone: &str,
    ) -> Result<String, ToolError> {
        let from = zone(from_timezone)?;
        let local = local_time(time.trim(), &from)?;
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

    fn now(&self, timezone: Option<&str>) -> Result<ZonedDateTime, ToolError> {
        let asked = timezone
            .filter(|name| !name.trim().is_empty())
            .map(|name| zone_at(name, Timestamp::now()))
            .transpose()?;
        Ok(Timestamp::now().to_zoned_datetime(asked.unwrap_or_else(|| self.home.clone())))
    }
}

fn local_time(text: &str, zone: &TimeZone) -> Result<DateTime, ToolError> {
    // jiff would drop an offset that contradicts the zone, and would read a bare date as midnight.
    let is_plain = text.split_once(':').is_some_and(|(_, rest)| {
        rest.chars()
            .all(|c| c.is_ascii_digit() || c == ':' || c == '.')
    });
    let today = || {
        Some(
            Timestamp::now()
                .to_zoned_datetime(zone.clone())
                .date()
                .to_datetime(format!("{text:0>5}").parse::<Time>().ok()?),
        )
    };
    let parsed = text.parse().ok().or_else(today).filter(|_| is_plain);
    parsed.ok_or_else(|| {
        ToolError::new(
            "Write the time as 2027-03-14T09:30 or 09:30, on a 24-hour clock and with no offset.",
        )
    })
}

fn in_words(moment: &ZonedDateTime) -> String {
    moment
        .strftime("%H:%M:%S on %A, %Y-%m-%d in %Q (UTC%:z)")
        .to_string()
}
