//! The body of a request.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::{Value, json};
use skillbase::{Catalog, ToolInfo};

use super::ChatError;
use super::endpoint::Endpoint;
use super::history::read::size;
use super::usage::estimate;
use crate::providers::{Api, output_format};

/// Anthropic has no default.
const ANTHROPIC_MAX_TOKENS: u32 = 8192;

pub(super) struct Request {
    pub(super) body: String,
    /// Its [`size`], from which its tokens are estimated.
    pub(super) size: usize,
    pub(super) tokens: u64,
}

/// What a provider's own models take, and other servers may not. One that is refused is not asked for again.
#[derive(Clone, Copy)]
pub(super) struct Abilities {
    pub(super) caches: bool,
    pub(super) takes_format: bool,
}

/// All of a request but its messages.
pub(super) struct Frame {
    prompt: Option<String>,
    tools: Vec<Value>,
    /// The fields that ask for a typed answer, if the provider's own structured output is used.
    format: Option<Value>,
    caches: bool,
}

impl Frame {
    /// `answer` is the tool whose arguments the final answer is to be.
    pub(super) fn new(
        endpoint: &Endpoint,
        catalog: Option<&Catalog>,
        answer: Option<&ToolInfo>,
        abilities: Abilities,
    ) -> Result<Self, ChatError> {
        let api = endpoint.model.api;
        let mut prompt = catalog
            .map(|catalog| catalog.prompt().to_string())
            .unwrap_or_default();
        let tools = catalog.map(|catalog| endpoint.provider.tools(catalog));
        let mut tools = tools
            .transpose()
            .map_err(ChatError::setup)?
            .unwrap_or_default();
        let format = answer
            .filter(|_| abilities.takes_format)
            .and_then(|answer| output_format(api, answer));
        if let Some(answer) = answer.filter(|_| format.is_none()) {
            let own = endpoint
                .provider
                .definitions(std::slice::from_ref(answer))
                .map_err(ChatError::setup)?;
            own.into_iter()
                .for_each(|definition| add_tool(&mut tools, definition));
            // Forcing the call with `tool_choice` is refused by many models that reason.
            let instruction = format!(
                "When you are done, give your answer by calling `{}`.",
                answer.name()
            );
            prompt = format!("{prompt}\n\n{instruction}").trim_start().to_owned();
        }
        Ok(Self {
            prompt: Some(prompt).filter(|prompt| !prompt.trim().is_empty()),
            tools,
            format,
            caches: abilities.caches,
        })
    }

    pub(super) fn size(&self) -> usize {
        self.prompt.as_ref().map_or(0, String::len)
            + self
                .tools
                .iter()
                .chain(&self.format)
                .map(size)
                .sum::<usize>()
    }

    pub(super) fn has_format(&self) -> bool {
        self.format.is_some()
    }

    /// Tells whether the prompt or the tools have changed. Another version of Rust may give another hash, which only
    /// costs the model its earlier thinking.
    pub(super) fn hash(&self) -> String {
        let mut hasher = DefaultHasher::new();
        (&self.prompt, &self.tools).hash(&mut hasher);
        format!("{:x}", hasher.finish())
    }

    pub(super) fn with_messages(self, endpoint: &Endpoint, mut messages: Vec<Value>) -> Request {
        let size = self.size() + messages.iter().map(size).sum::<usize>();
        let Self {
            prompt,
            mut tools,
            format,
            caches,
        } = self;
        let (model, name) = (&endpoint.model, &endpoint.model.name);
        let (key, mut body) = match model.api {
            Api::OpenaiChat => {
                messages.splice(
                    ..0,
                    prompt.map(|prompt| json!({ "role": "system", "content": prompt })),
                );
                (
                    "messages",
                    json!({ "model": name, "stream": true, "stream_options": { "include_usage": true } }),
                )
            }
            Api::OpenaiResponses => (
                "input",
                json!({ "model": name, "instructions": prompt, "stream": true }),
            ),
            Api::Anthropic => {
                let cache = caches.then(|| json!({ "type": "ephemeral" }));
                let body = json!({ "model": name, "system": prompt, "max_tokens": ANTHROPIC_MAX_TOKENS, "stream": true, "cache_control": cache });
                ("messages", body)
            }
            Api::Gemini => {
                let instruction = prompt.map(|prompt| json!({ "parts": [{ "text": prompt }] }));
                ("contents", json!({ "systemInstruction": instruction }))
            }
        };
        body[key] = messages.into();
        for (name, value) in &model.parameters {
            body[name] = value.clone();
        }
        for (name, value) in format.iter().filter_map(Value::as_object).flatten() {
            // The user's parameters may have other settings under the same name.
            match (&mut body[name], value) {
                (Value::Object(settings), Value::Object(more)) => settings.extend(more.clone()),
                (settings, _) => *settings = value.clone(),
            }
        }
        tools.extend(body["tools"].as_array().into_iter().flatten().cloned());
        // An empty list is refused.
        body["tools"] = (!tools.is_empty()).then_some(tools).into();
        if let Some(fields) = body.as_object_mut() {
            fields.retain(|_, value| !value.is_null());
        }
        Request {
            body: body.to_string(),
            size,
            tokens: estimate(size),
        }
    }
}

/// Gemini has all its functions in one tool.
fn add_tool(tools: &mut Vec<Value>, mut definition: Value) {
    let declared = tools
        .iter_mut()
        .find_map(|tool| tool.get_mut("functionDeclarations")?.as_array_mut());
    match (declared, definition.get_mut("functionDeclarations")) {
        (Some(declared), Some(Value::Array(more))) => declared.append(more),
        _ => tools.push(definition),
    }
}
