//! The builder's methods that add the application's own code to sessions and calls.

use std::time::Duration;

use super::{AgentBuilder, SessionPlan};
use crate::call::{Approval, CallInfo, Next};
use crate::tool::{CallError, Reply, ToolError};

impl AgentBuilder {
    /// Chooses each session's skills, prompt and services, before its first use. An error refuses the session.
    pub fn on_session<Planned>(
        mut self,
        hook: impl Fn(SessionPlan) -> Planned + Send + Sync + 'static,
    ) -> Self
    where
        Planned: Future<Output = Result<SessionPlan, ToolError>> + Send + 'static,
    {
        self.settings
            .on_session
            .push(Box::new(move |plan| Box::pin(hook(plan))));
        self
    }

    /// Wraps the rest of each call, of any [kind](crate::CallKind), once its arguments are checked. Middleware
    /// can time, retry or cache the call, and change its arguments or its reply.
    ///
    /// Middleware and `before_call` hooks run in the order added, so add a guard before a cache.
    /// Approval comes after them all.
    ///
    /// ```
    /// use skillbase::{Agent, CallErrorKind, CallInfo, Next};
    ///
    /// let builder = Agent::builder("desk").around_call(|call: CallInfo, next: Next| async move {
    ///     match next.run().await {
    ///         Err(error) if error.kind() == CallErrorKind::Failed && call.tool().is_idempotent() => next.run().await,
    ///         outcome => outcome,
    ///     }
    /// });
    /// ```
    pub fn around_call<Answered>(
        mut self,
        middleware: impl Fn(CallInfo, Next) -> Answered + Send + Sync + 'static,
    ) -> Self
    where
        Answered: Future<Output = Result<Reply, CallError>> + Send + 'static,
    {
        self.settings
            .hooks
            .middleware
            .push(Box::new(move |call, next| Box::pin(middleware(call, next))));
        self
    }

    /// Sees each call, of any [kind](crate::CallKind), once its arguments are repaired. An error refuses the call, and the model reads it.
    ///
    /// ```
    /// use skillbase::{Agent, CallInfo, ToolError};
    ///
    /// let builder = Agent::builder("desk").before_call(|call: CallInfo| async move {
    ///     if call.tool().name() == "refund" && call.arguments()["cents"].as_u64() > Some(10_000) {
    ///         return Err(ToolError::new("A refund of over 100 needs a manager."));
    ///     }
    ///     Ok(())
    /// });
    /// ```
    pub fn before_call<Checked>(
        self,
        hook: impl Fn(CallInfo) -> Checked + Send + Sync + 'static,
    ) -> Self
    where
        Checked: Future<Output = Result<(), ToolError>> + Send + 'static,
    {
        self.around_call(move |call, next| {
            let check = hook(call);
            async move {
                check.await.map_err(|error| next.refusal(&error))?;
                next.run().await
            }
        })
    }

    /// Sees each call, of any [kind](crate::CallKind), once, even if its caller has gone. For a tool that was left to
    /// finish, it sees what the tool gave when it did. It does not see the rounds that end in an approval or a question.
    pub fn after_call(
        mut self,
        hook: impl Fn(&CallInfo, &Result<Reply, CallError>) + Send + Sync + 'static,
    ) -> Self {
        self.settings.hooks.after_call.push(Box::new(hook));
        self
    }

    /// Decides the calls to `approval` tools. Without one, each is deferred.
    pub fn approver<Decided>(
        mut self,
        approver: impl Fn(CallInfo) -> Decided + Send + Sync + 'static,
    ) -> Self
    where
        Decided: Future<Output = Approval> + Send + 'static,
    {
        self.settings.hooks.approver = Some(Box::new(move |call| Box::pin(approver(call))));
        self
    }

    /// How long an approval or a question may take, which does not count towards a call's own time limit. Unless it is
    /// set, a [`PendingCall`](crate::PendingCall) lasts for 7 days, and the approver and [`ask_user`](crate::Session::ask_user)
    /// wait for an hour. A host that sends its client the question may have a shorter limit.
    pub fn approval_timeout(mut self, timeout: Duration) -> Self {
        self.settings.approval_timeout = Some(timeout);
        self
    }
}
