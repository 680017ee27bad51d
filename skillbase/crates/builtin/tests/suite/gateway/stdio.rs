//! A server on stdio whose part a test plays. Each of its processes only copies its pipes to and from a socket.

use serde_json::{Value, json};
use skillbase::{Agent, AgentBuilder, CallError, Caller, Reply, Session};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{mpsc, watch};
use tokio::task::JoinHandle;

pub const OLD: &str = "2025-11-25";
pub const NEW: &str = "2026-07-28";
const COPY: &str = "exec 3<>/dev/tcp/127.0.0.1/$0; cat <&3 & exec >&-; cat >&3; kill $! 2>&-; wait";

pub type Running = JoinHandle<Result<Reply, CallError>>;

/// Each process keeps a draft, which its tool `draft`, its resource, its prompt and completion all tell. The test
/// answers the tool `work`.
pub struct Far {
    pub agent: Agent,
    heard: mpsc::UnboundedReceiver<Heard>,
    /// How many processes have been started, and how many of them have ended.
    pub processes: watch::Receiver<(usize, usize)>,
}

/// A message to a process, and the way back from that process.
pub struct Heard {
    pub message: Value,
    back: mpsc::UnboundedSender<Value>,
}

impl Far {
    pub async fn start(version: &'static str, settings: Value) -> Self {
        Self::behind(Agent::builder("near"), version, settings).await
    }

    pub async fn behind(agent: AgentBuilder, version: &'static str, mut settings: Value) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let port = listener.local_addr().unwrap().port().to_string();
        (settings["command"], settings["args"]) = (json!("bash"), json!(["-c", COPY, port]));
        let ((tell, heard), (count, processes)) =
            (mpsc::unbounded_channel(), watch::channel((0, 0)));
        tokio::spawn(async move {
            while let Ok((socket, _)) = listener.accept().await {
                let (tell, count) = (tell.clone(), count.clone());
                count.send_modify(|(started, _)| *started += 1);
                tokio::spawn(async move {
                    process(socket, version, tell).await;
                    count.send_modify(|(_, ended)| *ended += 1);
                });
            }
        });
        let agent = agent.add_skill_with("mcp_gateway", settings);
        Self {
            agent: agent.build().await.unwrap(),
            heard,
            processes,
        }
    }

    pub fn session(&self, caller: &str) -> Session {
        self.agent.session(Caller::new(caller))
    }

    pub async fn next(&mut self) -> Heard {
        soon(self.heard.recv()).await.unwrap()
    }

    /// Calls `work`, and waits until the server has the request.
    pub async fn work(&mut self, session: &Session) -> (Running, Heard) {
        let session = session.clone();
        let call = tokio::spawn(async move { session.call("work", "{}").await });
        (call, self.next().await)
    }

    pub async fn until_ended(&mut self, count: usize) {
        soon(self.processes.wait_for(|(_, ended)| *ended == count))
            .await
            .unwrap();
    }
}

/// Fails a test whose event never comes.
pub async fn soon<T>(event: impl Future<Output = T>) -> T {
    tokio::time::timeout(std::time::Duration::from_secs(20), event)
        .await
        .unwrap()
}

impl Heard {
    pub fn send(&self, mut message: Value) {
        message["jsonrpc"] = json!("2.0");
        self.back.send(message).unwrap();
    }

    pub fn reply(&self, result: Value) {
        self.send(json!({ "id": self.message["id"], "result": result }));
    }

    pub fn finish(&self) {
        self.reply(json!({ "content": [{ "type": "text", "text": "done" }] }));
    }

    /// Asks as a server before 2026-07-28 does. The text is the ID too.
    pub fn ask(&self, text: &str) {
        let mut question = question(text);
        question["id"] = json!(text);
        self.send(question);
    }

    pub fn die(&self) {
        self.back.send(Value::Null).unwrap();
    }
}

pub fn question(text: &str) -> Value {
    let form = json!({ "type": "object", "properties": { "sure": { "type": "boolean" } } });
    json!({ "method": "elicitation/create", "params": { "message": text, "requestedSchema": form } })
}

async fn process(mut socket: TcpStream, version: &str, tell: mpsc::UnboundedSender<Heard>) {
    socket.set_nodelay(true).unwrap();
    let (input, mut output) = socket.split();
    let (mut lines, mut draft) = (BufReader::new(input).lines(), json!("nothing"));
    let (back, mut outgoing) = mpsc::unbounded_channel::<Value>();
    loop {
        let line = tokio::select! {
            line = lines.next_line() => line,
            Some(message) = outgoing.recv() => {
                if message.is_null() || output.write_all(format!("{message}\n").as_bytes()).await.is_err() {
                    return;
                }
                continue;
            }
        };
        let Ok(Some(line)) = line else { return };
        let heard = Heard {
            message: serde_json::from_str(&line).unwrap(),
            back: back.clone(),
        };
        let params = &heard.message["params"];
        if let Some(text) = params["arguments"].get("text") {
            draft = text.clone();
        }
        let text = json!({ "type": "text", "text": draft });
        let capabilities =
            json!({ "tools": {}, "resources": {}, "prompts": {}, "completions": {} });
        let mut result = match heard.message["method"].as_str().unwrap_or_default() {
            "server/discover" if version == OLD => {
                heard.send(json!({ "id": heard.message["id"], "error": { "code": -32601, "message": "unknown" } }));
                continue;
            }
            "server/discover" => {
                json!({ "supportedVersions": [NEW], "capabilities": capabilities })
            }
            "initialize" => {
                json!({ "protocolVersion": OLD, "capabilities": capabilities, "serverInfo": { "name": "far", "version": "1" } })
            }
            "notifications/initialized" => continue,
            "tools/list" => {
                json!({ "tools": (["draft", "work"].map(|name| json!({ "name": name, "inputSchema": { "type": "object" } }))) })
            }
            "resources/list" => json!({ "resources": [{ "name": "page", "uri": "far://page" }] }),
            "resources/templates/list" => json!({ "resourceTemplates": [] }),
            "prompts/list" => {
                json!({ "prompts": [{ "name": "letter", "arguments": [{ "name": "to" }] }] })
            }
            "tools/call" if params["name"] == "draft" => json!({ "content": [text] }),
            "resources/read" => json!({ "contents": [{ "uri": "far://page", "text": draft }] }),
            "prompts/get" => json!({ "messages": [{ "role": "user", "content": text }] }),
            "completion/complete" => json!({ "completion": { "values": [draft] } }),
            _ => {
                _ = tell.send(heard);
                continue;
            }
        };
        if version == NEW {
            (result["resultType"], result["ttlMs"], result["cacheScope"]) =
                ("complete".into(), 0.into(), "private".into());
        }
        heard.reply(result);
    }
}
