//! One replica's part in tasks: those that it runs, and the lease under which it holds them all.
//!
//! It keeps three kinds of record in the store, so that its work there does not grow with its tasks. One has the deadline of
//! every worker's lease. Its lists name its tasks, for whoever outlives it. Its inbox names those that others have changed.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use tokio::sync::Mutex as AsyncMutex;
use tokio::time::{Instant, sleep, timeout};

use super::{RESULT_LIFETIME, Running, allowance};
use crate::session::{Backend, STORE_TIMEOUT, SessionKey, StoreError, now_in_millis};
use crate::tool::{CallError, CallErrorKind, Cause};
use crate::util::random::random_id;
use crate::util::sync::lock;

/// How many tasks one replica runs at once, and how many of them one caller with an ID may have.
const MAX_TASKS: usize = 20_000;
const MAX_TASKS_OF_CALLER: usize = 1000;
/// A worker's tasks are spread over this many lists, so that each stays small.
pub(super) const LISTS: usize = 64;
/// A list outlasts the longest wait for an answer.
const LIST_LIFETIME: Duration = Duration::from_secs(8 * 86_400);
const INBOX_INTERVAL: Duration = Duration::from_millis(250);

/// The end of each worker's lease.
pub(super) type Leases = BTreeMap<String, End>;

#[derive(Clone, Copy, PartialEq, serde::Serialize, serde::Deserialize)]
pub(super) struct End {
    /// This is in milliseconds since 1970.
    pub(super) deadline: u64,
    /// Whether the worker ended the lease itself, and so will not renew it.
    is_retired: bool,
}

/// The owner and the handle of each task.
pub(super) type List = Vec<(String, String)>;

pub(crate) struct Worker {
    pub(super) store: Backend,
    agent: String,
    /// How soon a task whose worker has died is noticed.
    pub(super) recovery: Duration,
    tasks: Mutex<Tasks>,
    lease: Mutex<Lease>,
    /// Writes to records that many tasks share take turns, so that they do not keep undoing each other.
    writing: AsyncMutex<()>,
    /// The leases that were seen to have run out, each with its deadline and with when the store was then known to work.
    overdue: Mutex<HashMap<String, (u64, Instant)>>,
    is_renewing: AtomicBool,
    pub(super) is_recovering: AtomicBool,
}

#[derive(Default)]
struct Tasks {
    by_list: HashMap<usize, HashMap<String, Arc<Running>>>,
    of_callers: HashMap<usize, usize>,
    count: usize,
}

#[derive(Clone, Default)]
pub(super) struct Lease {
    pub(super) worker: String,
    deadline: u64,
    pub(super) lapses: u64,
}

fn list_of(handle: &str) -> usize {
    handle
        .get(..2)
        .and_then(|start| usize::from_str_radix(start, 16).ok())
        .unwrap_or(0)
        % LISTS
}

pub(super) fn store_is_down() -> CallError {
    let message = "The task was not started, since its store is unavailable. Try again later.";
    CallError::new(CallErrorKind::Unavailable, message).caused_by(Cause::Store)
}

impl Worker {
    pub(crate) fn new(agent: &str, store: Backend, recovery: Duration) -> Arc<Self> {
        Arc::new(Self {
            store,
            agent: agent.to_owned(),
            recovery,
            tasks: Mutex::default(),
            lease: Mutex::default(),
            writing: AsyncMutex::new(()),
            overdue: Mutex::default(),
            is_renewing: AtomicBool::new(false),
            is_recovering: AtomicBool::new(false),
        })
    }

    pub(super) fn leases_key(&self) -> SessionKey {
        SessionKey::of_task(&self.agent, "", "leases", LIST_LIFETIME)
    }

    pub(super) fn list_key(&self, worker: &str, list: usize) -> SessionKey {
        SessionKey::of_task(
            &self.agent,
            "",
            &format!("list:{worker}:{list}"),
            LIST_LIFETIME,
        )
    }

    fn inbox_key(&self, worker: &str) -> SessionKey {
        SessionKey::of_task(&self.agent, "", &format!("inbox:{worker}"), RESULT_LIFETIME)
    }

    pub(super) fn lease(&self) -> Lease {
        lock(&self.lease).clone()
    }

    pub(super) fn running(&self, handle: &str) -> Option<Arc<Running>> {
        lock(&self.tasks)
            .by_list
            .get(&list_of(handle))?
            .get(handle)
            .cloned()
    }

    pub(super) fn all_running(&self) -> Vec<Arc<Running>> {
        lock(&self.tasks)
            .by_list
            .values()
            .flat_map(HashMap::values)
            .cloned()
            .collect()
    }

    /// Takes a task on, under a lease that holds and in one of the lists. It stays until it is made to [`leave`](Self::leave).
    pub(super) async fn admit(self: &Arc<Self>, task: &Arc<Running>) -> Result<(), CallError> {
        self.count_in(task)?;
        if !self.store.is_shared() {
            return Ok(());
        }
        let listing = async {
            let _turn = self.writing.lock().await;
            if self.time_left() < self.recovery / 2 {
                self.renew().await?;
            }
            let list = list_of(&task.handle);
            let entry = |task: &Arc<Running>| (task.key.owner().to_owned(), task.handle.clone());
            let entries: List = lock(&self.tasks).by_list[&list]
                .values()
                .map(entry)
                .collect();
            self.store
                .update(
                    &self.list_key(&self.lease().worker, list),
                    |stored: &mut List| stored.clone_from(&entries),
                )
                .await
        };
        let listed = timeout(STORE_TIMEOUT * 3, listing).await;
        if !self.is_renewing.swap(true, Ordering::SeqCst) {
            tokio::spawn(keep_lease(Arc::downgrade(self)));
        }
        listed.ok().and_then(Result::ok).ok_or_else(store_is_down)
    }

    fn count_in(&self, task: &Arc<Running>) -> Result<(), CallError> {
        let busy = |why: String| {
            Err(CallError::new(
                CallErrorKind::Busy,
                format!("The task was not started: {why}. Try again when one has ended."),
            ))
        };
        let tasks = &mut *lock(&self.tasks);
        let list = tasks.by_list.entry(list_of(&task.handle)).or_default();
        if tasks.count >= MAX_TASKS || list.contains_key(&task.handle) {
            return busy(format!(
                "the agent is running {MAX_TASKS} tasks, which is the limit"
            ));
        }
        if let Some(share) = task.share {
            let own = tasks.of_callers.entry(share).or_default();
            if *own >= MAX_TASKS_OF_CALLER {
                return busy(format!(
                    "this caller has {MAX_TASKS_OF_CALLER} tasks under way, which is the limit"
                ));
            }
            *own += 1;
        }
        list.insert(task.handle.clone(), task.clone());
        tasks.count += 1;
        Ok(())
    }

    pub(super) fn leave(&self, task: &Arc<Running>) {
        let tasks = &mut *lock(&self.tasks);
        let list = tasks.by_list.entry(list_of(&task.handle)).or_default();
        if !list
            .get(&task.handle)
            .is_some_and(|listed| Arc::ptr_eq(listed, task))
        {
            return;
        }
        list.remove(&task.handle);
        tasks.count -= 1;
        if let Some(share) = task.share
            && let Some(own) = tasks.of_callers.remove(&share).filter(|own| *own > 1)
        {
            tasks.of_callers.insert(share, own - 1);
        }
    }

    /// Counts a result towards its caller's allowance. A failure is logged, and costs the caller nothing.
    pub(super) async fn count_result(&self, task: &SessionKey, bytes: usize) {
        let counting = async {
            let _turn = self.writing.lock().await;
            allowance::spend(&self.store, task, bytes).await
        };
        _ = timeout(STORE_TIMEOUT, counting).await;
    }

    /// Whether `worker` still runs the task with this handle.
    pub(super) async fn is_alive(&self, worker: &str, handle: &str) -> Result<bool, StoreError> {
        if worker == lock(&self.lease).worker {
            return Ok(self.running(handle).is_some());
        }
        let leases: Leases = self.store.read(&self.leases_key()).await?;
        match leases.get(worker) {
            Some(end) => Ok(!self.has_died(worker, *end).await?),
            None => Ok(false),
        }
    }

    /// A lease also runs out while the store is down. So its worker is given a moment to renew it once the store takes writes.
    pub(super) async fn has_died(&self, worker: &str, end: End) -> Result<bool, StoreError> {
        if end.is_retired || end.deadline > now_in_millis() {
            return Ok(end.is_retired);
        }
        if let Some((_, since)) = lock(&self.overdue)
            .get(worker)
            .filter(|(deadline, _)| *deadline == end.deadline)
        {
            return Ok(since.elapsed() >= self.recovery / 6);
        }
        let probe = SessionKey::of_task(&self.agent, "", "probe", RESULT_LIFETIME);
        self.store
            .update(&probe, |count: &mut u64| *count += 1)
            .await?;
        let mut overdue = lock(&self.overdue);
        overdue.retain(|_, (_, since)| since.elapsed() < RESULT_LIFETIME);
        overdue.insert(worker.to_owned(), (end.deadline, Instant::now()));
        Ok(false)
    }

    fn time_left(&self) -> Duration {
        Duration::from_millis(lock(&self.lease).deadline.saturating_sub(now_in_millis()))
    }

    /// Tells `worker` that a task's record has changed.
    pub(super) async fn signal(&self, worker: &str, handle: &str) -> Result<(), StoreError> {
        if worker == lock(&self.lease).worker {
            self.running(handle).inspect(|task| task.wake());
            return Ok(());
        }
        let add = |inbox: &mut BTreeSet<String>| _ = inbox.insert(handle.to_owned());
        self.store.update(&self.inbox_key(worker), add).await
    }

    /// The lease lasts for two thirds of the time to recover, and the rest is for another replica to look.
    async fn renew(&self) -> Result<(), StoreError> {
        let mut worker = self.lease().worker;
        let holds_none = || self.all_running().iter().all(|task| !task.is_recorded());
        // Another replica may be clearing away the lists of a lease that has run out.
        if lock(&self.lease).deadline <= now_in_millis() && holds_none() {
            worker = random_id().map_err(|_| StoreError::Unavailable)?;
        }
        let now = now_in_millis();
        let deadline = now.saturating_add((self.recovery / 3 * 2).as_millis() as u64);
        let set = |leases: &mut Leases| {
            leases.retain(|_, ended| {
                ended
                    .deadline
                    .saturating_add(RESULT_LIFETIME.as_millis() as u64)
                    > now
            });
            leases.insert(
                worker.clone(),
                End {
                    deadline,
                    is_retired: false,
                },
            );
        };
        self.store.update(&self.leases_key(), set).await?;

        let mut lease = lock(&self.lease);
        let has_lapsed = lease.deadline <= now_in_millis();
        *lease = Lease {
            worker,
            deadline,
            lapses: lease.lapses + u64::from(has_lapsed),
        };
        drop(lease);
        if has_lapsed {
            // Each task must find out whether it has been taken over.
            self.all_running().iter().for_each(|task| task.wake());
        }
        Ok(())
    }

    /// Stops every task, and ends the lease so that another replica need not wait for it.
    pub(crate) async fn retire(&self) {
        self.all_running().iter().for_each(|task| task.stop());
        let worker = std::mem::take(&mut *lock(&self.lease)).worker;
        if !worker.is_empty() {
            let end = |leases: &mut Leases| {
                _ = leases.insert(
                    worker.clone(),
                    End {
                        deadline: now_in_millis(),
                        is_retired: true,
                    },
                )
            };
            _ = self.store.update(&self.leases_key(), end).await;
        }
    }

    /// Stops the tasks that a shutdown need not wait for.
    pub(crate) fn begin_shutdown(&self) {
        self.all_running()
            .iter()
            .filter(|task| task.need_not_finish())
            .for_each(|task| task.stop());
    }
}

/// Renews a worker's lease and reads its inbox, whenever it has tasks.
async fn keep_lease(worker: Weak<Worker>) {
    while let Some(worker) = worker.upgrade() {
        let (lease, recovery) = (worker.lease(), worker.recovery);
        if lock(&worker.tasks).count > 0 && !lease.worker.is_empty() {
            let left = worker.time_left();
            if left.is_zero() {
                // A task that is being admitted may be renewing it too, under a new name.
                let _turn = worker.writing.lock().await;
                _ = worker.renew().await;
            } else if left < recovery / 2 {
                _ = worker.renew().await;
            }
            let inbox = worker
                .store
                .update(
                    &worker.inbox_key(&lease.worker),
                    std::mem::take::<BTreeSet<String>>,
                )
                .await;
            let changed = inbox.unwrap_or_default().into_iter();
            changed
                .filter_map(|handle| worker.running(&handle))
                .for_each(|task| task.wake());
        }
        drop(worker);
        sleep(INBOX_INTERVAL.min(recovery / 24)).await;
    }
}
