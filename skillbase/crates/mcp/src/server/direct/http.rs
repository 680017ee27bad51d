//! Plain requests over HTTP.

use http::header::CONTENT_TYPE;
use http::{HeaderMap, HeaderValue, Response, StatusCode};
use rmcp::model::{ErrorCode, RequestId, ServerJsonRpcMessage};
use skillbase::hosting::StatelessCaller;
use skillbase::{Access, ResponseBody};

use super::answer;
use super::plain::Plain;
use crate::server::link::Link;
use crate::server::shared::{Exchange, Sender, Server};
use crate::server::sign_in;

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
    let Plain { id, call, meta } = request;
    let link = Link {
        meta,
        is_stateless: true,
        ..Link::default()
    };
    let Some(call) = call else {
        return Box::pin(list(server, &exchange, &link, id, headers, listed_access)).await;
    };
    let result = answer::call(server, &exchange, link, &id, call.name, Some(headers)).await;
    // Of the errors that a call can end in, the specification gives only this one a status.
    let status = match &result {
        Err(error) if error.code == ErrorCode::MISSING_REQUIRED_CLIENT_CAPABILITY => {
            StatusCode::BAD_REQUEST
        }
        _ => StatusCode::OK,
    };
    respond(
        server,
        &exchange,
        status,
        &answer::message(result, id, true),
    )
}

pub(super) async fn list(
    server: &Server,
    exchange: &Exchange,
    link: &Link,
    id: RequestId,
    headers: &HeaderMap,
    listed_access: Option<Access>,
) -> Response<ResponseBody> {
    match answer::list(server, exchange, link, &id, headers, listed_access).await {
        Ok(text) => json_response(StatusCode::OK, text),
        Err(error) => respond(
            server,
            exchange,
            StatusCode::OK,
            &answer::failure(error, id),
        ),
    }
}

pub(super) fn respond(
    server: &Server,
    exchange: &Exchange,
    status: StatusCode,
    message: &ServerJsonRpcMessage,
) -> Response<ResponseBody> {
    match sign_in::refusal(server, exchange) {
        Some(refusal) => refusal.into_response(),
        None => json_response(status, serde_json::to_vec(message).unwrap_or_default()),
    }
}

fn json_response(status: StatusCode, text: Vec<u8>) -> Response<ResponseBody> {
    let mut response = Response::new(ResponseBody(text.into()));
    *response.status_mut() = status;
    response
        .headers_mut()
        .insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response
}
