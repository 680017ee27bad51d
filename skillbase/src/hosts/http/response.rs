//! Responses, and refusals of requests.

use std::pin::Pin;
use std::task::{Context, Poll};

use axum::body::Bytes;
use http::{HeaderValue, Response, StatusCode, header};
use http_body::{Frame, SizeHint};
use serde_json::{Value, json};

/// The body of a response from one of the HTTP hosts.
///
/// Needs the feature `swaig` or `mcp`.
#[derive(Debug)]
pub struct ResponseBody(pub(crate) axum::body::Body);

impl http_body::Body for ResponseBody {
    type Data = Bytes;
    type Error = Box<dyn std::error::Error + Send + Sync>;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Box<dyn std::error::Error + Send + Sync>>>> {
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

pub(crate) fn json_response(status: StatusCode, body: &Value) -> Response<ResponseBody> {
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
pub(crate) struct Refusal {
    pub(crate) status: StatusCode,
    pub(crate) message: String,
    pub(crate) challenge: Option<HeaderValue>,
}

impl Refusal {
    pub(crate) fn new(status: StatusCode, message: impl ToString) -> Self {
        Self {
            status,
            message: message.to_string(),
            challenge: None,
        }
    }

    pub(crate) fn unauthorized(challenge: &'static str) -> Self {
        Self {
            challenge: Some(HeaderValue::from_static(challenge)),
            ..Self::new(StatusCode::UNAUTHORIZED, "Unauthorized")
        }
    }

    pub(crate) fn into_response(self) -> Response<ResponseBody> {
        let mut response = json_response(self.status, &json!({ "error": self.message }));
        response.headers_mut().extend(
            self.challenge
                .map(|challenge| (header::WWW_AUTHENTICATE, challenge)),
        );
        response
    }
}
