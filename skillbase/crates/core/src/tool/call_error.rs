//! Why a call failed.

use std::error::Error;
use std::fmt;

use super::error::{Carried, Status};
use super::{Reply, ToolError, ToolInfo};
use crate::arguments::{Fault, Faults};
use crate::secret::Redactable;
use crate::session::{PendingCall, StoreError};
use crate::util::panic::Panic;
use crate::util::text::{FAILED_INTERNALLY, cut};

/// The most characters of a tool's own error that reach the model.
const MAX_MESSAGE_CHARS: usize = 4096;

pub(crate) type Outcome = Result<Reply, CallError>;

/// A failed call. It displays as a message for the model.
///
/// ```
/// use skillbase::CallErrorKind;
/// use skillbase::prelude::*;
///
/// /// Squares a number.
/// #[skill(name = "squarer", undocumented_params)]
/// fn square(number: u8) -> u32 {
///     u32::from(number).pow(2)
/// }
///
/// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let agent = Agent::builder("maths").add_skill("squarer").build().await?;
/// let error = agent.call("square", r#"{"number": "many"}"#).await.unwrap_err();
/// assert_eq!(error.kind(), CallErrorKind::InvalidArguments);
/// assert!(error.to_string().contains("number: expected an integer"));
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct CallError(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: CallErrorKind,
    message: String,
    cause: Cause,
    /// Whether the message quotes only what the caller sent, and so is redacted as far as it should be.
    is_callers_words: bool,
    /// What only the log has.
    detail: Option<String>,
    faults: Vec<Fault>,
    tool: Option<ToolInfo>,
    pending: Option<PendingCall>,
    /// The errors of `call_tool` have this, so that `?` passes their message on to the model.
    carried: Option<Carried>,
}

/// Why a call failed, where its [kind](CallErrorKind) does not say enough for a host.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cause {
    /// The kind says all that is known.
    Other,
    /// The reason is in the log alone.
    Internal,
    /// The call was interrupted before its handler began.
    NotBegun,
    /// The handler found nothing under what it was asked for.
    NotFound,
    /// The approval or question that the call went on from was used already, had expired or was another caller's.
    Spent,
    /// The caller's credential for another service is missing, or that service has refused it.
    SignIn,
    /// The session's store failed before anything ran.
    Store,
    /// The process that ran the task stopped, and the task was not run again.
    Interrupted,
}

/// The step at which a call failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum CallErrorKind {
    /// There is no such tool, or no such resource.
    Unknown,
    /// The tool is above the caller's access level.
    Forbidden,
    /// The arguments or an answer do not fit, and cannot be repaired.
    InvalidArguments,
    /// A hook, the approver or the user said no.
    Refused,
    /// The tool returned an error, or what it changed in the session could not be saved.
    Failed,
    /// The tool or a hook panicked.
    Panicked,
    /// The call took too long.
    TimedOut,
    /// The call was cancelled, dropped, or stopped by a shutdown.
    Cancelled,
    /// Too many calls are running.
    Busy,
    /// The agent is shutting down, or the session could not be opened.
    Unavailable,
    /// The call waits for an approval or the answer to a question; see [`CallError::pending`].
    NeedsAnswer,
}

impl CallError {
    /// An error that a host or middleware answers with in place of the tool.
    pub fn new(kind: CallErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            kind,
            message: message.into(),
            cause: Cause::Other,
            is_callers_words: false,
            detail: None,
            faults: Vec::new(),
            tool: None,
            pending: None,
            carried: None,
        }))
    }

    pub(crate) fn caused_by(mut self, cause: Cause) -> Self {
        self.0.cause = cause;
        self
    }

    pub(crate) fn in_callers_words(mut self) -> Self {
        self.0.is_callers_words = true;
        self
    }

    pub(crate) fn is_in_callers_words(&self) -> bool {
        self.0.is_callers_words
    }

    /// What is known of the failure besides its kind.
    pub fn cause(&self) -> Cause {
        self.0.cause
    }

    pub(crate) fn invalid(tool: &str, faults: Faults) -> Self {
        Self::of_faults(format!("Invalid arguments for `{tool}`"), faults)
    }

    pub(crate) fn invalid_answer(tool: &str, key: &str, faults: Faults) -> Self {
        Self::of_faults(format!("Invalid answer to `{key}` for `{tool}`"), faults)
    }

    pub(crate) fn of_faults(heading: String, faults: Faults) -> Self {
        let mut error = Self::new(
            CallErrorKind::InvalidArguments,
            format!("{heading}:{faults}"),
        );
        error.0.faults = faults.listed;
        error.in_callers_words()
    }

    pub(crate) fn waiting(pending: PendingCall) -> Self {
        if pending.needs_approval() {
            let message = format!("`{}` was not run: it needs approval first.", pending.tool());
            return Self::new(CallErrorKind::NeedsAnswer, message).with_pending(pending);
        }
        let questions = pending.questions();
        let asked: Vec<String> = questions
            .iter()
            .map(|question| format!("\"{}\"", question.message()))
            .collect();
        let message = format!(
            "`{}` has not finished: it waits for the user to answer {}.",
            pending.tool(),
            asked.join(" and ")
        );
        Self::new(CallErrorKind::NeedsAnswer, message).with_pending(pending)
    }

    /// Adds a sentence to the message.
    pub(crate) fn with_note(mut self, note: &str) -> Self {
        self.0.message.extend([" ", note]);
        self
    }

    pub(crate) fn with_pending(mut self, pending: PendingCall) -> Self {
        self.0.pending = Some(pending);
        self
    }

    /// Whether the handler never began, for a reason that may pass, such as a busy agent.
    pub fn is_not_begun(&self) -> bool {
        matches!(
            self.kind(),
            CallErrorKind::Busy | CallErrorKind::Unavailable
        ) || self.cause() == Cause::NotBegun
    }

    /// The [pending call](Self::pending), if the kind is [`NeedsAnswer`](CallErrorKind::NeedsAnswer).
    pub fn waiting_call(&self) -> Option<&PendingCall> {
        self.pending()
            .filter(|_| self.kind() == CallErrorKind::NeedsAnswer)
    }

    /// A refusal which says that `tool` was not run, and why.
    pub fn not_run(tool: &str, why: &str) -> Self {
        Self::new(
            CallErrorKind::Refused,
            format!("`{tool}` was not run: {why}."),
        )
    }

    pub(crate) fn shutting_down() -> Self {
        Self::new(
            CallErrorKind::Unavailable,
            "The agent is shutting down. Try again shortly.",
        )
    }

    /// An author's error as the sender of `request` may read it. The rest of it goes to the log.
    pub(crate) fn of_tool(
        kind: CallErrorKind,
        error: &ToolError,
        request: impl FnOnce() -> String,
    ) -> Self {
        // The error may have been made in a task of the tool's own, where the call's credentials are not known.
        let error = error.redacted_again();
        if let Some(detail) = error.detail() {
            tracing::error!(detail, "{}", cut(&error.to_string(), MAX_MESSAGE_CHARS));
        }
        let cause = match error.status {
            _ if error.is_internal() => Cause::Internal,
            Some(Status::NotFound) => Cause::NotFound,
            Some(Status::SignIn) => Cause::SignIn,
            _ => Cause::Other,
        };
        let mut made = Self::new(kind, cut(&error.for_sender_of(request), MAX_MESSAGE_CHARS));
        made.0.detail = error.detail().map(str::to_owned);
        made.caused_by(cause)
    }

    pub(crate) fn panicked(tool: &str, Panic(text): &Panic) -> Self {
        tracing::error!(panic = %text, "a handler panicked");
        let mut made = Self::new(
            CallErrorKind::Panicked,
            format!("`{tool}` {FAILED_INTERNALLY}"),
        );
        made.0.detail = Some(text.to_string());
        made.caused_by(Cause::Internal)
    }

    /// This error as the sender of `request` may read it.
    pub(crate) fn for_sender_of(mut self, request: impl FnOnce() -> String) -> Self {
        let message = Redactable::new(std::mem::take(&mut self.0.message));
        self.0.message = message.for_sender_of(request).into_owned();
        self.0.is_callers_words = false;
        self
    }

    /// Marks the error as one whose message `?` passes on to the model.
    pub(crate) fn passed_on_by_question_mark(mut self) -> Self {
        let mut carried = ToolError::new(&self.0.message);
        carried.status = (self.cause() == Cause::SignIn).then_some(Status::SignIn);
        self.0.carried = Some(Carried(carried));
        self
    }

    /// The step at which the call failed.
    pub fn kind(&self) -> CallErrorKind {
        self.0.kind
    }

    pub(crate) fn of_call_to(mut self, tool: &ToolInfo) -> Self {
        self.0.tool = Some(tool.clone());
        self
    }

    /// The tool that the call was to, if the call came as far as finding it.
    pub fn tool(&self) -> Option<&ToolInfo> {
        self.0.tool.as_ref()
    }

    /// What was kept from the model: the causes of the tool's error, or the text of a panic. It is for a test
    /// or a log, and secrets are redacted from it.
    pub fn detail(&self) -> Option<&str> {
        self.0.detail.as_deref()
    }

    /// What is wrong with the arguments, up to 20 validation errors.
    pub fn faults(&self) -> &[Fault] {
        &self.0.faults
    }

    /// The call that waits for an approval or an answer, to store or to give to
    /// [`Session::answer`](crate::Session::answer). After an answer that does not fit, it is the call that still waits.
    pub fn pending(&self) -> Option<&PendingCall> {
        self.0.pending.as_ref()
    }
}

impl From<StoreError> for CallError {
    fn from(error: StoreError) -> Self {
        let message = match error {
            StoreError::Unavailable => {
                "The session store is unavailable, so this conversation was not changed. Try again later."
            }
            StoreError::Ended => "This session has ended. Start a new one.",
        };
        Self::new(CallErrorKind::Unavailable, message).caused_by(Cause::Store)
    }
}

/// Lets middleware refuse a call as a `before_call` hook does.
impl From<ToolError> for CallError {
    fn from(error: ToolError) -> Self {
        Self::of_tool(CallErrorKind::Refused, &error, String::new)
    }
}

impl fmt::Display for CallError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

/// Leaves out the detail, since a tool may put this form of an inner call's error in its reply.
impl fmt::Debug for CallError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("CallError");
        fields
            .field("kind", &self.0.kind)
            .field("message", &self.0.message)
            .finish_non_exhaustive()
    }
}

impl Error for CallError {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        Some(self.0.carried.as_ref()?)
    }
}
