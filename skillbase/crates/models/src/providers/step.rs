//! One call of a reply, on its way to a result.

use serde::{Deserialize, Serialize};
use skillbase::{CallError, CallOptions, HostRequest, PendingCall, Reply, Session};

use super::api::Api;
use super::wire::{Answer, ToolCall};

const QUEUED: &str = "This call was not run: an earlier call did not finish.";
const INTERRUPTED: &str = "This call was interrupted. It may or may not have taken effect.";

/// A call and its result. The result is true at every moment, so that the turn can be left at any.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Step {
    pub(crate) call: ToolCall,
    pub(super) answer: Answer,
    pub(crate) pending: Option<PendingCall>,
    /// The batch that it waits to be run in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) batch: Option<usize>,
    /// The handle of the task that a chat waits for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) task: Option<String>,
}

impl Step {
    pub(super) fn queued(call: ToolCall, batch: usize) -> Self {
        Self {
            call,
            answer: Answer::failure(QUEUED),
            pending: None,
            batch: Some(batch),
            task: None,
        }
    }

    /// Ends the step without running it any further.
    pub(super) fn fail(&mut self, why: impl ToString) {
        (self.answer, self.pending, self.batch) = (Answer::failure(why), None, None);
    }

    /// Notes that the call goes on as a task. Its result is what the model reads if the chat is cancelled meanwhile.
    #[cfg(feature = "chat")]
    pub(crate) fn wait_for(&mut self, task: &str) {
        self.fail(INTERRUPTED);
        self.task = Some(task.to_owned());
    }

    /// Adds a line to its result.
    #[cfg(feature = "chat")]
    pub(crate) fn add_note(&mut self, note: &str) {
        self.answer.text = format!("{}\n{note}", self.answer.text);
        self.answer.is_data = false;
    }

    /// Ends the step if it is pending, and gives the call that waited.
    pub(super) fn give_up(&mut self, reason: &str) -> Option<PendingCall> {
        let pending = self.pending.take()?;
        let what = if pending.needs_approval() {
            "approved"
        } else {
            "answered"
        };
        let halfway = if pending.is_task() {
            " It was cancelled halfway, and may have done part of its work."
        } else {
            ""
        };
        self.fail(format!(
            "`{}` was not {what}: {reason}{halfway}",
            pending.tool()
        ));
        Some(pending)
    }

    /// Takes the call out to be run, or to be gone on with if it is pending.
    pub(super) fn start(&mut self, index: usize, api: Api, is_strict: bool) -> Started {
        let resumed = self.pending.take();
        self.fail(INTERRUPTED);
        Started {
            index,
            api,
            is_strict,
            call: self.call.clone(),
            resumed,
        }
    }
}

/// A call that its turn has let go, and whose outcome the turn is to be given.
pub(crate) struct Started {
    pub(crate) index: usize,
    api: Api,
    is_strict: bool,
    pub(crate) call: ToolCall,
    resumed: Option<PendingCall>,
}

impl Started {
    pub(crate) async fn run(
        self,
        session: &Session,
        options: CallOptions,
    ) -> (Self, Result<Reply, CallError>) {
        let call = self.call.clone();
        let mut options = options.request(HostRequest::new(self.api.host(), move || {
            serde_json::json!(call)
        }));
        if self.is_strict {
            options = options.null_is_absent();
        }
        if let Some(id) = &self.call.id {
            options = options.call_id(id);
        }
        let outcome = match &self.resumed {
            // The calls behind this one run next, which only one copy of the turn may do.
            Some(pending) => session.answer_with(pending, options.last_answer()).await,
            None => {
                session
                    .call_with(&self.call.name, &self.call.arguments, options)
                    .await
            }
        };
        (self, outcome)
    }

    /// The step that this has become.
    pub(super) fn into_step(self, outcome: &Result<Reply, CallError>) -> Step {
        let error = outcome.as_ref().err();
        let unused = self
            .resumed
            .filter(|_| error.is_some_and(CallError::is_not_begun));
        Step {
            call: self.call,
            answer: Answer::of(outcome, self.api.abilities()),
            pending: unused.or_else(|| error?.pending().cloned()),
            batch: None,
            task: None,
        }
    }
}
