//! What a tool may be called, and shown as.

use crate::util::text::excerpt;

pub(crate) fn check_tool_name(name: &str) -> Result<(), String> {
    let starts_well = name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_');
    if starts_well
        && name.len() <= 64
        && name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-')
    {
        return Ok(());
    }
    let name = excerpt(name);
    Err(format!(
        "`{name}` is not a valid tool name; use up to 64 letters, digits, `_` and `-`, starting with a letter or `_`"
    ))
}

/// A tool's name without what a model's chat template leaks into it, as in `functions.search<|channel|>commentary`.
/// No valid name is changed.
pub fn bare_tool_name(name: &str) -> &str {
    const NAMESPACES: [&str; 4] = ["functions", "tools", "tool", "default_api"];
    let name = name.split_once("<|").map_or(name, |(name, _)| name).trim();
    match name.split_once(['.', ':', '/']) {
        Some((namespace, name)) if NAMESPACES.contains(&namespace) => name,
        _ => name,
    }
}

/// Checks the URL of an icon. MCP has clients refuse any other kind.
///
/// # Errors
///
/// With what to write in its place.
pub fn check_icon(url: &str) -> Result<(), String> {
    if url.starts_with("https://") || url.starts_with("data:image/") {
        return Ok(());
    }
    Err(format!(
        "the icon `{}` is not a URL that clients load; give one that starts with https:// or data:image/",
        excerpt(url)
    ))
}
