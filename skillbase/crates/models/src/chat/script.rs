//! A model for tests, which says what it is told to.

use std::collections::VecDeque;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde_json::{Value, json};

use super::request::Request;
use super::usage::estimate;
use super::{ChatError, ChatErrorKind, Model};

/// The replies of a model that needs no server, in order. Clones share them, and more can be added at any time.
///
/// It counts a token for every four bytes, so budgets work with it too.
///
/// ```
/// # mod skillbase { pub use ::skillbase::*; pub use ::skillbase_models::*; }
/// use skillbase::Caller;
/// use skillbase::chat::{Chat, Script};
/// use skillbase::prelude::*;
///
/// /// Halves a number.
/// #[skill(name = "halver", undocumented_params)]
/// fn halve(number: f64) -> f64 {
///     number / 2.0
/// }
///
/// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let script = Script::new().call("halve", json!({ "number": 9 })).say("It is 4.5.");
/// let session = Agent::builder("maths").add_skill("halver").build().await?.session(Caller::new("u-1"));
/// let mut chat = Chat::new(session, script.model())?;
/// chat.send("What is half of 9?");
/// assert_eq!(chat.final_answer::<String>().await?.unwrap(), "It is 4.5.");
/// assert_eq!(script.last_message(), "4.5");
/// # Ok(()) }
/// ```
#[derive(Clone, Default)]
pub struct Script(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    replies: VecDeque<Result<Value, ChatError>>,
    requests: Vec<Value>,
}

impl Script {
    /// A script with no replies yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a reply of text. For a typed answer, give it JSON, as in `say(json!({ "refunded": true }))`.
    pub fn say(&self, text: impl fmt::Display) -> Self {
        self.add(Ok(
            json!({ "role": "assistant", "content": text.to_string() }),
        ))
    }

    /// Adds a reply that calls a tool. The arguments are JSON, or any text that a model might send in its place.
    pub fn call(&self, tool: &str, arguments: impl fmt::Display) -> Self {
        self.calls([(tool, arguments)])
    }

    /// Adds a reply that makes several calls.
    pub fn calls<'a>(&self, calls: impl IntoIterator<Item = (&'a str, impl fmt::Display)>) -> Self {
        let number = {
            let state = self.state();
            state.requests.len() + state.replies.len()
        };
        let calls = calls.into_iter().enumerate().map(|(index, (name, arguments))| {
            json!({ "id": format!("call-{number}-{index}"), "function": { "name": name, "arguments": arguments.to_string() } })
        });
        self.add(Ok(
            json!({ "role": "assistant", "content": null, "tool_calls": Value::from_iter(calls) }),
        ))
    }

    /// Adds a request that fails. After [`ContextFull`](ChatErrorKind::ContextFull), the chat sends a shorter one if it can.
    pub fn fail(&self, kind: ChatErrorKind, message: &str) -> Self {
        self.add(Err(ChatError::new(kind, message)))
    }

    /// The model that gives these replies. A request past the last one is an error.
    pub fn model(&self) -> Model {
        Model::scripted(self.clone())
    }

    /// The body of each request so far, in the form of OpenAI's Chat Completions: it has `messages`, with the system
    /// prompt first, and `tools`.
    pub fn requests(&self) -> Vec<Value> {
        self.state().requests.clone()
    }

    /// The content of the last message that it was sent, such as a tool's result. It is empty before any request.
    pub fn last_message(&self) -> String {
        let state = self.state();
        let last = state
            .requests
            .last()
            .and_then(|request| request["messages"].as_array()?.last());
        last.map_or_else(String::new, |message| match &message["content"] {
            Value::String(text) => text.clone(),
            parts => parts.to_string(),
        })
    }

    pub(super) fn reply(&self, request: &Request) -> Result<Value, ChatError> {
        let mut state = self.state();
        state
            .requests
            .push(serde_json::from_str(&request.body).unwrap_or_default());
        let number = state.requests.len();
        let message = state.replies.pop_front().unwrap_or_else(|| {
            Err(ChatError::setup(format!(
                "the script has no reply for request {number}; add one with `say` or `call`"
            )))
        })?;
        let usage = json!({ "prompt_tokens": estimate(request.size), "completion_tokens": estimate(message.to_string().len()) });
        Ok(json!({ "choices": [{ "message": message, "finish_reason": "stop" }], "usage": usage }))
    }

    fn add(&self, reply: Result<Value, ChatError>) -> Self {
        self.state().replies.push_back(reply);
        self.clone()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for Script {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Script")
            .field("replies_left", &self.state().replies.len())
            .finish_non_exhaustive()
    }
}
