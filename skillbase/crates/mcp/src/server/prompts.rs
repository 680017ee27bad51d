//! Prompt templates, and the completion of their arguments and of resources' variables.

use rmcp::ErrorData;
use rmcp::model::{
    CompleteRequestParams, GetPromptRequestParams, GetPromptResponse, GetPromptResult, Reference,
};
use serde_json::{Value, json};
use skillbase::hosting::Target;
use skillbase::hosting::text::same_name;
use skillbase::{CallOptions, Catalog, PartialArgument, PromptInfo, PromptMessage};

use super::convert::{internal, present, typed};
use super::link::Link;
use super::results::{block, protocol_error};
use super::rounds::{self, Ended, Request, for_client};
use super::shared::{Context, Exchange, Server, catalog};
use crate::dialect::icons;

/// The most that the specification allows in one answer.
const MAX_COMPLETIONS: usize = 100;

fn prompts(catalog: &Catalog) -> impl Iterator<Item = &PromptInfo> {
    catalog
        .skills()
        .flat_map(|instance| catalog.prompts_of(instance))
}

pub(super) fn list(catalog: &Catalog) -> Value {
    let entry = |prompt: &PromptInfo| {
        let mut schema = prompt.schema().clone();
        skillbase::schema::rewrite::merge_root_union(&mut schema);
        let arguments = schema["properties"].as_object().into_iter().flatten().map(|(name, property)| {
            let is_required = schema["required"].as_array().is_some_and(|all| all.iter().any(|one| one == name));
            present(json!({ "name": name, "description": property["description"], "required": is_required }))
        });
        present(
            json!({ "name": prompt.name(), "title": prompt.title(), "icons": prompt.icon().map(icons), "description": prompt.description(), "arguments": Value::from_iter(arguments) }),
        )
    };
    json!({ "prompts": Value::from_iter(prompts(catalog).map(entry)) })
}

pub(super) async fn get(
    server: &Server,
    params: GetPromptRequestParams,
    context: &Context,
) -> Result<GetPromptResponse, ErrorData> {
    let catalog = catalog(context).await?;
    let prompt = prompts(&catalog).find(|prompt| same_name(prompt.name(), &params.name));
    // The protocol has only text for arguments, though some clients send other values.
    let texts = params
        .arguments
        .into_iter()
        .flatten()
        .filter(|(_, value)| !value.is_null())
        .map(|(name, value)| match value {
            Value::String(text) => (name, text),
            other => (name, other.to_string()),
        });
    let arguments = prompt.map_or(json!({}), |prompt| prompt.as_tool().read_arguments(texts));
    let request = Request {
        target: Target::Prompt(params.name),
        arguments: arguments.to_string().into(),
        state: params.request_state,
        responses: params.input_responses,
        conversation: None,
        handle: None,
    };
    let reply =
        match rounds::run(server, Exchange::of(context)?, &Link::new(context), request).await? {
            Ended::Done(outcome) => outcome.map_err(protocol_error)?,
            Ended::InputRequired(asked) => return Ok((*asked).into()),
        };
    let messages: Value = reply.messages().iter().flat_map(messages_of).collect();
    let result =
        json!({ "description": prompt.map(PromptInfo::description), "messages": messages });
    typed::<GetPromptResult>(present(result)).map(Into::into)
}

/// A message of the protocol has one block of content.
fn messages_of(message: &PromptMessage) -> Vec<Value> {
    let has_text = !message.text().is_empty() || message.media().is_empty();
    let text = has_text.then(|| json!({ "type": "text", "text": message.text() }));
    let media = message
        .media()
        .iter()
        .enumerate()
        .map(|(index, media)| block(index, media));
    text.into_iter()
        .chain(media)
        .map(|content| json!({ "role": message.role(), "content": content }))
        .collect()
}

pub(super) async fn complete(
    server: &Server,
    params: CompleteRequestParams,
    context: &Context,
) -> Result<Value, ErrorData> {
    let target = match params.r#ref {
        Reference::Prompt(prompt) => Target::PromptCompletion(prompt.name),
        Reference::Resource(resource) => Target::ResourceCompletion(resource.uri),
        _ => {
            return Err(ErrorData::invalid_params(
                "only a prompt or a resource template is completed",
                None,
            ));
        }
    };
    let others = params
        .context
        .and_then(|context| context.arguments)
        .unwrap_or_default();
    let partial = PartialArgument::new(params.argument.name, params.argument.value);
    let partial = others.into_iter().fold(partial, |partial, (name, value)| {
        partial.with_other(name, value)
    });
    let exchange = Exchange::of(context)?;
    let partial = json!(partial).to_string();
    let complete = |options| exchange.session.send(target, &partial, options);
    let reply = for_client(
        server,
        exchange,
        &Link::new(context),
        CallOptions::new(),
        complete,
    )
    .await
    .map_err(protocol_error)?;
    // Middleware may have put anything in the reply's place.
    let values: Vec<String> = reply.parse().map_err(|error| {
        tracing::error!("{}", error.in_full());
        internal(error)
    })?;
    let shown = &values[..values.len().min(MAX_COMPLETIONS)];
    Ok(
        json!({ "completion": { "values": shown, "total": values.len(), "hasMore": shown.len() < values.len() } }),
    )
}
