//! Who a request is from.

use std::fmt::{self, Write};
use std::io;
use std::sync::Arc;

use http::request::Parts;
use http::{HeaderMap, Request, header};
use subtle::ConstantTimeEq;

use crate::util::random::random_id;
use crate::util::sync::BoxFuture;
use crate::{Agent, CallError, CallOptions, Caller, Secret, ToolError};

/// The credentials of an `Authorization` header of a scheme, whose letter case does not matter.
pub fn credentials<'a>(headers: &'a HeaderMap, scheme: &str) -> Option<&'a str> {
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
pub fn is_same_secret(given: &[u8], expected: &[u8]) -> bool {
    given.ct_eq(expected).into()
}

/// 256 random bits, in characters that need no escaping anywhere.
pub fn random_secret() -> io::Result<Secret> {
    Ok(Secret::new(random_id()? + &random_id()?))
}

/// The application's hook that turns a request into a caller.
pub struct Identify<B>(Arc<dyn Fn(Request<B>) -> Identifying + Send + Sync>);

type Identifying = BoxFuture<'static, Result<Caller, ToolError>>;

impl<B: Send + 'static> Identify<B> {
    /// Wraps the hook.
    pub fn new<Found>(hook: impl Fn(Request<B>) -> Found + Send + Sync + 'static) -> Self
    where
        Found: Future<Output = Result<Caller, ToolError>> + Send + 'static,
    {
        Self(Arc::new(move |request| Box::pin(hook(request))))
    }

    /// Runs the hook on a request whose extensions hold the agent. `sent` is the text of `body`.
    ///
    /// # Errors
    ///
    /// As [`Agent::run_hook`].
    pub async fn caller(
        &self,
        agent: &Agent,
        head: &Parts,
        body: B,
        sent: &[u8],
    ) -> Result<Caller, CallError> {
        let mut request = Request::from_parts(head.clone(), body);
        request.extensions_mut().insert(agent.clone());
        let hook = self.0.clone();
        agent
            .run_hook(
                "identify",
                CallOptions::new(),
                move || hook(request),
                || text_of(head, sent),
            )
            .await
    }
}

impl Identify<Caller> {
    /// As [`caller`](Self::caller), for a hook that adds a credential to a caller who is known. Those that they have are
    /// redacted from its error.
    pub async fn with_credential(
        &self,
        agent: &Agent,
        head: &Parts,
        caller: Caller,
    ) -> Result<Caller, CallError> {
        let (hook, known) = (self.0.clone(), caller.credentials.clone());
        let mut request = Request::from_parts(head.clone(), caller);
        request.extensions_mut().insert(agent.clone());
        let lookup = move || known.redacted_in(hook(request));
        agent
            .run_hook("credential", CallOptions::new(), lookup, || {
                text_of(head, &[])
            })
            .await
    }
}

impl<B> fmt::Debug for Identify<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Identify").finish_non_exhaustive()
    }
}

/// All that a client wrote in a request, as [`Agent::run_hook`] takes it.
pub fn text_of(head: &Parts, body: &[u8]) -> String {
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
