//! Refuses the limits that could not be kept, which a macro cannot see behind a type's name.

use serde_json::Value;

use super::repair::Repair;
use super::validate::Validator;
use super::{ArgumentPolicy, Faults, Param, Path, explain};
use crate::schema::SchemaError;
use crate::schema::rules::{Rule, Rules};

/// Checks the limits and the default of a parameter against its type, which has `rule`.
pub(super) fn check_param(param: &Param, rule: &Rule, rules: &Rules) -> Result<(), SchemaError> {
    let refuse = |reason: String| Err(SchemaError::new(&param.name, reason));
    let is_number: fn(&Rule) -> bool = |rule| matches!(rule, Rule::Integer(_) | Rule::Number(_));
    let has_len: fn(&Rule) -> bool =
        |rule| matches!(rule, Rule::String(_) | Rule::Array(_) | Rule::Object(_));
    let is_text: fn(&Rule) -> bool = |rule| matches!(rule, Rule::String(_));
    let limits = [
        ("minimum", "min", is_number),
        ("maximum", "max", is_number),
        ("minLength", "min_len", has_len),
        ("maxLength", "max_len", has_len),
        ("pattern", "pattern", is_text),
    ];
    let default = param.keywords.get("default");
    let has_unknown_default = default.is_some_and(Value::is_null) && !param.is_option;
    for (keyword, key, suits) in limits {
        if !param.keywords.contains_key(keyword) {
            continue;
        }
        if !any_form(rule, rules, suits) {
            let expected = explain::expected(rule, rules);
            return refuse(format!("`{key}` does not apply to {expected}; remove it"));
        }
        // An empty list is the usual default of a type that cannot be shown, and it is within any `max_len`.
        if has_unknown_default && key != "max_len" {
            return refuse(format!(
                "the default cannot be checked against `{key}`, since it has no JSON form; derive `Serialize` for its type"
            ));
        }
    }
    if any_form(rule, rules, has_no_values) {
        return refuse(
            "no value is within both the lower and the upper limit; correct one".to_owned(),
        );
    }
    match default {
        Some(default) if !default.is_null() && faults(default, rule, rules).count() > 0 => {
            refuse(misfit(default, rule, rules))
        }
        _ => Ok(()),
    }
}

/// Checks the defaults that serde gives to fields. Only limits count, since a type may be written in another form than it is read.
pub(super) fn check_field_defaults(rules: &Rules) -> Result<(), SchemaError> {
    for (path, default, rule) in &rules.defaults {
        let rule = &rules[*rule];
        let reason = match default {
            Some(default) if faults(default, rule, rules).breaks_a_limit => misfit(default, rule, rules),
            None if rules.forms(rule).into_iter().all(forbids_empty) => {
                "the default cannot be checked against the limits; derive `Serialize` for its type and remove any `skip_serializing_if`, or use an `Option`".to_owned()
            }
            _ => continue,
        };
        return Err(SchemaError::new(path, reason));
    }
    Ok(())
}

/// Whether a limit rules out zero, empty text or an empty list, which are the usual defaults.
fn forbids_empty(rule: &Rule) -> bool {
    // An exact length is that of a `char`, a tuple or an array, whose default has it too.
    match rule {
        Rule::Integer(rule) => !(rule.min..=rule.max).contains(&0),
        Rule::Number(rule) => !rule.is_within_limits(0.0),
        Rule::String(rule) => rule.choices.is_none() && rule.chars.max != 1 && !rule.allows(""),
        Rule::Array(rule) => rule.len.min > 0 && rule.len.min != rule.len.max,
        _ => false,
    }
}

fn faults(default: &Value, rule: &Rule, rules: &Rules) -> Faults {
    let exact = ArgumentPolicy::new().repair(false);
    let validator = Validator::new(rules, default.to_string().len());
    let trial =
        Repair::new(&validator, &exact, true).trial(default, rule, Path::Root, exact.max_depth);
    trial.map(|(_, faults)| faults).unwrap_or_default()
}

fn misfit(default: &Value, rule: &Rule, rules: &Rules) -> String {
    format!(
        "the default, {}, is not {}; change the default or the limit",
        explain::found(default),
        explain::expected(rule, rules)
    )
}

fn any_form(rule: &Rule, rules: &Rules, test: fn(&Rule) -> bool) -> bool {
    match rule {
        Rule::Union(union) => union
            .branches
            .iter()
            .any(|id| any_form(&rules[*id], rules, test)),
        Rule::Choice(_, base) => test(&rules[*base]),
        _ => test(rule),
    }
}

fn has_no_values(rule: &Rule) -> bool {
    match rule {
        Rule::Integer(rule) => rule.min > rule.max,
        Rule::Number(rule) => rule.min > rule.max,
        Rule::String(rule) => rule.chars.min > rule.chars.max,
        Rule::Array(rule) => rule.len.min > rule.len.max,
        _ => false,
    }
}
