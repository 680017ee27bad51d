//! What a skill that was loaded from a folder must keep, to be written out as the same skill.

use std::collections::BTreeSet;
use std::io;

use serde_json::{Map, Value};

type ReadFile = dyn Fn(&str) -> io::Result<Vec<u8>> + Send + Sync;

#[derive(Default)]
pub(crate) struct Original {
    /// Its SKILL.md, with any repairs made.
    pub(crate) manifest: String,
    /// The keys of the frontmatter that the specification does not have.
    pub(crate) other_keys: Map<String, Value>,
    /// Whether only a person may choose it, as `disable-model-invocation` says.
    pub(crate) is_hidden_from_model: bool,
    /// The resources whose files may be run.
    pub(crate) executables: BTreeSet<String>,
    /// Gives the very bytes of a resource's file, which reading the resource may decode.
    pub(crate) read_file: Option<Box<ReadFile>>,
}
