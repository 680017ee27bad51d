//! What a request carries of a history.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::read::{self, Author};
use super::{media, pages, write};
use crate::providers::Api;

/// How much of an old result stays. Its start says whether the call failed.
const OLD_RESULT_BYTES: usize = 100;

/// Says what is left out of each request, by the places of messages. The history itself stays whole.
///
/// A view changes seldom, so that each request begins as the last one did and the provider's cache holds.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(in crate::chat) struct View {
    /// Earlier messages are left out, but for the user's message if this place is within an exchange.
    pub(in crate::chat) start: usize,
    /// What stands for the messages that are left out.
    pub(in crate::chat) summary: Option<String>,
    /// Earlier results are cut to their first words.
    pub(super) results_start: usize,
    /// Earlier results are cut to `first_page_bytes`.
    pub(super) paged_end: usize,
    pub(super) first_page_bytes: usize,
    /// The size of a page that suits the model's context, once that has been full.
    pub(in crate::chat) page_bytes: Option<usize>,
    /// Earlier images are left out.
    pub(super) images_start: usize,
    /// The user's earlier files are left out, of whatever kind.
    pub(super) files_start: usize,
    /// The user's earlier messages are cut to `message_bytes`.
    pub(super) cut_messages_end: usize,
    pub(super) message_bytes: usize,
    /// Anthropic's earlier thinking is left out.
    pub(super) thinking_start: usize,
    /// A hash of the system prompt and the tools that the thinking was signed for.
    pub(super) signed_for: String,
}

impl View {
    /// The messages of a request.
    pub(in crate::chat) fn messages(&self, api: Api, history: &[Value]) -> Vec<Value> {
        let opening = read::exchange_start(history, self.start);
        let kept = (opening < self.start)
            .then_some(opening)
            .into_iter()
            .chain(self.start..history.len());
        let mut messages: Vec<Value> = kept
            .filter(|index| *index < history.len())
            .map(|index| self.message(api, history, index))
            .collect();
        if let Some(first) = messages.first_mut().filter(|_| self.start > 0) {
            let note = match &self.summary {
                Some(summary) => {
                    format!("[Earlier messages are left out. This is a summary of them: {summary}]")
                }
                None => "[Earlier messages are left out, to fit your context.]".to_owned(),
            };
            write::prepend(api, first, &note);
        }
        messages
    }

    pub(super) fn message(&self, api: Api, history: &[Value], index: usize) -> Value {
        let (mut message, author) = (history[index].clone(), read::author(history, index));
        let is_old_result = author == Author::Chat && index < self.results_start;
        if author == Author::Model && index < self.thinking_start {
            remove_thinking(api, &mut message);
        }
        if is_old_result || (author != Author::Model && index < self.images_start) {
            media::remove_images(api, &mut message);
        }
        if author == Author::User && index < self.files_start {
            media::remove_files(api, &mut message);
        }
        if author == Author::User && index < self.cut_messages_end {
            write::cut_texts(&mut message, self.message_bytes);
        }
        if let Some(page_bytes) = self.page_bytes {
            if is_old_result {
                pages::cut(&mut message, index, OLD_RESULT_BYTES, page_bytes);
            } else if index < self.paged_end {
                pages::cut(&mut message, index, self.first_page_bytes, page_bytes);
            }
        }
        message
    }

    /// Anthropic signs thinking together with the system prompt, the tools and all earlier messages, and refuses it once
    /// any of them has changed. `hash` stands for the prompt and the tools of the next request.
    pub(in crate::chat) fn sign_for(&mut self, hash: &str, history: &[Value]) {
        if self.signed_for != hash {
            hash.clone_into(&mut self.signed_for);
            self.thinking_start = history.len();
        }
    }

    /// This view without the thinking so far, if it has any.
    pub(in crate::chat) fn without_thinking(&self, api: Api, history: &[Value]) -> Option<Self> {
        let view = Self {
            thinking_start: history.len(),
            ..self.clone()
        };
        (view.messages(api, history) != self.messages(api, history)).then_some(view)
    }

    /// This view without the images so far, if it has any. Those of a message that has had no reply stay, since the
    /// model would otherwise answer without what the user asks about.
    pub(in crate::chat) fn without_images(&self, api: Api, history: &[Value]) -> Option<Self> {
        let last = history.len().checked_sub(1)?;
        let images_start = last + usize::from(read::author(history, last) != Author::User);
        let view = Self {
            images_start,
            ..self.clone()
        };
        let has_changed = view.messages(api, history) != self.messages(api, history);
        has_changed.then_some(Self {
            thinking_start: history.len(),
            ..view
        })
    }

    /// This view without the user's earlier files, if any of them came after the first `accepted` messages. A server has
    /// never taken such a file, which may be why it refuses every request.
    pub(in crate::chat) fn without_files(
        &self,
        history: &[Value],
        accepted: usize,
    ) -> Option<Self> {
        let files_start = read::exchange_start(history, history.len());
        let untried = history.get(accepted.max(self.files_start).max(self.start)..files_start)?;
        let has_file = untried
            .iter()
            .flat_map(read::parts)
            .any(|part| media::in_part(part).is_some());
        has_file.then(|| Self {
            files_start,
            thinking_start: history.len(),
            ..self.clone()
        })
    }

    /// Keeps the view from reaching past a history that has lost its end, and so over the messages that come next.
    pub(in crate::chat) fn limit_to(&mut self, len: usize) {
        for place in [
            &mut self.start,
            &mut self.results_start,
            &mut self.paged_end,
            &mut self.images_start,
            &mut self.files_start,
            &mut self.cut_messages_end,
            &mut self.thinking_start,
        ] {
            *place = len.min(*place);
        }
    }

    /// What this view shows and `shorter` leaves out, as lines of plain text.
    pub(in crate::chat) fn left_out_by(
        &self,
        shorter: &Self,
        api: Api,
        history: &[Value],
    ) -> Vec<String> {
        let lines = |index| {
            read::lines(
                &self.message(api, history, index),
                read::author(history, index),
            )
        };
        (self.start..shorter.start).flat_map(lines).collect()
    }
}

fn remove_thinking(api: Api, message: &mut Value) {
    let Some(Value::Array(blocks)) = message.get_mut("content").filter(|_| api == Api::Anthropic)
    else {
        return;
    };
    blocks.retain(|block| block["type"] != "thinking" && block["type"] != "redacted_thinking");
    if blocks.is_empty() {
        blocks.push(write::text_part(api, write::UNFINISHED));
    }
}
