//! The changes to a schema that would break those who rely on it.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use crate::schema::{LOWER_BOUNDS, UPPER_BOUNDS};

/// Where the schema `new` of `subject` refuses what `old` took. A key that is among `aliases` now is still taken.
pub(super) fn input_breaks(
    subject: &str,
    noun: &str,
    old: &Value,
    new: &Value,
    aliases: &BTreeMap<String, String>,
) -> Vec<String> {
    let mut old = old.clone();
    for (alias, name) in aliases {
        if let Some(properties) = old
            .get_mut("properties")
            .and_then(Value::as_object_mut)
            .filter(|all| !all.contains_key(name))
            && let Some(property) = properties.remove(alias)
        {
            properties.insert(name.clone(), property);
            let required = old
                .get_mut("required")
                .and_then(Value::as_array_mut)
                .into_iter()
                .flatten();
            required
                .filter(|key| *key == alias)
                .for_each(|key| *key = name.as_str().into());
        }
    }
    let found = Comparison::run(&old, new, false).into_iter();
    found
        .map(|(path, change)| format!("{subject}, {}: {change}", place(noun, &path)))
        .collect()
}

/// What a tool returns may only narrow: every new result must be one that the old schema allowed.
pub(super) fn output_breaks(
    subject: &str,
    old: Option<&Value>,
    new: Option<&Value>,
) -> Vec<String> {
    match (old, new) {
        (Some(old), Some(new)) => {
            let found = Comparison::run(new, old, true).into_iter();
            found
                .map(|(path, _)| {
                    format!(
                        "{subject}, {}: it is gone or can be more than it was",
                        place("result field", &path)
                    )
                })
                .collect()
        }
        (Some(_), None) => vec![format!("{subject} has lost its output schema")],
        (None, _) => Vec::new(),
    }
}

fn place(noun: &str, path: &str) -> String {
    if path.is_empty() {
        "as a whole".to_owned()
    } else {
        format!("{noun} `{path}`")
    }
}

/// Finds where `new` refuses a value that `old` accepts.
struct Comparison<'a> {
    roots: [&'a Value; 2],
    /// Whether `new` ignores keys that it does not know, as the reader of a result does.
    is_open: bool,
    /// The pairs of recursive schemas that are being compared further up.
    entered: Vec<[*const Value; 2]>,
    found: Vec<(String, String)>,
}

impl<'a> Comparison<'a> {
    fn run(old: &'a Value, new: &'a Value, is_open: bool) -> Vec<(String, String)> {
        let mut comparison = Self {
            roots: [old, new],
            is_open,
            entered: Vec::new(),
            found: Vec::new(),
        };
        comparison.node(old, new, "");
        comparison.found
    }

    fn note(&mut self, path: &str, change: impl Into<String>) {
        self.found.push((path.to_owned(), change.into()));
    }

    fn node(&mut self, old: &'a Value, new: &'a Value, path: &str) {
        let followed = |node: &'a Value, root: &'a Value| {
            node["$ref"]
                .as_str()
                .and_then(|to| root.pointer(to.strip_prefix('#')?))
                .unwrap_or(node)
        };
        let (old, new) = (followed(old, self.roots[0]), followed(new, self.roots[1]));
        if self.entered.contains(&[old, new].map(std::ptr::from_ref)) {
            return;
        }
        self.entered.push([old, new].map(std::ptr::from_ref));
        let forms = |node: &'a Value| node["anyOf"].as_array().or(node["oneOf"].as_array());
        match (forms(old), forms(new)) {
            (Some(olds), _) => olds.iter().for_each(|old| self.node(old, new, path)),
            (None, Some(news)) => self.any_form(old, news, path),
            (None, None) => self.plain(old, new, path),
        }
        self.entered.pop();
    }

    /// Reports the form that comes nearest, unless one takes all that `old` did.
    fn any_form(&mut self, old: &'a Value, forms: &'a [Value], path: &str) {
        let before = std::mem::take(&mut self.found);
        let attempts = forms
            .iter()
            .filter(|form| keeps_type(old, form))
            .map(|form| {
                self.node(old, form, path);
                std::mem::take(&mut self.found)
            });
        let nearest = attempts.min_by_key(Vec::len);
        self.found = before;
        self.found.extend(nearest.unwrap_or_else(|| {
            vec![(
                path.to_owned(),
                format!("it does not take {} any more", old["type"]),
            )]
        }));
    }

    fn plain(&mut self, old: &'a Value, new: &'a Value, path: &str) {
        if !keeps_type(old, new) {
            return self.note(
                path,
                format!("its type went from {} to {}", old["type"], new["type"]),
            );
        }
        if let Some(choices) = new["enum"].as_array() {
            match old["enum"]
                .as_array()
                .map(|olds| olds.iter().find(|old| !choices.contains(old)))
            {
                Some(Some(lost)) => self.note(path, format!("the value {lost} is gone")),
                Some(None) => {}
                None => self.note(path, "it is now limited to a list of values"),
            }
        }
        for (keyword, limit) in new.as_object().into_iter().flatten() {
            let was = old[keyword].as_f64();
            let is_tighter = match keyword.as_str() {
                lower if LOWER_BOUNDS.contains(&lower) => was.is_none() || limit.as_f64() > was,
                upper if UPPER_BOUNDS.contains(&upper) => was.is_none() || limit.as_f64() < was,
                "pattern" | "format" | "multipleOf" | "uniqueItems" => old[keyword] != *limit,
                _ => false,
            };
            if is_tighter {
                self.note(
                    path,
                    format!("`{keyword}` went from {} to {limit}", old[keyword]),
                );
            }
        }
        for keyword in ["items", "additionalProperties"]
            .into_iter()
            .filter(|keyword| old[keyword].is_object() && new[keyword].is_object())
        {
            self.node(&old[keyword], &new[keyword], &format!("{path}[]"));
        }
        self.properties(old, new, path);
    }

    fn properties(&mut self, old: &'a Value, new: &'a Value, path: &str) {
        let inner = |name: &str| {
            if path.is_empty() {
                name.to_owned()
            } else {
                format!("{path}.{name}")
            }
        };
        for (name, property) in old["properties"]
            .as_object()
            .into_iter()
            .flat_map(Map::iter)
        {
            match new["properties"].get(name) {
                Some(successor) => self.node(property, successor, &inner(name)),
                None if self.is_open => {}
                None => self.note(&inner(name), "it is gone"),
            }
        }
        let required = |node: &'a Value| {
            node["required"]
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(Value::as_str)
        };
        for name in required(new).filter(|name| !required(old).any(|known| known == *name)) {
            self.note(&inner(name), "it is now required");
        }
    }
}

fn keeps_type(old: &Value, new: &Value) -> bool {
    new["type"].is_null()
        || old["type"] == new["type"]
        || old["type"] == "integer" && new["type"] == "number"
}
