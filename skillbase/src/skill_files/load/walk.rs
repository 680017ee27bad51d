//! Finds the SKILL.md files under a folder.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::Diagnostic;

const MAX_DEPTH: usize = 6;
const MAX_FOLDERS: usize = 10_000;
pub(super) const TO_FOLLOW_LINKS: &str =
    "to follow links, use `--follow-links` or `follow_links(true)`";
const NEVER_ENTERED: &[&str] = &[".git", "node_modules", "__pycache__", ".venv"];

/// The entries of a folder, by name.
fn entries(folder: &Path, diagnostics: &mut Vec<Diagnostic>) -> Vec<PathBuf> {
    let listed = std::fs::read_dir(folder).and_then(|entries| {
        entries
            .map(|entry| Ok(entry?.path()))
            .collect::<std::io::Result<Vec<_>>>()
    });
    let mut entries = listed.unwrap_or_else(|error| {
        diagnostics.push(unreadable(folder, &error));
        Vec::new()
    });
    entries.retain(|path| is_entered(path));
    entries.sort();
    entries
}

pub(super) fn is_entered(path: &Path) -> bool {
    !NEVER_ENTERED.iter().any(|name| path.ends_with(name))
}

pub(super) fn unreadable(folder: &Path, error: &dyn std::fmt::Display) -> Diagnostic {
    Diagnostic::skipped(folder, format!("the folder cannot be read: {error}"))
}

pub(super) fn is_manifest(path: &Path) -> bool {
    path.file_name()
        .is_some_and(|name| name.eq_ignore_ascii_case("SKILL.md"))
}

/// Nearer skills come first, and so win a clash of names and are found within the limit.
/// That takes a search by breadth, which `walkdir` does not make.
pub(super) fn find_skills(
    root: &Path,
    follows_links: bool,
    diagnostics: &mut Vec<Diagnostic>,
) -> Vec<PathBuf> {
    let (mut found, mut seen) = (Vec::new(), HashSet::new());
    let mut open = std::collections::VecDeque::from([(root.to_owned(), 0)]);
    while let Some((folder, depth)) = open.pop_front() {
        if !seen.insert(folder.canonicalize().unwrap_or_else(|_| folder.clone())) {
            continue;
        }
        if seen.len() > MAX_FOLDERS {
            diagnostics.push(Diagnostic::skipped(
                &folder,
                format!("the search ends at {MAX_FOLDERS} folders; name one nearer to the skills"),
            ));
            break;
        }
        let entries = entries(&folder, diagnostics);
        // Sorting puts the upper-case name first, where a folder has both.
        if let Some(manifest) = entries.iter().find(|path| is_manifest(path)) {
            found.push(manifest.clone());
            continue;
        }
        for inner in entries
            .into_iter()
            .filter(|path| path.is_dir() || !path.exists())
        {
            if !inner.exists() {
                diagnostics.push(Diagnostic::skipped(
                    &inner,
                    "this link leads nowhere; mend or remove it",
                ));
            } else if inner.is_symlink() && !follows_links {
                diagnostics.push(Diagnostic::skipped(
                    &inner,
                    format!("this is a link; {TO_FOLLOW_LINKS}"),
                ));
            } else if depth == MAX_DEPTH {
                diagnostics.push(Diagnostic::skipped(
                    &inner,
                    format!(
                        "the search ends at {MAX_DEPTH} levels; name a folder nearer to the skills"
                    ),
                ));
            } else {
                open.push_back((inner, depth + 1));
            }
        }
    }
    if found.is_empty() && diagnostics.is_empty() {
        diagnostics.push(Diagnostic::skipped(
            root,
            "no folder here has a SKILL.md; give each skill a folder with one",
        ));
    }
    found
}
