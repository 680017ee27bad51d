//! Plain requests over HTTP.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, Bytes};
use futures_util::future::BoxFuture;
use futures_util::stream;
use http::header::{CACHE_CONTROL, CONTENT_TYPE};
use http::{HeaderMap, HeaderValue, Response, StatusCode};
use rmcp::model::{ErrorCode, InitializeRequestParams, RequestId, ServerJsonRpcMessage};
use skillbase::hosting::StatelessCaller;
use skillbase::{Access, ResponseBody, Session};
use tokio::time::timeout;

use super::answer;
use super::plain::Plain;
use crate::server::link::Link;
use crate::server::open_requests::{OpenRequest, OpenRequests};
use crate::server::shared::{Exchange, Sender, Server, Stream};
use crate::server::sign_in;

/// How often a slow call's stream says that it is alive, so that no proxy closes it.
const KEEP_ALIVE: Duration = Duration::from_secs(15);

/// Answers a request of 2026-07-28. If its client goes away, the future is dropped, which cancels the call.
pub(in crate::server) async fn stateless(
    server: &Server,
    caller: StatelessCaller,
    request: Plain,
    headers: &HeaderMap,
    listed_access: Option<Access>,
) -> Response<ResponseBody> {
    let exchange = server.exchange(
        Sender::Stateless(caller),
        request.method(),
        request.arguments(),
    );
    let link = Link {
        is_stateless: true,
        ..Link::default()
    };
    let answer = answer(server, &exchange, link, request, headers, listed_access).await;
    response(server, &exchange, answer)
}

/// A request's place in a session of a client before 2026-07-28. Dropping it frees the request's ID.
pub(in crate::server) struct InSession {
    session: Session,
    handshake: Arc<InitializeRequestParams>,
    stream: Stream,
    requests: Arc<OpenRequests>,
    id: RequestId,
    open: Arc<OpenRequest>,
}

impl InSession {
    /// It is `None` if the ID is in use, which rmcp's route refuses.
    pub(in crate::server) fn open(
        session: Session,
        handshake: InitializeRequestParams,
        stream: Stream,
        requests: Arc<OpenRequests>,
        id: &RequestId,
    ) -> Option<Self> {
        let open = requests.open(id).ok()?;
        Some(Self {
            session,
            handshake: handshake.into(),
            stream,
            requests,
            id: id.clone(),
            open,
        })
    }
}

impl Drop for InSession {
    fn drop(&mut self) {
        self.requests.close(&self.id);
    }
}

/// Answers with one JSON message if that is ready soon, and otherwise with a stream.
pub(in crate::server) async fn in_session(
    server: &Arc<Server>,
    place: InSession,
    request: Plain,
    headers: HeaderMap,
    listed_access: Option<Access>,
) -> Response<ResponseBody> {
    let mut exchange = server.exchange(
        Sender::InSession(place.session.clone()),
        request.method(),
        request.arguments(),
    );
    exchange.stream = Some(place.stream.clone());
    let exchange = Arc::new(exchange);
    let link = Link {
        handshake: Some(place.handshake.clone()),
        cancelled: Some(place.open.cancelled.clone()),
        ..Link::default()
    };
    let mut answering = Box::pin({
        let (server, exchange) = (server.clone(), exchange.clone());
        async move {
            let answer = answer(&server, &exchange, link, request, &headers, listed_access).await;
            // A request that was cancelled gets no answer.
            let is_awaited = !place.open.cancelled.is_cancelled();
            drop(place);
            is_awaited.then_some(answer)
        }
    });
    match timeout(sign_in::HOLD, &mut answering).await {
        Ok(Some(answer)) => response(server, &exchange, answer),
        Ok(None) => event_stream(Box::pin(async { None })),
        Err(_) => event_stream(answering),
    }
}

/// The text of a message, and the status that goes with it.
type Answer = (StatusCode, Vec<u8>);

async fn answer(
    server: &Server,
    exchange: &Exchange,
    mut link: Link,
    request: Plain,
    headers: &HeaderMap,
    listed_access: Option<Access>,
) -> Answer {
    link.meta = request.meta;
    let is_stateless = link.is_stateless;
    let message = match request.call {
        Some(call) => {
            answer::call(server, exchange, link, request.id, call.name, Some(headers)).await
        }
        None => match Box::pin(answer::list(
            server,
            exchange,
            &link,
            &request.id,
            headers,
            listed_access,
        ))
        .await
        {
            Ok(text) => return (StatusCode::OK, text),
            Err(error) => answer::failure(error, request.id),
        },
    };
    // Of the errors that these requests can end in, the specification gives only this one a status.
    let lacks_capability = matches!(&message, ServerJsonRpcMessage::Error(failure)
        if failure.error.code == ErrorCode::MISSING_REQUIRED_CLIENT_CAPABILITY);
    let status = if is_stateless && lacks_capability {
        StatusCode::BAD_REQUEST
    } else {
        StatusCode::OK
    };
    (status, serde_json::to_vec(&message).unwrap_or_default())
}

fn response(
    server: &Server,
    exchange: &Exchange,
    (status, text): Answer,
) -> Response<ResponseBody> {
    if let Some(refusal) = sign_in::refusal(server, exchange) {
        return refusal.into_response();
    }
    let mut response = Response::new(ResponseBody(text.into()));
    *response.status_mut() = status;
    response
        .headers_mut()
        .insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response
}

/// A stream of comments, which ends with the answer if there is one. Its events have no IDs, so a client that loses it
/// makes the request again, which is safe since it changes nothing.
fn event_stream(answering: BoxFuture<'static, Option<Answer>>) -> Response<ResponseBody> {
    let events = stream::unfold(Some(answering), async |answering| {
        let mut answering = answering?;
        let (event, rest) = match timeout(KEEP_ALIVE, &mut answering).await {
            Ok(answer) => ([b"data: ", &*answer?.1, b"\n\n"].concat(), None),
            Err(_) => (b":\n\n".to_vec(), Some(answering)),
        };
        Some((Ok::<_, Infallible>(Bytes::from(event)), rest))
    });
    let mut response = Response::new(ResponseBody(Body::from_stream(events)));
    let headers = response.headers_mut();
    headers.insert(CONTENT_TYPE, HeaderValue::from_static("text/event-stream"));
    headers.insert(CACHE_CONTROL, HeaderValue::from_static("no-cache"));
    // nginx would otherwise hold the comments back.
    headers.insert("x-accel-buffering", HeaderValue::from_static("no"));
    response
}
