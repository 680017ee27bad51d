//! One reply of a model, and the results of its tool calls.

use std::fmt;
use std::future::poll_fn;
use std::task::Poll;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::api::Api;
use super::wire::{Answer, ModelTurn, ToolCall};
use crate::session::APPROVAL_KEY;
use crate::text::cut;
use crate::tool::Cause;
use crate::version::FormatVersion;
use crate::{CallError, CallErrorKind, CallOptions, HostRequest, PendingCall, Reply, Session};

const CUT_OFF: &str = "This call was not run: your reply was cut off before its arguments were complete. Send it again, shorter.";

/// A model's reply with a result for each of its tool calls.
///
/// A call that needs approval has a result that says so, until it is [approved](Self::approve) or
/// [denied](Self::deny), and so has one that asks a question, until it is [answered](Self::answer).
/// To wait for that, store the turn as JSON, out of the caller's reach.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Turn {
    version: FormatVersion<1>,
    api: Api,
    said: Vec<Value>,
    text: String,
    steps: Vec<Step>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Step {
    call: ToolCall,
    answer: Answer,
    pending: Option<PendingCall>,
}

impl Step {
    fn new(api: Api, call: ToolCall, outcome: &Result<Reply, CallError>) -> Self {
        Self {
            call,
            answer: Answer::of(outcome, api.abilities()),
            pending: outcome.as_ref().err().and_then(CallError::pending).cloned(),
        }
    }
}

fn options(api: Api, call: &ToolCall) -> CallOptions {
    let call = call.clone();
    CallOptions::new().request(HostRequest::new(api.host(), move || {
        serde_json::json!(call)
    }))
}

impl Turn {
    pub(super) async fn run(
        api: Api,
        mut turn: ModelTurn,
        session: &Session,
        is_strict: bool,
    ) -> Self {
        let run = async |call: ToolCall| {
            let options = if is_strict {
                options(api, &call).null_is_absent()
            } else {
                options(api, &call)
            };
            let outcome = session
                .call_with(&call.name, &call.arguments, options)
                .await;
            Step::new(api, call, &outcome)
        };
        let unfinished = turn.calls.pop_if(|_| turn.is_cut_off);
        let mut steps = join_all(turn.calls.into_iter().map(run).collect()).await;
        steps.extend(unfinished.map(|call| Step {
            call,
            answer: Answer::failure(CUT_OFF),
            pending: None,
        }));
        Self {
            version: FormatVersion,
            api,
            said: turn.messages,
            text: turn.text,
            steps,
        }
    }

    /// What to append to the conversation: the model's own turn, untouched, and then the [`results`](Self::results).
    pub fn messages(&self) -> Vec<Value> {
        [self.said.clone(), self.results()].concat()
    }

    /// The results alone, in the order of the calls, for when the provider keeps the conversation.
    pub fn results(&self) -> Vec<Value> {
        self.api.results(
            &self
                .steps
                .iter()
                .map(|step| (&step.call, &step.answer))
                .collect::<Vec<_>>(),
        )
    }

    /// Whether the model called no tool, so that it is the user's turn.
    pub fn is_final(&self) -> bool {
        self.steps.is_empty()
    }

    /// What the model said to the user.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The calls that wait for an approval or an answer.
    pub fn pending(&self) -> Vec<PendingCall> {
        self.steps
            .iter()
            .filter_map(|step| step.pending.clone())
            .collect()
    }

    /// Approves one of the [`pending`](Self::pending) calls, and goes on with it as [`answer`](Self::answer) does.
    pub async fn approve(&mut self, session: &Session, pending: &PendingCall) {
        let approval = pending
            .needs_approval()
            .then_some((APPROVAL_KEY, crate::Answer::YES));
        self.answer(session, pending, approval).await;
    }

    /// Gives one of the [`pending`](Self::pending) calls the answers to its [questions](PendingCall::questions), and puts
    /// its result in place. Any other call is ignored.
    ///
    /// It stays pending, with a result that says why, if an answer does not fit or the agent is too busy or
    /// unavailable. If it asks a further question, a new pending call takes its place.
    pub async fn answer(
        &mut self,
        session: &Session,
        pending: &PendingCall,
        answers: impl IntoIterator<Item = (impl Into<String>, impl Into<crate::Answer>)>,
    ) {
        let api = self.api;
        if let Some(step) = self.step_of(pending) {
            let outcome = session
                .answer_by_key(pending, options(api, &step.call).answers(answers))
                .await;
            *step = Step::new(api, step.call.clone(), &outcome);
            let is_not_run = |error: CallError| {
                matches!(
                    error.kind(),
                    CallErrorKind::Busy | CallErrorKind::Unavailable
                ) || error.cause() == Cause::NotBegun
            };
            if outcome.is_err_and(is_not_run) {
                step.pending = Some(pending.clone());
            }
        }
    }

    /// Tells the model why one of the [`pending`](Self::pending) calls will not run.
    pub fn deny(&mut self, pending: &PendingCall, reason: &str) {
        let what = if pending.needs_approval() {
            "approved"
        } else {
            "answered"
        };
        if let Some(step) = self.step_of(pending) {
            (step.answer, step.pending) = (
                Answer::failure(format!("`{}` was not {what}: {reason}", pending.tool())),
                None,
            );
        }
    }

    fn step_of(&mut self, pending: &PendingCall) -> Option<&mut Step> {
        self.steps
            .iter_mut()
            .find(|step| step.pending.as_ref() == Some(pending))
    }
}

/// Drives the futures together in this task, so that dropping the turn cancels them all.
async fn join_all<T>(futures: Vec<impl Future<Output = T>>) -> Vec<T> {
    let mut slots: Vec<_> = futures
        .into_iter()
        .map(|future| (Box::pin(future), None))
        .collect();
    poll_fn(|context| {
        for (future, output) in slots.iter_mut().filter(|(_, output)| output.is_none()) {
            if let Poll::Ready(done) = future.as_mut().poll(context) {
                *output = Some(done);
            }
        }
        if slots.iter().all(|(_, output)| output.is_some()) {
            Poll::Ready(())
        } else {
            Poll::Pending
        }
    })
    .await;
    slots.into_iter().filter_map(|(_, output)| output).collect()
}

/// JSON that is not a model's reply, such as the provider's own error.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReplyError(String);

impl ReplyError {
    pub(super) fn new(host: &str, reply: &Value) -> Self {
        let reasons = [
            &reply["error"]["message"],
            &reply["candidates"][0]["finishReason"],
            &reply["promptFeedback"]["blockReason"],
        ];
        Self(match reasons.into_iter().find_map(Value::as_str) {
            Some(reason) => format!("{host} gave no message: {}", cut(reason, 500)),
            None => format!(
                "this is not a reply of the chosen {host} API; pass the whole response body, not a streamed piece"
            ),
        })
    }
}

impl fmt::Display for ReplyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for ReplyError {}
