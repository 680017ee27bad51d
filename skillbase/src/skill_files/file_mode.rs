//! A file's run bit, on the systems that have one.

#[cfg(unix)]
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::{fs, io};

#[cfg(all(feature = "skill-files", unix))]
pub(super) fn is_executable(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|file| file.permissions().mode() & 0o111 != 0)
}

#[cfg(all(feature = "skill-files", not(unix)))]
pub(super) fn is_executable(_: &Path) -> bool {
    false
}

/// Lets whoever may read the file run it.
pub(super) fn make_executable(path: &Path) -> io::Result<()> {
    let permissions = fs::metadata(path)?.permissions();
    #[cfg(unix)]
    let permissions =
        fs::Permissions::from_mode(permissions.mode() | (permissions.mode() & 0o444) >> 2);
    fs::set_permissions(path, permissions)
}
