//! A task's outcome as the store keeps it.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::tool::{Action, CallError, CallErrorKind, Cause, Content, Media, Outcome, Page, Reply};

/// The most that is kept of a result, as JSON.
const MAX_RESULT_BYTES: usize = 16 << 20;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Ending {
    Reply(Box<StoredReply>),
    Error {
        kind: CallErrorKind,
        message: String,
    },
    /// Its process stopped, and it was not run again.
    Interrupted {
        message: String,
    },
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct StoredReply {
    output: Option<String>,
    data: Option<String>,
    has_text_for_data: bool,
    links: Vec<(String, String)>,
    verbatim: Option<String>,
    media: Vec<StoredMedia>,
    /// The host, the name and the payload of each.
    actions: Vec<(String, String, Value)>,
    page: Option<Page>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct StoredMedia {
    name: Option<String>,
    uri: Option<String>,
    mime: String,
    is_text: bool,
    base64: String,
}

impl Ending {
    /// The ending for an outcome of `tool`, and its size.
    pub(super) fn of(tool: &str, outcome: &Outcome) -> (Self, usize) {
        let ending = match outcome {
            Ok(reply) => Self::Reply(Box::new(StoredReply::of(reply))),
            Err(error) => {
                // The task had begun, so its error must not be of a kind that invites the same call again.
                let may_mislead =
                    error.is_not_begun() || error.kind() == CallErrorKind::NeedsAnswer;
                let kind = if may_mislead && error.kind() != CallErrorKind::Cancelled {
                    CallErrorKind::Failed
                } else {
                    error.kind()
                };
                Self::Error {
                    kind,
                    message: error.to_string(),
                }
            }
        };
        let bytes = serde_json::to_vec(&ending).map_or(0, |json| json.len());
        if bytes <= MAX_RESULT_BYTES {
            return (ending, bytes);
        }
        let message = format!(
            "`{tool}` ran, but its result has {bytes} bytes, and a task may keep {MAX_RESULT_BYTES}. Its author can set `max_result_bytes`, or return a link."
        );
        (
            Self::Error {
                kind: CallErrorKind::Failed,
                message,
            },
            0,
        )
    }

    pub(super) fn into_outcome(self) -> Outcome {
        match self {
            Self::Reply(reply) => Ok(reply.into_reply()),
            Self::Error { kind, message } => Err(CallError::new(kind, message)),
            Self::Interrupted { message } => {
                Err(CallError::new(CallErrorKind::Failed, message).caused_by(Cause::Interrupted))
            }
        }
    }
}

impl StoredReply {
    fn of(reply: &Reply) -> Self {
        let media = |media: &Media| StoredMedia {
            name: media.name().map(Into::into),
            uri: media.uri().map(Into::into),
            mime: media.mime().into(),
            is_text: media.as_text().is_some(),
            base64: media.base64(),
        };
        let action = |action: &Action| {
            (
                action.host().into(),
                action.name().into(),
                action.payload().clone(),
            )
        };
        Self {
            output: reply.output.clone(),
            data: reply.data.clone(),
            has_text_for_data: reply.has_text_for_data(),
            links: reply.links().to_vec(),
            verbatim: reply.as_verbatim().map(Into::into),
            media: reply.media().iter().map(media).collect(),
            actions: reply.actions().iter().map(action).collect(),
            page: reply.page().cloned(),
        }
    }

    fn into_reply(self) -> Reply {
        let mut reply = Reply::new();
        if self.has_text_for_data {
            reply = reply.with_text("");
        }
        (reply.output, reply.data) = (self.output, self.data);
        for (uri, name) in self.links {
            reply = reply.with_link(uri, name);
        }
        reply = self.verbatim.into_iter().fold(reply, Reply::with_verbatim);
        reply = self.page.into_iter().fold(reply, Reply::with_page);
        for (host, name, payload) in self.actions {
            reply = reply.with_action(Action::new(host, name, payload));
        }
        for StoredMedia {
            name,
            uri,
            mime,
            is_text,
            base64,
        } in self.media
        {
            let bytes = BASE64_STANDARD.decode(base64).unwrap_or_default();
            reply = match (name, uri) {
                (_, Some(uri)) if is_text => reply.with_resource(
                    uri,
                    mime,
                    Content::Text(String::from_utf8_lossy(&bytes).into()),
                ),
                (_, Some(uri)) => reply.with_resource(uri, mime, Content::Bytes(bytes)),
                (Some(name), None) => reply.with_file(name, mime, bytes),
                (None, None) => reply.with_media(mime, bytes),
            };
        }
        reply
    }
}
