//! Waits for a task on any replica, and turns its questions into those of an ordinary call.

use std::collections::BTreeMap;
use std::pin::pin;
use std::time::Duration;

use futures_util::{FutureExt, select_biased};
use tokio::sync::watch;
use tokio::time::{Instant, sleep};

use super::Task;
use super::record::Record;
use super::running::State;
use crate::call::if_any;
use crate::session::{Dialogue, PendingCall, Target};
use crate::tool::{
    CHECK_TOOL, CallError, CallErrorKind, CallOptions, Cancellation, Cause, Outcome, Progress,
    Reply,
};

/// How often the record of a task that another replica runs is read.
const POLL_INTERVAL: Duration = Duration::from_millis(250);
/// How long a wait goes on while the store is down.
const PATIENCE: Duration = Duration::from_secs(60);

/// What a model is told of a task that has not ended.
pub(super) fn still_working(handle: &str, progress: Option<&Progress>, is_asking: bool) -> Reply {
    let progress = progress
        .map(|progress| format!(" ({progress})"))
        .unwrap_or_default();
    let next = if is_asking {
        format!("It has a question for the user, so call `{CHECK_TOOL}` now")
    } else {
        format!("Tell the user so, and do not start it again. For its result, call `{CHECK_TOOL}`")
    };
    Reply::llm_output(format!("The work has begun, and is not finished yet{progress}. {next} with this handle. [task: {handle}]")).with_task(handle)
}

/// Waits for the next change in a task that runs here, and passes any new progress on.
pub(super) async fn relay_progress(changes: &mut watch::Receiver<State>, options: &CallOptions) {
    let Some(listener) = &options.get().progress else {
        _ = changes.changed().await;
        return;
    };
    let before = changes.borrow().progress.clone();
    _ = changes.changed().await;
    let progress = changes.borrow().progress.clone();
    if let Some(progress) = progress.filter(|progress| Some(progress) != before.as_ref()) {
        listener(progress);
    }
}

impl Task {
    /// Waits for its outcome, as the call that started it would have. Its progress goes to the listener in `options`.
    ///
    /// If [`task_wait`](CallOptions::task_wait) passes first, the reply says that the work goes on. Ending the wait does not end the task.
    ///
    /// # Errors
    ///
    /// With the task's own error, or with a [pending call](CallError::pending) that has its questions. Otherwise as
    /// [`status`](Self::status).
    pub async fn wait(&self, options: &CallOptions) -> Result<Reply, CallError> {
        self.wait_for(options.get().task_wait, options).await
    }

    pub(super) async fn wait_for(&self, limit: Option<Duration>, options: &CallOptions) -> Outcome {
        let (agent, fields) = (&self.session.agent, options.get());
        let (began, mut last_read, mut progress) = (Instant::now(), Instant::now(), None);
        loop {
            let local = agent.worker().running(&self.name.handle);
            // This comes before the read, so that no change is missed.
            let mut changes = local.as_ref().map(|task| task.state.subscribe());
            let revision = changes.as_ref().map(|changes| changes.borrow().revision);
            let is_over = limit.is_some_and(|limit| began.elapsed() >= limit)
                || fields
                    .shutdown
                    .as_ref()
                    .is_some_and(Cancellation::is_cancelled);
            match self.load_current().await {
                Ok(Record {
                    ending: Some(ending),
                    ..
                }) => return ending.into_outcome(),
                Ok(record) if record.open_questions().next().is_some() && !record.is_cancelled => {
                    return Err(self.asking(&record, options));
                }
                Ok(record) => {
                    let latest = local
                        .as_ref()
                        .and_then(|task| task.state.borrow().progress.clone())
                        .or(record.progress());
                    if let (Some(listener), Some(latest)) = (
                        &fields.progress,
                        latest.as_ref().filter(|_| latest != progress),
                    ) {
                        listener(latest.clone());
                    }
                    (last_read, progress) = (Instant::now(), latest);
                    if is_over || (agent.is_closed() && local.is_none()) {
                        return self.unfinished(&record.tool, progress.as_ref(), limit);
                    }
                }
                Err(error)
                    if error.cause() != Cause::Store
                        || is_over
                        || last_read.elapsed() > PATIENCE =>
                {
                    return Err(error);
                }
                Err(_) => changes = None,
            }
            let changed = async {
                let Some(changes) = &mut changes else {
                    return sleep(POLL_INTERVAL).await;
                };
                while Some(changes.borrow().revision) == revision
                    && agent.worker().running(&self.name.handle).is_some()
                {
                    relay_progress(changes, options).await;
                    progress.clone_from(&changes.borrow().progress);
                }
                last_read = Instant::now();
            };
            select_biased! {
                () = if_any(fields.cancellation.as_ref().map(Cancellation::cancelled)).fuse() => {
                    return Err(CallError::new(CallErrorKind::Cancelled, "The wait was cancelled, and the task goes on."));
                }
                () = if_any(fields.shutdown.as_ref().map(Cancellation::cancelled)).fuse() => {}
                () = if_any(limit.map(|limit| sleep(limit.saturating_sub(began.elapsed())))).fuse() => {}
                () = pin!(changed.fuse()) => {}
            }
        }
    }

    /// A caller that waits to the end has no use for a handle, and must not take one for the result.
    fn unfinished(
        &self,
        tool: &str,
        progress: Option<&Progress>,
        limit: Option<Duration>,
    ) -> Outcome {
        if limit.is_some() {
            return Ok(still_working(&self.name.handle, progress, false));
        }
        let message = format!(
            "`{tool}` has not finished, and this agent is shutting down. Another replica may go on with it."
        );
        Err(CallError::new(CallErrorKind::Cancelled, message))
    }

    /// The error of a call that waits for the task's open questions.
    fn asking(&self, record: &Record, options: &CallOptions) -> CallError {
        let own_deadline =
            Dialogue::expiry_after(self.session.agent.settings().question_lifetime(options));
        let dialogue = Dialogue {
            target: Target::Tool(record.tool.clone().into()),
            call_id: self.name.handle.clone(),
            round: 1,
            expiry: record
                .open_questions()
                .filter_map(|asked| asked.open_until)
                .fold(own_deadline, u64::min),
            asked_by: None,
            sent: None,
            task: Some(self.name.clone()),
            is_approved: false,
            is_counted: true,
            open: record
                .open_questions()
                .map(|asked| asked.question.clone())
                .collect(),
            answered: Vec::new(),
            remembered: BTreeMap::new(),
        };
        let pending = PendingCall::new(
            self.session.state.identified(),
            &record.tool,
            &record.arguments,
            &record.arguments,
            dialogue,
        );
        pending.map_or_else(
            |error| CallError::new(CallErrorKind::Failed, error.to_string()),
            CallError::waiting,
        )
    }

    /// Gives the task the answers in `options` to the questions of `pending`, and waits on.
    pub(crate) async fn go_on(&self, pending: &PendingCall, options: &CallOptions) -> Outcome {
        let record = self.load().await?;
        let shown = pending
            .dialogue()
            .map_or(&[][..], |dialogue| &dialogue.open);
        // An answer holds only for the question that the user was shown.
        let asked = record
            .open_questions()
            .filter(|asked| shown.contains(&asked.question));
        let answers = asked.filter_map(|asked| {
            Some((
                asked.id.clone(),
                options.get().answers.get(asked.question.key())?.clone(),
            ))
        });
        let is_taken = self
            .answer(&Vec::from_iter(answers))
            .await
            .map_err(|error| error.with_pending(pending.clone()))?;
        if !is_taken && !options.get().answers.is_empty() {
            let message = format!(
                "`{}` did not take the answer: its question has been answered already, or the task has ended.",
                pending.tool()
            );
            return Err(CallError::new(CallErrorKind::Refused, message).caused_by(Cause::Spent));
        }
        self.wait(options).await
    }
}
