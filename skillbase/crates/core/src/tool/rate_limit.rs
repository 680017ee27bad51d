//! How often one caller may call a tool.

use std::fmt;
use std::time::Duration;

const UNITS: [(u64, &str); 4] = [
    (86_400, "day"),
    (3600, "hour"),
    (60, "minute"),
    (1, "second"),
];

#[derive(Clone, Copy, Debug)]
pub(crate) struct RateLimit {
    pub(crate) calls: u32,
    pub(crate) period: Duration,
}

impl RateLimit {
    pub(crate) fn check(self) -> Result<(), &'static str> {
        let periods = Duration::from_secs(1)..=Duration::from_secs(366 * 86_400);
        if self.calls == 0 || !periods.contains(&self.period) {
            return Err(
                "a rate limit must allow at least one call, in a period from a second to a year",
            );
        }
        Ok(())
    }
}

/// It displays as `3 calls in 1 minute`.
impl fmt::Display for RateLimit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let seconds = self.period.as_secs();
        let (size, unit) = UNITS
            .into_iter()
            .find(|(size, _)| seconds.is_multiple_of(*size))
            .unwrap_or(UNITS[3]);
        write!(
            f,
            "{} in {}",
            counted(self.calls.into(), "call"),
            counted(seconds / size, unit)
        )
    }
}

/// A wait in words that can be spoken, rounded up so that it is long enough.
pub(crate) fn wait_in_words(millis: u64) -> String {
    let seconds = millis.div_ceil(1000);
    let (size, unit) = UNITS
        .into_iter()
        .find(|(size, _)| seconds >= 2 * size)
        .unwrap_or(UNITS[3]);
    counted(seconds.div_ceil(size), unit)
}

fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
