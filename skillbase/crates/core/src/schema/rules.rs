//! A normalized schema compiled for checking: an arena of rules, so that recursion is an index.

use std::ops::{Index, RangeInclusive};

use regex_lite::Regex;
use serde_json::{Map, Value};

use super::Numeral;

pub(crate) type RuleId = usize;

#[derive(Debug)]
pub(crate) struct Rules {
    pub(super) arena: Vec<Rule>,
    pub(super) root: RuleId,
    /// The path, the default if it is known, and the rule of each property that has a default.
    pub(crate) defaults: Vec<(String, Option<Value>, RuleId)>,
}

impl Rules {
    /// The rule that any value fits is always the first.
    pub(crate) const ANY: RuleId = 0;

    #[inline]
    pub(crate) fn root(&self) -> &Rule {
        &self.arena[self.root]
    }

    /// Whether any property [is buffered](Property::is_buffered).
    pub(crate) fn has_buffered(&self) -> bool {
        let is_buffered = |property: &Property| property.is_buffered;
        self.arena.iter().any(
            |rule| matches!(rule, Rule::Object(object) if object.properties.iter().any(is_buffered)),
        )
    }

    /// The other form of a rule that is one form or null, and else the rule itself.
    pub(crate) fn without_null<'a>(&'a self, rule: &'a Rule) -> &'a Rule {
        match rule {
            Rule::Union(UnionRule {
                nullable: Some(other),
                ..
            }) => &self[*other],
            _ => rule,
        }
    }

    /// Whether an object of `rule` can have `key` among its listed properties.
    pub(crate) fn declares(&self, rule: &Rule, key: &str) -> bool {
        self.object_forms(rule)
            .iter()
            .any(|form| form.property(key).is_some())
    }

    /// The branches of a union, at any depth, or else the rule itself.
    pub(crate) fn forms<'a>(&'a self, rule: &'a Rule) -> Vec<&'a Rule> {
        match rule {
            Rule::Union(union) => union
                .branches
                .iter()
                .flat_map(|id| self.forms(&self[*id]))
                .collect(),
            _ => vec![rule],
        }
    }

    /// The [forms](Self::forms) of a rule that are objects.
    pub(crate) fn object_forms<'a>(&'a self, rule: &'a Rule) -> Vec<&'a ObjectRule> {
        let object = |form: &'a Rule| match form {
            Rule::Object(object) => Some(object),
            _ => None,
        };
        self.forms(rule).into_iter().filter_map(object).collect()
    }
}

impl Index<RuleId> for Rules {
    type Output = Rule;

    #[inline]
    fn index(&self, id: RuleId) -> &Rule {
        &self.arena[id]
    }
}

#[derive(Debug)]
pub(crate) enum Rule {
    Any,
    Null,
    Boolean,
    Integer(IntegerRule),
    Number(NumberRule),
    String(StringRule),
    Array(ArrayRule),
    Object(ObjectRule),
    /// An `enum` of values that are not all strings, with the rule for the rest of its schema.
    Choice(Vec<Value>, RuleId),
    Union(UnionRule),
}

/// Inclusive limits on a length.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Count {
    pub(crate) min: usize,
    pub(crate) max: usize,
}

impl Count {
    pub(crate) const ANY: Self = Self {
        min: 0,
        max: usize::MAX,
    };

    #[inline]
    pub(crate) fn allows(self, count: usize) -> bool {
        self.min <= count && count <= self.max
    }
}

#[derive(Debug)]
pub(crate) struct IntegerRule {
    pub(crate) min: i128,
    pub(crate) max: i128,
    pub(crate) step: Option<f64>,
    pub(crate) except: Option<i128>,
    /// The values that its Rust type can hold.
    pub(crate) of_type: RangeInclusive<i128>,
}

impl IntegerRule {
    #[inline]
    pub(crate) fn allows(&self, value: i128) -> bool {
        (self.min..=self.max).contains(&value)
            && self.except != Some(value)
            && self.step.is_none_or(|step| is_whole_multiple(value, step))
    }
}

fn is_whole_multiple(value: i128, step: f64) -> bool {
    match step.fract() {
        0.0 => value % step as i128 == 0,
        _ => is_multiple(value as f64, step),
    }
}

#[derive(Debug)]
pub(crate) struct NumberRule {
    pub(crate) min: f64,
    pub(crate) max: f64,
    pub(crate) above: f64,
    pub(crate) below: f64,
    pub(crate) step: Option<f64>,
    pub(crate) except: Option<f64>,
    /// Each limit by its keyword, with every digit that was written.
    pub(super) exact: Vec<(&'static str, Numeral)>,
    /// Whether the handler gets a float, and so expects a number to be rounded.
    pub(crate) is_float: bool,
    /// Whether the handler gets an `f32`, which may be rounded onto a limit that it must not reach.
    pub(super) is_single: bool,
    /// The rule that its digits must fit, if its type may also come as text.
    pub(crate) as_text: Option<Box<StringRule>>,
}

/// A `Decimal` rounds away the places after these.
const DECIMAL_PLACES: i64 = 28;

impl NumberRule {
    #[inline]
    pub(crate) fn allows(&self, value: f64) -> bool {
        self.is_within_limits(value) && self.allows_as_text(value)
    }

    #[inline]
    pub(crate) fn allows_integer(&self, value: i128) -> bool {
        let fits_a_float = value.unsigned_abs() < 1 << f64::MANTISSA_DIGITS;
        self.is_within_limits(value as f64)
            && self.allows_as_text(value)
            && (fits_a_float || self.allows_digits(&value.to_string()))
    }

    #[inline]
    pub(crate) fn is_within_limits(&self, value: f64) -> bool {
        let is_rounded_to = |limit: f64| self.is_single && value as f32 == limit as f32;
        (self.min..=self.max).contains(&value)
            && self.above < value
            && value < self.below
            && !is_rounded_to(self.above)
            && !is_rounded_to(self.below)
            && self.except != Some(value)
            && self.step.is_none_or(|step| is_multiple(value, step))
    }

    #[inline]
    fn allows_as_text(&self, value: impl ToString) -> bool {
        let rule = self.as_text.as_ref();
        rule.is_none_or(|rule| rule.allows(&value.to_string()))
    }

    /// A word such as `all` is no number. Any other text may be read as one, exactly or as a float, and
    /// so it must be a plain number that is within the limits either way.
    fn allows_text(&self, text: &str) -> bool {
        match text.trim().parse() {
            Ok(float) => self.is_within_limits(float) && self.allows_digits(text),
            Err(_) => !text.contains(char::is_numeric),
        }
    }

    fn allows_digits(&self, text: &str) -> bool {
        let Some(number) = Numeral::parse(text) else {
            return false;
        };
        let is_kept_whole = number.places() <= DECIMAL_PLACES;
        self.exact.iter().all(|(keyword, limit)| match *keyword {
            "minimum" => number >= *limit,
            "maximum" => number <= *limit,
            "exclusiveMinimum" => number > *limit && is_kept_whole,
            "exclusiveMaximum" => number < *limit && is_kept_whole,
            _ => number.is_multiple_of(limit),
        })
    }
}

/// Allows for rounding, so that 0.3 is a multiple of 0.1.
pub(super) fn is_multiple(value: f64, step: f64) -> bool {
    if step.fract() == 0.0 {
        return value % step == 0.0;
    }
    let steps = value / step;
    (steps - steps.round()).abs() <= 4.0 * f64::EPSILON * steps.abs()
}

#[derive(Debug)]
pub(crate) struct StringRule {
    pub(crate) chars: Count,
    pub(crate) pattern: Option<Regex>,
    pub(crate) choices: Option<Vec<String>>,
    pub(crate) format: Option<String>,
    /// chrono reads `04-03-31` as a day in the year 4, which nobody means.
    pub(crate) needs_full_year: bool,
    /// Whether its type reads the text as a number, as a `Decimal` does.
    pub(crate) may_be_number: bool,
    /// The limits on the number that the text stands for.
    pub(crate) number: Option<Box<NumberRule>>,
}

impl StringRule {
    #[inline]
    pub(crate) fn allows(&self, text: &str) -> bool {
        if self.needs_full_year && has_short_year(text) {
            return false;
        }
        if let Some(number) = &self.number
            && !number.allows_text(text)
        {
            return false;
        }
        self.chars == Count::ANY && self.choices.is_none() && self.pattern.is_none()
            || self.is_within_limits(text)
    }

    fn is_within_limits(&self, text: &str) -> bool {
        (self.chars == Count::ANY || self.chars.allows(text.chars().count())) && self.has_form(text)
    }

    /// Whether `text` is among the choices and matches the pattern.
    pub(crate) fn has_form(&self, text: &str) -> bool {
        self.choices
            .as_ref()
            .is_none_or(|choices| choices.iter().any(|choice| choice == text))
            && self
                .pattern
                .as_ref()
                .is_none_or(|pattern| pattern.is_match(text))
    }
}

fn has_short_year(date: &str) -> bool {
    let mut parts = date.split('-').map(str::trim);
    let is_short =
        |part: &str| (1..4).contains(&part.len()) && part.bytes().all(|byte| byte.is_ascii_digit());
    parts.next().is_some_and(is_short)
        && parts.next().is_some_and(is_short)
        && parts
            .next()
            .is_some_and(|day| day.starts_with(char::is_numeric))
}

#[derive(Debug)]
pub(crate) struct ArrayRule {
    pub(crate) leading: Vec<RuleId>,
    pub(crate) items: RuleId,
    pub(crate) len: Count,
    pub(crate) unique: bool,
}

impl ArrayRule {
    #[inline]
    pub(crate) fn item(&self, index: usize) -> RuleId {
        self.leading.get(index).copied().unwrap_or(self.items)
    }
}

#[derive(Debug)]
pub(crate) struct ObjectRule {
    pub(crate) properties: Vec<Property>,
    pub(crate) patterns: Vec<(Regex, RuleId)>,
    /// The rule for keys that nothing else names. `None` closes the object.
    pub(crate) others: Option<RuleId>,
    /// Whether its Rust type would ignore the keys that the rule forbids.
    pub(crate) ignores_keys: bool,
    pub(crate) len: Count,
    /// A bit for each of the first 64 properties that is required.
    pub(crate) required_bits: u64,
    /// Whether any property [passes null](Property::passes_null).
    pub(crate) passes_a_null: bool,
}

#[derive(Debug)]
pub(crate) struct Property {
    pub(crate) name: String,
    pub(crate) rule: RuleId,
    pub(crate) required: bool,
    /// Whether a null is passed on although the rule has none, since the type may tell null from absence.
    pub(crate) passes_null: bool,
    /// Whether serde reads it in a buffer, where it may be dropped with no error.
    pub(crate) is_buffered: bool,
}

impl ObjectRule {
    pub(crate) fn property(&self, key: &str) -> Option<&Property> {
        self.properties.iter().find(|property| property.name == key)
    }

    pub(crate) fn has_required(&self, object: &Map<String, Value>) -> bool {
        let is_met =
            |property: &Property| !property.required || object.contains_key(&property.name);
        self.properties.iter().all(is_met)
    }

    /// The rule for a key that is not among the properties, if it is allowed.
    pub(crate) fn unlisted(&self, key: &str) -> Option<RuleId> {
        self.patterns
            .iter()
            .find(|(pattern, _)| pattern.is_match(key))
            .map(|(_, rule)| *rule)
            .or(self.others)
    }

    pub(crate) fn value_rule(&self, key: &str) -> Option<RuleId> {
        self.property(key)
            .map(|property| property.rule)
            .or_else(|| self.unlisted(key))
    }
}

#[derive(Debug)]
pub(crate) struct UnionRule {
    pub(crate) branches: Vec<RuleId>,
    /// Whether exactly one branch must fit, as in `oneOf`.
    pub(crate) exclusive: bool,
    /// Whether serde reads it, and so takes the first branch whose Rust type can hold the value.
    pub(crate) is_ordered: bool,
    /// The other branch, when the union is one schema or null.
    pub(crate) nullable: Option<RuleId>,
}
