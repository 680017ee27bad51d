//! A call that waits for its user.

use std::collections::BTreeMap;
use std::io;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{APPROVAL_KEY, Answer, Caller, Question, QuestionKind, Target};
use crate::util::random::random_id;
use crate::util::version::FormatVersion;

const VERSION: u32 = 3;

/// A checked call that waits for an approval, or for answers to its [`questions`](Self::questions). It can be
/// stored as JSON, and given on any replica to [`Session::answer`](crate::Session::answer).
///
/// Whoever can change the stored value decides what runs, so keep it out of the caller's reach.
///
/// ```
/// use skillbase::prelude::*;
/// use skillbase::Caller;
///
/// /// Erases a file.
/// #[skill(name = "eraser", undocumented_params)]
/// #[tool(approval = "Erase {file}?")]
/// fn erase(file: &str) -> String {
///     format!("Erased {file}.")
/// }
///
/// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let session = Agent::builder("files").add_skill("eraser").build().await?.session(Caller::new("u-17"));
/// let waiting = session.call("erase", r#"{"file": "a.txt"}"#).await.unwrap_err();
/// let pending = waiting.pending().unwrap();
/// assert_eq!(pending.questions()[0].message(), "Erase a.txt?");
/// assert_eq!(session.resume(pending).await?.text(), "Erased a.txt.");
/// # Ok(()) }
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PendingCall {
    /// The version stays as it was read, so that an earlier form is written again unchanged.
    #[serde(deserialize_with = "FormatVersion::<VERSION>::read")]
    version: u32,
    id: String,
    caller: String,
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    claims: Map<String, Value>,
    tool: String,
    /// Text, so that what runs is to the digit what was approved.
    arguments: String,
    /// The arguments before middleware changed them. They take the pipeline again on resuming.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    requested: Option<String>,
    /// Only version 1 has none. Such a call waits for an approval in the default words, and has no deadline.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    dialogue: Option<Box<Dialogue>>,
}

/// What a call has asked, and been told, so far.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Dialogue {
    pub(crate) target: Target<'static>,
    /// What hooks know the call by, in every round.
    pub(crate) call_id: String,
    /// Counts from 1.
    pub(crate) round: usize,
    /// The deadline, in milliseconds since 1970.
    pub(crate) expiry: u64,
    /// The instance of a skill that asked. Versions before 3 do not say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) asked_by: Option<String>,
    /// This is set if the question was sent to a client. It may then be answered only while the store has it as open.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) sent: Option<Sent>,
    /// This is set if a task asks, which is running and waits for the answers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) task: Option<TaskName>,
    pub(crate) is_approved: bool,
    /// Whether the call has been counted against a rate limit.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_counted: bool,
    pub(crate) open: Vec<Question>,
    pub(crate) answered: Vec<(Question, Answer)>,
    /// What the handler keeps for its later rounds.
    /// Each is JSON text, in which a number of any width stays exact.
    pub(crate) remembered: BTreeMap<String, String>,
}

/// What names the record that has a question as open.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Sent {
    /// The longest that its host keeps any question open.
    pub(crate) lifetime: Duration,
    pub(crate) conversation: Option<String>,
}

/// What names a task among those of its caller.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct TaskName {
    pub(crate) handle: String,
    pub(crate) conversation: Option<String>,
}

impl Dialogue {
    pub(crate) fn expiry_after(lifetime: Duration) -> u64 {
        now_in_millis().saturating_add(lifetime.as_millis().try_into().unwrap_or(u64::MAX))
    }
}

pub(crate) fn now_in_millis() -> u64 {
    let now = SystemTime::now().duration_since(UNIX_EPOCH);
    now.unwrap_or_default()
        .as_millis()
        .try_into()
        .unwrap_or(u64::MAX)
}

impl PendingCall {
    pub(crate) fn new(
        caller: &Caller,
        tool: &str,
        requested: &str,
        arguments: &str,
        dialogue: Dialogue,
    ) -> io::Result<Self> {
        Ok(Self {
            version: VERSION,
            id: random_id()?,
            caller: caller.id().into(),
            claims: caller.claims().clone(),
            tool: tool.into(),
            arguments: arguments.into(),
            requested: (requested != arguments).then(|| requested.into()),
            dialogue: Some(Box::new(dialogue)),
        })
    }

    pub(crate) fn requested(&self) -> &str {
        self.requested.as_deref().unwrap_or(&self.arguments)
    }

    pub(crate) fn dialogue(&self) -> Option<&Dialogue> {
        self.dialogue.as_deref()
    }

    pub(crate) fn time_left(&self) -> Option<Duration> {
        Some(Duration::from_millis(
            self.dialogue()?.expiry.saturating_sub(now_in_millis()),
        ))
    }

    pub(crate) fn has_expired(&self) -> bool {
        self.time_left() == Some(Duration::ZERO)
    }

    pub(crate) fn sent(&self) -> Option<&Sent> {
        self.dialogue()?.sent.as_ref()
    }

    pub(crate) fn task(&self) -> Option<&TaskName> {
        self.dialogue()?.task.as_ref()
    }

    /// Whether it is a [task](crate::Tool::task) that has begun, and waits halfway through its work.
    pub fn is_task(&self) -> bool {
        self.task().is_some()
    }

    /// What it waits for, in a word.
    pub(crate) fn kind_in_words(&self) -> &'static str {
        if self.needs_approval() {
            "approval"
        } else {
            "question"
        }
    }

    pub(crate) fn target(&self) -> Target<'_> {
        self.dialogue().map_or_else(
            || Target::Tool(self.tool().into()),
            |dialogue| dialogue.target.clone(),
        )
    }

    /// Whether it is about a run with `arguments`, of a call whose checked arguments were `requested`.
    pub(crate) fn covers(&self, requested: &str, arguments: &str) -> bool {
        arguments == self.arguments || (self.requested.is_none() && arguments == requested)
    }

    /// Two tenants may each have a caller of one id, so the claims count too.
    pub(crate) fn is_for(&self, caller: &Caller) -> bool {
        self.caller == caller.id() && self.claims == *caller.claims()
    }

    /// A unique ID.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The tool that would run, or the name of the prompt or resource.
    pub fn tool(&self) -> &str {
        &self.tool
    }

    /// The repaired arguments that it would run with.
    pub fn arguments(&self) -> Value {
        serde_json::from_str(&self.arguments).unwrap_or_default()
    }

    /// Whether what it waits for is an approval, which is always asked alone.
    pub fn needs_approval(&self) -> bool {
        self.dialogue()
            .is_none_or(|dialogue| dialogue.open.iter().any(Question::is_approval))
    }

    /// What the user is to be asked.
    pub fn questions(&self) -> Vec<Question> {
        match self.dialogue() {
            Some(dialogue) => dialogue
                .open
                .iter()
                .map(|question| question.until(dialogue.expiry))
                .collect(),
            None => vec![default_approval(&self.tool, &self.arguments)],
        }
    }
}

/// The approval of a tool whose author has not worded one.
pub(crate) fn default_approval(tool: &str, arguments: &str) -> Question {
    // The arguments are parsed and written again, so that no escape hides a word from whoever approves.
    let shown = serde_json::from_str::<Value>(&crate::util::wide_integers::quoted(arguments))
        .unwrap_or_default();
    Question::new(
        APPROVAL_KEY,
        format!("Run `{tool}` with {shown}?"),
        QuestionKind::Approval,
    )
}
