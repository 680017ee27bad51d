//! What one caller is offered at one moment.

use std::sync::Arc;

use serde_json::{Map, Value};

use super::by_uri::resource_at;
use super::{Disclosure, Instance, LoadedSkills, SkillTable};
use crate::session::Access;
use crate::skill::{Prompt, PromptInfo, ResourceInfo, Section};
use crate::tool::ToolInfo;
use crate::util::text::same_name;

/// A snapshot of the skills, tools and system prompt that one caller is offered, at their access level and in their language.
/// It is what a host lists.
///
/// ```
/// use skillbase::prelude::*;
/// use skillbase::{Access, Caller};
///
/// /// Restarts the server.
/// #[skill(name = "restarter", undocumented_params)]
/// #[tool(access = "admin")]
/// fn restart() {
///     println!("Restarting.");
/// }
///
/// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let agent = Agent::builder("operator").add_skill("restarter").build().await?;
/// let admin = agent.session(Caller::new("u-1").with_access(Access::Admin));
/// assert_eq!(admin.catalog().await?.tools("my_host")[0].name(), "restart");
/// assert!(agent.session(Caller::new("u-2")).catalog().await?.tools("my_host").is_empty());
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
pub struct Catalog {
    pub(super) instances: Vec<Instance>,
    /// The session's own skills, whose tools come before any of the agent's of the same name.
    pub(super) own: Option<Arc<SkillTable>>,
    pub(super) access: Access,
    pub(super) language: Option<String>,
    pub(super) prompt: Prompt,
    /// The sections that come after a skill, each with the serial of that skill.
    pub(super) later_sections: Vec<(u64, Section)>,
    pub(super) hints: Vec<String>,
    pub(super) disclosure: Disclosure,
    /// The instance that holds the tools of `disclosure`.
    pub(super) meta_tools: Option<Instance>,
    /// The keys of the instances whose tools have been disclosed.
    pub(super) loaded: LoadedSkills,
    pub(super) follow_ups: Option<Instance>,
    /// Whether the host may answer a task with its handle.
    pub(super) gives_handles: bool,
    /// Whether the result of any tool may be cut, and not only of those with a limit of their own.
    pub(super) limits_results: bool,
    /// The tools that the agent pins, besides those that their authors do.
    pub(super) pinned: Vec<String>,
}

impl Catalog {
    /// The level that it is for.
    pub fn access(&self) -> Access {
        self.access
    }

    /// What the same caller would be offered at another level.
    #[must_use]
    pub fn at(&self, access: Access) -> Self {
        Self {
            access,
            ..self.clone()
        }
    }

    /// The same, for a host that [limits results](crate::CallOptions::default_result_bytes) itself. It then lists the tool
    /// that reads later pages.
    #[must_use]
    pub fn with_limited_results(self) -> Self {
        Self {
            limits_results: true,
            ..self
        }
    }

    /// The same, for a host that waits for each task itself. It then lists no tools that follow one.
    #[must_use]
    pub fn with_awaited_tasks(self) -> Self {
        Self {
            gives_handles: false,
            ..self
        }
    }

    /// Whether a result of `tool` may be cut into pages.
    pub fn may_cut(&self, tool: &ToolInfo) -> bool {
        tool.max_result_bytes()
            .map_or(self.limits_results, |bytes| bytes < usize::MAX)
    }

    /// The catalog of a host whose list of tools cannot change. Loading a skill then adds no tools to the list.
    pub(crate) fn with_fixed_list(mut self) -> Self {
        if self.lists_loaded_tools() {
            self.disclosure = Disclosure::Progressive;
        }
        self
    }

    pub(crate) fn lists_loaded_tools(&self) -> bool {
        self.disclosure == Disclosure::ProgressiveWithTools
    }

    /// The instances that the caller can use anything of.
    pub fn skills(&self) -> impl Iterator<Item = &Instance> {
        self.instances
            .iter()
            .filter(|one| one.is_open_to(self.access) || self.tools_of(one).next().is_some())
    }

    /// Those of them that a model is told of.
    pub fn offered_skills(&self) -> impl Iterator<Item = &Instance> {
        self.skills()
            .filter(|one| !one.skill().is_hidden_from_model())
    }

    /// The tools of one instance that the caller can use, each with the caller's phrases in its description.
    pub fn tools_of<'a>(&'a self, instance: &'a Instance) -> impl Iterator<Item = ToolInfo> + 'a {
        let usable = instance
            .tools()
            .iter()
            .filter(|tool| self.may_use(instance, tool));
        usable.map(|tool| self.as_offered(tool))
    }

    pub(super) fn may_use(&self, instance: &Instance, tool: &ToolInfo) -> bool {
        let own = self.own.as_ref().and_then(|own| own.find(tool.name()));
        let is_shadowed = own.is_some_and(|(holder, _)| holder.serial() != instance.serial());
        tool.access() <= self.access && !is_shadowed
    }

    /// The tool with the phrases of the caller's language in its description.
    pub(super) fn as_offered(&self, tool: &ToolInfo) -> ToolInfo {
        let mut tool = tool.clone();
        if let Some(examples) = examples(tool.phrases(self.language.as_deref())) {
            tool.add_to_description(&examples);
        }
        tool
    }

    /// The instances that are not kept for the user to choose.
    pub(super) fn for_model(&self) -> impl Iterator<Item = &Instance> {
        self.instances
            .iter()
            .filter(|one| !one.skill().is_hidden_from_model())
    }

    /// The tools that a host should offer the caller, in a stable order.
    pub fn tools(&self, host: &str) -> Vec<ToolInfo> {
        self.tools_for(Some(host))
    }

    /// With no host, they are the tools that every host offers.
    pub(crate) fn tools_for(&self, host: Option<&str>) -> Vec<ToolInfo> {
        let has_meta_tools =
            self.disclosure == Disclosure::Search || self.index_section().is_some();
        let meta_tools = self.meta_tools.iter().filter(|_| has_meta_tools);
        let mut tools: Vec<ToolInfo> = meta_tools.flat_map(|meta| self.tools_of(meta)).collect();
        for instance in self.for_model() {
            let is_listed = self.disclosure.lists_tools_of(instance.key(), &self.loaded);
            // A tool that one host runs by itself cannot be reached through another tool.
            let is_shown =
                |tool: &&ToolInfo| is_listed || self.is_pinned(tool) || !tool.is_for_any_host();
            let shown = instance
                .tools()
                .iter()
                .filter(is_shown)
                .filter(|tool| self.may_use(instance, tool));
            tools.extend(shown.map(|tool| self.as_offered(tool)));
        }
        // The fixed pair reaches it, and their list must not change.
        tools.extend(
            self.page_tool()
                .filter(|_| self.disclosure != Disclosure::Search),
        );
        tools.extend(self.task_tools());
        tools.retain(|tool| host.map_or(tool.is_for_any_host(), |host| tool.is_for(host)));
        tools
    }

    /// The tool that reads on, if a result can be cut and no other tool has its name.
    fn page_tool(&self) -> Option<ToolInfo> {
        let mut all = self.instances.iter().flat_map(Instance::tools);
        let has_limit = |tool: &ToolInfo| {
            tool.max_result_bytes()
                .is_some_and(|bytes| bytes < usize::MAX)
        };
        let is_needed = self.limits_results || all.clone().any(has_limit);
        let tool = self
            .follow_ups
            .as_ref()
            .filter(|_| is_needed)?
            .tools()
            .first()?;
        all.all(|other| other.name() != tool.name())
            .then(|| tool.clone())
    }

    /// The tools that follow a task, if any tool is one. They come after the tool that reads pages.
    fn task_tools(&self) -> impl Iterator<Item = ToolInfo> {
        let is_needed = self.gives_handles
            && self
                .instances
                .iter()
                .flat_map(Instance::tools)
                .any(ToolInfo::is_task);
        let follow_ups = self.follow_ups.iter().filter(move |_| is_needed);
        follow_ups.flat_map(Instance::tools).skip(1).cloned()
    }

    fn is_pinned(&self, tool: &ToolInfo) -> bool {
        tool.is_pinned() || self.pinned.iter().any(|name| same_name(name, tool.name()))
    }

    /// The tools to show a model from the start, and those for a host's own search to find. The second have their
    /// skill's instructions in their descriptions, if the prompt lacks them.
    pub fn pinned_and_deferred(&self, host: &str) -> (Vec<ToolInfo>, Vec<ToolInfo>) {
        if !matches!(self.disclosure, Disclosure::Full | Disclosure::Search) {
            return (self.tools(host), Vec::new());
        }
        let (mut pinned, mut deferred) = (Vec::new(), Vec::new());
        for instance in self.for_model() {
            let instructions = self.withheld_instructions(instance);
            for mut tool in self.tools_of(instance).filter(|tool| tool.is_for(host)) {
                if self.is_pinned(&tool) {
                    pinned.push(tool);
                    continue;
                }
                if let Some(instructions) = &instructions {
                    tool.add_to_description(instructions);
                }
                deferred.push(tool);
            }
        }
        pinned.extend(self.page_tool().into_iter().chain(self.task_tools()));
        (pinned, deferred)
    }

    /// What a model has once it has searched for `query`, if it must search: the tools that it found, and no pair.
    pub fn after_search(&self, query: &str) -> Self {
        let mut catalog = self.clone();
        if self.disclosure == Disclosure::Search {
            let found = self.search(query, super::DEFAULT_MATCHES);
            catalog
                .pinned
                .extend(found.iter().map(|tool| tool.name().to_owned()));
            catalog.meta_tools = None;
        }
        catalog
    }

    /// A search brings a skill's instructions with its tools, so the prompt has only those that no search would bring.
    fn has_in_prompt(&self, instance: &Instance) -> bool {
        if self.disclosure != Disclosure::Search {
            return self.disclosure.shows_instructions();
        }
        let is_listed = |tool: &ToolInfo| self.is_pinned(tool) || !tool.is_for_any_host();
        instance.tools().is_empty()
            || instance
                .tools()
                .iter()
                .any(|tool| is_listed(tool) && self.may_use(instance, tool))
    }

    /// The instructions of a skill, if it has any that the prompt leaves out.
    pub(crate) fn withheld_instructions(&self, instance: &Instance) -> Option<String> {
        if self.has_in_prompt(instance) || instance.0.skip_prompt {
            return None;
        }
        let sections: Vec<String> = self
            .sections_of(instance)
            .iter()
            .map(Section::to_string)
            .collect();
        (!sections.is_empty()).then(|| sections.join("\n\n"))
    }

    fn index_section(&self) -> Option<Section> {
        let skills = self.offered_skills().map(|one| {
            let words: Vec<&str> = one.skill().description().split_whitespace().collect();
            format!("`{}`: {}", one.key(), words.join(" "))
        });
        let resources = self.offered_skills().flat_map(|one| {
            let line = |resource: &ResourceInfo| {
                format!(
                    "`{}` of `{}`: {}",
                    resource.name(),
                    one.key(),
                    resource.description()
                )
            };
            self.resources_of(one).iter().map(line)
        });
        self.disclosure.index_section(skills, resources)
    }

    /// The resources of one instance that the caller can read.
    pub fn resources_of<'a>(&self, instance: &'a Instance) -> &'a [ResourceInfo] {
        instance.resources_at(self.access)
    }

    /// The resource or template that `uri` is of, if the caller can read it.
    pub fn resource_at(&self, uri: &str) -> Option<&ResourceInfo> {
        let (_, resource) = resource_at(self.instances.iter(), uri, self.access)?;
        (resource.access() <= self.access).then_some(resource)
    }

    /// The resource templates of one instance that the caller can read.
    pub fn resource_templates_of<'a>(
        &'a self,
        instance: &'a Instance,
    ) -> impl Iterator<Item = &'a ResourceInfo> {
        instance
            .resource_templates()
            .iter()
            .filter(|template| template.access() <= self.access)
    }

    /// The prompt templates of one instance that the caller can use.
    pub fn prompts_of<'a>(
        &'a self,
        instance: &'a Instance,
    ) -> impl Iterator<Item = &'a PromptInfo> {
        let is_shadowed = move |prompt: &PromptInfo| {
            let own = self.own.iter().flat_map(|own| &own.instances);
            let mut rivals = own
                .filter(|holder| holder.serial() != instance.serial())
                .flat_map(Instance::prompts);
            rivals.any(|rival| same_name(rival.name(), prompt.name()))
        };
        instance
            .prompts()
            .iter()
            .filter(move |prompt| prompt.access() <= self.access && !is_shadowed(prompt))
    }

    /// All that an instance says to the model: its instructions, its phrases and its registered sections.
    pub fn sections_of(&self, instance: &Instance) -> Vec<Section> {
        let skill = instance.skill();
        let examples = examples(skill.phrases(self.language.as_deref()));
        let own = Section::new(instance.key())
            .body(skill.instructions())
            .bullets(examples);
        let own = (!own.body.is_empty() || !own.bullets.is_empty()).then_some(own);
        own.into_iter()
            .chain(instance.sections().iter().cloned())
            .collect()
    }

    /// The assembled prompt.
    pub fn prompt(&self) -> Prompt {
        let (mut prompt, mut later) = (
            self.prompt.clone(),
            self.later_sections.iter().cloned().peekable(),
        );
        for instance in self
            .offered_skills()
            .filter(|one| !one.0.skip_prompt && self.has_in_prompt(one))
        {
            while let Some((_, section)) = later.next_if(|(after, _)| *after < instance.serial()) {
                prompt.sections.push(section);
            }
            prompt.sections.extend(self.sections_of(instance));
        }
        prompt.sections.extend(later.map(|(_, section)| section));
        prompt.sections.extend(self.index_section());
        prompt
    }

    /// The words and phrases that speech recognition should expect, each once.
    pub fn hints(&self) -> Vec<String> {
        let language = self.language.as_deref();
        let mut hints = self.hints.clone();
        for instance in self.offered_skills() {
            hints.extend(
                instance
                    .0
                    .hints
                    .iter()
                    .chain(instance.skill().phrases(language))
                    .cloned(),
            );
            hints.extend(
                self.tools_of(instance)
                    .flat_map(|tool| tool.phrases(language).to_vec()),
            );
        }
        let mut seen = std::collections::HashSet::new();
        hints.retain(|hint| seen.insert(hint.clone()));
        hints
    }

    /// The skills' global data, merged by top-level key; the last added wins.
    pub fn global_data(&self) -> Map<String, Value> {
        self.skills()
            .flat_map(|instance| instance.0.global_data.clone())
            .collect()
    }
}

fn examples(phrases: &[String]) -> Option<String> {
    (!phrases.is_empty()).then(|| {
        format!(
            "Use it when the user says something like: \"{}\".",
            phrases.join("\", \"")
        )
    })
}
