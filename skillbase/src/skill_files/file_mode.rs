//! A file's run bit, on the systems that have one.

#[cfg(unix)]
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::{fs, io};

#[cfg(feature = "skill-files")]
pub(super) fn is_executable(path: &Path) -> bool {
    #[cfg(unix)]
    return fs::metadata(path).is_ok_and(|file| file.permissions().mode() & 0o111 != 0);
    #[cfg(not(unix))]
    return false;
}

/// Lets whoever may read the file run it.
pub(super) fn make_executable(path: &Path) -> io::Result<()> {
    let permissions = fs::metadata(path)?.permissions();
    #[cfg(unix)]
    let permissions =
        fs::Permissions::from_mode(permissions.mode() | (permissions.mode() & 0o444) >> 2);
    fs::set_permissions(path, permissions)
}
