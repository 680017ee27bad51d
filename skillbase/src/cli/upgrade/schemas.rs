//! The changes to a schema that would break those who rely on it.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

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

/// The schema that takes any value.
static ANY: Value = Value::Bool(true);

/// Writes a `const` as an `enum` and a list of types as an `anyOf`, so that each thing has one spelling.
fn respell(node: &mut Value) {
    let Some(keywords) = node.as_object_mut() else {
        return;
    };
    if let Some(only) = keywords.remove("const") {
        keywords.insert("enum".into(), json!([only]));
    }
    if let Some(types) = keywords.get("type").and_then(Value::as_array).cloned() {
        let definitions = keywords.remove("$defs");
        let form = |kind| {
            let mut form = keywords.clone();
            form.insert("type".into(), kind);
            Value::Object(form)
        };
        *node =
            json!({ "anyOf": Vec::from_iter(types.into_iter().map(form)), "$defs": definitions });
    }
    for (keyword, inner) in node.as_object_mut().into_iter().flatten() {
        match (keyword.as_str(), inner) {
            ("properties" | "$defs", Value::Object(all)) => all.values_mut().for_each(respell),
            ("anyOf" | "oneOf" | "prefixItems", Value::Array(all)) => {
                all.iter_mut().for_each(respell)
            }
            ("items" | "additionalProperties", one) => respell(one),
            _ => {}
        }
    }
}

/// The bound `keyword` that `node` keeps to, whether it says so or that follows from its other keywords.
fn bound(node: &Value, keyword: &str) -> Option<f64> {
    let measure = |value: &Value| match (keyword, value) {
        ("minimum" | "maximum", _) => value.as_f64(),
        ("minLength" | "maxLength", Value::String(text)) => Some(text.chars().count() as f64),
        _ => None,
    };
    let of_choices = || {
        let all: Option<Vec<f64>> = node["enum"].as_array()?.iter().map(measure).collect();
        all?.into_iter().reduce(if keyword.starts_with("min") {
            f64::min
        } else {
            f64::max
        })
    };
    let exclusive = match keyword {
        "minimum" => node["exclusiveMinimum"].as_f64(),
        "maximum" => node["exclusiveMaximum"].as_f64(),
        _ => None,
    };
    of_choices().or(node[keyword].as_f64()).or(exclusive)
}

impl<'a> Comparison<'a> {
    fn run(old: &Value, new: &Value, is_open: bool) -> Vec<(String, String)> {
        let mut both = [old.clone(), new.clone()];
        both.iter_mut().for_each(respell);
        let [old, new] = &both;
        let mut comparison = Comparison {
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
        if *old == false {
            return;
        }
        if *new == false {
            return self.note(path, "it is gone");
        }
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
            let was = bound(old, keyword);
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
        self.items(old, new, path);
        self.properties(old, new, path);
    }

    /// Compares each place of a tuple, and then the items after those.
    fn items(&mut self, old: &'a Value, new: &'a Value, path: &str) {
        let places = |node: &Value| node["prefixItems"].as_array().map_or(0, Vec::len);
        let most = old["maxItems"].as_u64().unwrap_or(u64::MAX);
        for index in (0..=places(old).max(places(new))).filter(|index| (*index as u64) < most) {
            let item = |node: &'a Value| {
                node["prefixItems"]
                    .get(index)
                    .or(node.get("items"))
                    .unwrap_or(&ANY)
            };
            if old["type"] == "array" {
                self.node(item(old), item(new), &format!("{path}[]"));
            }
        }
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
            match new["properties"]
                .get(name)
                .or(new.get("additionalProperties"))
            {
                Some(successor) => self.node(property, successor, &inner(name)),
                None if self.is_open => {}
                None => self.note(&inner(name), "it is gone"),
            }
        }
        // The values of a map may have any key, those of the new fields among them.
        if let Some(values) = old.get("additionalProperties") {
            let fields = new["properties"].as_object().into_iter().flatten();
            for (name, field) in fields.filter(|(name, _)| old["properties"].get(name).is_none()) {
                self.node(values, field, &inner(name));
            }
            self.node(
                values,
                new.get("additionalProperties").unwrap_or(&ANY),
                &format!("{path}[]"),
            );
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

#[test]
fn a_schema_breaks_exactly_when_it_takes_less() {
    let (text, number) = (json!({ "type": "string" }), json!({ "type": "integer" }));
    let list = |item: &Value| json!({ "type": "array", "items": item });
    let pair =
        |item: &Value| json!({ "type": "array", "prefixItems": [item, item], "maxItems": 2 });
    let map = |value: &Value| json!({ "type": "object", "additionalProperties": value });
    let record = |field: &Value| json!({ "type": "object", "properties": { "a": field }, "additionalProperties": false });
    let cases = [
        (pair(&text), list(&number), true),
        (pair(&text), pair(&number), true),
        (pair(&text), list(&text), false),
        (json!({ "type": "array" }), list(&number), true),
        (map(&text), record(&text), true),
        (record(&text), map(&text), false),
        (record(&text), map(&number), true),
        (
            text.clone(),
            json!({ "type": "string", "const": "a" }),
            true,
        ),
        (
            json!({ "const": "a" }),
            json!({ "enum": ["a", "b"] }),
            false,
        ),
        (
            json!({ "enum": ["a", "bc"] }),
            json!({ "minLength": 1, "maxLength": 2 }),
            false,
        ),
        (
            json!({ "enum": ["a", "bc"] }),
            json!({ "maxLength": 1 }),
            true,
        ),
        (
            json!({ "exclusiveMinimum": 0 }),
            json!({ "minimum": 0 }),
            false,
        ),
        (
            json!({ "minimum": 0 }),
            json!({ "exclusiveMinimum": 0 }),
            true,
        ),
        (
            json!({ "type": ["string", "null"] }),
            json!({ "anyOf": [text, { "type": "null" }] }),
            false,
        ),
    ];
    for (old, new, is_break) in cases {
        let as_input = input_breaks("t", "parameter", &old, &new, &BTreeMap::new());
        assert_eq!(
            !as_input.is_empty(),
            is_break,
            "{old} to {new}: {as_input:?}"
        );
        assert_eq!(
            !output_breaks("t", Some(&new), Some(&old)).is_empty(),
            is_break,
            "{new} to {old}"
        );
    }
}
