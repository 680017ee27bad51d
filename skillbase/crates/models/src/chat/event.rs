//! What a chat reports as it goes.

use std::fmt;
use std::time::Duration;

use serde_json::Value;
use skillbase::hosting::text::one_line;
use skillbase::{CallError, PendingCall, Progress, Question, Reply};

use super::{ChatError, Usage};

/// Something that has happened in an exchange. The `id` of a call is the same in all the events about it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Event {
    /// The next piece of what the model says to the user.
    Text(String),
    /// The next piece of its reasoning, where the provider shows that.
    Reasoning(String),
    /// A call is about to be run.
    #[non_exhaustive]
    Call {
        /// The call.
        id: String,
        /// The tool, as the model named it.
        tool: String,
        /// The arguments as the model sent them: text, if they were not JSON.
        arguments: Value,
    },
    /// A call says how far it has come.
    #[non_exhaustive]
    Progress {
        /// The call.
        id: String,
        /// The tool's report.
        progress: Progress,
    },
    /// A call has ended. One that failed does not end the exchange: the model reads why.
    #[non_exhaustive]
    Result {
        /// The call.
        id: String,
        /// The tool, as the model named it.
        tool: String,
        /// The tool's reply or its error.
        outcome: Result<Reply, CallError>,
    },
    /// A call waits for the user. Nothing more happens until the question is [answered](super::Chat::answer).
    Question(OpenQuestion),
    /// What one reply of the model has cost, if the server said so.
    Usage(Usage),
    /// A request failed before any of its reply had come, and will be sent again.
    #[non_exhaustive]
    Retry {
        /// How long the chat waits first.
        wait: Duration,
        /// Why it failed.
        error: ChatError,
    },
}

/// The question that a chat waits on. It displays as its message, on one line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OpenQuestion {
    id: String,
    tool: String,
    question: Question,
}

impl OpenQuestion {
    pub(super) fn new(pending: &PendingCall, question: Question) -> Self {
        Self {
            id: format!("{}:{}", pending.id(), question.key()),
            tool: pending.tool().to_owned(),
            question,
        }
    }

    /// What it is answered by. No other question has the same, so an answer that is sent twice counts once.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The tool that asks.
    pub fn tool(&self) -> &str {
        &self.tool
    }

    /// Its words, and what it asks for.
    pub fn question(&self) -> &Question {
        &self.question
    }
}

impl fmt::Display for OpenQuestion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&one_line(self.question.message()))
    }
}
