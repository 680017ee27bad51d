//! Compares a saved `schema` output, which has only the tools that one caller was shown.

use serde_json::Value;

use super::schemas::{input_breaks, output_breaks};
use crate::Catalog;
use crate::cli::dialects::{self, Dialect};

pub(super) fn breaks(
    saved: &[Value],
    catalog: &Catalog,
    dialect: Option<&Dialect>,
) -> Result<Vec<String>, String> {
    let saved = definitions(saved);
    if saved.iter().any(|tool| name_of(tool).is_none()) {
        return Err("this is not a list of tool definitions; save it with the `snapshot` or the `schema` command".to_owned());
    }
    let Some(first) = saved.first() else {
        return Ok(Vec::new());
    };
    let dialect = dialect
        .or_else(|| dialects::named(dialect_of(first)))
        .or_else(|| dialects::all().next());
    let dialect = dialect.ok_or("this program has no dialect")?;
    let current = dialects::definitions(dialect, catalog).map_err(|error| error.to_string())?;
    let (current, tools) = (definitions(&current), catalog.tools(dialect.host));

    let mut breaks = Vec::new();
    for old in saved {
        let name = name_of(old).unwrap_or_default();
        let Some(new) = current.iter().find(|new| name_of(new) == Some(name)) else {
            breaks.push(format!("the tool `{name}` is gone"));
            continue;
        };
        let aliases = tools
            .iter()
            .filter(|tool| tool.name() == name)
            .flat_map(|tool| tool.aliases().to_vec())
            .collect();
        let subject = format!("`{name}`");
        breaks.extend(input_breaks(
            &subject,
            "parameter",
            input_of(old),
            input_of(new),
            &aliases,
        ));
        breaks.extend(output_breaks(
            &subject,
            old.get("outputSchema"),
            new.get("outputSchema"),
        ));
    }
    Ok(breaks)
}

/// Each tool's own object, out of the wrappers that some hosts put around it.
fn definitions(entries: &[Value]) -> Vec<&Value> {
    let unwrapped = entries.iter().flat_map(|entry| {
        entry["functionDeclarations"]
            .as_array()
            .map_or(std::slice::from_ref(entry), Vec::as_slice)
    });
    unwrapped.collect()
}

fn name_of(tool: &Value) -> Option<&str> {
    tool["name"]
        .as_str()
        .or(tool["function"].as_str())
        .or(tool["function"]["name"].as_str())
}

fn input_of(tool: &Value) -> &Value {
    let keys = [
        "inputSchema",
        "input_schema",
        "parameters",
        "parametersJsonSchema",
    ];
    keys.into_iter()
        .find_map(|key| tool.get(key))
        .unwrap_or(&tool["function"]["parameters"])
}

fn dialect_of(tool: &Value) -> &'static str {
    let is_strict = tool["strict"] == true || tool["function"]["strict"] == true;
    match (tool.get("function"), is_strict) {
        (Some(Value::String(_)), _) => "swaig",
        (Some(_), true) => "openai-strict",
        (Some(_), false) => "openai",
        _ if tool.get("inputSchema").is_some() => "mcp",
        (_, true) if tool.get("input_schema").is_some() => "anthropic-strict",
        _ if tool.get("input_schema").is_some() => "anthropic",
        _ if tool.get("type").is_some() => "openai-responses",
        _ => "gemini",
    }
}
