//! What a chat reports as it goes.

use std::fmt;
use std::time::{Duration, SystemTime};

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
        /// The arguments as the model sent them: text, if they were not JSON, and only their start if they were over 4 MiB.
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
    /// The model's context is full, so requests leave out more of the history from now on. The chat itself loses nothing.
    #[non_exhaustive]
    Shortened {
        /// How many of the oldest [messages](super::Chat::messages) are left out. It is 0 if only results are cut.
        left_out: usize,
        /// What the model reads in their place, if there is a [hook](super::Chat::summarize) for that.
        summary: Option<String>,
    },
    /// The model will be asked again. Either a request failed before any of its reply had come, or the last reply was a
    /// [typed answer](super::Chat::expect) that did not fit. The error then has the kind `NoFinalAnswer`, and that reply's text is void.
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
    call_id: String,
    tool: String,
    arguments: Value,
    question: Question,
}

impl OpenQuestion {
    pub(super) fn new(pending: &PendingCall, call_id: String, question: Question) -> Self {
        Self {
            id: format!("{}:{}", pending.id(), question.key()),
            call_id,
            tool: pending.tool().to_owned(),
            arguments: pending.arguments(),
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

    /// The checked and repaired arguments that the tool would run with.
    pub fn arguments(&self) -> &Value {
        &self.arguments
    }

    /// The `id` that the call has in its events.
    pub fn call_id(&self) -> &str {
        &self.call_id
    }

    /// When it can be answered no more. Only an approval that was stored in format 1 has no deadline.
    pub fn deadline(&self) -> Option<SystemTime> {
        self.question.deadline()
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
