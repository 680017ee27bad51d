//! The last touches, made after the rules are compiled because they remove or disguise what the rules need.

use serde_json::{Value, json};

use super::nulls::{BUFFERED, HIDES_DEFAULT, KEEPS_NULL};
use super::rewrite::{self, take};
use super::{Object, keywords};

/// Marks a `default` that is only one run of a function. It is checked against the limits, and is not published.
pub(crate) const COMPUTED_DEFAULT: &str = "x-skillbase-computed-default";

/// Keywords that open a node, in this order, so that a schema reads from the top down.
const LEADING: &[&str] = &["type", "description", "enum", "properties", "required"];

/// The formats of JSON Schema 2020-12 that common validators know. They warn about any other.
const STANDARD_FORMATS: &[&str] = &[
    "date-time",
    "date",
    "time",
    "duration",
    "email",
    "hostname",
    "ipv4",
    "ipv6",
    "uri",
    "uri-reference",
    "uri-template",
    "uuid",
    "json-pointer",
    "relative-json-pointer",
    "regex",
];

/// Moves a string's `format` into its description, unless it is a standard one.
pub(super) fn describe_other_formats(schema: &mut Value) {
    _ = rewrite::walk(schema, |node, _| {
        rewrite::limit_format(node, STANDARD_FORMATS);
        Ok(())
    });
}

pub(super) fn to_public_schema(schema: &mut Value) {
    if let Value::Object(root) = schema {
        publish_node(root);
    }
}

fn publish_node(schema: &mut Object) {
    rewrite::for_each_child(schema, "", &mut |child, _| publish_node(child));
    if keywords::is_anything(schema) {
        // Some clients send a value as text when its schema names no type, and some refuse `true`.
        let branches = json!([
            { "type": "string" },
            { "type": "number" },
            { "type": "boolean" },
            { "type": "object" },
            { "type": "array", "items": { "description": "Any JSON value." } },
            { "type": "null" },
        ]);
        schema.insert("anyOf".into(), branches);
    }
    if take(schema, COMPUTED_DEFAULT).is_some() {
        take(schema, "default");
    }
    let is_number = matches!(keywords::type_of(schema), Some("integer" | "number"));
    if keywords::type_of(schema) == Some("string") {
        for limit in keywords::NUMBER_LIMITS {
            rewrite::describe(schema, limit);
        }
    }
    schema.retain(|keyword, value| match keyword.as_str() {
        "format" | "pattern" | "minLength" | "maxLength" => !is_number,
        BUFFERED | HIDES_DEFAULT | KEEPS_NULL | keywords::IGNORES_KEYS => false,
        keywords::MAY_BE_TEXT | keywords::MAY_BE_NUMBER => false,
        "additionalProperties" => *value != true,
        "required" => *value != json!([]),
        _ => true,
    });
    let mut ordered: Object = LEADING
        .iter()
        .filter_map(|keyword| Some(((*keyword).to_owned(), take(schema, keyword)?)))
        .collect();
    ordered.extend(std::mem::take(schema));
    *schema = ordered;
}
