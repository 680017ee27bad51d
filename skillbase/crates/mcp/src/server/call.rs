//! `tools/call`.

use std::sync::Arc;

use rmcp::ErrorData;
use rmcp::model::{CallToolRequestParams, CallToolResponse};
use serde_json::json;
use skillbase::hosting::text::same_name;
use skillbase::hosting::{CALL_TOOL, Cause, RUN_TOOL, Target};
use skillbase::{CallErrorKind, Reply};

use super::conversation::{self, take_handle};
use super::link::Link;
use super::results::result;
use super::rounds::{self, Ended, Request};
use super::shared::{Exchange, Server};
use super::{sign_in, tasks};

pub(super) async fn call_tool(
    server: &Server,
    exchange: &Exchange,
    link: &Arc<Link>,
    params: CallToolRequestParams,
) -> Result<CallToolResponse, ErrorData> {
    let mut arguments = match (&exchange.arguments, params.arguments) {
        (Some(text), _) => text.clone(),
        (None, parsed) => json!(parsed.unwrap_or_default()).to_string().into(),
    };
    let (mut conversation, mut handle, mut is_handle_known) = (None, None, false);
    if let Some(of_caller) = &exchange.of_caller {
        let opening = async {
            let passed = take_handle(&exchange.session, &params.name, &mut arguments).await?;
            is_handle_known = passed.is_some();
            // An earlier round of this call may have started the conversation.
            handle = passed.or_else(|| rounds::handle_in(params.request_state.as_deref()?));
            conversation::open(of_caller, handle.as_deref()).await
        };
        match opening.await {
            Ok(opened) => conversation = Some(opened),
            Err(error) => return result(Err(error), None, Vec::new(), link).map(Into::into),
        }
    }
    let request = Request {
        target: Target::Tool(params.name.clone()),
        arguments: arguments.clone(),
        state: params.request_state,
        responses: params.input_responses,
        conversation: conversation.as_ref(),
        handle: handle.as_deref(),
    };
    let mut outcome = match rounds::run(server, exchange, link, request).await? {
        Ended::Done(outcome) => outcome,
        Ended::InputRequired(asked) => return Ok((*asked).into()),
    };
    if let Some(handle) = outcome.as_ref().ok().and_then(Reply::task)
        && tasks::are_wanted(server, link)
    {
        return tasks::created(handle).map(CallToolResponse::Task);
    }
    // The client holds the result to the output schema of the tool that it named, which a forwarded call is not to.
    let tool = outcome
        .as_ref()
        .ok()
        .and_then(|reply| reply.tool().cloned());
    let tool = tool.filter(|tool| same_name(tool.name(), &params.name));
    let mut notes = Vec::new();
    if let Some(conversation) = &conversation {
        if let Err(error) = &mut outcome
            && (error.kind() == CallErrorKind::Forbidden
                || [RUN_TOOL, CALL_TOOL].contains(&&*params.name))
            && let Some(directions) = Box::pin(conversation::directions(
                conversation,
                &params.name,
                &arguments,
            ))
            .await
        {
            *error = directions;
        }
        notes = conversation::notes(conversation, &params.name, is_handle_known).await;
    }
    let must_sign_in = outcome
        .as_ref()
        .is_err_and(|error| error.cause() == Cause::SignIn);
    let mut result = result(outcome, tool.as_ref(), notes, link)?;
    if must_sign_in {
        sign_in::add_challenge(server, &mut result);
    }
    if link.is_stateless {
        server.about.sign(&mut result.meta);
    }
    Ok(result.into())
}
