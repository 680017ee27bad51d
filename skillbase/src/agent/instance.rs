//! A skill that is set up and belongs to an agent or a session.

use std::fmt;
use std::sync::Arc;

use serde_json::{Map, Value};
use tokio::sync::{OnceCell, watch};

use super::guard::{Panic, guarded};
use crate::secret::Secret;
use crate::skill::{ResourceInfo, Section, SkillInfo, State};
use crate::text::same_name;
use crate::tool::{Access, Owner, ToolInfo};

/// One instance of a skill. It is cheap to clone.
#[derive(Clone)]
pub struct Instance(pub(super) Arc<Loaded>);

pub(super) struct Loaded {
    pub(super) skill: SkillInfo,
    pub(super) owner: Arc<Owner>,
    pub(super) access: Access,
    pub(super) tools: Vec<ToolInfo>,
    pub(super) resources: Vec<ResourceInfo>,
    pub(super) sections: Vec<Section>,
    pub(super) skip_prompt: bool,
    pub(super) hints: Vec<String>,
    pub(super) global_data: Map<String, Value>,
    pub(super) config: Map<String, Value>,
    pub(super) _secrets: Vec<Secret>,
    /// Each [`Lease`] holds a receiver, so this closes when nothing can be running any more.
    pub(super) leases: watch::Sender<()>,
    pub(super) cleaned: OnceCell<()>,
}

/// The right to run an instance's tools. Cleanup waits until the last one is dropped.
///
/// Aligned so that no two threads' counts share a cache line.
#[repr(align(128))]
pub(super) struct Lease {
    pub(super) instance: Instance,
    _held: watch::Receiver<()>,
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

    /// The level needed for its resources.
    pub fn access(&self) -> Access {
        self.0.access
    }

    /// All its tools, under their final names, whatever the caller's level.
    pub fn tools(&self) -> &[ToolInfo] {
        &self.0.tools
    }

    /// Its resources.
    pub fn resources(&self) -> &[ResourceInfo] {
        &self.0.resources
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

    pub(super) fn lease(&self) -> Arc<Lease> {
        Arc::new(Lease {
            instance: self.clone(),
            _held: self.0.leases.subscribe(),
        })
    }

    pub(super) async fn idle(&self) {
        self.0.leases.closed().await;
    }

    /// Runs the cleanup, unless it has run. A second caller waits for the first.
    pub(super) async fn clean_up(&self) {
        self.0
            .cleaned
            .get_or_init(|| clean_up(self.skill(), self.0.owner.state.clone()))
            .await;
    }

    pub(super) fn is_discloser(&self) -> bool {
        self.key() == super::disclosure::SKILL
    }

    pub(super) fn is_named(&self, name: &str) -> bool {
        [self.key(), self.skill().name(), &self.portable_name()]
            .iter()
            .any(|own| same_name(&own.to_lowercase(), &name.to_lowercase()))
    }
}

/// Runs a skill's cleanup. A failure is logged, as there is no one left to hand it to.
pub(super) async fn clean_up(skill: &SkillInfo, state: State) {
    let Some(cleanup) = &skill.parts().cleanup else {
        return;
    };
    match guarded(|| cleanup(state)).await {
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
