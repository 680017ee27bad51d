//! Reads values from a source that has only text, such as a command line.

use std::fmt;

use serde_json::Value;

use super::Signature;
use super::coerce::{read_as_declared, read_variable};
use super::explain::either;
use crate::schema::rules::{Rule, Rules};

/// The type of a parameter or a setting. It displays as what is expected, such as "an integer from 1 to 14".
///
/// [`ToolInfo::parameter`](crate::ToolInfo::parameter) and [`SkillInfo::setting`](crate::SkillInfo::setting) give one.
pub struct ValueType<'a> {
    /// Each variant of a flattened enum may have its own rule for a key. Text is read by the first.
    forms: Vec<&'a Rule>,
    first: &'a Rule,
    rules: &'a Rules,
}

impl Signature {
    pub(crate) fn value_type(&self, key: &str) -> Option<ValueType<'_>> {
        let forms = self.rules_of(key);
        Some(ValueType {
            first: forms.first()?,
            forms,
            rules: &self.schema.rules,
        })
    }
}

impl<'a> ValueType<'a> {
    fn part(&self, rule: &'a Rule) -> Self {
        Self {
            forms: vec![rule],
            first: rule,
            rules: self.rules,
        }
    }

    /// Whether it is true or false, apart from null.
    pub fn is_boolean(&self) -> bool {
        matches!(self.rules.without_null(self.first), Rule::Boolean)
    }

    /// Whether it has several forms, as one that also takes null has.
    pub fn is_union(&self) -> bool {
        matches!(self.first, Rule::Union(_))
    }

    /// The type of an item, if this is a list.
    pub fn item(&self, index: usize) -> Option<Self> {
        match self.rules.without_null(self.first) {
            Rule::Array(array) => Some(self.part(&self.rules[array.item(index)])),
            _ => None,
        }
    }

    /// The type of a field, if this is an object that takes it.
    pub fn field(&self, key: &str) -> Option<Self> {
        let rule = self
            .rules
            .object_forms(self.first)
            .first()?
            .value_rule(key)?;
        Some(self.part(&self.rules[rule]))
    }

    /// Reads a word of a command line as this type. What does not fit stays text, for the call to repair or report.
    pub fn read(&self, text: &str) -> Value {
        read_as_declared(text, self.first, self.rules)
    }

    /// As [`read`](Self::read), and with the ways in which people write booleans and lists in an environment variable.
    pub fn read_variable(&self, text: &str) -> Value {
        read_variable(text, self.first, self.rules)
    }
}

impl fmt::Display for ValueType<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&either(&self.forms, self.rules, &Value::Null))
    }
}

impl fmt::Debug for ValueType<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ValueType({self})")
    }
}
