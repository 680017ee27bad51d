//! Tools as they are listed.

use std::sync::{Arc, OnceLock};

use rmcp::ErrorData;
use rmcp::model::Tool;
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};
use skillbase::{Access, Catalog, ToolInfo};

use super::conversation::takes_handle;
use super::convert::{internal, typed};
use super::link::Link;
use super::{apps, handle_parameter, notes};
use crate::{HOST, definition};

/// A tool in a list.
pub(super) struct Entry {
    pub(super) tool: Tool,
    json: OnceLock<Result<Box<RawValue>, ErrorData>>,
}

impl Entry {
    fn new(tool: Tool) -> Arc<Self> {
        Arc::new(Self {
            tool,
            json: OnceLock::new(),
        })
    }

    pub(super) fn json(&self) -> Result<&RawValue, ErrorData> {
        let written = self
            .json
            .get_or_init(|| to_raw_value(&self.tool).map_err(internal));
        written.as_deref().map_err(Clone::clone)
    }
}

/// From 2026-07-28 on, a list may not change with the conversation, so it also has the tools that one can unlock.
/// `listed_access` is a level that the caller could get with another token, and whose tools they are shown.
pub(super) fn list(
    catalog: &Catalog,
    link: &Link,
    listed_access: Option<Access>,
) -> Result<Vec<Arc<Entry>>, ErrorData> {
    let level = if link.is_stateless {
        catalog.reachable_access()
    } else {
        catalog.access()
    };
    let level = listed_access.map_or(level, |access| level.max(access));
    let entry_of = |tool: &ToolInfo| match (
        link.is_stateless && takes_handle(tool, catalog.access()),
        catalog.may_cut(tool),
    ) {
        (true, _) => entry::<true, true>(tool),
        (false, true) => entry::<false, true>(tool),
        (false, false) => entry::<false, false>(tool),
    };
    let mut tools = catalog.at(level).tools(HOST);
    if !apps::are_shown(link) {
        tools.retain(|tool| !tool.is_ui_only());
    }
    tools.iter().map(entry_of).collect()
}

/// A tool keeps each of its forms under a type of its own.
#[derive(Clone)]
struct Converted<const TAKES_HANDLE: bool, const HAS_NOTES: bool>(Result<Arc<Entry>, ErrorData>);

pub(super) fn entry<const TAKES_HANDLE: bool, const HAS_NOTES: bool>(
    tool: &ToolInfo,
) -> Result<Arc<Entry>, ErrorData> {
    let convert = || {
        let misfit = |error| internal(format_args!("tool `{}`: {error}", tool.name()));
        let mut entry = definition(tool).map_err(misfit)?;
        if TAKES_HANDLE {
            handle_parameter::add_to(&mut entry["inputSchema"], tool);
        }
        if let Some(schema) = entry.get_mut("outputSchema").filter(|_| HAS_NOTES) {
            notes::declare_in(schema);
        }
        typed(entry).map(Entry::new)
    };
    if tool.meta(HOST).is_some() || tool.ui().is_some() {
        return convert();
    }
    let first = tool
        .derived(|| Converted::<TAKES_HANDLE, HAS_NOTES>(convert()))
        .0?;
    if first.tool.name == tool.name()
        && first.tool.description.as_deref() == Some(tool.description())
    {
        return Ok(first);
    }
    // This is the same tool under another name or in another language. Its clone shares the converted schemas.
    let mut other = first.tool.clone();
    other.name = tool.name().to_owned().into();
    other.description = Some(tool.description().to_owned().into());
    Ok(Entry::new(other))
}

/// Whether the tool has a parameter that clients repeat in a header, which rmcp checks.
pub(super) fn has_header_parameter(tool: &ToolInfo) -> bool {
    fn is_in(schema: &Value) -> bool {
        schema.as_object().is_some_and(|node| {
            node.iter()
                .any(|(key, value)| key == "x-mcp-header" || is_in(value))
        })
    }
    is_in(tool.schema())
}
