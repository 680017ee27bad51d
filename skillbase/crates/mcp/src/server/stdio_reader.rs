//! Reads a line as a message for rmcp. Whatever is wrong with a line, the client gets an answer.

use std::sync::{Arc, LazyLock};

use regex_lite::Regex;
use rmcp::ErrorData;
use rmcp::model::{ClientJsonRpcMessage, ClientRequest, GetMeta, RequestId};
use serde_json::json;
use skillbase::Session;

use super::batch;
use super::direct::StdioCalls;
use super::message::Message;
use super::open_requests::{OpenRequests, cancelled_by};
use super::shared::{Server, is_stateless_version};
use super::stdio_batches::{Answers, Batches};
use super::stdio_lines::{Line, MAX_LINE_BYTES};

pub(super) struct Reader {
    pub(super) server: Arc<Server>,
    pub(super) session: Session,
    pub(super) requests: Arc<OpenRequests>,
    pub(super) batches: Batches,
    pub(super) plain_calls: StdioCalls,
}

impl Reader {
    /// Notes what `message` means for open requests and batches, and gives the answers to a batch that it completes.
    pub(super) fn note(&mut self, message: &ClientJsonRpcMessage) -> Option<String> {
        if let ClientJsonRpcMessage::Request(request) = message
            && let ClientRequest::InitializeRequest(hello) = &request.request
        {
            self.batches.version = Some(hello.params.protocol_version.to_string());
        }
        let id = cancelled_by(message)?;
        self.requests.cancel(id);
        self.batches.settle(id, |_| None)
    }

    /// The message for rmcp, if there is one. The error is the answer to send.
    pub(super) fn read(&mut self, line: Line) -> Result<Option<ClientJsonRpcMessage>, String> {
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

/// The answer to a line that is no message. `id` is of the request that it was meant to be.
fn refusal(error: ErrorData, id: Option<RequestId>) -> String {
    tracing::warn!("a line of input was refused: {}", error.message);
    format!(
        "{}\n",
        json!({ "jsonrpc": "2.0", "id": id, "error": error })
    )
}

fn is_stateless(request: &ClientRequest) -> bool {
    request
        .get_meta()
        .protocol_version()
        .is_some_and(|version| is_stateless_version(version.as_str()))
}

/// The ID of a request that cannot be parsed, if it stands where clients put it: first or last.
fn id_in_broken(line: &[u8]) -> Option<RequestId> {
    static FIRST_OR_LAST: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let id = r#""id"\s*:\s*(-?\d+|"[^"\\]*")"#;
        Regex::new(&format!(
            r"^\s*\{{[^\{{\[]*?{id}\s*,|[\}}\]\x22]\s*,\s*{id}\s*(?:,[^\{{\}}]*)?\}}\s*$"
        ))
        .ok()
    });
    let (start, rest) = line.split_at(line.len().min(1024));
    let ends = [start, &rest[rest.len().saturating_sub(1024)..]].concat();
    let ends = String::from_utf8_lossy(&ends);
    let found = FIRST_OR_LAST.as_ref()?.captures(&ends)?;
    serde_json::from_str(found.get(1).or(found.get(2))?.as_str()).ok()
}
