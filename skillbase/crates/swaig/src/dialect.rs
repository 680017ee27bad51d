//! A tool as a SWAIG function. SignalWire's schema allows few keywords, so most move into descriptions.

use serde_json::{Map, Value, json};
use skillbase::ToolInfo;
use skillbase::hosting::text::suggest;
use skillbase::schema::{SchemaError, rewrite};

use super::HOST;

type Test = fn(&Value) -> bool;

/// The keys that `swaig_fields` and `meta(swaig = ..)` may set, each with its form.
const FIELDS: &[(&str, &str, Test)] = &[
    ("active", "true or false", Value::is_boolean),
    ("data_map", "an object", Value::is_object),
    (
        "fillers",
        "an object such as {\"en-US\": [\"One moment\"]}",
        Value::is_object,
    ),
    ("meta_data", "an object", Value::is_object),
    ("meta_data_token", "a string", Value::is_string),
    ("secure", "true or false", Value::is_boolean),
    ("skip_fillers", "true or false", Value::is_boolean),
    ("wait_file", "a string", Value::is_string),
    ("wait_file_loops", "a whole number", |loops| {
        whole_number(loops).is_some()
    }),
    ("wait_for_fillers", "true or false", Value::is_boolean),
    ("web_hook_url", "a string", Value::is_string),
];
const FORMATS: &[&str] = &[
    "date_time",
    "time",
    "date",
    "duration",
    "email",
    "hostname",
    "ipv4",
    "ipv6",
    "uri",
    "uuid",
];

/// A tool's entry in `SWAIG.functions`, without the URL that the server adds for each call.
///
/// # Errors
///
/// If its `swaig_fields` or `meta(swaig = ..)` has a key that SignalWire does not know, or a value of another type.
pub fn definition(tool: &ToolInfo) -> Result<Value, SchemaError> {
    let mut entry = json!({ "function": function_name(tool), "description": tool.description(), "parameters": lower(tool.schema())? });
    let refuse = |reason: String| Err(SchemaError::new("", reason));
    let fields = match tool.meta(HOST) {
        Some(Value::Object(fields)) => fields,
        Some(_) => return refuse("`meta(swaig = ..)` must be an object".to_owned()),
        None => return Ok(entry),
    };
    for (key, value) in fields {
        match FIELDS.iter().find(|(known, ..)| known == key) {
            None => {
                return refuse(format!(
                    "`{key}` is not a SWAIG field; {}",
                    suggest(key, FIELDS.iter().map(|field| field.0), "fields")
                ));
            }
            Some((_, form, fits)) if !fits(value) => {
                return refuse(format!("the SWAIG field `{key}` must be {form}"));
            }
            // This key decides whether the URL has a token, and never goes on the wire.
            Some(("secure", ..)) => {}
            Some(("wait_file_loops", ..)) => entry[key] = whole_number(value).into(),
            Some(_) => entry[key] = value.clone(),
        }
    }
    Ok(entry)
}

fn whole_number(value: &Value) -> Option<i64> {
    value.as_i64().or_else(|| value.as_str()?.parse().ok())
}

/// SignalWire allows no hyphen, and the agent finds the tool under either spelling.
pub(super) fn function_name(tool: &ToolInfo) -> String {
    tool.name().replace('-', "_")
}

fn lower(schema: &Value) -> Result<Value, SchemaError> {
    let mut schema = schema.clone();
    rewrite::merge_root_union(&mut schema);
    rewrite::unroll_recursion(&mut schema);
    rewrite::walk(&mut schema, |node, _| {
        lower_node(node);
        Ok(())
    })?;
    if let Some(root) = schema.as_object_mut() {
        root.retain(|keyword, _| ["type", "properties", "required"].contains(&keyword.as_str()));
    }
    Ok(schema)
}

fn lower_node(node: &mut Map<String, Value>) {
    rewrite::loosen_one_of(node);
    rewrite::loosen_tuple(node);
    let kind = node
        .get("type")
        .and_then(Value::as_str)
        .unwrap_or_default()
        .to_owned();
    let own: &[&str] = match kind.as_str() {
        "" => return lower_union(node),
        "string" => &["default", "enum", "pattern", "format"],
        "integer" | "number" => &["default", "enum"],
        "boolean" => &["default"],
        "array" => &["items"],
        "object" => &["properties", "required"],
        _ => &[],
    };
    match node
        .get("format")
        .and_then(Value::as_str)
        .map(|format| format.replace('-', "_"))
    {
        Some(format) if FORMATS.contains(&format.as_str()) => {
            _ = node.insert("format".into(), format.into())
        }
        _ => rewrite::describe(node, "format"),
    }
    let fits = |default: &Value| match kind.as_str() {
        "string" => default.is_string(),
        "integer" => default.is_i64(),
        "number" => default.is_number(),
        _ => default.is_boolean(),
    };
    if !node.get("default").is_some_and(fits) {
        rewrite::describe(node, "default");
    }
    rewrite::keep_only(node, &[&["type", "description"], own].concat());
    if kind == "null" {
        node.entry("description")
            .or_insert_with(|| "No value.".into());
    }
}

/// A union may have no other key, so its words go to its first branch.
fn lower_union(node: &mut Map<String, Value>) {
    rewrite::keep_only(node, &["anyOf", "description"]);
    let description = rewrite::take(node, "description");
    let any = || json!([{ "type": "string" }, { "type": "number" }, { "type": "boolean" }, { "type": "object" }]);
    let first = node
        .entry("anyOf")
        .or_insert_with(any)
        .get_mut(0)
        .and_then(Value::as_object_mut);
    if let (Some(first), Some(description)) = (first, description) {
        let own = first.insert("description".into(), description);
        own.as_ref()
            .and_then(Value::as_str)
            .into_iter()
            .for_each(|own| rewrite::note(first, own));
    }
}

inventory::submit!(
    skillbase::hosting::Dialect::new("swaig", HOST, |tools| skillbase::DialectError::collect(
        tools, definition
    ))
    .listing_fields("Settings for each of the skill's tools on SignalWire; a tool's own win.")
);
