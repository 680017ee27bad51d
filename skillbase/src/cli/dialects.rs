//! The dialects that hosts have registered, by their names on the command line.

use std::sync::LazyLock;

use serde_json::Value;

pub(super) use crate::hosting::Dialect;
use crate::{Catalog, DialectError};

/// The order in which ours are shown. Any other follows them.
const ORDER: [&str; 9] = [
    "mcp",
    "swaig",
    "openai",
    "openai-strict",
    "openai-responses",
    "anthropic",
    "anthropic-strict",
    "gemini",
    "local",
];

pub(super) fn all() -> impl Iterator<Item = &'static Dialect> {
    static SORTED: LazyLock<Vec<&Dialect>> = LazyLock::new(|| {
        let rank = |name| {
            ORDER
                .iter()
                .position(|ours| *ours == name)
                .unwrap_or(ORDER.len())
        };
        let mut all = Vec::from_iter(Dialect::all());
        all.sort_by_key(|dialect| (rank(dialect.name), dialect.name));
        all
    });
    SORTED.iter().copied()
}

pub(super) fn named(name: &str) -> Option<&'static Dialect> {
    Dialect::all().find(|dialect| dialect.name == name)
}

pub(super) fn definitions(
    dialect: &Dialect,
    catalog: &Catalog,
) -> Result<Vec<Value>, DialectError> {
    (dialect.define)(&catalog.tools(dialect.host))
}
