//! One request about a call: whose it is, and the state that it carries in and out.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Bytes;
use http::request::Parts;
use serde_json::{Map, Value, json};
use skillbase::hosting::CarriedSession;
use skillbase::{
    Access, Action, CallOptions, Caller, Catalog, HostRequest, Reply, SavedSession, Session,
};

use super::document::is_active;
use super::mount::Server;
use super::repeats::Running;
use super::request::{ACCESS_KEY, Body};
use super::settings::Hook;
use super::step_rules::items;
use super::step_tools::MAY_OPEN;
use super::token::Binding;
use super::{Event, address};
use crate::dialect::function_name;
use crate::{HOST, action};

/// A caller hears silence while a function runs.
const LONGEST_TASK_WAIT: Duration = Duration::from_secs(5);

pub(super) struct Exchange<'a> {
    pub(super) server: &'a Arc<Server>,
    pub(super) request: &'a Parts,
    pub(super) bytes: &'a Bytes,
    pub(super) body: Body<'a>,
    pub(super) running: Option<Running>,
}

impl Exchange<'_> {
    pub(super) fn call_id(&self) -> &str {
        self.body.call_ids().next().unwrap_or_default()
    }

    pub(super) fn token(&self) -> Option<Cow<'_, str>> {
        let found =
            address::query(self.request).find(|(name, _)| name == "__token" || name == "token");
        found.map(|(_, token)| token)
    }

    /// The caller that the URL's token names, if it is for this call, or for any, and for `purpose`.
    pub(super) fn proven_caller(&self, purpose: &str) -> Option<Caller> {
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
    pub(super) fn session(&self, caller: Caller) -> CarriedSession {
        let (data, sealed) = self.body.state();
        let opened = sealed.and_then(|sealed| {
            self.server
                .sealer
                .open::<(String, Access)>(self.access_binding(), &sealed)
        });
        let raised_to = opened
            .filter(|(id, _)| id == caller.id())
            .map(|(_, access)| access);
        CarriedSession::open(
            &self.server.agent,
            SavedSession::new(caller, data),
            raised_to,
            self.call_id(),
        )
    }

    pub(super) fn options(&self) -> CallOptions {
        let options = CallOptions::new()
            .request(self.host_request())
            .shutdown(self.server.shutdown.clone())
            .conversation(self.call_id())
            .task_wait(self.server.agent.task_wait().min(LONGEST_TASK_WAIT))
            .sends_questions(self.server.state_key.lifetime());
        match &self.running {
            Some(running) => running.attach_to(options),
            None => options,
        }
    }

    fn host_request(&self) -> HostRequest {
        let bytes = self.bytes.clone();
        HostRequest::new(HOST, move || {
            serde_json::from_slice(&bytes).unwrap_or_default()
        })
    }

    /// The error is what the reply is to say.
    pub(super) async fn run_hook(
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
        let sent = || String::from_utf8_lossy(self.bytes).into_owned();
        let outcome = self
            .server
            .agent
            .run_hook(name, self.options(), move || hook(event), sent)
            .await;
        outcome.map_err(|error| error.to_string())
    }

    /// All that the caller may have put into this request. Skill data and the transcript hold what they said earlier.
    pub(super) fn heard(&self, session: &Session) -> Value {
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

    /// What the reply must carry for the call's next request, and for its model, if the session has changed.
    pub(super) async fn state_changes(
        &self,
        was: Access,
        carried: &CarriedSession,
    ) -> StateChanges {
        let mut changes = StateChanges::default();
        let Some(after) = carried.take_changes() else {
            return changes;
        };
        let (before, _) = self.body.state();
        let changed = after
            .data()
            .iter()
            .filter(|(namespace, data)| before.get(*namespace) != Some(data));
        let mut data: Map<String, Value> = changed
            .map(|(namespace, data)| (namespace.clone(), data.clone()))
            .collect();

        let is = after.caller().access();
        if was != is {
            let sealed = self
                .server
                .sealer
                .seal(self.access_binding(), &(after.caller().id(), is));
            data.insert(ACCESS_KEY.into(), sealed.into());
            if let Ok(catalog) = carried.session().catalog().await {
                // What a skill was configured with must not replace what the call has under the same key.
                let request = self.host_request();
                let is_absent = |key: &String| request.json()["global_data"].get(key).is_none();
                let known = catalog.at(was).global_data();
                for (key, value) in catalog.global_data() {
                    if !known.contains_key(&key) && is_absent(&key) {
                        data.entry(key).or_insert(value);
                    }
                }
                let may_open = address::query(self.request).find(|(name, _)| name == MAY_OPEN);
                changes.actions.extend(toggles(
                    &catalog,
                    was,
                    may_open.as_ref().map(|(_, tools)| &**tools),
                ));
                changes.instructions = catalog.instructions_above(was);
            }
        }
        if !data.is_empty() {
            changes
                .actions
                .insert(0, action::update_global_data(data.into()));
        }
        changes
    }
}

#[derive(Default)]
pub(super) struct StateChanges {
    pub(super) actions: Vec<Action>,
    /// The instructions of the skills that a higher access level has opened.
    pub(super) instructions: Option<String>,
}

/// Switches the tools of the level `was` for those of the level of `catalog`, but switches on none that `may_open` lacks.
fn toggles(catalog: &Catalog, was: Access, may_open: Option<&str>) -> Option<Action> {
    let (is, tools) = (catalog.access(), catalog.at(Access::Admin).tools(HOST));
    let switched = tools
        .iter()
        .filter(|tool| is_active(tool, was) != is_active(tool, is));
    let toggles: Vec<_> = switched
        .map(|tool| (function_name(tool), is_active(tool, is)))
        .filter(|(name, is_on)| {
            !is_on || may_open.is_none_or(|tools| tools.split(',').any(|tool| tool == name))
        })
        .collect();
    (!toggles.is_empty()).then(|| action::toggle_functions(toggles))
}
