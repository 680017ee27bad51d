//! The parameter in which a client of 2026-07-28 passes on the handle of a conversation.

use std::sync::Arc;

use serde_json::{Value, json};
use skillbase::ToolInfo;
use skillbase::hosting::json::entries;

pub(super) const NAME: &str = "conversation";

/// The parameter's name for `tool`, whose own parameters come first.
pub(super) fn name_for(tool: Option<&ToolInfo>) -> String {
    let mut name = NAME.to_owned();
    while tool.is_some_and(|tool| tool.has_parameter(&name)) {
        name.insert(0, '_');
    }
    name
}

pub(super) fn add_to(schema: &mut Value, tool: &ToolInfo) {
    schema["properties"][name_for(Some(tool))] = json!({
        "type": "string",
        "description": "The handle that an earlier result in this chat gave as `conversation`. Leave it out if none did.",
    });
}

/// Takes the handle out of `arguments`, and leaves the others as they were written. A model may pass it to any tool.
pub(super) fn take_from(arguments: &mut Arc<str>, tool: Option<&ToolInfo>) -> Option<String> {
    // Some clients send the arguments as JSON text.
    let unquoted: Option<String> = serde_json::from_str(arguments).ok();
    let mut entries = entries(unquoted.as_deref().unwrap_or(arguments))?;
    let name = name_for(tool);
    let (_, handle) = entries.remove(entries.iter().position(|(key, _)| *key == name)?);
    let handle = serde_json::from_str::<Option<String>>(handle.get())
        .unwrap_or_else(|_| Some(handle.to_string()));
    let rest: Vec<String> = entries
        .iter()
        .map(|(key, value)| format!("{}:{value}", json!(key)))
        .collect();
    *arguments = format!("{{{}}}", rest.join(",")).into();
    handle
        .map(|handle| handle.trim().to_owned())
        .filter(|handle| !handle.is_empty())
}
