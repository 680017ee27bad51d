//! The answer that ends an exchange, as text or as a type.

use std::any::{TypeId, type_name};
use std::time::Duration;

use skillbase::hosting::{AnswerType, bare_tool_name};
use skillbase::{CallError, CallErrorKind, Parameter};

use super::Chat;
use crate::chat::history::write::{ANSWER_REFUSED, model_text, user_text};
use crate::chat::{ChatError, ChatErrorKind, Event};
use crate::providers::{Api, ModelTurn, ToolCall, output_format};

/// The tool that takes the answer, where the provider has no structured output for it.
pub(super) const ANSWER_TOOL: &str = "final_answer";
const DESCRIPTION: &str = "Gives your final answer, and ends your turn. Call it alone, once you have read all the results that you need.";

impl Chat {
    /// Reads the exchange to its end, and gives the model's answer. It gives `None` if a [question](Self::question) must be
    /// answered first. Call it again after that.
    ///
    /// A `String` is the model's last reply. Any other type is asked for by its schema, and the answer is checked and
    /// repaired as a tool's arguments are. If it does not fit, the model is told why and [asked again](Self::answer_retries).
    ///
    /// ```
    /// # mod skillbase { pub use ::skillbase::*; pub use ::skillbase_models::*; }
    /// use skillbase::chat::{Chat, ChatError};
    ///
    /// #[derive(serde::Deserialize, schemars::JsonSchema)]
    /// struct Triage {
    ///     /// How urgent the ticket is.
    ///     #[schemars(range(min = 1, max = 5))]
    ///     urgency: u8,
    /// }
    ///
    /// async fn triage(chat: &mut Chat, ticket: &str) -> Result<Option<Triage>, ChatError> {
    ///     chat.send(ticket);
    ///     chat.final_answer().await
    /// }
    /// ```
    ///
    /// # Errors
    ///
    /// As [`next`](Self::next) and [`expect`](Self::expect), and if the exchange has ended without an answer that fits.
    pub async fn final_answer<T: Parameter + 'static>(&mut self) -> Result<Option<T>, ChatError> {
        self.expect::<T>()?;
        while self.next().await?.is_some() {}
        if self.state.pending().is_some() {
            return Ok(None);
        }
        let missing = |why: String| ChatError::new(ChatErrorKind::NoFinalAnswer, why);
        let Some(text) = &self.state.final_text else {
            return Err(missing(
                "there is no answer, since no exchange has finished; send a message".into(),
            ));
        };
        let answer = match &self.expected {
            Some(expected) => expected.read(text, self.session.agent().argument_policy()),
            None if text.trim().is_empty() => Err("the model finished without a word".to_owned()),
            None => serde_json::from_value(text.as_str().into()).map_err(|error| error.to_string()),
        };
        answer.map(Some).map_err(missing)
    }

    /// Asks for a `T` as the [final answer](Self::final_answer) to the last message that was sent. Call this to read the
    /// exchange's events first. Otherwise `final_answer` does it. The type is not saved, so call this again after `restore`.
    ///
    /// Each answer comes as [`Event::Text`], in JSON. One that does not fit is followed by [`Event::Retry`].
    ///
    /// # Errors
    ///
    /// If `T` has a schema that no tool could have.
    pub fn expect<T: Parameter + 'static>(&mut self) -> Result<(), ChatError> {
        let is_text = TypeId::of::<T>() == TypeId::of::<String>();
        let expected = (!is_text)
            .then(|| AnswerType::of::<T>(ANSWER_TOOL, DESCRIPTION))
            .transpose();
        self.expected = expected.map_err(|error| {
            ChatError::setup(format!(
                "`{}` cannot be a final answer: {error}",
                type_name::<T>()
            ))
        })?;
        self.check_final_answer();
        Ok(())
    }

    /// Sends the model back to work, or ends the exchange with an error, if its answer is not of the expected type.
    pub(super) fn check_final_answer(&mut self) {
        let (Some(expected), Some(text)) = (&self.expected, &self.state.final_text) else {
            return;
        };
        let Err(faults) = expected.check(text, self.session.agent().argument_policy()) else {
            return;
        };
        self.state.final_text = None;
        if self.state.refused_answers >= self.settings.answer_retries {
            let tries = self.state.refused_answers + 1;
            let message = format!(
                "the model's answer did not fit its type, in {tries} of {tries} tries:{faults}"
            );
            return self.stop_with(Err(ChatError::new(ChatErrorKind::NoFinalAnswer, message)));
        }
        let has_format =
            self.abilities.takes_format && output_format(self.state.api, expected.tool()).is_some();
        let how = if has_format {
            "as JSON".to_owned()
        } else {
            format!("by calling `{ANSWER_TOOL}`")
        };
        let request = format!("{ANSWER_REFUSED}{faults}\nGive it again, {how}.");
        self.state.add_for_user(user_text(self.state.api, &request));
        self.state.refused_answers += 1;
        let message = format!("the model's answer did not fit its type:{faults}");
        self.unread.push_back(Ok(Event::Retry {
            wait: Duration::ZERO,
            error: ChatError::new(ChatErrorKind::NoFinalAnswer, message),
        }));
        self.is_active = true;
    }

    /// Refuses a final answer that came beside other calls, since the model wrote it without knowing how they would end.
    pub(super) fn refuse_early_answer(&self, call: &ToolCall) -> Option<CallError> {
        let message = "This answer was not taken. Read the results of your other calls, and then call this tool alone.";
        (self.expected.is_some() && is_answer(call))
            .then(|| CallError::new(CallErrorKind::InvalidArguments, message))
    }
}

fn is_answer(call: &ToolCall) -> bool {
    bare_tool_name(&call.name) == ANSWER_TOOL
}

/// Turns a reply that only calls the answer's tool into one that says the answer. Both are then checked alike, and the
/// history has no call that waits for a result. It gives the event that such a reply would have had.
pub(super) fn as_text(api: Api, reply: &mut ModelTurn) -> Option<Event> {
    if let [call] = &reply.calls[..]
        && is_answer(call)
        && !call.is_too_large()
        && !reply.is_last_call_cut
    {
        reply.text = call.arguments.clone();
        reply.messages = vec![model_text(api, &reply.text)];
        reply.calls.clear();
        return Some(Event::Text(reply.text.clone()));
    }
    None
}
