//! The hosts by their names on the command line, and `schema`.

use clap::ArgMatches;
use serde_json::Value;

use super::output::{Failure, print_json};
use crate::providers::Provider;
use crate::{Catalog, DialectError, ToolInfo, mcp, swaig};

pub(super) struct Dialect {
    pub(super) name: &'static str,
    pub(super) host: &'static str,
    pub(super) define: fn(&[ToolInfo]) -> Result<Vec<Value>, DialectError>,
}

macro_rules! provider {
    ($name:literal, $provider:expr) => {
        Dialect {
            name: $name,
            host: $provider.host(),
            define: |tools| $provider.definitions(tools),
        }
    };
}

pub(super) const ALL: &[Dialect] = &[
    Dialect {
        name: "mcp",
        host: mcp::HOST,
        define: |tools| DialectError::collect(tools, mcp::definition),
    },
    Dialect {
        name: "swaig",
        host: swaig::HOST,
        define: |tools| DialectError::collect(tools, swaig::definition),
    },
    provider!("openai", Provider::openai()),
    provider!("openai-strict", Provider::openai().strict()),
    provider!("openai-responses", Provider::openai_responses()),
    provider!("anthropic", Provider::anthropic()),
    provider!("anthropic-strict", Provider::anthropic().strict()),
    provider!("gemini", Provider::gemini()),
];

/// The dialect that `--for` names.
pub(super) fn chosen(options: &ArgMatches) -> Option<&'static Dialect> {
    options
        .get_one::<String>("for")
        .and_then(|name| ALL.iter().find(|dialect| dialect.name == name))
}

pub(super) fn schema(catalog: &Catalog, options: &ArgMatches) -> Result<(), Failure> {
    let dialect = chosen(options).unwrap_or(&ALL[0]);
    print_json(&(dialect.define)(&catalog.tools(dialect.host))?.into())
}
