//! What a skill adds once it is set up.

use std::fmt;

use serde_json::{Map, Value};

use super::{PromptTemplate, Resource, Section};
use crate::description::Links;
use crate::tool::{Tool, ToolError, ToolInfo};
use crate::util::sync::BoxFuture;
use crate::util::text::{excerpt, same_name, suggest};

/// Collects what a skill brings that depends on its configuration. A `#[register]` method is given one.
///
/// ```
/// use skillbase::prelude::*;
/// use skillbase::Section;
///
/// #[derive(Config)]
/// struct Shop {
///     /// The town that the shop is in.
///     town: String,
/// }
///
/// /// Answers questions about the shop.
/// #[skill(name = "shop")]
/// impl Shop {
///     #[register]
///     fn register(&self, registrar: &mut Registrar) {
///         registrar.section(Section::new("Place").body(format!("The shop is in {}.", self.town))).hints([&self.town]);
///     }
/// }
/// ```
#[derive(Debug, Default)]
pub struct Registrar {
    pub(crate) tools: Vec<Tool>,
    pub(crate) resources: Vec<Resource>,
    pub(crate) prompts: Vec<PromptTemplate>,
    pub(crate) sections: Vec<Section>,
    pub(crate) hints: Vec<String>,
    pub(crate) global_data: Map<String, Value>,
    pub(crate) instance_key: Option<String>,
    pub(crate) default_instance_key: Option<String>,
    pub(crate) choices: Vec<Choices>,
    pub(crate) prefix: Option<String>,
    pub(crate) tool_names: Vec<PlannedName>,
    pub(crate) data_copy: Option<String>,
    pub(crate) health_checks: Vec<HealthCheck>,
}

/// The values that one instance allows for a parameter.
#[derive(Debug)]
pub(crate) struct Choices {
    tool: String,
    parameter: String,
    values: Vec<Value>,
}

impl Choices {
    pub(crate) fn apply(self, tools: &mut [ToolInfo], links: &Links<'_>) -> Result<(), String> {
        let Some(at) = tools
            .iter()
            .position(|tool| same_name(tool.name(), &self.tool))
        else {
            let fix = suggest(&self.tool, tools.iter().map(ToolInfo::name), "tools");
            return Err(format!(
                "`choices` names the tool `{}`, which it does not have; {fix}",
                excerpt(&self.tool)
            ));
        };
        tools[at] = tools[at].with_choices(&self.parameter, self.values, links)?;
        Ok(())
    }
}

impl Registrar {
    /// Adds a tool, after those that the skill always has.
    pub fn tool(&mut self, tool: Tool) -> &mut Self {
        self.tools.push(tool);
        self
    }

    /// The name that one of the tools that the skill always has is called by, after `tool_name`, the application's
    /// prefix and renaming, and a [`prefix`](Self::prefix) of the skill's own if that has been set.
    pub fn tool_name(&self, own_name: &str) -> Option<String> {
        let planned = self
            .tool_names
            .iter()
            .find(|planned| same_name(&planned.own_name, own_name))?;
        let mut name = planned.name.clone();
        if let (Some(prefix), Some(at)) = (&self.prefix, planned.prefix_at) {
            name.insert_str(at, &format!("{}_", prefix.trim_end_matches('_')));
        }
        Some(name)
    }

    /// Adds a resource.
    pub fn resource(&mut self, resource: Resource) -> &mut Self {
        self.resources.push(resource);
        self
    }

    /// Adds a prompt template.
    pub fn prompt(&mut self, prompt: PromptTemplate) -> &mut Self {
        self.prompts.push(prompt);
        self
    }

    /// Adds a section to the prompt.
    pub fn section(&mut self, section: Section) -> &mut Self {
        self.sections.push(section);
        self
    }

    /// Adds words that speech recognition should expect.
    pub fn hints(&mut self, hints: impl IntoIterator<Item: Into<String>>) -> &mut Self {
        self.hints.extend(hints.into_iter().map(Into::into));
        self
    }

    /// Sets a value that every conversation on a voice host starts with.
    pub fn global_data(&mut self, key: impl Into<String>, value: impl Into<Value>) -> &mut Self {
        self.global_data.insert(key.into(), value.into());
        self
    }

    /// Adds a check that the skill can serve calls, such as a ping of its database. While it fails or
    /// takes over 2 seconds, [`Agent::check_ready`](crate::Agent::check_ready) and `/ready` do too.
    pub fn health_check<Checked>(
        &mut self,
        check: impl Fn() -> Checked + Send + Sync + 'static,
    ) -> &mut Self
    where
        Checked: Future<Output = Result<(), ToolError>> + Send + 'static,
    {
        self.health_checks
            .push(HealthCheck(Box::new(move || Box::pin(check()))));
        self
    }

    /// Sets the key that tells this instance from others of its skill.
    pub fn instance_key(&mut self, key: impl Into<String>) -> &mut Self {
        self.instance_key = Some(key.into());
        self
    }

    /// Sets the key of an instance of a `multiple` skill that has no prefix and no `tool_name`. It is otherwise the skill's
    /// name twice, as in SignalWire's SDK.
    pub fn default_instance_key(&mut self, key: impl Into<String>) -> &mut Self {
        self.default_instance_key = Some(key.into());
        self
    }

    /// Limits a parameter of one of the tools that the skill always has to `values`, or each item if it is a list. They are in
    /// the schema and are enforced, as the variants of an enum are.
    pub fn choices(
        &mut self,
        tool: &str,
        parameter: &str,
        values: impl IntoIterator<Item: Into<Value>>,
    ) -> &mut Self {
        self.choices.push(Choices {
            tool: tool.into(),
            parameter: parameter.into(),
            values: values.into_iter().map(Into::into).collect(),
        });
        self
    }

    /// Names every tool of this instance `prefix_name`, and keeps its data under `skill:prefix`.
    pub fn prefix(&mut self, prefix: impl Into<String>) -> &mut Self {
        self.prefix = Some(prefix.into());
        self
    }

    /// Also writes this instance's data under `skill:name`, for prompts and other programs that look for it there.
    /// The skill never reads that copy.
    pub fn copy_data_to(&mut self, name: impl Into<String>) -> &mut Self {
        self.data_copy = Some(name.into());
        self
    }
}

/// What a tool will be named, unless its skill sets a prefix.
#[derive(Debug)]
pub(crate) struct PlannedName {
    pub(crate) own_name: String,
    pub(crate) name: String,
    /// Where in the name that prefix goes. A tool that the application has renamed takes none.
    pub(crate) prefix_at: Option<usize>,
}

type Checking = BoxFuture<'static, Result<(), ToolError>>;

pub(crate) struct HealthCheck(Box<dyn Fn() -> Checking + Send + Sync>);

impl HealthCheck {
    pub(crate) fn run(&self) -> Checking {
        self.0()
    }
}

impl fmt::Debug for HealthCheck {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HealthCheck").finish_non_exhaustive()
    }
}
