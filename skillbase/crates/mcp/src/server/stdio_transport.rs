//! rmcp's transport on stdio. When the input ends, it waits for the running calls and their answers.

use std::io;
use std::time::Duration;

use futures_util::future::BoxFuture;
use rmcp::RoleServer;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use skillbase::Cancellation;
use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, timeout};

use super::open_requests::answered_by;
use super::stdio_lines::{Incoming, Outgoing};
use super::stdio_reader::Reader;

/// How long the last lines may take to be written.
const FLUSH_TIMEOUT: Duration = Duration::from_secs(1);

pub(super) struct StdioTransport {
    pub(super) reader: Reader,
    pub(super) input: Incoming,
    pub(super) output: mpsc::Sender<Outgoing>,
    /// Ends the input as if the client had closed it.
    pub(super) stop: Cancellation,
    /// This signal is given if the last answers were not ready, or not read, in time.
    pub(super) cut_short: Cancellation,
    /// The wait for running calls once the input has ended. rmcp's own gives up after 5 seconds.
    pub(super) draining: Option<BoxFuture<'static, ()>>,
}

impl StdioTransport {
    /// The next message for rmcp. The wait may be dropped at any `await`, and loses no line by that.
    async fn next_message(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            let room = self.output.clone().reserve_owned().await.ok()?;
            let next = match self.reader.batches.unread.pop_front() {
                Some(message) => Ok(Some(message)),
                None => {
                    self.reader.requests.wait_for_room().await;
                    let line = self.input.next().await?;
                    self.reader.read(line)
                }
            };
            match next {
                Ok(Some(message)) => {
                    if let Some(line) = self.reader.note(&message) {
                        room.send(line.into());
                    }
                    return Some(message);
                }
                Ok(None) => {}
                Err(answer) => _ = room.send(answer.into()),
            }
        }
    }
}

pub(super) async fn write(
    output: mpsc::Sender<Outgoing>,
    mut outgoing: Outgoing,
) -> io::Result<()> {
    let (tell, written) = oneshot::channel();
    outgoing.written = Some(tell);
    // If the writer has stopped, `tell` is dropped with the line.
    _ = output.send(outgoing).await;
    written.await.map_err(|_| io::ErrorKind::BrokenPipe.into())
}

impl Transport<RoleServer> for StdioTransport {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let (output, limit) = (self.output.clone(), self.reader.server.line_limit);
        let (serialising, answered) = (self.reader.server.running(), answered_by(&message));
        let request = answered.and_then(|id| self.reader.requests.close(id));
        let of_batch = answered.and_then(|id| {
            self.reader.batches.settle(id, |taken| {
                let line = limit.less(taken).line(&message).ok()?;
                String::from_utf8(line.trim_ascii_end().to_vec()).ok()
            })
        });
        async move {
            if let Some(line) = of_batch {
                drop(serialising);
                return write(output, line.into()).await;
            }
            let line = limit.line(&message)?;
            drop((message, serialising));
            write(
                output,
                Outgoing {
                    line,
                    written: None,
                    _request: request,
                },
            )
            .await
        }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        if self.draining.is_none() {
            let (stop, output) = (self.stop.clone(), self.output.clone());
            tokio::select! {
                biased;
                () = stop.cancelled() => {}
                // No answer could be sent, so no further call is begun.
                () = output.closed() => {}
                message = self.next_message() => {
                    if message.is_some() {
                        return message;
                    }
                }
            }
        }
        let (server, output, cut_short) = (
            self.reader.server.clone(),
            self.output.clone(),
            self.cut_short.clone(),
        );
        let drain = async move {
            let started = Instant::now();
            let are_ready = server.drain().await;
            let time_left = server
                .agent
                .shutdown_deadline()
                .saturating_sub(started.elapsed());
            let flush = write(output, Outgoing::default());
            let are_read = timeout(time_left.max(FLUSH_TIMEOUT), flush).await.is_ok();
            if !(are_ready && are_read) {
                cut_short.cancel();
            }
        };
        self.draining.get_or_insert_with(|| Box::pin(drain)).await;
        self.draining = None;
        None
    }

    async fn close(&mut self) -> io::Result<()> {
        _ = timeout(
            FLUSH_TIMEOUT,
            write(self.output.clone(), Outgoing::default()),
        )
        .await;
        Ok(())
    }
}
