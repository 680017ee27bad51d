//! Takes one request to the server through its questions, which become this call's own.
//!
//! Asking drops the handler, so the request's place is remembered in the call. A server from 2026-07-28 on gives a
//! state for that, and an older one keeps its request open. The open request, or the session's process that gave the
//! state, is parked here until the answer comes.

use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::future::try_join_all;
use rmcp::model::{ErrorCode, ProgressNotificationParam};
use rmcp::service::ServiceError;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use skillbase::{CallContext, Environment, Progress, ToolError};
use tokio::sync::oneshot;

use super::client::{Event, InFlight};
use super::connection::Connection;
use super::sessions::{Lease, Sessions};
use super::settings::Settings;
use super::share::{Holder, Permits, has_room, holder};
#[cfg(feature = "opentelemetry")]
use super::telemetry::{Durations, pass_on_trace};

const MAX_PARKED: usize = 1000;
const PARKING_TIME: Duration = Duration::from_secs(600);
/// The wait before a request is repeated for a server that has asked nothing. The call's time limit ends these.
const POLL_INTERVAL: Duration = Duration::from_millis(100);
const ROUND: &str = "mcp_gateway";
const ROUND_VERSION: u32 = 1;

pub(super) struct Upstream {
    pub(super) settings: Settings,
    pub(super) sessions: Sessions,
    permits: Permits,
    parked: Mutex<HashMap<u64, Parked>>,
    #[cfg(feature = "opentelemetry")]
    durations: Durations,
}

/// A request that waits for its answer, and where that goes.
type OpenRequest = (InFlight, oneshot::Sender<Value>);

struct Parked {
    holder: Holder,
    lease: Lease,
    open: Option<OpenRequest>,
    /// Dropping it ends the timer that would give the request up.
    _timer: oneshot::Sender<()>,
}

/// What the server waits for. It is stored in the pending call.
#[derive(Serialize, Deserialize)]
struct Round {
    version: u32,
    /// How many rounds with questions came before it.
    earlier: usize,
    /// The parameters of each elicitation, by its key.
    questions: BTreeMap<String, Value>,
    state: Option<String>,
    parked: Option<u64>,
}

impl Upstream {
    pub(super) async fn open(
        settings: Settings,
        environment: Environment,
    ) -> Result<Arc<Self>, ToolError> {
        let sessions = Sessions::open(settings.clone(), environment).await?;
        Ok(Arc::new(Self {
            permits: Permits::new(settings.max_calls),
            settings,
            sessions,
            parked: Mutex::default(),
            #[cfg(feature = "opentelemetry")]
            durations: Durations::new(),
        }))
    }

    /// The result of a request.
    pub(super) async fn request(
        self: &Arc<Self>,
        call: &CallContext,
        method: &str,
        params: Value,
    ) -> Result<Value, ToolError> {
        // A destructive tool is left to finish, but its server is still told that the call is over.
        tokio::select! {
            biased;
            () = call.cancellation().cancelled() => Err(ToolError::new("The call was cancelled. Check its effect before calling it again.")),
            result = self.through_rounds(call, method, params) => result,
        }
    }

    async fn through_rounds(
        self: &Arc<Self>,
        call: &CallContext,
        method: &str,
        params: Value,
    ) -> Result<Value, ToolError> {
        #[cfg(feature = "opentelemetry")]
        let (params, started) = (pass_on_trace(method, params), tokio::time::Instant::now());
        let mut round = last_round(call)?;
        let (mut lease, mut scale) = (None, 1.0);
        loop {
            let responses = match &round {
                Some(round) => responses(call, round).await?,
                None => Map::new(),
            };
            let _permit = self.permits.acquire(&call.caller()).await?;
            let (held, mut request) = self
                .go_on(
                    call,
                    lease,
                    method,
                    params.clone(),
                    round.as_ref(),
                    responses,
                )
                .await?;
            let earlier = round.map_or(0, |round| {
                round.earlier + usize::from(!round.questions.is_empty())
            });
            let next = loop {
                let closed = Event::Ended(Err(ServiceError::TransportClosed));
                match request.recv().await.unwrap_or(closed) {
                    Event::Progress(report) => call.report(progress(report, &mut scale)),
                    Event::Question(question, respond) => {
                        let questions = BTreeMap::from([("question".to_owned(), question)]);
                        break Round {
                            version: ROUND_VERSION,
                            earlier,
                            questions,
                            state: None,
                            parked: Some(self.park(
                                call,
                                held.clone(),
                                Some((request, respond)),
                            )?),
                        };
                    }
                    Event::Ended(Ok(result)) if result["resultType"] == "input_required" => {
                        let mut next = required_input(&result, earlier)?;
                        if held.is_own() && !next.questions.is_empty() {
                            next.parked = Some(self.park(call, held.clone(), None)?);
                        }
                        break next;
                    }
                    Event::Ended(result) => {
                        #[cfg(feature = "opentelemetry")]
                        self.durations
                            .record(method, &params, &result, started.elapsed());
                        return result.map_err(failure);
                    }
                }
            };
            call.remember(ROUND, &next)?;
            (round, lease) = (Some(next), Some(held));
        }
    }

    /// Sends the request, or the answers to its last round. `held` is the connection of that round, if this run made it.
    async fn go_on(
        &self,
        call: &CallContext,
        held: Option<Lease>,
        method: &str,
        mut params: Value,
        round: Option<&Round>,
        responses: Map<String, Value>,
    ) -> Result<(Lease, InFlight), ToolError> {
        let lease = match (round.and_then(|round| round.parked), held) {
            (Some(id), _) => {
                let parked = self.unpark(id).ok_or_else(gone)?;
                if let Some((request, respond)) = parked.open {
                    let response = responses.into_values().next().unwrap_or_default();
                    respond.send(response).map_err(|_| gone())?;
                    return Ok((parked.lease, request));
                }
                parked.lease
            }
            (None, Some(held)) => held,
            (None, None) => {
                let lease = self.sessions.lease(call, method).await?;
                // Another process gave this state, and to this one it could mean another question.
                if round.is_some() && lease.is_own() {
                    return Err(gone());
                }
                lease
            }
        };
        if !responses.is_empty() {
            // Middleware may run this call again, and a yes is good for one run.
            call.remember(ROUND, &Value::Null)?;
        }
        if let Some(round) = round {
            params["requestState"] = json!(round.state);
            params["inputResponses"] = json!((!responses.is_empty()).then_some(responses));
        }
        let request = serde_json::from_value(json!({ "method": method, "params": params }))?;
        let Connection { client, peer } = &lease.connection;
        let request = client.send(peer, request).await.map_err(failure)?;
        Ok((lease, request))
    }

    fn unpark(&self, id: u64) -> Option<Parked> {
        self.parked.lock().ok()?.remove(&id)
    }

    fn park(
        self: &Arc<Self>,
        call: &CallContext,
        lease: Lease,
        open: Option<OpenRequest>,
    ) -> Result<u64, ToolError> {
        let mut parked = self.parked.lock()?;
        let holder = holder(&call.caller());
        if !has_room(&holder, parked.values().map(|one| &one.holder), MAX_PARKED) {
            return Err(ToolError::new(
                "Too many questions of this server are open. Answer or decline some, or try again later.",
            ));
        }
        // The ID is random, so that an answer which reaches another replica finds nothing there.
        let id = RandomState::new().hash_one(());
        let ((timer, taken), upstream) = (oneshot::channel(), Arc::downgrade(self));
        parked.insert(
            id,
            Parked {
                holder,
                lease,
                open,
                _timer: timer,
            },
        );
        let timeout = self.settings.timeout();
        tokio::spawn(async move {
            if tokio::time::timeout(PARKING_TIME, taken).await.is_err()
                && let Some(parked) = upstream.upgrade().and_then(|upstream| upstream.unpark(id))
                && let Some((mut request, respond)) = parked.open
            {
                // The request gets time to end by itself, since no question is trusted after a cancellation.
                drop(respond);
                _ = tokio::time::timeout(timeout, async {
                    while request.recv().await.is_some() {}
                })
                .await;
            }
        });
        Ok(id)
    }
}

fn gone() -> ToolError {
    ToolError::new(
        "The server no longer waits for this answer, or waits on another replica, so it was not sent. Check whether the call took effect, and call it afresh if not.",
    )
}

/// The round that this call stopped in, if it has asked before.
fn last_round(call: &CallContext) -> Result<Option<Round>, ToolError> {
    match call.recall::<Value>(ROUND)? {
        None => Ok(None),
        Some(Value::Null) => Err(ToolError::new(
            "The answer has been sent to the server once, and the call failed. Check whether it took effect before you call it afresh.",
        )),
        Some(round) if round["version"] == ROUND_VERSION => {
            Ok(Some(serde_json::from_value(round)?))
        }
        Some(_) => Err(ToolError::new(
            "This question was asked by a later release of the gateway, so its answer was not sent. Call it afresh.",
        )),
    }
}

fn required_input(result: &Value, earlier: usize) -> Result<Round, ToolError> {
    let requests = result["inputRequests"].as_object().into_iter().flatten();
    let questions = requests.map(|(key, request)| match request["method"].as_str() {
        Some("elicitation/create") => Ok((key.clone(), request["params"].clone())),
        _ => Err(ToolError::new(format!(
            "The server needs {} of its client, which this gateway does not offer.",
            request["method"]
        ))),
    });
    Ok(Round {
        version: ROUND_VERSION,
        earlier,
        questions: questions.collect::<Result<_, _>>()?,
        state: result["requestState"].as_str().map(Into::into),
        parked: None,
    })
}

/// Asks a round's questions together, and gives the results for the server.
async fn responses(call: &CallContext, round: &Round) -> Result<Map<String, Value>, ToolError> {
    if round.questions.is_empty() {
        tokio::time::sleep(POLL_INTERVAL).await;
    }
    let asked = round
        .questions
        .iter()
        .map(|(key, question)| respond(call, round.earlier, key, question));
    Ok(try_join_all(asked).await?.into_iter().collect())
}

async fn respond(
    call: &CallContext,
    earlier: usize,
    key: &str,
    question: &Value,
) -> Result<(String, Value), ToolError> {
    // A server may use a key again in a later round, and a call may not.
    let own_key = if earlier == 0 {
        key.to_owned()
    } else {
        format!("{key}_{}", earlier + 1)
    };
    let message = question["message"].as_str().unwrap_or_default();
    let accepted = match question["url"].as_str() {
        Some(url) => call
            .ask_to_open(&own_key, message, url)
            .await?
            .then(|| json!({ "action": "accept" })),
        None => {
            let content = call
                .ask_with_schema(&own_key, message, &question["requestedSchema"])
                .await?;
            content.map(|content| json!({ "action": "accept", "content": content }))
        }
    };
    Ok((
        key.to_owned(),
        accepted.unwrap_or_else(|| json!({ "action": "decline" })),
    ))
}

/// Our progress is in whole units, so it is in hundredths from the server's first fraction on.
fn progress(report: ProgressNotificationParam, scale: &mut f64) -> Progress {
    if report.progress.fract() != 0.0 {
        *scale = 100.0;
    }
    let whole = |amount: f64| (amount * *scale).round() as usize;
    let mut progress = Progress::new(whole(report.progress));
    (progress.total, progress.message) = (report.total.map(whole), report.message);
    progress
}

fn failure(error: ServiceError) -> ToolError {
    match error {
        ServiceError::McpError(refusal) if refusal.code == ErrorCode::RESOURCE_NOT_FOUND => ToolError::not_found(refusal.message),
        ServiceError::McpError(refusal) => ToolError::new(refusal.message),
        lost => ToolError::new("The server of this tool is not answering. Check whether the call took effect before you repeat it.").with_detail(lost),
    }
}
