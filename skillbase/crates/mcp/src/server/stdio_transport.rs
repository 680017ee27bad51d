//! Lines as rmcp's messages. Whatever is wrong with a line, the client gets an answer.

use std::collections::VecDeque;
use std::io;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use futures_util::future::BoxFuture;
use regex_lite::Regex;
use rmcp::model::{ClientJsonRpcMessage, ClientRequest, GetMeta, RequestId, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::{ErrorData, RoleServer};
use serde_json::json;
use skillbase::{Cancellation, Session};
use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, timeout};

use super::batch::{self, Answers};
use super::direct::StdioCalls;
use super::message::Message;
use super::open_requests::{OpenRequests, answered_by, cancelled_by};
use super::shared::{Server, is_stateless_version};
use super::stdio_lines::{Incoming, Line, MAX_LINE_BYTES, Outgoing};

/// How long the last lines may take to be written.
const FLUSH_TIMEOUT: Duration = Duration::from_secs(1);

pub(super) struct StdioTransport {
    pub(super) server: Arc<Server>,
    pub(super) session: Session,
    pub(super) input: Incoming,
    pub(super) output: mpsc::Sender<Outgoing>,
    /// Ends the input as if the client had closed it.
    pub(super) stop: Cancellation,
    /// Given if the client did not read its last answers in time.
    pub(super) cut_short: Cancellation,
    /// The wait for running calls once the input has ended. rmcp's own gives up after 5 seconds.
    pub(super) draining: Option<BoxFuture<'static, ()>>,
    pub(super) requests: Arc<OpenRequests>,
    pub(super) batches: Batches,
    pub(super) plain_calls: StdioCalls,
}

#[derive(Default)]
pub(super) struct Batches {
    /// The protocol version that the client has asked for.
    version: Option<String>,
    /// The messages of the latest batch that rmcp has not taken yet.
    unread: VecDeque<ClientJsonRpcMessage>,
    open: Vec<Answers>,
}

impl Batches {
    /// Takes the answer to `id` if that is of a batch, and gives what is then to be written. A request that was
    /// cancelled has no answer.
    fn settle(
        &mut self,
        id: &RequestId,
        answer: impl FnOnce() -> Option<String>,
    ) -> Option<String> {
        let at = self
            .open
            .iter()
            .position(|batch| batch.awaited.contains(id))?;
        let batch = &mut self.open[at];
        batch.awaited.retain(|awaited| awaited != id);
        batch.ready.extend(answer());
        let line = batch.line();
        self.open.retain(|batch| !batch.awaited.is_empty());
        Some(line.unwrap_or_default())
    }
}

/// The answer to a line that is no message. `id` is of the request that it was meant to be.
fn refusal(error: ErrorData, id: Option<RequestId>) -> String {
    tracing::warn!("a line of input was refused: {}", error.message);
    format!(
        "{}\n",
        json!({ "jsonrpc": "2.0", "id": id, "error": error })
    )
}

impl StdioTransport {
    /// It may be dropped at any `await`, and loses no line by that.
    async fn next_message(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            let room = self.output.clone().reserve_owned().await.ok()?;
            let next = match self.batches.unread.pop_front() {
                Some(message) => Ok(Some(message)),
                None => {
                    self.requests.wait_for_room().await;
                    let line = self.input.next().await?;
                    self.read(line)
                }
            };
            match next {
                Ok(Some(message)) => {
                    if let Some(line) = self.note(&message) {
                        room.send(line.into());
                    }
                    return Some(message);
                }
                Ok(None) => {}
                Err(answer) => _ = room.send(answer.into()),
            }
        }
    }

    /// Notes what `message` means for plain calls and batches, and gives the answers to a batch that it completes.
    fn note(&mut self, message: &ClientJsonRpcMessage) -> Option<String> {
        if let ClientJsonRpcMessage::Request(request) = message
            && let ClientRequest::InitializeRequest(hello) = &request.request
        {
            self.batches.version = Some(hello.params.protocol_version.to_string());
        }
        let id = cancelled_by(message)?;
        self.requests.cancel(id);
        self.plain_calls.cancel(id);
        self.batches.settle(id, || None)
    }

    /// The message for rmcp, if there is one. The error is the answer to send.
    fn read(&mut self, line: Line) -> Result<Option<ClientJsonRpcMessage>, String> {
        let line = match &line {
            Line::Whole(line) => line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line),
            Line::TooLong(ends) => {
                let problem = format!(
                    "The message is over the limit of {} MiB",
                    MAX_LINE_BYTES >> 20
                );
                return Err(refusal(
                    ErrorData::invalid_request(problem, None),
                    id_in_broken(ends),
                ));
            }
        };
        if line.trim_ascii().is_empty() || self.plain_calls.start(line) {
            return Ok(None);
        }
        if batch::is_batch(line) {
            return self.read_batch(line).map(|()| None);
        }
        self.parse(line)
    }

    fn read_batch(&mut self, line: &[u8]) -> Result<(), String> {
        let messages = batch::split(line, self.batches.version.as_deref());
        let mut answers = Answers::default();
        for message in
            messages.map_err(|problem| refusal(ErrorData::invalid_request(problem, None), None))?
        {
            match self.parse(message) {
                Ok(parsed) => {
                    if let Some(ClientJsonRpcMessage::Request(request)) = &parsed {
                        answers.awaited.push(request.id.clone());
                    }
                    self.batches.unread.extend(parsed);
                }
                Err(answer) => answers.ready.push(answer.trim_end().to_owned()),
            }
        }
        let only_refusals = answers.line();
        self.batches
            .open
            .extend((!answers.awaited.is_empty()).then_some(answers));
        only_refusals.map_or(Ok(()), Err)
    }

    fn parse(&self, line: &[u8]) -> Result<Option<ClientJsonRpcMessage>, String> {
        let message = Message::read(line, |_| false);
        let id = || message.id.clone().or_else(|| id_in_broken(line));
        message
            .check_size()
            .map_err(|problem| refusal(ErrorData::invalid_request(problem, None), id()))?;
        if message.has_bad_id && !message.method.is_empty() {
            return Err(refusal(
                ErrorData::invalid_request("The ID must be a string or an integer", None),
                None,
            ));
        }
        let mut parsed: ClientJsonRpcMessage = match serde_json::from_slice(&message.json) {
            Ok(parsed) => parsed,
            // A notification is never answered, and clients send some that are not MCP's.
            Err(_) if !message.method.is_empty() && message.id.is_none() => return Ok(None),
            Err(error) if error.is_data() => {
                return Err(refusal(
                    ErrorData::invalid_request("Invalid request", None),
                    id(),
                ));
            }
            Err(error) => {
                return Err(refusal(
                    ErrorData::parse_error(format!("The message is not valid JSON: {error}"), None),
                    id(),
                ));
            }
        };
        let is_stateless = matches!(&parsed, ClientJsonRpcMessage::Request(request) if is_stateless(&request.request));
        let mut exchange = self.server.exchange(
            self.server.on_stdio(&self.session, is_stateless),
            &message.method,
            message.arguments,
        );
        if let ClientJsonRpcMessage::Request(request) = &parsed {
            let open = self.requests.open(&request.id);
            exchange.on_stdio = Some(open.map_err(|error| refusal(error, id()))?);
        }
        parsed.insert_extension(Arc::new(exchange));
        Ok(Some(parsed))
    }
}

fn is_stateless(request: &ClientRequest) -> bool {
    request
        .get_meta()
        .protocol_version()
        .is_some_and(|version| is_stateless_version(version.as_str()))
}

/// The ID of a request that cannot be parsed, if it stands where clients put it: first or last.
fn id_in_broken(line: &[u8]) -> Option<RequestId> {
    static PLACES: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let id = r#""id"\s*:\s*(-?\d+|"[^"\\]*")"#;
        Regex::new(&format!(
            r"^\s*\{{[^\{{\[]*?{id}\s*,|[\}}\]\x22]\s*,\s*{id}\s*(?:,[^\{{\}}]*)?\}}\s*$"
        ))
        .ok()
    });
    let (start, rest) = line.split_at(line.len().min(1024));
    let ends = [start, &rest[rest.len().saturating_sub(1024)..]].concat();
    let ends = String::from_utf8_lossy(&ends);
    let found = PLACES.as_ref()?.captures(&ends)?;
    serde_json::from_str(found.get(1).or(found.get(2))?.as_str()).ok()
}

async fn write(output: mpsc::Sender<Outgoing>, mut outgoing: Outgoing) -> io::Result<()> {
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
        let output = self.output.clone();
        let answered = answered_by(&message);
        let request = answered.and_then(|id| self.requests.close(id));
        let of_batch = answered.and_then(|id| {
            self.batches
                .settle(id, || serde_json::to_string(&message).ok())
        });
        async move {
            if let Some(line) = of_batch {
                return write(output, line.into()).await;
            }
            let mut line = serde_json::to_vec(&message)?;
            drop(message);
            line.push(b'\n');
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
            self.server.clone(),
            self.output.clone(),
            self.cut_short.clone(),
        );
        let drain = async move {
            let started = Instant::now();
            server.drain().await;
            let time_left = server
                .agent
                .shutdown_deadline()
                .saturating_sub(started.elapsed());
            if timeout(
                time_left.max(FLUSH_TIMEOUT),
                write(output, Outgoing::default()),
            )
            .await
            .is_err()
            {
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
