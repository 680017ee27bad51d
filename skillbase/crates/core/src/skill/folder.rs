//! The folder that a skill was loaded from.

use std::collections::BTreeSet;
use std::{fmt, io};

use serde_json::{Map, Value};

type ReadFile = dyn Fn(&str) -> io::Result<Vec<u8>> + Send + Sync;

/// What a skill keeps of the folder that it was loaded from, so that it can be written out as the same skill.
#[derive(Default)]
pub struct SkillFolder {
    /// Its SKILL.md, with any repairs made.
    pub manifest: String,
    /// The keys of the frontmatter that the specification does not have.
    pub other_keys: Map<String, Value>,
    /// Whether only a person may choose it, as `disable-model-invocation` says.
    pub is_hidden_from_model: bool,
    /// The resources whose files may be run.
    pub executables: BTreeSet<String>,
    /// Gives the very bytes of a resource's file, which reading the resource may decode.
    pub read_file: Option<Box<ReadFile>>,
}

impl fmt::Debug for SkillFolder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SkillFolder").finish_non_exhaustive()
    }
}
