//! Who a request is from.

use std::fmt::Write;
use std::io;
use std::sync::Arc;

use http::request::Parts;
use http::{HeaderMap, Request, StatusCode, header};
use subtle::ConstantTimeEq;

use super::Refusal;
use super::hook::run_hook;
use crate::random::random_id;
use crate::sync::BoxFuture;
use crate::tool::Status;
use crate::{Agent, CallError, CallOptions, Caller, Secret, ToolError};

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
pub(crate) fn random_secret() -> io::Result<Secret> {
    Ok(Secret::new(random_id()? + &random_id()?))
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

    /// The caller. `refuse` is given the hook's own error, and `sent` is the body's text.
    pub(crate) async fn caller(
        &self,
        agent: &Agent,
        head: &Parts,
        body: B,
        sent: &[u8],
        refuse: impl FnOnce(String) -> Refusal,
    ) -> Result<Caller, Refusal> {
        let mut request = Request::from_parts(head.clone(), body);
        request.extensions_mut().insert(agent.clone());
        let hook = self.0.clone();
        let outcome = run_hook(agent, "identify", CallOptions::new(), move || hook(request)).await;
        refusal_of_hook(outcome, head, sent, refuse)
    }
}

/// What a hook that may refuse a request gave. `refuse` is given the hook's own error, and `sent` is the body's text.
pub(crate) fn refusal_of_hook<T>(
    outcome: Result<Result<T, ToolError>, CallError>,
    head: &Parts,
    sent: &[u8],
    refuse: impl FnOnce(String) -> Refusal,
) -> Result<T, Refusal> {
    let unavailable = |message: String| Refusal::new(StatusCode::SERVICE_UNAVAILABLE, message);
    outcome
        .map_err(|limit| unavailable(limit.to_string()))?
        .map_err(|error| {
            let message = error.for_sender_of(|| text_of(head, sent));
            match error.status {
                Some(Status::Unavailable) => unavailable(message),
                _ => refuse(message),
            }
        })
}

fn text_of(head: &Parts, body: &[u8]) -> String {
    let mut text = head.uri.to_string();
    for part in head
        .headers
        .values()
        .map(|value| value.as_bytes())
        .chain([body])
    {
        _ = write!(text, "\n{}", String::from_utf8_lossy(part));
    }
    text
}
