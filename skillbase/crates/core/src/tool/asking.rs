//! How a running tool asks its user.

use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::round::{self, Stop};
use super::{CallContext, ToolError, data};
use crate::arguments::{Form, Parameter};
use crate::schema::SchemaError;
use crate::session::{Answer, Question, QuestionKind};
use crate::util::text::excerpt;

impl CallContext {
    /// Asks the user for a `T`, and gives `None` if they decline. `T` is a flat struct, or the type of one field.
    ///
    /// Until there is an answer, the handler is dropped here. It is later run again from the top, perhaps on another
    /// replica, so its effects belong after its questions. If `message` is different by then, the user is asked again.
    /// A question that does not depend on work done is better written as an `#[ask]` parameter.
    ///
    /// The handler of a [task](crate::Tool::task) is not dropped, and simply waits here.
    ///
    /// ```
    /// use skillbase::prelude::*;
    ///
    /// /// Empties the bin.
    /// #[skill(name = "bin")]
    /// async fn empty(#[inject] call: &CallContext) -> Result<&'static str, ToolError> {
    ///     let files = 12;
    ///     let is_sure = call.ask::<bool>("sure", format!("Delete {files} files?")).await?;
    ///     Ok(if is_sure == Some(true) { "Emptied." } else { "Left alone." })
    /// }
    /// ```
    ///
    /// # Errors
    ///
    /// If `T` is not flat or holds a `Secret`, if `key` has been used already, or if this is a `blocking` tool or a
    /// spawned task.
    pub async fn ask<T: Parameter>(
        &self,
        key: &str,
        message: impl Into<String>,
    ) -> Result<Option<T>, ToolError> {
        let answer = self
            .fill_in(key, message.into(), || Form::of::<T>(key))
            .await?;
        Ok(answer.map(serde_json::from_value).transpose()?)
    }

    /// As [`ask`](Self::ask), for a form that is known only at run time. `schema` is of a flat object.
    ///
    /// # Errors
    ///
    /// As [`ask`](Self::ask).
    pub async fn ask_with_schema(
        &self,
        key: &str,
        message: impl Into<String>,
        schema: &Value,
    ) -> Result<Option<Value>, ToolError> {
        self.fill_in(key, message.into(), || Form::raw(schema))
            .await
    }

    /// As [`ask`](Self::ask), but asks the user to open a page, as for a password or a payment. It tells only whether
    /// they agreed to, so look up what came of it.
    ///
    /// The URL must grant nothing by itself, and the page must check that its visitor is this call's caller.
    ///
    /// # Errors
    ///
    /// As [`ask`](Self::ask), and if the URL is not one of `http` or `https`.
    pub async fn ask_to_open(
        &self,
        key: &str,
        message: impl Into<String>,
        url: &str,
    ) -> Result<bool, ToolError> {
        let is_web = url.starts_with("https://") || url.starts_with("http://");
        if !is_web || url.contains(|c: char| c.is_whitespace() || c.is_control()) {
            return Err(ToolError::internal(format!(
                "the question `{key}` has `{}` for a URL; write one that starts with https:// and has no spaces",
                excerpt(url)
            )));
        }
        let question = Question::new(key, message, QuestionKind::Url(url.to_owned()));
        Ok(self.put(question).await?.agrees() == Some(true))
    }

    /// As [`ask`](Self::ask), for a [request](QuestionKind::HostRequest) in the form of the call's own host. The answer is
    /// not checked.
    ///
    /// # Errors
    ///
    /// As [`ask`](Self::ask).
    pub async fn ask_host(
        &self,
        key: &str,
        message: &str,
        request: Value,
    ) -> Result<Answer, ToolError> {
        self.put(Question::new(
            key,
            message,
            QuestionKind::HostRequest(request),
        ))
        .await
    }

    /// The answer to a question that the tool declared with [`Tool::ask`](super::Tool::ask). For one from
    /// [`Tool::ask_optional`](super::Tool::ask_optional), `T` is an `Option`.
    ///
    /// # Errors
    ///
    /// If the tool declares no such question, or one of another type.
    pub fn declared_answer<T: DeserializeOwned>(&self, key: &str) -> Result<T, ToolError> {
        let undeclared = || {
            ToolError::internal(format!(
                "the tool declares no question `{key}`; add it with `Tool::ask`"
            ))
        };
        let answer = self.0.rare().declared.get(key).cloned();
        Ok(serde_json::from_value(answer.ok_or_else(undeclared)?)?)
    }

    /// Keeps `value` for when the handler is run again after a question, so that work need not be done twice. It
    /// travels in the [`PendingCall`](crate::PendingCall), which the hosts encrypt before a client is given it.
    ///
    /// # Errors
    ///
    /// If the value has no JSON form.
    pub fn remember(&self, key: &str, value: &impl Serialize) -> Result<(), ToolError> {
        let text = data::to_text(value)?;
        self.0.rare().remembered.insert(key.to_owned(), text);
        Ok(())
    }

    /// What this call has [remembered](Self::remember) under `key`.
    ///
    /// # Errors
    ///
    /// If that is not a `T`.
    pub fn recall<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>, ToolError> {
        let text = self.0.remembered().remove(key);
        Ok(text.as_deref().map(serde_json::from_str).transpose()?)
    }

    async fn fill_in(
        &self,
        key: &str,
        message: String,
        form: impl Fn() -> Result<Form, SchemaError>,
    ) -> Result<Option<Value>, ToolError> {
        // The form is made again for the answer, so that a task that waits for days does not hold it.
        let form = || {
            form().map_err(|error| ToolError::internal(format!("the question `{key}`: {error}")))
        };
        let question = Question::new(key, message, QuestionKind::Form(form()?.schema));
        let Answer::Accept(fields) = self.put(question).await? else {
            return Ok(None);
        };
        let checked = self.0.check_form(key, &form()?, &fields);
        match checked {
            Ok(checked) => Ok(Some(checked)),
            Err(error) => round::stop(Stop::Failed(error)).await,
        }
    }

    /// The answer, as it came. If there is none, the handler is dropped, unless it is that of a task.
    async fn put(&self, question: Question) -> Result<Answer, ToolError> {
        round::begin_question(Arc::as_ptr(&self.0).addr(), question.key())?;
        match (self.0.find_answer(&question), self.0.task()) {
            (Some(answer), _) => Ok(answer),
            (None, Some(task)) => Box::pin(task.ask(&self.0, question)).await,
            (None, None) => round::stop(Stop::Unanswered(vec![question])).await,
        }
    }
}
