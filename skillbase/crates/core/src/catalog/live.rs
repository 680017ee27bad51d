//! An agent's skills while it runs: they come and go between calls, and each is cleaned up once.

use std::collections::{BTreeMap, HashSet};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use arc_swap::{ArcSwap, Guard};
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tokio::runtime::Handle;
use tokio::sync::watch;
use tokio::task::JoinHandle;
use tokio::time::timeout;

use super::load::{LoadContext, ValidatedSpec};
use super::table::instance_named;
use super::{Instance, SkillTable};
use crate::skill::SkillError;
use crate::util::random::random_id;
use crate::util::sync::lock;
use crate::util::text::folded;

/// In a hurry, every cleanup has begun within this time.
const HEAD_START: Duration = Duration::from_millis(150);

#[derive(Default)]
pub(crate) struct LiveSkills {
    table: ArcSwap<SkillTable>,
    /// Whoever changes the table holds this lock.
    ledger: Mutex<Ledger>,
    changes: watch::Sender<()>,
}

#[derive(Default)]
struct Ledger {
    /// Every instance that is set up and not cleaned up, sessions' own too, by its serial number.
    uncleaned: BTreeMap<u64, Instance>,
    /// What the removed skills were called, since a session may still ask to go without one.
    removed_names: HashSet<String>,
    is_closed: bool,
}

impl LiveSkills {
    pub(crate) fn table(&self) -> Arc<SkillTable> {
        self.table.load_full()
    }

    /// The table as it is now, to be held only briefly. Taking it writes to no memory that threads share.
    pub(crate) fn snapshot(&self) -> Guard<Arc<SkillTable>> {
        self.table.load()
    }

    pub(crate) fn changes(&self) -> watch::Receiver<()> {
        self.changes.subscribe()
    }

    /// Sets up each skill in turn and hands it to `accept`. On any failure, and if the future is
    /// dropped, those that were set up are cleaned up.
    pub(crate) async fn set_up(
        self: &Arc<Self>,
        specs: Vec<ValidatedSpec>,
        context: LoadContext<'_>,
        mut accept: impl FnMut(&Instance) -> Result<(), SkillError>,
    ) -> Result<OwnedSkills, SkillError> {
        let mut owned = OwnedSkills {
            skills: self.clone(),
            instances: Vec::new(),
        };
        for spec in specs {
            let origin = spec.origin();
            let accepted = spec.set_up(context).await.and_then(|instance| {
                lock(&self.ledger)
                    .uncleaned
                    .insert(instance.0.serial, instance.clone());
                owned.instances.push(instance.clone());
                accept(&instance)
            });
            if let Err(error) = accepted {
                owned.clean_up(Duration::MAX).await;
                return Err(error.at(origin.as_deref()));
            }
        }
        Ok(owned)
    }

    /// Gives a new agent its skills.
    pub(crate) fn start_with(&self, table: SkillTable) {
        self.table.store(Arc::new(table));
    }

    pub(crate) fn add(&self, instance: &Instance) -> Result<(), SkillError> {
        self.change(|table, ledger| {
            let [key, ..] = instance.names();
            if ledger.removed_names.contains(&key) {
                let id = random_id().map_err(|error| SkillError::new([error.to_string()]))?;
                instance.0.successor_id.get_or_init(|| id);
            }
            table.add(instance)
        })
    }

    /// Takes an instance out of the table. It is cleaned up when what this gives is dropped.
    pub(crate) fn remove(self: &Arc<Self>, key: &str) -> Result<OwnedSkills, SkillError> {
        let removed = self.change(|table, ledger| {
            let found = instance_named(&table.instances, key);
            let removed = found.map_err(|problem| SkillError::new([problem]))?.clone();
            *table = table.filtered(|instance| instance.key() != removed.key());
            ledger.removed_names.extend(removed.names());
            Ok(removed)
        })?;
        Ok(OwnedSkills {
            skills: self.clone(),
            instances: vec![removed],
        })
    }

    fn change<T>(
        &self,
        change: impl FnOnce(&mut SkillTable, &mut Ledger) -> Result<T, SkillError>,
    ) -> Result<T, SkillError> {
        let mut ledger = lock(&self.ledger);
        if ledger.is_closed {
            return Err(SkillError::new(["the agent has shut down"]));
        }
        let mut table = SkillTable::clone(&self.table());
        let outcome = change(&mut table, &mut ledger)?;
        self.table.store(Arc::new(table));
        self.changes.send_replace(());
        Ok(outcome)
    }

    /// Whether the agent has, or has had, a skill of this key or name.
    pub(crate) fn has_known(&self, name: &str) -> bool {
        self.table().instances.iter().any(|one| one.is_named(name))
            || lock(&self.ledger)
                .removed_names
                .contains(&folded(&name.to_lowercase()))
    }

    /// Cleans up each instance once its calls have ended, last first.
    async fn clean_up(&self, instances: &[Instance]) {
        for instance in instances.iter().rev() {
            instance.0.calls.close();
            instance.0.calls.wait().await;
            instance.clean_up().await;
            lock(&self.ledger).uncleaned.remove(&instance.0.serial);
        }
    }

    /// Refuses any further change.
    pub(crate) fn close(&self) {
        lock(&self.ledger).is_closed = true;
    }

    /// Runs every cleanup that has not run, last first, with no wait for calls. In a hurry, each only has a head start on the next.
    pub(crate) async fn clean_up_all(&self, limit_for_each: Duration, is_in_hurry: bool) {
        let instances: Vec<Instance> = lock(&self.ledger).uncleaned.values().cloned().collect();
        let mut running = FuturesUnordered::new();
        for instance in instances.iter().rev() {
            instance.0.calls.close();
            running.push(async move {
                if timeout(limit_for_each, instance.clean_up()).await.is_err() {
                    tracing::error!(
                        skill = instance.key(),
                        "a cleanup was given up after {limit_for_each:?}"
                    );
                }
            });
            let all_ended = running.by_ref().count();
            if is_in_hurry {
                _ = timeout(HEAD_START / instances.len() as u32, all_ended).await;
            } else {
                all_ended.await;
            }
        }
        running.count().await;
    }
}

/// Instances that are cleaned up when this is dropped.
pub(crate) struct OwnedSkills {
    skills: Arc<LiveSkills>,
    instances: Vec<Instance>,
}

impl OwnedSkills {
    pub(crate) fn instances(&self) -> &[Instance] {
        &self.instances
    }

    /// Leaves their cleanup to the agent.
    pub(crate) fn keep(mut self) {
        self.instances.clear();
    }

    /// Cleans them up now, and waits for that up to `limit`. The cleanup goes on in any case.
    pub(crate) async fn clean_up(mut self, limit: Duration) {
        match self.spawn_cleanup() {
            Some(task) => _ = tokio::time::timeout(limit, task).await,
            None => self.skills.clean_up(&self.instances).await,
        }
    }

    /// Outside a runtime there can be no task, and the cleanup is left for the agent's shutdown.
    fn spawn_cleanup(&mut self) -> Option<JoinHandle<()>> {
        let runtime = Handle::try_current().ok()?;
        let (skills, instances) = (self.skills.clone(), std::mem::take(&mut self.instances));
        Some(runtime.spawn(async move { skills.clean_up(&instances).await }))
    }
}

impl Drop for OwnedSkills {
    fn drop(&mut self) {
        if !self.instances.is_empty() {
            self.spawn_cleanup();
        }
    }
}
