//! The files that come with a skill. Each is a resource that is read on demand.

use std::collections::HashSet;
use std::fmt::Display;
use std::path::Path;

use walkdir::{DirEntry, WalkDir};

use super::contained::contained;
use super::manifest::Loaded;
use super::{Diagnostic, Scripts, script, walk};
use crate::hosting::text::same_name;
use crate::skill_files::file_mode;
use crate::{Content, Resource, ToolError, file};

const MAX_FILES: usize = 2000;
const MAX_DEPTH: usize = 12;
const MAX_FILE_BYTES: usize = 16 << 20;

/// `tool_names` has the names that the scripts of all skills have taken.
pub(super) fn add_files(
    mut skill: Loaded,
    folder: &Path,
    scripts: Scripts,
    tool_names: &mut HashSet<String>,
    diagnostics: &mut Vec<Diagnostic>,
) -> Loaded {
    let own = folder.to_owned();
    let read = move |name: &str| file::read(&contained(&own, &own.join(name))?, MAX_FILE_BYTES);
    skill.original.read_file = Some(Box::new(read));
    for name in file_names(folder, diagnostics) {
        if let Some(tool) = script::tool(&skill.name, folder, &name, scripts, tool_names) {
            skill.definition = skill.definition.tool(tool);
        }
        if file_mode::is_executable(&folder.join(&name)) {
            skill.original.executables.insert(name.clone());
        }
        skill.definition = skill.definition.resource(resource(folder, name));
    }
    skill
}

/// The search for skills ends at the first SKILL.md, so one further down is not found by it.
pub(super) fn inner_skills(folder: &Path) -> impl Iterator<Item = Diagnostic> {
    let entries = WalkDir::new(folder)
        .max_depth(MAX_DEPTH)
        .sort_by_file_name()
        .into_iter();
    let entries = entries
        .filter_entry(|entry| walk::is_entered(entry.path()))
        .take(MAX_FILES);
    let inner = entries
        .flatten()
        .filter(|entry| entry.depth() > 1 && walk::is_manifest(entry.path()));
    inner.map(move |entry| Diagnostic {
        is_skipped: false,
        ..Diagnostic::skipped(
            entry.path(),
            "this is inside another skill's folder, and is not loaded as a skill; move its folder out, or load that folder too",
        )
    })
}

/// The files' paths within the folder, with `/` between their parts. Hidden files are not part of a skill.
fn file_names(folder: &Path, diagnostics: &mut Vec<Diagnostic>) -> Vec<String> {
    let mut names: Vec<String> = Vec::new();
    let is_hidden = |entry: &DirEntry| entry.file_name().as_encoded_bytes().starts_with(b".");
    let mut entries = WalkDir::new(folder)
        .min_depth(1)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(|entry| !is_hidden(entry) && walk::is_entered(entry.path()));
    let mut count = 0;
    while let Some(entry) = entries.next() {
        let entry = match entry {
            Ok(entry) if entry.depth() == 1 && walk::is_manifest(entry.path()) => continue,
            Ok(entry) => entry,
            Err(error) => {
                diagnostics.push(walk::unreadable(
                    error.path().unwrap_or(folder),
                    error
                        .io_error()
                        .map_or(&error as &dyn Display, |cause| cause),
                ));
                continue;
            }
        };
        count += 1;
        if count > MAX_FILES {
            let problem =
                format!("a skill has at most {MAX_FILES} files and folders; move the rest out");
            diagnostics.push(Diagnostic::skipped(entry.path(), problem));
            break;
        }
        let is_folder = entry.file_type().is_dir();
        match name_of(folder, &entry) {
            Ok(_) if is_folder => {}
            Ok(name) => match check_file(folder, entry.path(), &name, &names) {
                Ok(()) => names.push(name),
                Err(problem) => diagnostics.push(Diagnostic::skipped(entry.path(), problem)),
            },
            Err(problem) => {
                diagnostics.push(Diagnostic::skipped(entry.path(), problem));
                if is_folder {
                    entries.skip_current_dir();
                }
            }
        }
    }
    names.sort();
    names
}

fn name_of(folder: &Path, entry: &DirEntry) -> Result<String, String> {
    if entry.depth() > MAX_DEPTH {
        return Err(format!("it is over {MAX_DEPTH} folders deep; move it up"));
    }
    let is_listable = |part: &&str| !part.contains(|c: char| c == '\\' || c.is_control());
    let parts = entry.path().strip_prefix(folder).into_iter().flatten();
    let parts: Option<Vec<&str>> = parts
        .map(|part| part.to_str().filter(is_listable))
        .collect();
    Ok(parts
        .ok_or("its name has characters that cannot be listed; rename it")?
        .join("/"))
}

fn check_file(folder: &Path, path: &Path, name: &str, earlier: &[String]) -> Result<(), String> {
    if !name.contains(['.', '/']) && earlier.iter().any(|known| same_name(known, name)) {
        return Err("its name differs from another's only in `_` and `-`; rename it".into());
    }
    let file = contained(folder, path).and_then(|real| real.metadata());
    if file.map_err(|error| error.to_string())?.len() > MAX_FILE_BYTES as u64 {
        return Err(format!("it is over {} MiB; split it", MAX_FILE_BYTES >> 20));
    }
    Ok(())
}

fn resource(folder: &Path, name: String) -> Resource {
    // The table takes `.ts` for video, and knows source code by types that clients do not read as text.
    let mime = mime_guess::from_path(&name)
        .first_raw()
        .filter(|mime| is_text(mime) || is_media(mime));
    let is_binary = mime.is_some_and(|mime| !is_text(mime));
    let (folder, path) = (folder.to_owned(), folder.join(&name));
    let resource = Resource::computed(name, "", move |_| {
        let (folder, path) = (folder.clone(), path.clone());
        async move {
            let read = tokio::task::spawn_blocking(move || {
                file::read(&contained(&folder, &path)?, MAX_FILE_BYTES)
            })
            .await?;
            let bytes =
                read.map_err(|error| ToolError::new(format!("The file cannot be read: {error}.")))?;
            Ok::<_, ToolError>(match file::decode(&bytes).ok().filter(|_| !is_binary) {
                Some(decoded) if decoded.was_utf16 => Content::Text(decoded.text),
                Some(_) => Content::Text(String::from_utf8(bytes)?),
                None => Content::Bytes(bytes),
            })
        }
    });
    mime.into_iter().fold(resource.constant(), Resource::mime)
}

fn is_text(mime: &str) -> bool {
    mime.starts_with("text/") || mime.ends_with("json") || mime.ends_with("xml")
}

fn is_media(mime: &str) -> bool {
    mime.starts_with("image/") || mime.starts_with("audio/") || mime == "application/pdf"
}
