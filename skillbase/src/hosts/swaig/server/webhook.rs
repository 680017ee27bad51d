//! The requests that come during and after a call: a function to run, and the summary.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Bytes;
use http::StatusCode;
use http::request::Parts;
use serde_json::{Map, Value, json};

use super::callers_words::keep_as_text;
use super::document::{HANGUP_HOOK, IDENTITY, START_HOOK, SUMMARY, is_active, is_secure};
use super::mount::Server;
use super::questions::Voice;
use super::repeats::{Answered, Attempt, Running};
use super::request::{ACCESS_KEY, Body, QUESTION_KEY};
use super::settings::Hook;
use super::step_rules::items;
use super::token::Binding;
use super::vocabulary::ANSWER_FUNCTION;
use super::{Event, address};
use crate::catalog::CALL_TOOL;
use crate::hosts::http::{Refusal, run_hook};
use crate::hosts::swaig::{HOST, action, dialect::function_name, reply_body};
use crate::text::echo;
use crate::{
    Access, CallErrorKind, CallOptions, Caller, HostRequest, Reply, SavedSession, Session,
};

const NOT_ALLOWED: &str =
    "This function cannot be run: the call's security token is missing, expired or not for it.";

/// One request about a call.
pub(super) struct Exchange<'a> {
    pub(super) server: &'a Arc<Server>,
    pub(super) request: &'a Parts,
    pub(super) bytes: &'a Bytes,
    pub(super) body: Body<'a>,
    pub(super) running: Option<Running>,
}

/// What a function's reply leaves unfinished.
#[derive(Default)]
struct LeftOpen {
    /// The state of a call that waits for an answer.
    question: Option<String>,
    /// Whether the tool was given up, and may be running still.
    is_running: bool,
}

impl Exchange<'_> {
    fn call_id(&self) -> &str {
        self.body.call_ids().next().unwrap_or_default()
    }

    fn token(&self) -> Option<Cow<'_, str>> {
        let found =
            address::query(self.request).find(|(name, _)| name == "__token" || name == "token");
        found.map(|(_, token)| token)
    }

    /// The caller that the URL's token names, if it is for this call, or for any, and for `purpose`.
    fn proven_caller(&self, purpose: &str) -> Option<Caller> {
        let token = self.token()?;
        self.body.call_ids().chain([""]).find_map(|call_id| {
            self.server
                .sealer
                .open(Binding { call_id, purpose }, &token)
        })
    }

    fn access_binding(&self) -> Binding<'_> {
        Binding {
            call_id: self.call_id(),
            purpose: ACCESS_KEY,
        }
    }

    /// The session as `global_data` has it. An access level that is not under our seal is ignored.
    fn session(&self, caller: Caller) -> Session {
        let (data, sealed) = self.body.state();
        let opened = sealed.and_then(|sealed| {
            self.server
                .sealer
                .open::<(String, Access)>(self.access_binding(), &sealed)
        });
        let raised_to = opened
            .filter(|(id, _)| id == caller.id())
            .map(|(_, access)| access);
        self.server.agent.carried_session(
            SavedSession::new(caller, data),
            raised_to,
            self.call_id(),
        )
    }

    fn options(&self) -> CallOptions {
        let mut options = CallOptions::new()
            .request(self.host_request())
            .shutdown(&self.server.shutdown);
        options.conversation = Some(self.call_id().into());
        if let Some(running) = &self.running {
            running.attach_to(&mut options);
        }
        options
    }

    fn host_request(&self) -> HostRequest {
        let bytes = self.bytes.clone();
        HostRequest::new(HOST, move || {
            serde_json::from_slice(&bytes).unwrap_or_default()
        })
    }

    /// The error is what the reply is to say.
    async fn run_hook(
        &self,
        name: &'static str,
        hook: &Hook,
        session: &Session,
    ) -> Result<Reply, String> {
        let event = Event {
            call_id: self.call_id().to_owned(),
            session: session.clone(),
            request: self.host_request(),
        };
        let hook = hook.clone();
        run_hook(&self.server.agent, name, self.options(), move || {
            hook(event)
        })
        .await
        .map_err(|limit| limit.to_string())?
        .map_err(|error| error.for_sender_of(|| String::from_utf8_lossy(self.bytes).into_owned()))
    }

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
        let session = self.session(caller.unwrap_or_else(stranger));
        if !is_proven && let Some(refusal) = self.refusal_without_token(name, &session).await {
            return Ok(json!({ "response": refusal }));
        }
        Ok(match self.time_limit_if_destructive(name, &session).await {
            Some(time_limit) => Box::pin(self.run_once(name, session, time_limit)).await,
            None => self.run(name, &session).await.body,
        })
    }

    /// An answer to a question, and `call_tool`, may each run a destructive tool.
    async fn time_limit_if_destructive(&self, name: &str, session: &Session) -> Option<Duration> {
        let usual = self.server.agent.pipeline().settings.timeout;
        let time_limit = match name {
            ANSWER_FUNCTION | CALL_TOOL => usual,
            _ => session
                .tool(name)
                .await
                .ok()?
                .filter(|tool| tool.is_destructive())?
                .timeout()
                .unwrap_or(usual),
        };
        // Requests that name no phone call may be anyone's.
        (!self.call_id().is_empty()).then_some(time_limit)
    }

    /// Runs a function in a task that outlasts this request, unless the request is a repeat.
    async fn run_once(&self, name: &str, session: Session, time_limit: Duration) -> Value {
        let same = json!([self.call_id(), name, self.body.arguments()]);
        let attempt = Attempt::new(
            &self.server.runs,
            &self.server.agent,
            &session.caller(),
            &same,
            time_limit,
        );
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
            exchange.run(&name, &session).await
        };
        attempt.reply(run).await
    }

    async fn run(&self, name: &str, session: &Session) -> Answered {
        let settings = &self.server.settings;
        let _guard = session.guard_against_drop();
        let was = session.access();
        let mut left = LeftOpen::default();
        let outcome = match (name, &settings.on_start, &settings.on_hangup) {
            (START_HOOK, Some(hook), _) => Box::pin(self.run_hook("on_start", hook, session)).await,
            (HANGUP_HOOK, _, Some(hook)) => {
                if !settings.expects_summary() {
                    session.end_carried(self.call_id());
                }
                Box::pin(self.run_hook("on_hangup", hook, session)).await
            }
            _ => self.run_function(name, session, &mut left).await,
        };
        let mut body = reply_body(&outcome.unwrap_or_else(Reply::llm_output));
        let configured = || {
            json!([
                settings.document.of_ai("global_data"),
                self.server.agent.catalog().at(Access::Admin).global_data()
            ])
        };
        keep_as_text(&mut body, || self.heard(session), configured);
        let mut actions = self.state_changes(was, session).await;
        actions.extend(left.question.map(|state| {
            action::update_global_data(json!({ QUESTION_KEY: state }))
                .payload()
                .clone()
        }));
        if !actions.is_empty() {
            // They go first, since an action after a transfer or a hang-up may never run.
            actions.extend(body["action"].as_array().into_iter().flatten().cloned());
            body["action"] = actions.into();
        }
        Answered {
            body,
            was_interrupted: left.is_running,
        }
    }

    /// All that the caller may have put into this request. Skill data and the transcript hold what they said earlier.
    fn heard(&self, session: &Session) -> Value {
        let request = self.host_request();
        let (request, arguments) = (request.json(), self.body.arguments());
        // Arguments that are not JSON may be repaired, and then any of their text may reach the tool.
        let arguments = serde_json::from_str(&arguments).unwrap_or_else(|_| Value::from(arguments));
        let said = items(&request["call_log"])
            .iter()
            .filter(|turn| turn["role"] == "user");
        let carried = [
            "global_data",
            "meta_data",
            "caller_id_name",
            "caller_id_num",
            "SWMLVars",
            "SWMLCall",
        ];
        json!([
            arguments,
            session.caller(),
            Vec::from_iter(said),
            carried.map(|key| &request[key])
        ])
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
            _ => Some(NOT_ALLOWED.into()),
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
        let (told, state) = Box::pin(voice.ask(&error, pending)).await;
        left.question = state;
        Err(told)
    }

    /// The actions that carry changed skill data and a changed access level to the call's next request.
    async fn state_changes(&self, was: Access, session: &Session) -> Vec<Value> {
        let Some(after) = session.carry_away() else {
            return Vec::new();
        };
        let (before, _) = self.body.state();
        let changed = after
            .data()
            .iter()
            .filter(|(namespace, data)| before.get(*namespace) != Some(data));
        let mut data: Map<String, Value> = changed
            .map(|(namespace, data)| (namespace.clone(), data.clone()))
            .collect();
        let mut toggles = Vec::new();
        let is = after.caller().access();
        if was != is {
            data.insert(
                ACCESS_KEY.into(),
                self.server
                    .sealer
                    .seal(self.access_binding(), &(after.caller().id(), is))
                    .into(),
            );
            let tools = session
                .catalog()
                .await
                .map(|catalog| catalog.at(Access::Admin).tools(HOST))
                .unwrap_or_default();
            let switched = tools
                .iter()
                .filter(|tool| is_active(tool, was) != is_active(tool, is));
            toggles.extend(switched.map(|tool| (function_name(tool), is_active(tool, is))));
        }
        let actions = [
            (!data.is_empty()).then(|| action::update_global_data(data.into())),
            (!toggles.is_empty()).then(|| action::toggle_functions(toggles)),
        ];
        actions
            .into_iter()
            .flatten()
            .map(|action| action.payload().clone())
            .collect()
    }

    pub(super) async fn summary(&self) -> Result<Value, Refusal> {
        let caller = self.proven_caller(SUMMARY).ok_or_else(|| {
            Refusal::new(
                StatusCode::FORBIDDEN,
                "The token is missing, expired or not for this call",
            )
        })?;
        let session = self.session(caller);
        let failed = |error| Refusal::new(StatusCode::INTERNAL_SERVER_ERROR, error);
        if self.body.action == "fetch_conversation" {
            session.carry_away();
            let stored = match &self.server.settings.on_fetch_conversation {
                Some(hook) => self
                    .run_hook("on_fetch_conversation", hook, &session)
                    .await
                    .map_err(failed)?,
                None => Reply::new(),
            };
            return Ok(match stored.as_llm_output() {
                None | Some("") => json!({ "success": true }),
                Some(summary) => json!({ "conversation_summary": summary }),
            });
        }
        // The call is over, and this reply carries nothing.
        session.end_carried(self.call_id());
        session.carry_away();
        if let Some(hook) = &self.server.settings.on_summary {
            self.run_hook("on_summary", hook, &session)
                .await
                .map_err(failed)?;
        }
        Ok(json!({ "success": true }))
    }
}
