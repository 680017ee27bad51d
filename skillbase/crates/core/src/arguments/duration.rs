//! Reads text such as `30s` as a `std::time::Duration`, which serde knows only as `secs` and `nanos`.

use serde_json::{Value, json};

use crate::schema::rules::Rule;

const SECOND: u128 = 1_000_000_000;
/// The spellings of each unit, and its nanoseconds.
const UNITS: [(&[&str], u128); 7] = [
    (&["ns"], 1),
    (&["us", "µs"], 1000),
    (&["ms"], 1_000_000),
    (&["s", "sec", "secs", "second", "seconds"], SECOND),
    (&["m", "min", "mins", "minute", "minutes"], 60 * SECOND),
    (&["h", "hr", "hrs", "hour", "hours"], 3600 * SECOND),
    (&["d", "day", "days"], 86_400 * SECOND),
];

pub(crate) fn is_duration(rule: &Rule) -> bool {
    let Rule::Object(object) = rule else {
        return false;
    };
    object.properties.len() == 2
        && ["secs", "nanos"]
            .iter()
            .all(|key| object.property(key).is_some())
}

/// The duration that numbers with units stand for, as in `1.5s` or `1h 30m`. A bare number could be of any unit, so it is none.
pub(super) fn read(text: &str) -> Option<Value> {
    let (mut rest, mut nanos) = (Some(text.trim()).filter(|text| !text.is_empty())?, 0_u128);
    while !rest.is_empty() {
        let (number, after) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit() && c != '.')?);
        let after = after.trim_start();
        let (unit, after) = after.split_at(
            after
                .find(|c: char| !c.is_alphabetic())
                .unwrap_or(after.len()),
        );
        let (_, scale) = UNITS.iter().find(|(names, _)| names.contains(&unit))?;
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        let scaled = format!("{whole}{fraction}")
            .parse::<u128>()
            .ok()?
            .checked_mul(*scale)?;
        let divisor = 10_u128.checked_pow(fraction.len().try_into().ok()?)?;
        nanos = nanos
            .checked_add(scaled / divisor)
            .filter(|_| scaled % divisor == 0)?;
        rest = after.trim_start();
    }
    Some(json!({ "secs": u64::try_from(nanos / SECOND).ok()?, "nanos": (nanos % SECOND) as u32 }))
}
