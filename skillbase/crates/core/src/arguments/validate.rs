//! Whether a [`Value`] fits a rule exactly as it is.

use std::cell::Cell;
use std::collections::HashSet;

use serde_json::{Map, Value};

use super::rounding::Rounding;
use super::{ArgumentPolicy, explain, formats};
use crate::schema::rules::{
    Count, ObjectRule, Property, Rule, RuleId, Rules, StringRule, UnionRule,
};

/// Checks values within a budget, since a recursive union whose branches overlap can take exponential time.
pub(super) struct Validator<'a> {
    pub(super) rules: &'a Rules,
    /// Whether a null that the schema leaves out is [passed on](Property::passes_null) to a type that takes it.
    pub(super) passes_nulls: bool,
    /// Whether dates, times and UUIDs must be well-formed. Only a value's type can say that it matters.
    pub(super) checks_formats: bool,
    /// Whether closed objects are taken as open, as a raw schema may have left them.
    pub(super) takes_other_keys: bool,
    pub(super) rounding: Rounding<'a>,
    steps_left: Cell<usize>,
}

impl<'a> Validator<'a> {
    /// A checker with steps enough for any reasonable value of `bytes` bytes.
    pub(super) fn new(rules: &'a Rules, bytes: usize) -> Self {
        Self {
            rules,
            passes_nulls: false,
            checks_formats: false,
            takes_other_keys: false,
            rounding: Rounding::new(""),
            steps_left: Cell::new(bytes.saturating_mul(32).saturating_add(200_000)),
        }
    }

    /// With repair off only what the schema allows is taken, and in a strict mode null means "left out".
    pub(super) fn for_call(
        rules: &'a Rules,
        text: &'a str,
        policy: &ArgumentPolicy,
        null_is_absent: bool,
    ) -> Self {
        Self {
            passes_nulls: policy.repair && !null_is_absent,
            rounding: Rounding::new(text),
            ..Self::new(rules, text.len())
        }
    }

    pub(super) fn passes_null(&self, property: &Property) -> bool {
        self.passes_nulls && property.passes_null
    }

    pub(super) fn is_passed_null(&self, rule: &ObjectRule, key: &str, value: &Value) -> bool {
        value.is_null()
            && rule
                .property(key)
                .is_some_and(|property| self.passes_null(property))
    }

    /// Takes `steps` from the budget, or empties it if there are too few.
    pub(super) fn spend(&self, steps: usize) -> bool {
        self.steps_left
            .set(self.steps_left.get().saturating_sub(steps));
        !self.is_spent()
    }

    pub(super) fn is_spent(&self) -> bool {
        self.steps_left.get() == 0
    }

    pub(super) fn is_valid(&self, value: &Value, rule: &Rule) -> bool {
        let rules = self.rules;
        self.spend(1)
            && !self.rounding.spoils(value, rule)
            && match (rule, value) {
                (Rule::Any, _) | (Rule::Null, Value::Null) | (Rule::Boolean, Value::Bool(_)) => {
                    true
                }
                (Rule::Integer(rule), Value::Number(number)) => {
                    number.as_i128().is_some_and(|n| rule.allows(n))
                }
                (Rule::Number(rule), Value::Number(number)) => match number.as_i128() {
                    Some(integer) => rule.allows_integer(integer),
                    None => number.as_f64().is_some_and(|n| rule.allows(n)),
                },
                (Rule::String(rule), Value::String(text)) => {
                    rule.allows(text)
                        && (!self.checks_formats
                            || formats::is_well_formed(text, rule.format.as_deref()))
                }
                (Rule::Array(rule), Value::Array(items)) => {
                    rule.len.allows(items.len())
                        && items
                            .iter()
                            .enumerate()
                            .all(|(at, item)| self.is_valid(item, &rules[rule.item(at)]))
                        && (!rule.unique || first_repeat(items).is_none())
                }
                (Rule::Object(rule), Value::Object(object)) => self.is_valid_object(object, rule),
                (Rule::Choice(choices, base), _) => {
                    is_among(value, choices) && self.is_valid(value, &rules[*base])
                }
                (Rule::Union(union), _) if union.is_ordered => self
                    .first_fit(value, union)
                    .is_some_and(|fit| self.rival(value, &union.branches[..fit]).is_none()),
                (Rule::Union(union), _) => {
                    let mut fitting = union
                        .branches
                        .iter()
                        .filter(|branch| self.is_valid(value, &rules[**branch]));
                    fitting.next().is_some() && !(union.exclusive && fitting.next().is_some())
                }
                _ => false,
            }
    }

    /// The index of the first branch that `value` fits.
    pub(super) fn first_fit(&self, value: &Value, union: &UnionRule) -> Option<usize> {
        let fits = |branch: &RuleId| self.is_valid(value, &self.rules[*branch]);
        union.branches.iter().position(fits)
    }

    /// The first of the `earlier` variants, none of which `value` fits, that serde would read it as all the same.
    pub(super) fn rival(&self, value: &Value, earlier: &[RuleId]) -> Option<&'a Rule> {
        let mut variants = earlier.iter().map(|id| &self.rules[*id]);
        variants
            .find(|variant| self.can_hold(value, variant) && !self.is_harmless_list(value, variant))
    }

    /// Whether `value` is a list whose items break no limit of the struct `rule`, whichever fields they go to.
    fn is_harmless_list(&self, value: &Value, rule: &Rule) -> bool {
        let (Rule::Object(rule), Value::Array(items)) = (rule, value) else {
            return false;
        };
        let mut fields = rule.properties.iter().map(|field| &self.rules[field.rule]);
        fields.all(|field| {
            items
                .iter()
                .all(|item| self.is_valid(item, field) || !self.can_hold(item, field))
        })
    }

    /// Whether the Rust type of `rule` may hold `value`. serde knows nothing of the limits that were written for it.
    ///
    /// A wrong no would let a value past those limits, so the answer in doubt is yes.
    fn can_hold(&self, value: &Value, rule: &Rule) -> bool {
        let rules = self.rules;
        // When the budget is spent, the answer is the one that refuses the value.
        !self.spend(1)
            || match (rule, value) {
                (Rule::Integer(rule), Value::Number(number)) => number
                    .as_i128()
                    .is_some_and(|n| rule.of_type.contains(&n) && rule.except != Some(n)),
                (Rule::Any, _) | (Rule::Number(_), Value::Number(_)) => true,
                (Rule::String(rule), Value::String(text)) => self.can_hold_text(text, rule),
                (Rule::Array(rule), Value::Array(items)) => {
                    let holds = |(at, item)| self.can_hold(item, &rules[rule.item(at)]);
                    // An exact length is that of a tuple or an array, which their types do enforce.
                    (rule.len.min != rule.len.max || rule.len.allows(items.len()))
                        && items.iter().enumerate().all(holds)
                }
                (Rule::Object(rule), Value::Object(object)) => {
                    // serde takes the index of a variant for its tag.
                    let is_tag =
                        |key: &str| explain::tags_of(rule, rules).any(|(tag, _)| tag == key);
                    let holds = |(key, value): (&String, &Value)| match rule.property(key) {
                        Some(field) => {
                            self.field_can_hold(value, field) || value.is_u64() && is_tag(key)
                        }
                        None => rule
                            .unlisted(key)
                            .map_or(rule.ignores_keys, |id| self.can_hold(value, &rules[id])),
                    };
                    rule.has_required(object) && scalars_first(object).all(holds)
                }
                // serde reads a struct from a list of its fields too, in an order that the schema may have lost.
                (Rule::Object(rule), Value::Array(items)) => {
                    let fields = &rule.properties;
                    let has_field =
                        |item| fields.iter().any(|field| self.field_can_hold(item, field));
                    (fields.iter().filter(|field| field.required).count()..=fields.len())
                        .contains(&items.len())
                        && items.iter().all(has_field)
                }
                (Rule::Union(_), _) => rules
                    .forms(rule)
                    .iter()
                    .any(|form| self.can_hold(value, form)),
                _ => self.is_valid(value, rule),
            }
    }

    fn field_can_hold(&self, value: &Value, field: &Property) -> bool {
        value.is_null() && !field.required || self.can_hold(value, &self.rules[field.rule])
    }

    fn can_hold_text(&self, text: &str, rule: &StringRule) -> bool {
        if (rule.may_be_number || rule.number.is_some()) && formats::may_be_number(text) {
            return true;
        }
        let is_char = rule.chars == Count { min: 1, max: 1 };
        let format = rule.format.as_deref();
        (!is_char || text.chars().count() == 1)
            && rule.has_form(text)
            && formats::may_be_read(text, format)
            && (!self.checks_formats || formats::is_well_formed(text, format))
    }

    fn is_valid_object(&self, object: &Map<String, Value>, rule: &ObjectRule) -> bool {
        let is_valid_entry = |(key, value): (&String, &Value)| {
            self.is_passed_null(rule, key, value)
                || rule.value_rule(key).map_or(self.takes_other_keys, |rule| {
                    self.is_valid(value, &self.rules[rule])
                })
        };
        rule.len.allows(object.len())
            && rule.has_required(object)
            && scalars_first(object).all(is_valid_entry)
    }
}

/// Keys and scalars tell the branches of a union apart without descending.
fn scalars_first(object: &Map<String, Value>) -> impl Iterator<Item = (&String, &Value)> {
    let is_container = |(_, value): &(&String, &Value)| value.is_object() || value.is_array();
    let scalars = object.iter().filter(move |entry| !is_container(entry));
    scalars.chain(object.iter().filter(is_container))
}

/// JSON Schema counts `1` and `1.0` as one value.
pub(super) fn is_among(value: &Value, choices: &[Value]) -> bool {
    choices.iter().any(|choice| {
        choice == value
            || (value.is_f64() || choice.is_f64())
                && value.is_number()
                && choice.as_f64() == value.as_f64()
    })
}

/// The index of the first item that equals an earlier one.
pub(super) fn first_repeat(items: &[Value]) -> Option<usize> {
    let mut seen = HashSet::with_capacity(items.len());
    items.iter().position(|item| !seen.insert(item))
}
