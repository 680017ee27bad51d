//! What is wrong with a schema, and where.

use std::fmt;

/// Why a schema cannot be enforced, or cannot be put in a host's dialect.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SchemaError {
    field: String,
    reason: String,
}

impl SchemaError {
    /// An error at `field`, a path such as `items[].quantity` that is empty for the whole schema.
    pub fn new(field: impl Into<String>, reason: impl Into<String>) -> Self {
        Self {
            field: field.into(),
            reason: reason.into(),
        }
    }

    /// The path of the field at fault; empty for the whole schema.
    pub fn field(&self) -> &str {
        &self.field
    }

    /// What is wrong, and how to fix it.
    pub fn reason(&self) -> &str {
        &self.reason
    }
}

impl fmt::Display for SchemaError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.field.as_str() {
            "" => f.write_str(&self.reason),
            field => write!(f, "field `{field}`: {}", self.reason),
        }
    }
}

impl std::error::Error for SchemaError {}

/// The path of the property `name` of the object at `parent`.
pub(super) fn property_path(parent: &str, name: &str) -> String {
    if parent.is_empty() {
        name.to_owned()
    } else {
        format!("{parent}.{name}")
    }
}
