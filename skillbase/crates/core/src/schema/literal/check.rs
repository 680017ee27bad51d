//! One walk of a value and its schema together.

use std::cell::Cell;
use std::collections::HashMap;

use serde_json::Value;

use super::assertions;
use super::reference::Located;
use super::violation::{Problem, Step, Violation};
use crate::schema::Object;
use crate::schema::keywords::{DROPPED, has_impossible_enum, is_annotation};
use crate::schema::pattern::Pattern;

/// How many schemas may be open at once. It ends a chain of references that leads back to itself.
const MAX_NESTING: usize = 400;

/// A value that breaks nothing may still break a keyword that cannot be judged. `not` and `oneOf` must know.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Perhaps,
    Surely,
}

type Verdict<'a> = Result<Fit, Violation<'a>>;

pub(super) struct Check<'a> {
    root: Located<'a>,
    patterns: &'a HashMap<String, Pattern>,
    is_lenient: bool,
    /// Forms that overlap can take exponential time.
    steps_left: Cell<usize>,
    nesting: Cell<usize>,
}

impl<'a> Check<'a> {
    pub(super) fn run(
        schema: &'a Value,
        patterns: &'a HashMap<String, Pattern>,
        is_lenient: bool,
        value: &'a Value,
        bytes: usize,
    ) -> Result<(), Violation<'a>> {
        let check = Self {
            root: Located::root(schema),
            patterns,
            is_lenient,
            steps_left: Cell::new(bytes.saturating_mul(32).saturating_add(200_000)),
            nesting: Cell::new(0),
        };
        check.value(check.root, value)?;
        if check.steps_left.get() == 0 && !is_lenient {
            return Err(Violation::new(Problem::TooIntricate, value));
        }
        Ok(())
    }

    fn value(&self, at: Located<'a>, value: &'a Value) -> Verdict<'a> {
        let keywords = match at.schema {
            Value::Object(keywords) => keywords,
            Value::Bool(true) => return Ok(Fit::Surely),
            Value::Bool(false) => return Err(Violation::new(Problem::Forbidden, value)),
            _ => return Ok(Fit::Perhaps),
        };
        if self.nesting.get() == MAX_NESTING || self.steps_left.get() <= 1 {
            self.steps_left.set(0);
            return Ok(Fit::Perhaps);
        }
        self.steps_left.set(self.steps_left.get() - 1);
        self.nesting.set(self.nesting.get() + 1);
        let verdict = match self.lone_reference(keywords) {
            Some(reference) => self.reference(at, reference, value).map(|_| Fit::Perhaps),
            None => all(keywords
                .iter()
                .map(|(keyword, limit)| self.keyword(at, keyword, limit, value))),
        };
        self.nesting.set(self.nesting.get() - 1);
        verdict
    }

    /// Up to draft 7, the keywords beside a `$ref` are ignored.
    fn lone_reference(&self, keywords: &'a Object) -> Option<&'a str> {
        let reference = keywords.get("$ref")?.as_str()?;
        let draft = self.root.schema["$schema"].as_str().unwrap_or_default();
        let may_be_old = draft.contains("draft-0") || reference.starts_with("#/definitions/");
        (self.is_lenient && may_be_old && keywords.len() > 1).then_some(reference)
    }

    fn keyword(
        &self,
        at: Located<'a>,
        keyword: &'a str,
        limit: &'a Value,
        value: &'a Value,
    ) -> Verdict<'a> {
        let broken = || Violation::new(Problem::Breaks(keyword, limit), value);
        let each = |schemas: &'a [Value]| {
            schemas
                .iter()
                .map(move |schema| self.value(at.child(schema), value))
        };
        match (keyword, limit, value) {
            ("type", _, Value::Null) if at.schema["nullable"] == true => Ok(Fit::Surely),
            ("type" | "enum", ..) if at.schema.as_object().is_some_and(has_impossible_enum) => {
                if self.is_lenient {
                    Ok(Fit::Perhaps)
                } else {
                    Err(broken())
                }
            }
            ("$ref", Value::String(reference), _) => self.reference(at, reference, value),
            ("allOf", Value::Array(schemas), _) => all(each(schemas)),
            ("anyOf", Value::Array(schemas), _) => {
                any(each(schemas)).map_err(|found| found.unwrap_or_else(broken))
            }
            ("oneOf", Value::Array(schemas), _) => self
                .one(each(schemas), value)
                .map_err(|found| found.unwrap_or_else(broken)),
            ("not", ..) => match self.value(at.child(limit), value) {
                Ok(Fit::Perhaps) if self.is_lenient => Ok(Fit::Perhaps),
                Ok(_) => Err(broken()),
                Err(_) => Ok(Fit::Surely),
            },
            ("pattern", Value::String(pattern), Value::String(text)) => {
                match self.matches(pattern, text) {
                    Some(true) => Ok(Fit::Surely),
                    Some(false) => Err(broken()),
                    None => Ok(Fit::Perhaps),
                }
            }
            ("items" | "prefixItems" | "additionalItems", _, Value::Array(items)) => {
                self.items(at, keyword, limit, items)
            }
            (_, _, Value::Object(object)) if OF_OBJECTS.contains(&keyword) => {
                self.object(at, keyword, limit, (value, object))
            }
            _ => match assertions::holds(keyword, limit, value) {
                Some(true) => Ok(Fit::Surely),
                Some(false) => Err(broken()),
                None if is_idle(keyword, value) => Ok(Fit::Surely),
                None => Ok(Fit::Perhaps),
            },
        }
    }

    fn reference(&self, at: Located<'a>, reference: &str, value: &'a Value) -> Verdict<'a> {
        let target = at.follow(reference).or_else(|| self.root.follow(reference));
        target.map_or(Ok(Fit::Perhaps), |target| self.value(target, value))
    }

    fn one(
        &self,
        verdicts: impl Iterator<Item = Verdict<'a>>,
        value: &'a Value,
    ) -> Result<Fit, Option<Violation<'a>>> {
        let verdicts: Vec<_> = verdicts.collect();
        let fits = || verdicts.iter().filter_map(|verdict| verdict.as_ref().ok());
        let counted = fits().filter(|fit| **fit == Fit::Surely || !self.is_lenient);
        match (counted.count(), fits().count()) {
            (2.., _) => Err(Some(Violation::new(Problem::FitsSeveral, value))),
            (_, 2..) => Ok(Fit::Perhaps),
            _ => any(verdicts.into_iter()),
        }
    }

    /// Whether `text` matches `pattern`, or `None` where that cannot be told.
    fn matches(&self, pattern: &str, text: &str) -> Option<bool> {
        let pattern = self.patterns.get(pattern)?;
        let is_disputed = self.is_lenient && pattern.is_disputed_for(text);
        (!is_disputed).then(|| pattern.is_match(text))
    }

    fn items(
        &self,
        at: Located<'a>,
        keyword: &str,
        limit: &'a Value,
        items: &'a [Value],
    ) -> Verdict<'a> {
        let item = |((index, item), schema)| {
            let verdict = self.value(at.child(schema), item);
            verdict.map_err(|violation| violation.under(Step::Index(index)))
        };
        let members = |keyword: &str| at.schema[keyword].as_array().map(Vec::len);
        let skipped = match (keyword, limit) {
            (_, Value::Array(schemas)) => {
                return all(items.iter().enumerate().zip(schemas).map(item));
            }
            ("items", _) => members("prefixItems").unwrap_or(0),
            _ => members("items").unwrap_or(items.len()),
        };
        let rest = items.iter().enumerate().skip(skipped);
        all(rest.zip(std::iter::repeat(limit)).map(item))
    }

    fn object(
        &self,
        at: Located<'a>,
        keyword: &str,
        limit: &'a Value,
        (whole, object): (&'a Value, &'a Object),
    ) -> Verdict<'a> {
        if keyword == "required" {
            let mut names = limit
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(Value::as_str);
            return match names.find(|name| !object.contains_key(*name)) {
                Some(name) => Err(Violation::new(Problem::Missing, whole).under(Step::Key(name))),
                None => Ok(Fit::Surely),
            };
        }
        let evaluated = match keyword {
            "unevaluatedProperties" => self.evaluated(at, (whole, object)),
            _ => Vec::new(),
        };
        all(object.iter().enumerate().map(|(index, (key, value))| {
            // Applies `schema` if it is known to be for this key.
            let apply = |schema: &'a Value, is_for_key: Option<bool>| match is_for_key {
                Some(true) => self.value(at.child(schema), value),
                Some(false) => Ok(Fit::Surely),
                None => Ok(Fit::Perhaps),
            };
            let verdict = match keyword {
                "properties" => limit
                    .get(key)
                    .map_or(Ok(Fit::Surely), |schema| apply(schema, Some(true))),
                "patternProperties" => {
                    let patterns = limit.as_object().into_iter().flatten();
                    all(patterns.map(|(pattern, schema)| apply(schema, self.matches(pattern, key))))
                }
                "additionalProperties" => {
                    apply(limit, self.names(at, key).map(|is_named| !is_named))
                }
                "unevaluatedProperties" => {
                    apply(limit, evaluated[index].map(|is_evaluated| !is_evaluated))
                }
                _ => self
                    .key(at.child(limit), key)
                    .ok_or_else(|| Violation::new(Problem::BadKey(limit), value)),
            };
            verdict.map_err(|violation| violation.under(Step::Key(key)))
        }))
    }

    fn key(&self, at: Located<'a>, key: &str) -> Option<Fit> {
        let key = Value::from(key);
        let check: &Check<'_> = self;
        check.value(at, &key).ok()
    }

    /// Whether `properties` or `patternProperties` has `key`.
    fn names(&self, at: Located<'a>, key: &str) -> Option<bool> {
        let patterns = at.schema["patternProperties"]
            .as_object()
            .into_iter()
            .flatten();
        let matches = patterns.map(|(pattern, _)| self.matches(pattern, key));
        either(matches.chain([Some(at.schema["properties"].get(key).is_some())]))
    }

    /// For each key, whether it is taken by this schema, or by one that it applies to the same object and that fits.
    fn evaluated(
        &self,
        at: Located<'a>,
        (whole, object): (&'a Value, &'a Object),
    ) -> Vec<Option<bool>> {
        let has = |keyword: &str| at.schema.get(keyword).is_some();
        if has("additionalProperties") {
            return vec![Some(true); object.len()];
        }
        let is_conditional = ["if", "dependentSchemas", "$dynamicRef", "$recursiveRef"]
            .into_iter()
            .any(has);
        let branches = ["allOf", "anyOf", "oneOf"]
            .into_iter()
            .filter_map(|keyword| at.schema[keyword].as_array());
        let inner = branches.flatten().map(|schema| Some(at.child(schema)));
        let referred = at.schema["$ref"]
            .as_str()
            .map(|reference| at.follow(reference));
        let own = |key: &String| {
            either([self.names(at, key), (!is_conditional).then_some(false)].into_iter())
        };
        let mut evaluated: Vec<_> = object.keys().map(own).collect();
        for inner in inner.chain(referred) {
            let fit = inner.map_or(Ok(Fit::Perhaps), |inner| self.value(inner, whole));
            let Ok(fit) = fit else { continue };
            let taken = match inner.filter(|_| self.steps_left.get() > 0) {
                Some(inner) if inner.schema.get("unevaluatedProperties").is_some() => {
                    vec![Some(true); object.len()]
                }
                Some(inner) => self.evaluated(inner, (whole, object)),
                None => vec![None; object.len()],
            };
            for (known, taken) in evaluated.iter_mut().zip(taken) {
                let taken =
                    taken.filter(|is_taken| !is_taken || fit == Fit::Surely || !self.is_lenient);
                *known = either([*known, taken].into_iter());
            }
        }
        evaluated
    }
}

const OF_OBJECTS: &[&str] = &[
    "required",
    "properties",
    "patternProperties",
    "additionalProperties",
    "unevaluatedProperties",
    "propertyNames",
];

/// Whether a keyword that was not judged says nothing of `value`.
fn is_idle(keyword: &str, value: &Value) -> bool {
    match keyword {
        "pattern" | "format" => !value.is_string(),
        "items" | "prefixItems" | "additionalItems" | "nullable" => true,
        _ => OF_OBJECTS.contains(&keyword) || DROPPED.contains(&keyword) || is_annotation(keyword),
    }
}

fn all<'a>(mut verdicts: impl Iterator<Item = Verdict<'a>>) -> Verdict<'a> {
    verdicts.try_fold(Fit::Surely, |least, verdict| Ok(least.min(verdict?)))
}

/// The error is the violation of the form that was likeliest meant, if there is one.
fn any<'a>(verdicts: impl Iterator<Item = Verdict<'a>>) -> Result<Fit, Option<Violation<'a>>> {
    let mut best: Result<Fit, Option<Violation<'a>>> = Err(None);
    for verdict in verdicts {
        match (verdict, &best) {
            (Ok(Fit::Surely), _) => return Ok(Fit::Surely),
            (Ok(fit), _) => best = Ok(fit),
            (Err(new), Err(old))
                if new.progress() > old.as_ref().map_or((0, false), Violation::progress) =>
            {
                best = Err(Some(new));
            }
            (Err(_), _) => {}
        }
    }
    best
}

/// Whether any is true, where `None` is unknown.
fn either(answers: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let mut result = Some(false);
    for answer in answers {
        match answer {
            Some(true) => return answer,
            Some(false) => {}
            None => result = None,
        }
    }
    result
}
