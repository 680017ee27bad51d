//! Plain requests over HTTP from a client before 2026-07-28.
//!
//! Such a client does not cancel a call by losing its connection, and may resume a stream to get the result. So a call
//! runs in a task of its own, and one that does not end at once is handed to rmcp, whose streams can be resumed.

use std::sync::Arc;
use std::time::Duration;

use http::{HeaderMap, Response, StatusCode};
use rmcp::model::{InitializeRequestParams, RequestId};
use skillbase::{Access, ResponseBody, Session};
use tokio::task::JoinError;
use tokio::time::timeout;
use tracing::Instrument;

use super::answer;
use super::http::{list, respond};
use super::plain::Plain;
use crate::server::convert::internal;
use crate::server::link::Link;
use crate::server::open_requests::HeldId;
use crate::server::shared::{EndedCall, Exchange, Sender, Server, Stream};

/// How long a call may take and still be answered with one message. Until then its client has no stream to resume.
const AT_ONCE: Duration = Duration::from_millis(10);

/// A request's place in its session.
pub(in crate::server) struct InSession {
    pub(in crate::server) session: Session,
    pub(in crate::server) handshake: InitializeRequestParams,
    pub(in crate::server) stream: Stream,
    pub(in crate::server) held: HeldId,
}

pub(in crate::server) enum Begun {
    Answered(Response<ResponseBody>),
    /// The call is still running, and its exchange has its task.
    Running {
        exchange: Arc<Exchange>,
        id: RequestId,
        tool: String,
    },
}

pub(in crate::server) async fn in_session(
    server: &Arc<Server>,
    place: InSession,
    request: Plain,
    headers: &HeaderMap,
    listed_access: Option<Access>,
) -> Begun {
    let InSession {
        session,
        handshake,
        stream,
        held,
    } = place;
    let mut exchange = server.exchange(
        Sender::InSession(session),
        request.method(),
        request.arguments(),
    );
    exchange.stream = Some(stream);
    let Plain { id, call, meta } = request;
    let link = Link {
        meta,
        handshake: Some(handshake.into()),
        cancelled: Some(held.cancelled()),
        ..Link::default()
    };
    let Some(call) = call else {
        return Begun::Answered(list(server, &exchange, &link, id, headers, listed_access).await);
    };

    let exchange = Arc::new(exchange);
    let running = {
        let (server, exchange, headers) = (server.clone(), exchange.clone(), headers.clone());
        let (id, tool) = (id.clone(), call.name.clone());
        async move {
            let call = answer::call(&server, &exchange, link, &id, tool, Some(&headers));
            (Box::pin(call).await, held)
        }
    };
    let mut task = tokio::spawn(running.in_current_span());
    match timeout(AT_ONCE, &mut task).await {
        Ok(ended) => Begun::Answered(without_stream(server, &exchange, id, ended)),
        Err(_) => {
            *exchange.begun.lock() = Some(task);
            Begun::Running {
                exchange,
                id,
                tool: call.name,
            }
        }
    }
}

/// Answers a call whose task has ended, with one message.
pub(in crate::server) fn without_stream(
    server: &Server,
    exchange: &Exchange,
    id: RequestId,
    ended: Result<EndedCall, JoinError>,
) -> Response<ResponseBody> {
    let result = ended.map_err(internal).and_then(|(result, _held)| result);
    let message = answer::message(result, id, false);
    respond(server, exchange, StatusCode::OK, &message)
}
