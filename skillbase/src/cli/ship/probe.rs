//! Starts an entry as a client would: in another folder, and with hardly any environment.

use std::collections::BTreeMap;
use std::process::Stdio;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, Command};
use tokio::time::timeout;

use super::Launch;
use crate::Secret;

const START_TIMEOUT: Duration = Duration::from_secs(60);
const EXIT_TIMEOUT: Duration = Duration::from_secs(15);
const MAX_ANSWER_BYTES: u64 = 16 << 20;

/// The error says why the server did not start.
pub(super) async fn probe(
    launch: &Launch,
    arguments: &[String],
    variables: &BTreeMap<String, String>,
) -> Result<(), String> {
    let folder = tempfile::tempdir().map_err(|error| error.to_string())?;
    let mut log = tempfile::tempfile().map_err(|error| error.to_string())?;
    let mut command = Command::new(&launch.program);
    command
        .args(arguments)
        .current_dir(&folder)
        .env_clear()
        .envs(launch.environment.for_child())
        .envs(variables);
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .kill_on_drop(true);
    let mut server = log
        .try_clone()
        .and_then(|log| command.stderr(log).spawn())
        .map_err(|error| error.to_string())?;

    let answer = timeout(START_TIMEOUT, shake_hands(&mut server)).await;
    let answer = answer.map_err(|_| format!("it did not answer within {START_TIMEOUT:?}"))?;
    // The wait closes its input, so that it runs its cleanups.
    _ = timeout(EXIT_TIMEOUT, server.wait()).await;
    match answer {
        Some(answer) if answer["result"].is_object() => Ok(()),
        Some(answer) => Err(answer["error"]["message"]
            .as_str()
            .unwrap_or("its answer is not MCP")
            .to_owned()),
        None => {
            let said = std::io::Seek::rewind(&mut log)
                .and_then(|()| std::io::read_to_string(log))
                .unwrap_or_default();
            Err(format!(
                "it gave no answer in MCP. It said:\n{}",
                Secret::redact(said.trim())
            ))
        }
    }
}

async fn shake_hands(server: &mut Child) -> Option<Value> {
    let params = json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": { "name": "install", "version": "1" } });
    let hello = json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params });
    server
        .stdin
        .as_mut()?
        .write_all(format!("{hello}\n").as_bytes())
        .await
        .ok()?;
    let mut line = String::new();
    BufReader::new(server.stdout.as_mut()?.take(MAX_ANSWER_BYTES))
        .read_line(&mut line)
        .await
        .ok()?;
    serde_json::from_str(&line).ok()
}
