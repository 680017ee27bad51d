//! A client for tests, which talks to the real server through a pair of pipes.

use std::{fmt, io};

use serde_json::{Map, Value, json};
use skillbase::Session;
use tokio::sync::mpsc;

use super::Stdio;
use super::shared::is_stateless_version;
use super::stdio_lines::{Incoming, Line, Outgoing, read_lines, write_lines};
use super::stdio_transport::write;

type Respond = dyn FnMut(&str, &Value) -> Value + Send;

/// An MCP client in the test's own process. It sends what a real one does, and gives each result as JSON.
///
/// Needs the feature `mcp`.
///
/// ```
/// # mod skillbase { pub use ::skillbase::*; pub use ::skillbase_mcp as mcp; }
/// use skillbase::Caller;
/// use skillbase::mcp::TestClient;
/// use skillbase::prelude::*;
///
/// /// Doubles a number.
/// #[skill(name = "doubler", undocumented_params)]
/// fn double(number: i32) -> i64 {
///     2 * i64::from(number)
/// }
///
/// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let agent = Agent::builder("maths").add_skill("doubler").build().await?;
/// let mut client = TestClient::new(agent.session(Caller::new("u-17")));
/// assert_eq!(client.call("double", json!({ "number": 21 })).await?["content"][0]["text"], "42");
/// # Ok(()) }
/// ```
#[must_use]
pub struct TestClient {
    session: Session,
    version: String,
    respond: Option<Box<Respond>>,
    connection: Option<(mpsc::Sender<Outgoing>, Incoming)>,
    last_id: u64,
}

impl TestClient {
    /// A client of protocol 2026-07-28, whose user has `session`. It connects at its first request.
    pub fn new(session: Session) -> Self {
        Self {
            session,
            version: "2026-07-28".to_owned(),
            respond: None,
            connection: None,
            last_id: 0,
        }
    }

    /// Speaks another version of the protocol, such as `2025-11-25`.
    pub fn protocol(self, version: impl Into<String>) -> Self {
        Self {
            version: version.into(),
            ..self
        }
    }

    /// Declares elicitation, roots and sampling. `respond` is given the method and the parameters of each such request, and
    /// gives its result, as in `json!({ "action": "accept", "content": {} })`.
    pub fn respond_with(self, respond: impl FnMut(&str, &Value) -> Value + Send + 'static) -> Self {
        Self {
            respond: Some(Box::new(respond)),
            ..self
        }
    }

    /// Calls a tool. A tool's own failure is a result with `isError`.
    ///
    /// # Errors
    ///
    /// As [`request`](Self::request).
    pub async fn call(&mut self, tool: &str, arguments: Value) -> io::Result<Value> {
        self.request(
            "tools/call",
            json!({ "name": tool, "arguments": arguments }),
        )
        .await
    }

    /// Sends any request, such as `tools/list`, and gives its result once the server's questions are answered.
    ///
    /// # Errors
    ///
    /// With the code and the message of a JSON-RPC error.
    pub async fn request(&mut self, method: &str, params: Value) -> io::Result<Value> {
        if self.connection.is_none() {
            self.connect().await?;
        }
        let mut params = Value::from(params.as_object().cloned().unwrap_or_default());
        if is_stateless_version(&self.version) {
            let meta = &mut params["_meta"];
            meta["io.modelcontextprotocol/protocolVersion"] = self.version.as_str().into();
            if meta["io.modelcontextprotocol/clientCapabilities"].is_null() {
                meta["io.modelcontextprotocol/clientCapabilities"] = self.capabilities();
            }
        }
        loop {
            let result = self.exchange(method, &params).await?;
            let Some((requests, respond)) = result["inputRequests"]
                .as_object()
                .zip(self.respond.as_mut())
            else {
                return Ok(result);
            };
            let answer = |(key, request): (&String, &Value)| {
                (
                    key.clone(),
                    respond(
                        request["method"].as_str().unwrap_or_default(),
                        &request["params"],
                    ),
                )
            };
            params["inputResponses"] = requests.iter().map(answer).collect::<Map<_, _>>().into();
            params["requestState"] = result["requestState"].clone();
        }
    }

    fn capabilities(&self) -> Value {
        match self.respond {
            Some(_) => {
                json!({ "elicitation": { "form": {}, "url": {} }, "roots": {}, "sampling": {} })
            }
            None => json!({}),
        }
    }

    async fn connect(&mut self) -> io::Result<()> {
        let ((server_input, to_server), (from_server, server_output)) = (io::pipe()?, io::pipe()?);
        let server = Stdio {
            input: Box::new(server_input),
            output: Box::new(server_output),
        };
        tokio::spawn(server.serve(self.session.clone(), std::future::pending()));
        self.connection = Some((
            write_lines(Box::new(to_server))?,
            read_lines(Box::new(from_server))?,
        ));
        if is_stateless_version(&self.version) {
            return Ok(());
        }
        let hello = json!({ "protocolVersion": self.version, "capabilities": self.capabilities(), "clientInfo": { "name": "test", "version": "1" } });
        self.exchange("initialize", &hello).await?;
        self.send(json!({ "method": "notifications/initialized" }))
            .await
    }

    /// Sends one request, and answers those of the server until its response comes.
    async fn exchange(&mut self, method: &str, params: &Value) -> io::Result<Value> {
        self.last_id += 1;
        self.send(json!({ "id": self.last_id, "method": method, "params": params }))
            .await?;
        loop {
            let (_, input) = self
                .connection
                .as_mut()
                .ok_or(io::ErrorKind::NotConnected)?;
            let Some(Line::Whole(line)) = input.next().await else {
                return Err(io::Error::other("the server has closed the connection"));
            };
            let mut message: Value = serde_json::from_slice(&line)?;
            match (message["method"].as_str(), &mut self.respond) {
                (Some(asked), Some(respond)) if !message["id"].is_null() => {
                    let result = respond(asked, &message["params"]);
                    self.send(json!({ "id": message["id"], "result": result }))
                        .await?;
                }
                (None, _) if message["id"] == self.last_id => {
                    return match message.get("error") {
                        Some(error) => Err(io::Error::other(format!(
                            "error {}: {}",
                            error["code"],
                            error["message"].as_str().unwrap_or_default()
                        ))),
                        None => Ok(message["result"].take()),
                    };
                }
                _ => {}
            }
        }
    }

    async fn send(&mut self, mut message: Value) -> io::Result<()> {
        message["jsonrpc"] = "2.0".into();
        let (output, _) = self
            .connection
            .as_ref()
            .ok_or(io::ErrorKind::NotConnected)?;
        write(output.clone(), format!("{message}\n").into()).await
    }
}

impl fmt::Debug for TestClient {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TestClient")
            .field("version", &self.version)
            .finish_non_exhaustive()
    }
}
