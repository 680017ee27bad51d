//! Answers a [plain call](super::plain) without rmcp, by the same code that answers one through it.

use std::collections::HashMap;
use std::pin::pin;
use std::sync::{Arc, OnceLock};

use http::header::CONTENT_TYPE;
use http::{HeaderMap, HeaderValue, Response, StatusCode};
use parking_lot::Mutex;
use rmcp::model::{
    CallToolRequestParams, ErrorCode, RequestId, ServerJsonRpcMessage, ServerResult,
};
use rmcp::{Peer, RoleServer};
use skillbase::hosting::StatelessCaller;
use skillbase::{ResponseBody, Session};
use tokio::sync::{OnceCell, mpsc};
use tokio_util::sync::CancellationToken;

use super::call::call_tool;
use super::link::{Connection, Link};
use super::open_requests::OpenRequests;
use super::operation::{Operation, Subject};
use super::plain::{METHOD, PlainCall};
use super::shared::{Exchange, Sender, Server, is_stateless_version};
use super::sign_in;
use super::stdio_lines::Outgoing;

/// `exchange` has the call's arguments.
async fn answer(
    server: &Server,
    exchange: &Exchange,
    link: Link,
    id: RequestId,
    name: String,
    headers: Option<&HeaderMap>,
) -> ServerJsonRpcMessage {
    let operation = Operation::start(
        server,
        METHOD,
        Subject::Tool(&name),
        &id,
        &link.meta,
        headers,
    );
    operation.record_version(|| link.version());
    let link = Arc::new(link);
    let call = pin!(call_tool(
        server,
        exchange,
        &link,
        CallToolRequestParams::new(name)
    ));
    match operation.run_call(call).await {
        Ok(response) => {
            let mut result = ServerResult::from(response);
            if link.is_stateless {
                result.fill_missing_result_type();
            } else {
                result.strip_result_type_for_legacy_peer();
            }
            ServerJsonRpcMessage::response(result, id)
        }
        Err(error) => {
            tracing::warn!(%id, ?error, "a call was answered with an error");
            ServerJsonRpcMessage::error(error, Some(id))
        }
    }
}

pub(super) async fn over_http(
    server: &Server,
    caller: StatelessCaller,
    call: PlainCall,
    headers: &HeaderMap,
) -> Response<ResponseBody> {
    let exchange = server.exchange(Sender::Stateless(caller), METHOD, Some(call.arguments));
    let link = Link {
        connection: None,
        meta: call.meta,
        is_stateless: true,
        roots: OnceCell::new(),
    };
    let message = answer(server, &exchange, link, call.id, call.name, Some(headers)).await;
    if let Some(refusal) = sign_in::refusal(server, &exchange) {
        return refusal.into_response();
    }
    let body = serde_json::to_vec(&message).unwrap_or_default();
    let mut response = Response::new(ResponseBody(body.into()));
    let json = HeaderValue::from_static("application/json");
    response.headers_mut().insert(CONTENT_TYPE, json);
    // Of the errors that a call can end in, the specification gives only this one a status.
    if let ServerJsonRpcMessage::Error(failure) = &message
        && failure.error.code == ErrorCode::MISSING_REQUIRED_CLIENT_CAPABILITY
    {
        *response.status_mut() = StatusCode::BAD_REQUEST;
    }
    response
}

/// The plain calls of one stdio connection.
pub(super) struct StdioCalls {
    server: Arc<Server>,
    session: Session,
    output: mpsc::Sender<Outgoing>,
    opening: Arc<OnceLock<Opening>>,
    requests: Arc<OpenRequests>,
    running: Arc<Mutex<HashMap<RequestId, CancellationToken>>>,
}

/// How a connection began. Until rmcp has settled that, it answers everything.
pub(super) struct Opening {
    peer: Peer<RoleServer>,
    /// Whether there was a handshake, in a version whose requests need not describe their client.
    has_session: bool,
}

impl Opening {
    pub(super) fn of(peer: &Peer<RoleServer>) -> Self {
        let handshake = peer.peer_info();
        Self {
            peer: peer.clone(),
            has_session: handshake
                .is_some_and(|hello| !is_stateless_version(hello.protocol_version.as_str())),
        }
    }
}

impl StdioCalls {
    pub(super) fn new(
        server: Arc<Server>,
        session: Session,
        output: mpsc::Sender<Outgoing>,
        opening: Arc<OnceLock<Opening>>,
        requests: Arc<OpenRequests>,
    ) -> Self {
        Self {
            server,
            session,
            output,
            opening,
            requests,
            running: Arc::default(),
        }
    }

    /// Starts the call in `line`, and tells whether it was a plain one.
    pub(super) fn start(&self, line: &[u8]) -> bool {
        let Some((opening, call)) = self.opening.get().zip(PlainCall::read(line)) else {
            return false;
        };
        let names_version = call.meta.protocol_version().is_some();
        let is_stateless = call.is_stateless();
        if !is_stateless && (names_version || !opening.has_session) {
            return false;
        }
        // The other route refuses an ID that is in use.
        let Ok(request) = self.requests.open(&call.id) else {
            return false;
        };
        let cancelled = CancellationToken::new();
        self.running
            .lock()
            .insert(call.id.clone(), cancelled.clone());
        let mut exchange = self.server.exchange(
            self.server.on_stdio(&self.session, is_stateless),
            METHOD,
            Some(call.arguments),
        );
        exchange.on_stdio = Some(request.clone());
        let link = Link {
            connection: Some(Connection {
                peer: opening.peer.clone(),
                cancelled,
            }),
            meta: call.meta,
            is_stateless,
            roots: OnceCell::new(),
        };
        let (server, output, requests, running) = (
            self.server.clone(),
            self.output.clone(),
            self.requests.clone(),
            self.running.clone(),
        );
        tokio::spawn(async move {
            let message = Box::pin(answer(
                &server,
                &exchange,
                link,
                call.id.clone(),
                call.name,
                None,
            ))
            .await;
            drop(exchange);
            // A request that was cancelled gets no answer.
            let is_awaited = running.lock().remove(&call.id).is_some();
            if let (true, Ok(line)) = (is_awaited, server.line_limit.line(&message)) {
                requests.close(&call.id);
                _ = output
                    .send(Outgoing {
                        line,
                        written: None,
                        _request: Some(request),
                    })
                    .await;
            }
        });
        true
    }

    pub(super) fn cancel(&self, id: &RequestId) {
        if let Some(call) = self.running.lock().remove(id) {
            call.cancel();
        }
    }
}

impl Drop for StdioCalls {
    fn drop(&mut self) {
        self.running
            .lock()
            .values()
            .for_each(CancellationToken::cancel);
    }
}
