//! All that a chat remembers, and the rules that keep it fit to send.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use skillbase::hosting::FormatVersion;
use skillbase::{Answer, Caller, PendingCall};

use super::request::{model_message, user_message};
use super::{OpenQuestion, Usage};
use crate::providers::{Api, Turn};

/// What stands for the rest of a reply that never came. Many servers refuse two turns of the user in a row.
const UNFINISHED: &str = "[This reply was not finished.]";

/// A [`Chat`](super::Chat) as it is stored, with any question that it waits on. It has no key and none of the
/// session's data.
///
/// Whoever can change the stored value decides what runs, so keep it out of the caller's reach.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SavedChat {
    version: FormatVersion<1>,
    pub(super) api: Api,
    caller: String,
    claims: Map<String, Value>,
    pub(super) messages: Vec<Value>,
    /// The last reply, while its calls are not all done.
    pub(super) turn: Option<Turn>,
    /// The answers so far to a call that asks several questions.
    pub(super) answers: BTreeMap<String, Answer>,
    /// What has been shown of the reply that the messages wait for, if they wait for one.
    pub(super) unfinished: Option<String>,
    /// How many replies the user's last message has had.
    pub(super) turns: usize,
    pub(super) usage: Usage,
    /// Whether the model needs the tool that reads on. Most chats never do, and are spared its definition.
    #[serde(default)]
    pub(super) has_cut_result: bool,
}

impl SavedChat {
    pub(super) fn new(api: Api, caller: &Caller) -> Self {
        Self {
            version: FormatVersion,
            api,
            caller: caller.id().to_owned(),
            claims: caller.claims().clone(),
            messages: Vec::new(),
            turn: None,
            answers: BTreeMap::new(),
            unfinished: None,
            turns: 0,
            usage: Usage::default(),
            has_cut_result: false,
        }
    }

    /// Two tenants may each have a caller of one id, so the claims count too.
    pub(super) fn is_for(&self, caller: &Caller) -> bool {
        self.caller == caller.id() && self.claims == *caller.claims()
    }

    pub(super) fn begin_exchange(&mut self, message: &str) {
        if let Some(shown) = self.unfinished.replace(String::new()) {
            self.drop_paused_calls();
            let text = format!("{shown}\n\n{UNFINISHED}");
            self.messages
                .push(model_message(self.api, text.trim_start()));
        }
        self.messages.push(user_message(self.api, message));
        self.turns = 0;
    }

    /// Ends the exchange after a failed request. A message that has had no reply is taken back, since it may be what the
    /// server refuses.
    pub(super) fn give_up(&mut self) {
        if self.turns == 0 && self.unfinished.as_ref().is_none_or(String::is_empty) {
            self.messages.pop();
            self.unfinished = None;
        }
    }

    /// Anthropic takes a call of its own tools without a result only at the very end of a history.
    fn drop_paused_calls(&mut self) {
        let last = self
            .messages
            .last_mut()
            .and_then(|message| message.get_mut("content")?.as_array_mut());
        if let Some(blocks) = last {
            while blocks
                .pop_if(|block| block["type"] == "server_tool_use")
                .is_some()
            {}
            if blocks.is_empty() {
                self.messages.pop();
            }
        }
    }

    /// Moves the last reply into the messages, with its results as they stand. It gives the calls that still waited.
    pub(super) fn close_turn(&mut self) -> Vec<PendingCall> {
        let Some(mut turn) = self.turn.take() else {
            return Vec::new();
        };
        let given_up = turn.give_up_pending("the user went on without it.");
        let messages = turn.messages();
        self.unfinished = (!turn.is_final() || messages.is_empty()).then(String::new);
        self.messages.extend(messages);
        self.answers.clear();
        given_up
    }

    /// The first call that waits, and its place in the turn.
    pub(super) fn pending(&self) -> Option<(usize, &PendingCall)> {
        let mut steps = self.turn.as_ref()?.steps.iter().enumerate();
        steps.find_map(|(index, step)| Some((index, step.pending.as_ref()?)))
    }

    pub(super) fn question(&self) -> Option<OpenQuestion> {
        let (_, pending) = self.pending()?;
        let mut questions = pending.questions().into_iter();
        let unanswered = questions.find(|question| !self.answers.contains_key(question.key()))?;
        Some(OpenQuestion::new(pending, unanswered))
    }

    /// Gemini's calls have no id, so one is made of the call's place.
    pub(super) fn call_id(&self, given: Option<&str>, index: usize) -> String {
        given.map_or_else(
            || format!("call-{}-{index}", self.messages.len()),
            Into::into,
        )
    }
}
