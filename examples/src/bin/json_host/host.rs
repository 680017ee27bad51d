//! A whole host, on the public API alone. It checks only who is calling, and leaves the rest to the agent.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use futures_util::{StreamExt, stream};
use serde_json::value::RawValue;
use serde_json::{Value, json};
use skillbase::hosting::http::{Refusal, StateKey, credentials, is_same_secret, read_body};
use skillbase::{Agent, Answer, CallOptions, Caller, Cancellation, HostRequest, Secret, Session};
use tokio::sync::mpsc;

const HOST: &str = "json";
pub const QUESTION_LIFETIME: Duration = Duration::from_secs(600);

type Shared = State<Arc<Host>>;
type Answered = Result<Response, Refusal>;

pub struct Host {
    pub agent: Agent,
    pub callers: Vec<(Secret, Caller)>,
    /// Seals each waiting call, which its client carries. Replicas must make it from one secret.
    pub key: StateKey,
    /// Ends the calls that a shutdown can wait for no longer.
    pub shutdown: Cancellation,
}

/// A new call, or the answers to one that waits. An answer of null declines.
#[derive(serde::Deserialize)]
struct Request {
    tool: Option<String>,
    arguments: Option<Box<RawValue>>,
    state: Option<String>,
    answers: Option<BTreeMap<String, Option<Value>>>,
}

impl Host {
    pub fn routes(self) -> Router {
        Router::new()
            .route("/sessions", post(start))
            .route("/sessions/{id}", get(list).post(call).delete(end))
            .with_state(Arc::new(self))
    }

    fn caller(&self, headers: &HeaderMap) -> Result<Caller, Refusal> {
        let given = credentials(headers, "Bearer").unwrap_or_default();
        let mut callers = self.callers.iter();
        callers
            .find(|(token, _)| is_same_secret(given.as_bytes(), token.expose().as_bytes()))
            .map(|(_, caller)| caller.clone())
            .ok_or(Refusal::unauthorized("Bearer"))
    }

    async fn session(&self, headers: &HeaderMap, id: &str) -> Result<Session, Refusal> {
        let found = self.agent.find_session(self.caller(headers)?, id).await;
        let gone = Refusal::new(StatusCode::NOT_FOUND, "Start a new session.");
        found.map_err(unavailable)?.ok_or(gone)
    }

    /// The last line of a call: its result, its error or its questions.
    async fn run(&self, session: Session, request: Request, options: CallOptions) -> Value {
        let binding = json!(session.key());
        let outcome = match (request.tool, request.state) {
            (Some(tool), None) => {
                let arguments = request.arguments.as_deref().map_or("{}", RawValue::get);
                session.call_with(&tool, arguments, options).await
            }
            (None, Some(state)) => {
                let Some(call) = self.key.open(&state, &binding) else {
                    return json!({ "error": "The state has expired or is not yours." });
                };
                let given = request.answers.into_iter().flatten();
                let answers = given.map(|(key, to)| (key, to.map_or(Answer::Decline, Into::into)));
                session.answer_with(&call, options.answers(answers)).await
            }
            _ => return json!({ "error": "Send either `tool` or `state`." }),
        };
        let error = match outcome {
            Ok(reply) => return json!({ "result": reply.text_for(&Default::default()) }),
            Err(error) => error,
        };
        let Some(call) = error.waiting_call() else {
            return json!({ "error": error.to_string() });
        };
        match self.key.seal(call, &binding) {
            Ok(state) => json!({ "questions": call.questions(), "state": state }),
            Err(error) => json!({ "error": error.to_string() }),
        }
    }
}

async fn start(host: Shared, headers: HeaderMap) -> Answered {
    let started = host.agent.start_session(host.caller(&headers)?).await;
    Ok(Json(json!({ "id": started.map_err(unavailable)?.id() })).into_response())
}

async fn end(host: Shared, id: Path<String>, headers: HeaderMap) -> Result<(), Refusal> {
    let session = host.session(&headers, &id).await?;
    session.end().await.map_err(unavailable)
}

async fn list(host: Shared, id: Path<String>, headers: HeaderMap) -> Answered {
    let catalog = host.session(&headers, &id).await?.catalog().await;
    let tools = catalog.map_err(unavailable)?.tools(HOST);
    let entries = tools.iter().map(|tool| {
        json!({ "name": tool.name(), "description": tool.description(), "schema": tool.schema() })
    });
    Ok(Json(Value::from_iter(entries)).into_response())
}

/// Answers with lines of JSON: any reports of progress, and then the outcome.
async fn call(host: Shared, id: Path<String>, headers: HeaderMap, body: Body) -> Answered {
    let session = host.session(&headers, &id).await?;
    let request = serde_json::from_slice(&read_body(body).await?)
        .map_err(|error| Refusal::new(StatusCode::BAD_REQUEST, error))?;
    let (lines, mut unsent) = mpsc::channel(64);
    // A tool that is left to finish must not hold the response open.
    let reports = lines.downgrade();
    let options = CallOptions::new()
        .request(HostRequest::new(HOST, || Value::Null))
        .sends_questions(QUESTION_LIFETIME)
        .shutdown(host.shutdown.clone())
        .on_progress(move |report| {
            let line = json!({ "done": report.done, "total": report.total });
            _ = reports.upgrade().map(|lines| lines.try_send(line));
        });
    tokio::spawn(async move {
        tokio::select! {
            line = host.run(session, request, options) => drop(lines.send(line).await),
            // The client has hung up. Dropping a call cancels it.
            () = lines.closed() => {}
        }
    });
    let lines = stream::poll_fn(move |context| unsent.poll_recv(context));
    let body = Body::from_stream(lines.map(|line| std::io::Result::Ok(format!("{line}\n"))));
    Ok(([("content-type", "application/x-ndjson")], body).into_response())
}

fn unavailable(error: impl ToString) -> Refusal {
    Refusal::new(StatusCode::SERVICE_UNAVAILABLE, error)
}
