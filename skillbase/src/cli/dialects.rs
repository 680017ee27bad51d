//! The hosts by their names on the command line.

use serde_json::Value;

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
    provider!("local", Provider::openai().local()),
];

pub(super) fn named(name: &str) -> Option<&'static Dialect> {
    ALL.iter().find(|dialect| dialect.name == name)
}

impl Dialect {
    pub(super) fn definitions(&self, catalog: &Catalog) -> Result<Vec<Value>, DialectError> {
        (self.define)(&catalog.tools(self.host))
    }
}
