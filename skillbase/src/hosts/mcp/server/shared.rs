//! What either transport gives the handler: a server, and with each request its session.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use http::request::Parts;
use rmcp::model::{ProtocolVersion, RequestStateCodec};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer};
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};

use super::convert::internal;
use crate::hosts::http::random_secret;
use crate::hosts::mcp::{HOST, definition};
use crate::sync::{Tracked, Tracker};
use crate::{Access, Agent, Cancellation, DialectError, Session};

/// How long calls that were stopped may take to save their sessions and say so.
const STOP_GRACE: Duration = Duration::from_secs(3);
/// How long rmcp is given to send the last results.
const SEND_GRACE: Duration = Duration::from_millis(100);

pub(super) type Context = RequestContext<RoleServer>;

/// What all the connections of one server share.
pub(super) struct Server {
    pub(super) agent: Agent,
    pub(super) seal: RequestStateCodec,
    /// Stops the calls that outlast the deadline of a shutdown.
    pub(super) shutdown: Cancellation,
    requests: Tracker,
}

impl Server {
    pub(super) fn new(agent: &Agent) -> io::Result<Arc<Self>> {
        let tools = agent.catalog().at(Access::Admin).tools(HOST);
        DialectError::collect(&tools, definition).map_err(io::Error::other)?;
        let secret = match agent.environment().var("SKILLBASE_MCP_SECRET") {
            Some(secret) => secret.into(),
            None => random_secret()?,
        };
        let too_short = |_| io::Error::other("SKILLBASE_MCP_SECRET must be at least 32 characters");
        Ok(Arc::new(Self {
            agent: agent.clone(),
            seal: RequestStateCodec::try_new(secret.expose()).map_err(too_short)?,
            shutdown: Cancellation::new(),
            requests: Tracker::default(),
        }))
    }

    /// What a message of `method` takes to the handler.
    pub(super) fn exchange(
        &self,
        session: Session,
        method: &str,
        arguments: Option<Arc<str>>,
    ) -> Exchange {
        // A subscription never ends by itself, so a shutdown does not wait for it.
        let running = self
            .requests
            .enter()
            .filter(|_| method != "subscriptions/listen");
        Exchange {
            session,
            arguments,
            stream: None,
            _running: running,
        }
    }

    /// Waits for running requests up to the agent's deadline, and then has the rest answered as stopped.
    pub(super) async fn drain(&self) {
        _ = timeout(self.agent.shutdown_deadline(), self.requests.idle()).await;
        self.shutdown.cancel();
        _ = timeout(STOP_GRACE, self.requests.idle()).await;
        sleep(SEND_GRACE).await;
    }
}

/// What travels through rmcp with a request, in its extensions.
pub(super) struct Exchange {
    pub(super) session: Session,
    /// A call's arguments, as the client wrote them.
    pub(super) arguments: Option<Arc<str>>,
    pub(super) stream: Option<Stream>,
    _running: Option<Tracked>,
}

/// The response stream of a request in an HTTP protocol session.
#[derive(Clone)]
pub(super) struct Stream {
    /// A permit for each further notice that the stream can take without blocking.
    pub(super) room: Arc<Semaphore>,
    /// rmcp's ID of the session. While a clone of it lasts, rmcp's worker is in use.
    pub(super) _worker: Arc<str>,
    /// Given when the session is ended on this replica.
    pub(super) ended: Cancellation,
}

impl Exchange {
    /// Waits until the client has cancelled the request or ended its session.
    pub(super) async fn abandoned(&self, context: &Context) {
        let Some(stream) = &self.stream else {
            return context.ct.cancelled().await;
        };
        tokio::select! {
            () = context.ct.cancelled() => {}
            () = stream.ended.cancelled() => {}
        }
    }

    pub(super) fn of(context: &Context) -> Result<&Self, ErrorData> {
        let found: Option<&Arc<Self>> = match context.extensions.get::<Parts>() {
            Some(request) => request.extensions.get(),
            None => context.extensions.get(),
        };
        found
            .map(Arc::as_ref)
            .ok_or_else(|| internal("the request has no session"))
    }
}

/// Whether a protocol version is 2026-07-28 or later, which have no handshake and no session.
pub(super) fn is_stateless_version(version: &str) -> bool {
    version >= ProtocolVersion::V_2026_07_28.as_str()
}

pub(super) fn is_stateless(context: &Context) -> bool {
    context
        .protocol_version()
        .is_some_and(|version| is_stateless_version(version.as_str()))
}
