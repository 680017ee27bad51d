//! `tools/call`.

use std::sync::Arc;

use rmcp::ErrorData;
use rmcp::model::{CallToolRequestParams, CallToolResponse};
use serde_json::json;

use super::link::Link;
use super::results::result;
use super::rounds::{self, Ended, Request};
use super::shared::{Exchange, Server};
use crate::session::Target;

pub(super) async fn call_tool(
    server: &Server,
    exchange: &Exchange,
    link: &Arc<Link>,
    params: CallToolRequestParams,
) -> Result<CallToolResponse, ErrorData> {
    let arguments = match (&exchange.arguments, params.arguments) {
        (Some(text), _) => text.clone(),
        (None, parsed) => json!(parsed.unwrap_or_default()).to_string().into(),
    };
    let request = Request {
        target: Target::Tool(params.name.to_string()),
        arguments,
        state: params.request_state,
        responses: params.input_responses,
    };
    let outcome = match rounds::run(server, exchange, link, request).await? {
        Ended::Done(outcome) => outcome,
        Ended::InputRequired(asked) => return Ok((*asked).into()),
    };
    let tool = match &outcome {
        Ok(_) => exchange.session.tool(&params.name).await.ok().flatten(),
        Err(_) => None,
    };
    result(outcome, tool.as_ref()).map(Into::into)
}
