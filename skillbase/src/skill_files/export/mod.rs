//! Writes skills as folders.

mod file_names;
mod folder;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use self::folder::{File, Plan};
use crate::{Catalog, Content, Instance, ResourceInfo, Secret, Session};

const MANIFEST: &str = "SKILL.md";

/// Writes each skill of the session's caller as `folder/<name>/SKILL.md`, with its resources, and gives those folders.
///
/// The instructions tell a model to run the tools as `program call ..`. Secrets are redacted, and computed resources
/// are written as they are now. A file is replaced only if an earlier export wrote it and no one has edited it.
/// A skill that was loaded from a folder is written as it was found.
///
/// # Errors
///
/// If another file is in the way or a resource cannot be read, in which case nothing is written; or if writing fails.
pub async fn export(session: &Session, folder: &Path, program: &str) -> io::Result<Vec<PathBuf>> {
    export_with_options(session, folder, &[program.to_owned()]).await
}

/// As [`export`], where `command` is the program and then its options.
pub(crate) async fn export_with_options(
    session: &Session,
    folder: &Path,
    command: &[String],
) -> io::Result<Vec<PathBuf>> {
    let catalog = session.catalog().await.map_err(io::Error::other)?;
    let how = format!(
        "Run each from a shell, with its arguments as JSON on standard input. It prints the result, or a failure on \
         stderr. `--param value` pairs work in place of `-`.\n\n```sh\n{} call TOOL - <<'JSON'\n{{\"param\": \"value\"}}\nJSON\n```",
        Vec::from_iter(command.iter().map(|word| shell_word(word))).join(" ")
    );
    let mut plans: Vec<Plan> = Vec::new();
    for instance in catalog.skills() {
        let files = files_of(session, &catalog, instance, &how).await?;
        let name = match instance.skill().folder() {
            Some(_) => instance.skill().name().replace('_', "-"),
            None => instance.portable_name(),
        };
        let own = folder.join(name);
        if plans.iter().any(|plan| plan.folder == own) {
            return Err(io::Error::other(format!(
                "two skills would be written to {}; rename one",
                own.display()
            )));
        }
        plans.push(Plan::new(own, files)?);
    }
    plans.into_iter().map(Plan::write).collect()
}

async fn files_of(
    session: &Session,
    catalog: &Catalog,
    instance: &Instance,
    how_to_call: &str,
) -> io::Result<BTreeMap<String, File>> {
    let (original, resources) = (instance.skill().folder(), catalog.resources_of(instance));
    let mut taken: HashSet<String> = resources
        .iter()
        .map(ResourceInfo::name)
        .chain([MANIFEST])
        .map(str::to_lowercase)
        .collect();
    let (mut files, mut listed) = (BTreeMap::new(), HashMap::new());
    for resource in resources {
        let name = resource.name();
        let failed = |why: String| {
            io::Error::other(format!(
                "the resource `{name}` of `{}` cannot be exported: {why}",
                instance.key()
            ))
        };
        let read = session.read_resource(instance.key(), name).await;
        let content = read.map_err(|error| failed(error.to_string()))?;
        let offered = match original {
            Some(_) => name.to_owned(),
            None => file_names::offered_name(resource, &content, &mut taken),
        };
        let redacted = without_secrets(&content)
            .ok_or_else(|| failed("its bytes hold a secret".to_owned()))?;
        let bytes = match original.and_then(|original| original.read_file.as_ref()) {
            Some(read_file) if redacted == content.as_bytes() => {
                read_file(name).map_err(|error| failed(error.to_string()))?
            }
            _ => redacted,
        };
        if offered != name && file_names::keeps_own_name_too(resource) {
            files.insert(name.to_owned(), bytes.clone().into());
        }
        let is_executable = original.is_some_and(|original| original.executables.contains(name));
        files.insert(
            offered.clone(),
            File {
                bytes,
                is_executable,
            },
        );
        listed.insert(name, offered);
    }
    let manifest = match original {
        Some(original) => Secret::redact_known(&original.manifest).into_owned(),
        None => catalog
            .manifest_naming(instance, how_to_call, |one| {
                listed.get(one.name()).map_or(one.name(), String::as_str)
            })
            .to_string(),
    };
    files.insert(MANIFEST.to_owned(), manifest.into_bytes().into());
    Ok(files)
}

fn without_secrets(content: &Content) -> Option<Vec<u8>> {
    let text = String::from_utf8_lossy(content.as_bytes());
    match (Secret::redact_known(&text), content.as_text()) {
        (redacted, Some(_)) => Some(redacted.into_owned().into_bytes()),
        (redacted, None) => (redacted == text).then(|| content.as_bytes().to_vec()),
    }
}

fn shell_word(word: &str) -> String {
    let is_plain = word
        .chars()
        .all(|c| c.is_alphanumeric() || "_-./".contains(c));
    if is_plain {
        word.to_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}
