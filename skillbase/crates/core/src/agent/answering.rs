//! Goes on with a call that waits for its user.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use futures_util::{FutureExt, TryFutureExt};
use tokio::sync::oneshot;

use super::Session;
use crate::session::{
    APPROVAL_KEY, Answer, PendingCall, Question, STORE_RETRY_INTERVAL, StoreError,
};
use crate::task::Task;
use crate::tool::{CallError, CallErrorKind, CallOptions, Cause, Reply, Resumed};
use crate::util::sync::run_detached;
use crate::util::text::{echo, sentence, suggest};

impl Session {
    /// Goes on with a call, given the answers to its [questions](PendingCall::questions) by their keys. Its access and
    /// arguments are checked again, and a question with no answer is asked again.
    ///
    /// ```
    /// use skillbase::prelude::*;
    /// use skillbase::Caller;
    ///
    /// /// Greets the user.
    /// #[skill(name = "greeter")]
    /// fn greet(#[ask("What is your name?")] name: String) -> String {
    ///     format!("Hello, {name}!")
    /// }
    ///
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// let session = Agent::builder("desk").add_skill("greeter").build().await?.session(Caller::new("u-17"));
    /// let waiting = session.call("greet", "{}").await.unwrap_err();
    /// let pending = waiting.pending().unwrap();
    /// assert_eq!(pending.questions()[0].message(), "What is your name?");
    /// assert_eq!(session.answer(pending, [("name", json!("Ada"))]).await?.text(), "Hello, Ada!");
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    ///
    /// As [`call`](Self::call), which includes a wait for further answers. Nothing runs if the call was another
    /// caller's, has expired or has been answered already, or if none of the keys is that of an open question.
    pub async fn answer(
        &self,
        pending: &PendingCall,
        answers: impl IntoIterator<Item = (impl Into<String>, impl Into<Answer>)>,
    ) -> Result<Reply, CallError> {
        self.answer_with(pending, CallOptions::new().answers(answers))
            .await
    }

    /// As [`answer`](Self::answer), for a host. The answers are those of [`CallOptions::answer`].
    ///
    /// # Errors
    ///
    /// As [`answer`](Self::answer).
    pub async fn answer_with(
        &self,
        pending: &PendingCall,
        mut options: CallOptions,
    ) -> Result<Reply, CallError> {
        check_keys(pending, &options)?;
        self.check_is_mine(pending)?;
        if let Some(task) = pending.task() {
            return Box::pin(Task::named(self, task.clone()).go_on(pending, &options)).await;
        }
        if pending.has_expired() {
            let why = format!(
                "the {} has expired; call it afresh",
                pending.kind_in_words()
            );
            return Err(CallError::not_run(pending.tool(), &why).caused_by(Cause::Spent));
        }
        let resumed = Arc::new(Resumed {
            call: pending.clone(),
            is_used: AtomicBool::new(false),
        });
        options.get_mut().resumed = Some(resumed.clone());
        let said = options
            .get()
            .answers
            .get(APPROVAL_KEY)
            .and_then(Answer::agrees);
        let (is_declined, is_last) = (
            pending.needs_approval() && said == Some(false),
            options.get().is_last_answer,
        );
        let outcome = self
            .send(pending.target(), pending.requested(), options)
            .await;
        let may_go_on = outcome
            .as_ref()
            .is_err_and(|error| error.pending().is_some() || error.is_not_begun());
        // A no stands even if the call was refused before it came to its approval.
        let must_close = is_declined || is_last && !may_go_on;
        if !must_close
            || resumed.is_used.load(Ordering::SeqCst)
            || self.start_withdrawal(pending).await == Ok(true)
        {
            return outcome;
        }
        let answered_before = || CallError::not_run(pending.tool(), "it is no longer open");
        Err(outcome
            .err()
            .unwrap_or_else(answered_before)
            .caused_by(Cause::Spent))
    }

    /// Puts each question of a call to `ask`, round after round, until the call ends. This is for a host that can wait
    /// for its user. Each wait is bounded by [`approval_timeout`](crate::AgentBuilder::approval_timeout).
    ///
    /// # Errors
    ///
    /// As [`answer`](Self::answer). If `ask` gives `None`, the error has the call that still waits.
    pub async fn ask_user<Asked: Future<Output = Option<Answer>>>(
        &self,
        pending: &PendingCall,
        options: CallOptions,
        mut ask: impl FnMut(Question) -> Asked,
    ) -> Result<Reply, CallError> {
        let mut pending = pending.clone();
        loop {
            // Each round has only its own answers, since a later question may have an earlier one's key.
            let mut round = options.clone();
            for question in pending.questions() {
                let key = question.key().to_owned();
                let answer = self
                    .agent
                    .limit_wait(&pending, self.state.identified(), &options, ask(question))
                    .await?;
                let Some(answer) = answer else {
                    return Err(CallError::waiting(pending));
                };
                let is_declined = answer == Answer::Decline;
                round = round.answer(key, answer);
                // A refusal may end the call. If it does not, the other questions are asked in the next round.
                if is_declined {
                    break;
                }
            }
            let outcome = self.answer_with(&pending, round).await;
            match outcome.as_ref().err().and_then(CallError::waiting_call) {
                Some(next) => pending = next.clone(),
                None => return outcome,
            }
        }
    }

    /// Runs a call that has been approved, which is to [`answer`](Self::answer) its approval with a yes.
    ///
    /// # Errors
    ///
    /// As [`answer`](Self::answer).
    pub async fn resume(&self, pending: &PendingCall) -> Result<Reply, CallError> {
        let approval = pending
            .needs_approval()
            .then_some((APPROVAL_KEY, Answer::YES));
        self.answer(pending, approval).await
    }

    /// Takes a pending call back, so that no copy of it can be answered. That begins at once, whether or not the future is
    /// awaited. A task that waits for an answer is cancelled.
    ///
    /// # Errors
    ///
    /// If it is another caller's, or if it was no longer open, in which case it may have run. If the store fails, this
    /// replica refuses the call from now on, and goes on trying to tell the others.
    pub fn withdraw(
        &self,
        pending: &PendingCall,
    ) -> impl Future<Output = Result<(), CallError>> + Send + use<> {
        let started = self.check_is_mine(pending).map(|()| match pending.task() {
            Some(task) => Task::named(self, task.clone()).cancel().boxed(),
            None => self.start_withdrawal(pending).err_into().boxed(),
        });
        let message = format!(
            "`{}` may have run: its {} had been answered or withdrawn already.",
            pending.tool(),
            pending.kind_in_words()
        );
        async {
            if started?.await? {
                return Ok(());
            }
            Err(CallError::new(CallErrorKind::Refused, message).caused_by(Cause::Spent))
        }
    }

    /// The error for a call whose questions this host cannot put to its user, for the reason `why`. A task would wait for
    /// them in vain, and is cancelled.
    pub fn cannot_ask(&self, pending: &PendingCall, why: &str) -> CallError {
        if !pending.is_task() {
            return CallError::not_run(pending.tool(), why);
        }
        drop(self.withdraw(pending));
        let message = format!(
            "`{}` was cancelled halfway, and may have done part of its work: {why}.",
            pending.tool()
        );
        CallError::new(CallErrorKind::Cancelled, message)
    }

    /// The future tells whether the call was open until now.
    fn start_withdrawal(
        &self,
        pending: &PendingCall,
    ) -> impl Future<Output = Result<bool, StoreError>> + use<> {
        let (store, caller, pending) = (
            self.agent.store().clone(),
            self.state.identified().clone(),
            pending.clone(),
        );
        let agent = self.agent.name().to_owned();
        store.close_here(&caller, &pending);
        let (tell, first_try) = oneshot::channel();
        // A shutdown waits for it as it does for a call.
        let under_way = self.agent.capacity().in_flight.token();
        run_detached(async move {
            let mut closed = store.close(&agent, &caller, &pending).await;
            _ = tell.send(closed);
            drop(under_way);
            while closed.is_err() && store.is_shared() && !pending.has_expired() {
                tokio::time::sleep(STORE_RETRY_INTERVAL).await;
                closed = store.close(&agent, &caller, &pending).await;
            }
        });
        async { first_try.await.unwrap_or(Err(StoreError::Unavailable)) }
    }

    fn check_is_mine(&self, pending: &PendingCall) -> Result<(), CallError> {
        if pending.is_for(self.state.identified()) {
            return Ok(());
        }
        let why = format!("the {} was for another caller", pending.kind_in_words());
        Err(CallError::not_run(pending.tool(), &why).caused_by(Cause::Spent))
    }
}

fn check_keys(pending: &PendingCall, options: &CallOptions) -> Result<(), CallError> {
    let questions = pending.questions();
    let open = || questions.iter().map(Question::key);
    let is_checked =
        options.get().checks_keys && !open().any(|key| options.get().answers.contains_key(key));
    let Some(stray) = options.get().answers.keys().next().filter(|_| is_checked) else {
        return Ok(());
    };
    let fix = suggest(stray, open(), "open ones");
    let message = format!(
        "`{}` has no open question `{}`; {fix}",
        pending.tool(),
        echo(stray)
    );
    Err(
        CallError::new(CallErrorKind::InvalidArguments, sentence(&message))
            .with_pending(pending.clone()),
    )
}
