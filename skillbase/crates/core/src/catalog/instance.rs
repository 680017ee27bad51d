//! A skill that is set up and belongs to an agent or a session.

use std::fmt;
use std::sync::{Arc, OnceLock};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Map, Value};
use tokio::sync::Mutex;
use tokio_util::task::task_tracker::{TaskTracker, TaskTrackerToken};
use tracing::{Instrument, error_span};

use super::META_SKILL;
use super::search::Index;
use crate::secret::Secret;
use crate::session::Access;
use crate::skill::{HealthCheck, PromptInfo, ResourceInfo, Section, SkillInfo, State};
use crate::tool::{Owner, ToolInfo};
use crate::util::panic::{Panic, catch_async};
use crate::util::sync::{enter, start_on_thread};
use crate::util::text::folded;

/// The most characters of a name, in the Agent Skills specification.
const MAX_PORTABLE_NAME: usize = 64;

/// One instance of a skill. It is cheap to clone.
#[derive(Clone)]
pub struct Instance(pub(super) Arc<InstanceInner>);

pub(super) struct InstanceInner {
    /// Counts up in the order that instances are set up.
    pub(super) serial: u64,
    /// A random ID, which is set if the instance has taken the key of one that was removed.
    pub(super) successor_id: OnceLock<String>,
    pub(super) skill: SkillInfo,
    pub(super) owner: Owner,
    pub(super) access: Access,
    pub(super) tools: Vec<ToolInfo>,
    pub(super) index: OnceLock<Index>,
    /// The resources are in the order of their access levels, so that those of any one caller are a slice.
    pub(super) resources: Vec<ResourceInfo>,
    pub(super) resource_templates: Vec<ResourceInfo>,
    pub(super) prompts: Vec<PromptInfo>,
    pub(super) sections: Vec<Section>,
    pub(super) skip_prompt: bool,
    pub(super) hints: Vec<String>,
    pub(super) global_data: Map<String, Value>,
    pub(super) config: Map<String, Value>,
    pub(super) _secrets: Vec<Secret>,
    pub(super) health_checks: Vec<HealthCheck>,
    /// The running calls, which the cleanup waits for.
    pub(super) calls: TaskTracker,
    pub(super) cleanup_has_begun: Mutex<bool>,
}

impl Instance {
    /// What tells it from the agent's other skills: its name, or `name_toolname` for a `multiple` skill.
    pub fn key(&self) -> &str {
        &self.0.owner.key
    }

    /// Where its data is kept in a conversation.
    pub fn namespace(&self) -> &str {
        &self.0.owner.namespace
    }

    /// The skill that it is an instance of.
    pub fn skill(&self) -> &SkillInfo {
        &self.0.skill
    }

    /// The access level needed for whatever of it states none.
    pub fn access(&self) -> Access {
        self.0.access
    }

    /// All its tools, under their final names, whatever the caller's access level.
    pub fn tools(&self) -> &[ToolInfo] {
        &self.0.tools
    }

    /// Its resources, without the templates.
    pub fn resources(&self) -> &[ResourceInfo] {
        &self.0.resources
    }

    /// Its resources whose URIs have variables.
    pub fn resource_templates(&self) -> &[ResourceInfo] {
        &self.0.resource_templates
    }

    /// Its prompt templates, under their final names.
    pub fn prompts(&self) -> &[PromptInfo] {
        &self.0.prompts
    }

    /// Whether a caller of `access` can use any of its resources or prompt templates, or needs no more for the skill itself.
    pub(super) fn is_open_to(&self, access: Access) -> bool {
        let resources = self
            .resources()
            .iter()
            .chain(self.resource_templates())
            .map(ResourceInfo::access);
        let prompts = self.prompts().iter().map(PromptInfo::access);
        [self.access()]
            .into_iter()
            .chain(resources)
            .chain(prompts)
            .any(|needed| needed <= access)
    }

    pub(super) fn resources_at(&self, access: Access) -> &[ResourceInfo] {
        let resources = self.resources();
        &resources[..resources.partition_point(|resource| resource.access() <= access)]
    }

    /// The sections that it registered.
    pub fn sections(&self) -> &[Section] {
        &self.0.sections
    }

    /// The values that it was configured with, with those of hidden fields redacted.
    pub fn config(&self) -> &Map<String, Value> {
        &self.0.config
    }

    /// The skill's own value, if it is an `S`.
    pub fn get<S: 'static>(&self) -> Option<&S> {
        self.0.owner.state.downcast_ref()
    }

    /// Its key as SKILL.md, folders and `skill://` URIs allow it: ASCII in lower case, with single hyphens.
    pub fn portable_name(&self) -> String {
        portable(self.key())
    }

    /// Where one of its resources is read: at the URI or template that its author gave, or else under `skill://`.
    pub fn uri_of(&self, resource: &ResourceInfo) -> String {
        resource
            .uri()
            .map_or_else(|| self.skill_uri(resource.name()), str::to_owned)
    }

    /// The `skill://` URI of a path inside it, such as `SKILL.md`.
    pub fn skill_uri(&self, path: &str) -> String {
        const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
            .remove(b'/')
            .remove(b'-')
            .remove(b'_')
            .remove(b'.');
        format!(
            "skill://{}/{}",
            self.portable_name(),
            utf8_percent_encode(path, ESCAPED)
        )
    }

    pub(super) fn index(&self) -> &Index {
        self.0
            .index
            .get_or_init(|| Index::new(self.key(), self.skill(), self.tools()))
    }

    pub(crate) fn serial(&self) -> u64 {
        self.0.serial
    }

    /// What a pending call knows it by. It is the same on every replica and after a restart, unless it took another's place.
    pub(crate) fn identity(&self) -> &str {
        self.0.successor_id.get().map_or(self.key(), String::as_str)
    }

    pub(crate) fn owner(&self) -> &Owner {
        &self.0.owner
    }

    pub(crate) fn health_checks(&self) -> &[HealthCheck] {
        &self.0.health_checks
    }

    /// Counts a call as running, unless the instance is being cleaned up.
    pub(crate) fn enter(&self) -> Option<TaskTrackerToken> {
        enter(&self.0.calls)
    }

    /// Runs the cleanup, unless it has begun before. A second caller waits for the first.
    pub(super) async fn clean_up(&self) {
        let mut has_begun = self.0.cleanup_has_begun.lock().await;
        if !std::mem::replace(&mut *has_begun, true) {
            clean_up(self.skill(), self.0.owner.state.clone()).await;
        }
    }

    /// Whether it holds the meta tools.
    pub(crate) fn is_meta(&self) -> bool {
        self.key() == META_SKILL
    }

    /// What it can be called, in lower case and with `_` for `-`.
    pub(super) fn names(&self) -> [String; 3] {
        [self.key(), self.skill().name(), &self.portable_name()]
            .map(|name| folded(&name.to_lowercase()))
    }

    pub(super) fn is_named(&self, name: &str) -> bool {
        self.names().contains(&folded(&name.to_lowercase()))
    }
}

/// The letters and digits of `name`, in lower case and with single hyphens between its words. Some
/// clients take only ASCII, so any other letter is written as its code point.
fn portable(name: &str) -> String {
    let spell = |letter: char| match letter {
        _ if letter.is_ascii() => letter.to_string(),
        _ => format!("-u{:x}-", u32::from(letter)),
    };
    let name: String = name.chars().map(spell).collect();
    let words: Vec<&str> = name
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect();
    let name = words.join("-").to_ascii_lowercase();
    name[..name.len().min(MAX_PORTABLE_NAME)]
        .trim_end_matches('-')
        .to_owned()
}

/// Runs a skill's cleanup. A failure is logged, as there is no one left to hand it to.
pub(super) async fn clean_up(skill: &SkillInfo, state: State) {
    if skill.parts().cleanup.is_some() {
        let skill = skill.clone();
        start_on_thread(async move { run_cleanup(&skill, state).await }).await;
    }
}

async fn run_cleanup(skill: &SkillInfo, state: State) {
    let Some(cleanup) = &skill.parts().cleanup else {
        return;
    };
    let span = error_span!("cleanup", skill = skill.name());
    match catch_async(|| cleanup(state)).instrument(span).await {
        Ok(Ok(())) => {}
        Ok(Err(error)) => tracing::error!(
            skill = skill.name(),
            error = error.in_full(),
            "a cleanup failed"
        ),
        Err(Panic(text)) => {
            tracing::error!(skill = skill.name(), panic = %text, "a cleanup panicked")
        }
    }
}

impl fmt::Debug for Instance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Instance")
            .field("key", &self.key())
            .finish_non_exhaustive()
    }
}
