//! Responses, and refusals of requests.

use std::convert::Infallible;
use std::pin::Pin;
use std::task::{Context, Poll};

use axum::body::Bytes;
use futures_util::FutureExt;
use http::{HeaderValue, Response, StatusCode, header};
use http_body::{Frame, SizeHint};
use serde_json::{Value, json};

use crate::util::sync::BoxFuture;
use crate::{CallError, CallErrorKind};

/// The body of a response from one of the HTTP hosts.
///
/// Needs the feature `http`, which `swaig` and `mcp` include.
#[derive(Debug, Default)]
pub struct ResponseBody(pub axum::body::Body);

impl http_body::Body for ResponseBody {
    type Data = Bytes;
    type Error = super::BoxError;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, super::BoxError>>> {
        Pin::new(&mut self.0)
            .poll_frame(context)
            .map_err(Into::into)
    }

    fn is_end_stream(&self) -> bool {
        self.0.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.0.size_hint()
    }
}

/// A response of JSON, which no cache keeps.
pub fn json_response(status: StatusCode, body: &Value) -> Response<ResponseBody> {
    let mut response = Response::new(ResponseBody(
        serde_json::to_vec(body).unwrap_or_default().into(),
    ));
    *response.status_mut() = status;
    let headers = [
        (
            header::CONTENT_TYPE,
            const { HeaderValue::from_static("application/json") },
        ),
        (
            header::X_CONTENT_TYPE_OPTIONS,
            const { HeaderValue::from_static("nosniff") },
        ),
        (
            header::CACHE_CONTROL,
            const { HeaderValue::from_static("no-store") },
        ),
    ];
    for (name, value) in headers {
        response.headers_mut().insert(name, value);
    }
    response
}

/// A request that is not served.
#[derive(Debug)]
pub struct Refusal {
    /// The status of the response.
    pub status: StatusCode,
    /// The `error` in its body.
    pub message: String,
    /// Its `WWW-Authenticate` header.
    pub challenge: Option<HeaderValue>,
}

impl Refusal {
    /// A refusal with no challenge.
    pub fn new(status: StatusCode, message: impl ToString) -> Self {
        Self {
            status,
            message: message.to_string(),
            challenge: None,
        }
    }

    /// The refusal for a hook that [failed](crate::Agent::run_hook): what `refuse` makes of the hook's own error, or else a 503.
    pub fn of_hook(error: CallError, refuse: impl FnOnce(String) -> Self) -> Self {
        match error.kind() {
            CallErrorKind::Refused => refuse(error.to_string()),
            _ => Self::new(StatusCode::SERVICE_UNAVAILABLE, error),
        }
    }

    /// A 401 with a challenge.
    pub fn unauthorized(challenge: &'static str) -> Self {
        Self {
            challenge: Some(HeaderValue::from_static(challenge)),
            ..Self::new(StatusCode::UNAUTHORIZED, "Unauthorized")
        }
    }

    /// The response.
    pub fn into_response(self) -> Response<ResponseBody> {
        let mut response = json_response(self.status, &json!({ "error": self.message }));
        response.headers_mut().extend(
            self.challenge
                .map(|challenge| (header::WWW_AUTHENTICATE, challenge)),
        );
        response
    }
}

/// Lets a handler of axum return one.
impl axum::response::IntoResponse for Refusal {
    fn into_response(self) -> axum::response::Response {
        Self::into_response(self).map(|body| body.0)
    }
}

/// The future of a host's tower service.
pub type ResponseFuture = BoxFuture<'static, Result<Response<ResponseBody>, Infallible>>;

/// Makes a tower service's future of an answer that may be a refusal.
pub fn respond(
    answer: impl Future<Output = Result<Response<ResponseBody>, Refusal>> + Send + 'static,
) -> ResponseFuture {
    Box::pin(answer.map(|answer| Ok(answer.unwrap_or_else(Refusal::into_response))))
}
