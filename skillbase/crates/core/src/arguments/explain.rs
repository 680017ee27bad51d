//! Rules and values in words that a model can act on.

use serde_json::Value;

use super::formats::Format;
use crate::schema::rules::{Count, IntegerRule, NumberRule, ObjectRule, Rule, Rules, StringRule};
use crate::util::text::{QUOTED_CHARS, code_list, cut, echo, echo_up_to, excerpt, list};

/// What a rule takes, as in "an integer from 1 to 100".
pub(crate) fn expected(rule: &Rule, rules: &Rules) -> String {
    expected_instead(rule, rules, &Value::Null)
}

/// Like [`expected`], adding the limits of the Rust type when `found` is what broke them.
pub(super) fn expected_instead(rule: &Rule, rules: &Rules, found: &Value) -> String {
    let magnitude = found
        .as_f64()
        .or_else(|| found.as_str()?.trim().parse().ok())
        .map_or(0.0, f64::abs);
    match rule {
        Rule::Any => "any value".to_owned(),
        Rule::Null => "null".to_owned(),
        Rule::Boolean => "true or false".to_owned(),
        Rule::Integer(rule) => integer(rule, magnitude),
        Rule::Number(rule)
            if rule.as_text.is_some()
                && found.as_f64().is_some_and(|n| rule.is_within_limits(n)) =>
        {
            format!("{} whose digits fit that string", number(rule, magnitude))
        }
        Rule::Number(rule) => number(rule, magnitude),
        Rule::String(StringRule {
            choices: Some(_), ..
        }) => one_of([rule]),
        Rule::String(rule) => string(rule),
        Rule::Array(rule) if rule.len == Count::ANY => "an array".to_owned(),
        Rule::Array(rule) => format!("an array of {}", count(rule.len, "item")),
        Rule::Object(object) => {
            let required = object
                .properties
                .iter()
                .filter(|property| property.required);
            match tags(rule, rules).next() {
                Some((name, tag)) => format!("an object with \"{name}\": \"{tag}\""),
                None if required.clone().next().is_none() => "an object".to_owned(),
                None => format!(
                    "an object with {}",
                    code_list(required.map(|property| &property.name))
                ),
            }
        }
        Rule::Choice(choices, _) if choices.is_empty() => "no value at all".to_owned(),
        Rule::Choice(..) => one_of([rule]),
        Rule::Union(union) => {
            let branches: Vec<&Rule> = union.branches.iter().map(|id| &rules[*id]).collect();
            either(&branches, rules, found)
        }
    }
}

/// What is expected of a value that may have any of several forms.
pub(crate) fn either(forms: &[&Rule], rules: &Rules, found: &Value) -> String {
    let words = if !forms.is_empty() && forms.iter().all(|form| choices(form).is_some()) {
        one_of(forms.iter().copied())
    } else {
        let mut each: Vec<String> = forms
            .iter()
            .map(|form| expected_instead(form, rules, found))
            .collect();
        each.dedup();
        each.join(", or ")
    };
    cut(&words, 600).into_owned()
}

/// The values that a rule is limited to, in words.
fn choices(rule: &Rule) -> Option<String> {
    match rule {
        Rule::Choice(choices, _) => Some(list(
            choices.iter().map(|choice| excerpt(&choice.to_string())),
        )),
        Rule::String(StringRule {
            choices: Some(choices),
            ..
        }) => Some(list(
            choices
                .iter()
                .map(|choice| format!("\"{}\"", excerpt(choice))),
        )),
        _ => None,
    }
}

fn one_of<'a>(forms: impl IntoIterator<Item = &'a Rule>) -> String {
    let mut each: Vec<String> = forms.into_iter().filter_map(choices).collect();
    each.dedup();
    format!("one of {}", each.join(", "))
}

/// The required properties of an object that can have only one value: what tells an enum's variants apart.
pub(super) fn tags<'a>(
    rule: &'a Rule,
    rules: &'a Rules,
) -> impl Iterator<Item = (&'a str, &'a str)> {
    let object = if let Rule::Object(object) = rule {
        Some(object)
    } else {
        None
    };
    object.into_iter().flat_map(|object| tags_of(object, rules))
}

pub(super) fn tags_of<'a>(
    object: &'a ObjectRule,
    rules: &'a Rules,
) -> impl Iterator<Item = (&'a str, &'a str)> {
    object
        .properties
        .iter()
        .filter(|property| property.required)
        .filter_map(|property| match &rules[property.rule] {
            Rule::String(StringRule {
                choices: Some(choices),
                ..
            }) if choices.len() == 1 => Some((&*property.name, &*choices[0])),
            _ => None,
        })
}

fn integer(rule: &IntegerRule, magnitude: f64) -> String {
    const TYPE_LIMITS: [i128; 8] = [
        i32::MIN as i128,
        i32::MAX as i128,
        u32::MAX as i128,
        i64::MIN as i128,
        i64::MAX as i128,
        u64::MAX as i128,
        i128::MIN,
        i128::MAX,
    ];
    let matters = |limit: &i128| !TYPE_LIMITS.contains(limit) || magnitude >= (*limit as f64).abs();
    let mut words = format!(
        "an integer{}",
        range(
            Some(rule.min).filter(matters),
            Some(rule.max).filter(matters)
        )
    );
    words.extend(rule.step.map(|step| format!(", a multiple of {step}")));
    words.extend(rule.except.map(|except| format!(", not {except}")));
    if magnitude >= 2_f64.powi(53) {
        words.push_str(", in plain digits");
    }
    words
}

fn number(rule: &NumberRule, magnitude: f64) -> String {
    let shown = |limit: f64| match limit.abs() {
        size if size < f32::MAX.into() => Some(limit.to_string()),
        size => (magnitude > size).then(|| format!("{limit:.1e}")),
    };
    let mut words = format!("a number{}", range(shown(rule.min), shown(rule.max)));
    words.extend(shown(rule.above).map(|limit| format!(" above {limit}")));
    words.extend(shown(rule.below).map(|limit| format!(" below {limit}")));
    words.extend(rule.step.map(|step| format!(", a multiple of {step}")));
    words.extend(rule.except.map(|except| format!(", not {except}")));
    words
}

fn range<T: std::fmt::Display>(min: Option<T>, max: Option<T>) -> String {
    match (min, max) {
        (Some(min), Some(max)) => format!(" from {min} to {max}"),
        (Some(min), None) => format!(" of at least {min}"),
        (None, Some(max)) => format!(" of at most {max}"),
        (None, None) => String::new(),
    }
}

fn string(rule: &StringRule) -> String {
    let mut words = "a string".to_owned();
    words.extend(
        (rule.chars != Count::ANY).then(|| format!(" of {}", count(rule.chars, "character"))),
    );
    words.extend(
        rule.format
            .as_ref()
            .map(|format| format!(" in the format {format}")),
    );
    words.extend(Format::named(rule.format.as_deref()).map(|format| format!(" ({})", format.form)));
    words.extend(
        rule.pattern
            .as_ref()
            .map(|pattern| format!(" that matches `{}`", cut(pattern.as_str(), 200))),
    );
    if let Some(limits) = &rule.number {
        words.push_str(&format!(" for {}", number(limits, 0.0)));
    }
    words
}

pub(super) fn count(count: Count, noun: &str) -> String {
    let (words, last) = match (count.min, count.max) {
        (min, max) if min == max => (format!("exactly {min}"), min),
        (min, usize::MAX) => (format!("at least {min}"), min),
        (0, max) => (format!("at most {max}"), max),
        (min, max) => (format!("{min} to {max}"), max),
    };
    format!("{words} {noun}{}", if last == 1 { "" } else { "s" })
}

/// A value, in few words however large it is.
pub(super) fn found(value: &Value) -> String {
    match value {
        Value::String(text) => match (
            Value::from(echo_up_to(text, QUOTED_CHARS)),
            text.chars().count(),
        ) {
            (whole, ..=QUOTED_CHARS) => whole.to_string(),
            (start, chars) => format!("{start} ({chars} characters)"),
        },
        Value::Array(_) => "an array".to_owned(),
        Value::Object(object) if object.is_empty() => "an empty object".to_owned(),
        Value::Object(object) => {
            let entry = |(key, value): (&String, &Value)| match value {
                Value::String(text) => format!("\"{}\": \"{}\"", echo(key), echo(text)),
                _ => format!("\"{}\": …", echo(key)),
            };
            let entries: Vec<String> = object.iter().take(4).map(entry).collect();
            format!(
                "{{{}{}}}",
                entries.join(", "),
                if object.len() > 4 { ", …" } else { "" }
            )
        }
        _ => echo(&value.to_string()),
    }
}
