//! The agent's skills plus one session's overrides.

use std::sync::Arc;

use arc_swap::Guard;

use super::by_uri::resource_at;
use super::table::instance_named;
use super::{Catalog, Disclosure, Instance, LoadedSkills, OwnedSkills, SkillTable};
use crate::session::{Access, SessionState};
use crate::skill::{Prompt, PromptInfo, ResourceInfo, Section};
use crate::tool::{Services, ToolInfo};
use crate::util::text::{echo, same_name, suggest};

/// What an agent says to a model besides what its skills do.
#[derive(Default)]
pub(crate) struct Presentation {
    pub(crate) prompt: Prompt,
    /// The sections that were added after a skill, each with the serial of the last such skill.
    pub(crate) later_sections: Vec<(u64, Section)>,
    pub(crate) hints: Vec<String>,
    pub(crate) disclosure: Disclosure,
    pub(crate) pinned: Vec<String>,
    pub(crate) max_result_bytes: Option<usize>,
    /// Holds the tools that read a large result's pages and follow a task. It is in no table, so it takes no names.
    pub(crate) follow_ups: Option<Instance>,
}

/// What `on_session` chose for one session. Its own skills are cleaned up when it is dropped.
#[derive(Default)]
pub(crate) struct SessionOverlay {
    pub(crate) table: Arc<SkillTable>,
    pub(crate) owned: Option<OwnedSkills>,
    /// The keys or names of the agent's skills that the session goes without.
    pub(crate) hidden: Vec<String>,
    /// It replaces the text of the agent's prompt, unless it is empty.
    pub(crate) prompt: String,
    /// Each section, with the number of the session's own skills that were added before it.
    pub(crate) sections: Vec<(usize, Section)>,
    pub(crate) services: Services,
}

impl SessionOverlay {
    /// A skill that the agent gained later may have the key of the session's own, which wins.
    pub(crate) fn hides(&self, shared: &Instance) -> bool {
        self.hidden.iter().any(|name| shared.is_named(name))
            || self.table.rival_of(shared).is_some()
    }
}

/// The skills that one session has at one moment.
pub(crate) struct SkillView<'a> {
    pub(crate) shared: Guard<Arc<SkillTable>>,
    pub(crate) overlay: Option<&'a SessionOverlay>,
}

impl SkillView<'_> {
    fn shows(&self, shared: &Instance) -> bool {
        self.overlay.is_none_or(|overlay| !overlay.hides(shared))
    }

    fn instances(&self) -> impl Iterator<Item = &Instance> {
        let own = self
            .overlay
            .into_iter()
            .flat_map(|overlay| &overlay.table.instances);
        let shared = self.shared.instances.iter();
        shared
            .filter(|one| !one.is_meta() && self.shows(one))
            .chain(own)
    }

    pub(crate) fn has_tasks(&self) -> bool {
        self.shared.has_tasks || self.overlay.is_some_and(|overlay| overlay.table.has_tasks)
    }

    /// A tool of any access level, and its instance.
    pub(crate) fn tool(&self, name: &str) -> Option<(&Instance, &ToolInfo)> {
        let own = self.overlay.and_then(|overlay| overlay.table.find(name));
        own.or_else(|| {
            self.shared
                .find(name)
                .filter(|(instance, _)| self.shows(instance))
        })
    }

    /// A resource that a caller of `access` may read, and its instance; or why there is none.
    pub(crate) fn resource(
        &self,
        skill: &str,
        name: &str,
        access: Access,
    ) -> Result<(Instance, ResourceInfo), String> {
        let readable: Vec<Instance> = self
            .instances()
            .filter(|one| one.is_open_to(access))
            .cloned()
            .collect();
        let instance = instance_named(&readable, skill)
            .map_err(|problem| format!("Cannot read it: {problem}"))?;
        let resources = instance.resources_at(access);
        let exact = resources.iter().find(|one| one.name() == name);
        match exact.or_else(|| resources.iter().find(|one| same_name(one.name(), name))) {
            Some(resource) => Ok((instance.clone(), resource.clone())),
            None => {
                let fix = suggest(name, resources.iter().map(ResourceInfo::name), "resources");
                Err(format!("`{skill}` has no resource `{}`; {fix}", echo(name)))
            }
        }
    }

    pub(crate) fn resource_at(
        &self,
        uri: &str,
        access: Access,
    ) -> Option<(&Instance, &ResourceInfo)> {
        resource_at(self.instances(), uri, access)
    }

    /// The resource template that is written `uri`, and its instance.
    pub(crate) fn resource_template(&self, uri: &str) -> Option<(&Instance, &ResourceInfo)> {
        let mut all = self.instances().flat_map(|instance| {
            instance
                .resource_templates()
                .iter()
                .map(move |one| (instance, one))
        });
        all.find(|(_, template)| template.uri() == Some(uri))
    }

    /// A prompt of any access level, and its instance; or why a caller of `access` has none.
    pub(crate) fn prompt(
        &self,
        name: &str,
        access: Access,
    ) -> Result<(&Instance, &PromptInfo), String> {
        let all = || {
            self.instances()
                .flat_map(|instance| instance.prompts().iter().map(move |one| (instance, one)))
        };
        // The session's own come last, and win.
        all()
            .filter(|(_, prompt)| same_name(prompt.name(), name))
            .last()
            .ok_or_else(|| {
                let known = all()
                    .filter(|(_, prompt)| prompt.access() <= access)
                    .map(|(_, prompt)| prompt.name());
                format!(
                    "There is no prompt `{}`; {}",
                    echo(name),
                    suggest(name, known, "prompts")
                )
            })
    }

    pub(crate) fn catalog(&self, presentation: &Presentation, session: &SessionState) -> Catalog {
        let (mut prompt, mut later_sections) = (
            presentation.prompt.clone(),
            presentation.later_sections.clone(),
        );
        if let Some(overlay) = self.overlay {
            // One that comes just before the session's next skill comes after all that were added earlier.
            let after = |skills: usize| {
                overlay
                    .table
                    .instances
                    .get(skills)
                    .map_or(u64::MAX, |next| next.serial().saturating_sub(1))
            };
            later_sections.extend(
                overlay
                    .sections
                    .iter()
                    .map(|(skills, section)| (after(*skills), section.clone())),
            );
            if !overlay.prompt.is_empty() {
                prompt.text.clone_from(&overlay.prompt);
            }
        }
        let meta_tools = self
            .shared
            .instances
            .iter()
            .find(|one| one.is_meta())
            .cloned();
        let loaded: Option<LoadedSkills> = meta_tools
            .as_ref()
            .and_then(|meta| session.read(meta.namespace()).ok());
        Catalog {
            instances: self.instances().cloned().collect(),
            own: self.overlay.map(|overlay| overlay.table.clone()),
            access: session.access(),
            language: session.identified().language().map(Into::into),
            prompt,
            later_sections,
            hints: presentation.hints.clone(),
            disclosure: presentation.disclosure,
            meta_tools,
            follow_ups: presentation.follow_ups.clone(),
            gives_handles: true,
            limits_results: presentation
                .max_result_bytes
                .is_some_and(|bytes| bytes < usize::MAX),
            pinned: presentation.pinned.clone(),
            loaded: loaded.unwrap_or_default(),
        }
    }
}

impl Presentation {
    /// Whether `tool` is one of ours that only follows up another call, as by reading its next page.
    pub(crate) fn is_follow_up(&self, tool: &ToolInfo) -> bool {
        let mut own = self.follow_ups.iter().flat_map(Instance::tools);
        own.any(|one| one.name() == tool.name())
    }
}
