//! The requests that come during and after a call: a function to run, and the summary.

use axum::body::Bytes;
use http::StatusCode;
use http::request::Parts;
use serde_json::{Map, Value, json};

use super::document::{HANGUP_HOOK, IDENTITY, START_HOOK, SUMMARY, is_active, is_secure};
use super::request::{ACCESS_KEY, Body};
use super::service::Server;
use super::settings::Hook;
use super::token::Binding;
use super::{Event, address};
use crate::hosts::swaig::{HOST, action, dialect::function_name, reply_body};
use crate::hosts::web::{Refusal, run_hook};
use crate::{Access, CallOptions, Caller, HostRequest, Reply, SavedSession, Session, ToolError};

const NOT_ALLOWED: &str =
    "This function cannot be run: the call's security token is missing, expired or not for it.";

/// One request about a call.
pub(super) struct Exchange<'a> {
    pub(super) server: &'a Server,
    pub(super) request: &'a Parts,
    pub(super) bytes: &'a Bytes,
    pub(super) body: Body<'a>,
}

impl Exchange<'_> {
    fn call_id(&self) -> &str {
        self.body.call_ids().next().unwrap_or_default()
    }

    /// The caller that the URL's token names, if it is for this call, or for any, and for `purpose`.
    fn proven_caller(&self, purpose: &str) -> Option<Caller> {
        let (_, token) =
            address::query(self.request).find(|(name, _)| name == "__token" || name == "token")?;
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

    /// The conversation as `global_data` has it. An access level that is not under our seal is ignored.
    fn conversation(&self, mut caller: Caller) -> SavedSession {
        let (data, sealed) = self.body.state();
        let opened = sealed.and_then(|sealed| {
            self.server
                .sealer
                .open::<(String, Access)>(self.access_binding(), &sealed)
        });
        if let Some((_, access)) = opened.filter(|(id, _)| id == caller.id()) {
            caller = caller.with_access(access);
        }
        SavedSession::new(caller, data)
    }

    fn host_request(&self) -> HostRequest {
        let bytes = self.bytes.clone();
        HostRequest::new(HOST, move || {
            serde_json::from_slice(&bytes).unwrap_or_default()
        })
    }

    async fn run_hook(&self, hook: &Hook, session: &Session) -> Result<Reply, ToolError> {
        let (hook, event) = (
            hook.clone(),
            Event {
                call_id: self.call_id().to_owned(),
                session: session.clone(),
                request: self.host_request(),
            },
        );
        run_hook(async move { hook(event).await }).await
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
        let before = self.conversation(
            proven
                .or_else(|| self.proven_caller(IDENTITY))
                .unwrap_or_else(stranger),
        );
        let session = agent.restore(before.clone());
        if !is_proven
            && session
                .tool(name)
                .await
                .ok()
                .flatten()
                .is_none_or(|tool| is_secure(&tool))
        {
            return Ok(json!({ "response": NOT_ALLOWED }));
        }

        let outcome = match (name, &settings.on_start, &settings.on_hangup) {
            (START_HOOK, Some(hook), _) | (HANGUP_HOOK, _, Some(hook)) => self
                .run_hook(hook, &session)
                .await
                .map_err(|error| error.to_string()),
            _ => {
                let options = CallOptions::new().request(self.host_request());
                session
                    .call_with(name, self.body.arguments(), options)
                    .await
                    .map_err(|error| error.to_string())
            }
        };
        let mut body = reply_body(&outcome.unwrap_or_else(Reply::llm_output));
        let mut actions = self.state_changes(&before, &session).await;
        if !actions.is_empty() {
            // They go first, since an action after a transfer or a hang-up may never run.
            actions.extend(body["action"].as_array().into_iter().flatten().cloned());
            body["action"] = actions.into();
        }
        Ok(body)
    }

    /// The actions that carry changed skill data and a changed access level to the call's next request.
    async fn state_changes(&self, before: &SavedSession, session: &Session) -> Vec<Value> {
        let after = session.save();
        let changed = after
            .data()
            .iter()
            .filter(|(namespace, data)| before.data().get(*namespace) != Some(data));
        let mut data: Map<String, Value> = changed
            .map(|(namespace, data)| (namespace.clone(), data.clone()))
            .collect();
        let mut toggles = Vec::new();
        let (was, is) = (before.caller().access(), after.caller().access());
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
        if let Some(hook) = &self.server.settings.on_summary {
            let session = self.server.agent.restore(self.conversation(caller));
            self.run_hook(hook, &session)
                .await
                .map_err(|error| Refusal::new(StatusCode::INTERNAL_SERVER_ERROR, error))?;
        }
        Ok(json!({ "success": true }))
    }
}
