//! Turns a schema in normal form into the one that reads best: typed nodes, closed objects, plain enums.

use serde_json::{Value, json};

use super::keywords::{self, ALSO, BY_TYPE};
use super::nulls::KEEPS_NULL;
use super::rewrite::{self, take};
use super::{Object, Origin, SchemaError};

/// Holds the docs of an enum's variants until its description is settled.
const VARIANT_DOCS: &str = "x-skillbase-variant-docs";

pub(super) fn simplify(schema: &mut Object, origin: Origin) {
    simplify_node(schema, origin);
    finish_descriptions(schema);
}

fn finish_descriptions(schema: &mut Object) {
    rewrite::for_each_child(schema, "", &mut |child, _| finish_descriptions(child));
    if let Some(Value::String(docs)) = take(schema, VARIANT_DOCS) {
        super::node::append_description(schema, "\n", &docs);
    }
    if let Some(Value::Array(limits)) = take(schema, ALSO) {
        let limits = limits.iter().filter_map(Value::as_object).flatten();
        for sentence in limits.filter_map(|(keyword, limit)| rewrite::in_words(keyword, limit)) {
            rewrite::note(schema, &sentence);
        }
    }
}

fn simplify_node(schema: &mut Object, origin: Origin) {
    rewrite::for_each_child(schema, "", &mut |child, _| simplify_node(child, origin));
    infer_type(schema);
    drop_idle_keywords(schema, origin);
    join_unit_variants(schema);
    lift_only_branch(schema, origin);
    match keywords::type_of(schema) {
        Some("object") if origin != Origin::Output => close(schema, origin),
        Some("array") => settle_items(schema),
        _ => {}
    }
}

/// Whether every value of the schema is an object.
pub(super) fn is_object(schema: &Value) -> bool {
    match schema.as_object().and_then(keywords::branches) {
        Some((_, branches)) => branches.iter().all(is_object),
        None => schema["type"] == "object",
    }
}

/// Gives the root what every host demands of it.
pub(super) fn root(schema: &mut Value) -> Result<(), SchemaError> {
    let is_allowed = is_object(schema) || schema.as_object().is_some_and(keywords::is_anything);
    let Some(root) = schema.as_object_mut().filter(|_| is_allowed) else {
        return Err(SchemaError::new(
            "",
            "the arguments must be an object; use a struct with named fields",
        ));
    };
    root.insert("type".into(), "object".into());
    root.retain(|keyword, _| keyword != "description" && keyword != "default");
    // Inside a schema, an object that lists no properties is free-form. A tool that lists none takes none.
    if root.get("properties") == Some(&json!({})) && !root.contains_key("patternProperties") {
        root.entry("additionalProperties").or_insert(false.into());
    }
    if keywords::branches(root).is_none() {
        root.entry("properties").or_insert_with(|| json!({}));
    }
    Ok(())
}

fn infer_type(schema: &mut Object) {
    if schema.contains_key("type") {
        return;
    }
    let kind = match schema.get("enum").and_then(Value::as_array) {
        Some(values) => {
            let mut kinds = values.iter().map(keywords::type_of_value);
            kinds
                .next()
                .filter(|first| kinds.all(|kind| kind == *first))
        }
        None => {
            let is_used =
                |keywords: &[&str]| keywords.iter().any(|keyword| schema.contains_key(*keyword));
            BY_TYPE
                .iter()
                .find(|(_, keywords)| is_used(keywords))
                .map(|(kind, _)| *kind)
        }
    };
    schema.extend(kind.map(|kind| ("type".to_owned(), kind.into())));
}

/// Drops what cannot apply to the schema's type, as splitting a list of types leaves behind.
fn drop_idle_keywords(schema: &mut Object, origin: Origin) {
    let Some(kind) = keywords::type_of(schema).map(|kind| kind.replace("integer", "number")) else {
        return;
    };
    // A Rust type reads a number and its text as one value, so neither may be a way round the limits of the other.
    let other_kind = if schema.contains_key(keywords::MAY_BE_TEXT) {
        Some("string")
    } else if origin == Origin::Input && kind == "string" && !schema.contains_key("enum") {
        Some("number")
    } else {
        None
    };
    schema.retain(|keyword, _| match keyword.as_str() {
        "enum" => kind != "null",
        "format" => kind == "string" || kind == "number",
        "not" | ALSO => kind != "null",
        _ => keywords::constrained_type(keyword)
            .is_none_or(|own| own == kind || Some(own) == other_kind),
    });
}

/// Joins the branches that are unit variants into one `enum`, with their docs in the description.
fn join_unit_variants(schema: &mut Object) {
    let is_variant = |branch: &Value| {
        let is_plain =
            |keyword: &String| ["type", "enum", "description"].contains(&keyword.as_str());
        branch["type"] == "string"
            && branch["enum"].is_array()
            && branch
                .as_object()
                .is_some_and(|branch| branch.keys().all(is_plain))
    };
    let Some((keyword, branches)) = keywords::branches(schema) else {
        return;
    };
    let (variants, mut rest): (Vec<Value>, Vec<Value>) =
        branches.iter().cloned().partition(is_variant);
    if variants.len() < 2 {
        return;
    }
    let (mut names, mut docs) = (Vec::new(), Vec::new());
    for variant in &variants {
        let values = variant["enum"].as_array().map_or(&[][..], Vec::as_slice);
        if let ([Value::String(name)], Some(doc)) = (values, variant["description"].as_str()) {
            let doc = doc.split_whitespace().collect::<Vec<_>>().join(" ");
            docs.push(format!("- {name}: {doc}"));
        }
        names.extend_from_slice(values);
    }
    if !docs.is_empty() {
        schema.insert(VARIANT_DOCS.into(), docs.join("\n").into());
    }
    rest.insert(0, json!({ "type": "string", "enum": names }));
    schema.insert(keyword.into(), rest.into());
}

fn lift_only_branch(schema: &mut Object, origin: Origin) {
    let Some((keyword, [Value::Object(only)])) =
        keywords::branches(schema).map(|(key, all)| (key, &all[..]))
    else {
        return;
    };
    let mut lifted = only.clone();
    take(schema, keyword);
    if let Some(of_type) = lifted.get("description").filter(|_| !origin.is_raw()) {
        super::node::add_description_of_type(schema, of_type);
    }
    lifted.extend(std::mem::take(schema));
    *schema = lifted;
}

fn close(schema: &mut Object, origin: Origin) {
    let required = schema
        .get("required")
        .and_then(Value::as_array)
        .cloned()
        .unwrap_or_default();
    if !required.is_empty() {
        schema.entry("properties").or_insert_with(|| json!({}));
    }
    let Some(Value::Object(properties)) = schema.get_mut("properties") else {
        return;
    };
    if properties.is_empty() && required.is_empty() && origin.is_raw() {
        return;
    }
    let lists_none = properties.is_empty() && !required.is_empty();
    for (name, property) in properties.iter_mut() {
        if let Some(property) = property
            .as_object_mut()
            .filter(|_| !required.iter().any(|known| known == name))
        {
            drop_null(property, origin);
        }
    }
    for name in required.iter().filter_map(Value::as_str) {
        properties.entry(name).or_insert_with(|| json!({}));
    }
    if origin == Origin::Input && !schema.contains_key("additionalProperties") {
        schema.insert(keywords::IGNORES_KEYS.into(), true.into());
    }
    schema
        .entry("additionalProperties")
        .or_insert(lists_none.into());
    // A closed object forbids a key by not listing it.
    if schema["additionalProperties"] == false
        && let Some(Value::Object(properties)) = schema.get_mut("properties")
    {
        properties.retain(|name, property| {
            !keywords::is_nothing(property) || required.contains(&name.as_str().into())
        });
    }
}

/// Leaves "may be left out" as the one way to say that a property is optional.
fn drop_null(property: &mut Object, origin: Origin) {
    let defaults_to_null = property.get("default").is_some_and(Value::is_null);
    if defaults_to_null {
        take(property, "default");
    }
    // In a hand-written schema, null may mean something that leaving the property out does not.
    if origin != Origin::Input && !defaults_to_null
        || property.get(KEEPS_NULL) == Some(&true.into())
    {
        return;
    }
    for keyword in keywords::UNIONS {
        if let Some(Value::Array(branches)) = property.get_mut(keyword) {
            let before = branches.len();
            branches.retain(|branch| branch["type"] != "null");
            if origin == Origin::RawCheckedElsewhere && branches.len() < before {
                property.insert(KEEPS_NULL.into(), false.into());
            }
        }
    }
    lift_only_branch(property, origin);
}

/// Gives every array `items`, unless it is a tuple of unlike members.
fn settle_items(schema: &mut Object) {
    let members = schema
        .get("prefixItems")
        .and_then(Value::as_array)
        .cloned()
        .unwrap_or_default();
    let mut most = schema.get("maxItems").and_then(Value::as_u64);
    if schema.get("items").is_some_and(keywords::is_nothing) {
        take(schema, "items");
        most = Some(most.unwrap_or(u64::MAX).min(members.len() as u64));
        schema.insert("maxItems".into(), most.into());
    }
    let is_closed = most.is_some_and(|most| most <= members.len() as u64);
    match members.first() {
        Some(first) if is_closed && members.iter().all(|member| member == first) => {
            take(schema, "prefixItems");
            schema.insert("items".into(), first.clone());
        }
        Some(_) => {}
        None => {
            take(schema, "prefixItems");
            schema.entry("items").or_insert_with(|| json!({}));
        }
    }
}
