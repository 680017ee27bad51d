//! The request to run a function.

use http::StatusCode;
use serde_json::{Value, json};
use skillbase::hosting::http::Refusal;
use skillbase::hosting::text::echo;
use skillbase::hosting::{CarriedSession, Target};
use skillbase::{Access, CallErrorKind, Caller, Reply, Session, ToolInfo};

use super::callers_words::keep_as_text;
use super::document::{HANGUP_HOOK, IDENTITY, START_HOOK, is_secure};
use super::exchange::Exchange;
use super::questions::Voice;
use super::repeats::{Answered, Attempt};
use super::request::{Body, QUESTION_KEY};
use super::step_rules::{items, wrong_moves};
use super::vocabulary::ANSWER_FUNCTION;
use crate::{action, reply_body};

const NOT_ALLOWED: &str =
    "This function cannot be run: the call's security token is missing, expired or not for it.";

/// What a function's reply leaves unfinished.
#[derive(Default)]
struct LeftOpen {
    /// The state of a call that waits for an answer.
    question: Option<String>,
    /// Whether the tool was given up, and may be running still.
    is_running: bool,
}

impl Exchange<'_> {
    /// A failure of the function is a 200 too, with words that the model can act on.
    pub(super) async fn function(&self) -> Result<Value, Refusal> {
        let is_name = |name: &&str| {
            !name.is_empty()
                && name
                    .bytes()
                    .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        };
        let name = self.body.function.as_str().filter(is_name);
        let name =
            name.ok_or_else(|| Refusal::new(StatusCode::BAD_REQUEST, "Missing function name"))?;

        let (agent, settings) = (&self.server.agent, &self.server.settings);
        let proven = self.proven_caller(name);
        let is_proven = proven.is_some();
        // Where the application decides who is who, someone unknown is no more than a guest.
        let stranger = || {
            Caller::default().with_access(if settings.identify.is_some() {
                Access::Guest
            } else {
                agent.default_access()
            })
        };
        let caller = proven.or_else(|| self.proven_caller(IDENTITY));
        let carried = self.session(caller.unwrap_or_else(stranger));
        let session = carried.session();
        if !is_proven && let Some(refusal) = self.refusal_without_token(name, session).await {
            return Ok(json!({ "response": refusal }));
        }
        // Requests that name no phone call may be anyone's.
        if self.call_id().is_empty() {
            return Ok(self.run(name, &carried).await.body);
        }
        let arguments = self.body.arguments();
        let tool = session
            .resolve(&Target::Tool(name.into()), &arguments, &self.options())
            .await
            .ok();
        let attempt = || {
            let time_limit = tool
                .as_ref()
                .and_then(ToolInfo::timeout)
                .unwrap_or(agent.timeout());
            Attempt::new(
                agent,
                &session.caller(),
                &json!([self.call_id(), name, arguments]),
                time_limit,
            )
        };
        // An answer to a question may run any tool.
        if name == ANSWER_FUNCTION
            || tool
                .as_ref()
                .is_some_and(|tool| tool.is_destructive() || tool.needs_approval())
        {
            return Ok(Box::pin(self.run_once(attempt(), name, carried)).await);
        }
        let run = async { self.run(name, &carried).await.body };
        Ok(match &tool {
            Some(tool) if !tool.is_read_only() && !tool.is_idempotent() => {
                Box::pin(attempt().reply_unless_dropped(run)).await
            }
            _ => run.await,
        })
    }

    /// Runs a function in a task that outlasts this request, unless the request is a repeat.
    async fn run_once(&self, attempt: Attempt, name: &str, carried: CarriedSession) -> Value {
        let (server, request, bytes) = (
            self.server.clone(),
            self.request.clone(),
            self.bytes.clone(),
        );
        let name = name.to_owned();
        let run = move |running| async move {
            let exchange = Exchange {
                server: &server,
                request: &request,
                bytes: &bytes,
                body: Body::parse(&bytes).unwrap_or_default(),
                running: Some(running),
            };
            exchange.run(&name, &carried).await
        };
        attempt.reply(run).await
    }

    async fn run(&self, name: &str, carried: &CarriedSession) -> Answered {
        let settings = &self.server.settings;
        let session = carried.session();
        let was = session.access();
        let mut left = LeftOpen::default();
        let outcome = match (name, &settings.on_start, &settings.on_hangup) {
            (START_HOOK, Some(hook), _) => Box::pin(self.run_hook("on_start", hook, session)).await,
            (HANGUP_HOOK, _, Some(hook)) => {
                if !settings.expects_summary() {
                    carried.end();
                }
                Box::pin(self.run_hook("on_hangup", hook, session)).await
            }
            _ => self.run_function(name, session, &mut left).await,
        };
        let mut body = reply_body(&outcome.unwrap_or_else(Reply::llm_output));
        let changes = self.state_changes(was, carried).await;
        if let Some(instructions) = changes.instructions {
            add_to_prompt(&mut body["response"], instructions);
        }
        let configured = || {
            json!([
                settings.document.of_ai("global_data"),
                self.server.agent.catalog().at(Access::Admin).global_data()
            ])
        };
        keep_as_text(&mut body, || self.heard(session), configured);
        self.warn_of_wrong_moves(name, items(&body["action"]));
        let question = left
            .question
            .map(|state| action::update_global_data(json!({ QUESTION_KEY: state })));
        let actions = changes.actions.iter().chain(&question);
        let mut actions: Vec<Value> = actions.map(|action| action.payload().clone()).collect();
        if !actions.is_empty() {
            // Our own actions go first, since an action after a transfer or a hang-up may never run.
            actions.extend(body["action"].as_array().into_iter().flatten().cloned());
            body["action"] = actions.into();
        }
        Answered {
            body,
            was_interrupted: left.is_running,
        }
    }

    /// With `per_call`, the call may have contexts of its own, which the server does not keep.
    fn warn_of_wrong_moves(&self, name: &str, actions: &[Value]) {
        let settings = &self.server.settings;
        let is_move = |action: &Value| {
            action["change_step"].is_string() || action["change_context"].is_string()
        };
        if settings.per_call.is_none() && actions.iter().any(is_move) {
            let place = format!("the reply of `{name}`");
            for problem in wrong_moves(&place, actions, &settings.document.all_contexts()) {
                tracing::warn!("{problem}");
            }
        }
    }

    /// What to answer a request that has no token for its function, unless that needs none.
    async fn refusal_without_token(&self, name: &str, session: &Session) -> Option<String> {
        let is_ours = [START_HOOK, HANGUP_HOOK, ANSWER_FUNCTION].contains(&name);
        // With a token that has expired, the caller is unknown, and so are the tools that were added for them.
        let may_be_added = self.server.agent.plans_sessions()
            && self.token().is_some()
            && self.proven_caller(IDENTITY).is_none();
        match session.tool(name).await {
            Ok(Some(tool)) if !is_secure(&tool) => None,
            Ok(None) if !is_ours && !may_be_added => {
                Some(format!("Function '{}' not found.", echo(name)))
            }
            _ => {
                let why = match self.token() {
                    None => "its URL has no token",
                    Some(_) => {
                        "its token has expired, is for another call or function, or was signed with another SIGNALWIRE_SWAIG_SECRET"
                    }
                };
                tracing::warn!(function = %echo(name), call_id = %echo(self.call_id()), "a function was refused, because {why}");
                Some(NOT_ALLOWED.into())
            }
        }
    }

    /// Calls a tool, or goes on with the one whose question is answered. The error is what the reply is to say.
    async fn run_function(
        &self,
        name: &str,
        session: &Session,
        left: &mut LeftOpen,
    ) -> Result<Reply, String> {
        let voice = Voice {
            server: self.server,
            session,
            call_id: self.call_id(),
        };
        let outcome = match name {
            ANSWER_FUNCTION => {
                Box::pin(voice.answer(
                    self.body.question_state(),
                    &self.body.arguments(),
                    self.options(),
                ))
                .await
            }
            _ => {
                session
                    .call_with(name, self.body.arguments(), self.options())
                    .await
            }
        };
        let error = match outcome {
            Ok(reply) if reply.task().is_some() => {
                return Ok(Reply::llm_output(format!(
                    "{} Never say the handle aloud.",
                    reply.text()
                )));
            }
            Ok(reply) => return Ok(reply),
            Err(error) => error,
        };
        left.is_running = matches!(
            error.kind(),
            CallErrorKind::TimedOut | CallErrorKind::Cancelled
        );
        let Some(pending) = error.pending() else {
            return Err(error.to_string());
        };
        let (told, state) = voice.ask(&error, pending);
        left.question = state;
        Err(told)
    }
}

/// SignalWire gives the model a `tool_prompt` as a system message. The tool's own comes last, since it says what to do next.
fn add_to_prompt(response: &mut Value, mut instructions: String) {
    if !response.is_object() {
        *response = json!({ "tool_result": response.as_str().unwrap_or_default() });
    }
    if let Some(own) = response["tool_prompt"].as_str() {
        instructions.extend(["\n\n", own]);
    }
    response["tool_prompt"] = instructions.into();
}
