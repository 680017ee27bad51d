//! How any replica reads and changes a task.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use tokio::sync::oneshot;
use tokio::time::sleep;

use super::record::{Record, key_of};
use super::recovery::recover;
use crate::agent::Session;
use crate::arguments::Form;
use crate::session::{
    Answer, Question, QuestionKind, STORE_RETRY_INTERVAL, SessionKey, StoreError, TaskName,
};
use crate::tool::{CallError, CallErrorKind, CallOptions, Cause, Progress, Reply};
use crate::util::sync::run_detached;

/// One of a caller's tasks, by the handle that [`Reply::task`] gave.
///
/// Each method gives one same error if the handle is unknown, has expired or is another caller's, and another if the store
/// is down.
#[derive(Clone, Debug)]
pub struct Task {
    pub(super) session: Session,
    pub(super) name: TaskName,
}

/// How a [`Task`] stands.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TaskStatus {
    /// Whether it works, asks or has ended.
    pub state: TaskState,
    /// Its last report.
    pub progress: Option<Progress>,
    /// When it began.
    pub created: SystemTime,
    /// When it last changed.
    pub updated: SystemTime,
    /// The earliest time at which it may be gone.
    pub expiry: SystemTime,
}

/// What a [`Task`] is doing.
#[derive(Clone, Debug)]
pub enum TaskState {
    /// It is under way, or is about to be run again.
    Working,
    /// It waits for the answers to these questions, each of which has an ID.
    Asking(Vec<(String, Question)>),
    /// This is its outcome, which no longer changes.
    Ended(Result<Reply, CallError>),
}

impl Task {
    /// The task with this handle. Nothing is looked up yet.
    pub fn new(session: &Session, handle: &str) -> Self {
        Self::in_call(session, handle, &CallOptions::new())
    }

    /// As [`new`](Self::new), in the conversation that `options` name.
    pub(crate) fn in_call(session: &Session, handle: &str, options: &CallOptions) -> Self {
        let conversation = options.get().conversation.as_deref().map(Into::into);
        Self::named(
            session,
            TaskName {
                handle: handle.trim().to_owned(),
                conversation,
            },
        )
    }

    pub(crate) fn named(session: &Session, name: TaskName) -> Self {
        Self {
            session: session.clone(),
            name,
        }
    }

    pub(super) fn key(&self) -> SessionKey {
        let (agent, caller) = (self.session.agent.name(), self.session.state.identified());
        let own =
            SessionKey::new(agent, caller, "").in_conversation(self.name.conversation.as_deref());
        key_of(agent, own.owner(), &self.name.handle)
    }

    pub(super) async fn load(&self) -> Result<Record, CallError> {
        let handle = &self.name.handle;
        let is_handle = handle.len() == 32 && handle.bytes().all(|byte| byte.is_ascii_hexdigit());
        let record = if is_handle {
            Record::load(self.session.agent.store(), &self.key())
                .await
                .map_err(unavailable)?
        } else {
            None
        };
        record.filter(|record| record.access <= self.session.access().max(self.session.own_access())).ok_or_else(|| {
            let message = "This caller has no task with that handle. Check that it is copied correctly. A task is kept for a day after it has ended.";
            CallError::new(CallErrorKind::InvalidArguments, message)
        })
    }

    /// The record, once a task whose worker has died has been ended or started again.
    pub(super) async fn load_current(&self) -> Result<Record, CallError> {
        let record = self.load().await?;
        match recover(&self.session.agent, &self.key(), &self.name.handle, &record).await {
            Ok(false) => Ok(record),
            Ok(true) => self.load().await,
            Err(error) => Err(unavailable(error)),
        }
    }

    /// How it stands now.
    ///
    /// # Errors
    ///
    /// If there is no such task, or the store is down.
    pub async fn status(&self) -> Result<TaskStatus, CallError> {
        let record = self.load_current().await?;
        let time = |millis| {
            UNIX_EPOCH
                .checked_add(Duration::from_millis(millis))
                .unwrap_or(UNIX_EPOCH)
        };
        let open = record.open_questions().map(|asked| {
            (
                asked.id.clone(),
                asked.question.until(asked.open_until.unwrap_or_default()),
            )
        });
        let open = Vec::from_iter(open);
        Ok(TaskStatus {
            progress: record.progress(),
            created: time(record.created),
            updated: time(record.updated),
            expiry: time(record.expiry()),
            state: match record.ending {
                Some(ending) => TaskState::Ended(ending.into_outcome()),
                None if open.is_empty() => TaskState::Working,
                None => TaskState::Asking(open),
            },
        })
    }

    /// Answers open questions, by their IDs, and tells whether any of them was open.
    ///
    /// # Errors
    ///
    /// As [`status`](Self::status), and if an answer does not fit its question. None is taken then.
    pub async fn answer(&self, answers: &[(String, Answer)]) -> Result<bool, CallError> {
        let (record, agent) = (self.load().await?, &self.session.agent);
        let answer_to = |id: &str| {
            answers
                .iter()
                .find(|(given, _)| given == id)
                .map(|(_, answer)| answer)
        };
        for asked in record.open_questions() {
            if let (QuestionKind::Form(schema), Some(Answer::Accept(fields))) =
                (asked.question.kind(), answer_to(&asked.id))
                && let Ok(form) = Form::raw(schema)
            {
                let checked = form.check(fields, agent.argument_policy());
                checked.map_err(|faults| {
                    CallError::invalid_answer(&record.tool, asked.question.key(), faults)
                })?;
            }
        }
        let checked = Vec::from_iter(record.open_questions().map(|asked| &asked.id));
        self.change(|record| {
            let open = record
                .questions
                .iter_mut()
                .filter(|asked| asked.answer.is_none() && checked.contains(&&asked.id));
            let answered = open.filter_map(|asked| {
                answer_to(&asked.id).map(|answer| asked.answer = Some(answer.clone()))
            });
            answered.count() > 0
        })
        .await
    }

    /// Asks it to stop, and tells whether it was still under way. That begins at once, whether or not the future is awaited.
    /// If the store is down, this replica goes on trying. A tool that is `destructive` or not `async` may still finish.
    ///
    /// # Errors
    ///
    /// As [`status`](Self::status).
    pub fn cancel(&self) -> impl Future<Output = Result<bool, CallError>> + Send + use<> {
        let (task, (tell, told)) = (self.clone(), oneshot::channel());
        // A shutdown waits for it as it does for a call.
        let under_way = self.session.agent.capacity().in_flight.token();
        run_detached(async move {
            let cancel = |record: &mut Record| {
                record.is_cancelled = true;
                true
            };
            let attempt = async || {
                task.load().await?;
                task.change(cancel).await
            };
            let mut cancelled = attempt().await;
            _ = tell.send(cancelled.clone());
            drop(under_way);
            while cancelled.is_err_and(|error| error.cause() == Cause::Store)
                && !task.session.agent.is_closed()
            {
                sleep(STORE_RETRY_INTERVAL).await;
                cancelled = attempt().await;
            }
        });
        async {
            told.await
                .unwrap_or_else(|_| Err(CallError::shutting_down()))
        }
    }

    /// Makes a change that its worker must hear of, and tells whether `change` did make one.
    async fn change(&self, change: impl Fn(&mut Record) -> bool) -> Result<bool, CallError> {
        let worker = self.session.agent.worker();
        let change = |record: &mut Record| change(record).then(|| record.holder.worker.clone());
        let Some(holder) = Record::update(&worker.store, &self.key(), change)
            .await
            .map_err(unavailable)?
        else {
            return Ok(false);
        };
        let (agent, handle) = (self.session.agent.clone(), self.name.handle.clone());
        // A process that exits at once must still have sent the signal.
        let under_way = agent.capacity().in_flight.token();
        run_detached(async move {
            let _under_way = under_way;
            while agent.worker().signal(&holder, &handle).await.is_err() && !agent.is_closed() {
                sleep(STORE_RETRY_INTERVAL).await;
            }
        });
        Ok(true)
    }
}

fn unavailable(_: StoreError) -> CallError {
    let message = "The task cannot be reached just now, since its store is unavailable. It may still be under way, so ask again later.";
    CallError::new(CallErrorKind::Failed, message).caused_by(Cause::Store)
}
