//! Finds what is wrong with a voice agent before a call does.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use skillbase::hosting::text::excerpt;
use skillbase::{Access, Agent, Catalog, ToolInfo};

use super::call_settings::{Answer, CallSettings};
use super::step_rules::{self, items, repeated};
use super::steps::Context;
use super::vocabulary::ANSWER_FUNCTION;
use super::{Swaig, values, vocabulary};
use crate::HOST;
use crate::dialect::function_name;

/// How long SignalWire waits for a function before it sends the request again.
const PLATFORM_TIMEOUT: Duration = Duration::from_secs(120);

/// What is wrong with a voice agent, as `check` reports it.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Review {
    /// These stop the server from starting.
    pub errors: Vec<String>,
    /// These may be intended, but are likely to surprise.
    pub cautions: Vec<String>,
}

impl Review {
    /// Reviews the agent's settings, which must hold without any session's skills, and the tools of `offered`.
    pub(crate) fn of_agent(agent: &Agent, settings: &Swaig, offered: &Catalog) -> Self {
        let mut review = Self::of_settings(&settings.document, &agent.catalog());
        let replaced = settings.replaced_hooks.iter();
        review.errors.extend(
            replaced.map(|hook| {
                format!("`{hook}` is set twice, and only the last one runs; join them")
            }),
        );
        review.cautions.extend(unasked_summary(settings));
        let tools = offered.tools(HOST);
        review.cautions.extend(metadata_clash(&tools));
        for tool in tools {
            review.tool(&tool, tool.timeout().unwrap_or(agent.timeout()));
        }
        review
    }

    /// Reviews the agent's settings, and the tools that a session is `offered`.
    pub fn of(agent: &Agent, offered: &Catalog) -> Self {
        let settings: &Arc<Swaig> = &agent.service().cloned().unwrap_or_default();
        let mut review = Self::of_agent(agent, settings, offered);
        // With `per_call`, the session may have other steps.
        if review.errors.is_empty() && settings.per_call.is_none() {
            let found = Self::of_settings(&settings.document, offered);
            review.cautions.extend(found.errors);
        }
        review
    }

    /// Reviews the settings of the agent or of one call, whose tools are those of `catalog`.
    pub(super) fn of_settings(settings: &CallSettings, catalog: &Catalog) -> Self {
        let mut review = Self::default();
        let untyped = settings.of_ai("prompt")["contexts"].as_object();
        if untyped.is_some() || !settings.contexts.is_empty() {
            let functions = function_names(settings, catalog);
            let functions: Vec<&str> = functions.iter().map(String::as_str).collect();
            review.errors = typed_problems(&settings.contexts, &functions);
            review.errors.extend(
                untyped
                    .into_iter()
                    .flat_map(|contexts| step_rules::problems(contexts, &functions)),
            );
        }
        let mut names = settings.contexts.iter().map(Context::name);
        if let Some(name) =
            names.find(|name| untyped.is_some_and(|untyped| untyped.contains_key(*name)))
        {
            review.errors.push(format!(
                "the context `{}` is also given to `ai`; keep one",
                excerpt(name)
            ));
        }
        if untyped.is_none() && settings.of_ai("prompt").get("contexts").is_some() {
            review.errors.push(
                "`ai.prompt.contexts` must be an object, with each context under its name".into(),
            );
        }
        let contexts = settings.all_contexts();
        if contexts.len() > 1 && !contexts.contains_key("default") {
            review.cautions.push(
                "no context is named `default`, which is where SignalWire's reference says that a call starts; rename the first".into(),
            );
        }
        review.errors.extend(verb_mistakes(settings));
        review.errors.extend(ai_mistakes(settings));
        review
    }

    fn tool(&mut self, tool: &ToolInfo, timeout: Duration) {
        let (name, fields) = (function_name(tool), tool.meta(HOST).unwrap_or(&Value::Null));
        if vocabulary::RESERVED_FUNCTIONS.has(&name) {
            let fix = match name.as_str() {
                "startup_hook" => "use `Swaig::on_start`".into(),
                "hangup_hook" => "use `Swaig::on_hangup`".into(),
                _ => format!("rename it, for example to `{name}_tool`"),
            };
            self.errors.push(format!(
                "the tool `{name}` has a name that SignalWire keeps for itself; {fix}"
            ));
        }
        let webhooks = items(&fields["data_map"]["webhooks"]);
        let of_data_map = webhook_mistakes(webhooks).into_iter();
        self.errors
            .extend(of_data_map.map(|mistake| format!("a webhook of the tool `{name}` {mistake}")));
        if fields.get("meta_data_token").is_some() {
            self.cautions.push(format!(
                "`{name}` has a `meta_data_token` of its own, so a function with another cannot switch it on or off, \
                 as a change of access level must"
            ));
        }
        if tool.is_destructive() && timeout > PLATFORM_TIMEOUT {
            self.cautions.push(format!(
                "`{name}` may run for longer than the 120 seconds after which SignalWire sends its request again; \
                 shorten its `timeout`, or give replicas a shared store"
            ));
        }
    }
}

fn unasked_summary(settings: &Swaig) -> Option<String> {
    let contexts = settings.document.all_contexts();
    let may_ask = settings.per_call.is_some()
        || settings.document.ai.contains_key("post_prompt")
        || contexts
            .values()
            .any(|context| context.get("post_prompt").is_some());
    (settings.on_summary.is_some() && !may_ask)
        .then(|| "`on_summary` is set, but nothing asks for a summary; add a `post_prompt`".into())
}

/// Tools that share a `meta_data_token`, as all do unless they set one, share their metadata too.
fn metadata_clash(tools: &[ToolInfo]) -> Option<String> {
    let sharing = tools
        .iter()
        .filter_map(|tool| tool.meta(HOST))
        .filter(|fields| fields.get("meta_data_token").is_none());
    let mut entries = sharing
        .filter_map(|fields| fields["meta_data"].as_object())
        .flatten();
    let mut seen = HashMap::new();
    let (key, _) = entries.find(|(key, value)| {
        seen.insert(*key, *value)
            .is_some_and(|other| other != *value)
    })?;
    Some(format!(
        "two tools give `{}` different values in `meta_data`, which they share; rename the key, or give one a `meta_data_token`",
        excerpt(key)
    ))
}

/// Every function that a step can name.
fn function_names(settings: &CallSettings, catalog: &Catalog) -> Vec<String> {
    let swaig = settings.of_ai("SWAIG");
    let included = items(&swaig["includes"])
        .iter()
        .flat_map(|include| items(&include["functions"]));
    let declared = items(&swaig["functions"])
        .iter()
        .map(|entry| &entry["function"]);
    let given = included
        .chain(declared)
        .chain(items(&swaig["native_functions"]))
        .filter_map(Value::as_str);
    let others = given
        .chain(
            vocabulary::STEP_FUNCTIONS
                .names()
                .map(|name| -> &str { name }),
        )
        .chain([ANSWER_FUNCTION]);
    let tools = catalog.at(Access::Admin).tools(HOST);
    tools
        .iter()
        .map(function_name)
        .chain(others.map(String::from))
        .collect()
}

fn typed_problems(contexts: &[Context], functions: &[&str]) -> Vec<String> {
    if let Some(name) = repeated(contexts.iter().map(Context::name)) {
        return vec![format!(
            "two contexts are named `{}`; rename one",
            excerpt(name)
        )];
    }
    let by_name = Context::by_name(contexts);
    let mut problems = step_rules::problems(&by_name, functions);
    // Without that feature, the keys of a JSON object are sorted.
    let is_first_lost =
        by_name.keys().next().map(String::as_str) != contexts.first().map(Context::name);
    if is_first_lost && !by_name.contains_key("default") {
        problems.push(
            "the contexts would not be sent in their order; name the first `default`, or switch on the feature `preserve-order`"
                .into(),
        );
    }
    problems
}

fn verb_mistakes(settings: &CallSettings) -> Vec<String> {
    let mut mistakes = Vec::new();
    for verb in [
        &settings.before_answer,
        &settings.before_ai,
        &settings.after_ai,
    ]
    .into_iter()
    .flatten()
    {
        match verb {
            Value::String(name) => mistakes.extend(vocabulary::VERBS.unknown("the document", name)),
            Value::Object(keys) if keys.len() == 1 => mistakes.extend(vocabulary::VERBS.unknown_keys("the document", verb)),
            _ => mistakes.push(format!(
                "`{}` is not a verb; write an object with one key, such as {{\"record_call\": {{}}}}",
                excerpt(&verb.to_string())
            )),
        }
        mistakes.extend(vocabulary::ANSWER.unknown_keys("the verb `answer`", &verb["answer"]));
    }
    if let Answer::With(options) = &settings.answer {
        mistakes.extend(
            (!options.is_object()).then(|| "the options of `answer` must be an object".to_owned()),
        );
        mistakes.extend(vocabulary::ANSWER.unknown_keys("the verb `answer`", options));
    }
    mistakes
}

fn ai_mistakes(settings: &CallSettings) -> Vec<String> {
    let mut mistakes = Vec::from_iter(
        settings
            .ai
            .keys()
            .filter_map(|key| vocabulary::AI.unknown("the verb `ai`", key)),
    );
    for (key, known) in [
        ("params", &*vocabulary::PARAMS),
        ("prompt", &vocabulary::PROMPT),
        ("post_prompt", &vocabulary::PROMPT),
        ("SWAIG", &vocabulary::SWAIG),
    ] {
        mistakes.extend(known.unknown_keys(&format!("`ai.{key}`"), settings.of_ai(key)));
    }
    for (key, table) in [
        ("params", values::PARAMS),
        ("prompt", values::PROMPT),
        ("post_prompt", values::PROMPT),
    ] {
        mistakes.extend(values::mistakes(
            &format!("`ai.{key}`"),
            settings.of_ai(key),
            table,
        ));
    }
    if settings.of_ai("params")["swaig_set_global_data"] == false {
        mistakes.push("`swaig_set_global_data` is off, so skill data, access levels and questions would be lost; remove it".into());
    }
    for language in items(settings.of_ai("languages")) {
        mistakes.extend(values::mistakes("a language", language, values::LANGUAGE));
        let is_blank = |key: &&str| {
            language[*key].is_null()
                || language[*key]
                    .as_str()
                    .is_some_and(|text| text.trim().is_empty())
        };
        mistakes.extend(
            ["name", "code", "voice"]
                .into_iter()
                .filter(is_blank)
                .map(|key| format!("a language has no `{key}`; give it one")),
        );
        mistakes.extend(vocabulary::LANGUAGE.unknown_keys("a language", language));
    }
    let swaig = settings.of_ai("SWAIG");
    let native = items(&swaig["native_functions"])
        .iter()
        .filter_map(Value::as_str);
    mistakes
        .extend(native.filter_map(|name| vocabulary::NATIVE_FUNCTIONS.unknown("`ai.SWAIG`", name)));
    mistakes.extend(
        vocabulary::RESERVED_FUNCTIONS
            .unknown_keys("`internal_fillers`", &swaig["internal_fillers"]),
    );
    mistakes
}

/// Where a DataMap asks for what SignalWire does not do.
fn webhook_mistakes(webhooks: &[Value]) -> Vec<String> {
    let mut mistakes = Vec::new();
    for (index, webhook) in webhooks.iter().enumerate() {
        let method = webhook["method"].as_str().unwrap_or("GET").to_uppercase();
        let has_body = webhook.get("params").is_some() || webhook["input_args_as_params"] == true;
        let headers = webhook["headers"]
            .as_object()
            .into_iter()
            .flat_map(|headers| headers.values());
        let has_template = headers
            .filter_map(Value::as_str)
            .any(|value| value.contains("${") || value.contains("%{"));
        let hides_next = index + 1 < webhooks.len() && items(&webhook["require_args"]).is_empty();
        let wrong_method = format!(
            "has the method `{}`, which SignalWire does not send; use `GET` or `POST`",
            excerpt(&method)
        );
        let found = [
            (method != "GET" && method != "POST", wrong_method.as_str()),
            (
                method == "GET" && has_body,
                "is a `GET` with parameters, which SignalWire sends as a `POST`; put them in the URL",
            ),
            (
                has_template,
                "has a template in a header, where SignalWire expands none",
            ),
            (
                hides_next,
                "has no `require_args`, so the webhooks after it are never asked",
            ),
        ];
        mistakes.extend(
            found
                .into_iter()
                .filter(|(is_found, _)| *is_found)
                .map(|(_, mistake)| mistake.to_owned()),
        );
    }
    mistakes
}
