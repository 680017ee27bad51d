//! The environment variables that skills see.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};

/// Package runners keep their caches under the home folder, and on Windows npm and Docker need the rest.
const FOR_CHILDREN: &str = "PATH HOME USER LANG TMPDIR \
    APPDATA COMSPEC HOMEDRIVE HOMEPATH LOCALAPPDATA PATHEXT PROGRAMDATA PROGRAMFILES SYSTEMDRIVE SYSTEMROOT TEMP TMP USERNAME USERPROFILE";

/// The environment variables that skills see. Setting one here never touches the process's own environment.
///
/// ```
/// use skillbase::Environment;
///
/// let environment = Environment::empty().with("REGION", "north").with("KEY", "");
/// assert_eq!(environment.var("REGION").as_deref(), Some("north"));
/// assert_eq!(environment.var("KEY"), None);
/// ```
#[derive(Clone)]
pub struct Environment {
    vars: BTreeMap<String, String>,
    sees_process: bool,
}

impl Environment {
    /// The environment variables of this process.
    pub fn process() -> Self {
        Self {
            vars: BTreeMap::new(),
            sees_process: true,
        }
    }

    /// No environment variables at all. Programs are still looked for on the process's `PATH`, unless one is set here.
    pub fn empty() -> Self {
        Self {
            vars: BTreeMap::new(),
            sees_process: false,
        }
    }

    /// Sets an environment variable, which overrides the process's.
    #[must_use]
    pub fn with(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.vars.insert(name.into(), value.into());
        self
    }

    /// An environment variable's value. An empty one counts as unset. So does one of the process that is only a
    /// placeholder, such as `${KEY}`, which an MCP client passes on when it has nothing to put there.
    pub fn var(&self, name: &str) -> Option<String> {
        let inherited = || {
            std::env::var(name)
                .ok()
                .filter(|value| self.sees_process && !is_placeholder(name, value))
        };
        self.vars
            .get(name)
            .cloned()
            .or_else(inherited)
            .filter(|value| !value.trim().is_empty())
    }

    /// The entries of a variable that has commas between them.
    pub fn list(&self, name: &str) -> Vec<String> {
        let listed = self.var(name).unwrap_or_default();
        listed
            .split(',')
            .map(str::trim)
            .filter(|entry| !entry.is_empty())
            .map(str::to_owned)
            .collect()
    }

    /// Whether a variable that is a switch is set to `1`, `true` or `yes`.
    pub fn is_on(&self, name: &str) -> bool {
        let value = self.var(name).unwrap_or_default().trim().to_lowercase();
        let is_on = ["1", "true", "yes"].contains(&value.as_str());
        if !is_on && !["", "0", "false", "no", "off"].contains(&value.as_str()) {
            tracing::warn!("{name} counts as off, since it is neither `true` nor `false`");
        }
        is_on
    }

    /// The user's home folder.
    pub fn home(&self) -> Option<PathBuf> {
        let variable = self.var(if cfg!(windows) { "USERPROFILE" } else { "HOME" });
        variable
            .map(PathBuf::from)
            .or_else(|| std::env::home_dir().filter(|_| self.sees_process))
    }

    /// `path` with the home folder in place of a `~` at its start. No shell does that for a program that a client starts.
    pub fn expand_home(&self, path: impl AsRef<Path>) -> PathBuf {
        let path = path.as_ref();
        let expanded = path
            .strip_prefix("~")
            .ok()
            .and_then(|rest| Some(self.home()?.components().chain(rest.components()).collect()));
        expanded.unwrap_or_else(|| path.to_owned())
    }

    /// The variables that any program needs, for a child process that must not get this one's keys.
    pub fn for_child(&self) -> impl Iterator<Item = (&'static str, OsString)> {
        let value = |name| {
            self.var(name)
                .map(OsString::from)
                .or_else(|| std::env::var_os(name))
        };
        FOR_CHILDREN
            .split_whitespace()
            .filter_map(move |name| Some((name, value(name)?)))
    }

    /// Where a program is: on `PATH`, or at the path that its name is.
    pub fn program(&self, name: &str) -> Option<PathBuf> {
        let folders = self
            .vars
            .get("PATH")
            .map(Into::into)
            .or_else(|| std::env::var_os("PATH"));
        which::which_in(
            self.expand_home(name),
            folders,
            std::env::current_dir().unwrap_or_default(),
        )
        .ok()
    }
}

/// A password may start with `$` or `%`, so the short forms count only with the variable's own name.
fn is_placeholder(name: &str, value: &str) -> bool {
    let value = value.trim();
    let inside = value
        .strip_prefix("${")
        .and_then(|rest| rest.strip_suffix('}'));
    inside.is_some_and(|inside| !inside.contains(['{', '}']))
        || value == format!("${name}")
        || value == format!("%{name}%")
}

impl Default for Environment {
    fn default() -> Self {
        Self::process()
    }
}

/// Shows no values, as any of them may be a key.
impl fmt::Debug for Environment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Environment")
            .field("set", &self.vars.keys())
            .field("sees_process", &self.sees_process)
            .finish()
    }
}
