//! Opens connections to the server, and keeps the gateway's own open.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::Duration;

use reqwest::Url;
use reqwest::header::{HeaderName, HeaderValue};
use reqwest::redirect::Policy;
use rmcp::RoleClient;
use rmcp::model::ProtocolVersion;
use rmcp::service::{ClientLifecycleMode, ClientServiceExt, Peer, RunningService, ServiceError};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use serde_json::json;
use skillbase::hosting::HttpClient;
use skillbase::{Cancellation, Environment, Secret, ToolError};
use tokio::sync::watch;
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep, timeout};

use super::client::Client;
use super::process::Process;
use super::settings::Settings;

/// The wait before a restart doubles from the first to the longest, until a server has lasted as long as that.
const FIRST_BACK_OFF: Duration = Duration::from_millis(250);
const LONGEST_BACK_OFF: Duration = Duration::from_secs(30);
/// How long a call waits for a server that is being restarted.
const RESTART_TIMEOUT: Duration = Duration::from_secs(2);

type Running = RunningService<RoleClient, Client>;

#[derive(Clone)]
pub(super) struct Connection {
    pub(super) peer: Peer<RoleClient>,
    pub(super) client: Client,
}

impl Connection {
    pub(super) fn of(running: &Running) -> Self {
        Self {
            peer: running.peer().clone(),
            client: running.service().clone(),
        }
    }

    pub(super) fn is_open(&self) -> bool {
        !self.peer.is_transport_closed()
    }

    /// Whether the server speaks a protocol from before 2026-07-28.
    pub(super) fn is_legacy(&self) -> bool {
        let info = self.peer.peer_info();
        info.is_none_or(|info| info.protocol_version.has_initialize())
    }
}

/// A connection that is opened again whenever it ends. Dropping it ends the connection, and any child process.
pub(super) struct Server {
    latest: watch::Receiver<Connection>,
    is_on_http: bool,
    stop: Cancellation,
    supervisor: Mutex<Option<JoinHandle<()>>>,
}

impl Server {
    pub(super) async fn open(
        settings: Settings,
        environment: Environment,
    ) -> Result<Self, ToolError> {
        let running = connect(&settings, &environment, None).await?;
        let ((publish, latest), stop) = (
            watch::channel(Connection::of(&running)),
            Cancellation::new(),
        );
        let is_on_http = settings.gateway_url.is_some();
        let supervisor = Supervisor {
            settings,
            environment,
            publish,
            stop: stop.clone(),
            back_off: FIRST_BACK_OFF,
        };
        Ok(Self {
            latest,
            is_on_http,
            stop,
            supervisor: Mutex::new(Some(tokio::spawn(supervisor.keep_up(running)))),
        })
    }

    /// Whether it can serve calls. A connection on HTTP does not end when its server goes, so that server is asked.
    pub(super) async fn check(&self) -> Result<(), ToolError> {
        let (connection, gone) = (
            self.latest.borrow().clone(),
            ToolError::new("its server has gone"),
        );
        if !self.is_on_http {
            return connection.is_open().then_some(()).ok_or(gone);
        }
        let method = if connection.is_legacy() {
            "ping"
        } else {
            "server/discover"
        };
        let request = serde_json::from_value(json!({ "method": method, "params": {} }))?;
        match connection.peer.send_request(request).await {
            Ok(_) | Err(ServiceError::McpError(_)) => Ok(()),
            Err(error) => Err(gone.with_detail(error)),
        }
    }

    pub(super) async fn connection(&self) -> Result<Connection, ToolError> {
        match timeout(
            RESTART_TIMEOUT,
            self.latest.clone().wait_for(Connection::is_open),
        )
        .await
        {
            Ok(Ok(connection)) => Ok(connection.clone()),
            _ => Err(not_answering()),
        }
    }

    pub(super) async fn close(&self) {
        self.stop.cancel();
        if let Some(supervisor) = self.supervisor.lock().ok().and_then(|mut task| task.take()) {
            _ = supervisor.await;
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stop.cancel();
    }
}

struct Supervisor {
    settings: Settings,
    environment: Environment,
    publish: watch::Sender<Connection>,
    stop: Cancellation,
    back_off: Duration,
}

impl Supervisor {
    async fn keep_up(mut self, mut running: Running) {
        let stop = self.stop.clone();
        loop {
            let started = Instant::now();
            run_until(running, &stop).await;
            if stop.is_cancelled() {
                return;
            }
            tracing::warn!("the connection to an MCP server has ended, and will be opened again");
            if started.elapsed() > LONGEST_BACK_OFF {
                self.back_off = FIRST_BACK_OFF;
            }
            running = tokio::select! {
                running = self.reconnect() => running,
                () = stop.cancelled() => return,
            };
            self.publish.send_replace(Connection::of(&running));
        }
    }

    async fn reconnect(&mut self) -> Running {
        loop {
            sleep(self.back_off).await;
            self.back_off = LONGEST_BACK_OFF.min(self.back_off * 2);
            match timeout(
                self.settings.timeout(),
                connect(&self.settings, &self.environment, None),
            )
            .await
            {
                Ok(Ok(running)) => return running,
                Ok(Err(error)) => tracing::warn!(?error, "an MCP server could not be restarted"),
                Err(_) => tracing::warn!("an MCP server did not answer in time after its restart"),
            }
        }
    }
}

pub(super) fn not_answering() -> ToolError {
    ToolError::new(
        "The server of this tool is not answering, so nothing was sent to it. Try again later.",
    )
}

/// Waits until the connection has ended, by itself or for `stop`. Stopping ends its process, or its session on HTTP.
pub(super) async fn run_until(running: Running, stop: &Cancellation) {
    let end = running.cancellation_token();
    let mut ended = Box::pin(running.waiting());
    tokio::select! {
        _ = &mut ended => {}
        () = stop.cancelled() => {
            end.cancel();
            _ = ended.await;
        }
    }
}

/// Opens the gateway's own connection, or one for a session `beside` that.
pub(super) async fn connect(
    settings: &Settings,
    environment: &Environment,
    beside: Option<&Server>,
) -> Result<Running, ToolError> {
    // An old server may leave the probe for a newer protocol unanswered, which would cost each session 10 seconds.
    if !beside.is_some_and(|server| server.latest.borrow().is_legacy()) {
        let probe = ClientLifecycleMode::Auto {
            preferred_versions: vec![ProtocolVersion::V_2026_07_28],
            legacy_version: None,
        };
        // Others exit or fail at a first request that is not `initialize`.
        match connect_by(probe, settings, environment, beside.is_some()).await {
            Ok(running) => return Ok(running),
            Err(error) => tracing::debug!(?error, "an MCP server failed the probe for 2026-07-28"),
        }
    }
    connect_by(
        ClientLifecycleMode::Initialize,
        settings,
        environment,
        beside.is_some(),
    )
    .await
}

async fn connect_by(
    lifecycle: ClientLifecycleMode,
    settings: &Settings,
    environment: &Environment,
    is_own: bool,
) -> Result<Running, ToolError> {
    let client = Client::new(is_own);
    match (&settings.command, &settings.gateway_url) {
        (Some(program), None) => Ok(client
            .serve_with_lifecycle(start(program, settings, environment)?, lifecycle)
            .await?),
        (None, Some(url)) => {
            // A session that the server has ended must be told, and not be given a new one unawares.
            let config = StreamableHttpClientTransportConfig::with_uri(url.as_str())
                .reinit_on_expired_session(!is_own);
            let config = settings
                .auth_token
                .iter()
                .fold(config, |config, token| config.auth_header(token.expose()));
            let transport = StreamableHttpClientTransport::with_client(
                http_client(url, &settings.headers)?,
                config,
            );
            Ok(client.serve_with_lifecycle(transport, lifecycle).await?)
        }
        _ => Err(ToolError::new(
            "it needs one server; set either `command` or `gateway_url`",
        )),
    }
}

fn start(
    program: &str,
    settings: &Settings,
    environment: &Environment,
) -> Result<Process, ToolError> {
    let absent = || {
        ToolError::new(format!(
            "the program `{program}` is not on PATH; install it"
        ))
    };
    let mut command =
        tokio::process::Command::new(environment.program(program).ok_or_else(absent)?);
    command.args(&settings.args).env_clear();
    command.envs(environment.for_child());
    command.envs(
        settings
            .env
            .iter()
            .map(|(name, value)| (name, value.expose())),
    );
    if let Some(folder) = &settings.cwd {
        command.current_dir(folder);
    }
    Ok(Process::start(command, settings.max_calls)?)
}

/// A client that behaves as rmcp's own does, except that it reaches loopback without a proxy.
fn http_client(
    url: &str,
    headers: &BTreeMap<String, Secret>,
) -> Result<reqwest::Client, ToolError> {
    let url = Url::parse(url)
        .map_err(|error| ToolError::new(format!("`gateway_url` is not a URL: {error}")))?;
    let origin = url.origin();
    // Only these redirects keep the request's body, and the token must not go to another server.
    let redirects = Policy::custom(move |attempt| {
        if matches!(attempt.status().as_u16(), 307 | 308) && attempt.url().origin() == origin {
            Policy::default().redirect(attempt)
        } else {
            attempt.stop()
        }
    });
    let header = |(name, value): (&String, &Secret)| {
        let parsed = name
            .parse::<HeaderName>()
            .ok()
            .zip(value.expose().parse::<HeaderValue>().ok());
        parsed.ok_or_else(|| {
            ToolError::new(format!(
                "`{name}` in `headers` is not a valid header; write it in ASCII on one line"
            ))
        })
    };
    let mut builder = reqwest::Client::builder()
        .default_headers(headers.iter().map(header).collect::<Result<_, _>>()?)
        .pool_max_idle_per_host(0)
        .redirect(redirects);
    if HttpClient::is_loopback(&url) {
        builder = builder.no_proxy();
    }
    Ok(builder.build()?)
}
