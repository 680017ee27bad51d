//! One reply of a model, and the results of its tool calls.

use std::ops::Not;

use futures_util::future::join_all;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use skillbase::hosting::{Cause, FormatVersion};
use skillbase::{Answer, CallError, CallOptions, PendingCall, Reply, Session};

use super::Ending;
use super::api::Api;
use super::step::{Started, Step};
use super::wire::ModelTurn;

pub(crate) const CUT_OFF: &str = "This call was not run: your reply was cut off before its arguments were complete. Send it again, shorter.";
const DISCARDED: &str =
    "This call was not run: the provider refused or discarded the reply that made it.";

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
    pub(crate) steps: Vec<Step>,
    #[serde(default)]
    ending: Ending,
    #[serde(default, skip_serializing_if = "Not::not")]
    is_strict: bool,
    #[serde(default, skip_serializing_if = "Not::not")]
    images_follow: bool,
}

impl Turn {
    pub(super) fn new(api: Api, reply: ModelTurn, batches: &[usize], is_strict: bool) -> Self {
        let calls = reply.calls.into_iter().zip(batches);
        let mut steps: Vec<Step> = calls
            .map(|(call, batch)| Step::queued(call, *batch))
            .collect();
        if matches!(reply.ending, Ending::Refused | Ending::Failed) {
            steps.iter_mut().for_each(|step| step.fail(DISCARDED));
        } else if let Some(last) = steps.last_mut().filter(|_| reply.is_last_call_cut) {
            last.fail(CUT_OFF);
        }
        Self {
            version: FormatVersion,
            api,
            said: reply.messages,
            text: reply.text,
            steps,
            ending: reply.ending,
            is_strict,
            images_follow: reply.images_follow,
        }
    }

    /// What to append to the conversation: the model's own turn, and then the [`results`](Self::results).
    ///
    /// The turn is changed only where a server would refuse it, as over arguments that are not JSON.
    pub fn messages(&self) -> Vec<Value> {
        [self.said.clone(), self.results()].concat()
    }

    /// The results alone, in the order of the calls, for when the provider keeps the conversation.
    pub fn results(&self) -> Vec<Value> {
        let answers = self.steps.iter().map(|step| (&step.call, &step.answer));
        self.api
            .results(&answers.collect::<Vec<_>>(), self.images_follow)
    }

    /// Whether it is the user's turn: the model called no tool, and the provider has not paused it.
    pub fn is_final(&self) -> bool {
        self.steps.is_empty() && self.ending != Ending::Paused
    }

    /// Why the reply ended.
    pub fn ending(&self) -> Ending {
        match self.ending {
            Ending::Finished if !self.steps.is_empty() => Ending::Calls,
            other => other,
        }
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
            .then_some((skillbase::Question::APPROVAL_KEY, Answer::YES));
        self.answer(session, pending, approval).await;
    }

    /// Gives one of the [`pending`](Self::pending) calls the answers to its [questions](PendingCall::questions), and puts
    /// its result in place. The calls that waited behind it are then run. Any other call is ignored.
    ///
    /// It stays pending, with a result that says why, if an answer does not fit or the agent is too busy or
    /// unavailable. If it asks a further question, a new pending call takes its place.
    pub async fn answer(
        &mut self,
        session: &Session,
        pending: &PendingCall,
        answers: impl IntoIterator<Item = (impl Into<String>, impl Into<Answer>)>,
    ) {
        let Some(index) = self.index_of(pending) else {
            return;
        };
        // A copy is started, so that the call is still pending if this future is dropped.
        let started = self.steps[index]
            .clone()
            .start(index, self.api, self.is_strict);
        let (started, outcome) = started
            .run(session, options_in(session).answers(answers))
            .await;
        self.record(started, &outcome);
        self.proceed(session).await;
    }

    /// [Withdraws](Session::withdraw) one of the [`pending`](Self::pending) calls, and tells the model why it will not
    /// run. The calls that waited behind it are then run. Any other call is ignored.
    pub async fn deny(&mut self, session: &Session, pending: &PendingCall, reason: &str) {
        let Some(index) = self.index_of(pending) else {
            return;
        };
        self.steps[index].give_up(reason);
        if let Err(error) = session.withdraw(pending).await {
            if error.cause() == Cause::Spent {
                self.steps[index].fail(error);
            }
            return self.drop_queued();
        }
        self.proceed(session).await;
    }

    /// Ends each pending call for `reason`, and gives them to be withdrawn.
    #[cfg(feature = "chat")]
    pub(crate) fn give_up_pending(&mut self, reason: &str) -> Vec<PendingCall> {
        self.steps
            .iter_mut()
            .filter_map(|step| step.give_up(reason))
            .collect()
    }

    /// How many calls wait for their turn to run.
    #[cfg(feature = "chat")]
    pub(crate) fn queued(&self) -> usize {
        self.steps
            .iter()
            .filter(|step| step.batch.is_some())
            .count()
    }

    #[cfg(feature = "chat")]
    pub(crate) fn fail_queued(&mut self, why: &str) {
        let queued = self.steps.iter_mut().filter(|step| step.batch.is_some());
        queued.for_each(|step| step.fail(why));
    }

    /// Another copy of this turn may have gone on from here, and run the rest.
    fn drop_queued(&mut self) {
        self.steps.iter_mut().for_each(|step| step.batch = None);
    }

    /// Runs the calls that wait, up to the next that asks a question.
    pub(super) async fn proceed(&mut self, session: &Session) {
        while let Some(batch) = self.next_batch() {
            let runs = batch
                .into_iter()
                .map(|call| call.run(session, options_in(session)));
            for (started, outcome) in join_all(runs).await {
                self.record(started, &outcome);
            }
        }
    }

    /// Starts the calls that are next, unless there are none or a question is open.
    pub(crate) fn next_batch(&mut self) -> Option<Vec<Started>> {
        if self.steps.iter().any(|step| step.pending.is_some()) {
            return None;
        }
        let batch = self.steps.iter().find_map(|step| step.batch)?;
        let members: Vec<usize> = (0..self.steps.len())
            .filter(|index| self.steps[*index].batch == Some(batch))
            .collect();
        Some(members.into_iter().map(|index| self.start(index)).collect())
    }

    pub(crate) fn start(&mut self, index: usize) -> Started {
        self.steps[index].start(index, self.api, self.is_strict)
    }

    pub(crate) fn record(&mut self, started: Started, outcome: &Result<Reply, CallError>) {
        let index = started.index;
        self.steps[index] = started.into_step(outcome);
        if outcome
            .as_ref()
            .is_err_and(|error| error.cause() == Cause::Spent)
        {
            self.drop_queued();
        }
    }

    fn index_of(&self, pending: &PendingCall) -> Option<usize> {
        self.steps
            .iter()
            .position(|step| step.pending.as_ref() == Some(pending))
    }
}

/// A slow task gives the model its handle, so that the application's loop goes on.
fn options_in(session: &Session) -> CallOptions {
    CallOptions::new().task_wait(session.agent().task_wait())
}
