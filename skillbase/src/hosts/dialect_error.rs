//! Why a tool does not fit a host.

use std::fmt;

use crate::ToolInfo;
use crate::schema::SchemaError;

/// Why tools cannot be put in a host's dialect. Each reason names the tool, and the field if it is about one.
#[derive(Clone, PartialEq, Eq)]
pub struct DialectError {
    reasons: Vec<String>,
}

impl DialectError {
    /// An error about one tool.
    pub fn new(tool: &ToolInfo, reason: impl fmt::Display) -> Self {
        Self {
            reasons: vec![format!("tool `{}`: {reason}", tool.name())],
        }
    }

    /// Lowers each tool, and fails with the reasons of all that do not fit.
    ///
    /// # Errors
    ///
    /// If `lower` fails for any.
    pub fn collect<'a, T>(
        tools: impl IntoIterator<Item = &'a ToolInfo>,
        mut lower: impl FnMut(&ToolInfo) -> Result<T, SchemaError>,
    ) -> Result<Vec<T>, Self> {
        let mut reasons = Vec::new();
        let mut fitting = |tool| {
            lower(tool)
                .map_err(|error| reasons.extend(Self::new(tool, error).reasons))
                .ok()
        };
        let lowered = tools.into_iter().filter_map(&mut fitting).collect();
        if reasons.is_empty() {
            Ok(lowered)
        } else {
            Err(Self { reasons })
        }
    }

    /// The reasons, one an entry.
    pub fn reasons(&self) -> &[String] {
        &self.reasons
    }
}

impl fmt::Display for DialectError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.reasons.join("\n"))
    }
}

/// As `Display`, since `unwrap` and a `main` that returns an error show this one.
impl fmt::Debug for DialectError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for DialectError {}
