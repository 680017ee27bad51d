//! Why a model's reply ended, and the error of one that a conversation cannot go on from.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use skillbase::Secret;
use skillbase::hosting::text::{cut, one_line};

/// The most characters of a provider's words that an error repeats.
const MAX_REASON_CHARS: usize = 1000;

/// Why a model's reply ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Ending {
    /// The model has said all that it had to say.
    #[default]
    Finished,
    /// The model waits for the results of its calls.
    Calls,
    /// The provider stopped part of the way. Send the turn back, with any answer that a tool of the provider's own
    /// waits for.
    Paused,
    /// The reply reached a limit on tokens. A call that it was cut off in is not run.
    CutOff,
    /// The model or a filter refused. None of its calls is run.
    Refused,
    /// The provider says that it went wrong. None of its calls is run.
    Failed,
}

impl Ending {
    /// The ending for a reason that the API does not define. Servers that imitate the API have words of their own, good and
    /// bad.
    pub(super) fn of_unknown(reason: &str) -> Self {
        let reason = reason.to_lowercase();
        let is_bad = ["abort", "cancel", "error", "fail", "interrupt", "timeout"]
            .iter()
            .any(|word| reason.contains(word));
        if is_bad { Self::Failed } else { Self::Finished }
    }
}

/// JSON that a conversation cannot go on from: the provider's own error, a refusal, or no reply at all.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReplyError {
    ending: Ending,
    message: String,
}

impl ReplyError {
    pub(crate) fn new(ending: Ending, reason: &str) -> Self {
        let what = match ending {
            Ending::Refused => "the model refused",
            Ending::CutOff => "the model reached its limit on tokens before it had answered",
            _ => "the reply failed",
        };
        Self {
            ending,
            message: format!("{what}: {}", quoted(reason)),
        }
    }

    pub(super) fn unreadable(host: &str, reply: &Value) -> Self {
        let message = match error_words(reply) {
            Some(words) => format!("{host} gave no message: {}", quoted(words)),
            None => format!(
                "this is not a reply of the chosen {host} API; pass the whole response body, not a streamed piece"
            ),
        };
        Self {
            ending: Ending::Failed,
            message,
        }
    }

    /// Whether the reply was [refused](Ending::Refused), was [cut off](Ending::CutOff) or [failed](Ending::Failed).
    pub fn ending(&self) -> Ending {
        self.ending
    }
}

impl fmt::Display for ReplyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for ReplyError {}

/// The message of an error, in any of the shapes that providers and their imitators give it.
pub(crate) fn error_words(body: &Value) -> Option<&str> {
    let places = [
        "/error/message",
        "/0/error/message",
        "/error",
        "/message",
        "/detail",
    ];
    let mut found = places
        .into_iter()
        .filter_map(|place| body.pointer(place)?.as_str());
    found.find(|words| !words.is_empty())
}

/// A provider's words, fit to show. A server may repeat the key that it was sent.
pub(crate) fn quoted(words: &str) -> String {
    one_line(&cut(&Secret::redact(words.trim()), MAX_REASON_CHARS))
}
