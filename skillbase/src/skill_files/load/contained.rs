//! Keeps every path inside its skill's folder.

use std::io;
use std::path::{Path, PathBuf};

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
