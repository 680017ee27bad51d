//! One run of a task on this replica: its call, and the upkeep of its record.

use std::pin::pin;
use std::sync::{Arc, Mutex, OnceLock, Weak};
use std::time::Duration;

use futures_util::{FutureExt, select_biased};
use tokio::sync::{Notify, oneshot, watch};
use tokio::time::{sleep, timeout};
use tracing::Instrument;

use super::Worker;
use super::ending::Ending;
use super::record::{Asked, Holder, Record, Restart};
use crate::agent::Session;
use crate::call::{Call, Request, Stage, answer};
use crate::secret::redact;
use crate::session::{
    Access, Answer, Question, STORE_RETRY_INTERVAL, SessionKey, StoreError, Target,
};
use crate::tool::{CallError, CallErrorKind, CallOptions, Cancellation, Outcome, Progress};
use crate::util::sync::{BoxFuture, OnDrop, lock};
use crate::util::text::cut;

/// How often a task reads its record unprompted. That keeps it in the store, and makes up for a signal that was lost.
const REREAD_INTERVAL: Duration = Duration::from_secs(300);
/// The least time between two writes of progress.
const PROGRESS_INTERVAL: Duration = Duration::from_millis(500);
const MAX_PROGRESS_CHARS: usize = 1000;

pub(crate) struct Running {
    pub(super) worker: Arc<Worker>,
    pub(super) key: SessionKey,
    pub(super) handle: String,
    pub(super) tool: String,
    /// What its caller's share of the limit is counted under.
    pub(super) share: Option<usize>,
    pub(super) origin: Origin,
    pub(super) state: watch::Sender<State>,
    /// The request that waits for the outcome. Once this is taken, the outcome goes to the store.
    pub(super) request: Mutex<Option<oneshot::Sender<Outcome>>>,
    pub(super) call: OnceLock<Weak<Call>>,
    changed: Notify,
    /// This ends the call as cancelled.
    cancellation: Cancellation,
    /// This drops the call and leaves the record as it is, as the death of the process would.
    stop: Cancellation,
}

pub(super) enum Origin {
    Request {
        /// The level that credentials must give to reach the task.
        access: Access,
        /// Whether the request wants the handle as soon as there is one.
        wants_handle: bool,
    },
    /// It is run again, with the arguments that its handler was first given.
    Recovery(Box<(String, Restart)>),
}

#[derive(Clone, Default)]
pub(super) struct State {
    /// This is set once the task is in the store.
    pub(super) holder: Option<Holder>,
    pub(super) is_repeatable: bool,
    pub(super) has_handle: bool,
    pub(super) progress: Option<Progress>,
    /// The questions that the handler waits on, with their deadlines.
    pub(super) awaited: Vec<(Question, u64)>,
    /// The IDs of the open questions, as the record had them last.
    pub(super) open: Vec<String>,
    pub(super) answers: Vec<(Question, Answer)>,
    pub(super) checkpoint: Option<Arc<str>>,
    pub(super) checkpoints: usize,
    is_cancelled: bool,
    /// Counts the changes for which a waiting request must read the record again.
    pub(super) revision: u64,
}

impl State {
    pub(super) fn is_asking(&self) -> bool {
        !self.open.is_empty()
    }

    /// Takes in what the record says of the task's questions.
    pub(super) fn read_questions(&mut self, questions: Vec<Asked>) {
        let open = questions.iter().filter(|asked| asked.is_open());
        let open = Vec::from_iter(open.map(|asked| asked.id.clone()));
        self.revision += u64::from(self.open != open);
        self.open = open;
        self.answers.clear();
        self.answers.extend(
            questions
                .into_iter()
                .filter_map(|asked| Some((asked.question, asked.answer?))),
        );
    }
}

impl Running {
    pub(super) fn new(
        session: &Session,
        key: SessionKey,
        handle: &str,
        tool: &str,
        origin: Origin,
    ) -> Arc<Self> {
        Arc::new(Self {
            worker: session.agent.worker().clone(),
            key,
            handle: handle.to_owned(),
            tool: tool.to_owned(),
            share: session.state.identified().share(),
            origin,
            state: watch::Sender::default(),
            request: Mutex::default(),
            call: OnceLock::new(),
            changed: Notify::new(),
            cancellation: Cancellation::new(),
            stop: Cancellation::new(),
        })
    }

    pub(super) fn is_recorded(&self) -> bool {
        self.state.borrow().holder.is_some()
    }

    /// Has the task compare its record with what it knows.
    pub(super) fn wake(&self) {
        self.changed.notify_one();
    }

    pub(super) fn stop(&self) {
        self.stop.cancel();
    }

    /// A handler that nothing stops halfway is only asked to stop, so that the task ends with what really came of it.
    pub(super) fn cancel(&self) {
        self.state.send_modify(|state| state.is_cancelled = true);
        match self.call.get().and_then(Weak::upgrade) {
            Some(call) if call.limits.stage() == Stage::Detached => {
                call.limits.cancellation().cancel()
            }
            _ => self.cancellation.cancel(),
        }
    }

    /// Whether a shutdown can stop it at once: another replica will go on with it, or it only waits for its user.
    pub(super) fn need_not_finish(&self) -> bool {
        let state = self.state.borrow();
        !state.awaited.is_empty()
            || (state.is_repeatable && state.has_handle && self.worker.store.is_shared())
    }

    /// Makes the call in a Tokio task of its own. `session` is a snapshot.
    pub(super) fn spawn(
        self: &Arc<Self>,
        session: Session,
        arguments: String,
        mut options: CallOptions,
    ) {
        let task = Arc::downgrade(self);
        options = options
            .cancellation(self.cancellation.clone())
            .on_progress(move |progress| {
                task.upgrade().inspect(|task| task.report(progress));
            });
        let fields = options.get_mut();
        (fields.task, fields.shutdown, fields.handler_cancellation) =
            (Some(self.clone()), None, None);
        // A shutdown waits until the outcome is in the store.
        let under_way = session.agent.capacity().in_flight.token();
        let (task, target) = (self.clone(), Target::Tool(self.tool.clone().into()));
        let call = async move {
            answer(
                session,
                Request {
                    target,
                    arguments: &arguments,
                    options,
                    parent: None,
                },
            )
            .await
        }
        .boxed();
        let run = async move {
            let _under_way = under_way;
            let _leaving = OnDrop::new(&task, |task| {
                task.worker.leave(task);
                lock(&task.request).take();
                task.state.send_modify(|state| state.revision += 1);
            });
            if let Some(outcome) = task.run(call).await {
                Box::pin(task.finish(outcome)).await;
            }
        };
        tokio::spawn(run.in_current_span());
    }

    /// The call's outcome, unless the task is stopped first.
    async fn run(&self, call: BoxFuture<'static, Outcome>) -> Option<Outcome> {
        select_biased! {
            () = self.stop.cancelled().fuse() => None,
            () = self.keep_record_current().fuse() => None,
            outcome = call.fuse() => Some(outcome),
        }
    }

    async fn keep_record_current(&self) {
        loop {
            _ = timeout(REREAD_INTERVAL, self.changed.notified()).await;
            match Box::pin(self.sync()).await {
                Ok(false) => {}
                Ok(true) => sleep(PROGRESS_INTERVAL).await,
                Err(_) => {
                    sleep(STORE_RETRY_INTERVAL).await;
                    self.wake();
                }
            }
        }
    }

    /// Writes the progress and the open questions, and reads the answers and any cancellation. It tells whether there was
    /// new progress.
    pub(super) async fn sync(&self) -> Result<bool, StoreError> {
        let (state, lapses) = (self.state.borrow().clone(), self.worker.lease().lapses);
        let progress = state.progress.map(
            |Progress {
                 done,
                 total,
                 message,
             }| (done, total, message),
        );
        let exchange = |record: &mut Record| {
            let has_progressed = progress.is_some() && record.progress != progress;
            if has_progressed {
                record.progress.clone_from(&progress);
            }
            record.holder.lapses = lapses;
            record.has_handle |= state.has_handle;
            record.set_open(&state.awaited);
            (
                record.questions.clone(),
                record.is_cancelled,
                has_progressed,
            )
        };
        let Some((questions, is_cancelled, has_progressed)) = self.write(exchange).await? else {
            return Ok(false);
        };
        self.state
            .send_modify(|state| state.read_questions(questions));
        if is_cancelled {
            self.cancel();
        }
        Ok(has_progressed)
    }

    /// Changes the record, if this run still holds it. If it does not, the run is stopped.
    pub(super) async fn write<R>(
        &self,
        change: impl Fn(&mut Record) -> R,
    ) -> Result<Option<R>, StoreError> {
        let Some(own) = self.state.borrow().holder.clone() else {
            return Ok(None);
        };
        let if_held = |record: &mut Record| {
            (record.holder.worker == own.worker && record.holder.run == own.run)
                .then(|| change(record))
        };
        let written = Record::update(&self.worker.store, &self.key, if_held).await?;
        if written.is_none() {
            tracing::warn!(
                tool = self.tool,
                "a task is stopped here, since the store no longer has it as this replica's"
            );
            self.stop();
        }
        Ok(written)
    }

    fn report(&self, mut progress: Progress) {
        progress.message = progress
            .message
            .map(|message| cut(&redact(&message), MAX_PROGRESS_CHARS).into_owned());
        self.state
            .send_modify(|state| state.progress = Some(progress));
        self.wake();
    }

    async fn finish(&self, mut outcome: Outcome) {
        if let Err(error) = &outcome
            && self.state.borrow().is_cancelled
            && error.kind() == CallErrorKind::Failed
        {
            outcome = Err(CallError::new(
                CallErrorKind::Cancelled,
                format!("`{}` was cancelled: {error}", self.tool),
            ));
        }
        // The outcome is sent under the lock, so that a request which finds the sender gone finds the outcome there.
        let is_sent = {
            let mut request = lock(&self.request);
            request
                .take()
                .map(|request| request.send(outcome.clone()))
                .is_some()
        };
        if is_sent {
            if self.is_recorded() {
                _ = self.worker.store.remove(&self.key).await;
            }
            return;
        }
        let (ending, bytes) = Ending::of(&self.tool, &outcome);
        let saving = async {
            while self
                .write(|record| record.end(ending.clone()))
                .await
                .is_err()
            {
                sleep(STORE_RETRY_INTERVAL).await;
            }
            self.state.send_modify(|state| state.revision += 1);
            self.worker.count_result(&self.key, bytes).await;
        };
        select_biased! {
            () = pin!(saving.fuse()) => {}
            () = self.stop.cancelled().fuse() => {}
        }
    }
}
