//! Streamable HTTP.

use std::convert::Infallible;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::{fmt, io};

use http::header::ORIGIN;
use http::{Request, Response, StatusCode};
use rmcp::transport::streamable_http_server::StreamableHttpServerConfig;
use skillbase::hosting::http::{
    BoxError, MAX_BODY_BYTES, Refusal, ResponseFuture, json_response, read_body, respond,
};
use skillbase::{Agent, ResponseBody};
use tower::{Layer, Service, service_fn};
use tower_http::cors::AllowOrigin;

use super::auth::Auth;
use super::routing::Router;
use super::shared::Server;
use super::step_up::METADATA_PATH;
use super::{Mcp, cors};

const LOOPBACK_ORIGINS: [&str; 3] = ["http://localhost:*", "http://127.0.0.1:*", "http://[::1]:*"];

/// An agent as an MCP server over streamable HTTP: a tower service that can be mounted at any path.
///
/// Needs the feature `mcp`. With OAuth, also route `/.well-known/oauth-protected-resource` and the paths under it here.
///
/// ```
/// # mod skillbase { pub use ::skillbase::*; pub use ::skillbase_mcp as mcp; }
/// use skillbase::mcp::{Mcp, McpService};
/// use skillbase::{Access, Agent, Caller};
///
/// fn routes(agent: &Agent, admin_token: &str) -> std::io::Result<axum::Router> {
///     let admin = Mcp::new().bearer_token(admin_token, Caller::new("admin").with_access(Access::Admin));
///     Ok(axum::Router::new()
///         .route_service("/mcp", McpService::new(agent)?)
///         .route_service("/admin/mcp", McpService::with_settings(agent, admin)?))
/// }
/// ```
#[derive(Clone)]
pub struct McpService(Arc<Mount>);

struct Mount {
    router: Router,
    auth: Auth,
    origins: Vec<String>,
}

impl McpService {
    /// Where a client looks for how to sign in. The path of the server's own URL may follow it.
    pub const METADATA_PATH: &str = METADATA_PATH;

    /// The service, with the settings given to [`AgentBuilder::mcp`](skillbase::AgentBuilder::mcp) and the agent's
    /// environment. With no token, hook or OAuth in either, it makes a token; see [`notices`](Self::notices).
    ///
    /// # Errors
    ///
    /// If a setting is malformed, or a tool's `meta(mcp = ..)` is.
    pub fn new(agent: &Agent) -> io::Result<Self> {
        Self::with_auth(agent, Mcp::of(agent))
    }

    /// The service with settings of its own, for an agent that is mounted more than once.
    ///
    /// # Errors
    ///
    /// As [`new`](Self::new).
    pub fn with_settings(agent: &Agent, settings: Mcp) -> io::Result<Self> {
        Self::with_auth(agent, Arc::new(settings))
    }

    fn with_auth(agent: &Agent, settings: Arc<Mcp>) -> io::Result<Self> {
        Self::build(agent, &settings, Auth::new(agent, settings.clone())?)
    }

    /// The service without a bearer token, for a port that only you can reach. An `identify` hook still runs.
    ///
    /// # Errors
    ///
    /// As [`new`](Self::new).
    pub fn without_auth(agent: &Agent) -> io::Result<Self> {
        let settings = Mcp::of(agent);
        Self::build(agent, &settings, Auth::open(settings.clone()))
    }

    fn build(agent: &Agent, settings: &Mcp, auth: Auth) -> io::Result<Self> {
        let with_listed = |own: &[String], variable: &str| {
            [agent.environment().list(variable), own.to_vec()].concat()
        };
        let mut config = StreamableHttpServerConfig::default()
            .with_json_response(true)
            .with_max_request_body_bytes(MAX_BODY_BYTES);
        config
            .allowed_hosts
            .extend(with_listed(&settings.hosts, "SKILLBASE_MCP_HOSTS"));
        config
            .allowed_hosts
            .extend(auth.public_host().map(str::to_owned));
        config
            .allowed_origins
            .extend(LOOPBACK_ORIGINS.map(String::from));
        let origins = with_listed(&settings.origins, "SKILLBASE_MCP_ORIGINS");
        config
            .allowed_origins
            .extend(origins.iter().map(|origin| cors::with_port(origin)));
        let origins = config.allowed_origins.clone();
        cors::check_entries(&origins);
        let router = Router::new(
            Server::new(agent, settings, false, auth.sign_in_challenge())?,
            config,
        );
        Ok(Self(Arc::new(Mount {
            router,
            auth,
            origins,
        })))
    }

    /// What whoever starts the server must be told, once: a token that was made up. Print it to the terminal, not to a log.
    pub fn notices(&self) -> &[String] {
        &self.0.auth.notices
    }

    /// Waits for running calls up to the agent's shutdown deadline, and answers the rest as stopped. It
    /// then ends the streams that clients hold open, which would stall a graceful shutdown.
    pub async fn close(&self) {
        self.0.router.close().await;
    }

    fn agent(&self) -> &Agent {
        &self.0.router.server.agent
    }

    fn respond<B>(&self, request: Request<B>) -> ResponseFuture
    where
        B: http_body::Body<Data: Send, Error: Into<BoxError>> + Send + 'static,
    {
        let service = self.clone();
        respond(async move {
            let (head, body) = request.into_parts();
            if head.uri.path().starts_with(METADATA_PATH) {
                let not_found = || Refusal::new(StatusCode::NOT_FOUND, "Path not found");
                let metadata = service.0.auth.metadata().ok_or_else(not_found)?;
                return Ok(json_response(StatusCode::OK, &metadata));
            }
            let credentials = service.0.auth.check(service.agent(), &head).await?;
            service
                .0
                .router
                .route(credentials, head, read_body(body).await?)
                .await
        })
    }

    /// The pages that may read the response to `request`, if any may.
    fn readers<B>(&self, request: &Request<B>) -> Option<AllowOrigin> {
        // The metadata is public.
        if request.uri().path().starts_with(METADATA_PATH) {
            return self.0.auth.metadata().map(|_| AllowOrigin::any());
        }
        let origin = request.headers().get(ORIGIN)?;
        cors::is_allowed(origin, &self.0.origins).then(AllowOrigin::mirror_request)
    }
}

impl<B: http_body::Body<Data: Send, Error: Into<BoxError>> + Send + 'static> Service<Request<B>>
    for McpService
{
    type Response = Response<ResponseBody>;
    type Error = Infallible;
    type Future = ResponseFuture;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<B>) -> ResponseFuture {
        match self.readers(&request) {
            // This covers a refusal too, since a page learns from that where to sign in.
            Some(readers) => {
                let mut service =
                    cors::layer(readers).layer(service_fn(|request| self.respond(request)));
                Box::pin(service.call(request))
            }
            None if cors::is_preflight(&request)
                && !request.uri().path().starts_with(METADATA_PATH) =>
            {
                respond(async {
                    let problem = "This origin is not allowed; add it to SKILLBASE_MCP_ORIGINS";
                    Err(Refusal::new(StatusCode::FORBIDDEN, problem))
                })
            }
            None => self.respond(request),
        }
    }
}

impl fmt::Debug for McpService {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("McpService")
            .field("agent", &self.agent().name())
            .finish_non_exhaustive()
    }
}
