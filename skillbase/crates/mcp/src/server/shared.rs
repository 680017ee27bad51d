//! What either transport gives the handler: a server, and with each request its session.

use std::io;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use http::HeaderValue;
use http::request::Parts;
use parking_lot::Mutex;
use rmcp::model::{CallToolResponse, Extensions, ProtocolVersion};
use rmcp::service::RequestContext;
use rmcp::transport::streamable_http_server::session::local::SessionConfig;
use rmcp::{ErrorData, RoleServer};
use skillbase::hosting::http::{StateKey, random_secret};
use skillbase::hosting::telemetry::Histogram;
use skillbase::hosting::{Cause, StatelessCaller};
use skillbase::{
    Access, Agent, Cancellation, Catalog, Changes, DialectError, Session, Subscription,
};
use tokio::sync::Semaphore;
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep, timeout_at};
use tokio_util::task::task_tracker::{TaskTracker, TaskTrackerToken};

use super::Mcp;
use super::about::About;
use super::convert::internal;
use super::open_requests::{HeldId, OpenRequest};
use super::stdio_limit::LineLimit;
use crate::{HOST, definition};

/// How long calls that were stopped may take to save their sessions and say so.
const STOP_GRACE: Duration = Duration::from_secs(3);
/// How long rmcp is given to send the last results.
const SEND_GRACE: Duration = Duration::from_millis(100);

/// How long a question waits for its answer.
pub(super) const ANSWER_TIMEOUT: Duration = Duration::from_secs(600);
/// Notices may fill half of one of rmcp's streams, which leaves room for a question and the result.
pub(super) const NOTICES_IN_STREAM: usize = SessionConfig::DEFAULT_CHANNEL_CAPACITY / 2;
pub(super) const LISTEN: &str = "subscriptions/listen";

pub(super) type Context = RequestContext<RoleServer>;
/// The result of a call that began directly, and its ID, which stays in use until the result is sent.
pub(super) type EndedCall = (Result<CallToolResponse, ErrorData>, HeldId);

/// What all the connections of one server share.
pub(super) struct Server {
    pub(super) agent: Agent,
    pub(super) about: About,
    pub(super) line_limit: LineLimit,
    pub(super) state_key: StateKey,
    /// What sends a client to sign in again, if it can.
    pub(super) challenge: Option<HeaderValue>,
    /// Whether it has the tasks extension. A task that is added later is followed through `check_task`.
    pub(super) offers_tasks: bool,
    pub(super) offers_apps: bool,
    /// Whether skill data follows a caller from one conversation to the next.
    is_per_caller: bool,
    /// Whether all requests are from one user, whether or not they have an ID.
    has_one_user: bool,
    /// This signal is given when a shutdown begins. No answer to a question can come from then on.
    pub(super) closing: Cancellation,
    /// Stops the calls that outlast the deadline of a shutdown.
    pub(super) shutdown: Cancellation,
    requests: TaskTracker,
    pub(super) durations: Histogram,
}

impl Server {
    pub(super) fn new(
        agent: &Agent,
        settings: &Mcp,
        has_one_user: bool,
        challenge: Option<HeaderValue>,
    ) -> io::Result<Arc<Self>> {
        let tools = agent.catalog().at(Access::Admin).tools(HOST);
        DialectError::collect(&tools, definition).map_err(io::Error::other)?;
        let secret = match agent.environment().var("SKILLBASE_MCP_SECRET") {
            Some(secret) => secret.into(),
            None => random_secret()?,
        };
        if secret.expose().len() < 32 {
            return Err(io::Error::other(
                "SKILLBASE_MCP_SECRET must be at least 32 characters",
            ));
        }
        let (about, line_limit) = (About::new(agent, settings)?, LineLimit::of(agent)?);
        agent.recover_tasks();
        Ok(Arc::new(Self {
            agent: agent.clone(),
            about,
            line_limit,
            challenge,
            offers_tasks: agent.has_tasks(),
            offers_apps: tools.iter().any(|tool| tool.ui().is_some()),
            state_key: StateKey::new(&secret, ANSWER_TIMEOUT),
            is_per_caller: settings.is_per_caller,
            has_one_user,
            closing: Cancellation::new(),
            shutdown: Cancellation::new(),
            requests: TaskTracker::default(),
            durations: Histogram::of_seconds("mcp.server.operation.duration"),
        }))
    }

    /// The caller of a request of 2026-07-28, given their own session.
    pub(super) fn stateless(&self, own: Session) -> StatelessCaller {
        let keeps_data = self.is_per_caller && (self.has_one_user || !own.caller().id().is_empty());
        StatelessCaller::new(own).keeps_data(keeps_data)
    }

    /// The sender of a message on stdio, whose one user has `session`.
    pub(super) fn on_stdio(&self, session: &Session, is_stateless: bool) -> Sender {
        if is_stateless {
            Sender::Stateless(self.stateless(session.clone()))
        } else {
            Sender::InSession(session.clone())
        }
    }

    /// What a message of `method` takes to the handler.
    pub(super) fn exchange(
        &self,
        sender: Sender,
        method: &str,
        arguments: Option<Arc<str>>,
    ) -> Exchange {
        let (session, of_caller) = match sender {
            Sender::InSession(session) => (session, None),
            Sender::Stateless(caller) => (caller.session(), Some(caller)),
        };
        // A subscription never ends by itself, so a shutdown does not wait for it.
        let running = (method != LISTEN).then(|| self.running());
        Exchange {
            listening: Mutex::new(
                (method == LISTEN)
                    .then(|| Box::new((session.changes(), Subscription::new(&session)))),
            ),
            session,
            of_caller,
            arguments,
            stream: None,
            on_stdio: None,
            begun: Mutex::new(None),
            sign_in: OnceLock::new(),
            _running: running,
        }
    }

    /// A shutdown waits until what this gives is dropped.
    pub(super) fn running(&self) -> TaskTrackerToken {
        self.requests.token()
    }

    /// Waits for running requests up to the agent's deadline, and then has the rest answered as stopped.
    /// Tells whether they all ended in time.
    pub(super) async fn drain(&self) -> bool {
        self.requests.close();
        self.closing.cancel();
        let had_requests = !self.requests.is_empty();
        self.agent.wait_for_calls(self.requests.wait()).await;
        self.shutdown.cancel();
        let deadline = Instant::now() + STOP_GRACE;
        _ = timeout_at(deadline, self.requests.wait()).await;
        sleep(if had_requests {
            SEND_GRACE
        } else {
            SEND_GRACE / 5
        })
        .await;
        // By now rmcp has passed on the last results, but a large one may still be being serialised.
        timeout_at(deadline, self.requests.wait()).await.is_ok()
    }
}

/// Whom a message is from.
pub(super) enum Sender {
    InSession(Session),
    /// This is a client of 2026-07-28 or later.
    Stateless(StatelessCaller),
}

/// What travels through rmcp with a request, in its extensions.
pub(super) struct Exchange {
    pub(super) session: Session,
    /// From 2026-07-28 on, the caller, whose conversations a call may name.
    pub(super) of_caller: Option<StatelessCaller>,
    /// A call's arguments, as the client wrote them.
    pub(super) arguments: Option<Arc<str>>,
    pub(super) stream: Option<Stream>,
    /// On stdio, a call waits for a permit from this.
    pub(super) on_stdio: Option<Arc<OpenRequest>>,
    /// rmcp acknowledges a subscription before the handler is called, so it listens from when it arrives.
    pub(super) listening: Mutex<Option<Box<(Changes, Subscription)>>>,
    /// The task of a call that began directly, and was too slow to be answered so.
    pub(super) begun: Mutex<Option<JoinHandle<EndedCall>>>,
    /// Why the user must sign in again, if the request is to be answered with a 401.
    pub(super) sign_in: OnceLock<String>,
    _running: Option<TaskTrackerToken>,
}

/// The response stream of a request in an HTTP protocol session.
#[derive(Clone)]
pub(super) struct Stream {
    /// A permit for each further notice that the stream can take without blocking.
    pub(super) room: Arc<Semaphore>,
    /// rmcp's ID of the session. While a clone of it lasts, rmcp's worker is in use.
    pub(super) worker: Arc<str>,
    /// This signal is given when the session is ended on this replica.
    pub(super) ended: Cancellation,
}

impl Stream {
    pub(super) fn new(worker: Arc<str>, ended: Cancellation) -> Self {
        Self {
            room: Arc::new(Semaphore::new(NOTICES_IN_STREAM)),
            worker,
            ended,
        }
    }
}

impl Exchange {
    /// What its caller is offered.
    pub(super) async fn catalog(&self) -> Result<Catalog, ErrorData> {
        Box::pin(self.session.catalog())
            .await
            .map_err(|error| match error.cause() {
                Cause::Store => internal(error),
                _ => ErrorData::invalid_request(error.to_string(), None),
            })
    }

    /// Waits until the client has ended the request's session.
    pub(super) async fn session_ended(&self) {
        match &self.stream {
            Some(stream) => stream.ended.cancelled().await,
            None => std::future::pending().await,
        }
    }

    pub(super) fn of(context: &Context) -> Result<&Self, ErrorData> {
        Self::among(&context.extensions).ok_or_else(|| internal("the request has no session"))
    }

    pub(super) fn among(extensions: &Extensions) -> Option<&Self> {
        let found: Option<&Arc<Self>> = match extensions.get::<Parts>() {
            Some(request) => request.extensions.get(),
            None => extensions.get(),
        };
        found.map(Arc::as_ref)
    }
}

/// What the caller of a request is offered.
pub(super) async fn catalog(context: &Context) -> Result<Catalog, ErrorData> {
    Exchange::of(context)?.catalog().await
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
