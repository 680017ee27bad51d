//! The routes.

use std::convert::Infallible;
use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::{fmt, io};

use http::request::Parts;
use http::{Method, Request, Response, StatusCode, header};
use serde_json::Value;
use skillbase::hosting::http::{
    BoxError, Refusal, ResponseFuture, json_response, read_body, respond,
};
use skillbase::hosting::telemetry::RemoteParent;
use skillbase::{Agent, HealthService, ResponseBody};
use tracing::{Instrument, Span, info_span};

use super::Swaig;
use super::auth::check_signature;
use super::exchange::Exchange;
use super::mount::Server;
use super::request::Body;

/// An agent's SWML document and SWAIG webhook, as a tower service that can be mounted under any path.
///
/// Needs the feature `swaig`.
///
/// | Route | Is |
/// |---|---|
/// | `GET` or `POST /` | The SWML document: the URL to give SignalWire |
/// | `POST /swaig` | The webhook, and `get_signature` |
/// | `POST /post_prompt` | The summary |
/// | `GET /health`, `GET /ready` | [Probes](skillbase::HealthService), without credentials |
///
/// ```
/// # mod skillbase { pub use ::skillbase::*; pub use ::skillbase_swaig as swaig; }
/// use skillbase::Agent;
/// use skillbase::swaig::SwaigService;
///
/// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let agent = Agent::builder("reception").prompt("You answer the phone.").build().await?;
/// let voice = SwaigService::new(&agent)?;
/// let document = voice.document("https://example.com/phone/?call_id=c-1").await?;
/// assert!(document.to_string().contains("You answer the phone."));
///
/// let app: axum::Router = axum::Router::new().nest_service("/phone", voice);
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct SwaigService(Arc<Server>);

impl SwaigService {
    /// The service, with the settings given to [`AgentBuilder::swaig`](skillbase::AgentBuilder::swaig) and the agent's
    /// environment. With no password in either, it makes one; see [`notices`](Self::notices).
    ///
    /// # Errors
    ///
    /// If a setting or a tool's SWAIG fields are malformed, or a step names a step, a context or a tool that there is not.
    pub fn new(agent: &Agent) -> io::Result<Self> {
        Self::build(agent, agent.service().cloned().unwrap_or_default(), true)
    }

    /// The service with settings of its own, for an agent that is mounted more than once.
    ///
    /// # Errors
    ///
    /// As [`new`](Self::new).
    pub fn with_settings(agent: &Agent, settings: Swaig) -> io::Result<Self> {
        Self::build(agent, Arc::new(settings), true)
    }

    /// The service without Basic authentication, for a port that only you can reach. Tokens are still checked.
    ///
    /// # Errors
    ///
    /// As [`new`](Self::new).
    pub fn without_auth(agent: &Agent) -> io::Result<Self> {
        Self::build(agent, agent.service().cloned().unwrap_or_default(), false)
    }

    fn build(agent: &Agent, settings: Arc<Swaig>, needs_login: bool) -> io::Result<Self> {
        Ok(Self(Arc::new(Server::new(agent, settings, needs_login)?)))
    }

    /// Answers the calls that are running, and any later ones, as stopped by a shutdown.
    pub fn stop_calls(&self) {
        self.0.shutdown.cancel();
    }

    /// What whoever starts the server must be told, once: a password that was made up, or a secret that was.
    /// Print them to the terminal, not to a log.
    pub fn notices(&self) -> &[String] {
        &self.0.notices
    }

    /// What is probably wrong with the settings or the tools, such as a misspelt verb. Each was logged as the service was made.
    pub fn warnings(&self) -> &[String] {
        &self.0.warnings
    }

    /// The document that an authenticated `GET` of `url` would give. Its query may have a `call_id` and claims.
    ///
    /// # Errors
    ///
    /// If the URL is malformed, the caller is refused, or a tool does not fit.
    pub async fn document(&self, url: &str) -> io::Result<Value> {
        let (request, ()) = Request::get(url)
            .body(())
            .map_err(io::Error::other)?
            .into_parts();
        self.0
            .document(&request, Value::Null)
            .await
            .map_err(|refusal| io::Error::other(refusal.message))
    }

    async fn respond<B: http_body::Body<Error: Into<BoxError>>>(
        &self,
        request: Request<B>,
    ) -> Result<Response<ResponseBody>, Refusal> {
        let (server, (request, body)) = (&self.0, request.into_parts());
        let route = request.uri.path().trim_matches('/');
        let ok = |body: Value| json_response(StatusCode::OK, &body);
        match (route, &request.method) {
            ("health" | "ready", _) => {
                let Ok(answer) = HealthService::new(&server.agent).answer(route).await;
                return Ok(answer);
            }
            ("", &Method::GET) | ("" | "swaig" | "post_prompt", &Method::POST) => {}
            ("" | "swaig" | "post_prompt", _) => {
                return Err(Refusal::new(StatusCode::METHOD_NOT_ALLOWED, "Use POST"));
            }
            _ => return Err(Refusal::new(StatusCode::NOT_FOUND, "Path not found")),
        }
        if let Some(login) = &server.login {
            login.check(&request.headers)?;
        }
        let bytes = read_body(body).await?;
        if let Some(key) = server
            .signing_key
            .as_ref()
            .filter(|_| request.method == Method::POST)
        {
            check_signature(
                key,
                &request.headers,
                &server.addressing.url_of(&request),
                &bytes,
            )?;
        }
        if route.is_empty() {
            return Box::pin(
                server.document(&request, serde_json::from_slice(&bytes).unwrap_or_default()),
            )
            .await
            .map(ok);
        }

        let media_type = request.headers.get(header::CONTENT_TYPE).map(|kind| {
            kind.to_str()
                .unwrap_or_default()
                .split(';')
                .next()
                .unwrap_or_default()
        });
        if media_type.is_some_and(|kind| !kind.trim().eq_ignore_ascii_case("application/json")) {
            return Err(Refusal::new(
                StatusCode::UNSUPPORTED_MEDIA_TYPE,
                "Send application/json",
            ));
        }
        let exchange = Exchange {
            server,
            request: &request,
            bytes: &bytes,
            body: Body::parse(&bytes)?,
            running: None,
        };
        let answer = match route {
            "post_prompt" => Box::pin(exchange.summary()).await,
            _ if exchange.body.action == "get_signature" => {
                Box::pin(
                    server.signatures(&request, serde_json::from_slice(&bytes).unwrap_or_default()),
                )
                .await
            }
            _ => {
                pin!(exchange.function())
                    .instrument(span_of(&request))
                    .await
            }
        };
        answer.map(ok)
    }
}

/// SignalWire sends no trace context, but a proxy in front of the agent may.
fn span_of(request: &Parts) -> Span {
    let span = info_span!("swaig", otel.name = "POST /swaig", otel.kind = "server");
    if let Some(parent) = RemoteParent::read(|name| request.headers.get(name)?.to_str().ok()) {
        parent.adopt(&span);
    }
    span
}

impl<B: http_body::Body<Data: Send, Error: Into<BoxError>> + Send + 'static>
    tower_service::Service<Request<B>> for SwaigService
{
    type Response = Response<ResponseBody>;
    type Error = Infallible;
    type Future = ResponseFuture;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<B>) -> ResponseFuture {
        let service = self.clone();
        respond(async move { service.respond(request).await })
    }
}

impl fmt::Debug for SwaigService {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SwaigService")
            .field("agent", &self.0.agent.name())
            .finish_non_exhaustive()
    }
}
