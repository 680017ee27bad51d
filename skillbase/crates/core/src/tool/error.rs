//! The error of a tool, a hook or a setup.

use std::error::Error;
use std::fmt;

use crate::secret::{Redactable, redact};
use crate::util::text::FAILED_INTERNALLY;

/// A chain of causes can be made to lead back to itself.
const MAX_CAUSES: usize = 64;

/// An error that keeps what the model may read apart from what only the log should.
///
/// The model reads what was given to [`ToolError::new`]. Any other error that `?` turns into one shows a generic
/// line, and its detail goes to the log. Because `?` takes any [`Error`], this type cannot be one itself.
///
/// ```
/// use skillbase::ToolError;
///
/// fn quantity(text: &str) -> Result<u32, ToolError> {
///     match text.parse()? {
///         0 => Err(ToolError::new("Nothing is in stock.")),
///         quantity => Ok(quantity),
///     }
/// }
///
/// assert_eq!(quantity("0").unwrap_err().to_string(), "Nothing is in stock.");
/// assert_eq!(quantity("x").unwrap_err().to_string(), "The tool failed because of an internal error.");
/// ```
#[derive(Clone)]
pub struct ToolError {
    message: Option<Box<Redactable>>,
    detail: Option<Box<str>>,
    pub(crate) status: Option<Status>,
}

/// What a host may have a code of its own for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Status {
    NotFound,
    Unavailable,
    SignIn,
}

impl ToolError {
    /// An error that the model reads. Say what went wrong and what it could do about it.
    pub fn new(message: impl fmt::Display) -> Self {
        Self {
            message: Some(Box::new(Redactable::new(message.to_string()))),
            detail: None,
            status: None,
        }
    }

    /// As [`new`](Self::new). From a resource, it tells the client that there is nothing at that URI.
    pub fn not_found(message: impl fmt::Display) -> Self {
        Self {
            status: Some(Status::NotFound),
            ..Self::new(message)
        }
    }

    /// As [`new`](Self::new). From an `identify` hook, it tells the client that the service which knows callers is
    /// down, and not that its credentials are bad.
    pub fn unavailable(message: impl fmt::Display) -> Self {
        Self {
            status: Some(Status::Unavailable),
            ..Self::new(message)
        }
    }

    /// As [`new`](Self::new), for when another service has refused the caller's [credential](crate::CallContext::credential).
    /// An MCP client is asked to sign in again.
    pub fn sign_in(message: impl fmt::Display) -> Self {
        Self {
            status: Some(Status::SignIn),
            ..Self::new(message)
        }
    }

    /// An error for the log alone. [`ResultExt::internal`](super::ResultExt::internal) makes one from any error.
    pub fn internal(detail: impl fmt::Display) -> Self {
        Self {
            message: None,
            detail: None,
            status: None,
        }
        .with_detail(detail)
    }

    /// Adds what the log should have besides the message.
    #[must_use]
    pub fn with_detail(mut self, detail: impl fmt::Display) -> Self {
        self.detail = Some(redact(&format!("{detail:#}")).into());
        self
    }

    /// What is kept from the model.
    pub fn detail(&self) -> Option<&str> {
        self.detail.as_deref()
    }

    /// All that is known, for the person who runs the agent.
    pub fn in_full(&self) -> String {
        match (&self.message, self.detail()) {
            (Some(message), Some(detail)) => format!("{message}: {detail}"),
            (Some(message), None) => message.to_string(),
            (None, detail) => detail.unwrap_or_default().to_owned(),
        }
    }

    /// This error without the credentials of the running call either.
    pub(crate) fn redacted_again(&self) -> Self {
        let mut error = self.clone();
        error
            .message
            .iter_mut()
            .for_each(|message| message.add_credentials());
        error.detail = self.detail().map(|detail| redact(detail).into());
        error
    }

    /// Whether the model is told only that something went wrong.
    pub(crate) fn is_internal(&self) -> bool {
        self.message.is_none()
    }

    /// The message for the sender of `request`, which confirms no guess at a short secret.
    pub(crate) fn for_sender_of(&self, request: impl FnOnce() -> String) -> String {
        match &self.message {
            Some(message) => message.for_sender_of(request).into_owned(),
            None => self.to_string(),
        }
    }

    /// An error that shows the message of `error`, and keeps its causes for the log.
    pub(crate) fn showing(error: &(impl Error + ?Sized)) -> Self {
        if let Some(carried) = Self::carried_by(error) {
            return carried;
        }
        match causes(error) {
            Some(causes) => Self::new(error).with_detail(causes),
            None => Self::new(error),
        }
    }

    /// The `ToolError` that `error` stands for, if it is only a carrier of one.
    fn carried_by(error: &(impl Error + ?Sized)) -> Option<Self> {
        let Carried(carried) = error.source()?.downcast_ref()?;
        Some(carried.clone())
    }
}

/// A `ToolError` as the source of another error. `?` takes any `Error`, and the source is the only
/// part of one whose type can be asked.
#[derive(Clone, Debug)]
pub(crate) struct Carried(pub(crate) ToolError);

impl fmt::Display for Carried {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Error for Carried {}

impl<E: Error> From<E> for ToolError {
    fn from(error: E) -> Self {
        if let Some(carried) = Self::carried_by(&error) {
            return carried;
        }
        Self::internal(Self::showing(&error).in_full())
    }
}

/// The causes of `error`, nearest first, with all that a `ToolError` among them keeps for the log.
fn causes(error: &(impl Error + ?Sized)) -> Option<String> {
    let mut words: Vec<String> = Vec::new();
    for cause in std::iter::successors(error.source(), |cause| (*cause).source()).take(MAX_CAUSES) {
        match cause.downcast_ref() {
            Some(Carried(carried)) => words.extend(carried.detail().map(str::to_owned)),
            None => words.push(cause.to_string()),
        }
    }
    (!words.is_empty()).then(|| words.join(": "))
}

/// A `ToolError` in a `Box<dyn Error>`. A model reads `Display`; `main` and `unwrap` print `Debug`.
struct Boxed(Carried);

impl fmt::Display for Boxed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Debug for Boxed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Carried(error) = &self.0;
        write!(f, "{:?}", error.in_full())
    }
}

impl Error for Boxed {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        Some(&self.0)
    }
}

/// Lets `?` carry a `ToolError` out of a function that returns a boxed error. The box displays
/// what the model may read, and its `Debug` has the detail too.
impl From<ToolError> for Box<dyn Error> {
    fn from(error: ToolError) -> Self {
        Box::new(Boxed(Carried(error)))
    }
}

impl From<ToolError> for Box<dyn Error + Send + Sync> {
    fn from(error: ToolError) -> Self {
        Box::new(Boxed(Carried(error)))
    }
}

/// Lets `?` carry a `ToolError` into an `anyhow::Error`, which displays only what the model may read.
///
/// Needs the feature `anyhow`.
#[cfg(feature = "anyhow")]
impl From<ToolError> for anyhow::Error {
    fn from(error: ToolError) -> Self {
        Self::new(Boxed(Carried(error)))
    }
}

impl fmt::Display for ToolError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.message {
            Some(message) => message.fmt(f),
            None => write!(f, "The tool {FAILED_INTERNALLY}"),
        }
    }
}

impl fmt::Debug for ToolError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ToolError").field(&self.in_full()).finish()
    }
}
