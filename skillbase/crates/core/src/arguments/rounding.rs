//! Tells which floats in a [`Value`] are not the numbers that were sent.

use std::cell::OnceCell;
use std::collections::HashSet;

use serde_json::Value;

use crate::schema::Numeral;
use crate::schema::rules::Rule;
use crate::util::wide_integers::would_be_rounded;

/// From here up, a negative integer does not fit in 64 bits.
const WIDE: f64 = (1_u64 << 63) as f64;

/// The text of some arguments. It is searched only when a float in them is in doubt.
pub(super) struct Rounding<'a> {
    text: &'a str,
    /// Whether numbers inside strings count too, as they must for repair, which reads JSON out of strings.
    pub(super) searches_strings: bool,
    /// The bits of each float that stands for other digits.
    rounded: OnceCell<HashSet<u64>>,
}

impl<'a> Rounding<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        Self {
            text,
            searches_strings: false,
            rounded: OnceCell::new(),
        }
    }

    /// Whether the type of `rule` would get a rounded number in `value`, where it could have had an exact one.
    pub(super) fn spoils(&self, value: &Value, rule: &Rule) -> bool {
        match (rule, value) {
            (Rule::Any, Value::Array(items)) => items.iter().any(|item| self.spoils(item, rule)),
            (Rule::Any, Value::Object(object)) => object.values().any(|one| self.spoils(one, rule)),
            (_, Value::Number(number)) if number.is_f64() => number
                .as_f64()
                .is_some_and(|float| self.spoils_float(float, rule)),
            _ => false,
        }
    }

    #[inline]
    pub(super) fn spoils_float(&self, float: f64, rule: &Rule) -> bool {
        match rule {
            Rule::Number(rule) if rule.is_float => false,
            Rule::Number(rule) if rule.as_text.is_some() => self.is_rounded(float),
            Rule::Number(_) => float.abs() >= WIDE && self.is_rounded(float),
            Rule::Any => float.abs() >= WIDE && (self.is_rounded(float) || was_an_integer(float)),
            _ => false,
        }
    }

    fn is_rounded(&self, float: f64) -> bool {
        let search = || {
            let (mut is_quoted, mut is_escaped) = (false, false);
            let words = self.text.split(|c: char| {
                is_quoted ^= c == '"' && !is_escaped;
                is_escaped = c == '\\' && !is_escaped;
                is_quoted && !self.searches_strings || !c.is_ascii_digit() && !".eE+-".contains(c)
            });
            words.filter_map(rounded).map(f64::to_bits).collect()
        };
        self.rounded.get_or_init(search).contains(&float.to_bits())
    }
}

/// The float that `number` is read as, if that has other digits.
fn rounded(number: &str) -> Option<f64> {
    let (sent, float) = (Numeral::parse(number)?, number.parse::<f64>().ok()?);
    let is_kept = Numeral::parse(&format!("{float:e}")) == Some(sent) && !would_be_rounded(number);
    (!is_kept).then_some(float)
}

/// An application may have parsed the arguments before us. An integer of up to 128 bits then comes as a float
/// that uses all of its digits.
fn was_an_integer(float: f64) -> bool {
    let digits = float.abs().to_string();
    float.abs() <= u128::MAX as f64 && digits.trim_end_matches('0').len() > f64::DIGITS as usize
}
