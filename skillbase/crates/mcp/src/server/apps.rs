//! The extension for MCP Apps: the pages of tools, as resources.

use serde_json::{Map, Value, json};
use skillbase::Catalog;

use super::link::Link;
use crate::HOST;
use crate::dialect::page_uri;

pub(super) const EXTENSION: &str = "io.modelcontextprotocol/ui";
const MIME: &str = "text/html;profile=mcp-app";

/// Whether the client shows pages. Any other would offer a model the tools that are only for those.
pub(super) fn are_shown(link: &Link) -> bool {
    if link.is_stateless {
        let declared = link.meta.get("io.modelcontextprotocol/clientCapabilities");
        return declared.is_some_and(|declared| declared["extensions"][EXTENSION].is_object());
    }
    link.handshake.as_ref().is_some_and(|hello| {
        hello
            .capabilities
            .extensions
            .as_ref()
            .is_some_and(|all| all.contains_key(EXTENSION))
    })
}

/// The contents of the page at `uri`, if the caller is shown its tool.
pub(super) fn page(catalog: &Catalog, uri: &str) -> Option<Value> {
    if !uri.starts_with("ui://") {
        return None;
    }
    let tools = catalog.at(catalog.reachable_access()).tools(HOST);
    let ui = tools.iter().find(|tool| page_uri(tool) == uri)?.ui()?;
    let lists = [
        ("connectDomains", &ui.connect),
        ("resourceDomains", &ui.load),
        ("frameDomains", &ui.frame),
    ];
    let policy: Map<String, Value> = lists
        .into_iter()
        .map(|(key, origins)| (key.to_owned(), json!(origins)))
        .collect();
    Some(
        json!({ "uri": uri, "mimeType": MIME, "text": ui.html, "_meta": { "ui": { "csp": policy } } }),
    )
}
