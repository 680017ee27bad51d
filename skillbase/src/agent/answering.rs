//! Goes on with a call that waits for its user.

use std::sync::Arc;

use super::Session;
use crate::session::{APPROVAL_KEY, Answer, PendingCall, Question};
use crate::text::{echo, sentence, suggest};
use crate::tool::{CallError, CallErrorKind, CallOptions, Cause, Reply};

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
        self.answer_by_key(pending, CallOptions::new().answers(answers))
            .await
    }

    /// For answers whose keys a programmer wrote. A protocol's client may send others, which are to be ignored.
    pub(crate) async fn answer_by_key(
        &self,
        pending: &PendingCall,
        options: CallOptions,
    ) -> Result<Reply, CallError> {
        let questions = pending.questions();
        let open = || questions.iter().map(Question::key);
        if let Some(stray) = options.answers.keys().next()
            && !open().any(|key| options.answers.contains_key(key))
        {
            let message = format!(
                "`{}` has no open question `{}`; {}",
                pending.tool(),
                echo(stray),
                suggest(stray, open(), "open ones")
            );
            return Err(
                CallError::new(CallErrorKind::InvalidArguments, sentence(&message))
                    .with_pending(pending.clone()),
            );
        }
        self.answer_with(pending, options).await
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
        let what = if pending.needs_approval() {
            "approval"
        } else {
            "question"
        };
        if !pending.is_for(self.state.identified()) {
            return Err(CallError::not_run(
                pending.tool(),
                &format!("the {what} was for another caller"),
            )
            .caused_by(Cause::Spent));
        }
        if pending
            .dialogue()
            .is_some_and(|dialogue| dialogue.time_left().is_zero())
        {
            return Err(CallError::not_run(
                pending.tool(),
                &format!("the {what} has expired; call it afresh"),
            )
            .caused_by(Cause::Spent));
        }
        options.resumed = Some(Arc::new(pending.clone()));
        self.clone()
            .send(pending.target(), pending.requested().into(), options)
            .await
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
        mut options: CallOptions,
        mut ask: impl FnMut(Question) -> Asked,
    ) -> Result<Reply, CallError> {
        let mut pending = pending.clone();
        loop {
            for question in pending.questions() {
                let key = question.key().to_owned();
                let answer = self
                    .agent
                    .pipeline()
                    .limit_wait(
                        pending.tool(),
                        self.state.identified(),
                        &options,
                        ask(question),
                    )
                    .await?;
                let Some(answer) = answer else {
                    return Err(CallError::waiting(pending));
                };
                let is_declined = answer == Answer::Decline;
                options = options.answer(key, answer);
                // That may end the call. If not, the rest are asked in the next round.
                if is_declined {
                    break;
                }
            }
            let outcome = self.answer_with(&pending, options.clone()).await;
            match outcome.as_ref().err().and_then(CallError::wait) {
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
        self.resume_with(pending, CallOptions::new()).await
    }

    /// Runs a call that has been approved, for a host.
    ///
    /// # Errors
    ///
    /// As [`answer`](Self::answer).
    pub async fn resume_with(
        &self,
        pending: &PendingCall,
        mut options: CallOptions,
    ) -> Result<Reply, CallError> {
        if pending.needs_approval() {
            options = options.answer(APPROVAL_KEY, Answer::YES);
        }
        self.answer_with(pending, options).await
    }
}
