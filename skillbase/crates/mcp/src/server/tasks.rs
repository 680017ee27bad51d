//! The tasks extension of 2026-07-28.

use std::time::{Duration, SystemTime};

use chrono::{DateTime, SecondsFormat, Utc};
use rmcp::ErrorData;
use rmcp::model::{CreateTaskResult, GetTaskResult, InputResponses, TASKS_EXTENSION_ID};
use serde_json::{Value, json};
use skillbase::hosting::text::echo;
use skillbase::hosting::{Cause, Task, TaskState};
use skillbase::{CallError, CallErrorKind, Reply};

use super::convert::{internal, typed};
use super::elicitation;
use super::link::Link;
use super::results::{protocol_error, result};
use super::shared::{Context, Exchange, Server};

const POLL_INTERVAL_MS: u64 = 1000;
/// A task is kept for this long after its end, and so for at least this long after its start.
const LEAST_LIFETIME: Duration = Duration::from_secs(86_400);

/// Whether a call to a task is to be answered with a task of the extension.
pub(super) fn are_wanted(server: &Server, link: &Link) -> bool {
    let declares =
        |capabilities: &Value| capabilities["extensions"][TASKS_EXTENSION_ID].is_object();
    server.offers_tasks
        && link.is_stateless
        && link
            .meta
            .get("io.modelcontextprotocol/clientCapabilities")
            .is_some_and(declares)
}

pub(super) fn created(handle: &str) -> Result<CreateTaskResult, ErrorData> {
    let now = SystemTime::now();
    Ok(CreateTaskResult::new(typed(fields(
        handle,
        now,
        now,
        LEAST_LIFETIME,
    ))?))
}

fn fields(handle: &str, created: SystemTime, updated: SystemTime, lifetime: Duration) -> Value {
    let text = |time| DateTime::<Utc>::from(time).to_rfc3339_opts(SecondsFormat::Millis, true);
    json!({
        "taskId": handle,
        "status": "working",
        "createdAt": text(created),
        "lastUpdatedAt": text(updated),
        "ttlMs": lifetime.as_millis() as u64,
        "pollIntervalMs": POLL_INTERVAL_MS,
    })
}

fn task(context: &Context, handle: &str) -> Result<Task, ErrorData> {
    Ok(Task::new(&Exchange::of(context)?.session, handle))
}

pub(super) async fn get(context: &Context, handle: &str) -> Result<GetTaskResult, ErrorData> {
    let status = task(context, handle)?
        .status()
        .await
        .map_err(protocol_error)?;
    let lifetime = status
        .expiry
        .duration_since(status.created)
        .unwrap_or(LEAST_LIFETIME);
    let mut fields = fields(handle, status.created, status.updated, lifetime);
    fields["statusMessage"] = json!(status.progress.map(|progress| progress.to_string()));
    match status.state {
        TaskState::Working => {}
        TaskState::Asking(questions) => {
            let declared = json!(context.client_capabilities().unwrap_or_default());
            if let Some(needed) = questions
                .iter()
                .find_map(|(_, question)| elicitation::missing_capability(question, &declared))
            {
                return Err(ErrorData::missing_required_client_capability(typed(
                    needed,
                )?));
            }
            let requests = questions
                .iter()
                .map(|(id, question)| (id, elicitation::request(question, handle)));
            (fields["status"], fields["inputRequests"]) =
                ("input_required".into(), requests.collect());
        }
        TaskState::Ended(outcome) => add_outcome(&mut fields, outcome, &Link::new(context)),
    }
    Ok(GetTaskResult::new(typed(fields)?))
}

/// A tool's own error is a result. Only what the tool had no say in makes the task `failed`.
fn add_outcome(fields: &mut Value, outcome: Result<Reply, CallError>, link: &Link) {
    if let Err(error) = &outcome {
        fields["statusMessage"] = error.to_string().into();
    }
    let answer = match outcome {
        Err(error) if error.kind() == CallErrorKind::Cancelled => {
            return fields["status"] = "cancelled".into();
        }
        Err(error)
            if error.kind() == CallErrorKind::Panicked || error.cause() == Cause::Interrupted =>
        {
            Err(internal(error))
        }
        outcome => result(outcome, None, Vec::new(), link),
    };
    match answer {
        Ok(result) => (fields["status"], fields["result"]) = ("completed".into(), json!(result)),
        Err(error) => (fields["status"], fields["error"]) = ("failed".into(), json!(error)),
    }
}

/// A response to what is not open is ignored, as the extension asks.
pub(super) async fn update(
    context: &Context,
    handle: &str,
    responses: &InputResponses,
) -> Result<(), ErrorData> {
    let task = task(context, handle)?;
    let TaskState::Asking(questions) = task.status().await.map_err(protocol_error)?.state else {
        return Ok(());
    };
    let mut answers = Vec::new();
    for (id, question) in questions {
        if let Some(response) = responses.get(&id) {
            let malformed = || {
                ErrorData::invalid_params(
                    format!(
                        "the response to `{}` is not a result of its request",
                        echo(&id)
                    ),
                    None,
                )
            };
            let answer = elicitation::answer(&question, response).ok_or_else(malformed)?;
            answers.push((id, answer));
        }
    }
    task.answer(&answers)
        .await
        .map(drop)
        .map_err(protocol_error)
}

pub(super) async fn cancel(context: &Context, handle: &str) -> Result<(), ErrorData> {
    task(context, handle)?
        .cancel()
        .await
        .map(drop)
        .map_err(protocol_error)
}
