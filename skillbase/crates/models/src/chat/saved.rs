//! All that a chat remembers, and the rules that keep it fit to send.

use std::collections::BTreeMap;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use skillbase::hosting::FormatVersion;
use skillbase::{Answer, Caller, PendingCall, PromptMessage};

use super::history::write::{SILENCE, UNFINISHED, model_text, user_text};
use super::history::{View, read};
use super::{OpenQuestion, Usage};
use crate::providers::{Api, Turn};

/// A [`Chat`](super::Chat) as it is stored, with any question that it waits on. It has no key and none of the
/// session's data.
///
/// Whoever can change the stored value decides what runs, so keep it out of the caller's reach.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SavedChat {
    version: FormatVersion<2>,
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
    // Version 1 has none of the fields below.
    #[serde(default)]
    pub(super) view: View,
    /// Whether the last reply ran out of context, so that the next request must be shorter.
    #[serde(default)]
    pub(super) is_context_full: bool,
    /// As the server last counted.
    #[serde(default)]
    pub(super) bytes_per_token: Option<f64>,
    /// How many of the messages came before the last reply, and so have been taken by a server.
    #[serde(default)]
    pub(super) accepted: usize,
    /// Why the open question was declined.
    #[serde(default)]
    pub(super) reason: Option<String>,
    /// The reply that ended the last exchange, if that has ended well.
    #[serde(default)]
    pub(super) final_text: Option<String>,
    /// How many final answers to the user's last message did not fit their type.
    #[serde(default)]
    pub(super) refused_answers: usize,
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
            view: View::default(),
            is_context_full: false,
            bytes_per_token: None,
            accepted: 0,
            reason: None,
            final_text: None,
            refused_answers: 0,
        }
    }

    /// Two tenants may each have a caller of one id, so the claims count too.
    pub(super) fn is_for(&self, caller: &Caller) -> bool {
        self.caller == caller.id() && self.claims == *caller.claims()
    }

    /// What the user and the model have said to each other, as [`Chat::history`](super::Chat::history) gives it.
    pub fn history(&self) -> Vec<PromptMessage> {
        read::dialogue(&self.messages)
    }

    pub(super) fn begin_exchange(&mut self, message: Value) {
        self.add_for_user(message);
        (self.turns, self.refused_answers, self.final_text) = (0, 0, None);
    }

    /// Adds a message on the user's side, which then waits for a reply.
    pub(super) fn add_for_user(&mut self, message: Value) {
        if let Some(shown) = self.unfinished.replace(String::new()) {
            self.drop_paused_calls();
            let text = format!("{shown}\n\n{UNFINISHED}");
            self.messages.push(model_text(self.api, text.trim_start()));
        }
        self.view.limit_to(self.messages.len());
        self.messages.push(message);
    }

    /// Adds a message that the application gives as already said.
    pub(super) fn add_earlier(&mut self, message: Value) {
        if message["role"] == "user" {
            return self.begin_exchange(message);
        }
        self.drop_paused_calls();
        if self.unfinished.take().is_none() {
            self.messages.push(user_text(self.api, SILENCE));
        }
        self.messages.push(message);
        self.final_text = None;
    }

    pub(super) fn has_shown_text(&self) -> bool {
        self.unfinished
            .as_ref()
            .is_some_and(|shown| !shown.is_empty())
    }

    /// Takes back a message that has had no reply, since it may be what the server refuses.
    pub(super) fn take_back_unanswered(&mut self) {
        if self.turns == 0 && !self.has_shown_text() {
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
        self.reason = None;
        given_up
    }

    /// The handles of the tasks that it waits for.
    pub(super) fn tasks(&self) -> impl Iterator<Item = &str> {
        self.turn
            .iter()
            .flat_map(|turn| &turn.steps)
            .filter_map(|step| step.task.as_deref())
    }

    /// The first call that waits, and its place in the turn.
    pub(super) fn pending(&self) -> Option<(usize, &PendingCall)> {
        let mut steps = self.turn.as_ref()?.steps.iter().enumerate();
        steps.find_map(|(index, step)| Some((index, step.pending.as_ref()?)))
    }

    pub(super) fn question(&self) -> Option<OpenQuestion> {
        let (index, pending) = self.pending().filter(|_| !self.has_expired_question())?;
        let mut questions = pending.questions().into_iter();
        let unanswered = questions.find(|question| !self.answers.contains_key(question.key()))?;
        let call_id = self.call_id(self.turn.as_ref()?.steps[index].call.id.as_deref(), index);
        Some(OpenQuestion::new(pending, call_id, unanswered))
    }

    pub(super) fn has_expired_question(&self) -> bool {
        let deadline = self
            .pending()
            .and_then(|(_, pending)| pending.questions().first()?.deadline());
        deadline.is_some_and(|deadline| deadline <= SystemTime::now())
    }

    /// Gemini's calls have no id, so one is made of the call's place.
    pub(super) fn call_id(&self, given: Option<&str>, index: usize) -> String {
        given.map_or_else(
            || format!("call-{}-{index}", self.messages.len()),
            Into::into,
        )
    }
}
