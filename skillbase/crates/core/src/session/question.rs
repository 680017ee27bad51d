//! What a call asks of its user, and what they answer.

use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::arguments::{ArgumentPolicy, Form};

/// The key of an approval among the answers to a call.
pub(crate) const APPROVAL_KEY: &str = "approval";

/// Something that a [`PendingCall`](crate::PendingCall) waits to be told.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Question {
    key: String,
    message: String,
    /// It is shared, since a form is large and a waiting task holds its question in several places.
    #[serde(flatten)]
    kind: Arc<QuestionKind>,
    /// The deadline, in milliseconds since 1970.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    deadline: Option<u64>,
}

/// What a [`Question`] asks for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", content = "detail", rename_all = "snake_case")]
#[non_exhaustive]
pub enum QuestionKind {
    /// Whether the call may run.
    Approval,
    /// The fields of this JSON Schema, which is of a flat object.
    Form(Value),
    /// Whether the user will open this URL.
    Url(String),
    /// A request, in its host's own form, for the program that the user is in. Only that host is given one.
    HostRequest(Value),
}

impl Question {
    pub(crate) fn new(
        key: impl Into<String>,
        message: impl Into<String>,
        kind: QuestionKind,
    ) -> Self {
        Self {
            key: key.into(),
            message: message.into(),
            kind: Arc::new(kind),
            deadline: None,
        }
    }

    pub(crate) fn until(&self, deadline: u64) -> Self {
        Self {
            deadline: Some(deadline),
            ..self.clone()
        }
    }

    /// The key of an approval among the answers to a call.
    pub const APPROVAL_KEY: &str = APPROVAL_KEY;

    /// Reads what a person has typed for one field of a form. An empty text leaves the field out.
    ///
    /// # Errors
    ///
    /// With what to show them, if it does not fit.
    pub fn read_field(&self, name: &str, typed: &str) -> Result<Option<Value>, String> {
        let QuestionKind::Form(schema) = self.kind() else {
            return Err("This question has no fields.".to_owned());
        };
        let required = schema["required"]
            .as_array()
            .into_iter()
            .flatten()
            .filter(|one| *one == name);
        let alone = json!({ "type": "object", "properties": { name: schema["properties"][name] }, "required": Vec::from_iter(required) });
        let form = Form::raw(&alone).map_err(|error| error.to_string())?;
        let fields = if typed.is_empty() {
            json!({})
        } else {
            json!({ name: form.read_typed(name, typed) })
        };
        match form.check(&fields, &ArgumentPolicy::new()) {
            Ok(checked) => Ok(checked.get(name).cloned()),
            Err(faults) => Err(faults.to_string().trim_start().to_owned()),
        }
    }

    /// The name that its answer is given under. An approval's is `approval`.
    pub fn key(&self) -> &str {
        &self.key
    }

    /// What the user is to be shown.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// What it asks for.
    pub fn kind(&self) -> &QuestionKind {
        &self.kind
    }

    /// When it can be answered no more. Only an approval that was stored in format 1 has no deadline.
    pub fn deadline(&self) -> Option<SystemTime> {
        UNIX_EPOCH.checked_add(Duration::from_millis(self.deadline?))
    }

    pub(crate) fn is_approval(&self) -> bool {
        *self.kind == QuestionKind::Approval
    }
}

/// What the user says to a [`Question`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Answer {
    /// The fields of a form. For an approval or a URL, null and `true` are a yes, and `false` is a no.
    Accept(Value),
    /// No, or the user closed the question without answering.
    Decline,
}

impl Answer {
    /// Yes, to an approval or a URL.
    pub const YES: Self = Self::Accept(Value::Null);

    /// Whether this is a yes to an approval or a URL. It is `None` if that is not clear.
    pub fn agrees(&self) -> Option<bool> {
        match self {
            Self::Decline => Some(false),
            Self::Accept(Value::Null) => Some(true),
            // A host that can only show forms shows one with this field, which a client may leave out or misname.
            Self::Accept(Value::Object(fields)) => match fields.get("approve") {
                Some(approve) => approve.as_bool(),
                None => fields.values().all(|value| value == true).then_some(true),
            },
            Self::Accept(other) => other.as_bool(),
        }
    }
}

/// Accepts a form with these fields.
impl From<Value> for Answer {
    fn from(fields: Value) -> Self {
        Self::Accept(fields)
    }
}
