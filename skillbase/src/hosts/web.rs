//! What the HTTP hosts share.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use axum::body::Bytes;
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use http::{HeaderMap, HeaderValue, Request, Response, StatusCode, header};
use http_body::{Frame, SizeHint};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use serde_json::{Value, json};
use subtle::ConstantTimeEq;

use crate::sync::BoxFuture;
use crate::{Agent, Caller, Secret, ToolError};

pub(crate) type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// How long a client may take to send a request's body.
const BODY_TIMEOUT: Duration = Duration::from_secs(30);

/// The body of a response from one of the HTTP hosts.
///
/// Needs the feature `swaig` or `mcp`.
#[derive(Debug)]
pub struct ResponseBody(pub(crate) axum::body::Body);

impl http_body::Body for ResponseBody {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, BoxError>>> {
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
        (header::CONTENT_TYPE, "application/json"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::CACHE_CONTROL, "no-store"),
    ];
    response
        .headers_mut()
        .extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

/// A request that is not served.
pub(crate) struct Refusal {
    pub(crate) status: StatusCode,
    pub(crate) message: String,
    pub(crate) challenge: Option<&'static str>,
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
            challenge: Some(challenge),
            ..Self::new(StatusCode::UNAUTHORIZED, "Unauthorized")
        }
    }

    pub(crate) fn into_response(self) -> Response<ResponseBody> {
        let mut response = json_response(self.status, &json!({ "error": self.message }));
        response.headers_mut().extend(
            self.challenge
                .map(|scheme| (header::WWW_AUTHENTICATE, HeaderValue::from_static(scheme))),
        );
        response
    }
}

/// Reads a body of at most `limit` bytes, from a client that may be slow.
pub(crate) async fn read_body<B: http_body::Body<Error: Into<BoxError>>>(
    body: B,
    limit: usize,
) -> Result<Bytes, Refusal> {
    let too_large = || {
        Refusal::new(
            StatusCode::PAYLOAD_TOO_LARGE,
            format!("The body is over the limit of {} MiB", limit >> 20),
        )
    };
    if body.size_hint().lower() > limit as u64 {
        return Err(too_large());
    }
    match tokio::time::timeout(BODY_TIMEOUT, Limited::new(body, limit).collect()).await {
        Ok(Ok(collected)) => Ok(collected.to_bytes()),
        Ok(Err(error)) if error.is::<LengthLimitError>() => Err(too_large()),
        Ok(Err(_)) => Err(Refusal::new(
            StatusCode::BAD_REQUEST,
            "The body was cut short",
        )),
        Err(_) => Err(Refusal::new(
            StatusCode::REQUEST_TIMEOUT,
            format!("The body took over {BODY_TIMEOUT:?} to arrive"),
        )),
    }
}

/// The credentials of an `Authorization` header of a scheme, whose letter case does not matter.
pub(crate) fn credentials<'a>(headers: &'a HeaderMap, scheme: &str) -> Option<&'a str> {
    let (given, credentials) = headers
        .get(header::AUTHORIZATION)?
        .to_str()
        .ok()?
        .split_once(' ')?;
    given
        .eq_ignore_ascii_case(scheme)
        .then_some(credentials.trim())
}

/// Compares in a time that does not depend on where the two differ.
pub(crate) fn is_same_secret(given: &[u8], expected: &[u8]) -> bool {
    given.ct_eq(expected).into()
}

/// 256 random bits, in characters that need no escaping anywhere.
pub(crate) fn random_id() -> std::io::Result<String> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).map_err(|error| {
        std::io::Error::other(format!("the system gives no random numbers: {error}"))
    })?;
    Ok(BASE64_URL_SAFE_NO_PAD.encode(bytes))
}

/// Not for what is made on each request, since every error is searched for every secret.
pub(crate) fn random_secret() -> std::io::Result<Secret> {
    random_id().map(Secret::new)
}

/// The application's hook that turns a request into a caller.
pub(crate) struct Identify<B>(Arc<dyn Fn(Request<B>) -> Identifying + Send + Sync>);

type Identifying = BoxFuture<'static, Result<Caller, ToolError>>;

impl<B: Send + 'static> Identify<B> {
    pub(crate) fn new<Found>(hook: impl Fn(Request<B>) -> Found + Send + Sync + 'static) -> Self
    where
        Found: Future<Output = Result<Caller, ToolError>> + Send + 'static,
    {
        Self(Arc::new(move |request| Box::pin(hook(request))))
    }

    pub(crate) async fn caller(
        &self,
        agent: &Agent,
        mut request: Request<B>,
    ) -> Result<Caller, ToolError> {
        request.extensions_mut().insert(agent.clone());
        let hook = self.0.clone();
        run_hook(async move { hook(request).await }).await
    }
}

/// Runs a hook in a task of its own, so that it outlasts a dropped request and its panic is an error. Logs a failure.
pub(crate) async fn run_hook<T: Send + 'static>(
    hook: impl Future<Output = Result<T, ToolError>> + Send + 'static,
) -> Result<T, ToolError> {
    let outcome = tokio::spawn(hook)
        .await
        .unwrap_or_else(|panic| Err(ToolError::internal(panic)));
    outcome.inspect_err(|error| {
        error
            .detail()
            .into_iter()
            .for_each(|detail| tracing::error!(detail, "a hook failed"))
    })
}

/// Makes a type with a method `respond(request)` a tower service for any body.
macro_rules! tower_service {
    ($service:ty) => {
        impl<B> tower_service::Service<http::Request<B>> for $service
        where
            B: http_body::Body<Data: Send, Error: Into<Box<dyn std::error::Error + Send + Sync>>>
                + Send
                + 'static,
        {
            type Response = http::Response<$crate::ResponseBody>;
            type Error = std::convert::Infallible;
            type Future =
                std::pin::Pin<Box<dyn Future<Output = Result<Self::Response, Self::Error>> + Send>>;

            fn poll_ready(
                &mut self,
                _: &mut std::task::Context<'_>,
            ) -> std::task::Poll<Result<(), Self::Error>> {
                std::task::Poll::Ready(Ok(()))
            }

            fn call(&mut self, request: http::Request<B>) -> Self::Future {
                let service = self.clone();
                Box::pin(async move {
                    Ok(service
                        .respond(request)
                        .await
                        .unwrap_or_else($crate::hosts::web::Refusal::into_response))
                })
            }
        }
    };
}
pub(crate) use tower_service;
