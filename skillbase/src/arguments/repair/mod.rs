//! The slower pass: makes arguments fit their rules by repair, or finds every fault that they have.

mod union;

use serde_json::{Map, Value};

use super::validate::{Validator, first_repeat, is_among};
use super::{ArgumentPolicy, Fault, Faults, Path, coerce, explain, tree};
use crate::schema::rules::{ArrayRule, ObjectRule, Rule, Rules};
use crate::text::suggest;

/// Parses the whole arguments, and gives with them the keys that they repeat.
pub(super) fn read(
    text: &str,
    rules: &Rules,
    policy: &ArgumentPolicy,
) -> Result<(Value, Faults), Fault> {
    let mut pass = Repair {
        validator: &Validator::new(rules, text.len()),
        policy,
        null_is_absent: false,
        faults: Faults::default(),
    };
    let mut arguments = pass
        .read(text)
        .map_err(|problem| Fault::new(Path::Root, problem))?;
    if let Value::Object(object) = &mut arguments {
        object.retain(|key, _| {
            !policy.ignored_keys.contains(key) || rules.declares(rules.root(), key)
        });
    }
    Ok((arguments, pass.faults))
}

/// The `arguments` that were [`read`] from `bytes` bytes, made to fit `rules`.
///
/// With `null_is_absent`, a null stands for an optional property left out even when repair is off.
pub(super) fn repair(
    mut arguments: Value,
    faults: Faults,
    bytes: usize,
    rules: &Rules,
    policy: &ArgumentPolicy,
    null_is_absent: bool,
) -> Result<Value, Faults> {
    let mut pass = Repair {
        validator: &Validator::new(rules, bytes),
        policy,
        null_is_absent: null_is_absent || policy.repair,
        faults,
    };
    pass.value(&mut arguments, rules.root(), Path::Root, policy.max_depth);
    if pass.validator.is_spent() {
        return Err(Fault::new(
            Path::Root,
            "the arguments are too intricate to check; send less at once",
        )
        .into());
    }
    if pass.faults.count() == 0 {
        Ok(arguments)
    } else {
        Err(pass.faults)
    }
}

/// `value` made to fit one rule, with null standing for a property left out.
pub(super) fn repair_part(
    value: &Value,
    rule: &Rule,
    rules: &Rules,
    policy: &ArgumentPolicy,
) -> Option<Value> {
    let validator = &Validator::new(rules, size(value));
    Repair {
        validator,
        policy,
        null_is_absent: true,
        faults: Faults::default(),
    }
    .attempt(value, rule, policy.max_depth)
}

struct Repair<'a> {
    validator: &'a Validator<'a>,
    policy: &'a ArgumentPolicy,
    null_is_absent: bool,
    faults: Faults,
}

impl<'a> Repair<'a> {
    fn rule(&self, id: usize) -> &'a Rule {
        &self.validator.rules[id]
    }

    /// Parses the whole arguments, which may be empty, null, or wrapped in a string.
    fn read(&mut self, text: &str) -> Result<Value, String> {
        let text = text.trim_start_matches('\u{feff}').trim();
        if self.policy.repair && (text.is_empty() || text == "null") {
            return Ok(Map::new().into());
        }
        match tree::parse(text, Path::Root, self.policy.max_depth, &mut self.faults) {
            // Each wrapping doubles the backslashes, so this recursion is shallow.
            Ok(Value::String(inner)) if self.policy.repair && is_wrapped_arguments(&inner) => {
                self.read(&inner)
            }
            Ok(value) => Ok(value),
            Err(error) if error.is_data() => Err(self.too_deep()),
            Err(error) if error.is_eof() => {
                Err("the JSON is cut short; send one complete JSON object".to_owned())
            }
            Err(error) => Err(format!("not valid JSON ({error}); send one JSON object")),
        }
    }

    fn too_deep(&self) -> String {
        format!(
            "{}; the limit is {} levels",
            tree::TOO_DEEP,
            self.policy.max_depth
        )
    }

    fn value(&mut self, value: &mut Value, rule: &'a Rule, path: Path<'_>, levels: usize) {
        if !self.validator.spend(1) {
            return;
        }
        if let (Rule::Array(_) | Rule::Object(_), Value::String(text)) = (rule, &*value)
            && self.policy.repair
        {
            match tree::parse(text, path, levels, &mut self.faults) {
                Ok(inner) if has_shape(&inner, rule) => *value = inner,
                Err(error) if error.is_data() => {
                    let problem = self.too_deep();
                    return self.faults.add(|| Fault::new(path, problem));
                }
                _ => {}
            }
        }
        match (rule, &mut *value) {
            (Rule::Array(rule), Value::Array(items)) => {
                self.array(items, rule, path, levels.saturating_sub(1))
            }
            (Rule::Object(rule), Value::Object(object)) => {
                self.object(object, rule, path, levels.saturating_sub(1))
            }
            (Rule::Union(union), _) => self.union(value, union, rule, path, levels),
            (Rule::Choice(choices, base), _) => match self.attempt(value, self.rule(*base), levels)
            {
                Some(repaired) if is_among(&repaired, choices) => *value = repaired,
                _ => self.mismatch(value, rule, path),
            },
            _ => self.scalar(value, rule, path),
        }
    }

    fn scalar(&mut self, value: &mut Value, rule: &Rule, path: Path<'_>) {
        if !self.validator.is_valid(value, rule) {
            match self.repaired(value, rule) {
                Some(repaired) => *value = repaired,
                None => self.mismatch(value, rule, path),
            }
        }
    }

    fn repaired(&self, value: &Value, rule: &Rule) -> Option<Value> {
        let repaired = match (rule, value) {
            (Rule::Integer(_), Value::Number(number)) => coerce::whole(number),
            _ if self.policy.repair => coerce::scalar(value, rule),
            _ => None,
        };
        repaired.filter(|repaired| self.validator.is_valid(repaired, rule))
    }

    fn mismatch(&mut self, value: &Value, rule: &Rule, path: Path<'_>) {
        let rules = self.validator.rules;
        self.faults.add(|| {
            Fault::new(
                path,
                format!("expected {}", explain::expected_instead(rule, rules, value)),
            )
            .found(explain::found(value))
        });
    }

    fn array(&mut self, items: &mut [Value], rule: &ArrayRule, path: Path<'_>, levels: usize) {
        if !rule.len.allows(items.len()) {
            let problem = || {
                format!(
                    "expected {}, got {}",
                    explain::count(rule.len, "item"),
                    items.len()
                )
            };
            self.faults.add(|| Fault::new(path, problem()));
        }
        for (index, item) in items.iter_mut().enumerate() {
            self.value(
                item,
                self.rule(rule.item(index)),
                Path::Index(&path, index),
                levels,
            );
        }
        if let Some(index) = rule.unique.then(|| first_repeat(items)).flatten() {
            self.faults.add(|| {
                Fault::new(
                    Path::Index(&path, index),
                    "repeats an earlier item; all must differ",
                )
            });
        }
    }

    fn object(
        &mut self,
        object: &mut Map<String, Value>,
        rule: &'a ObjectRule,
        path: Path<'_>,
        levels: usize,
    ) {
        object.retain(|key, value| {
            !rule.property(key).is_some_and(|known| {
                !known.required && self.means_absent(value, self.rule(known.rule))
            })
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
                Some(id) => self.value(value, self.rule(id), path, levels),
                None => self
                    .faults
                    .add(|| Fault::new(path, unknown_key(key, rule, rules))),
            }
        }
    }

    fn means_absent(&self, value: &Value, rule: &Rule) -> bool {
        let may_mean_absent = match value {
            Value::Null => self.null_is_absent,
            Value::String(text) if self.policy.repair && (text.is_empty() || text == "null") => {
                !coerce::takes_text(rule, self.validator.rules)
                    && self.repaired(value, rule).is_none()
            }
            _ => false,
        };
        may_mean_absent && !self.validator.is_valid(value, rule)
    }

    /// A copy of `value` made to fit `rule`, if it can be.
    fn attempt(&self, value: &Value, rule: &'a Rule, levels: usize) -> Option<Value> {
        let (copy, faults) = self.trial(value, rule, Path::Root, levels)?;
        (faults.count() == 0).then_some(copy)
    }

    /// A repaired copy of `value` and the faults that it still has, unless the budget is spent.
    fn trial(
        &self,
        value: &Value,
        rule: &'a Rule,
        path: Path<'_>,
        levels: usize,
    ) -> Option<(Value, Faults)> {
        let mut trial = Self {
            faults: Faults::default(),
            ..*self
        };
        let mut copy = self.validator.spend(size(value)).then(|| value.clone())?;
        trial.value(&mut copy, rule, path, levels);
        Some((copy, trial.faults))
    }
}

fn is_wrapped_arguments(text: &str) -> bool {
    let text = text.trim();
    text.is_empty() || text == "null" || text.starts_with(['{', '"'])
}

fn has_shape(value: &Value, rule: &Rule) -> bool {
    matches!(
        (rule, value),
        (Rule::Array(_), Value::Array(_)) | (Rule::Object(_), Value::Object(_))
    )
}

fn size(value: &Value) -> usize {
    1 + match value {
        Value::Array(items) => items.iter().map(size).sum(),
        Value::Object(object) => object.values().map(size).sum(),
        Value::String(text) => text.len() / 64,
        _ => 0,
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
