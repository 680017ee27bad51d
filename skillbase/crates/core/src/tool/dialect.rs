//! The form in which a host takes tools, and why a tool does not fit it.

use std::fmt;

use serde_json::Value;

use super::ToolInfo;
use crate::schema::SchemaError;

/// A form in which a host takes the definitions of tools.
///
/// Register it with `inventory::submit!`. The command line's `schema` and `check` then know it, and every skill's
/// configuration takes the key `<host>_fields`, which becomes [`meta`](ToolInfo::meta) of each of its tools.
#[derive(Debug)]
#[non_exhaustive]
pub struct Dialect {
    /// What `--dialect` calls it.
    pub name: &'static str,
    /// The name of its host, which may have several dialects.
    pub host: &'static str,
    /// Gives the definitions of tools.
    pub define: fn(&[ToolInfo]) -> Result<Vec<Value>, DialectError>,
    pub(crate) fields: Option<&'static str>,
}

inventory::collect!(Dialect);

impl Dialect {
    /// A dialect of `host`.
    pub const fn new(
        name: &'static str,
        host: &'static str,
        define: fn(&[ToolInfo]) -> Result<Vec<Value>, DialectError>,
    ) -> Self {
        Self {
            name,
            host,
            define,
            fields: None,
        }
    }

    /// Lists `<host>_fields` in the schema of each skill's configuration, with this description.
    #[must_use]
    pub const fn listing_fields(mut self, description: &'static str) -> Self {
        self.fields = Some(description);
        self
    }

    /// All that are registered, in no particular order.
    pub fn all() -> impl Iterator<Item = &'static Self> {
        inventory::iter::<Self>()
    }
}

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

/// Shows the same as `Display`, since `unwrap` and a `main` that returns an error use `Debug`.
impl fmt::Debug for DialectError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for DialectError {}
