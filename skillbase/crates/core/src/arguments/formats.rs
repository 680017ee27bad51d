//! The forms of dates, times and UUIDs. A value's type decides what is taken; these say where and how it was missed.

use std::sync::LazyLock;

use regex_lite::Regex;

pub(super) struct Format {
    name: &'static str,
    /// How a model should write it.
    pub(super) form: &'static str,
    pattern: Option<Regex>,
}

static FORMATS: LazyLock<[Format; 8]> = LazyLock::new(|| {
    let date = r"(\d{4})-(\d\d)-(\d\d)";
    let time = r"(?:[01]\d|2[0-3]):[0-5]\d:(?:[0-5]\d|60)(?:\.\d+)?";
    let zone = r"(?:Z|[+-](?:[01]\d|2[0-3]):[0-5]\d)";
    let format = |name, form, pattern: &str| Format {
        name,
        form,
        pattern: Regex::new(&format!("^{pattern}$")).ok(),
    };
    [
        format("date", "YYYY-MM-DD", date),
        format(
            "date-time",
            "RFC 3339 with a time zone, such as 2031-03-04T05:06:07Z",
            &format!("{date}T{time}{zone}"),
        ),
        format(
            "partial-date-time",
            "YYYY-MM-DDTHH:MM:SS, with no time zone",
            &format!("{date}T{time}"),
        ),
        format(
            "zoned-date-time",
            "such as 2031-03-04T05:06:07+01:00[Europe/Paris]",
            &format!(r"{date}T{time}{zone}?\[[^\]]+\]"),
        ),
        format(
            "time",
            "HH:MM:SS with a time zone, such as 05:06:07Z",
            &format!("{time}{zone}"),
        ),
        format(
            "partial-time",
            "HH:MM:SS",
            &format!(r"(?:{time}|(?:[01]\d|2[0-3]):[0-5]\d)"),
        ),
        format(
            "duration",
            "ISO 8601, such as PT1H30M",
            r"[+-]?P(?:\d+[YMWD])*(?:T(?:[\d.]+[HMS])+)?",
        ),
        format(
            "uuid",
            "a UUID of 8-4-4-4-12 hexadecimal digits",
            "[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}",
        ),
    ]
});

/// Other formats that are not free text. Their types' own errors say enough.
const ADDRESSES: &[&str] = &["ip", "ipv4", "ipv6", "uri"];

pub(super) fn is_free_text(format: Option<&str>) -> bool {
    Format::named(format).is_none() && format.is_none_or(|name| !ADDRESSES.contains(&name))
}

pub(super) fn is_well_formed(text: &str, format: Option<&str>) -> bool {
    match Format::named(format) {
        Some(format) => format.allows(text),
        None => is_free_text(format) || !["", "null", "None"].contains(&text),
    }
}

/// Whether a type of this format may read `text`. Types take more than the well-formed, such as `24-3-1` for a date.
pub(super) fn may_be_read(text: &str, format: Option<&str>) -> bool {
    let start = text
        .trim_start()
        .trim_start_matches(['+', '-', 'T', 't'])
        .trim_start();
    match format {
        Some("uuid") => text.bytes().filter(u8::is_ascii_hexdigit).count() >= 32,
        Some("ip" | "ipv4" | "ipv6") => text.parse::<std::net::IpAddr>().is_ok(),
        Some("uri") => text.contains(':'),
        Some("duration") => text.contains(char::is_numeric),
        _ => Format::named(format).is_none() || start.starts_with(char::is_numeric),
    }
}

/// Whether a `Decimal` may read `text`. It takes `+5_000.`, and ignores whatever follows the digits that it can hold.
pub(super) fn may_be_number(text: &str) -> bool {
    let plain = text.replace(['_', '+'], "");
    let start: String = plain.chars().take(28).collect();
    start.contains(char::is_numeric)
        && start
            .trim_end_matches(['e', 'E', '-'])
            .parse::<f64>()
            .is_ok()
}

impl Format {
    pub(super) fn named(name: Option<&str>) -> Option<&'static Self> {
        let name = name?;
        FORMATS.iter().find(|format| format.name == name)
    }

    fn allows(&self, text: &str) -> bool {
        let Some(found) = self
            .pattern
            .as_ref()
            .and_then(|pattern| pattern.captures(text))
        else {
            return false;
        };
        match [1, 2, 3].map(|group| found.get(group)?.as_str().parse().ok()) {
            [Some(year), Some(month), Some(day)] => (1..=days_in(year, month)).contains(&day),
            _ => true,
        }
    }
}

fn days_in(year: u32, month: u32) -> u32 {
    let is_leap = year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400));
    match month {
        2 => 28 + u32::from(is_leap),
        4 | 6 | 9 | 11 => 30,
        1..=12 => 31,
        _ => 0,
    }
}
