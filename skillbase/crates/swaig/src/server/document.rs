//! The SWML document of one call.

use serde_json::{Value, json};
use skillbase::{Access, Caller, Catalog, DialectError, Prompt, Section, ToolInfo};

use super::call_settings::{CallSettings, overlay};
use super::mount::Server;
use super::steps::Context;
use super::token::Binding;
use super::vocabulary::ANSWER_FUNCTION;
use super::{questions, step_tools};
use crate::dialect::function_name;
use crate::{HOST, definition};

pub(super) const START_HOOK: &str = "startup_hook";
pub(super) const HANGUP_HOOK: &str = "hangup_hook";
pub(super) const SUMMARY: &str = "skillbase:summary";
/// The purpose of a token that says who the caller is and allows nothing.
pub(super) const IDENTITY: &str = "skillbase:identity";

/// Makes the URLs of one call.
pub(super) struct Links<'a> {
    pub(super) server: &'a Server,
    pub(super) base: String,
    /// The ID is empty for functions that are lent to another document, outside any call.
    pub(super) call_id: &'a str,
    pub(super) caller: Caller,
}

pub(super) fn is_secure(tool: &ToolInfo) -> bool {
    tool.meta(HOST)
        .is_none_or(|fields| fields["secure"] != false)
}

/// Whether a tool is switched on for a caller of an access level.
pub(super) fn is_active(tool: &ToolInfo, access: Access) -> bool {
    tool.access() <= access
        && tool
            .meta(HOST)
            .is_none_or(|fields| fields["active"] != false)
}

impl Links<'_> {
    fn url(&self, route: &str, purpose: Option<&str>) -> String {
        let login = self.server.login.as_ref().map_or("", |login| &login.in_url);
        let token = purpose.map(|purpose| {
            self.server.sealer.seal(
                Binding {
                    call_id: self.call_id,
                    purpose,
                },
                &self.caller,
            )
        });
        let query = token
            .map(|token| format!("?__token={token}"))
            .unwrap_or_default();
        format!(
            "{}/{route}/{query}",
            self.base.replacen("://", &format!("://{login}"), 1)
        )
    }

    /// The URL of functions that need no token. It names the caller only if there is something to say of them.
    fn default_url(&self) -> String {
        let is_anonymous =
            self.caller.claims().is_empty() && self.server.settings.identify.is_none();
        self.url("swaig", (!is_anonymous).then_some(IDENTITY))
    }

    /// Every function, with those above the caller's access level switched off until it rises.
    pub(super) fn functions(&self, catalog: &Catalog) -> Result<Vec<Value>, DialectError> {
        let tools = catalog.at(Access::Admin).tools(HOST);
        let mut functions = DialectError::collect(&tools, |tool| {
            let mut entry = definition(tool)?;
            if tool.access() > catalog.access() {
                entry["active"] = false.into();
            }
            if let Some(file) = entry["wait_file"]
                .as_str()
                .filter(|file| !file.contains(':') && !file.starts_with("//"))
            {
                entry["wait_file"] =
                    format!("{}/{}", self.base, file.trim_start_matches('/')).into();
            }
            if entry.get("web_hook_url").is_none()
                && entry.get("data_map").is_none()
                && is_secure(tool)
            {
                entry["web_hook_url"] = self.url("swaig", Some(&function_name(tool))).into();
            }
            Ok(entry)
        })?;
        // A tool that is not disclosed yet may ask too.
        let everything = catalog.at(Access::Admin);
        let reachable: Vec<ToolInfo> = everything
            .skills()
            .flat_map(|one| everything.tools_of(one))
            .filter(|tool| tool.is_for(HOST))
            .collect();
        if let Some(mut entry) = questions::declaration(&reachable, &self.server.settings) {
            entry["web_hook_url"] = self.url("swaig", Some(ANSWER_FUNCTION)).into();
            functions.push(entry);
        }
        Ok(functions)
    }

    /// A function can switch another on, or share metadata with it, only if both have one `meta_data_token`.
    /// Left unset, that is made from each function's URL, and ours all differ.
    fn share_metadata(&self, functions: &mut [Value]) {
        if functions.len() < 2 {
            return;
        }
        for entry in functions
            .iter_mut()
            .filter(|entry| entry.get("meta_data_token").is_none())
        {
            entry["meta_data_token"] = format!("skillbase-{}", self.server.agent.name()).into();
        }
    }

    /// The functions for another document to include, where there is no default URL to fall back on.
    pub(super) fn signatures(&self, catalog: &Catalog) -> Result<Value, DialectError> {
        let mut functions = self.functions(catalog)?;
        for entry in functions
            .iter_mut()
            .filter(|entry| entry.get("web_hook_url").is_none() && entry.get("data_map").is_none())
        {
            entry["web_hook_url"] = self.default_url().into();
        }
        self.share_metadata(&mut functions);
        Ok(functions.into())
    }

    pub(super) fn document(
        &self,
        catalog: &Catalog,
        chosen: &CallSettings,
    ) -> Result<Value, DialectError> {
        let settings = &self.server.settings;
        let mut functions = self.functions(catalog)?;
        for (name, hook, description) in [
            (START_HOOK, &settings.on_start, "The call has begun."),
            (HANGUP_HOOK, &settings.on_hangup, "The call has ended."),
        ] {
            let entry = || json!({ "function": name, "description": description, "web_hook_url": self.url("swaig", Some(name)) });
            functions.extend(hook.as_ref().map(|_| entry()));
        }
        self.share_metadata(&mut functions);
        let mut own_prompt = catalog.prompt();
        own_prompt.sections.extend(chosen.sections.iter().cloned());
        let mut ai =
            json!({ "prompt": prompt(own_prompt, self.server.agent.name()), "params": {} });
        if !chosen.contexts.is_empty() {
            ai["prompt"]["contexts"] = Context::by_name(&chosen.contexts).into();
        }
        if settings.on_hangup.is_some() {
            // Without it, the hook is sent no transcript.
            ai["params"]["swaig_post_conversation"] = true.into();
        }
        if settings.expects_summary() || chosen.ai.contains_key("post_prompt") {
            ai["post_prompt_url"] = self.url("post_prompt", Some(SUMMARY)).into();
        }
        if !functions.is_empty() {
            ai["SWAIG"] = json!({ "functions": functions, "defaults": { "web_hook_url": self.default_url() } });
        }
        // Speech recognition must expect a user's words before the caller is known as one. No model reads hints.
        let hints = catalog.at(catalog.access().max(Access::User)).hints();
        for (key, value) in [
            ("hints", Value::from(hints)),
            ("global_data", catalog.global_data().into()),
        ] {
            if value != json!([]) && value != json!({}) {
                ai[key] = value;
            }
        }
        overlay(&mut ai, chosen.ai.clone().into());
        step_tools::keep_own_functions(&mut ai);
        let own_url = self.url("swaig", None);
        step_tools::limit_toggles(&mut ai, |url| url.starts_with(&own_url));
        Ok(json!({ "version": "1.0.0", "sections": { "main": chosen.verbs(ai) } }))
    }
}

/// SignalWire takes text or sections, and never an empty prompt. Text beside sections becomes the first of them.
fn prompt(Prompt { text, sections, .. }: Prompt, agent: &str) -> Value {
    match (text.is_empty(), sections.is_empty()) {
        (true, true) => json!({ "text": format!("You are {agent}, a helpful assistant.") }),
        (false, true) => json!({ "text": text }),
        _ => {
            let opening = (!text.is_empty()).then(|| Section::default().body(text));
            json!({ "pom": Value::from_iter(opening.iter().chain(&sections).map(section)) })
        }
    }
}

/// A section must have a body or bullets.
fn section(section: &Section) -> Value {
    let mut json = json!(section);
    if section.bullets.is_empty() {
        json["body"] = section.body.as_str().into();
    }
    if !section.subsections.is_empty() {
        json["subsections"] = section.subsections.iter().map(self::section).collect();
    }
    json
}
