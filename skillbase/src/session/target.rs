//! What a call is to.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Target {
    Tool(String),
    Resource { skill: String, name: String },
}

impl Target {
    pub(crate) fn name(&self) -> &str {
        match self {
            Self::Tool(name) | Self::Resource { name, .. } => name,
        }
    }
}
