//! Repairs an object: keys in another case style, keys that are sent as unset, and a wrapper around the arguments.

use serde_json::{Map, Value};

use super::Repair;
use crate::arguments::{Fault, Path, explain};
use crate::schema::rules::{ObjectRule, Property, Rule, Rules};
use crate::util::text::{nearest, suggest};

/// What APIs and frameworks call the arguments. Any other key, such as `exclude`, may change what is meant.
const WRAPPERS: &[&str] = &[
    "argument",
    "arguments",
    "args",
    "body",
    "data",
    "function_args",
    "function_arguments",
    "input",
    "inputs",
    "json",
    "kwargs",
    "options",
    "parameters",
    "params",
    "payload",
    "properties",
    "request",
    "tool_args",
    "tool_arguments",
    "tool_input",
];

impl<'a> Repair<'a> {
    pub(super) fn object(
        &mut self,
        object: &mut Map<String, Value>,
        rule: &'a ObjectRule,
        path: Path<'_>,
        levels: usize,
    ) {
        if self.reshapes() {
            respell_keys(object, rule);
        }
        object.retain(|key, value| {
            let Some(known) = rule.property(key).filter(|known| !known.required) else {
                return true;
            };
            let rule = self.rule(known.rule);
            if self.validator.passes_null(known)
                && (value.is_null() || self.means_null(value, rule))
            {
                *value = Value::Null;
                return true;
            }
            !self.means_absent(value, rule)
        });
        let rules = self.validator.rules;
        for missing in rule
            .properties
            .iter()
            .filter(|known| known.required && !object.contains_key(&known.name))
        {
            self.faults.add(|| {
                let expected = explain::expected(&rules[missing.rule], rules);
                Fault::missing(Path::Key(&path, &missing.name), &expected)
            });
        }
        if !rule.len.allows(object.len()) {
            self.faults.breaks_a_limit = true;
            self.faults.add(|| {
                Fault::new(
                    path,
                    format!(
                        "expected {}, got {}",
                        explain::count(rule.len, "key"),
                        object.len()
                    ),
                )
            });
        }
        for (key, value) in object {
            let path = Path::Key(&path, key);
            match rule.value_rule(key) {
                Some(_) if self.validator.is_passed_null(rule, key, value) => {}
                Some(id) => match self.list_of_one(value, self.rule(id), levels) {
                    Some(list) => *value = list,
                    None => self.value(value, self.rule(id), path, levels),
                },
                None if self.validator.takes_other_keys => {}
                None => self
                    .faults
                    .add(|| Fault::new(path, unknown_key(key, rule, rules))),
            }
        }
    }

    /// Whether `value`, for an optional property, says that it is left out.
    pub(super) fn means_absent(&self, value: &Value, rule: &'a Rule) -> bool {
        let may_mean_absent = match value {
            Value::Null => self.null_is_absent,
            Value::String(text) if text.is_empty() => self.is_no_value(value, rule),
            _ => self.means_null(value, rule),
        };
        // Where null is a value of its own, nothing stands for absence but absence.
        may_mean_absent && !self.validator.is_valid(&Value::Null, rule)
    }

    /// Whether `value` is null, written as text for what is not text.
    pub(super) fn means_null(&self, value: &Value, rule: &'a Rule) -> bool {
        (value == "null" || value == "None") && self.is_no_value(value, rule)
    }

    /// Whether some text is neither a value of `rule` nor another spelling of one.
    fn is_no_value(&self, text: &Value, rule: &'a Rule) -> bool {
        let rules = self.validator.rules;
        let is_value = |form: &&Rule| {
            self.validator.is_valid(text, form) || self.repaired(text, form).is_some()
        };
        self.policy.repair && !self.takes_text(rule) && !rules.forms(rule).iter().any(is_value)
    }

    /// Takes the arguments out of a lone key that is no parameter, and is a usual wrapper or the name of the `tool`.
    pub(super) fn unwrap_arguments(&mut self, arguments: &mut Value, tool: &str) {
        let (rules, levels) = (self.validator.rules, self.policy.max_depth);
        let lone = arguments.as_object_mut().filter(|object| object.len() == 1);
        let Some((key, value)) = lone.and_then(|object| object.iter_mut().next()) else {
            return;
        };
        let forms = rules.object_forms(rules.root());
        let takes = |key: &str| {
            forms
                .iter()
                .any(|form| form.value_rule(key).is_some() || respelt(key, form).is_some())
        };
        if takes(key)
            || !WRAPPERS
                .iter()
                .chain([&tool])
                .any(|name| is_same_key(key, name))
        {
            return;
        }
        // The key may as well be a parameter that is misspelt.
        let is_misspelt = forms.iter().any(|form| {
            let near = nearest(
                key,
                form.properties
                    .iter()
                    .map(|property| property.name.as_str()),
            );
            let rule = near.and_then(|name| form.value_rule(name));
            rule.is_some_and(|rule| self.attempt(value, self.rule(rule), levels).is_some())
        });
        let parsed = value
            .as_str()
            .and_then(|text| self.parse(text, Path::Root, levels).ok());
        if parsed.as_ref().unwrap_or(value).is_object() && !is_misspelt {
            *arguments = parsed.unwrap_or_else(|| value.take());
        }
    }
}

/// Whether two keys differ only in case style or in signs, as `startPath`, `start_path` and `$start.path` do.
pub(super) fn is_same_key(a: &str, b: &str) -> bool {
    fn letters(key: &str) -> impl Iterator<Item = char> {
        key.chars()
            .filter(|c| !['_', '-', ' ', '$', '@', '.'].contains(c))
            .flat_map(char::to_lowercase)
    }
    letters(a).eq(letters(b))
}

/// The one property that a key, which the object does not take, is another spelling of.
pub(super) fn respelt<'r>(key: &str, rule: &'r ObjectRule) -> Option<&'r Property> {
    if rule.value_rule(key).is_some() {
        return None;
    }
    let mut matches = rule
        .properties
        .iter()
        .filter(|property| is_same_key(key, &property.name));
    matches.next().filter(|_| matches.next().is_none())
}

/// A second spelling of one property is left as it is, and so refused.
fn respell_keys(object: &mut Map<String, Value>, rule: &ObjectRule) {
    let changes = object
        .keys()
        .filter_map(|key| Some((key.clone(), &respelt(key, rule)?.name)));
    for (key, name) in changes.collect::<Vec<_>>() {
        if !object.contains_key(name)
            && let Some(value) = object.remove(&key)
        {
            object.insert(name.clone(), value);
        }
    }
}

fn unknown_key(key: &str, rule: &ObjectRule, rules: &Rules) -> String {
    let variant = explain::tags_of(rule, rules)
        .next()
        .map(|(name, tag)| format!(" with \"{name}\": \"{tag}\""));
    format!(
        "unknown key{}; {}",
        variant.unwrap_or_default(),
        allowed_keys(key, rule)
    )
}

fn allowed_keys(key: &str, rule: &ObjectRule) -> String {
    match rule.patterns.first() {
        Some((pattern, _)) => format!("keys must match `{pattern}`"),
        None if rule.properties.is_empty() => "no keys are taken here".to_owned(),
        None => suggest(
            key,
            rule.properties
                .iter()
                .map(|property| property.name.as_str()),
            "keys",
        ),
    }
}
