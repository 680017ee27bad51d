//! `serve`: the HTTP hosts on one port.

use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use hyper_util::server::graceful::GracefulShutdown;
use tokio::net::{TcpListener, TcpStream};
use tokio::time::timeout;

use super::check::guest_warning;
use super::command::{Host, Serve};
use super::connection::answer;
use super::output::{Failure, warn};
use super::routes::Routes;
use super::signals::Stop;
use crate::{Agent, Cancellation, HealthService};

/// How long calls that were stopped at the deadline may take to say so.
const STOP_GRACE: Duration = Duration::from_secs(3);
/// How long requests that are on their way are still taken after the signal to stop.
const SHUTDOWN_GRACE: Duration = Duration::from_millis(100);

pub(super) async fn serve(agent: &Agent, options: &Serve, stop: &mut Stop) -> Result<(), Failure> {
    let is_open = options.no_auth;
    let addresses = addresses(agent, options).await?;
    if is_open && !addresses.iter().all(|address| address.ip().is_loopback()) {
        return Err(Failure::usage(
            "`--no-auth` is accepted only on a loopback address; leave it out, or use `--host 127.0.0.1`",
        ));
    }
    let mut notices = Vec::from_iter(
        guest_warning(agent, &agent.skills()).map(|warning| format!("warning: {warning}")),
    );
    let serves = |host| options.only.is_none_or(|only| only == host);
    #[cfg(feature = "mcp")]
    let mcp = match (serves(Host::Mcp), is_open) {
        (false, _) => None,
        (true, false) => Some(crate::mcp::McpService::new(agent)?),
        (true, true) => Some(crate::mcp::McpService::without_auth(agent)?),
    };
    #[cfg(feature = "mcp")]
    notices.extend(mcp.iter().flat_map(|mcp| mcp.notices()).cloned());
    #[cfg(feature = "swaig")]
    let swaig = match (serves(Host::Swaig), is_open) {
        (false, _) => None,
        (true, false) => Some(crate::swaig::SwaigService::new(agent)?),
        (true, true) => Some(crate::swaig::SwaigService::without_auth(agent)?),
    };
    #[cfg(feature = "swaig")]
    notices.extend(swaig.iter().flat_map(|swaig| swaig.notices()).cloned());
    let routes = Arc::new(Routes {
        probes: HealthService::new(agent),
        #[cfg(feature = "mcp")]
        mcp: mcp.clone(),
        #[cfg(feature = "swaig")]
        swaig: swaig.clone(),
    });

    let cannot_listen = |error| {
        Failure::failed(format!(
            "cannot listen on {addresses:?}: {error}; choose another `--host` or `--port`"
        ))
    };
    let listener = TcpListener::bind(&addresses[..])
        .await
        .map_err(cannot_listen)?;
    notices.iter().for_each(warn);
    warn(format_args!(
        "Listening on http://{}",
        listener.local_addr()?
    ));

    let (connections, stopping) = (GracefulShutdown::new(), Cancellation::new());
    let answer = |stream| answer(stream, &routes, &connections, &stopping);
    tokio::select! {
        _ = stop.heard() => {}
        () = accept(&listener, answer) => {}
    }
    stopping.cancel();
    // Closing the port would reset the connections that the system has accepted for us, so those are taken first.
    let listener = listener.into_std()?;
    for stream in std::iter::from_fn(|| listener.accept().ok())
        .take(4096)
        .map(|(stream, _)| stream)
    {
        if let Ok(stream) = stream
            .set_nonblocking(true)
            .and_then(|()| TcpStream::from_std(stream))
        {
            answer(stream);
        }
    }
    drop(listener);
    tokio::time::sleep(SHUTDOWN_GRACE).await;
    #[cfg(feature = "mcp")]
    if let Some(mcp) = mcp {
        tokio::spawn(async move { mcp.close().await });
    }
    let (mut closed, deadline) = (pin!(connections.shutdown()), agent.shutdown_deadline());
    if timeout(deadline, &mut closed).await.is_err() {
        tracing::warn!("requests were still open after {deadline:?}");
        #[cfg(feature = "swaig")]
        swaig.inspect(|swaig| swaig.stop_calls());
        _ = timeout(STOP_GRACE, closed).await;
    }
    Ok(())
}

async fn addresses(agent: &Agent, options: &Serve) -> Result<Vec<SocketAddr>, Failure> {
    let host = options.host.trim_matches(['[', ']']);
    let port = match (options.port, agent.environment().var("PORT")) {
        (Some(port), _) => port,
        (None, Some(port)) => port
            .trim()
            .parse()
            .map_err(|_| Failure::usage("the variable PORT must be a number up to 65535"))?,
        (None, None) => 3000,
    };
    let found = tokio::net::lookup_host((host, port)).await;
    Ok(found
        .map_err(|error| {
            Failure::usage(format!(
                "`{host}` is not an address of this machine: {error}"
            ))
        })?
        .collect())
}

async fn accept(listener: &TcpListener, answer: impl Fn(TcpStream)) {
    loop {
        match listener.accept().await {
            Ok((stream, _)) => answer(stream),
            // Most likely there are no file descriptors left, which passes as connections end.
            Err(error) => {
                tracing::warn!(%error, "a connection could not be accepted");
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        }
    }
}
