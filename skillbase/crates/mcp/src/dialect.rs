//! A tool as MCP clients take it.

use serde_json::{Map, Value, json};
use skillbase::hosting::Dialect;
use skillbase::schema::{SchemaError, rewrite};
use skillbase::{DialectError, ToolInfo};

use super::HOST;

inventory::submit!(Dialect::new("mcp", HOST, |tools| DialectError::collect(
    tools, definition
)));

/// A tool's entry in `tools/list`. Its `meta(mcp = ..)`, an object, is the entry's `_meta`.
///
/// Clients pass schemas on to model providers, so a union at the root and tuples are loosened for them.
///
/// # Errors
///
/// If its `meta(mcp = ..)` is not an object.
pub fn definition(tool: &ToolInfo) -> Result<Value, SchemaError> {
    let mut entry = Map::new();
    entry.insert("name".into(), tool.name().into());
    entry.extend(tool.title().map(|title| ("title".to_owned(), title.into())));
    entry.extend(tool.icon().map(|url| ("icons".to_owned(), icons(url))));
    entry.insert("description".into(), tool.description().into());
    entry.insert(
        "inputSchema".into(),
        rewrite::portable(tool.schema(), |_, _| Ok(()))?,
    );
    if let Some(output) = tool.output_schema() {
        let mut output = output.clone();
        rewrite::describe_foreign_patterns(&mut output);
        entry.insert("outputSchema".into(), output);
    }
    // A hint that is left out is read as the more dangerous value, so only what the author said is stated.
    let hints = [
        ("readOnlyHint", tool.is_read_only().then_some(true)),
        ("destructiveHint", tool.destructive_hint()),
        ("idempotentHint", tool.is_idempotent().then_some(true)),
        ("openWorldHint", tool.open_world_hint()),
    ];
    let annotations: Map<_, _> = hints
        .into_iter()
        .filter_map(|(hint, holds)| Some((hint.into(), json!(holds?))))
        .collect();
    entry.extend((!annotations.is_empty()).then(|| ("annotations".to_owned(), annotations.into())));
    match tool.meta(HOST) {
        Some(meta) if !meta.is_object() => {
            return Err(SchemaError::new("", "`meta(mcp = ..)` must be an object"));
        }
        meta => entry.extend(meta.map(|meta| ("_meta".to_owned(), meta.clone()))),
    }
    let mut entry = Value::from(entry);
    if tool.ui().is_some() || tool.is_ui_only() {
        let ui = &mut entry["_meta"]["ui"];
        if !ui.is_object() {
            *ui = json!({});
        }
        if tool.ui().is_some() {
            ui["resourceUri"] = page_uri(tool).into();
        }
        if tool.is_ui_only() {
            ui["visibility"] = json!(["app"]);
        }
    }
    Ok(entry)
}

pub(crate) fn icons(url: &str) -> Value {
    json!([{ "src": url }])
}

pub(crate) fn page_uri(tool: &ToolInfo) -> String {
    format!("ui://tools/{}.html", tool.name())
}
