//! Which program runs a script.

use std::path::{Path, PathBuf};

use crate::hosting::text::code_list;
use crate::{Environment, file};

const MAX_SCRIPT_BYTES: usize = 16 << 20;

/// A program, and its arguments before the script.
type Runner = (&'static str, &'static [&'static str]);

const UV: Runner = ("uv", &["run", "--quiet", "--script"]);
const TYPESCRIPT: &[Runner] = &[
    ("deno", &["run", "--allow-all"]),
    ("bun", &["run"]),
    ("tsx", &[]),
    ("node", &[]),
];

/// The programs that can run one kind of script, best first.
#[derive(Clone, Copy)]
pub(super) struct Interpreter(&'static [Runner]);

impl Interpreter {
    pub(super) fn for_ending(ending: &str) -> Option<Self> {
        Some(Self(match ending.to_ascii_lowercase().as_str() {
            // On Windows, `python3` is usually a stub that opens the Store.
            "py" if cfg!(windows) => &[UV, ("py", &[]), ("python", &[]), ("python3", &[])],
            "py" => &[UV, ("python3", &[])],
            "sh" | "bash" => &[("bash", &[])],
            "js" | "mjs" | "cjs" => &[("node", &[])],
            "ts" | "mts" => TYPESCRIPT,
            "rb" => &[("ruby", &[])],
            "ps1" => &[("pwsh", &[])],
            _ => return None,
        }))
    }

    /// The first that is installed, and its arguments; or else what is missing.
    pub(super) fn find(
        self,
        script: &Path,
        environment: &Environment,
    ) -> Result<(PathBuf, &'static [&'static str]), String> {
        let runners: Vec<&Runner> = self
            .0
            .iter()
            .filter(|runner| **runner != UV || declares_dependencies(script))
            .collect();
        let installed = runners
            .iter()
            .find_map(|(name, arguments)| Some((environment.program(name)?, *arguments)));
        installed.ok_or_else(|| match runners[..] {
            [(only, _)] => format!("`{only}` is not installed"),
            _ => format!(
                "none of {} is installed",
                code_list(runners.iter().map(|(name, _)| name))
            ),
        })
    }
}

/// Whether a Python script has the inline metadata of PEP 723.
fn declares_dependencies(script: &Path) -> bool {
    let bytes = file::read(script, MAX_SCRIPT_BYTES).unwrap_or_default();
    String::from_utf8_lossy(&bytes)
        .lines()
        .any(|line| line == "# /// script")
}
