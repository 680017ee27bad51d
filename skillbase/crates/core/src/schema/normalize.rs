//! Brings any JSON Schema to a normal form: no references but recursive ones, no `allOf`, one type a node,
//! and nothing but annotations beside a union.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::keywords::{self, DROPPED, TYPES, percent_decoded};
use super::nulls::{AskType, NullMarker};
use super::{Object, Origin, SchemaError, property_path, simplify};
use crate::util::text::excerpt;

/// Inlining can grow a small schema without end, so both its size and its depth are bounded.
const MAX_NODES: usize = 100_000;
const MAX_DEPTH: usize = 128;
/// Another server may send any number of schemas, so each may grow only in proportion to its size. References stay once it has
/// so many nodes for each of its own objects.
const GROWTH_BY_INLINING: usize = 20;
const MAX_GROWTH: usize = 200;

pub(super) fn normalize(
    raw: &Value,
    origin: Origin,
    ask_type: AskType<'_>,
) -> Result<Value, SchemaError> {
    let limit = |growth: usize| match origin {
        Origin::RawCheckedElsewhere => MAX_NODES.min(growth * objects_in(raw).max(10)),
        _ => MAX_NODES,
    };
    let mut normalizer = Normalizer {
        max_nodes: limit(MAX_GROWTH),
        max_inlined: limit(GROWTH_BY_INLINING),
        root: raw,
        origin,
        nodes: 0,
        depth: 0,
        inlining: vec!["#".into()],
        definitions: Vec::new(),
    };
    let mut root = normalizer.expand(raw, "")?;
    if let Some(Value::String(reference)) = root.get("$ref") {
        return Err(endless(reference, ""));
    }
    let mut nulls = NullMarker::new(ask_type);
    nulls.mark(&mut root, None);
    simplify::simplify(&mut root, origin);

    let mut definitions = Object::new();
    while let Some((reference, name)) = normalizer.definitions.get(definitions.len()).cloned() {
        let mut definition = normalizer.inline(&reference, &name)?;
        nulls.mark(&mut definition, Some(&name));
        simplify::simplify(&mut definition, origin);
        definitions.insert(name, definition.into());
    }
    if !definitions.is_empty() {
        root.insert("$defs".into(), definitions.into());
    }
    Ok(root.into())
}

pub(super) fn endless(reference: &str, path: &str) -> SchemaError {
    SchemaError::new(
        path,
        format!(
            "`{}` is defined only in terms of itself",
            excerpt(reference)
        ),
    )
}

pub(super) struct Normalizer<'a> {
    root: &'a Value,
    pub(super) origin: Origin,
    nodes: usize,
    max_nodes: usize,
    max_inlined: usize,
    depth: usize,
    /// The references being inlined, outermost first.
    inlining: Vec<String>,
    /// The recursive references that stay, each with its name under `$defs`.
    definitions: Vec<(String, String)>,
}

impl<'a> Normalizer<'a> {
    /// Runs one step of the work, within the limits on size and depth.
    pub(super) fn step<T>(
        &mut self,
        path: &str,
        work: impl FnOnce(&mut Self) -> Result<T, SchemaError>,
    ) -> Result<T, SchemaError> {
        self.nodes += 1;
        if self.nodes > self.max_nodes || self.depth >= MAX_DEPTH {
            let reason = format!(
                "the schema grows past {} nodes or {MAX_DEPTH} levels; simplify it",
                self.max_nodes
            );
            return Err(SchemaError::new(excerpt(path), reason));
        }
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        result
    }

    /// A copy for one more branch of a union. It counts towards the limit, which the next step enforces.
    pub(super) fn copy(&mut self, schema: &Object) -> Object {
        self.nodes += schema.values().map(objects_in).sum::<usize>();
        schema.clone()
    }

    fn expand(&mut self, raw: &Value, path: &str) -> Result<Object, SchemaError> {
        match raw {
            Value::Bool(true) => Ok(Object::new()),
            Value::Bool(false) => Ok(nothing()),
            Value::Object(raw) => self.step(path, |this| this.expand_object(raw, path)),
            _ if self.origin == Origin::RawCheckedElsewhere => Ok(Object::new()),
            other => {
                let found = excerpt(&other.to_string());
                Err(SchemaError::new(
                    path,
                    format!("a schema is an object, such as {{\"type\":\"string\"}}, not {found}"),
                ))
            }
        }
    }

    fn expand_object(&mut self, raw: &Object, path: &str) -> Result<Object, SchemaError> {
        let (mut own, mut parts) = (Object::new(), Vec::new());
        for (keyword, value) in raw {
            match self.expand_keyword(raw, keyword, value, path) {
                Ok(Expanded::Own(keyword)) => {
                    own.extend(keyword.map(|(keyword, value)| (keyword.to_owned(), value)));
                }
                Ok(Expanded::Parts(more)) => parts.extend(more),
                // Someone else checks what is left out.
                Err(_)
                    if self.origin == Origin::RawCheckedElsewhere
                        && self.nodes <= self.max_nodes => {}
                Err(error) => return Err(error),
            }
        }
        parts.into_iter().try_fold(own, |merged, part| {
            Ok(self.merge(merged, part, path)?.unwrap_or_else(nothing))
        })
    }

    fn expand_keyword<'k>(
        &mut self,
        raw: &Object,
        keyword: &'k str,
        value: &Value,
        path: &str,
    ) -> Result<Expanded<'k>, SchemaError> {
        if let Some(form) = keywords::malformed(keyword, value) {
            return Err(SchemaError::new(
                path,
                format!("`{keyword}` must be {form}"),
            ));
        }
        let has_tuple = raw.get("items").is_some_and(Value::is_array);
        let part = match (keyword, value) {
            ("$ref", Value::String(reference)) => self.follow(reference, path)?,
            ("allOf", Value::Array(all)) => {
                return Ok(Expanded::Parts(self.expand_each(all, path)?));
            }
            ("anyOf" | "oneOf", Value::Array(branches)) => {
                // Rust's variants exclude each other, and far more hosts read `anyOf`.
                let keyword = if self.origin.is_raw() {
                    keyword
                } else {
                    "anyOf"
                };
                union(keyword, self.expand_each(branches, path)?)
            }
            ("type", _) => {
                let mut types =
                    types(value, raw.get("nullable") == Some(&Value::Bool(true)), path)?;
                if keywords::has_impossible_enum(raw) {
                    let reason = format!(
                        "no value of the `enum` has the type {value}; correct one of the two"
                    );
                    return Err(SchemaError::new(path, reason));
                }
                if self.origin == Origin::Input {
                    mark_number_beside_text(&mut types);
                }
                types
            }
            ("not", _) if *value == json!({}) || *value == true => nothing(),
            ("const", _) => Object::from_iter([("enum".to_owned(), json!([value]))]),
            ("additionalItems", _) if !has_tuple => return Ok(Expanded::Own(None)),
            _ => return Ok(Expanded::Own(self.keyword(keyword, value, path)?)),
        };
        Ok(Expanded::Parts(vec![part]))
    }

    /// The normal form of a keyword that stands by itself, or `None` to drop it.
    fn keyword<'k>(
        &mut self,
        keyword: &'k str,
        value: &Value,
        path: &str,
    ) -> Result<Option<(&'k str, Value)>, SchemaError> {
        let inner = format!("{path}[]");
        Ok(Some(match (keyword, value) {
            _ if DROPPED.contains(&keyword) || keyword == "nullable" => return Ok(None),
            ("properties" | "patternProperties", Value::Object(properties)) => {
                let mut expanded = Object::new();
                for (name, schema) in properties {
                    expanded.insert(
                        name.clone(),
                        self.expand(schema, &property_path(path, name))?.into(),
                    );
                }
                (keyword, expanded.into())
            }
            ("additionalProperties" | "unevaluatedProperties", _) => {
                let schema = self.expand(value, &inner)?;
                let is_flag = value.is_boolean() || keywords::is_anything(&schema);
                (
                    "additionalProperties",
                    if is_flag {
                        (value != false).into()
                    } else {
                        schema.into()
                    },
                )
            }
            ("items" | "prefixItems", Value::Array(items)) => {
                ("prefixItems", self.expand_each(items, &inner)?.into())
            }
            ("items" | "additionalItems", _) => ("items", self.expand(value, &inner)?.into()),
            ("not", Value::Object(not))
                if not.len() == 1 && not.get("const").is_some_and(Value::is_i64) =>
            {
                (keyword, value.clone())
            }
            // Every key is a string, so this common form says nothing.
            ("propertyNames", _) if *value == json!({ "type": "string" }) => return Ok(None),
            ("propertyNames", _) => {
                let mut names = self.expand(value, &inner)?;
                names.retain(|keyword, _| {
                    !keywords::is_annotation(keyword) && keyword != keywords::ALSO
                });
                (keyword, names.into())
            }
            (
                "minLength" | "maxLength" | "minItems" | "maxItems" | "minProperties"
                | "maxProperties",
                _,
            ) => (keyword, keywords::as_count(value).into()),
            ("contentSchema", _) if has_reference(value) => return Ok(None),
            ("enum" | "format", _) => (keyword, value.clone()),
            _ if keywords::is_annotation(keyword)
                || keywords::constrained_type(keyword).is_some() =>
            {
                (keyword, value.clone())
            }
            _ if matches!(self.origin, Origin::RawCheckedElsewhere | Origin::Output) => {
                return Ok((!has_reference(value)).then(|| (keyword, value.clone())));
            }
            _ => {
                let reason = format!(
                    "the keyword `{}` cannot be enforced; remove it, or call `.checked_elsewhere()` on a raw tool \
                     whose handler checks it",
                    excerpt(keyword)
                );
                return Err(SchemaError::new(path, reason));
            }
        }))
    }

    fn expand_each(&mut self, schemas: &[Value], path: &str) -> Result<Vec<Object>, SchemaError> {
        schemas
            .iter()
            .map(|schema| self.expand(schema, path))
            .collect()
    }

    /// Inlines a reference, unless it is recursive and recursion has been entered already, or the schema has grown too far.
    fn follow(&mut self, reference: &str, path: &str) -> Result<Object, SchemaError> {
        let stays = self.is_recursive(reference)
            && self.inlining.iter().any(|outer| self.is_recursive(outer))
            || self.nodes > self.max_inlined;
        if !stays {
            return self.inline(reference, path);
        }
        let name = match self
            .definitions
            .iter()
            .find(|(known, _)| known == reference)
        {
            Some((_, name)) => name.clone(),
            None => {
                let last = reference
                    .rsplit('/')
                    .next()
                    .filter(|last| *last != "#")
                    .unwrap_or("Arguments");
                let mut name = last.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
                while self.definitions.iter().any(|(_, taken)| *taken == name) {
                    name.push('_');
                }
                self.definitions.push((reference.to_owned(), name.clone()));
                name
            }
        };
        Ok(Object::from_iter([(
            "$ref".to_owned(),
            format!("#/$defs/{name}").into(),
        )]))
    }

    fn inline(&mut self, reference: &str, path: &str) -> Result<Object, SchemaError> {
        let target = self.target(reference).ok_or_else(|| {
            let reason = format!(
                "`$ref` \"{}\" is not in this schema; put its target under `$defs`",
                excerpt(reference)
            );
            SchemaError::new(path, reason)
        })?;
        self.inlining.push(reference.to_owned());
        let expanded = self.expand(target, path);
        self.inlining.pop();
        expanded
    }

    /// Inlines one level of a reference that [`Self::follow`] left in place.
    pub(super) fn unfold(&mut self, kept: &str, path: &str) -> Result<Object, SchemaError> {
        let name = kept.trim_start_matches("#/$defs/");
        let original = self
            .definitions
            .iter()
            .find(|(_, known)| known == name)
            .map(|(reference, _)| reference.clone());
        self.inline(&original.ok_or_else(|| endless(kept, path))?, path)
    }

    fn target(&self, reference: &str) -> Option<&'a Value> {
        self.root
            .pointer(&percent_decoded(reference.strip_prefix('#')?))
    }

    /// Whether following references from this one leads back to it.
    fn is_recursive(&self, reference: &str) -> bool {
        let mut seen = BTreeSet::new();
        let mut open: Vec<&Value> = self.target(reference).into_iter().collect();
        while let Some(value) = open.pop() {
            match value {
                Value::Array(items) => open.extend(items),
                Value::Object(object) => {
                    match object.get("$ref").and_then(Value::as_str) {
                        Some(next) if next == reference => return true,
                        Some(next) if seen.insert(next) => open.extend(self.target(next)),
                        _ => {}
                    }
                    let is_used = |key: &str| key != "$defs" && key != "definitions";
                    open.extend(
                        object
                            .iter()
                            .filter(|(key, _)| is_used(key))
                            .map(|(_, value)| value),
                    );
                }
                _ => {}
            }
        }
        false
    }
}

/// What one keyword comes to.
enum Expanded<'k> {
    /// A keyword of the node itself, or nothing.
    Own(Option<(&'k str, Value)>),
    /// Schemas that a value must fit as well.
    Parts(Vec<Object>),
}

fn objects_in(value: &Value) -> usize {
    match value {
        Value::Object(object) => 1 + object.values().map(objects_in).sum::<usize>(),
        Value::Array(items) => items.iter().map(objects_in).sum(),
        _ => 0,
    }
}

/// A keyword that is passed on as it is must not point into `$defs`, which are inlined and dropped.
fn has_reference(value: &Value) -> bool {
    value.to_string().contains("\"$ref\"")
}

/// The schema that no value fits.
pub(super) fn nothing() -> Object {
    Object::from_iter([("enum".to_owned(), json!([]))])
}

/// The schema of a `type` keyword: one type, or a union of several.
fn types(value: &Value, is_nullable: bool, path: &str) -> Result<Object, SchemaError> {
    let null = Value::from("null");
    let names = value
        .as_array()
        .map_or(std::slice::from_ref(value), Vec::as_slice);
    let branches = names
        .iter()
        .chain(is_nullable.then_some(&null))
        .map(|name| match name.as_str() {
            Some(known) if TYPES.contains(&known) => {
                Ok(Object::from_iter([("type".to_owned(), name.clone())]))
            }
            _ => Err(SchemaError::new(
                path,
                format!(
                    "{} is not a type; use one of {}",
                    excerpt(&name.to_string()),
                    TYPES.join(", ")
                ),
            )),
        });
    Ok(union("anyOf", branches.collect::<Result<_, _>>()?))
}

/// The variants of an enum are written as `anyOf`, so a list of types is one type that has several spellings.
fn mark_number_beside_text(types: &mut Object) {
    if let Some(Value::Array(forms)) = types.get_mut("anyOf")
        && let Some(text) = forms.iter().position(|form| form["type"] == "string")
        && let Some(number) = forms.iter().position(|form| form["type"] == "number")
    {
        forms[text][keywords::MAY_BE_NUMBER] = true.into();
        forms[number][keywords::MAY_BE_TEXT] = true.into();
    }
}

/// A union of `branches`, with directly nested `anyOf`s spliced in.
pub(super) fn union(keyword: &str, mut branches: Vec<Object>) -> Object {
    if branches.len() <= 1 {
        return branches.pop().unwrap_or_else(nothing);
    }
    let mut union = Object::new();
    let mut flat = Vec::new();
    for mut branch in branches {
        match branch
            .get_mut("anyOf")
            .filter(|_| keyword == "anyOf")
            .map(Value::take)
        {
            Some(Value::Array(nested)) => {
                flat.extend(nested);
                if let Some(description) = branch.get("description") {
                    union
                        .entry("description")
                        .or_insert_with(|| description.clone());
                }
            }
            _ => flat.push(branch.into()),
        }
    }
    union.insert(keyword.to_owned(), flat.into());
    union
}
