//! What a call is to.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Target {
    Tool(String),
    Resource {
        skill: String,
        name: String,
    },
    /// A resource by its URI, which holds the arguments of a template.
    Uri(String),
    Prompt(String),
    PromptCompletion(String),
    /// It names the template by its URI as written.
    ResourceCompletion(String),
}

impl Target {
    pub(crate) fn name(&self) -> &str {
        match self {
            Self::Tool(name)
            | Self::Uri(name)
            | Self::Prompt(name)
            | Self::PromptCompletion(name)
            | Self::ResourceCompletion(name)
            | Self::Resource { name, .. } => name,
        }
    }
}
