//! A call as its handler has it, and the calls that the handler makes.

use std::sync::Arc;

use serde_json::Value;

use super::limits::Limits;
use super::state::Call;
use super::{Admission, Origin, Request, Scope, pipeline};
use crate::arguments::Form;
use crate::session::{Answer, Question, SessionState, Target};
use crate::sync::{BoxFuture, lock};
use crate::tool::{
    CallError, CallErrorKind, CallOptions, CallState, Cancellation, Outcome, Owner, Services,
};

const MAX_DEPTH: usize = 8;

impl CallState for Call {
    fn owner(&self) -> &Owner {
        self.instance.owner()
    }

    fn session(&self) -> &SessionState {
        &self.scope.session
    }

    fn services(&self) -> [Option<&Services>; 3] {
        let planned = self.scope.overlay.as_ref().map(|overlay| &overlay.services);
        [
            Some(self.scope.home.services()),
            planned,
            Some(&self.settings().services),
        ]
    }

    fn options(&self) -> &CallOptions {
        &self.options
    }

    fn cancellation(&self) -> &Cancellation {
        self.limits.cancellation()
    }

    fn call(self: Arc<Self>, target: Target, arguments: String) -> BoxFuture<'static, Outcome> {
        let options = CallOptions {
            request: self.options.request.clone(),
            progress: self.options.progress.clone(),
            host_link: self.options.host_link.clone(),
            ..CallOptions::new()
        };
        let request = Request {
            target,
            arguments: arguments.into(),
            options,
        };
        Box::pin(async move {
            let sent = self.sent.clone();
            let outcome = pipeline::call(self, request).await;
            // The error may quote the tool's arguments, which are not the caller's.
            outcome.map_err(|error| error.for_sender_of(|| sent.text()))
        })
    }

    fn answer_to(&self, question: &Question) -> Option<Answer> {
        self.find_answer(question)
    }

    fn check_answer(&self, key: &str, form: &Form, fields: &Value) -> Result<Value, CallError> {
        self.check_form(key, form, fields)
    }

    fn declared_answer(&self, key: &str) -> Option<Value> {
        lock(&self.exchange).declared.get(key).cloned()
    }

    fn remember(&self, key: &str, value: String) {
        lock(&self.exchange)
            .remembered
            .insert(key.to_owned(), value);
    }

    fn recall(&self, key: &str) -> Option<String> {
        self.remembered().remove(key)
    }
}

impl Origin for Arc<Call> {
    fn limits(&self, _: &CallOptions) -> Limits {
        if self.tool.is_destructive() {
            return Limits::outlasting(&self.limits, self.settings().timeout);
        }
        Limits::within(&self.limits)
    }

    async fn admit(&self) -> Result<Arc<Admission>, CallError> {
        if self.depth() == MAX_DEPTH {
            let message = format!(
                "`{}` cannot call another tool: calls nest at most {MAX_DEPTH} deep.",
                self.tool.name()
            );
            return Err(CallError::new(CallErrorKind::Refused, message));
        }
        Ok(self.ticket()?.admission.clone())
    }

    fn into_scope(self, _: Option<&Admission>) -> Scope {
        Scope {
            nesting: Some((self.depth() + 1, self.sent.clone())),
            ..self.scope.clone()
        }
    }
}
