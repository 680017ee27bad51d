//! The files that come with a skill. Each is a resource that is read on demand.

use std::io;
use std::path::{Path, PathBuf};

use super::{Diagnostic, Scripts, script, walk};
use crate::{Content, Definition, Resource, ToolError, file};

const MAX_FILES: usize = 2000;
const MAX_DEPTH: usize = 12;
const MAX_FILE_BYTES: usize = 16 << 20;
const MIME_TYPES: &[(&str, &str)] = &[
    ("md", "text/markdown"),
    ("json", "application/json"),
    ("csv", "text/csv"),
    ("html", "text/html"),
    ("pdf", "application/pdf"),
    ("png", "image/png"),
    ("jpg", "image/jpeg"),
    ("jpeg", "image/jpeg"),
    ("gif", "image/gif"),
    ("webp", "image/webp"),
    ("wav", "audio/wav"),
    ("mp3", "audio/mpeg"),
];

/// The real path of an ordinary file inside `folder`, which is a real path itself.
///
/// It is checked at each use, since a file can be swapped for a link after it was loaded.
pub(super) fn contained(folder: &Path, path: &Path) -> io::Result<PathBuf> {
    match path.canonicalize()? {
        real if !real.starts_with(folder) => Err(io::Error::other(
            "it leads out of the skill's folder; put a copy there instead",
        )),
        real if !real.is_file() => Err(io::Error::other(
            "it is not an ordinary file; put one there instead",
        )),
        real => Ok(real),
    }
}

pub(super) fn add_files(
    mut definition: Definition,
    skill: &str,
    folder: &Path,
    scripts: Scripts,
    diagnostics: &mut Vec<Diagnostic>,
) -> Definition {
    let mut tool_names = Vec::new();
    for name in file_names(folder, diagnostics) {
        if let Some(tool) = script::tool(skill, folder, &name, scripts, &mut tool_names) {
            definition = definition.tool(tool);
        }
        definition = definition.resource(resource(folder, name));
    }
    definition
}

/// The files' paths within the folder, with `/` between their parts. Hidden files are not part of a skill.
fn file_names(folder: &Path, diagnostics: &mut Vec<Diagnostic>) -> Vec<String> {
    let mut names: Vec<String> = Vec::new();
    let mut open = vec![(folder.to_owned(), String::new())];
    let mut folders = 0;
    while let Some((inner, prefix)) = open.pop() {
        folders += 1;
        for path in walk::entries(&inner, diagnostics) {
            let own = path
                .file_name()
                .and_then(|name| name.to_str())
                .filter(|name| !name.contains(|c: char| c == '\\' || c.is_control()));
            let problem = match own.map(|own| (own, format!("{prefix}{own}"))) {
                None => "its name has characters that cannot be listed; rename it".to_owned(),
                Some((own, _))
                    if own.starts_with('.') || prefix.is_empty() && walk::is_manifest(&path) =>
                {
                    continue;
                }
                Some(_) if names.len() + folders > MAX_FILES => {
                    diagnostics.push(Diagnostic::skipped(
                        &path,
                        format!(
                            "a skill has at most {MAX_FILES} files and folders; move the rest out"
                        ),
                    ));
                    return names;
                }
                Some(_) if prefix.matches('/').count() >= MAX_DEPTH => {
                    format!("it is over {MAX_DEPTH} folders deep; move it up")
                }
                Some((_, name)) if path.is_dir() && !path.is_symlink() => {
                    open.push((path, format!("{name}/")));
                    continue;
                }
                Some((_, name))
                    if !name.contains(['.', '/'])
                        && names
                            .iter()
                            .any(|known| crate::text::same_name(known, &name)) =>
                {
                    "its name differs from another's only in `_` and `-`; rename it".to_owned()
                }
                Some((_, name)) => {
                    match contained(folder, &path).and_then(|real| real.metadata()) {
                        Ok(file) if file.len() > MAX_FILE_BYTES as u64 => {
                            format!("it is over {} MiB; split it", MAX_FILE_BYTES >> 20)
                        }
                        Ok(_) => {
                            names.push(name);
                            continue;
                        }
                        Err(error) => error.to_string(),
                    }
                }
            };
            diagnostics.push(Diagnostic::skipped(&path, problem));
        }
    }
    names.sort();
    names
}

fn resource(folder: &Path, name: String) -> Resource {
    let ending = name
        .rsplit_once('.')
        .map(|(_, ending)| ending.to_ascii_lowercase());
    let mime = MIME_TYPES
        .iter()
        .find(|(known, _)| Some(*known) == ending.as_deref())
        .map(|(_, mime)| *mime);
    let is_binary = mime.is_some_and(|mime| !mime.starts_with("text/") && !mime.ends_with("json"));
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
                Some(decoded) if file::is_utf16(&bytes) => Content::Text(decoded),
                Some(_) => Content::Text(String::from_utf8(bytes)?),
                None => Content::Bytes(bytes),
            })
        }
    });
    mime.into_iter().fold(resource, Resource::mime)
}
