//! Disclosure: a filter on how much of its skills an agent shows a model from the start.

use serde::{Deserialize, Serialize};

use crate::skill::Section;

/// The skill that holds the meta tools. It is in the table, so that their names are taken, but is never listed.
pub(crate) const META_SKILL: &str = "skillbase-disclosure";
pub(crate) const LOAD_TOOL: &str = "load_skill";
pub(crate) const READ_TOOL: &str = "read_skill_resource";
/// The tool that forwards calls under progressive disclosure.
pub const RUN_TOOL: &str = "run_skill_script";
pub(crate) const SEARCH_TOOL: &str = "search_tools";
/// The tool that forwards calls to the tools that a search has found.
pub const CALL_TOOL: &str = "call_tool";

/// How many tools a search gives a model, unless it asks for another number.
pub const DEFAULT_MATCHES: usize = 5;

/// How much of its skills an agent shows a model from the start. It holds on every host.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Disclosure {
    /// Every tool and every skill's instructions.
    #[default]
    Full,
    /// As `Full`, and `read_skill_resource`, so that any model can read resources.
    FullWithResources,
    /// Only names and descriptions. `load_skill`, `read_skill_resource` and `run_skill_script` reach the rest.
    Progressive,
    /// As `Progressive`, and a loaded skill's tools join the list, on hosts whose list can change.
    ProgressiveWithTools,
    /// Only `search_tools`, `call_tool` and the tools that are [pinned](crate::Tool::pinned), however many there are.
    /// A skill's instructions come with the tools that are found.
    Search,
}

/// The keys of the instances that have been loaded in a session.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct LoadedSkills {
    loaded: Vec<String>,
}

impl LoadedSkills {
    fn has(&self, key: &str) -> bool {
        // Up to format version 2, the key of a gateway with no prefix was its name twice.
        self.loaded.iter().any(|loaded| {
            loaded == key || key == "mcp_gateway" && loaded == "mcp_gateway_mcp_gateway"
        })
    }

    pub(crate) fn add(&mut self, key: &str) {
        if !self.has(key) {
            self.loaded.push(key.to_owned());
        }
    }
}

impl Disclosure {
    /// Whether the skills' instructions are in the prompt.
    pub(super) fn shows_instructions(self) -> bool {
        matches!(self, Self::Full | Self::FullWithResources)
    }

    /// Whether the tools of the instance `key` are listed.
    pub(super) fn lists_tools_of(self, key: &str, loaded: &LoadedSkills) -> bool {
        match self {
            Self::Full | Self::FullWithResources => true,
            Self::Progressive | Self::Search => false,
            Self::ProgressiveWithTools => loaded.has(key),
        }
    }

    /// The section that lists what the model must ask for: `skills` or `resources`, a line each.
    pub(super) fn index_section(
        self,
        skills: impl Iterator<Item = String>,
        resources: impl Iterator<Item = String>,
    ) -> Option<Section> {
        let section = match self {
            Self::Full | Self::Search => return None,
            Self::FullWithResources => Section::new("Resources")
                .body(format!("Read these with `{READ_TOOL}` when you need them."))
                .bullets(resources),
            Self::Progressive | Self::ProgressiveWithTools => Section::new("Available skills")
                .body(format!(
                    "When a task suits one of these, call `{LOAD_TOOL}` and follow what it says."
                ))
                .bullets(skills),
        };
        (!section.bullets.is_empty()).then_some(section)
    }
}
