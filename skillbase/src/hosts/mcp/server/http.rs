//! Streamable HTTP.

use std::collections::HashSet;
use std::sync::Arc;
use std::{fmt, io};

use http::request::Parts;
use http::{Request, Response};
use rmcp::transport::streamable_http_server::StreamableHttpServerConfig;

use super::Mcp;
use super::routing::Router;
use super::shared::Server;
use crate::agent::Sessions;
use crate::hosts::http::{
    BoxError, MAX_BODY_BYTES, Refusal, credentials, is_same_secret, random_secret, read_body,
    tower_service,
};
use crate::{Agent, Caller, ResponseBody, Secret};

const LOOPBACK_ORIGINS: [&str; 3] = ["http://localhost:*", "http://127.0.0.1:*", "http://[::1]:*"];

/// An agent as an MCP server over streamable HTTP: a tower service that can be mounted at any path.
///
/// Needs the feature `mcp`.
///
/// ```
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
    settings: Arc<Mcp>,
    /// With none, anyone is let in.
    tokens: Vec<(Secret, Caller)>,
    notices: Vec<String>,
}

/// The mount's own Redis comes first, then the agent's store, and then the environment's Redis.
fn sessions(agent: &Agent, settings: &Mcp) -> io::Result<Arc<Sessions>> {
    let from_environment = agent.environment().var("SKILLBASE_REDIS_URL");
    let from_environment = from_environment.filter(|_| !agent.sessions().is_chosen());
    match settings.redis.clone().or(from_environment.map(Secret::new)) {
        None => Ok(agent.sessions()),
        #[cfg(feature = "redis")]
        Some(url) => Ok(agent.sessions_in(crate::RedisStore::new(url)?)),
        #[cfg(not(feature = "redis"))]
        Some(_) => Err(io::Error::other(
            "SKILLBASE_REDIS_URL is set, but this program lacks skillbase's feature `redis`; add it",
        )),
    }
}

impl McpService {
    /// The service, with the settings given to [`AgentBuilder::mcp`](crate::AgentBuilder::mcp) and the agent's
    /// environment. With no token or hook in either, it makes a token; see [`notices`](Self::notices).
    ///
    /// # Errors
    ///
    /// If a setting is malformed, or a tool's `meta(mcp = ..)` is.
    pub fn new(agent: &Agent) -> io::Result<Self> {
        Self::with_tokens(agent, Mcp::of(agent))
    }

    /// The service with settings of its own, for an agent that is mounted more than once.
    ///
    /// # Errors
    ///
    /// As [`new`](Self::new).
    pub fn with_settings(agent: &Agent, settings: Mcp) -> io::Result<Self> {
        Self::with_tokens(agent, Arc::new(settings))
    }

    fn with_tokens(agent: &Agent, settings: Arc<Mcp>) -> io::Result<Self> {
        let (mut tokens, mut notices) = (settings.tokens.clone(), Vec::new());
        if tokens.is_empty() && settings.identify.is_none() {
            let given = agent
                .environment()
                .var("SKILLBASE_MCP_TOKEN")
                .map(Secret::new);
            let token = given.clone().map_or_else(random_secret, Ok)?;
            notices.extend(given.is_none().then(|| {
                format!(
                    "MCP bearer token for this run: {} (set SKILLBASE_MCP_TOKEN to choose it)",
                    token.expose()
                )
            }));
            tokens.push((token, Caller::default()));
        }
        let mut seen = HashSet::new();
        if let Some((_, caller)) = tokens
            .iter()
            .find(|(token, _)| token.expose().trim().is_empty() || !seen.insert(token.expose()))
        {
            let id = caller.id();
            return Err(io::Error::other(format!(
                "the bearer token of the caller `{id}` is empty or is also another's; give each their own"
            )));
        }
        Self::build(agent, settings, tokens, notices)
    }

    /// The service without a bearer token, for a port that only you can reach. An `identify` hook still runs.
    ///
    /// # Errors
    ///
    /// As [`new`](Self::new).
    pub fn without_auth(agent: &Agent) -> io::Result<Self> {
        Self::build(agent, Mcp::of(agent), Vec::new(), Vec::new())
    }

    fn build(
        agent: &Agent,
        settings: Arc<Mcp>,
        tokens: Vec<(Secret, Caller)>,
        notices: Vec<String>,
    ) -> io::Result<Self> {
        let with_listed = |own: &[String], variable: &str| {
            let listed = agent.environment().var(variable).unwrap_or_default();
            listed
                .split(',')
                .map(|entry| entry.trim().to_owned())
                .filter(|entry| !entry.is_empty())
                .chain(own.to_vec())
                .collect::<Vec<_>>()
        };
        let mut config = StreamableHttpServerConfig::default()
            .with_json_response(true)
            .with_max_request_body_bytes(MAX_BODY_BYTES);
        config
            .allowed_hosts
            .extend(with_listed(&settings.hosts, "SKILLBASE_MCP_HOSTS"));
        config.allowed_origins.extend(
            LOOPBACK_ORIGINS
                .map(String::from)
                .into_iter()
                .chain(with_listed(&settings.origins, "SKILLBASE_MCP_ORIGINS")),
        );
        let router = Router::new(
            Server::new(agent, &settings)?,
            sessions(agent, &settings)?,
            config,
        );
        Ok(Self(Arc::new(Mount {
            router,
            settings,
            tokens,
            notices,
        })))
    }

    /// What whoever starts the server must be told, once: a token that was made up. Print it to the terminal, not to a log.
    pub fn notices(&self) -> &[String] {
        &self.0.notices
    }

    /// Waits for running calls up to the agent's shutdown deadline, and answers the rest as stopped. It
    /// then ends the streams that clients hold open, which would stall a graceful shutdown.
    pub async fn close(&self) {
        self.0.router.close().await;
    }

    fn agent(&self) -> &Agent {
        &self.0.router.server.agent
    }

    async fn caller(&self, request: &Parts) -> Result<Caller, Refusal> {
        let refusal = || Refusal::unauthorized("Bearer");
        if let Some(identify) = &self.0.settings.identify {
            let refuse = |message| Refusal {
                message,
                ..Refusal::unauthorized("Bearer")
            };
            return identify
                .caller(self.agent(), request, (), &[], refuse)
                .await;
        }
        if self.0.tokens.is_empty() {
            return Ok(Caller::default());
        }
        let given = credentials(&request.headers, "Bearer")
            .unwrap_or_default()
            .as_bytes();
        let known = self
            .0
            .tokens
            .iter()
            .find(|(token, _)| is_same_secret(given, token.expose().as_bytes()));
        known.map(|(_, caller)| caller.clone()).ok_or_else(refusal)
    }

    async fn respond<B: http_body::Body<Error: Into<BoxError>>>(
        &self,
        request: Request<B>,
    ) -> Result<Response<ResponseBody>, Refusal> {
        let (head, body) = request.into_parts();
        let caller = self.caller(&head).await?;
        self.0
            .router
            .route(caller, head, read_body(body).await?)
            .await
    }
}

tower_service!(McpService);

impl fmt::Debug for McpService {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("McpService")
            .field("agent", &self.agent().name())
            .finish_non_exhaustive()
    }
}
