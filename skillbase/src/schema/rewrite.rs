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

use serde_json::{Map, Value, json};

use super::keywords::{self, UNIONS};
use super::{Object, SchemaError, property_path};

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
pub(crate) fn portable(
    schema: &Value,
    mut step: impl FnMut(&mut Object, &str) -> Result<(), SchemaError>,
) -> Result<Value, SchemaError> {
    let mut schema = schema.clone();
    merge_root_union(&mut schema);
    walk(&mut schema, |node, path| {
        loosen_tuple(node);
        step(node, path)
    })?;
    Ok(schema)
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

/// Removes a keyword, keeping the order of the others.
pub fn take(node: &mut Map<String, Value>, keyword: &str) -> Option<Value> {
    let value = node.get_mut(keyword)?.take();
    node.retain(|key, _| key != keyword);
    Some(value)
}

/// Adds a sentence to the node's description.
pub fn note(node: &mut Map<String, Value>, sentence: &str) {
    let is_list = node
        .get("description")
        .and_then(Value::as_str)
        .is_some_and(|text| text.contains('\n'));
    append_description(node, if is_list { "\n" } else { " " }, sentence);
}

pub(super) fn append_description(node: &mut Object, separator: &str, text: &str) {
    match node.get_mut("description") {
        Some(Value::String(description)) if !description.is_empty() => {
            description.extend([separator, text])
        }
        _ => _ = node.insert("description".into(), text.into()),
    }
}

/// Removes a keyword and says what it meant in the description.
pub fn describe(node: &mut Map<String, Value>, keyword: &str) {
    if let Some(sentence) = take(node, keyword).and_then(|value| in_words(keyword, &value)) {
        note(node, &sentence);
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

/// A schema that accepts what any of `schemas` does.
fn any_of(schemas: impl IntoIterator<Item = Value>) -> Value {
    let mut distinct = Vec::new();
    for schema in schemas {
        if !distinct.contains(&schema) {
            distinct.push(schema);
        }
    }
    let is_choice = |schema: &Value| schema["type"] == "string" && schema["enum"].is_array();
    match distinct.as_slice() {
        [only] => only.clone(),
        all if all.iter().all(is_choice) => {
            let values: Vec<&Value> = all
                .iter()
                .filter_map(|schema| schema["enum"].as_array())
                .flatten()
                .collect();
            json!({ "type": "string", "enum": values })
        }
        all => json!({ "anyOf": all }),
    }
}

/// Writes a union of objects at the root, which no host takes, as one object with the properties of them all.
pub fn merge_root_union(schema: &mut Value) {
    let Some(root) = schema.as_object_mut() else {
        return;
    };
    let Some(Value::Array(mut forms)) = UNIONS.into_iter().find_map(|keyword| take(root, keyword))
    else {
        return;
    };
    forms.iter_mut().for_each(merge_root_union);
    let requires = |form: &Value, name: &str| {
        form["required"]
            .as_array()
            .is_some_and(|all| all.contains(&name.into()))
    };

    let mut properties = Object::new();
    let mut required = Vec::new();
    for name in forms
        .iter()
        .filter_map(|form| form["properties"].as_object())
        .flat_map(Object::keys)
    {
        if properties.contains_key(name) {
            continue;
        }
        let users: Vec<&Value> = forms
            .iter()
            .filter(|form| form["properties"].get(name).is_some())
            .collect();
        let mut property = any_of(users.iter().map(|form| form["properties"][name].clone()));
        if forms.iter().all(|form| requires(form, name)) {
            required.push(name.clone());
        } else if let Some(property) = property
            .as_object_mut()
            .filter(|_| users.len() < forms.len())
        {
            let companions: Vec<String> = users.iter().map(|form| marks_of(form, name)).collect();
            let need = if users.iter().all(|form| requires(form, name)) {
                ", and then required"
            } else {
                ""
            };
            note(
                property,
                &format!("Only with {}{need}.", companions.join(", or with ")),
            );
        }
        if let Some(property) = property.as_object_mut() {
            users
                .iter()
                .filter_map(|form| meaning_of_tag(form, name))
                .for_each(|meaning| note(property, &meaning));
        }
        properties.insert(name.clone(), property);
    }
    root.insert("properties".into(), properties.into());
    root.extend((!required.is_empty()).then(|| ("required".to_owned(), required.into())));
    if forms
        .iter()
        .all(|form| form["additionalProperties"] == false)
    {
        root.insert("additionalProperties".into(), false.into());
    }
}

/// The value of a property that can have only one, as a tag can.
fn only_value(property: &Value) -> Option<&Value> {
    if let [value] = property["enum"].as_array()?.as_slice() {
        Some(value)
    } else {
        None
    }
}

/// The description of a form, under its tag, if `name` is that tag.
fn meaning_of_tag(form: &Value, name: &str) -> Option<String> {
    let tag = only_value(&form["properties"][name])?;
    Some(format!("{tag}: {}", form["description"].as_str()?))
}

/// What tells one form of a union from the others: its tag, or else its keys other than `besides`.
fn marks_of(form: &Value, besides: &str) -> String {
    let properties = || {
        form["properties"]
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(name, _)| *name != besides)
    };
    let tag = properties()
        .find_map(|(name, property)| Some(format!("{name} = {}", only_value(property)?)));
    let keys: Vec<&str> = properties().map(|(name, _)| name.as_str()).collect();
    tag.unwrap_or_else(|| {
        if keys.is_empty() {
            "no other key".to_owned()
        } else {
            keys.join(", ")
        }
    })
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
