//! Writes one skill's folder, and never over a file that is someone else's.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::hosting::FormatVersion;
use crate::skill_files::file_mode;

/// The file in each exported folder that lists what was written there. It has no ending, so that no reader offers it as a
/// resource.
const RECORD: &str = ".skillbase-export";
/// The same, as the first release named it.
const OLD_RECORD: &str = ".skillbase-export.json";

pub(super) struct File {
    pub(super) bytes: Vec<u8>,
    pub(super) is_executable: bool,
}

impl From<Vec<u8>> for File {
    fn from(bytes: Vec<u8>) -> Self {
        Self {
            bytes,
            is_executable: false,
        }
    }
}

#[derive(Default, Serialize, Deserialize)]
struct Record {
    version: FormatVersion<1>,
    /// Each file's checksum, by its path.
    files: BTreeMap<String, String>,
}

/// What is to happen in one skill's folder.
pub(super) struct Plan {
    pub(super) folder: PathBuf,
    files: BTreeMap<String, File>,
    /// Files of an earlier export that the skill has lost, and that no one has edited.
    stale: Vec<PathBuf>,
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
    pub(super) fn new(folder: PathBuf, files: BTreeMap<String, File>) -> io::Result<Self> {
        let name = if folder.join(RECORD).exists() {
            RECORD
        } else {
            OLD_RECORD
        };
        let record = existing(&folder, name)?
            .map(|bytes| serde_json::from_slice::<Record>(&bytes))
            .transpose();
        let record = record
            .map_err(io::Error::other)
            .map_err(at(&folder.join(name)))?
            .unwrap_or_default();
        let is_ours = |name: &str, bytes: &[u8]| record.files.get(name) == Some(&checksum(bytes));
        for (name, wanted) in &files {
            if existing(&folder, name)?
                .is_some_and(|bytes| bytes != wanted.bytes && !is_ours(name, &bytes))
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

    pub(super) fn write(self) -> io::Result<PathBuf> {
        let record = Record {
            files: self
                .files
                .iter()
                .map(|(name, file)| (name.clone(), checksum(&file.bytes)))
                .collect(),
            ..Record::default()
        };
        self.stale
            .iter()
            .try_for_each(|path| fs::remove_file(path).map_err(at(path)))?;
        for (name, file) in self.files.into_iter().chain([(
            RECORD.to_owned(),
            serde_json::to_vec_pretty(&record)?.into(),
        )]) {
            // Each file is written beside its path and then moved, so that an export that is cut short leaves no half of
            // one.
            let (path, draft) = (
                self.folder.join(name),
                self.folder
                    .join(format!(".skillbase-draft-{}", std::process::id())),
            );
            let written = fs::create_dir_all(path.parent().unwrap_or(&self.folder))
                .and_then(|()| fs::write(&draft, file.bytes))
                .and_then(|()| {
                    if file.is_executable {
                        file_mode::make_executable(&draft)
                    } else {
                        Ok(())
                    }
                });
            written
                .and_then(|()| fs::rename(&draft, &path))
                .map_err(at(&path))?;
        }
        let old_record = self.folder.join(OLD_RECORD);
        if old_record.exists() {
            fs::remove_file(&old_record).map_err(at(&old_record))?;
        }
        Ok(self.folder)
    }
}
