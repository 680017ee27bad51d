//! What the strict modes of OpenAI and Anthropic share.

use serde_json::{Map, Value};
use skillbase::schema::{SchemaError, rewrite};

pub(super) const FORMATS: &[&str] = &[
    "date-time",
    "time",
    "date",
    "duration",
    "email",
    "hostname",
    "ipv4",
    "ipv6",
    "uuid",
];

/// Refuses what a grammar cannot be made from: an object of unknown keys, and a value of any type.
pub(super) fn require_closed(node: &mut Map<String, Value>, path: &str) -> Result<(), SchemaError> {
    rewrite::loosen_one_of(node);
    let is_object = node.get("type").is_some_and(|kind| kind == "object");
    let is_open = node
        .get("additionalProperties")
        .is_none_or(|others| others != false)
        || node.contains_key("patternProperties");
    if is_object && is_open
        || !["type", "anyOf", "$ref", "enum"]
            .iter()
            .any(|keyword| node.contains_key(*keyword))
    {
        let fix = "take a struct, or a list of key and value pairs, or let this tool be non-strict with `strict_where_possible`";
        return Err(SchemaError::new(
            path,
            format!("strict mode cannot express a map or a free-form value; {fix}"),
        ));
    }
    if is_object {
        node.entry("properties")
            .or_insert_with(|| Map::new().into());
    }
    Ok(())
}

pub(super) fn is_required(node: &Map<String, Value>, name: &str) -> bool {
    node.get("required")
        .and_then(Value::as_array)
        .is_some_and(|all| all.iter().any(|known| known == name))
}
