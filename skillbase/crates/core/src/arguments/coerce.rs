//! The repairs of single values. Each applies only where what was sent can have no other meaning.

use serde_json::{Number, Value};

use super::{formats, tree};
use crate::schema::Numeral;
use crate::schema::rules::{Rule, Rules};
use crate::util::wide_integers;

/// From here up, a float may stand for a neighbouring integer, and JavaScript clients round.
const EXACT_BELOW: u64 = 1 << 53;
/// From here on a float has no room for a fraction, so it cannot show that none was sent.
const FRACTIONS_BELOW: f64 = (1_u64 << 52) as f64;

/// The integer that a whole float stands for. JSON Schema counts it as one, so this needs no leave to repair.
pub(super) fn whole(number: &Number) -> Option<Value> {
    let float = number.as_f64()?;
    (float.fract() == 0.0 && float.abs() < FRACTIONS_BELOW).then(|| (float as i64).into())
}

/// Goes by the digits of a JSON number, since a float may have rounded a fraction away.
fn has_no_fraction(number: &str) -> bool {
    Numeral::parse(number).is_some_and(|number| number.places() <= 0)
}

/// Where a point groups thousands, `1.000` and `12.500` are whole numbers.
fn may_group_thousands(text: &str) -> bool {
    let Some((before, after)) = text.trim().trim_start_matches('-').split_once('.') else {
        return false;
    };
    (1..=3).contains(&before.len())
        && !before.starts_with('0')
        && after.len() == 3
        && after.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether a rule takes any number, and not only whole ones.
fn takes_fractions(rule: &Rule, rules: &Rules) -> bool {
    match rule {
        Rule::Any | Rule::Number(_) => true,
        Rule::Choice(_, base) => takes_fractions(&rules[*base], rules),
        Rule::Union(union) => union
            .branches
            .iter()
            .any(|branch| takes_fractions(&rules[*branch], rules)),
        _ => false,
    }
}

/// The scalar of the rule's type that `value` stands for, if it is not of that type already.
pub(super) fn scalar(value: &Value, rule: &Rule) -> Option<Value> {
    match (rule, value) {
        (Rule::Boolean, Value::String(text)) => text
            .trim()
            .to_ascii_lowercase()
            .parse::<bool>()
            .ok()
            .map(Value::from),
        (Rule::Number(_) | Rule::Integer(_), Value::String(text)) if may_group_thousands(text) => {
            None
        }
        (Rule::Number(_), Value::String(text)) => text.trim().parse().ok().map(Value::Number),
        (Rule::Integer(_), Value::String(text)) => {
            let number = text
                .trim()
                .parse::<Number>()
                .ok()
                .filter(|_| !text.trim().ends_with(".000"))?;
            if number.is_f64() {
                whole(&number).filter(|_| has_no_fraction(text.trim()))
            } else {
                Some(number.into())
            }
        }
        (Rule::String(_), Value::Number(number)) => number
            .as_i64()
            .filter(|integer| integer.unsigned_abs() < EXACT_BELOW)
            .map(|integer| integer.to_string().into()),
        (Rule::String(rule), Value::String(text)) => {
            let folded = text.to_lowercase();
            let mut matches = rule
                .choices
                .as_ref()?
                .iter()
                .filter(|choice| choice.to_lowercase() == folded);
            matches
                .next()
                .filter(|_| matches.next().is_none())
                .map(|choice| choice.as_str().into())
        }
        _ => None,
    }
}

/// Whether a rule takes free text, which is never reinterpreted. With `checks_formats`, a date is not that.
pub(super) fn takes_text(rule: &Rule, rules: &Rules, checks_formats: bool) -> bool {
    rules.forms(rule).iter().any(|form| match form {
        Rule::Any => true,
        Rule::String(rule) => {
            rule.choices.is_none()
                && (!checks_formats || formats::is_free_text(rule.format.as_deref()))
        }
        _ => false,
    })
}

/// Reads text from a command line or the environment as the type that `rule` declares.
pub(crate) fn read_as_declared(text: &str, rule: &Rule, rules: &Rules) -> Value {
    let is_text = matches!(rule, Rule::String(_))
        || !matches!(rule, Rule::Any) && takes_text(rule, rules, false);
    let as_text = Value::from(text);
    // A `Value` would round an integer beyond 64 bits, so it stays text too.
    let text = &*wide_integers::quoted(text);
    // Text is left for repair to read where it can, which notices repeated keys and inexact numbers.
    match serde_json::from_str::<Value>(text) {
        Ok(value) if !is_text && !value.is_string() && !value.is_f64() => {
            tree::parse_strictly(text, usize::MAX).unwrap_or(as_text)
        }
        Ok(value) if !is_text && value.is_f64() && takes_fractions(rule, rules) => value,
        _ => as_text,
    }
}

/// As [`read_as_declared`], and with the ways in which people write booleans and lists in an environment variable.
pub(crate) fn read_variable(text: &str, rule: &Rule, rules: &Rules) -> Value {
    match (
        rules.without_null(rule),
        text.trim().to_ascii_lowercase().as_str(),
    ) {
        (Rule::Boolean, "1" | "yes" | "y" | "on") => true.into(),
        (Rule::Boolean, "0" | "no" | "n" | "off") => false.into(),
        // Items in quotes are left for repair to read.
        (Rule::Array(_), list)
            if list
                .split(',')
                .any(|item| item.trim().starts_with(['"', '\'']))
                && !list.starts_with(['[', '{', '(']) =>
        {
            format!("[{text}]").into()
        }
        (Rule::Array(array), list) if !list.starts_with(['[', '{', '(']) => {
            let items = text
                .split(',')
                .map(str::trim)
                .filter(|item| !item.is_empty());
            let read = |(index, item)| match &rules[array.item(index)] {
                rule @ Rule::Boolean => read_variable(item, rule, rules),
                rule => read_as_declared(item, rule, rules),
            };
            items.enumerate().map(read).collect()
        }
        _ => read_as_declared(text, rule, rules),
    }
}
