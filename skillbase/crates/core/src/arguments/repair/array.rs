//! Repairs an array, and one value that was sent for a list.

use serde_json::Value;

use super::Repair;
use crate::arguments::validate::first_repeat;
use crate::arguments::{Fault, Path, explain};
use crate::schema::rules::{ArrayRule, Rule};

/// What people and models put between the items of a list that they write as text.
const SEPARATORS: [char; 7] = [',', ';', '\n', '\r', '，', '；', '、'];

impl<'a> Repair<'a> {
    pub(super) fn array(
        &mut self,
        items: &mut [Value],
        rule: &ArrayRule,
        path: Path<'_>,
        levels: usize,
    ) {
        if !rule.len.allows(items.len()) {
            let problem = || {
                format!(
                    "expected {}, got {}",
                    explain::count(rule.len, "item"),
                    items.len()
                )
            };
            self.faults.add(|| Fault::new(path, problem()));
            self.faults.breaks_a_limit = true;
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

    /// The list of one that the `value` of a key stands for. An array's own items are never read so,
    /// since `[1, 2]` could then be one list or two.
    pub(super) fn list_of_one(
        &mut self,
        value: &Value,
        rule: &'a Rule,
        levels: usize,
    ) -> Option<Value> {
        let Rule::Array(array) = self.validator.rules.without_null(rule) else {
            return None;
        };
        let item = self.rule(array.item(0));
        let has_one_reading = match value {
            Value::Null | Value::Array(_) => false,
            Value::Object(object) => !object.is_empty() && !matches!(item, Rule::Any),
            Value::String(text) => {
                let is_marked_up = text.trim_start().starts_with(['{', '<', '"', '\''])
                    || text.contains(SEPARATORS);
                let may_be_list = text.trim_start().starts_with(['[', '(', '`'])
                    || is_marked_up && self.takes_text(item);
                !may_be_list && !["", "null", "None", "{}"].contains(&text.trim())
            }
            Value::Bool(_) => !matches!(item, Rule::Any),
            Value::Number(_) => true,
        };
        if !self.reshapes() || !has_one_reading || !array.len.allows(1) {
            return None;
        }
        let (only, faults) = self.trial(value, item, Path::Root, levels.checked_sub(1)?)?;
        self.faults.breaks_a_limit |= faults.breaks_a_limit;
        (faults.count() == 0).then(|| vec![only].into())
    }
}
