//! What loading skipped or repaired.

use std::fmt;
use std::path::{Path, PathBuf};

/// Something that loading skipped or repaired. It displays as `file:line: skipped: cause; fix`.
///
/// Needs the feature `skill-files`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// The file or folder.
    pub path: PathBuf,
    /// The line, where it is about one.
    pub line: Option<usize>,
    /// Whether it was left out, rather than loaded with a repair.
    pub is_skipped: bool,
    /// The cause and the fix.
    pub message: String,
}

impl Diagnostic {
    pub(super) fn skipped(path: &Path, message: impl ToString) -> Self {
        Self {
            path: path.to_owned(),
            line: None,
            is_skipped: true,
            message: message.to_string(),
        }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        write!(
            f,
            "{}{line}: {}: {}",
            self.path.display(),
            if self.is_skipped {
                "skipped"
            } else {
                "warning"
            },
            self.message
        )
    }
}

/// Takes the diagnostics of one SKILL.md.
pub(super) struct Notes<'a> {
    pub(super) file: &'a Path,
    pub(super) diagnostics: &'a mut Vec<Diagnostic>,
}

impl Notes<'_> {
    pub(super) fn warn(&mut self, line: usize, message: impl ToString) {
        self.diagnostics.push(Diagnostic {
            line: Some(line),
            is_skipped: false,
            ..Diagnostic::skipped(self.file, message)
        });
    }

    pub(super) fn skip<T>(&mut self, line: usize, message: impl ToString) -> Option<T> {
        self.diagnostics.push(Diagnostic {
            line: Some(line),
            ..Diagnostic::skipped(self.file, message)
        });
        None
    }
}
