//! A connection to Redis that follows a failover, and a cluster's redirections.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use redis::aio::MultiplexedConnection;
use redis::cluster::ClusterClientBuilder;
use redis::cluster_async::ClusterConnection;
use redis::{
    AsyncConnectionConfig, Client, Cmd, ConnectionAddr, ErrorKind, FromRedisValue, InfoDict,
    RedisError, RedisResult, ServerErrorKind,
};
use skillbase::Secret;
use skillbase::hosting::stores::STORE_TIMEOUT;
use tokio::runtime::{Builder, Handle};
use tokio::sync::{Mutex, oneshot};

/// Two tries fit within the agent's time limit on a store.
const TRY_TIMEOUT: Duration = STORE_TIMEOUT.checked_div(2).unwrap();

/// A connection whose I/O runs on a thread of its own, so that a tool that blocks the application's runtime cannot keep a
/// lock from being renewed.
pub(super) struct Connection {
    url: Secret,
    client: Client,
    link: Mutex<Link>,
    pub(super) runtime: Handle,
    /// Dropping it ends the thread.
    _stop: oneshot::Sender<()>,
}

#[derive(Default)]
struct Link {
    open: Option<Open>,
    /// How many times it has been opened, so that many failures on one connection replace it once.
    generation: u64,
    is_cluster: bool,
}

#[derive(Clone)]
enum Open {
    Single(MultiplexedConnection),
    Cluster(ClusterConnection),
}

impl Connection {
    pub(super) fn new(url: Secret) -> io::Result<Arc<Self>> {
        let client = Client::open(url.expose()).map_err(|_| {
            io::Error::other(
                "the Redis URL is malformed; write redis://[:password@]host[:port][/database], or rediss:// for TLS",
            )
        })?;
        if matches!(
            client.get_connection_info().addr(),
            ConnectionAddr::TcpTls { .. }
        ) {
            // The redis crate takes the process's provider. This fails only if the program has chosen one already.
            _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
        }
        let runtime = Builder::new_current_thread().enable_all().build()?;
        let (handle, (stop, stopped)) = (runtime.handle().clone(), oneshot::channel());
        std::thread::Builder::new()
            .name("skillbase-redis".into())
            .spawn(move || runtime.block_on(stopped))?;
        Ok(Arc::new(Self {
            url,
            client,
            link: Mutex::default(),
            runtime: handle,
            _stop: stop,
        }))
    }

    /// Runs a command, which must have one key and be safe to send twice.
    pub(super) async fn run<T: FromRedisValue + Send + 'static>(
        self: &Arc<Self>,
        command: Cmd,
    ) -> io::Result<T> {
        let connection = self.clone();
        let answer = self.runtime.spawn(async move {
            let twice = async {
                match connection.try_once(&command).await {
                    Err(error) if needs_new_connection(&error) => {
                        connection.try_once(&command).await
                    }
                    answer => answer,
                }
            };
            tokio::time::timeout(STORE_TIMEOUT, twice)
                .await?
                .map_err(io::Error::other)
        });
        answer.await?
    }

    async fn try_once<T: FromRedisValue>(&self, command: &Cmd) -> RedisResult<T> {
        let (open, generation) = self.open().await?;
        let answer = match open {
            Open::Single(mut single) => command.query_async(&mut single).await,
            Open::Cluster(mut cluster) => command.query_async(&mut cluster).await,
        };
        if let Err(error) = &answer
            && needs_new_connection(error)
        {
            let mut link = self.link.lock().await;
            link.is_cluster |= error.redirect_node().is_some();
            if link.generation == generation {
                link.open = None;
            }
        }
        answer
    }

    async fn open(&self) -> RedisResult<(Open, u64)> {
        let mut link = self.link.lock().await;
        if let Some(open) = &link.open {
            return Ok((open.clone(), link.generation));
        }
        let open = if link.is_cluster {
            let cluster = ClusterClientBuilder::new([self.url.expose()])
                .connection_timeout(TRY_TIMEOUT)
                .response_timeout(TRY_TIMEOUT)
                .build()?;
            Open::Cluster(cluster.get_async_connection().await?)
        } else {
            let config = AsyncConnectionConfig::new()
                .set_connection_timeout(Some(TRY_TIMEOUT))
                .set_response_timeout(Some(TRY_TIMEOUT));
            Open::Single(
                self.client
                    .get_multiplexed_async_connection_with_config(&config)
                    .await?,
            )
        };
        if let Open::Single(single) = &open {
            tokio::spawn(warn_of_eviction(single.clone()));
        }
        link.generation += 1;
        link.open = Some(open.clone());
        Ok((open, link.generation))
    }
}

/// Managed services evict keys by default. A server that does not tell its policy is left alone.
async fn warn_of_eviction(mut connection: MultiplexedConnection) {
    let info = redis::cmd("INFO").arg("memory").clone();
    let Ok(info) = info.query_async::<InfoDict>(&mut connection).await else {
        return;
    };
    if let Some(policy) = info.get::<String>("maxmemory_policy")
        && policy != "noeviction"
    {
        tracing::warn!(
            "Redis has `maxmemory-policy {policy}`, so it may drop sessions and forget used approvals; set it to `noeviction`"
        );
    }
}

/// A demoted primary keeps its clients and answers `READONLY`, and a node of a cluster redirects.
fn needs_new_connection(error: &RedisError) -> bool {
    error.is_io_error()
        || error.is_unrecoverable_error()
        || error.redirect_node().is_some()
        || error.kind() == ErrorKind::Server(ServerErrorKind::ReadOnly)
}
