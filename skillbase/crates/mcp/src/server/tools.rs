//! Tools as rmcp lists them.

use http::request::Parts;
use rmcp::ErrorData;
use rmcp::model::{ListToolsResult, Tool};
use serde_json::Value;
use skillbase::{Agent, Catalog, ToolInfo};

use super::conversation::takes_handle;
use super::convert::{internal, typed};
use super::link::Link;
use super::shared::{Context, is_stateless};
use super::step_up::ListedAccess;
use super::{apps, handle_parameter, notes};
use crate::{HOST, definition};

/// From 2026-07-28 on, a list may not change with the conversation, so it also has the tools that one can unlock.
pub(super) fn list(catalog: &Catalog, context: &Context) -> Result<ListToolsResult, ErrorData> {
    let is_stateless = is_stateless(context);
    let level = if is_stateless {
        catalog.reachable_access()
    } else {
        catalog.access()
    };
    let request = context.extensions.get::<Parts>();
    let with_another_token = request.and_then(|request| request.extensions.get());
    let level = with_another_token.map_or(level, |ListedAccess(access)| level.max(*access));
    let entry_of = |tool: &ToolInfo| match (
        is_stateless && takes_handle(tool, catalog.access()),
        catalog.may_cut(tool),
    ) {
        (true, _) => entry::<true, true>(tool),
        (false, true) => entry::<false, true>(tool),
        (false, false) => entry::<false, false>(tool),
    };
    let mut tools = catalog.at(level).tools(HOST);
    if !apps::are_shown(&Link::new(context)) {
        tools.retain(|tool| !tool.is_ui_only());
    }
    Ok(ListToolsResult::with_all_items(
        tools.iter().map(entry_of).collect::<Result<_, _>>()?,
    ))
}

/// A tool keeps each of its forms under a type of its own.
#[derive(Clone)]
struct Converted<const TAKES_HANDLE: bool, const HAS_NOTES: bool>(Result<Tool, ErrorData>);

pub(super) fn entry<const TAKES_HANDLE: bool, const HAS_NOTES: bool>(
    tool: &ToolInfo,
) -> Result<Tool, ErrorData> {
    let convert = || {
        let misfit = |error| internal(format_args!("tool `{}`: {error}", tool.name()));
        let mut entry = definition(tool).map_err(misfit)?;
        if TAKES_HANDLE {
            handle_parameter::add_to(&mut entry["inputSchema"], tool);
        }
        if let Some(schema) = entry.get_mut("outputSchema").filter(|_| HAS_NOTES) {
            notes::declare_in(schema);
        }
        typed::<Tool>(entry)
    };
    if tool.meta(HOST).is_some() || tool.ui().is_some() {
        return convert();
    }
    // Converting the schemas is most of the work of a list, and rmcp's type shares them between its clones.
    let mut entry = tool
        .derived(|| Converted::<TAKES_HANDLE, HAS_NOTES>(convert()))
        .0?;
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
