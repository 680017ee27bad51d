//! Time zones as people and models name them.

use jiff::Timestamp;
use jiff::tz::{Offset, TimeZone};
use skillbase::ToolError;

/// Short names that stand for a fixed offset, and that people use for a place's time all the year.
const SHORT_NAMES: &[(&str, &str)] = &[("EST", "America/New_York"), ("MST", "America/Denver")];

/// Abbreviations that are no zones, since they mean several or only a part of the year, with what is likely to be meant.
const ABBREVIATIONS: &[(&str, &str)] = &[
    ("PST PDT PT", "America/Los_Angeles"),
    ("MDT MT", "America/Denver"),
    ("CST CDT CT", "America/Chicago or Asia/Shanghai"),
    ("EDT ET", "America/New_York"),
    ("BST", "Europe/London"),
    ("CEST", "Europe/Paris"),
    ("IST", "Asia/Kolkata, Europe/Dublin or Asia/Jerusalem"),
    ("JST", "Asia/Tokyo"),
    ("AEST AEDT", "Australia/Sydney"),
];

/// An IANA zone, or an offset such as `UTC+2`.
pub(super) fn zone(name: &str) -> Result<TimeZone, ToolError> {
    let name: String = name
        .trim()
        .chars()
        .take(64)
        .map(|letter| if letter == ' ' { '_' } else { letter })
        .collect();
    if let Some(offset) = offset(&name) {
        return Ok(TimeZone::fixed(offset));
    }
    TimeZone::get(&name).map_err(|_| {
        let city = format!(
            "/{}",
            name.rsplit('/').next().unwrap_or_default().to_lowercase()
        );
        // The zones under `Etc` have their signs reversed.
        let mut known = jiff::tz::db()
            .available()
            .filter(|known| !known.as_str().starts_with("Etc/"));
        let near = known.find(|known| known.as_str().to_lowercase().ends_with(&city));
        let is_named = |names: &str| {
            names
                .split(' ')
                .any(|known| known.eq_ignore_ascii_case(&name))
        };
        let meant = ABBREVIATIONS.iter().find(|(names, _)| is_named(names));
        let near = meant
            .map(|(_, zones)| (*zones).to_owned())
            .or(near.map(|near| near.to_string()));
        let fix = near.map_or(
            "Use an IANA name, such as America/New_York.".to_owned(),
            |near| format!("Did you mean {near}?"),
        );
        ToolError::new(format!("There is no time zone \"{name}\". {fix}"))
    })
}

/// As [`zone`], but a name such as `EST` is refused for a moment at which its two meanings differ.
pub(super) fn zone_at(name: &str, moment: Timestamp) -> Result<TimeZone, ToolError> {
    let named = zone(name)?;
    let Some((short, place)) = SHORT_NAMES
        .iter()
        .find(|(short, _)| short.eq_ignore_ascii_case(name.trim()))
    else {
        return Ok(named);
    };
    let fixed = named.to_offset(moment);
    if zone(place)?.to_offset(moment) == fixed {
        return Ok(named);
    }
    Err(ToolError::new(format!(
        "{short} is UTC{fixed} all the year, but {place} is on daylight time then. Use {place}, or UTC{fixed} if that is meant."
    )))
}

/// `UTC+2`, `GMT-05:30` or `+0200`.
fn offset(name: &str) -> Option<Offset> {
    let name = name.to_uppercase().replace('_', "").replace('−', "-");
    let signed = name
        .strip_prefix("UTC")
        .or(name.strip_prefix("GMT"))
        .unwrap_or(&name);
    let digits = signed.strip_prefix(['+', '-'])?;
    let (hours, minutes) = match digits.split_once(':') {
        Some(parts) => parts,
        None if digits.len() == 4 => digits.split_at_checked(2)?,
        None => (digits, "0"),
    };
    let (hours @ 0..=14, minutes @ 0..60) =
        (hours.parse::<i32>().ok()?, minutes.parse::<i32>().ok()?)
    else {
        return None;
    };
    let seconds = hours * 3600 + minutes * 60;
    Offset::from_seconds(if signed.starts_with('-') {
        -seconds
    } else {
        seconds
    })
    .ok()
}
