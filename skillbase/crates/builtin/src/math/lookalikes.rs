//! Dates, times and phone numbers, which are written with the signs of arithmetic.

use std::sync::LazyLock;

use regex_lite::{Captures, Regex};

use super::stop::Stop;

const DATE: &str = "a date. Use `days_between` or `add_to_date`, of the skill `datetime`";
const TIME: &str =
    "a time. Use `days_between`, of the skill `datetime`, or give an amount of hours and minutes";
const PHONE: &str = "a phone number, which has no value";
const MONTH: &str = "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?";

/// Each pattern, with what it finds and the tool for that. One with groups `a` and `b` needs them to be a day and a month.
static PATTERNS: LazyLock<Result<Vec<(Regex, &str)>, regex_lite::Error>> = LazyLock::new(|| {
    let (year, a, b) = (r"(?:1[5-9]|2\d)\d\d", r"(?<a>\d\d?)", r"(?<b>\d\d?)");
    let (month, mut patterns) = (r"(?:0?[1-9]|1[0-2])", Vec::new());
    for sign in ["-", "/", r"\."] {
        patterns.push((format!(r"{year}{sign}{a}{sign}{b}(?:T\d+)?"), DATE));
        patterns.push((format!(r"{a}{sign}{b}{sign}(?:{year}|\d\d)"), DATE));
    }
    patterns.extend([
        (format!(r"\d\d?(?:st|nd|rd|th)?(?: of |[ -]*)(?:{MONTH})|(?:{MONTH})\.?[ -]*\d+(?:st|nd|rd|th)?"), DATE),
        // One month alone is two numbers, but the difference of two is hardly arithmetic.
        (format!(r"{year}[-/]{month} +- +{year}[-/]{month}|{month}[-/]{year} +- +{month}[-/]{year}"), DATE),
        ("today|tomorrow|yesterday|now".to_owned(), DATE),
        // To the library of units, `pm` is a picometre and `am` an attometre.
        (r"\d+:\d\d(?::\d\d)?(?: *[ap]m)?|(?:1[0-2]|0?\d)(?:\.[0-5]\d)? *[ap]\.?m|\d\d?h[0-5]\d|noon|midnight".to_owned(), TIME),
        (r"\+\d{1,3}[- ]\d+[- ]\d[\d-]{2,}\d|(?:1-)?(?:\(\d{2,4}\) *|\d{2,4}[-.])(?:\d{2,4}[-.]\d{4}|\d{3}-\d{7})|1-\d{3}-\d{7}|0\d+(?:-\d+){2,}".to_owned(), PHONE),
    ]);
    let compile = |(pattern, kind)| {
        Ok((
            Regex::new(&format!(
                r"(?i)(?:^|[^\w.])({pattern})(?:$|[^\w.]|\.(?:$|\D))"
            ))?,
            kind,
        ))
    };
    patterns.into_iter().map(compile).collect()
});

/// Refuses an expression that has one of them in it.
pub(super) fn refuse(expression: &str) -> Result<(), Stop> {
    for (pattern, kind) in PATTERNS.as_ref().map_err(Stop::because)? {
        if let Some(found) = pattern.captures_iter(expression).find(may_be_a_date) {
            let written = &found[1];
            let is_arithmetic =
                written.contains(['-', '/']) && !written.contains(char::is_alphabetic);
            let or_else = if is_arithmetic {
                format!(
                    " If it is arithmetic, write `{}`.",
                    Vec::from_iter(
                        written
                            .replace('-', " - ")
                            .replace('/', " / ")
                            .split_whitespace()
                    )
                    .join(" ")
                )
            } else {
                String::new()
            };
            return Err(Stop::Refused(format!(
                "`{written}` looks like {kind}.{or_else}"
            )));
        }
    }
    Ok(())
}

fn may_be_a_date(found: &Captures<'_>) -> bool {
    let [a, b] = ["a", "b"].map(|name| found.name(name)?.as_str().parse::<u8>().ok());
    a.zip(b)
        .is_none_or(|(a, b)| (1..=12).contains(&a.min(b)) && a.max(b) <= 31)
}
