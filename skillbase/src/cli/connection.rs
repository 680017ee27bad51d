//! One HTTP connection of `serve`.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use http::Request;
use http_body_util::BodyExt;
use hyper::body::{Body, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use tokio::net::TcpStream;
use tokio_io_timeout::TimeoutStream;

use super::routes::Routes;
use crate::Cancellation;

/// How long a client may take to send a request's head, or stay idle between requests.
const HEAD_TIMEOUT: Duration = Duration::from_secs(30);
/// How long a client may leave a response unread.
const WRITE_TIMEOUT: Duration = Duration::from_secs(30);
/// How long a request that has begun to arrive may still take, once the server is stopping.
const ARRIVAL_GRACE: Duration = Duration::from_secs(1);

/// Clears its flag when the body that holds it has been read, or is not wanted.
struct Arriving(Arc<AtomicBool>);

impl Drop for Arriving {
    fn drop(&mut self) {
        self.0.store(false, Ordering::Relaxed);
    }
}

/// Serves `stream` in a task of its own. After `stopping`, half a request does not hold the shutdown up.
pub(super) fn answer(
    stream: TcpStream,
    routes: &Arc<Routes>,
    connections: &GracefulShutdown,
    stopping: &Cancellation,
) {
    _ = stream.set_nodelay(true);
    let mut stream = TimeoutStream::new(stream);
    stream.set_write_timeout(Some(WRITE_TIMEOUT));
    let is_arriving = Arc::new(AtomicBool::new(true));
    let (routes, flag) = (routes.clone(), is_arriving.clone());
    let service = service_fn(move |request: Request<Incoming>| {
        flag.store(!request.body().is_end_stream(), Ordering::Relaxed);
        let arriving = Arriving(flag.clone());
        routes.call(request.map(|body| {
            body.map_err(move |error| {
                let _held = &arriving;
                error
            })
        }))
    });
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new())
        .header_read_timeout(HEAD_TIMEOUT);
    let serving = connections.watch(http.serve_connection(TokioIo::new(Box::pin(stream)), service));
    let stopping = stopping.clone();
    let is_stalled = async move {
        stopping.cancelled().await;
        tokio::time::sleep(ARRIVAL_GRACE).await;
        is_arriving.load(Ordering::Relaxed)
    };
    tokio::spawn(async {
        tokio::select! {
            biased;
            _ = serving => {}
            true = is_stalled => {}
        }
    });
}
