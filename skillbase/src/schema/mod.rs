//! The tidy schema of a tool, and the rewriting steps that hosts' dialects are made of.
//!
//! A tidy schema has its references inlined (except recursion), its objects closed, no `title`, `$schema`
//! or Rust number formats, and an optional property simply left out of `required`.

mod compile;
mod finish;
mod keywords;
mod merge;
mod publish;
pub mod rewrite;
pub(crate) mod rules;
mod tidy;

use std::fmt;

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::Value;

use self::rules::Rules;

type Object = serde_json::Map<String, Value>;

/// Where a schema came from, which decides how much of it may be rewritten.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    /// Derived from the Rust types that arguments decode to.
    Input,
    /// Derived from the Rust type that a tool returns.
    Output,
    /// Written by hand, to be enforced in full.
    Raw,
    /// Written by hand. Keywords that we cannot enforce are someone else's to check.
    RawCheckedElsewhere,
}

/// A published schema together with the rules that enforce it.
#[derive(Debug)]
pub(crate) struct Schema {
    pub(crate) json: Value,
    pub(crate) rules: Rules,
}

impl Schema {
    /// Tidies and compiles the schema of a set of arguments.
    pub(crate) fn new(raw: &Value, origin: Origin) -> Result<Self, SchemaError> {
        let mut json = tidy::tidy(raw, origin)?;
        finish::root(&mut json)?;
        let rules = compile::compile(&json, origin)?;
        publish::publish(&mut json);
        Ok(Self { json, rules })
    }

    /// The output schema of `T`, if it is one that every client takes: an object without recursion.
    pub(crate) fn of_output<T: JsonSchema + ?Sized>() -> Option<Value> {
        let raw = SchemaSettings::draft2020_12()
            .for_serialize()
            .into_generator()
            .into_root_schema_for::<T>();
        let mut json = tidy::tidy(raw.as_value(), Origin::Output).ok()?;
        let is_portable = json.get("$defs").is_none() && finish::is_object(&json);
        (is_portable && finish::root(&mut json).is_ok()).then(|| {
            publish::publish(&mut json);
            json
        })
    }
}

/// A generator for the schemas of argument types.
pub(crate) fn generator() -> SchemaGenerator {
    SchemaSettings::draft2020_12()
        .for_deserialize()
        .into_generator()
}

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

    /// What is wrong, and how to mend it.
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
fn property_path(parent: &str, name: &str) -> String {
    if parent.is_empty() {
        name.to_owned()
    } else {
        format!("{parent}.{name}")
    }
}
