//! The agent itself: adding and removing skills while calls run, and shutting down.

use std::any::TypeId;
use std::fmt;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::Value;
use tokio::sync::watch;

use super::guard::is_inside_guard;
use super::hooks::Hooks;
use super::load::{self, Surroundings};
use super::roster::{Roster, Shared, instance_named};
use super::scope::Scope;
use super::{
    AgentBuilder, CallError, CallOptions, Catalog, Disclosure, Instance, SavedSession, Session,
};
use crate::arguments::ArgumentPolicy;
use crate::skill::{Environment, IntoSkillSpec, Prompt, SkillError, SkillSpec};
use crate::sync::lock;
use crate::tool::{Access, CallContext, Caller, Reply, Services, ToolError, ToolInfo};

pub(crate) struct Settings {
    pub(crate) name: String,
    pub(super) prompt: Prompt,
    pub(super) hints: Vec<String>,
    pub(crate) environment: Environment,
    pub(super) services: Services,
    pub(super) at_call_time: Vec<TypeId>,
    pub(super) arguments: ArgumentPolicy,
    pub(super) default_access: Access,
    pub(super) timeout: Duration,
    pub(super) shutdown_deadline: Duration,
    pub(super) max_in_flight: usize,
    pub(super) disclosure: Disclosure,
    pub(super) hooks: Hooks,
}

impl Settings {
    pub(super) fn surroundings(&self) -> Surroundings<'_> {
        Surroundings {
            environment: &self.environment,
            services: &self.services,
            at_call_time: &self.at_call_time,
        }
    }
}

/// A set of skills that can be called. It is cheap to clone, and clones share everything.
///
/// ```
/// use skillbase::prelude::*;
///
/// /// Adds two numbers.
/// #[skill(name = "adder", undocumented_params)]
/// fn add(a: f64, b: f64) -> f64 {
///     a + b
/// }
///
/// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let agent = Agent::builder("calculator").add_skill("adder").build().await?;
/// assert_eq!(agent.call("add", r#"{"a": 2, "b": "0.5"}"#).await?.text(), "2.5");
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Agent(pub(super) Arc<Inner>);

pub(super) struct Inner {
    pub(super) settings: Settings,
    pub(super) shared: Shared,
    /// The roster that `shared` copies. Whoever changes it holds this lock.
    roster: Mutex<Arc<Roster>>,
    /// The instances outside the roster that are still to be cleaned up: sessions' own, and removed ones.
    others: Mutex<Vec<Instance>>,
    changes: watch::Sender<()>,
    pub(super) in_flight: AtomicUsize,
    is_closed: AtomicBool,
}

impl Agent {
    /// Starts to describe an agent.
    pub fn builder(name: impl Into<String>) -> AgentBuilder {
        AgentBuilder::new(name.into())
    }

    pub(super) fn new(settings: Settings, roster: Arc<Roster>) -> Self {
        let shared = Shared::new();
        shared.publish(&roster);
        Self(Arc::new(Inner {
            settings,
            shared,
            roster: roster.into(),
            others: Mutex::default(),
            changes: watch::Sender::new(()),
            in_flight: AtomicUsize::new(0),
            is_closed: AtomicBool::new(false),
        }))
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.0.settings.name
    }

    /// The variables that it sees.
    pub fn environment(&self) -> &Environment {
        &self.0.settings.environment
    }

    /// The level of a caller who is given none.
    pub fn default_access(&self) -> Access {
        self.0.settings.default_access
    }

    /// How long it waits for running calls when it shuts down.
    pub fn shutdown_deadline(&self) -> Duration {
        self.0.settings.shutdown_deadline
    }

    /// A provided service.
    ///
    /// # Errors
    ///
    /// If nothing provides it.
    pub fn service<T: ?Sized + 'static>(&self) -> Result<&T, ToolError> {
        self.0.settings.services.require()
    }

    /// Calls a tool as an anonymous caller, outside any conversation: no skill data lasts and `on_session` is not run.
    ///
    /// # Errors
    ///
    /// If the call fails at any step. The error displays as a message for the model.
    pub async fn call(&self, tool: &str, arguments: impl AsRef<str>) -> Result<Reply, CallError> {
        static PLAIN: CallOptions = CallOptions::new();
        Scope::of_agent(self)
            .call(tool, arguments.as_ref(), &PLAIN)
            .await
    }

    /// Starts a conversation.
    pub fn session(&self, caller: Caller) -> Session {
        self.restore(SavedSession::new(caller, serde_json::Map::new()))
    }

    /// Goes on with a conversation that was [saved](Session::save).
    pub fn restore(&self, mut saved: SavedSession) -> Session {
        saved.caller.access.get_or_insert(self.default_access());
        Session::new(self.clone(), saved)
    }

    /// What an anonymous caller is offered now.
    pub fn catalog(&self) -> Catalog {
        Scope::of_agent(self).catalog()
    }

    /// Every instance, in the order added.
    pub fn skills(&self) -> Vec<Instance> {
        self.roster()
            .instances
            .iter()
            .filter(|instance| !instance.is_discloser())
            .cloned()
            .collect()
    }

    /// The instance with a key, or the only instance of a skill of that name.
    pub fn skill(&self, key: &str) -> Option<Instance> {
        instance_named(&self.skills(), key).ok().cloned()
    }

    /// A tool of any level, by name.
    pub fn tool(&self, name: &str) -> Option<ToolInfo> {
        Scope::of_agent(self).tool(name)
    }

    pub(super) fn roster(&self) -> Arc<Roster> {
        lock(&self.0.roster).clone()
    }

    /// Adds a skill while calls are running.
    ///
    /// # Errors
    ///
    /// If something is missing, the setup fails, or a name clashes. The agent is then as it was.
    pub async fn add_skill(&self, skill: impl IntoSkillSpec) -> Result<(), SkillError> {
        let around = self.0.settings.surroundings();
        let ready = load::check(skill.into_skill_spec(), around)?;
        load::set_up_all(vec![ready], around, |instance| {
            self.change(|roster| roster.add(instance))
        })
        .await
    }

    /// Adds a skill with its configuration.
    ///
    /// # Errors
    ///
    /// As [`add_skill`](Self::add_skill).
    pub async fn add_skill_with(
        &self,
        skill: impl IntoSkillSpec,
        config: Value,
    ) -> Result<(), SkillError> {
        self.add_skill(SkillSpec::new(skill).config(config)).await
    }

    /// Removes an instance and all that it brought, lets its running calls finish, and cleans it up.
    ///
    /// From inside a tool it does not wait for that, since the call that it would wait for may be this one.
    ///
    /// # Errors
    ///
    /// If no one instance has that key or name.
    pub async fn remove_skill(&self, key: &str) -> Result<(), SkillError> {
        let removed = self.change(|roster| {
            let removed = instance_named(&roster.instances, key)
                .map_err(|problem| SkillError::new([problem]))?
                .clone();
            *roster = roster.filtered(|instance| instance.key() != removed.key());
            lock(&self.0.others).push(removed.clone());
            Ok(removed)
        })?;
        self.retire(vec![removed]).await;
        Ok(())
    }

    fn change<T>(
        &self,
        change: impl FnOnce(&mut Roster) -> Result<T, SkillError>,
    ) -> Result<T, SkillError> {
        let mut current = lock(&self.0.roster);
        if self.is_closed() {
            return Err(SkillError::new(["the agent has shut down"]));
        }
        let mut roster = Roster::clone(&current);
        let outcome = change(&mut roster)?;
        *current = Arc::new(roster);
        self.0.shared.publish(&current);
        self.0.changes.send_replace(());
        Ok(outcome)
    }

    /// Takes on the cleanup of a session's own instances, in case the session outlives the agent's shutdown.
    pub(super) fn adopt(&self, instances: &[Instance]) {
        lock(&self.0.others).extend_from_slice(instances);
    }

    /// Cleans up each instance once its calls have finished, last first. It goes on even if the future is dropped.
    pub(super) fn retire(&self, instances: Vec<Instance>) -> impl Future<Output = ()> + use<> {
        let agent = self.clone();
        let mut work = Some(async move {
            for instance in instances.iter().rev() {
                instance.idle().await;
                instance.clean_up().await;
                lock(&agent.0.others).retain(|other| !Arc::ptr_eq(&other.0, &instance.0));
            }
        });
        let task = tokio::runtime::Handle::try_current()
            .ok()
            .and_then(|runtime| Some(runtime.spawn(work.take()?)));
        async move {
            match (task, work) {
                _ if is_inside_guard() => {}
                (Some(task), _) => _ = task.await,
                (None, Some(work)) => work.await,
                (None, None) => {}
            }
        }
    }

    /// Tells of each time that skills are added or removed from now on.
    pub fn changes(&self) -> Changes {
        Changes(self.0.changes.subscribe())
    }

    /// Whether [`shutdown`](Self::shutdown) has begun.
    pub fn is_closed(&self) -> bool {
        self.0.is_closed.load(Ordering::SeqCst)
    }

    /// Refuses new calls, waits for running ones up to the deadline, and runs every cleanup, last added first.
    ///
    /// It tells whether every call finished in time.
    pub async fn shutdown(&self) -> bool {
        let instances: Vec<Instance> = {
            let roster = lock(&self.0.roster);
            self.0.is_closed.store(true, Ordering::SeqCst);
            self.0.shared.publish(&Arc::default());
            roster
                .instances
                .iter()
                .chain(lock(&self.0.others).iter())
                .cloned()
                .collect()
        };
        let deadline = self.0.settings.shutdown_deadline;
        let all_idle = async {
            for instance in &instances {
                instance.idle().await;
            }
        };
        let is_drained = tokio::time::timeout(deadline, all_idle).await.is_ok();
        if !is_drained {
            tracing::warn!("calls were still running after {deadline:?}; cleaning up anyway");
        }
        for instance in instances.iter().rev() {
            if tokio::time::timeout(deadline, instance.clean_up())
                .await
                .is_err()
            {
                tracing::error!(
                    skill = instance.key(),
                    "a cleanup was given up after {deadline:?}"
                );
            }
        }
        is_drained
    }
}

impl fmt::Debug for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Agent")
            .field("name", &self.name())
            .field("skills", &self.skills())
            .finish_non_exhaustive()
    }
}

/// News of skills being added to or removed from an agent.
#[derive(Debug)]
pub struct Changes(watch::Receiver<()>);

impl Changes {
    /// Waits for the next change; several may come as one. It gives `false` once the agent is gone.
    pub async fn changed(&mut self) -> bool {
        self.0.changed().await.is_ok()
    }
}

impl CallContext {
    /// The agent that the call came to.
    pub fn agent(&self) -> &Agent {
        self.service().unwrap_or_else(|_| {
            unreachable!("only an agent makes a context, and it provides itself")
        })
    }
}
