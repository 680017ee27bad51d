//! The definitions of tools for OpenAI's Chat Completions and Responses.

use serde_json::{Map, Value, json};
use skillbase::ToolInfo;
use skillbase::schema::{SchemaError, rewrite};

use super::strict;

const STRICT_KEYWORDS: &[&str] = &[
    "type",
    "description",
    "enum",
    "anyOf",
    "$defs",
    "$ref",
    "properties",
    "required",
    "additionalProperties",
    "items",
    "minItems",
    "maxItems",
    "pattern",
    "format",
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "multipleOf",
];

/// The fields that both APIs have. `strict` is always sent, since Responses takes its absence for "if possible".
pub(super) fn function(tool: &ToolInfo, is_strict: bool) -> Result<Value, SchemaError> {
    let is_strict = is_strict && !tells_null_from_absent(tool);
    let parameters = if is_strict {
        strict_schema(tool)?
    } else {
        rewrite::portable(tool.schema(), |_, _| Ok(()))?
    };
    Ok(
        json!({ "name": tool.name(), "description": tool.description(), "parameters": parameters, "strict": is_strict }),
    )
}

/// Strict mode sends null for what is left out, which such a tool would take as "clear it".
pub(crate) fn tells_null_from_absent(tool: &ToolInfo) -> bool {
    fn takes_null(schema: &Value) -> bool {
        let forms = schema["anyOf"].as_array().or(schema["oneOf"].as_array());
        schema["type"] == "null"
            || schema["enum"]
                .as_array()
                .is_some_and(|values| values.contains(&Value::Null))
            || forms.is_some_and(|forms| forms.iter().any(takes_null))
    }
    let (root, mut is_found) = (tool.schema(), false);
    _ = rewrite::walk(&mut root.clone(), |node, _| {
        let properties = node.get("properties").and_then(Value::as_object);
        is_found |= properties.into_iter().flatten().any(|(name, property)| {
            let pointer = property["$ref"]
                .as_str()
                .and_then(|to| to.strip_prefix('#'));
            let schema = pointer
                .and_then(|pointer| root.pointer(pointer))
                .unwrap_or(property);
            // A free-form value takes null too, but strict mode refuses that for another reason.
            let is_free = schema["anyOf"]
                .as_array()
                .is_some_and(|forms| forms.contains(&json!({ "type": "object" })));
            !strict::is_required(node, name) && takes_null(schema) && !is_free
        });
        Ok(())
    });
    is_found
}

fn strict_schema(tool: &ToolInfo) -> Result<Value, SchemaError> {
    let (mut properties, mut choices, mut characters) = (0, 0, 0);
    let schema = rewrite::portable(tool.schema(), |node, path| {
        strict::require_closed(node, path)?;
        rewrite::limit_format(node, strict::FORMATS);
        rewrite::keep_only(node, STRICT_KEYWORDS);
        // A reference may have no siblings, so one with a description goes inside a union of one.
        if let Some(reference) = (node.len() > 1)
            .then(|| rewrite::take(node, "$ref"))
            .flatten()
        {
            node.insert("anyOf".into(), json!([{ "$ref": reference }]));
        }
        require_all(node);

        let names = ["properties", "$defs"]
            .into_iter()
            .filter_map(|keyword| node.get(keyword)?.as_object())
            .flat_map(Map::keys);
        let values = node
            .get("enum")
            .and_then(Value::as_array)
            .map_or(&[][..], Vec::as_slice);
        let own_characters: usize = values
            .iter()
            .filter_map(Value::as_str)
            .map(|value| value.chars().count())
            .sum();
        if values.len() > 250 && own_characters > 15_000 {
            return Err(SchemaError::new(
                path,
                "an enum of over 250 values may have 15,000 characters in strict mode; take a string",
            ));
        }
        properties += node
            .get("properties")
            .and_then(Value::as_object)
            .map_or(0, Map::len);
        choices += values.len();
        characters += own_characters + names.map(|name| name.chars().count()).sum::<usize>();
        Ok(())
    })?;
    let budgets = [
        (properties, 5000, "properties"),
        (choices, 1000, "enum values"),
        (characters, 120_000, "characters of names"),
        (levels(&schema), 10, "levels"),
    ];
    match budgets.into_iter().find(|(used, limit, _)| used > limit) {
        Some((used, limit, what)) => Err(SchemaError::new(
            "",
            format!("it has {used} {what}, and strict mode allows {limit}; simplify it"),
        )),
        None => Ok(schema),
    }
}

/// Every property is required in strict mode, so an optional one takes null instead.
fn require_all(node: &mut Map<String, Value>) {
    let Some(Value::Object(mut properties)) = node.get_mut("properties").map(Value::take) else {
        return;
    };
    for property in properties
        .iter_mut()
        .filter(|(name, _)| !strict::is_required(node, name))
        .filter_map(|(_, one)| one.as_object_mut())
    {
        rewrite::describe(property, "default");
        rewrite::loosen_one_of(property);
        let description = rewrite::take(property, "description");
        let mut forms = match rewrite::take(property, "anyOf") {
            Some(Value::Array(forms)) => forms,
            _ => vec![std::mem::take(property).into()],
        };
        forms.retain(|form| form["type"] != "null");
        forms.push(json!({ "type": "null" }));
        property.extend(description.map(|description| ("description".to_owned(), description)));
        property.insert("anyOf".into(), forms.into());
    }
    node.insert("required".into(), properties.keys().cloned().collect());
    node.insert("properties".into(), properties.into());
}

fn levels(schema: &Value) -> usize {
    let named = ["properties", "$defs"]
        .into_iter()
        .filter_map(|keyword| schema[keyword].as_object())
        .flat_map(Map::values);
    let children = named
        .chain(schema["anyOf"].as_array().into_iter().flatten())
        .chain(schema.get("items"));
    usize::from(schema["type"] == "object" || schema["type"] == "array")
        + children.map(levels).max().unwrap_or(0)
}
