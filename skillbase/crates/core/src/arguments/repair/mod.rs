//! The slower pass: makes arguments fit their rules by repair, or finds every fault that they have.

mod almost_json;
mod array;
mod object;
mod union;

use serde_json::{Map, Value};

use super::validate::{Validator, is_among};
use super::{ArgumentPolicy, Fault, Faults, Path, coerce, explain, tree};
use crate::schema::rules::Rule;

pub(super) struct Repair<'a> {
    validator: &'a Validator<'a>,
    policy: &'a ArgumentPolicy,
    /// Whether a null stands for an optional property left out.
    null_is_absent: bool,
    faults: Faults,
}

impl<'a> Repair<'a> {
    /// With `null_is_absent`, a null stands for an optional property left out even when repair is off.
    pub(super) fn new(
        validator: &'a Validator<'a>,
        policy: &'a ArgumentPolicy,
        null_is_absent: bool,
    ) -> Self {
        Self {
            validator,
            policy,
            null_is_absent: null_is_absent || policy.repair,
            faults: Faults::default(),
        }
    }

    /// Reads null as left out from here on.
    pub(super) fn take_null_as_absent(&mut self) {
        self.null_is_absent = true;
    }

    pub(super) fn has_faults(&self) -> bool {
        self.faults.count() > 0
    }

    /// Parses the whole arguments, and drops the keys that the policy ignores.
    pub(super) fn read(&mut self, text: &str) -> Result<Value, Fault> {
        let mut arguments = self
            .read_wrapped(text)
            .map_err(|problem| Fault::new(Path::Root, problem))?;
        self.drop_ignored(&mut arguments);
        Ok(arguments)
    }

    /// Makes the `arguments` that were [read](Self::read) fit as far as it can, and gives the faults that are left.
    pub(super) fn finish(mut self, arguments: &mut Value, tool: &str) -> Faults {
        if self.reshapes() {
            self.unwrap_arguments(arguments, tool);
        }
        self.value(
            arguments,
            self.validator.rules.root(),
            Path::Root,
            self.policy.max_depth,
        );
        if self.validator.is_spent() {
            let problem = "the arguments are too intricate to check; send less at once";
            return Fault::new(Path::Root, problem).into();
        }
        self.faults
    }

    fn rule(&self, id: usize) -> &'a Rule {
        &self.validator.rules[id]
    }

    /// Whether keys and brackets may be changed, and not only single values.
    fn reshapes(&self) -> bool {
        self.policy.repair && self.policy.reshapes
    }

    fn takes_text(&self, rule: &Rule) -> bool {
        coerce::takes_text(rule, self.validator.rules, self.validator.checks_formats)
    }

    fn drop_ignored(&self, arguments: &mut Value) {
        let rules = self.validator.rules;
        if let Value::Object(object) = arguments {
            object.retain(|key, _| {
                !self.policy.ignored_keys.contains(key) || rules.declares(rules.root(), key)
            });
        }
    }

    /// The arguments may be empty, null, or wrapped in a string.
    fn read_wrapped(&mut self, text: &str) -> Result<Value, String> {
        let text = text.trim_start_matches('\u{feff}').trim();
        if self.policy.repair && (text.is_empty() || text == "null") {
            return Ok(Map::new().into());
        }
        match self.parse(text, Path::Root, self.policy.max_depth) {
            // Each wrapping doubles the backslashes, so this recursion is shallow.
            Ok(Value::String(inner)) if self.policy.repair && is_wrapped_arguments(&inner) => {
                self.read_wrapped(&inner)
            }
            Ok(value) => Ok(value),
            Err(error) if error.is_data() => Err(self.too_deep()),
            Err(error) if error.is_eof() => {
                Err("the JSON is cut short; send one complete JSON object".to_owned())
            }
            Err(error) => Err(format!("not valid JSON ({error}); send one JSON object")),
        }
    }

    /// Parses JSON, or else what can only stand for it. The error is that of the text as it came.
    fn parse(&mut self, text: &str, path: Path<'_>, levels: usize) -> serde_json::Result<Value> {
        let mut parse = |text: &str| -> serde_json::Result<Value> {
            let (value, repeats) = tree::parse(text, path, levels)?;
            self.faults.extend(repeats);
            Ok(value)
        };
        let first = match parse(text) {
            Err(error) if error.is_syntax() && self.policy.repair => error,
            parsed => return parsed,
        };
        match almost_json::as_json(text, levels).map(|json| parse(&json)) {
            Some(Ok(value)) => Ok(value),
            Some(Err(error)) if error.is_data() => Err(error),
            _ => Err(first),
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
        if self.means_null(value, rule) && self.validator.is_valid(&Value::Null, rule) {
            *value = Value::Null;
        }
        if let Some(text) = value
            .as_str()
            .filter(|_| self.policy.repair && super::is_duration(rule))
            && let Some(duration) = super::duration::read(text)
        {
            *value = duration;
        }
        if let (Rule::Array(_) | Rule::Object(_), Value::String(text)) = (rule, &*value)
            && self.policy.repair
        {
            match self.parse(text, path, levels) {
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

    pub(super) fn is_rounded(&self, value: &Value, rule: &Rule) -> bool {
        let forms = self.validator.rules.forms(rule);
        forms
            .iter()
            .any(|form| self.validator.rounding.spoils(value, form))
    }

    fn mismatch(&mut self, value: &Value, rule: &Rule, path: Path<'_>) {
        let rules = self.validator.rules;
        self.faults.breaks_a_limit |= has_type(value, rule);
        if self.is_rounded(value, rule) {
            let fix = if self.takes_text(rule) {
                "as a string"
            } else {
                "with fewer digits"
            };
            let problem = format!("a number this long would be rounded; send it {fix}");
            return self.faults.add(|| Fault::new(path, problem));
        }
        self.faults.add(|| {
            Fault::new(
                path,
                format!("expected {}", explain::expected_instead(rule, rules, value)),
            )
            .found(explain::found(value))
        });
    }

    /// A copy of `value` made to fit `rule`, if it can be.
    fn attempt(&self, value: &Value, rule: &'a Rule, levels: usize) -> Option<Value> {
        let (copy, faults) = self.trial(value, rule, Path::Root, levels)?;
        (faults.count() == 0).then_some(copy)
    }

    /// A repaired copy of `value` and the faults that it still has, unless the budget is spent.
    pub(super) fn trial(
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
    text.is_empty() || text == "null" || text.starts_with(['{', '"', '`'])
}

/// Whether `value` is a number or free text, and `rule` takes such values within its limits.
fn has_type(value: &Value, rule: &Rule) -> bool {
    match (rule, value) {
        (Rule::Integer(_) | Rule::Number(_), Value::Number(_)) => true,
        (Rule::Choice(choices, _), Value::Number(_)) => choices.iter().any(Value::is_number),
        (Rule::String(rule), Value::String(_)) => rule.choices.is_none(),
        _ => false,
    }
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

/// The JSON of the object that `text` stands for, as far as that can be told with no schema.
pub fn meant_object_text(text: &str) -> Option<String> {
    let text = serde_json::from_str::<String>(text).unwrap_or_else(|_| text.to_owned());
    let is_object = |json: &String| serde_json::from_str::<Map<String, Value>>(json).is_ok();
    if is_object(&text) {
        return Some(text);
    }
    let mended = almost_json::as_json(&text, ArgumentPolicy::new().max_depth)?;
    Some(mended.to_string()).filter(is_object)
}
