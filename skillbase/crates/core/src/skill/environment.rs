//! The environment variables that skills see.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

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

    /// An environment variable's value. An empty one counts as unset.
    pub fn var(&self, name: &str) -> Option<String> {
        let inherited = || std::env::var(name).ok().filter(|_| self.sees_process);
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

    /// Where a program is: on `PATH`, or at the path that its name is.
    pub fn program(&self, name: &str) -> Option<PathBuf> {
        let folders = self
            .vars
            .get("PATH")
            .map(Into::into)
            .or_else(|| std::env::var_os("PATH"));
        which::which_in(name, folders, std::env::current_dir().unwrap_or_default()).ok()
    }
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
