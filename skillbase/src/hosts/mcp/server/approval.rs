//! Asks the client's user to approve a call, in whichever form of elicitation the protocol version has.

use std::time::Duration;

use rmcp::ErrorData;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, InputRequiredResult, RequestStateCodec, SealOptions,
};
use serde_json::{Value, json};

use super::convert::{internal, typed};
use super::results::failure;
use super::shared::{Context, Exchange, Server, is_stateless};
use crate::PendingCall;

const APPROVAL_TIMEOUT: Duration = Duration::from_secs(600);
const QUESTION: &str = "approval";

pub(super) enum Verdict {
    Run(PendingCall),
    Respond(Box<CallToolResponse>),
}

fn question(pending: &PendingCall) -> Value {
    let approve = json!({ "type": "boolean", "title": "Approve", "default": true });
    json!({
        "mode": "form",
        "message": format!("Run `{}` with {}?", pending.tool(), pending.arguments()),
        "requestedSchema": { "type": "object", "properties": { "approve": approve } },
    })
}

fn refusal(pending: &PendingCall, why: &str) -> Verdict {
    Verdict::Respond(Box::new(
        failure(format!("`{}` was not run: {why}.", pending.tool())).into(),
    ))
}

fn verdict(pending: PendingCall, answer: &Value) -> Verdict {
    let content = &answer["content"];
    let is_approved = answer["action"] == "accept"
        && (content.is_object() || content.is_null())
        && content.get("approve").is_none_or(|approve| approve == true);
    if is_approved {
        Verdict::Run(pending)
    } else {
        refusal(&pending, "the user did not approve it")
    }
}

/// Asks an older client now. A newer one is sent the question, and calls again with the answer.
pub(super) async fn ask(
    pending: PendingCall,
    called: &str,
    server: &Server,
    context: &Context,
) -> Result<Verdict, ErrorData> {
    if !context
        .client_capabilities()
        .and_then(|client| client.elicitation)
        .is_some_and(|modes| modes.supports_form())
    {
        const WHY: &str = "it needs approval, and this client cannot ask the user for it";
        // From 2026-07-28 on, the protocol has an error of its own for this.
        if is_stateless(context) {
            let mut error =
                ErrorData::missing_required_client_capability(typed(json!({ "elicitation": {} }))?);
            error.message = format!("`{}` was not run: {WHY}.", pending.tool()).into();
            return Err(error);
        }
        return Ok(refusal(&pending, WHY));
    }
    if is_stateless(context) {
        let state = server
            .seal
            .seal_json_with(
                &pending,
                &SealOptions::new()
                    .associated_data(called.as_bytes())
                    .ttl(APPROVAL_TIMEOUT),
            )
            .map_err(internal)?;
        let requests = typed(
            json!({ QUESTION: { "method": "elicitation/create", "params": question(&pending) } }),
        )?;
        return Ok(Verdict::Respond(Box::new(
            InputRequiredResult::new(Some(requests), Some(state)).into(),
        )));
    }
    let asked = context
        .peer
        .create_elicitation_with_timeout(typed(question(&pending))?, Some(APPROVAL_TIMEOUT));
    let answer = tokio::select! {
        answer = asked => answer.ok(),
        () = Exchange::of(context)?.abandoned(context) => None,
        () = server.shutdown.cancelled() => return Ok(refusal(&pending, "the agent is shutting down")),
    };
    Ok(match answer {
        Some(answer) => verdict(pending, &json!(answer)),
        None => refusal(&pending, "the request for approval got no answer"),
    })
}

/// The answer that a repeated call brings. What runs is the sealed call, which is the one that the user was shown.
pub(super) fn answered(
    request: &CallToolRequestParams,
    seal: &RequestStateCodec,
) -> Result<Option<Verdict>, ErrorData> {
    let Some(state) = &request.request_state else {
        return Ok(None);
    };
    let opened = seal.open_json_with(state, request.name.as_bytes());
    let pending = opened.map_err(|_| {
        ErrorData::invalid_params(
            "the request state is not valid, or has expired; call the tool afresh",
            None,
        )
    })?;
    Ok(request
        .input_responses
        .as_ref()
        .and_then(|answers| answers.get(QUESTION))
        .map(|answer| verdict(pending, answer)))
}
