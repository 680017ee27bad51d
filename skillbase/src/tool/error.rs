use std::error::Error;
use std::fmt;

use super::Secret;
use crate::text::FAILED_INTERNALLY;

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
    message: Option<Box<str>>,
    detail: Option<Box<str>>,
}

impl ToolError {
    /// An error that the model reads. Say what went wrong and what it could do about it.
    pub fn new(message: impl fmt::Display) -> Self {
        Self {
            message: Some(blanked(&message.to_string())),
            detail: None,
        }
    }

    /// An error for the log alone. It is the way in for `anyhow::Error` and boxed errors:
    /// `.map_err(ToolError::internal)?`.
    pub fn internal(detail: impl fmt::Display) -> Self {
        Self {
            message: None,
            detail: None,
        }
        .with_detail(detail)
    }

    /// Adds what the log should have besides the message.
    #[must_use]
    pub fn with_detail(mut self, detail: impl fmt::Display) -> Self {
        self.detail = Some(blanked(&format!("{detail:#}")));
        self
    }

    /// What is kept from the model.
    pub fn detail(&self) -> Option<&str> {
        self.detail.as_deref()
    }

    /// All that is known, for the person who runs the agent.
    pub(crate) fn in_full(&self) -> String {
        [self.message.as_deref(), self.detail()]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join(": ")
    }
}

fn blanked(text: &str) -> Box<str> {
    Secret::blank_out(text).into()
}

impl<E: Error> From<E> for ToolError {
    fn from(error: E) -> Self {
        let causes = std::iter::successors(error.source(), |cause| (*cause).source());
        Self::internal(causes.fold(error.to_string(), |chain, cause| {
            format!("{chain}: {cause}")
        }))
    }
}

/// Lets `?` carry a `ToolError` out of a `main` or a test that returns a boxed error.
impl From<ToolError> for Box<dyn Error> {
    fn from(error: ToolError) -> Self {
        error.in_full().into()
    }
}

impl From<ToolError> for Box<dyn Error + Send + Sync> {
    fn from(error: ToolError) -> Self {
        error.in_full().into()
    }
}

impl fmt::Display for ToolError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.message {
            Some(message) => f.write_str(message),
            None => write!(f, "The tool {FAILED_INTERNALLY}"),
        }
    }
}

impl fmt::Debug for ToolError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ToolError").field(&self.in_full()).finish()
    }
}
