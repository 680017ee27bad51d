//! Names that every host takes, for tools and parameters whose server allows any.

use std::collections::{HashMap, HashSet};

use serde_json::{Map, Value};

const MAX_NAME: usize = 64;
/// Room for the number that tells a name from its twin.
const SUFFIX: usize = 6;

fn spelt(name: &str, max_len: usize) -> String {
    let mut spelt = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    if !spelt.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_') {
        spelt.insert(0, '_');
    }
    spelt.truncate(max_len);
    spelt
}

/// A name of letters, digits and `_` for each of `names`, in their order. One that needs no change keeps itself, and
/// any other that would be its twin gets a number.
pub(super) fn distinct<'a>(
    names: impl Iterator<Item = &'a str> + Clone,
    max_len: usize,
) -> Vec<String> {
    let mut unchanged: HashSet<&str> = names
        .clone()
        .filter(|name| spelt(name, max_len) == *name)
        .collect();
    let mut taken: HashSet<String> = unchanged.iter().map(|name| (*name).to_owned()).collect();
    let choose = |name: &str| {
        if unchanged.remove(name) {
            return name.to_owned();
        }
        let numbered =
            (2..).map(|number| format!("{}_{number}", spelt(name, max_len.saturating_sub(SUFFIX))));
        let mut choices = [spelt(name, max_len)].into_iter().chain(numbered);
        choices
            .find(|choice| taken.insert(choice.clone()))
            .unwrap_or_default()
    };
    names.map(choose).collect()
}

/// The most that a tool's name may have before `prefix` is put in front of it.
pub(super) fn room_after(prefix: Option<&str>) -> usize {
    (MAX_NAME - 1).saturating_sub(prefix.map_or(0, str::len))
}

/// The parameters of a tool, at any depth, that are offered under other names than the server's.
pub(super) struct Parameters {
    schema: Value,
    ours: HashMap<String, String>,
}

impl Parameters {
    pub(super) fn of(schema: Value) -> Self {
        let mut names: Vec<String> = Vec::new();
        visit(&mut schema.clone(), &mut |node| {
            names.extend(
                node.get("properties")
                    .and_then(Value::as_object)
                    .into_iter()
                    .flat_map(Map::keys)
                    .cloned(),
            );
        });
        names.sort();
        names.dedup();
        let ours = distinct(names.iter().map(String::as_str), MAX_NAME);
        Self {
            schema,
            ours: names
                .into_iter()
                .zip(ours)
                .filter(|(theirs, ours)| theirs != ours)
                .collect(),
        }
    }

    /// The schema under our names.
    pub(super) fn offered(&self) -> Value {
        let rename = |name: &str| self.ours.get(name).map_or(name, String::as_str).to_owned();
        let mut schema = self.schema.clone();
        visit(&mut schema, &mut |node| {
            if let Some(Value::Object(properties)) = node.get_mut("properties") {
                *properties = std::mem::take(properties)
                    .into_iter()
                    .map(|(name, property)| (rename(&name), property))
                    .collect();
            }
            for name in node
                .get_mut("required")
                .and_then(Value::as_array_mut)
                .into_iter()
                .flatten()
            {
                if let Value::String(name) = name {
                    *name = rename(name);
                }
            }
        });
        schema
    }

    /// Puts the server's names back, wherever its schema lists them. The keys of a free-form value stay as they are.
    pub(super) fn restore(&self, mut arguments: Value) -> Value {
        if !self.ours.is_empty() {
            self.restore_in(&mut arguments, vec![&self.schema]);
        }
        arguments
    }

    fn restore_in<'a>(&'a self, value: &mut Value, schemas: Vec<&'a Value>) {
        let forms = self.forms(schemas);
        match value {
            Value::Object(object) => {
                let listed = forms
                    .iter()
                    .filter_map(|form| form["properties"].as_object())
                    .flat_map(Map::keys);
                for theirs in listed {
                    if let Some(moved) = self.ours.get(theirs).and_then(|ours| object.remove(ours))
                    {
                        object.insert(theirs.clone(), moved);
                    }
                }
                for (key, value) in object {
                    let of_key = |form: &&'a Value| {
                        form["properties"]
                            .get(key)
                            .or(form.get("additionalProperties"))
                    };
                    self.restore_in(value, forms.iter().filter_map(of_key).collect());
                }
            }
            Value::Array(items) => {
                for (index, item) in items.iter_mut().enumerate() {
                    let of_item =
                        |form: &&'a Value| form["prefixItems"].get(index).or(form.get("items"));
                    self.restore_in(item, forms.iter().filter_map(of_item).collect());
                }
            }
            _ => {}
        }
    }

    /// `schemas`, with all that they refer to or are a union of.
    fn forms<'a>(&'a self, mut unread: Vec<&'a Value>) -> Vec<&'a Value> {
        let mut forms: Vec<&Value> = Vec::new();
        while let Some(form) = unread.pop() {
            if !forms.iter().any(|known| std::ptr::eq(*known, form)) {
                forms.push(form);
                unread.extend(
                    form["$ref"]
                        .as_str()
                        .and_then(|to| self.schema.pointer(to.strip_prefix('#')?)),
                );
                unread.extend(
                    UNIONS
                        .iter()
                        .filter_map(|keyword| form[keyword].as_array())
                        .flatten(),
                );
            }
        }
        forms
    }
}

const UNIONS: [&str; 3] = ["anyOf", "oneOf", "allOf"];

/// Calls `step` on each node of a schema as a server wrote it, children first.
fn visit(node: &mut Value, step: &mut dyn FnMut(&mut Map<String, Value>)) {
    let Value::Object(node) = node else {
        return;
    };
    for (keyword, value) in node.iter_mut() {
        match (keyword.as_str(), value) {
            ("properties" | "$defs" | "definitions", Value::Object(named)) => {
                named.values_mut().for_each(|child| visit(child, step))
            }
            ("anyOf" | "oneOf" | "allOf" | "prefixItems", Value::Array(all)) => {
                all.iter_mut().for_each(|child| visit(child, step))
            }
            ("items" | "additionalProperties", child) => visit(child, step),
            _ => {}
        }
    }
    step(node);
}
