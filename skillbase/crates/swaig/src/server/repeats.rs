//! Runs a function once, though SignalWire sends its request again after a timeout or a 5xx.
//!
//! A request has no ID, so one is a repeat if it is for the same phone call, function and arguments as one that is
//! still running, or whose reply reached nobody. A store's lock and record tell that, on whichever replica it lands.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use skillbase::hosting::{FormatVersion, Record};
use skillbase::{Agent, CallError, CallOptions, Caller, Cancellation, SessionRecord};
use tokio::runtime::Handle;
use tokio::sync::oneshot::error::TryRecvError;
use tokio::sync::oneshot::{self};
use tokio::time::{sleep, timeout};

/// How long a reply is kept. SignalWire repeats a request three times, a second after each has failed.
const KEPT: Duration = Duration::from_secs(60);
/// The longest that a repeat waits, which is less than SignalWire does.
const MAX_WAIT: Duration = Duration::from_secs(110);
/// How long a tool that has outlived its time limit still holds off repeats.
const MAX_OVERRUN: Duration = Duration::from_secs(3600);

const STILL_RUNNING: &str = "The same request is still running, so it was not started again. Check its effect before you try again.";
const UNKNOWN_END: &str = "The same request began earlier, and it is not known how it ended, so it was not started again. Check its effect before you try again.";
const NO_STORE: &str = "The session store is unavailable, so it is not known whether the same request came earlier, and this one was not started. Check its effect before you try again.";

/// What ties a call to its run.
pub(super) struct Running {
    /// The call holds it until its tool has ended, even if it was answered sooner.
    guard: Arc<oneshot::Sender<()>>,
    /// Tells the tool that its request was dropped. Its result is still waited for, since a repeat may want it.
    cancellation: Cancellation,
}

impl Running {
    pub(super) fn attach_to(&self, options: CallOptions) -> CallOptions {
        options
            .provide(self.guard.clone())
            .handler_cancellation(self.cancellation.clone())
    }
}

/// A function's reply.
pub(super) struct Answered {
    pub(super) body: Value,
    /// Whether it was given up, so that the tool may still be running.
    pub(super) was_interrupted: bool,
}

/// The record of the last run. It is first written before the run, with a reply that says that its end is unknown.
#[derive(Serialize, Deserialize)]
struct LastRun {
    version: FormatVersion<1>,
    reply: Value,
    was_delivered: bool,
    /// The revision at which it was first written, which tells one run from the next.
    #[serde(default)]
    run: u64,
}

impl LastRun {
    fn begun_at(run: u64) -> Self {
        Self {
            version: FormatVersion,
            reply: json!({ "response": UNKNOWN_END }),
            was_delivered: false,
            run,
        }
    }
}

/// One request, and any that repeat it.
pub(super) struct Attempt {
    /// While a run lasts, its record must too.
    record: Record,
    time_limit: Duration,
}

impl Attempt {
    /// `request` is what a repeat has in common with the first, and `time_limit` is the tool's.
    pub(super) fn new(
        agent: &Agent,
        caller: &Caller,
        request: &Value,
        time_limit: Duration,
    ) -> Self {
        let id = hex::encode(Sha256::digest(request.to_string()));
        Self {
            record: Record::new(
                agent,
                caller,
                "swaig-run",
                &id,
                time_limit.saturating_add(KEPT),
            ),
            time_limit,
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

    /// The reply of `run`, which stops if this is dropped. The repeat of a dropped request is then told so, and does not
    /// run. Requests that overlap all run, since a model may mean them to.
    pub(super) async fn reply_unless_dropped(self, run: impl Future<Output = Value>) -> Value {
        let Ok((_, last)) = self.load().await else {
            return json!({ "response": NO_STORE });
        };
        if let Some(dropped) = last.filter(|last| !last.was_delivered) {
            _ = self.record.remove().await;
            return dropped.reply;
        }
        let mut unanswered = Unanswered(Some(self));
        let reply = run.await;
        unanswered.0 = None;
        reply
    }

    /// The stored revision, and its record.
    async fn load(&self) -> Result<(u64, Option<LastRun>), CallError> {
        let Some(record) = self.record.load().await? else {
            return Ok((0, None));
        };
        // A record that a later release wrote still tells of a run.
        let last = serde_json::from_str(record.json()).unwrap_or_else(|_| LastRun::begun_at(0));
        Ok((record.revision(), Some(last)))
    }

    /// Writes the outcome of a run, unless a later one has begun.
    async fn save_end(&self, ended: &LastRun) -> Result<(), CallError> {
        let (revision, last) = self.load().await?;
        if last.is_none_or(|last| last.run <= ended.run) {
            let record = SessionRecord::new(revision + 1, json!(ended).to_string());
            self.record.with_lifetime(KEPT).save(record).await?;
        }
        Ok(())
    }

    async fn run_once<Done: Future<Output = Answered>>(
        self,
        run: impl FnOnce(Running) -> Done,
        mut waiter: oneshot::Sender<Value>,
    ) -> Result<(), CallError> {
        let (revision, last) = self.load().await?;
        let ended_before_arrival = last.map(|last| last.run).filter(|run| *run < revision);
        let Ok(lock) = timeout(self.time_limit.min(MAX_WAIT), self.record.lock()).await else {
            _ = waiter.send(json!({ "response": STILL_RUNNING }));
            return Ok(());
        };
        let (_lock, (revision, last)) = (lock?, self.load().await?);
        let repeated =
            last.filter(|last| !last.was_delivered || Some(last.run) != ended_before_arrival);

        let (guard, mut tool_ended) = oneshot::channel::<()>();
        let mut is_still_running = false;
        let mut record = match repeated {
            Some(last) => last,
            None if waiter.is_closed() => return Ok(()),
            None => {
                let begun = LastRun::begun_at(revision + 1);
                if !self
                    .record
                    .save(SessionRecord::new(begun.run, json!(begun).to_string()))
                    .await?
                {
                    return Ok(());
                }
                let answered = to_end(run, guard, &mut waiter).await;
                is_still_running =
                    answered.was_interrupted && tool_ended.try_recv() == Err(TryRecvError::Empty);
                let ended = LastRun {
                    reply: answered.body,
                    ..begun
                };
                // A request that follows the reply must find the run ended. A failure must not cost the caller that reply.
                if !is_still_running {
                    _ = self.save_end(&ended).await;
                }
                ended
            }
        };
        record.was_delivered |= waiter.send(record.reply.clone()).is_ok();
        if is_still_running {
            _ = timeout(MAX_OVERRUN, tool_ended).await;
        }
        let until_saved = async {
            while self.save_end(&record).await.is_err() {
                sleep(Record::RETRY_INTERVAL).await;
            }
        };
        _ = timeout(KEPT, until_saved).await;
        Ok(())
    }
}

/// Records that a request was dropped before its reply.
struct Unanswered(Option<Attempt>);

impl Drop for Unanswered {
    fn drop(&mut self) {
        if let Some(attempt) = self.0.take() {
            // A store in memory has the record before this returns, and so before any repeat can look for it.
            let mut saving = Box::pin(async move { attempt.save_end(&LastRun::begun_at(0)).await });
            if let (None, Ok(runtime)) = ((&mut saving).now_or_never(), Handle::try_current()) {
                runtime.spawn(saving);
            }
        }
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
