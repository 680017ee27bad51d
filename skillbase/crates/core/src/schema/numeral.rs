//! A number as its digits, which can be compared with no rounding.

use std::cmp::Ordering;

use serde_json::Value;

/// The number `0.digits` times ten to the power of `point`. Equal numbers have equal fields.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Numeral {
    is_negative: bool,
    /// The digits have no zero at either end, so there are none for zero itself.
    digits: String,
    point: i64,
}

impl Numeral {
    /// Reads a number as JSON writes one, except that it may start with zeros.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let (number, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let unsigned = number.strip_prefix('-').unwrap_or(number);
        let (integer, fraction) = unsigned.split_once('.').unwrap_or((unsigned, "0"));
        let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|b| b.is_ascii_digit());
        let exponent: i32 = exponent.parse().ok()?;
        if !is_digits(integer) || !is_digits(fraction) {
            return None;
        }
        let all = format!("{integer}{fraction}");
        let digits = all.trim_start_matches('0');
        if digits.is_empty() {
            return Some(Self::default());
        }
        Some(Self {
            is_negative: number.starts_with('-'),
            digits: digits.trim_end_matches('0').to_owned(),
            point: digits.len() as i64 - fraction.len() as i64 + i64::from(exponent),
        })
    }

    /// A float counts as its shortest digits, which are those that its author wrote.
    pub(super) fn of(value: &Value) -> Option<Self> {
        Self::parse(&value.as_number()?.to_string())
    }

    /// How far after the decimal point its last digit is. It is negative for a multiple of ten.
    pub(crate) fn places(&self) -> i64 {
        self.digits.len() as i64 - self.point
    }

    pub(super) fn is_multiple_of(&self, step: &Self) -> bool {
        let Ok(divisor) = step.digits.parse::<u64>() else {
            return false;
        };
        let Ok(zeros) = usize::try_from(step.places() - self.places()) else {
            return self.digits.is_empty();
        };
        // A divisor of 64 bits has fewer than 64 factors of two or five, so further zeros change nothing.
        let digits = self.digits.bytes().map(|digit| digit - b'0');
        let padded = digits.chain(std::iter::repeat_n(0, zeros.min(64)));
        let divide = |rest: u128, digit: u8| (rest * 10 + u128::from(digit)) % u128::from(divisor);
        padded.fold(0, divide) == 0
    }
}

impl Ord for Numeral {
    fn cmp(&self, other: &Self) -> Ordering {
        let size = |number: &Self| (!number.digits.is_empty(), number.point);
        let by_size = (size(self), &self.digits).cmp(&(size(other), &other.digits));
        match (self.is_negative, other.is_negative) {
            (false, false) => by_size,
            (true, true) => by_size.reverse(),
            (true, false) => Ordering::Less,
            (false, true) => Ordering::Greater,
        }
    }
}

impl PartialOrd for Numeral {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}
