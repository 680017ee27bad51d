//! Reads a server's lines. An answer that cannot be read fails its call, which would otherwise wait for it.

use std::io;
use std::sync::LazyLock;

use regex_lite::Regex;
use rmcp::ErrorData;
use rmcp::model::{CustomResult, JsonRpcMessage, RequestId, ServerJsonRpcMessage, ServerResult};
use serde::Deserialize;
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::process::ChildStdout;
use tokio::sync::mpsc;

use super::super::results::{MAX_RESULT_BYTES, TOO_LARGE};
use super::outbox::{Outbox, PROBE_ID};

const UNREADABLE: &str = "The server's answer is not valid JSON-RPC, so it cannot be passed on. Check whether the call took effect before you repeat it.";
/// An answer's ID is within so many bytes of one of its ends.
const END_BYTES: usize = 200;

/// Reads until the pipe or `heard` closes.
pub(super) async fn read(
    stdout: ChildStdout,
    outbox: &Outbox,
    heard: mpsc::Sender<ServerJsonRpcMessage>,
) -> io::Result<()> {
    let mut stdout = BufReader::new(stdout);
    loop {
        let (mut line, mut is_whole) = (Vec::new(), true);
        loop {
            if (&mut stdout)
                .take(MAX_RESULT_BYTES as u64)
                .read_until(b'\n', &mut line)
                .await?
                == 0
            {
                return Ok(());
            }
            if line.ends_with(b"\n") {
                break;
            }
            if line.len() > 2 * END_BYTES {
                line.drain(END_BYTES..line.len() - END_BYTES);
            }
            is_whole = false;
        }
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line);
        let failure = |why| {
            Some(JsonRpcMessage::error(
                ErrorData::internal_error(why, None),
                Some(id_of_answer(line)?),
            ))
        };
        let message = if is_whole {
            message_in(line).or_else(|| failure(UNREADABLE))
        } else {
            failure(TOO_LARGE)
        };
        // Servers print banners and logs too.
        let Some(message) = message else { continue };
        let answered = match &message {
            JsonRpcMessage::Response(response) => Some(&response.id),
            JsonRpcMessage::Error(error) => error.id.as_ref(),
            _ => None,
        };
        if answered.is_some() {
            outbox.note_answer();
        }
        let is_probe = matches!(answered, Some(RequestId::String(id)) if **id == *PROBE_ID);
        if !is_probe && heard.send(message).await.is_err() {
            return Ok(());
        }
    }
}

fn message_in(line: &[u8]) -> Option<ServerJsonRpcMessage> {
    let mut json: Value = serde_json::from_slice(line).ok()?;
    // JSON-RPC 1.0 has both keys, and one of them is null.
    json.as_object_mut()?
        .retain(|key, value| key == "id" || !value.is_null());
    let mut message = ServerJsonRpcMessage::deserialize(&json).ok()?;
    // rmcp takes almost any object for one of these, and drops the keys that it does not know.
    if let JsonRpcMessage::Response(response) = &mut message
        && matches!(
            response.result,
            ServerResult::CallToolResult(_) | ServerResult::TaskAckResult(_)
        )
    {
        response.result = ServerResult::CustomResult(CustomResult(json["result"].take()));
    }
    Some(message)
}

/// The ID of what starts and ends as an answer does, in any order of its three keys.
fn id_of_answer(line: &[u8]) -> Option<RequestId> {
    static ANSWER: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let (version, id, body) = (
            r#""jsonrpc":"2\.0""#,
            r#""id":(\d+)"#,
            r#""(?:result|error)":"#,
        );
        Regex::new(&format!(
            r"^\{{(?:{version},)?(?:{id},(?:{version},)?{body}|{body}.*,{id}(?:,{version})?\}}$)"
        ))
        .ok()
    });
    let ends = [
        &line[..END_BYTES.min(line.len())],
        &line[line.len().saturating_sub(END_BYTES)..],
    ]
    .concat();
    let ends: String = String::from_utf8_lossy(&ends).split_whitespace().collect();
    let found = ANSWER.as_ref()?.captures(&ends)?;
    found
        .get(1)
        .or(found.get(2))?
        .as_str()
        .parse()
        .ok()
        .map(RequestId::Number)
}
