//! The files that the resources of a skill written in Rust become.
//!
//! Microsoft's loader, with its defaults, offers only files with a few endings, at most one folder deep.

use std::collections::HashSet;
use std::path::Path;

use serde::de::IgnoredAny;

use crate::{Content, ResourceInfo};

const OFFERED_ENDINGS: &[&str] = &["md", "json", "yaml", "yml", "csv", "xml", "txt"];

/// The name under which that loader finds a resource. `taken` has the skill's other names, in lower case.
pub(super) fn offered_name(
    resource: &ResourceInfo,
    content: &Content,
    taken: &mut HashSet<String>,
) -> String {
    let name = resource.name();
    let Some(ending) = text_ending(resource, content) else {
        return name.to_owned();
    };
    let shallow = match name.split_once('/') {
        Some((folder, rest)) => format!("{folder}/{}", rest.replace('/', "-")),
        None => name.to_owned(),
    };
    let is_offered = |own: &str| OFFERED_ENDINGS.contains(&own.to_ascii_lowercase().as_str());
    let is_manifest = shallow.to_ascii_lowercase().ends_with("/skill.md");
    let (stem, ending) = match shallow.rsplit_once('.') {
        Some((stem, own)) if is_offered(own) && !is_manifest => (stem, own),
        _ => (shallow.as_str(), ending),
    };
    let (mut offered, mut number) = (format!("{stem}.{ending}"), 1);
    while offered != name && !taken.insert(offered.to_lowercase()) {
        number += 1;
        offered = format!("{stem}-{number}.{ending}");
    }
    offered
}

/// A name with an ending, such as `page.html`, is what instructions and scripts know the file by.
pub(super) fn keeps_own_name_too(resource: &ResourceInfo) -> bool {
    Path::new(resource.name()).extension().is_some()
}

/// The ending that suits the content, if it is text.
fn text_ending(resource: &ResourceInfo, content: &Content) -> Option<&'static str> {
    let text = std::str::from_utf8(content.as_bytes()).ok()?;
    let mime = resource
        .mime()
        .unwrap_or_default()
        .split(';')
        .next()?
        .trim();
    let by_mime = [
        ("markdown", "md"),
        ("json", "json"),
        ("yaml", "yaml"),
        ("csv", "csv"),
        ("xml", "xml"),
    ];
    if let Some((_, ending)) = by_mime.into_iter().find(|(kind, _)| mime.ends_with(kind)) {
        return Some(ending);
    }
    let is_json = text.trim_start().starts_with(['{', '['])
        && serde_json::from_str::<IgnoredAny>(text).is_ok();
    (content.as_text().is_some() || mime.starts_with("text/")).then_some(if is_json {
        "json"
    } else {
        "txt"
    })
}
