//! Streamable HTTP.

use std::collections::HashSet;
use std::sync::Arc;
use std::{fmt, io};

use http::request::Parts;
use http::{Method, Request, Response, StatusCode};
use http_body_util::Full;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};

use super::conversations::{Conversations, IDLE_LIMIT};
use super::handler::{Handler, Shared, session_id};
use super::{Mcp, verbatim};
use crate::hosts::web::{self, BoxError, Refusal, credentials, is_same_secret, random_secret};
use crate::{Agent, Caller, ResponseBody, Secret};

/// Above the default limit on arguments, so that it is the agent that refuses those, in words for the model.
const MAX_BODY_BYTES: usize = 10 << 20;
const LOOPBACK_ORIGINS: [&str; 3] = ["http://localhost:*", "http://127.0.0.1:*", "http://[::1]:*"];

/// An agent as an MCP server over streamable HTTP: a tower service that can be mounted at any path.
///
/// Needs the feature `mcp`.
#[derive(Clone)]
pub struct McpService(Arc<Server>);

struct Server {
    shared: Arc<Shared>,
    transport: StreamableHttpService<Handler, LocalSessionManager>,
    settings: Arc<Mcp>,
    /// With none, anyone is let in.
    tokens: Vec<(Secret, Caller)>,
    notices: Vec<String>,
}

fn settings_of(agent: &Agent) -> Arc<Mcp> {
    agent.service().cloned().unwrap_or_default()
}

fn conversations(agent: &Agent, settings: &Mcp) -> io::Result<Conversations> {
    let from_environment = || {
        agent
            .environment()
            .var("SKILLBASE_REDIS_URL")
            .map(Secret::new)
    };
    match settings.redis.clone().or_else(from_environment) {
        None => Ok(Conversations::in_memory(agent)),
        #[cfg(feature = "redis")]
        Some(url) => Conversations::in_redis(agent, &url),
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
        let settings = settings_of(agent);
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
        Self::build(agent, tokens, notices)
    }

    /// The service without a bearer token, for a port that only you can reach. An `identify` hook still runs.
    ///
    /// # Errors
    ///
    /// As [`new`](Self::new).
    pub fn without_auth(agent: &Agent) -> io::Result<Self> {
        Self::build(agent, Vec::new(), Vec::new())
    }

    fn build(
        agent: &Agent,
        tokens: Vec<(Secret, Caller)>,
        notices: Vec<String>,
    ) -> io::Result<Self> {
        let settings = settings_of(agent);
        let shared = Shared::new(agent, conversations(agent, &settings)?)?;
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
        #[cfg(feature = "redis")]
        {
            config.session_store = shared.conversations.redis.clone().map(|redis| redis as _);
        }
        let mut sessions = LocalSessionManager::default();
        sessions.session_config.keep_alive = Some(IDLE_LIMIT);
        let for_handlers = shared.clone();
        let transport = StreamableHttpService::new(
            move || Ok(Handler::new(for_handlers.clone(), None)),
            Arc::new(sessions),
            config,
        );
        Ok(Self(Arc::new(Server {
            shared,
            transport,
            settings,
            tokens,
            notices,
        })))
    }

    /// What whoever starts the server must be told, once: a token that was made up. Print it to the terminal, not to a log.
    pub fn notices(&self) -> &[String] {
        &self.0.notices
    }

    /// Waits for running calls, and then ends the streams that clients hold open, which would stall a graceful shutdown.
    pub async fn close(&self) {
        self.0.shared.drain().await;
        self.0.transport.config.cancellation_token.cancel();
    }

    async fn caller(&self, request: &Parts) -> Result<Caller, Refusal> {
        let refusal = || Refusal::unauthorized("Bearer");
        if let Some(identify) = &self.0.settings.identify {
            let with_reason = |reason: crate::ToolError| Refusal {
                message: reason.to_string(),
                ..refusal()
            };
            return identify
                .caller(
                    &self.0.shared.agent,
                    Request::from_parts(request.clone(), ()),
                )
                .await
                .map_err(with_reason);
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
        let (mut request, body) = request.into_parts();
        let caller = self.caller(&request).await?;
        let ended = (request.method == Method::DELETE)
            .then(|| (caller.clone(), session_id(&request.headers).to_owned()));
        request.extensions.insert(caller);
        let body = web::read_body(body, MAX_BODY_BYTES).await?;
        let body = Full::new(verbatim::wrap(&body).map_or(body, Into::into));
        let response = self
            .0
            .transport
            .handle(Request::from_parts(request, body))
            .await;
        if let Some((caller, session_id)) =
            ended.filter(|_| response.status() < StatusCode::BAD_REQUEST)
        {
            self.0.shared.conversations.end(&caller, &session_id).await;
        }
        Ok(response.map(|body| ResponseBody(axum::body::Body::new(body))))
    }
}

web::tower_service!(McpService);

impl fmt::Debug for McpService {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("McpService")
            .field("agent", &self.0.shared.agent.name())
            .finish_non_exhaustive()
    }
}
