//! Writes skills as folders, and never over a file that is someone else's.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::version::FormatVersion;
use crate::{Content, Secret, Session};

/// In each exported folder, it lists what was written there.
const RECORD: &str = ".skillbase-export.json";

#[derive(Default, Serialize, Deserialize)]
struct Record {
    version: FormatVersion<1>,
    /// Each file's checksum, by its path.
    files: BTreeMap<String, String>,
}

/// What is to happen in one skill's folder.
struct Plan {
    folder: PathBuf,
    files: BTreeMap<String, Vec<u8>>,
    /// Files of an earlier export that the skill has lost, and that no one has edited.
    stale: Vec<PathBuf>,
}

/// Writes each skill of the session's caller as `folder/<name>/SKILL.md`, with its resources, and gives those folders.
///
/// The instructions tell a model to run the tools as `program call ..`. Secrets are redacted, and computed resources
/// are written as they are now. A file is replaced only if an earlier export wrote it and no one has edited it.
///
/// # Errors
///
/// If another file is in the way or a resource cannot be read, in which case nothing is written; or if writing fails.
pub async fn export(session: &Session, folder: &Path, program: &str) -> io::Result<Vec<PathBuf>> {
    let catalog = session.catalog().await.map_err(io::Error::other)?;
    let how = format!(
        "Run each from a shell, with its arguments as JSON on standard input. It prints the result, or a failure on \
         stderr. `--param value` pairs work in place of `-`.\n\n```sh\n{} call TOOL - <<'JSON'\n{{\"param\": \"value\"}}\nJSON\n```",
        shell_word(program)
    );
    let mut plans: Vec<Plan> = Vec::new();
    for instance in catalog.skills() {
        let mut files = BTreeMap::from([(
            "SKILL.md".to_owned(),
            catalog.manifest(instance, &how).to_string().into_bytes(),
        )]);
        for resource in catalog.resources_of(instance) {
            let failed = |why: String| {
                io::Error::other(format!(
                    "the resource `{}` of `{}` cannot be exported: {why}",
                    resource.name(),
                    instance.key()
                ))
            };
            let content = session
                .read_resource(instance.key(), resource.name())
                .await
                .map_err(|error| failed(error.to_string()))?;
            files.insert(
                resource.name().to_owned(),
                without_secrets(content)
                    .ok_or_else(|| failed("its bytes hold a secret".to_owned()))?,
            );
        }
        let own = folder.join(instance.portable_name());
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

fn without_secrets(content: Content) -> Option<Vec<u8>> {
    let text = String::from_utf8_lossy(content.as_bytes());
    match (Secret::redact(&text), content.as_text()) {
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

/// FNV-1a, which only has to notice an edit.
fn checksum(bytes: &[u8]) -> String {
    format!(
        "{:016x}",
        bytes
            .iter()
            .fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| (hash
                ^ u64::from(*byte))
            .wrapping_mul(0x100_0000_01b3))
    )
}

fn at(path: &Path) -> impl Fn(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}

/// What a file of a skill's folder holds now. A link on the way to it could lead anywhere, so it is refused.
fn existing(folder: &Path, name: &str) -> io::Result<Option<Vec<u8>>> {
    let path = folder.join(name);
    let is_inside = Path::new(name)
        .components()
        .all(|part| matches!(part, std::path::Component::Normal(_)));
    if !is_inside
        || path
            .ancestors()
            .take_while(|step| step.starts_with(folder))
            .any(Path::is_symlink)
    {
        return Err(io::Error::other(format!(
            "{} leads out of the skill's folder; remove the link, or export elsewhere",
            path.display()
        )));
    }
    match fs::read(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        read => read.map(Some).map_err(at(&path)),
    }
}

impl Plan {
    fn new(folder: PathBuf, files: BTreeMap<String, Vec<u8>>) -> io::Result<Self> {
        let record = existing(&folder, RECORD)?
            .map(|bytes| serde_json::from_slice::<Record>(&bytes))
            .transpose();
        let record = record
            .map_err(io::Error::other)
            .map_err(at(&folder.join(RECORD)))?
            .unwrap_or_default();
        let is_ours = |name: &str, bytes: &[u8]| record.files.get(name) == Some(&checksum(bytes));
        for (name, wanted) in &files {
            if existing(&folder, name)?
                .is_some_and(|bytes| bytes != *wanted && !is_ours(name, &bytes))
            {
                let path = folder.join(name);
                let message = format!(
                    "{} was not written by an export, or has been edited since; move it, or export elsewhere",
                    path.display()
                );
                return Err(io::Error::new(ErrorKind::AlreadyExists, message));
            }
        }
        let is_stale = |name: &&String| {
            !files.contains_key(*name)
                && existing(&folder, name)
                    .ok()
                    .flatten()
                    .is_some_and(|bytes| is_ours(name, &bytes))
        };
        Ok(Self {
            stale: record
                .files
                .keys()
                .filter(is_stale)
                .map(|name| folder.join(name))
                .collect(),
            folder,
            files,
        })
    }

    fn write(self) -> io::Result<PathBuf> {
        let record = Record {
            files: self
                .files
                .iter()
                .map(|(name, bytes)| (name.clone(), checksum(bytes)))
                .collect(),
            ..Record::default()
        };
        self.stale
            .iter()
            .try_for_each(|path| fs::remove_file(path).map_err(at(path)))?;
        for (name, bytes) in self
            .files
            .into_iter()
            .chain([(RECORD.to_owned(), serde_json::to_vec_pretty(&record)?)])
        {
            // Written beside and then moved, so that an export that is cut short leaves no half of a file.
            let (path, draft) = (
                self.folder.join(name),
                self.folder
                    .join(format!(".skillbase-draft-{}", std::process::id())),
            );
            let written = fs::create_dir_all(path.parent().unwrap_or(&self.folder))
                .and_then(|()| fs::write(&draft, bytes));
            written
                .and_then(|()| fs::rename(&draft, &path))
                .map_err(at(&path))?;
        }
        Ok(self.folder)
    }
}
