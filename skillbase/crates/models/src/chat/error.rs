//! Why a chat could not go on.

use std::fmt;

use super::refusal::Refused;
use crate::providers::{Ending, ReplyError};

/// Why a chat could not be started, or why an exchange ended early. It displays with the provider's own words.
///
/// The chat is still whole after one, and can be sent another message.
#[derive(Clone, PartialEq, Eq)]
pub struct ChatError {
    kind: ChatErrorKind,
    message: String,
    status: Option<u16>,
    refused: Option<Refused>,
}

/// What kind of thing went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ChatErrorKind {
    /// The model's name, its URL or its key is wrong or missing, a tool or a message does not fit its API, or a stored
    /// chat is another caller's or another API's.
    Setup,
    /// The session could not be opened.
    Session,
    /// The server could not be reached, or its stream broke off.
    Connection,
    /// The server sent nothing for too long.
    TimedOut,
    /// The server answered with an error, or with something that is not a reply.
    Provider,
    /// The model or a filter refused.
    Refused,
    /// The reply reached the model's limit on tokens. What it had said is kept.
    CutOff,
    /// The reply, or the files of a message, were over the limit on their size.
    TooLarge,
    /// The model was still calling tools at the limit on turns.
    TooManyTurns,
    /// The newest message does not fit the model's context, even with all else left out.
    ContextFull,
    /// The next request or the next calls would pass a budget.
    OverBudget,
    /// The exchange ended without an answer of the type that was asked for.
    NoFinalAnswer,
    /// An answer to a question was not taken. Any open question is still open.
    Answer,
}

impl ChatError {
    pub(super) fn new(kind: ChatErrorKind, message: impl fmt::Display) -> Self {
        Self {
            kind,
            message: message.to_string(),
            status: None,
            refused: None,
        }
    }

    pub(super) fn setup(message: impl fmt::Display) -> Self {
        Self::new(ChatErrorKind::Setup, message)
    }

    pub(super) fn with_status(mut self, status: u16) -> Self {
        self.status = Some(status);
        self
    }

    /// Adds what the server would not take, if its error says so.
    pub(super) fn refusing(mut self, refused: Option<Refused>) -> Self {
        if refused == Some(Refused::Length) {
            self.kind = ChatErrorKind::ContextFull;
        }
        self.refused = refused;
        self
    }

    pub(super) fn refused(&self) -> Option<Refused> {
        self.refused
    }

    /// What kind of thing went wrong.
    pub fn kind(&self) -> ChatErrorKind {
        self.kind
    }

    /// The HTTP status, if the server refused the request with one.
    pub fn status(&self) -> Option<u16> {
        self.status
    }
}

impl From<ReplyError> for ChatError {
    fn from(error: ReplyError) -> Self {
        let kind = match error.ending() {
            Ending::Refused => ChatErrorKind::Refused,
            Ending::CutOff => ChatErrorKind::CutOff,
            _ => ChatErrorKind::Provider,
        };
        Self::new(kind, error)
    }
}

impl fmt::Display for ChatError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

/// This is what a `main` that returns the error prints.
impl fmt::Debug for ChatError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {}", self.kind, self.message)
    }
}

impl std::error::Error for ChatError {}
