//! Ends a task whose worker has died, or runs it again.

use std::sync::atomic::Ordering;
use std::sync::{Arc, Weak};

use tokio::runtime::Handle;
use tokio::time::sleep;

use super::Running;
use super::ending::Ending;
use super::record::{Holder, Record, key_of};
use super::running::Origin;
use super::worker::{LISTS, Leases, List};
use crate::agent::{Agent, AgentInner};
use crate::session::{SessionKey, StoreError};
use crate::tool::{CallErrorKind, CallOptions};
use crate::util::sync::OnDrop;

/// How often a task is run again. One that kills its process would otherwise go round for ever.
const MAX_RERUNS: usize = 3;

impl Agent {
    /// Makes this replica look out for tasks whose process has died, until it shuts down. The MCP and SignalWire servers
    /// call it. Without it, such a task is noticed only when someone asks about it.
    pub fn recover_tasks(&self) {
        let is_needed = self.has_shared_store() && (self.has_tasks() || self.plans_sessions());
        if let (true, Ok(runtime)) = (is_needed, Handle::try_current())
            && !self.worker().is_recovering.swap(true, Ordering::SeqCst)
        {
            runtime.spawn(look_out(Arc::downgrade(&self.inner)));
        }
    }
}

async fn look_out(agent: Weak<AgentInner>) {
    while let Some(agent) = agent
        .upgrade()
        .map(Agent::of)
        .filter(|agent| !agent.is_closed())
    {
        // A failure is logged, and the next round tries again.
        _ = sweep(&agent).await;
        let interval = agent.worker().recovery / 15;
        drop(agent);
        sleep(interval).await;
    }
}

/// Recovers the tasks of each worker whose lease has run out, and then forgets that worker.
async fn sweep(agent: &Agent) -> Result<(), StoreError> {
    let (worker, store) = (agent.worker(), agent.store());
    let leases: Leases = store.read(&worker.leases_key()).await?;
    for (dead, end) in leases {
        if !worker.has_died(&dead, end).await? {
            continue;
        }
        let mut is_cleared = true;
        for list in (0..LISTS).map(|list| worker.list_key(&dead, list)) {
            let entries: List = store.read(&list).await?;
            for (owner, handle) in &entries {
                let key = key_of(agent.name(), owner, handle);
                let is_held =
                    |record: &Record| record.ending.is_none() && record.holder.worker == dead;
                // One record that cannot be read must not keep the others from being recovered.
                is_cleared &= match Record::load(store, &key)
                    .await
                    .map(|record| record.filter(is_held))
                {
                    Ok(Some(record)) => recover(agent, &key, handle, &record).await?,
                    Ok(None) => true,
                    Err(_) => false,
                };
            }
            if is_cleared && !entries.is_empty() {
                store.remove(&list).await?;
            }
        }
        if is_cleared {
            let forget =
                |leases: &mut Leases| leases.retain(|name, latest| (name, *latest) != (&dead, end));
            store.update(&worker.leases_key(), forget).await?;
        }
    }
    Ok(())
}

/// Acts on a task if its worker has died, and tells whether that has changed its record.
pub(super) async fn recover(
    agent: &Agent,
    key: &SessionKey,
    handle: &str,
    seen: &Record,
) -> Result<bool, StoreError> {
    let worker = agent.worker();
    if seen.ending.is_some() || worker.is_alive(&seen.holder.worker, handle).await? {
        return Ok(false);
    }
    let has_future = !agent.is_closed() || agent.has_shared_store();
    let may_rerun = has_future
        && seen.restart.is_some()
        && seen.has_handle
        && !seen.is_cancelled
        && seen.holder.run <= MAX_RERUNS;
    let is_changed = if may_rerun {
        !agent.is_closed() && run_again(agent, key, handle, seen).await?
    } else {
        let end = |record: &mut Record| {
            (record.holder == seen.holder).then(|| record.end(interrupted(seen)))
        };
        Record::update(&worker.store, key, end).await?.is_some()
    };
    if is_changed {
        tracing::warn!(
            tool = seen.tool,
            is_run_again = may_rerun,
            "a task was interrupted"
        );
        // Its worker may only have been paused.
        _ = worker.signal(&seen.holder.worker, handle).await;
    }
    Ok(is_changed)
}

fn interrupted(record: &Record) -> Ending {
    let times = if record.holder.run > 1 {
        format!(" {} times", record.holder.run)
    } else {
        String::new()
    };
    let message = format!(
        "`{}` was interrupted{times}, and may have done part of its work. Check its effect before calling it again.",
        record.tool
    );
    if record.is_cancelled {
        Ending::Error {
            kind: CallErrorKind::Cancelled,
            message,
        }
    } else {
        Ending::Interrupted { message }
    }
}

/// Takes the task over, unless another replica does so first or this one has no room.
async fn run_again(
    agent: &Agent,
    key: &SessionKey,
    handle: &str,
    seen: &Record,
) -> Result<bool, StoreError> {
    let (worker, Some(restart)) = (agent.worker(), &seen.restart) else {
        return Ok(false);
    };
    let session = Agent::of(agent.inner.clone()).restore(restart.session.clone());
    let origin = Origin::Recovery(Box::new((seen.arguments.clone(), restart.clone())));
    let running = Running::new(&session, key.clone(), handle, &seen.tool, origin);
    let (worker, key, seen, restart) = (
        worker.clone(),
        key.clone(),
        seen.holder.clone(),
        restart.clone(),
    );
    // The request that noticed the task may be dropped, which must not leave it taken and not run.
    let taking = tokio::spawn(async move {
        let leaving = OnDrop::new(&running, |running| worker.leave(running));
        if worker.admit(&running).await.is_err() {
            return Ok(false);
        }
        let lease = worker.lease();
        let take = |record: &mut Record| {
            (record.holder == seen && !record.is_cancelled).then(|| {
                record.holder = Holder {
                    worker: lease.worker.clone(),
                    run: seen.run + 1,
                    lapses: lease.lapses,
                };
                record.set_open(&[]);
                record.clone()
            })
        };
        let Some(record) = Record::update(&worker.store, &key, take).await? else {
            return Ok(false);
        };
        leaving.disarm();
        running.take_over(&record);
        let mut options = CallOptions::new();
        options.get_mut().conversation = restart.conversation.map(Into::into);
        options.get_mut().default_result_bytes = restart.default_result_bytes;
        running.spawn(session.snapshot(), restart.requested, options);
        Ok(true)
    });
    taking.await.unwrap_or(Ok(false))
}
