//! What a call is to.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

/// What [`Session::send`](crate::Session::send) asks for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Target<'a> {
    /// A tool, by its name.
    Tool(Cow<'a, str>),
    /// A resource, by its skill and its name. It takes no arguments.
    Resource {
        /// The key or the name of the skill.
        skill: String,
        /// The name of the resource.
        name: String,
    },
    /// A resource, by its URI. The URI holds the arguments of a template.
    Uri(String),
    /// A prompt template, by its name.
    Prompt(String),
    /// Values for an argument of this prompt template. The arguments are a [`PartialArgument`](crate::PartialArgument).
    PromptCompletion(String),
    /// The same, for a variable of the resource template whose URI is written so.
    ResourceCompletion(String),
}

impl Target<'_> {
    /// The name or the URI.
    pub fn name(&self) -> &str {
        match self {
            Self::Tool(name) => name,
            Self::Uri(name)
            | Self::Prompt(name)
            | Self::PromptCompletion(name)
            | Self::ResourceCompletion(name)
            | Self::Resource { name, .. } => name,
        }
    }

    /// This target, unless it is a tool.
    pub(crate) fn unless_tool(self) -> Option<Target<'static>> {
        Some(match self {
            Self::Tool(_) => return None,
            Self::Resource { skill, name } => Target::Resource { skill, name },
            Self::Uri(uri) => Target::Uri(uri),
            Self::Prompt(name) => Target::Prompt(name),
            Self::PromptCompletion(name) => Target::PromptCompletion(name),
            Self::ResourceCompletion(uri) => Target::ResourceCompletion(uri),
        })
    }
}
