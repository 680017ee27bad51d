//! Tools as rmcp lists them.

use rmcp::ErrorData;
use rmcp::model::{ListToolsResult, Tool};
use serde_json::Value;

use super::convert::{internal, typed};
use crate::hosts::mcp::{HOST, definition};
use crate::{Agent, Catalog, ToolInfo};

pub(super) fn list(catalog: &Catalog) -> Result<ListToolsResult, ErrorData> {
    let tools = catalog.tools(HOST);
    let entries = tools.iter().map(entry).collect::<Result<_, _>>()?;
    Ok(ListToolsResult::with_all_items(entries))
}

pub(super) fn entry(tool: &ToolInfo) -> Result<Tool, ErrorData> {
    let convert = || {
        let misfit = |error| internal(format_args!("tool `{}`: {error}", tool.name()));
        typed::<Tool>(definition(tool).map_err(misfit)?)
    };
    if tool.meta(HOST).is_some() {
        return convert();
    }
    // Converting the schemas is most of the work of a list, and rmcp's type shares them between its clones.
    let mut entry = tool.derived(convert)?;
    entry.name = tool.name().to_owned().into();
    entry.description = Some(tool.description().to_owned().into());
    Ok(entry)
}

/// The tool, if it has a parameter that clients repeat in a header, which rmcp checks.
pub(super) fn with_header_parameter(agent: &Agent, name: &str) -> Option<ToolInfo> {
    agent
        .tool(name)
        .filter(|tool| has_header_parameter(tool.schema()))
}

fn has_header_parameter(schema: &Value) -> bool {
    schema.as_object().is_some_and(|node| {
        node.iter()
            .any(|(key, value)| key == "x-mcp-header" || has_header_parameter(value))
    })
}
