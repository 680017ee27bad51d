//! Keeps an answer on stdio within what its client can read.

use std::io;

use rmcp::model::{CallToolResult, ContentBlock, ServerJsonRpcMessage, ServerResult};
use skillbase::Agent;

use super::convert::internal;

const VARIABLE: &str = "SKILLBASE_MCP_MAX_LINE_BYTES";
/// The official TypeScript client closes the connection when it holds over 10 MiB, which may include the start of the next line.
const DEFAULT_BYTES: usize = (10 << 20) - (64 << 10);
const MIN_BYTES: usize = 1024;

#[derive(Clone, Copy)]
pub(super) struct LineLimit(usize);

impl LineLimit {
    pub(super) fn of(agent: &Agent) -> io::Result<Self> {
        let Some(text) = agent.environment().var(VARIABLE) else {
            return Ok(Self(DEFAULT_BYTES));
        };
        let bytes = text.trim().parse().ok().filter(|bytes| *bytes >= MIN_BYTES);
        bytes.map(Self).ok_or_else(|| {
            io::Error::other(format!(
                "{VARIABLE} must be a number of bytes, from {MIN_BYTES} up"
            ))
        })
    }

    /// What is left for one answer of a batch, whose others have `taken` bytes.
    pub(super) fn less(self, taken: usize) -> Self {
        Self(self.0.saturating_sub(taken).max(MIN_BYTES))
    }

    /// `message` as a line. An answer that is too long becomes one that says so.
    pub(super) fn line(self, message: &ServerJsonRpcMessage) -> serde_json::Result<Vec<u8>> {
        let mut line = serde_json::to_vec(message)?;
        if let (true, ServerJsonRpcMessage::Response(response)) = (line.len() >= self.0, message) {
            let sizes = format!(
                "has {} bytes, and a client may close its connection at over {}",
                line.len(),
                self.0
            );
            tracing::error!(
                "an answer was not sent, since it {sizes}; set `max_result_bytes` to cut results into pages, or raise {VARIABLE}"
            );
            let refusal = match &response.result {
                ServerResult::CallToolResult(result) => {
                    let text = format!(
                        "The tool ran, but its result was not sent: it {sizes}. If it is safe to call again, ask it for less."
                    );
                    let mut failure = CallToolResult::error(vec![ContentBlock::text(text)]);
                    (failure.result_type, failure.meta) =
                        (result.result_type.clone(), result.meta.clone());
                    ServerJsonRpcMessage::response(
                        ServerResult::CallToolResult(failure),
                        response.id.clone(),
                    )
                }
                _ => ServerJsonRpcMessage::error(
                    internal(format_args!("The answer was not sent: it {sizes}.")),
                    Some(response.id.clone()),
                ),
            };
            line = serde_json::to_vec(&refusal)?;
        }
        line.push(b'\n');
        Ok(line)
    }
}
