//! Finds the session of each HTTP request, and answers it directly or hands it to rmcp.

use std::sync::Arc;
use std::time::SystemTime;

use axum::body::{Body, Bytes};
use http::request::Parts;
use http::{HeaderValue, Method, Request, Response, StatusCode};
use http_body_util::{BodyExt, Full};
use rmcp::model::{InitializeRequestParams, RequestId};
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use serde::Deserialize;
use serde_json::json;
use skillbase::hosting::http::{Refusal, json_response};
use skillbase::hosting::stores::IDLE_LIMIT;
use skillbase::hosting::{HostSession, Target};
use skillbase::{CallError, Caller, ResponseBody, Session, Subscription};
use tokio::sync::oneshot;

use super::auth::Credentials;
use super::convert::internal;
use super::direct::{Begun, InSession, Plain, Route};
use super::handler::Handler;
use super::manager::{Manager, asker_of};
use super::message::Message;
use super::open_requests::HeldId;
use super::shared::{
    Exchange, LISTEN, NOTICES_IN_STREAM, Sender, Server, Stream, is_stateless_version,
};
use super::step_up::{ListedAccess, StepUp};
use super::workers::{HANDSHAKE, Handshakes, Workers, handshake};
use super::{batch, direct, sign_in, streams, tools};

const SESSION_ID: &str = "mcp-session-id";

type Answer = Result<Response<ResponseBody>, Refusal>;

pub(super) struct Router {
    pub(super) server: Arc<Server>,
    workers: Arc<Workers>,
    rmcp: StreamableHttpService<Handler, Manager>,
}

/// A request that has been read, and whose caller is known.
struct Incoming {
    head: Parts,
    body: Bytes,
    id: Option<RequestId>,
    method: String,
    arguments: Option<Arc<str>>,
    /// What it is for, if its caller could ask for a scope that this needs.
    step_up: Option<(StepUp, Target<'static>)>,
    /// When its token expires.
    expiry: Option<SystemTime>,
    /// Whether it is a call that may end in a 401.
    may_need_sign_in: bool,
}

impl Router {
    pub(super) fn new(server: Arc<Server>, mut config: StreamableHttpServerConfig) -> Self {
        config.session_store = Some(Arc::new(Handshakes));
        let (workers, for_handlers) = (Arc::new(Workers::new()), server.clone());
        let handler = move || Ok(Handler::new(for_handlers.clone()));
        let rmcp = StreamableHttpService::new(handler, workers.manager.clone(), config);
        Self {
            server,
            workers,
            rmcp,
        }
    }

    pub(super) async fn close(&self) {
        self.server.drain().await;
        self.rmcp.config.cancellation_token.cancel();
    }

    pub(super) async fn route(
        &self,
        mut credentials: Credentials,
        head: Parts,
        body: Bytes,
    ) -> Answer {
        let (server, hosts) = (&self.server, &self.rmcp.config.allowed_hosts);
        let listed_access = credentials.step_up.as_ref().and_then(StepUp::listed_access);
        match Plain::read_http(&server.agent, &head, &body, hosts) {
            Some((request, Route::Stateless)) => {
                let (step_up, caller) = (credentials.step_up.take(), credentials.stateless(server));
                if let Some((step_up, call)) = step_up.zip(request.call.as_ref()) {
                    let target = Target::Tool(call.name.clone().into());
                    Box::pin(step_up.check_stateless(&caller, &target, Some(&call.arguments)))
                        .await?;
                }
                return Ok(direct::stateless(
                    server,
                    caller,
                    request,
                    &head.headers,
                    listed_access,
                )
                .await);
            }
            Some((request, Route::InSession { id, version })) => {
                let found = match Box::pin(self.find_session(&credentials.caller, id)).await? {
                    Ok(found) => found,
                    Err(error) => return store_failure(Some(request.id), &error),
                };
                if let Some((step_up, call)) =
                    credentials.step_up.as_ref().zip(request.call.as_ref())
                {
                    Box::pin(
                        step_up.check(&found.session, &Target::Tool(call.name.clone().into())),
                    )
                    .await?;
                }
                if let Some(place) = self.place_in(&found, version, &request.id) {
                    let begun =
                        direct::in_session(server, place, request, &head.headers, listed_access);
                    return match Box::pin(begun).await {
                        Begun::Answered(response) => Ok(response),
                        Begun::Running { exchange, id, tool } => {
                            let response = self.hand_over(head, exchange, id, tool);
                            Box::pin(HANDSHAKE.scope(found.handshake, response)).await
                        }
                    };
                }
            }
            None => {}
        }
        if batch::is_batch(&body) && head.headers.contains_key(SESSION_ID) {
            return Box::pin(self.route_batch(credentials, head, body)).await;
        }
        Box::pin(self.route_one(credentials, head, body)).await
    }

    /// The inner error is a failure of the store.
    async fn find_session(
        &self,
        caller: &Caller,
        id: &str,
    ) -> Result<Result<HostSession, CallError>, Refusal> {
        let found = HostSession::find(&self.server.agent, caller.clone(), id).await;
        found.transpose().ok_or_else(session_not_found)
    }

    /// Gives a plain request its place in a session, unless rmcp must first make the session's worker or refuse the request.
    fn place_in(&self, found: &HostSession, version: &str, id: &RequestId) -> Option<InSession> {
        let handshake =
            InitializeRequestParams::deserialize(&found.handshake["initialize_params"]).ok();
        let handshake = handshake.filter(|hello| hello.protocol_version.as_str() == version)?;
        let (worker, ended) = self.workers.id_for(&found.session).ok()?;
        Some(InSession {
            held: HeldId::new(self.workers.manager.requests_of(&worker)?, id)?,
            session: found.session.clone(),
            handshake,
            stream: Stream::new(worker, ended),
        })
    }

    /// Has rmcp open a stream for a call that is already running. It gets a bare request, with nothing to refuse.
    async fn hand_over(
        &self,
        mut head: Parts,
        exchange: Arc<Exchange>,
        id: RequestId,
        tool: String,
    ) -> Answer {
        let response = match &exchange.stream {
            Some(stream) if !stream.ended.is_cancelled() => {
                let worker = HeaderValue::from_str(&stream.worker).map_err(failed)?;
                head.headers.insert(SESSION_ID, worker);
                let bare = json!({ "jsonrpc": "2.0", "id": id, "method": "tools/call", "params": { "name": tool } });
                let may_need_sign_in = self.may_need_sign_in(&Target::Tool(tool.into()));
                let body = bare.to_string().into();
                let sent = self.send(head, body, exchange.clone(), may_need_sign_in);
                sent.await.map(ResponseBody)
            }
            _ => session_not_found().into_response(),
        };
        if response.status().is_success() {
            return Ok(response);
        }
        // A session that has ended gets no stream. Its call has begun all the same, and the client must hear how it went.
        let not_taken = exchange.begun.lock().take();
        Ok(match not_taken {
            Some(task) => direct::without_stream(&self.server, &exchange, id, task.await),
            None => response,
        })
    }

    /// Whether a request may end in a 401.
    fn may_need_sign_in(&self, target: &Target<'_>) -> bool {
        // A tool that the agent lacks may be one of the session's own.
        let may_be_repeated = || match target {
            Target::Tool(name) => (self.server.agent.tool(name))
                .is_none_or(|tool| tool.forwards() || sign_in::is_safe_to_repeat(&tool)),
            _ => true,
        };
        self.server.challenge.is_some() && may_be_repeated()
    }

    /// Each message is routed as if it had come alone, and their responses share one stream.
    async fn route_batch(&self, credentials: Credentials, head: Parts, body: Bytes) -> Answer {
        let id = head
            .headers
            .get(SESSION_ID)
            .and_then(|id| id.to_str().ok())
            .unwrap_or_default();
        let handshake = match self.find_session(&credentials.caller, id).await? {
            Ok(found) => found.handshake,
            Err(error) => return store_failure(None, &error),
        };
        let version = handshake["initialize_params"]["protocolVersion"].as_str();
        let messages = batch::split(&body, version)
            .map_err(|problem| Refusal::new(StatusCode::BAD_REQUEST, problem))?;
        let mut responses = Vec::new();
        for message in messages {
            let answer = self
                .route_one(credentials.clone(), head.clone(), body.slice_ref(message))
                .await;
            responses.push((
                Message::read(message, |_| false).id,
                answer.unwrap_or_else(Refusal::into_response),
            ));
        }
        Ok(batch::merge(responses).await)
    }

    async fn route_one(
        &self,
        mut credentials: Credentials,
        mut head: Parts,
        body: Bytes,
    ) -> Answer {
        let agent = &self.server.agent;
        let (step_up, expiry) = (credentials.step_up.take(), credentials.expiry);
        if let Some(access) = step_up.as_ref().and_then(StepUp::listed_access) {
            head.extensions.insert(ListedAccess(access));
        }
        let message = Message::read(&body, |tool| {
            agent
                .tool(tool)
                .is_some_and(|tool| tools::has_header_parameter(&tool))
        });
        message.check_size().map_err(too_large)?;
        // rmcp never sees an ID that a client sent.
        let session_id = head.headers.remove(SESSION_ID);
        let version = head
            .headers
            .get("mcp-protocol-version")
            .and_then(|version| version.to_str().ok());
        let is_stateless = version.is_some_and(is_stateless_version);

        let step_up = step_up.and_then(|step_up| Some((step_up, message.target()?)));
        let may_need_sign_in = message
            .target()
            .is_some_and(|target| self.may_need_sign_in(&target));
        let Message {
            json,
            id,
            method,
            arguments,
            ..
        } = message;
        let request = Incoming {
            head,
            body: json.into_owned().into(),
            id,
            method,
            arguments,
            step_up,
            expiry,
            may_need_sign_in,
        };
        match session_id.filter(|_| !is_stateless) {
            Some(id) => {
                Box::pin(self.in_session(
                    credentials.caller,
                    id.to_str().unwrap_or_default(),
                    request,
                ))
                .await
            }
            None if request.method == "initialize" => {
                Box::pin(self.start_session(credentials.caller, request)).await
            }
            None => {
                let caller = credentials.stateless(&self.server);
                if let Some((step_up, target)) = &request.step_up {
                    Box::pin(step_up.check_stateless(&caller, target, request.arguments.as_ref()))
                        .await?;
                }
                if request.method != LISTEN {
                    return Ok(self
                        .to_rmcp(request, Sender::Stateless(caller), None)
                        .await
                        .map(ResponseBody));
                }
                Box::pin(Subscription::new(&caller.session()).ready()).await;
                let response = self.to_rmcp(request, Sender::Stateless(caller), None).await;
                Ok(response.map(|body| ResponseBody(streams::until_expiry(body, expiry))))
            }
        }
    }

    async fn start_session(&self, caller: Caller, request: Incoming) -> Answer {
        let handshake = handshake(&request.body).map_err(too_large)?;
        let session = match HostSession::start(&self.server.agent, caller, handshake).await {
            Ok(started) => started.session,
            Err(error) => return store_failure(request.id, &error),
        };
        let mut response = self
            .to_rmcp(request, Sender::InSession(session.clone()), None)
            .await;
        let ours = session.id().and_then(|id| HeaderValue::from_str(id).ok());
        match response.headers_mut().remove(SESSION_ID).zip(ours) {
            Some((worker, ours)) => {
                self.workers
                    .adopt(&session, worker.to_str().unwrap_or_default());
                response.headers_mut().insert(SESSION_ID, ours);
            }
            None => _ = session.end().await,
        }
        Ok(response.map(ResponseBody))
    }

    async fn in_session(&self, caller: Caller, id: &str, mut request: Incoming) -> Answer {
        let HostSession {
            session, handshake, ..
        } = match self.find_session(&caller, id).await? {
            Ok(found) => found,
            Err(error) => return store_failure(request.id, &error),
        };
        if let Some((step_up, target)) = &request.step_up {
            Box::pin(step_up.check(&session, target)).await?;
        }
        let (worker, ended) = match request.id.as_ref().filter(|_| request.method.is_empty()) {
            Some(question) => asker_of(question)
                .and_then(|asker| self.workers.find(&session, asker))
                .ok_or_else(question_not_open)?,
            None => self.workers.id_for(&session).map_err(failed)?,
        };
        let header = HeaderValue::from_str(&worker).map_err(failed)?;
        request.head.headers.insert(SESSION_ID, header);

        let (method, expiry) = (request.head.method.clone(), request.expiry);
        let stream = Stream::new(worker, ended);
        let response = self.to_rmcp(
            request,
            Sender::InSession(session.clone()),
            Some(stream.clone()),
        );
        let mut response = HANDSHAKE.scope(handshake, response).await;
        if method == Method::DELETE && response.status().is_success() {
            self.workers.end(&session);
            if let Err(error) = session.end().await {
                return store_failure(None, &error);
            }
            // rmcp answers 202, which the official Python client reports as a failure.
            *response.status_mut() = StatusCode::NO_CONTENT;
        }
        let listening = (method == Method::GET).then(|| self.keep_alive(session));
        if listening.is_some() {
            response =
                response.map(|body| streams::while_read(streams::until_expiry(body, expiry)));
        }
        Ok(response.map(|body| ResponseBody(watched(body, stream, listening))))
    }

    async fn to_rmcp(
        &self,
        request: Incoming,
        sender: Sender,
        stream: Option<Stream>,
    ) -> Response<Body> {
        let mut exchange = self
            .server
            .exchange(sender, &request.method, request.arguments);
        exchange.stream = stream;
        self.send(
            request.head,
            request.body,
            exchange.into(),
            request.may_need_sign_in,
        )
        .await
    }

    async fn send(
        &self,
        mut head: Parts,
        body: Bytes,
        exchange: Arc<Exchange>,
        may_need_sign_in: bool,
    ) -> Response<Body> {
        let watched = may_need_sign_in.then(|| exchange.clone());
        head.extensions.insert::<Arc<Exchange>>(exchange);
        let response = self
            .rmcp
            .handle(Request::from_parts(head, Full::new(body)))
            .await
            .map(Body::new);
        let Some(exchange) = watched else {
            return response;
        };
        let response = sign_in::hold(response).await;
        sign_in::refusal(&self.server, &exchange)
            .map_or(response, |refusal| refusal.into_response().map(Body::new))
    }

    /// A session is not idle while its client listens, which is until what this gives is dropped.
    fn keep_alive(&self, session: Session) -> oneshot::Sender<()> {
        let (listening, mut stopped) = oneshot::channel();
        let workers = self.workers.clone();
        tokio::spawn(async move {
            while tokio::time::timeout(IDLE_LIMIT / 4, &mut stopped)
                .await
                .is_err()
            {
                if HostSession::has_ended(&session).await {
                    return workers.end(&session);
                }
            }
        });
        listening
    }
}

/// `body`, which makes room for a notice as each part of it is sent, and holds `listening` while it lasts.
fn watched(body: Body, stream: Stream, listening: Option<oneshot::Sender<()>>) -> Body {
    Body::new(body.map_frame(move |frame| {
        let (Stream { room, .. }, _held) = (&stream, &listening);
        if room.available_permits() < NOTICES_IN_STREAM {
            room.add_permits(1);
        }
        frame
    }))
}

fn session_not_found() -> Refusal {
    Refusal::new(
        StatusCode::NOT_FOUND,
        "Session not found. It may have ended; start a new one",
    )
}

fn question_not_open() -> Refusal {
    tracing::warn!(
        "an answer was refused, since its question is not open for those credentials on this replica; \
         route clients before 2026-07-28 by Mcp-Session-Id"
    );
    Refusal::new(
        StatusCode::BAD_REQUEST,
        "No question with this ID is open here for these credentials. Make the call again",
    )
}

fn failed(error: impl std::fmt::Display) -> Refusal {
    Refusal::new(StatusCode::INTERNAL_SERVER_ERROR, error)
}

fn too_large(problem: String) -> Refusal {
    Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, problem)
}

/// A request gets an error that its client can match to it.
fn store_failure(id: Option<RequestId>, error: &CallError) -> Answer {
    let id = id.ok_or_else(|| Refusal::new(StatusCode::SERVICE_UNAVAILABLE, error))?;
    let body = json!({ "jsonrpc": "2.0", "id": id, "error": internal(error) });
    Ok(json_response(StatusCode::OK, &body))
}
