//! Runs a destructive function once, though SignalWire sends its request again after a timeout or a 5xx.
//!
//! A request has no ID, so one is a repeat if it is for the same phone call, function and arguments as one that is
//! still running, or whose reply reached nobody. A store's lock and record tell that, on whichever replica it lands.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tokio::sync::oneshot;
use tokio::time::timeout;

use crate::session::{Backend, StoreError};
use crate::{Agent, CallOptions, Caller, Cancellation, SessionKey, SessionRecord};

/// How long a reply is kept. SignalWire repeats a request three times, a second after each has failed.
const KEPT: Duration = Duration::from_secs(60);
/// The longest that a repeat waits, which is less than SignalWire does.
const MAX_WAIT: Duration = Duration::from_secs(110);
/// How long a tool that has outlived its time limit still holds off repeats.
const MAX_OVERRUN: Duration = Duration::from_secs(3600);
const VERSION: u32 = 1;

const STILL_RUNNING: &str = "The same request is still running, so it was not started again. Check its effect before you try again.";
const NO_STORE: &str =
    "This function was not run, since the session store is unavailable. Try again later.";

/// What ties a call to its run.
pub(super) struct Running {
    /// The call holds it until its tool has ended, even if it was answered sooner.
    guard: Arc<oneshot::Sender<()>>,
    /// Tells the tool that its request was dropped. Its result is still waited for, since a repeat may want it.
    cancellation: Cancellation,
}

impl Running {
    pub(super) fn attach_to(&self, options: &mut CallOptions) {
        options.host_link = Some(self.guard.clone());
        options.handler_cancellation = Some(self.cancellation.clone());
    }
}

/// A function's reply.
pub(super) struct Answered {
    pub(super) body: Value,
    /// Whether it was given up, so that the tool may still be running.
    pub(super) was_interrupted: bool,
}

/// The record of the last run.
#[derive(Serialize, Deserialize)]
struct LastRun {
    version: u32,
    reply: Value,
    was_delivered: bool,
}

/// One request, and any that repeat it.
pub(super) struct Attempt {
    store: Backend,
    key: SessionKey,
    patience: Duration,
}

impl Attempt {
    /// `request` is what a repeat has in common with the first, and `time_limit` is the tool's.
    pub(super) fn new(
        store: &Backend,
        agent: &Agent,
        caller: &Caller,
        request: &Value,
        time_limit: Duration,
    ) -> Self {
        let id = format!(
            "swaig-run:{}",
            hex::encode(Sha256::digest(request.to_string()))
        );
        Self {
            store: store.clone(),
            key: SessionKey::of_record(agent.name(), caller, &id, KEPT),
            patience: time_limit.min(MAX_WAIT),
        }
    }

    /// The reply of `run`, or of the run that this repeats. Dropping this stops neither.
    pub(super) async fn reply<Done>(
        self,
        run: impl FnOnce(Running) -> Done + Send + 'static,
    ) -> Value
    where
        Done: Future<Output = Answered> + Send,
    {
        let (waiter, reply) = oneshot::channel();
        tokio::spawn(async move { self.run_once(run, waiter).await });
        reply
            .await
            .unwrap_or_else(|_| json!({ "response": NO_STORE }))
    }

    async fn run_once<Done: Future<Output = Answered>>(
        self,
        run: impl FnOnce(Running) -> Done,
        mut waiter: oneshot::Sender<Value>,
    ) -> Result<(), StoreError> {
        let revision_of =
            |record: &Option<SessionRecord>| record.as_ref().map_or(0, |record| record.revision);
        let on_arrival = revision_of(&self.store.load(&self.key).await?);
        let Ok(lock) = timeout(self.patience, self.store.lock(&self.key)).await else {
            _ = waiter.send(json!({ "response": STILL_RUNNING }));
            return Ok(());
        };
        let (lock, record) = (lock?, self.store.load(&self.key).await?);
        let revision = revision_of(&record);
        let last = record.and_then(|record| serde_json::from_str::<LastRun>(&record.json).ok());
        let repeated = last.filter(|last| {
            last.version == VERSION && (revision != on_arrival || !last.was_delivered)
        });

        let (guard, mut ended) = oneshot::channel::<()>();
        let (answered, was_delivered) = match repeated {
            Some(last) => (
                Answered {
                    body: last.reply,
                    was_interrupted: false,
                },
                last.was_delivered,
            ),
            None if waiter.is_closed() => return Ok(()),
            None => (to_end(run, guard, &mut waiter).await, false),
        };
        let was_delivered = was_delivered || !waiter.is_closed();
        let record = json!(LastRun {
            version: VERSION,
            reply: answered.body.clone(),
            was_delivered
        });
        let finish = async {
            // A failure is logged, and must not cost the caller a reply.
            _ = self
                .store
                .save(
                    &self.key,
                    SessionRecord::new(revision + 1, record.to_string()),
                )
                .await;
            drop(lock);
        };
        if answered.was_interrupted && ended.try_recv() == Err(oneshot::error::TryRecvError::Empty)
        {
            _ = waiter.send(answered.body);
            _ = timeout(MAX_OVERRUN, ended).await;
            finish.await;
        } else {
            // In this order, a request that is sent after the reply is never taken for a repeat.
            finish.await;
            _ = waiter.send(answered.body);
        }
        Ok(())
    }
}

async fn to_end<Done: Future<Output = Answered>>(
    run: impl FnOnce(Running) -> Done,
    guard: oneshot::Sender<()>,
    waiter: &mut oneshot::Sender<Value>,
) -> Answered {
    let cancellation = Cancellation::new();
    let mut running = pin!(run(Running {
        guard: Arc::new(guard),
        cancellation: cancellation.clone()
    }));
    tokio::select! {
        answered = &mut running => answered,
        () = waiter.closed() => {
            cancellation.cancel();
            let answered = running.await;
            tracing::warn!("a function's request was dropped, so its reply and its updates are lost unless SignalWire sends it again");
            answered
        }
    }
}
