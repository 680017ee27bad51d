//! Steps that rewrite a normalized schema. A host's dialect is a few of them, applied with [`walk`].
//!
//! No step weakens a check: calls are always checked against the normalized schema, and what a step removes it says
//! in the description instead.
//!
//! ```
//! use skillbase::schema::rewrite;
//! use skillbase::serde_json::json;
//!
//! let mut schema = json!({ "type": "object", "properties": { "days": { "type": "integer", "minimum": 1 } } });
//! rewrite::walk(&mut schema, |node, _path| {
//!     rewrite::keep_only(node, &["type", "description", "properties", "required"]);
//!     Ok(())
//! })?;
//! assert_eq!(schema["properties"]["days"], json!({ "type": "integer", "description": "At least 1." }));
//! # Ok::<(), skillbase::schema::SchemaError>(())
//! ```

use serde_json::{Map, Value};

pub use super::javascript::describe_foreign_patterns;
pub use super::node::{note, take};
use super::root_union::any_of;
pub use super::root_union::merge_root_union;
use super::{Object, SchemaError, keywords, property_path};

/// Calls `step` on every node, parents first, with the node's path. Property names are never taken for keywords.
///
/// # Errors
///
/// The first error that `step` returns.
pub fn walk(
    schema: &mut Value,
    mut step: impl FnMut(&mut Map<String, Value>, &str) -> Result<(), SchemaError>,
) -> Result<(), SchemaError> {
    type Step<'a> = dyn FnMut(&mut Object, &str) -> Result<(), SchemaError> + 'a;
    fn visit(node: &mut Object, path: &str, step: &mut Step<'_>) -> Result<(), SchemaError> {
        let mut result = step(node, path);
        for_each_child(node, path, &mut |child, path| {
            if result.is_ok() {
                result = visit(child, path, step);
            }
        });
        result
    }
    schema
        .as_object_mut()
        .map_or(Ok(()), |root| visit(root, "", &mut step))
}

/// `schema` without what no model provider takes, and with `step` then applied to each node.
///
/// # Errors
///
/// The first error that `step` returns.
pub fn portable(
    schema: &Value,
    mut step: impl FnMut(&mut Map<String, Value>, &str) -> Result<(), SchemaError>,
) -> Result<Value, SchemaError> {
    let mut schema = schema.clone();
    describe_foreign_patterns(&mut schema);
    merge_root_union(&mut schema);
    walk(&mut schema, |node, path| {
        loosen_tuple(node);
        step(node, path)
    })?;
    Ok(schema)
}

/// Leaves no reference, and no keyword but those `allowed`.
///
/// # Errors
///
/// As [`walk`].
pub fn flatten(schema: &mut Value, allowed: &[&str]) -> Result<(), SchemaError> {
    unroll_recursion(schema);
    walk(schema, |node, _| {
        loosen_one_of(node);
        if let Some(Value::Object(patterns)) = take(node, "patternProperties") {
            let keys: Vec<&str> = patterns.keys().map(String::as_str).collect();
            note(node, &format!("Keys match {}.", keys.join(" or ")));
            if let Some(values) = patterns.values().next() {
                node.insert("additionalProperties".into(), values.clone());
            }
        }
        keep_only(node, allowed);
        Ok(())
    })
}

pub(super) fn for_each_child(
    node: &mut Object,
    path: &str,
    visit: &mut dyn FnMut(&mut Object, &str),
) {
    for (keyword, value) in node {
        let mut child =
            |value: &mut Value, path: &str| value.as_object_mut().map(|child| visit(child, path));
        match (keyword.as_str(), value) {
            ("properties" | "patternProperties" | "$defs", Value::Object(named)) => {
                named
                    .iter_mut()
                    .for_each(|(name, value)| _ = child(value, &property_path(path, name)));
            }
            ("anyOf" | "oneOf", Value::Array(all)) => {
                all.iter_mut().for_each(|value| _ = child(value, path))
            }
            ("prefixItems", Value::Array(all)) => all
                .iter_mut()
                .for_each(|value| _ = child(value, &format!("{path}[]"))),
            ("items" | "additionalProperties", value) => _ = child(value, &format!("{path}[]")),
            _ => {}
        }
    }
}

/// Removes a keyword and says what it meant in the description.
pub fn describe(node: &mut Map<String, Value>, keyword: &str) {
    if let Some(sentence) = take(node, keyword).and_then(|value| in_words(keyword, &value)) {
        note(node, &sentence);
    }
}

/// Keeps a `format` only if it is one of `allowed`.
pub fn limit_format(node: &mut Map<String, Value>, allowed: &[&str]) {
    if node
        .get("format")
        .and_then(Value::as_str)
        .is_some_and(|format| !allowed.contains(&format))
    {
        describe(node, "format");
    }
}

/// Applies [`describe`] to every keyword that is not `allowed`.
pub fn keep_only(node: &mut Map<String, Value>, allowed: &[&str]) {
    let others: Vec<String> = node
        .keys()
        .filter(|keyword| !allowed.contains(&keyword.as_str()))
        .cloned()
        .collect();
    others.iter().for_each(|keyword| describe(node, keyword));
}

pub(super) fn in_words(keyword: &str, value: &Value) -> Option<String> {
    let bare = value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned);
    Some(match keyword {
        "minimum" => format!("At least {value}."),
        "maximum" => format!("At most {value}."),
        "exclusiveMinimum" => format!("Above {value}."),
        "exclusiveMaximum" => format!("Below {value}."),
        "multipleOf" => format!("A multiple of {value}."),
        "minLength" => format!("Length at least {value}."),
        "maxLength" => format!("Length at most {value}."),
        "minItems" | "minProperties" => format!("Count at least {value}."),
        "maxItems" | "maxProperties" => format!("Count at most {value}."),
        "uniqueItems" if value == true => "No repeats.".to_owned(),
        "pattern" => format!("Matches the pattern {bare}."),
        "format" => format!("Format: {bare}."),
        "default" => format!("Default: {value}."),
        "enum" => format!("One of {value}."),
        "not" if value["const"].is_number() => format!("Not {}.", value["const"]),
        "propertyNames" => format!("Each key fits the schema {value}."),
        "deprecated" if value == true => "Deprecated.".to_owned(),
        "additionalProperties" if value.is_object() => {
            format!("Any keys, each with a value of schema {value}.")
        }
        "additionalProperties" | "uniqueItems" => return None,
        _ if keywords::is_annotation(keyword) && !keyword.starts_with("example") => return None,
        _ => format!("{keyword}: {value}."),
    })
}

/// Writes `oneOf` as `anyOf`.
pub fn loosen_one_of(node: &mut Map<String, Value>) {
    if let Some(branches) = take(node, "oneOf") {
        node.insert("anyOf".into(), branches);
    }
}

/// Writes a tuple as an array of any of its members, with their order in the description.
pub fn loosen_tuple(node: &mut Map<String, Value>) {
    let Some(Value::Array(members)) = take(node, "prefixItems") else {
        return;
    };
    let order: Vec<&str> = members
        .iter()
        .map(|member| member["type"].as_str().unwrap_or("value"))
        .collect();
    note(node, &format!("In this order: {}.", order.join(", ")));
    let items = any_of(members.iter().cloned().chain(take(node, "items")));
    node.insert("items".into(), items);
}

/// Removes `$ref` and `$defs`: each recursive type is written out once more, and below that is only described.
pub fn unroll_recursion(schema: &mut Value) {
    fn unroll(node: &mut Object, definitions: &Value, is_last: bool) {
        let Some(Value::String(reference)) = take(node, "$ref") else {
            return for_each_child(node, "", &mut |child, _| {
                unroll(child, definitions, is_last)
            });
        };
        let name = reference.trim_start_matches("#/$defs/");
        let mut definition = definitions[name].as_object().cloned().unwrap_or_default();
        if is_last {
            let kind = keywords::type_of(&definition)
                .filter(|kind| *kind != "array")
                .unwrap_or("object");
            node.insert("type".into(), kind.into());
            note(
                node,
                &format!("A nested {name}, of the same form as the one that holds it."),
            );
        } else {
            unroll(&mut definition, definitions, true);
            definition.extend(std::mem::take(node));
            *node = definition;
        }
    }
    if let Some(root) = schema.as_object_mut()
        && let Some(definitions) = take(root, "$defs")
    {
        unroll(root, &definitions, false);
    }
}
