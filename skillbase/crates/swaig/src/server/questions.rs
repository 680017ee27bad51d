//! Questions on a phone call. The voice agent is told one at a time, and sends back the answer through a function of
//! our own, while the pending call travels encrypted in `global_data`.

use serde::Deserialize;
use serde_json::{Value, json};
use skillbase::{
    Answer, CallError, CallErrorKind, CallOptions, PendingCall, QuestionKind, Reply, Session,
    ToolInfo,
};

use super::Swaig;
use super::mount::Server;
use super::vocabulary::ANSWER_FUNCTION;

/// How much of a pending call's ID the model repeats, to show which question it answers.
const ID_CHARS: usize = 8;

/// The function's entry in the document, without its URL, if any of `tools` may need it.
pub(super) fn declaration(tools: &[ToolInfo], settings: &Swaig) -> Option<Value> {
    tools.iter().any(|tool| may_ask(tool, settings)).then(|| {
        json!({
            "function": ANSWER_FUNCTION,
            "description": "Sends the user's answer to a question that another function told you to ask. Never answer for the user.",
            "parameters": {
                "type": "object",
                "properties": {
                    "question_id": { "type": "string", "description": "The ID that came with the question." },
                    "answer": { "type": "string", "description": "What the user answered, as JSON in the form that came with the question." },
                    "declined": { "type": "boolean", "description": "True if the user will not answer." },
                },
                "required": ["question_id"],
            },
        })
    })
}

fn may_ask(tool: &ToolInfo, settings: &Swaig) -> bool {
    tool.may_ask() || tool.needs_approval() && settings.approves_by_voice
}

/// The questions of one request.
pub(super) struct Voice<'a> {
    pub(super) server: &'a Server,
    pub(super) session: &'a Session,
    pub(super) call_id: &'a str,
}

#[derive(Deserialize)]
struct Relayed {
    question_id: String,
    #[serde(default)]
    answer: Value,
    #[serde(default)]
    declined: Value,
}

impl Voice<'_> {
    fn binding(&self) -> Value {
        json!(["swaig", self.call_id])
    }

    /// What the model is to be told of a call that waits, and the state to carry if it can be asked.
    pub(super) fn ask(&self, error: &CallError, pending: &PendingCall) -> (String, Option<String>) {
        let refuse = |why: &str| (self.session.cannot_ask(pending, why).to_string(), None);
        let settings = &self.server.settings;
        let Some(question) = pending.questions().into_iter().next() else {
            return (error.to_string(), None);
        };
        let form = match question.kind() {
            QuestionKind::Approval if !settings.approves_by_voice => {
                return (error.to_string(), None);
            }
            QuestionKind::Approval => "`true` if they clearly agree, and `false` if not".to_owned(),
            QuestionKind::Form(schema) => format!("JSON that fits this schema: {schema}"),
            _ => {
                return refuse(
                    "it needs a page to be opened, which cannot be done on a phone call",
                );
            }
        };
        // A task's question comes through the tool that follows it.
        let task = pending
            .is_task()
            .then(|| self.server.agent.tool(pending.tool()))
            .flatten();
        if !task
            .as_ref()
            .or(error.tool())
            .is_some_and(|tool| may_ask(tool, settings))
        {
            tracing::error!(
                tool = pending.tool(),
                "a tool asked a question on a phone call, but does not say that it may; add `asks` to its `#[tool]`"
            );
            return refuse("it has a question that cannot be asked on this call");
        }
        let Ok(state) = self.server.state_key.seal(pending, &self.binding()) else {
            return refuse("its question could not be stored");
        };
        let problem = if error.waiting_call().is_none() {
            format!("{error}\n")
        } else {
            String::new()
        };
        let told = format!(
            "{problem}`{}` waits for the user. Ask them: {}\nThen call `{ANSWER_FUNCTION}` with `question_id` \"{}\", and with `answer` as {form}",
            pending.tool(),
            json!(question.message()),
            short_id(pending),
        );
        (told, Some(state))
    }

    /// Goes on with the call that the model has sent an answer for.
    pub(super) async fn answer(
        &self,
        state: Option<String>,
        arguments: &str,
        options: CallOptions,
    ) -> Result<Reply, CallError> {
        let invalid = |message: &str| CallError::new(CallErrorKind::InvalidArguments, message);
        let relayed: Relayed = serde_json::from_str(arguments)
            .map_err(|_| invalid("Send `question_id`, and `answer` or `declined`."))?;
        let pending = state.and_then(|state| self.server.state_key.open(&state, &self.binding()));
        let pending = pending.filter(|pending| short_id(pending) == relayed.question_id.trim());
        let open =
            pending.and_then(|pending| Some((pending.questions().into_iter().next()?, pending)));
        let (question, pending) = open.ok_or_else(|| {
            invalid("No question with that ID is open. Call the function that asked it again.")
        })?;
        let is_declined = match relayed
            .declined
            .to_string()
            .trim_matches(['"', ' '])
            .to_lowercase()
            .as_str()
        {
            "true" => true,
            "false" | "null" | "" => false,
            _ => return Err(invalid("Send `declined` as true or false.")),
        };
        let answer = match relayed.answer {
            _ if is_declined => Answer::Decline,
            Value::String(text) if !text.trim().is_empty() => Answer::Accept(as_json(text)),
            Value::String(_) | Value::Null => {
                return Err(invalid("Send the user's `answer`, or `declined` as true."));
            }
            other => Answer::Accept(other),
        };
        // Only a plain yes approves, where a form's client may leave it unsaid.
        if question.kind() == &QuestionKind::Approval
            && matches!(&answer, Answer::Accept(said) if !said.is_boolean())
        {
            return Err(invalid(
                "Send `answer` as `true` if the user clearly agrees, and as `false` if not.",
            ));
        }
        self.session
            .answer_with(&pending, options.answer(question.key(), answer))
            .await
    }
}

/// A bare number stays text, so that a code keeps its digits. Repair reads it as a number where one is wanted.
fn as_json(text: String) -> Value {
    match serde_json::from_str(&text) {
        Ok(Value::Number(_) | Value::Null) | Err(_) => text.into(),
        Ok(value) => value,
    }
}

fn short_id(pending: &PendingCall) -> &str {
    pending.id().get(..ID_CHARS).unwrap_or(pending.id())
}
