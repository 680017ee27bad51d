//! Finds the properties in some arguments that serde will read in a buffer.

use std::fmt;

use serde_json::{Map, Value};

use super::explain;
use super::validate::Validator;
use crate::schema::rules::{ObjectRule, Property, Rule};

#[derive(Clone, Copy)]
enum Step<'a> {
    Key(&'a str),
    Index(usize),
}

/// The way to an object in the arguments.
#[derive(Clone, Default)]
pub(super) struct Place<'a>(Vec<Step<'a>>);

impl<'a> Place<'a> {
    pub(super) fn object_in<'v>(&self, root: &'v mut Value) -> Option<&'v mut Map<String, Value>> {
        let descend = |value: &'v mut Value, step: &Step<'_>| match *step {
            Step::Key(key) => value.get_mut(key),
            Step::Index(index) => value.get_mut(index),
        };
        self.0.iter().try_fold(root, descend)?.as_object_mut()
    }

    /// The key of the arguments that it is under.
    pub(super) fn first_key(&self) -> Option<&'a str> {
        match self.0.first()? {
            Step::Key(key) => Some(key),
            Step::Index(_) => None,
        }
    }
}

impl fmt::Display for Place<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|step| match step {
            Step::Key(key) => write!(f, ".{key}"),
            Step::Index(index) => write!(f, "[{index}]"),
        })
    }
}

/// One property, and each object in which it was given.
pub(super) struct Given<'a> {
    pub(super) object: &'a ObjectRule,
    pub(super) property: &'a Property,
    /// Whether it was given as a null that is passed on to its type.
    pub(super) is_null: bool,
    /// Whether it is inside a variant of an untagged enum that is not the first.
    pub(super) has_rivals: bool,
    pub(super) places: Vec<Place<'a>>,
}

pub(super) fn survey<'a>(arguments: &'a Value, validator: &'a Validator<'a>) -> Vec<Given<'a>> {
    let mut survey = Survey {
        validator,
        place: Place::default(),
        given: Vec::new(),
    };
    survey.value(arguments, validator.rules.root(), false);
    survey.given
}

struct Survey<'a> {
    validator: &'a Validator<'a>,
    place: Place<'a>,
    given: Vec<Given<'a>>,
}

impl<'a> Survey<'a> {
    fn value(&mut self, value: &'a Value, rule: &'a Rule, has_rivals: bool) {
        let rules = self.validator.rules;
        match (rule, value) {
            (Rule::Union(union), Value::Array(_) | Value::Object(_)) => {
                if let Some(fit) = self.validator.first_fit(value, union) {
                    let form = &rules[union.branches[fit]];
                    let is_later = fit > 0 && explain::tags(form, rules).next().is_none();
                    self.value(value, form, has_rivals || is_later);
                }
            }
            (Rule::Array(rule), Value::Array(items)) => {
                for (index, item) in items.iter().enumerate() {
                    self.place.0.push(Step::Index(index));
                    self.value(item, &rules[rule.item(index)], has_rivals);
                    self.place.0.pop();
                }
            }
            (Rule::Object(rule), Value::Object(object)) => {
                for (key, value) in object {
                    let is_null = self.validator.is_passed_null(rule, key, value);
                    if let Some(property) = rule.property(key)
                        && (is_null || property.is_buffered && !value.is_null())
                    {
                        self.add(rule, property, is_null, has_rivals);
                    }
                    if let Some(id) = rule.value_rule(key) {
                        self.place.0.push(Step::Key(key));
                        self.value(value, &rules[id], has_rivals);
                        self.place.0.pop();
                    }
                }
            }
            _ => {}
        }
    }

    fn add(
        &mut self,
        object: &'a ObjectRule,
        property: &'a Property,
        is_null: bool,
        has_rivals: bool,
    ) {
        let is_same = |given: &&mut Given<'_>| {
            std::ptr::eq(given.property, property) && given.is_null == is_null
        };
        match self.given.iter_mut().find(is_same) {
            Some(given) => {
                given.has_rivals |= has_rivals;
                given.places.push(self.place.clone());
            }
            None => self.given.push(Given {
                object,
                property,
                is_null,
                has_rivals,
                places: vec![self.place.clone()],
            }),
        }
    }
}
