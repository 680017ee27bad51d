//! What the server lists, as tools, resources and prompts that forward to it.

use std::sync::Arc;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use rmcp::service::ServiceError;
use serde_json::{Map, Value, json};
use skillbase::{
    CallContext, PartialArgument, PromptTemplate, Registrar, Resource, Tool, ToolError,
};

use super::names::{self, Parameters};
use super::upstream::Upstream;
use super::{lists, results};

/// What RFC 6570 encodes in `{name}`, and in `{+name}`.
const IN_SEGMENT: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');
const IN_PATH: &AsciiSet = &IN_SEGMENT
    .remove(b'/')
    .remove(b':')
    .remove(b'@')
    .remove(b'+')
    .remove(b',')
    .remove(b'=');
const MAX_RESOURCE_NAME: usize = 200;

/// The server's lists, in the protocol's own form. They are read once.
pub(super) struct Offer {
    tools: Vec<Value>,
    /// Templates among them.
    resources: Vec<Value>,
    prompts: Vec<Value>,
    has_completions: bool,
    pub(super) instructions: Option<String>,
}

impl Offer {
    pub(super) async fn of(upstream: &Upstream) -> Result<Self, ToolError> {
        let peer = upstream.sessions.server.connection().await?.peer;
        let info = peer.peer_info();
        let declared = json!(info.as_ref().map(|info| &info.capabilities));
        let is_wanted = |kind: &str| !upstream.settings.tools_only && !declared[kind].is_null();
        let tools = match lists::all(&peer, "tools/list", "tools").await {
            Err(ServiceError::McpError(_)) if declared["tools"].is_null() => Vec::new(),
            tools => tools?,
        };
        let (mut resources, mut prompts) = (Vec::new(), Vec::new());
        if is_wanted("resources") {
            resources.extend(or_none(
                "resources",
                lists::all(&peer, "resources/list", "resources").await,
            ));
            resources.extend(or_none(
                "resource templates",
                lists::all(&peer, "resources/templates/list", "resourceTemplates").await,
            ));
        }
        if is_wanted("prompts") {
            prompts = or_none(
                "prompts",
                lists::all(&peer, "prompts/list", "prompts").await,
            );
        }
        Ok(Self {
            tools,
            resources,
            prompts,
            has_completions: is_wanted("completions"),
            instructions: info.and_then(|info| info.instructions.clone()),
        })
    }

    /// What cannot be offered is left out with a warning, so that it does not take the rest with it.
    pub(super) fn register(&self, upstream: &Arc<Upstream>, registrar: &mut Registrar) {
        let is_sound = |checked: Result<(), ToolError>| {
            checked
                .inspect_err(|problem| {
                    tracing::warn!("a part of an MCP server was left out: {problem}")
                })
                .is_ok()
        };
        let room = names::room_after(upstream.settings.tool_prefix.as_deref());
        for (name, listed) in named(&self.tools, room) {
            let tool = tool(upstream, name, listed);
            if is_sound(tool.check()) {
                registrar.tool(tool);
            }
        }
        for (name, listed) in named(&self.resources, MAX_RESOURCE_NAME) {
            let resource = self.resource(upstream, name, listed);
            if is_sound(resource.check()) {
                registrar.resource(resource);
            }
        }
        for (name, listed) in named(&self.prompts, room) {
            let writer = prompt_writer(upstream, name, listed);
            if is_sound(writer.check()) {
                let reference = json!({ "type": "ref/prompt", "name": listed["name"] });
                let completed = prompt_arguments(listed)
                    .map(|argument| text(argument, "name"))
                    .filter(|_| self.has_completions);
                registrar.prompt(completed.fold(PromptTemplate::new(writer), |prompt, name| {
                    prompt.complete(name, completer(upstream, &reference))
                }));
            }
        }
    }

    fn resource(&self, upstream: &Arc<Upstream>, name: String, listed: &Value) -> Resource {
        let is_template = listed["uriTemplate"].is_string();
        let uri = text(listed, if is_template { "uriTemplate" } else { "uri" });
        let variables: Vec<&str> = expressions(uri)
            .flat_map(|(_, inside)| inside.trim_start_matches(['+', '?']).split(','))
            .collect();
        let properties: Map<_, _> = variables
            .iter()
            .map(|name| ((*name).to_owned(), json!({ "type": "string" })))
            .collect();
        let (server, template) = (upstream.clone(), uri.to_owned());
        let read = move |values: Value, call: CallContext| {
            let (server, params) = (server.clone(), json!({ "uri": expand(&template, &values) }));
            async move { results::of_resource(&server.request(&call, "resources/read", params).await?) }
        };
        let reader = Tool::raw(
            name,
            description(listed),
            json!({ "type": "object", "properties": properties }),
            read,
        );
        let resource = Resource::new(described(reader, upstream, listed)).uri(uri);
        let resource = listed["mimeType"]
            .as_str()
            .into_iter()
            .fold(resource, Resource::mime);
        let reference = json!({ "type": "ref/resource", "uri": uri });
        let completed = variables.into_iter().filter(|_| self.has_completions);
        completed.fold(resource, |resource, name| {
            resource.complete(name, completer(upstream, &reference))
        })
    }
}

/// Many servers declare a capability and have only some of its lists.
fn or_none(what: &str, listed: Result<Vec<Value>, ServiceError>) -> Vec<Value> {
    listed
        .inspect_err(|error| tracing::warn!(%error, "an MCP server did not list its {what}"))
        .unwrap_or_default()
}

fn text<'a>(listed: &'a Value, key: &str) -> &'a str {
    listed[key].as_str().unwrap_or_default()
}

fn named(listed: &[Value], max_len: usize) -> impl Iterator<Item = (String, &Value)> {
    names::distinct(listed.iter().map(|one| text(one, "name")), max_len)
        .into_iter()
        .zip(listed)
}

fn description(listed: &Value) -> &str {
    listed["description"]
        .as_str()
        .filter(|text| !text.trim().is_empty())
        .unwrap_or(text(listed, "name"))
}

fn described(tool: Tool, upstream: &Upstream, listed: &Value) -> Tool {
    let title = listed["title"]
        .as_str()
        .or(listed["annotations"]["title"].as_str());
    title
        .into_iter()
        .fold(tool, Tool::title)
        .timeout(upstream.settings.timeout())
        .asks()
}

fn tool(upstream: &Arc<Upstream>, name: String, listed: &Value) -> Tool {
    let parameters = Parameters::of(
        listed
            .get("inputSchema")
            .filter(|schema| !schema.is_null())
            .cloned()
            .unwrap_or_else(|| json!({ "type": "object" })),
    );
    let (schema, server, their_name) = (
        parameters.offered(),
        upstream.clone(),
        listed["name"].clone(),
    );
    let forward = move |arguments: Value, call: CallContext| {
        let (server, params) = (
            server.clone(),
            json!({ "name": their_name, "arguments": parameters.restore(arguments) }),
        );
        async move { results::of_tool(&server.request(&call, "tools/call", params).await?) }
    };
    let mut tool = described(
        Tool::raw(name, description(listed), schema, forward),
        upstream,
        listed,
    )
    .checked_elsewhere();
    if let Some(schema) = listed
        .get("outputSchema")
        .filter(|schema| schema.is_object())
    {
        tool = tool.raw_output(schema.clone());
    }
    if let Some(meta) = listed.get("_meta").filter(|meta| meta.is_object()) {
        tool = tool.meta(skillbase_mcp::HOST, meta.clone());
    }
    with_hints(tool, &listed["annotations"])
}

/// A hint that is left out has the more dangerous value.
fn with_hints(tool: Tool, hints: &Value) -> Tool {
    let tool = if hints["readOnlyHint"] == true {
        tool.read_only()
    } else {
        tool
    };
    let tool = if hints["idempotentHint"] == true {
        tool.idempotent()
    } else {
        tool
    };
    let tool = if hints["openWorldHint"] == false {
        tool.closed_world()
    } else {
        tool.open_world()
    };
    match hints["destructiveHint"].as_bool() {
        Some(false) => tool.not_destructive(),
        _ if hints["readOnlyHint"] == true => tool,
        _ => tool.destructive(),
    }
}

fn prompt_arguments(listed: &Value) -> impl Iterator<Item = &Value> {
    listed["arguments"].as_array().into_iter().flatten()
}

fn prompt_writer(upstream: &Arc<Upstream>, name: String, listed: &Value) -> Tool {
    let property = |argument: &Value| {
        (
            text(argument, "name").to_owned(),
            json!({ "type": "string", "description": text(argument, "description") }),
        )
    };
    let properties: Map<_, _> = prompt_arguments(listed).map(property).collect();
    let required: Vec<&Value> = prompt_arguments(listed)
        .filter(|argument| argument["required"] == true)
        .map(|argument| &argument["name"])
        .collect();
    let (server, their_name) = (upstream.clone(), listed["name"].clone());
    let write = move |arguments: Value, call: CallContext| {
        let (server, params) = (
            server.clone(),
            json!({ "name": their_name, "arguments": arguments }),
        );
        async move { results::of_prompt(&server.request(&call, "prompts/get", params).await?) }
    };
    let schema = json!({ "type": "object", "properties": properties, "required": required });
    described(
        Tool::raw(name, description(listed), schema, write),
        upstream,
        listed,
    )
}

type Completing = futures_util::future::BoxFuture<'static, Result<Vec<String>, ToolError>>;

fn completer(
    upstream: &Arc<Upstream>,
    reference: &Value,
) -> impl Fn(PartialArgument, CallContext) -> Completing + use<> {
    let (server, reference) = (upstream.clone(), reference.clone());
    move |partial, call| {
        let argument = json!({ "name": partial.name(), "value": partial.typed() });
        let (server, params) = (
            server.clone(),
            json!({ "ref": reference, "argument": argument, "context": { "arguments": partial.others() } }),
        );
        Box::pin(async move {
            Ok(results::of_completion(
                &server.request(&call, "completion/complete", params).await?,
            ))
        })
    }
}

/// Each `{..}` of a template: the text before it, and what is inside it.
fn expressions(template: &str) -> impl Iterator<Item = (&str, &str)> {
    template
        .split_inclusive('}')
        .filter_map(|piece| piece.strip_suffix('}')?.split_once('{'))
}

/// The URI that `values` were read from.
fn expand(template: &str, values: &Value) -> String {
    let encoded = |name: &str, set: &'static AsciiSet| {
        Some(utf8_percent_encode(values[name].as_str()?, set).to_string())
    };
    let mut uri = String::new();
    for (before, inside) in expressions(template) {
        uri += before;
        if let Some(names) = inside.strip_prefix('?') {
            let pairs = names
                .split(',')
                .filter_map(|name| Some(format!("{name}={}", encoded(name, IN_SEGMENT)?)));
            uri.extend(
                pairs
                    .enumerate()
                    .map(|(index, pair)| format!("{}{pair}", if index == 0 { '?' } else { '&' })),
            );
        } else {
            uri.extend(inside.strip_prefix('+').map_or_else(
                || encoded(inside, IN_SEGMENT),
                |name| encoded(name, IN_PATH),
            ));
        }
    }
    uri + template.rsplit('}').next().unwrap_or_default()
}
