//! The other side of each host.

use std::collections::HashMap;
use std::process::Stdio as Pipe;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use skillbase::Agent;
use skillbase::mcp::McpService;
use skillbase::providers::{Provider, Turn};
use skillbase::swaig::SwaigService;
use support::*;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::sync::oneshot;

use super::caller;

pub const TOKEN: &str = "the scenario's token";

/// The text of a reply, or of an error.
pub type Answer = Result<String, String>;

pub trait Client {
    const KEEPS_LATE_UPDATES: bool = true;
    const CAN_APPROVE: bool = true;

    async fn call(&self, tool: &str, arguments: Value) -> Answer;

    /// Gives a call up once `begun` has ended.
    async fn abandon(&self, tool: &str, begun: impl Future<Output = ()>) {
        tokio::select! {
            biased;
            answer = self.call(tool, json!({})) => panic!("answered with {answer:?}"),
            () = begun => {}
        }
    }

    /// Calls a tool and sends its approval twice. Gives the first answer.
    async fn approve_twice(&self, tool: &str) -> Answer;
}

/// Replicas, which take turns.
pub struct Turns<T>(Vec<T>, AtomicUsize);

impl<T> Turns<T> {
    pub fn new(replicas: Vec<T>) -> Self {
        Self(replicas, AtomicUsize::new(0))
    }

    pub fn next(&self) -> &T {
        &self.0[self.1.fetch_add(1, Ordering::SeqCst) % self.0.len()]
    }
}

impl Turns<Agent> {
    fn session(&self) -> skillbase::Session {
        self.next().stored_session(caller())
    }
}

async fn mount(agents: Vec<Agent>) -> Turns<String> {
    let mut urls = Vec::new();
    for agent in agents {
        let router = axum::Router::new()
            .nest_service("/mcp", McpService::new(&agent).unwrap())
            .nest_service("/voice", SwaigService::new(&agent).unwrap());
        urls.push(serve(router).await);
    }
    Turns::new(urls)
}

pub struct Direct(pub Turns<Agent>);

impl Client for Direct {
    async fn call(&self, tool: &str, arguments: Value) -> Answer {
        let outcome = self.0.session().call(tool, arguments.to_string()).await;
        outcome
            .map(|reply| reply.text().into())
            .map_err(|error| error.to_string())
    }

    async fn approve_twice(&self, tool: &str) -> Answer {
        let error = self.0.session().call(tool, "{}").await.unwrap_err();
        let pending = error.pending().unwrap();
        let first = self.0.session().resume(pending).await.unwrap();
        assert_has(
            self.0.session().resume(pending).await.unwrap_err(),
            &["used already"],
        );
        Ok(first.text().into())
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Api {
    OpenAi,
    Anthropic,
    Gemini,
}

pub struct Model(pub Api, pub Turns<Agent>);

impl Model {
    async fn turn(&self, name: &str, args: Value) -> Turn {
        let (provider, reply) = match self.0 {
            Api::OpenAi => {
                let function = json!({ "name": name, "arguments": args.to_string() });
                let call = json!({ "id": "1", "type": "function", "function": function });
                (
                    Provider::openai(),
                    json!({ "choices": [{ "message": { "role": "assistant", "tool_calls": [call] } }] }),
                )
            }
            Api::Anthropic => {
                let call = json!({ "type": "tool_use", "id": "1", "name": name, "input": args });
                (Provider::anthropic(), json!({ "content": [call] }))
            }
            Api::Gemini => {
                let call = json!({ "functionCall": { "name": name, "args": args } });
                (
                    Provider::gemini(),
                    json!({ "candidates": [{ "content": { "role": "model", "parts": [call] } }] }),
                )
            }
        };
        provider.run(&self.1.session(), &reply).await.unwrap()
    }

    fn answer(&self, turn: &Turn) -> Answer {
        let result = &turn.results()[0];
        match self.0 {
            Api::OpenAi => {
                let text = plain(&result["content"]);
                answer(text.starts_with("Error"), text)
            }
            Api::Anthropic => {
                let block = &result["content"][0];
                answer(block["is_error"] == true, plain(&block["content"]))
            }
            Api::Gemini => {
                let response = &result["parts"][0]["functionResponse"]["response"];
                let error = response.get("error");
                answer(error.is_some(), plain(error.unwrap_or(&response["output"])))
            }
        }
    }
}

impl Client for Model {
    async fn call(&self, tool: &str, arguments: Value) -> Answer {
        self.answer(&self.turn(tool, arguments).await)
    }

    async fn approve_twice(&self, tool: &str) -> Answer {
        let mut turn = self.turn(tool, json!({})).await;
        let mut copy: Turn = serde_json::from_value(json!(turn)).unwrap();
        let pending = turn.pending().remove(0);
        turn.approve(&self.1.session(), &pending).await;
        copy.approve(&self.1.session(), &pending).await;
        assert_has(self.answer(&copy).unwrap_err(), &["used already"]);
        self.answer(&turn)
    }
}

fn answer(is_error: bool, text: String) -> Answer {
    if is_error { Err(text) } else { Ok(text) }
}

fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), Into::into)
}

fn mcp_answer(message: &Value) -> Answer {
    match message.get("error") {
        Some(error) => Err(plain(&error["message"])),
        None => answer(
            message["result"]["isError"] == true,
            plain(&message["result"]["content"][0]["text"]),
        ),
    }
}

fn accepted() -> Value {
    json!({ "action": "accept", "content": { "approve": true } })
}

/// A `tools/call` request of MCP 2026-07-28.
fn stateless_call(id: u64, mut params: Value) -> Value {
    params["_meta"] = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": { "elicitation": { "form": {} } },
    });
    json!({ "jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params })
}

async fn approve_statelessly(tool: &str, send: impl AsyncFn(Value) -> Value) -> Answer {
    let asked = send(json!({ "name": tool })).await;
    let again = json!({ "name": tool, "requestState": asked["result"]["requestState"], "inputResponses": { "approval": accepted() } });
    let first = mcp_answer(&send(again.clone()).await);
    assert_has(
        mcp_answer(&send(again).await).unwrap_err(),
        &["used already"],
    );
    first
}

fn mcp_post(url: &str, version: &str, body: &Value) -> reqwest::RequestBuilder {
    http()
        .post(format!("{url}/mcp"))
        .bearer_auth(TOKEN)
        .header("Accept", "application/json, text/event-stream")
        .header("MCP-Protocol-Version", version)
        .json(body)
}

/// The handle of a conversation, which is passed on as a model would.
#[derive(Default)]
struct Handle(std::sync::OnceLock<String>);

impl Handle {
    fn add_to(&self, mut params: Value) -> Value {
        if let Some(handle) = self.0.get() {
            params["arguments"]["conversation"] = handle.as_str().into();
        }
        params
    }

    fn note(&self, answer: Value) -> Value {
        if let Some(handle) = handle_in(&answer) {
            self.0.set(handle).expect("a second conversation began");
        }
        answer
    }
}

pub struct Stateless(Turns<String>, Handle);

impl Stateless {
    pub async fn new(agents: Vec<Agent>) -> Self {
        Self(mount(agents).await, Handle::default())
    }

    async fn send(&self, params: Value) -> Value {
        let name = plain(&params["name"]);
        let request = mcp_post(
            self.0.next(),
            "2026-07-28",
            &stateless_call(1, self.1.add_to(params)),
        )
        .header("Mcp-Method", "tools/call")
        .header("Mcp-Name", name);
        self.1
            .note(next_message(&mut request.send().await.unwrap()).await)
    }
}

impl Client for Stateless {
    async fn call(&self, tool: &str, arguments: Value) -> Answer {
        mcp_answer(
            &self
                .send(json!({ "name": tool, "arguments": arguments }))
                .await,
        )
    }

    async fn approve_twice(&self, tool: &str) -> Answer {
        approve_statelessly(tool, async |params| self.send(params).await).await
    }
}

/// A client of MCP 2025-11-25.
pub struct InSession {
    urls: Turns<String>,
    session: String,
    ids: AtomicU64,
}

impl InSession {
    pub async fn new(agents: Vec<Agent>) -> Self {
        let urls = mount(agents).await;
        let params = json!({ "protocolVersion": "2025-11-25", "capabilities": { "elicitation": { "form": {} } }, "clientInfo": { "name": "test", "version": "1" } });
        let hello = json!({ "jsonrpc": "2.0", "id": 0, "method": "initialize", "params": params });
        let response = mcp_post(urls.next(), "2025-11-25", &hello)
            .send()
            .await
            .unwrap();
        let session = response.headers()["Mcp-Session-Id"]
            .to_str()
            .unwrap()
            .into();
        let client = Self {
            urls,
            session,
            ids: AtomicU64::new(1),
        };
        client
            .post(
                client.urls.next(),
                json!({ "method": "notifications/initialized" }),
            )
            .await;
        client
    }

    async fn post(&self, url: &str, mut message: Value) -> reqwest::Response {
        message["jsonrpc"] = json!("2.0");
        let request = mcp_post(url, "2025-11-25", &message).header("Mcp-Session-Id", &self.session);
        request.send().await.unwrap().error_for_status().unwrap()
    }

    async fn begin(&self, url: &str, tool: &str, arguments: Value) -> (u64, reqwest::Response) {
        let id = self.ids.fetch_add(1, Ordering::SeqCst);
        let params = json!({ "name": tool, "arguments": arguments });
        (
            id,
            self.post(
                url,
                json!({ "id": id, "method": "tools/call", "params": params }),
            )
            .await,
        )
    }
}

impl Client for InSession {
    async fn call(&self, tool: &str, arguments: Value) -> Answer {
        let (_, mut response) = self.begin(self.urls.next(), tool, arguments).await;
        mcp_answer(&next_message(&mut response).await)
    }

    /// In this version a closed connection is no cancellation, so the client says that it gives up.
    async fn abandon(&self, tool: &str, begun: impl Future<Output = ()>) {
        let url = self.urls.next();
        let (id, _response) = self.begin(url, tool, json!({})).await;
        begun.await;
        self.post(
            url,
            json!({ "method": "notifications/cancelled", "params": { "requestId": id } }),
        )
        .await;
    }

    async fn approve_twice(&self, tool: &str) -> Answer {
        let url = self.urls.next();
        let (_, mut response) = self.begin(url, tool, json!({})).await;
        let question = next_message(&mut response).await;
        for _ in 0..2 {
            self.post(url, json!({ "id": question["id"], "result": accepted() }))
                .await;
        }
        mcp_answer(&next_message(&mut response).await)
    }
}

pub struct Stdio {
    child: tokio::sync::Mutex<tokio::process::Child>,
    waiting: Arc<Mutex<HashMap<u64, oneshot::Sender<Value>>>>,
    handle: Handle,
    ids: AtomicU64,
}

impl Stdio {
    pub fn new() -> Self {
        let mut child = tokio::process::Command::new(env!("CARGO_BIN_EXE_scenario"))
            .args(["--access", "guest", "--claim", "tenant=north", "mcp"])
            .stdin(Pipe::piped())
            .stdout(Pipe::piped())
            .kill_on_drop(true)
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let client = Self {
            child: child.into(),
            waiting: Arc::default(),
            handle: Handle::default(),
            ids: AtomicU64::new(1),
        };
        let waiting = client.waiting.clone();
        tokio::spawn(async move {
            while let Ok(Some(line)) = lines.next_line().await {
                let message: Value = serde_json::from_str(&line).unwrap();
                if let Some(id) = message["id"].as_u64() {
                    _ = waiting.lock().unwrap().remove(&id).unwrap().send(message);
                }
            }
        });
        client
    }

    async fn write(&self, message: Value) {
        let mut child = self.child.lock().await;
        let line = format!("{message}\n");
        child
            .stdin
            .as_mut()
            .unwrap()
            .write_all(line.as_bytes())
            .await
            .unwrap();
    }

    async fn begin(&self, params: Value) -> (u64, oneshot::Receiver<Value>) {
        let (id, (sender, answer)) = (self.ids.fetch_add(1, Ordering::SeqCst), oneshot::channel());
        self.waiting.lock().unwrap().insert(id, sender);
        self.write(stateless_call(id, self.handle.add_to(params)))
            .await;
        (id, answer)
    }

    async fn send(&self, params: Value) -> Value {
        self.handle.note(self.begin(params).await.1.await.unwrap())
    }
}

impl Client for Stdio {
    async fn call(&self, tool: &str, arguments: Value) -> Answer {
        mcp_answer(
            &self
                .send(json!({ "name": tool, "arguments": arguments }))
                .await,
        )
    }

    async fn abandon(&self, tool: &str, begun: impl Future<Output = ()>) {
        let (id, _) = self.begin(json!({ "name": tool })).await;
        begun.await;
        self.write(json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": id } })).await;
    }

    async fn approve_twice(&self, tool: &str) -> Answer {
        approve_statelessly(tool, async |params| self.send(params).await).await
    }
}

/// SignalWire, which keeps the call's global data.
pub struct Phone {
    urls: Turns<String>,
    functions: Vec<Value>,
    global_data: Mutex<Value>,
}

impl Phone {
    pub async fn new(agents: Vec<Agent>) -> Self {
        let urls = mount(agents).await;
        let request = http().get(format!("{}/voice?call_id=c1", urls.next()));
        let response = request
            .basic_auth("user", Some("a password"))
            .send()
            .await
            .unwrap();
        let document: Value = response.json().await.unwrap();
        let functions = &document["sections"]["main"][1]["ai"]["SWAIG"]["functions"];
        Self {
            urls,
            functions: functions.as_array().unwrap().clone(),
            global_data: json!({}).into(),
        }
    }
}

impl Client for Phone {
    const KEEPS_LATE_UPDATES: bool = false;
    const CAN_APPROVE: bool = false;

    async fn call(&self, tool: &str, arguments: Value) -> Answer {
        let function = self
            .functions
            .iter()
            .find(|function| function["function"] == tool);
        let url = plain(&function.ok_or("the document has no tool of this name")?["web_hook_url"]);
        let url = format!(
            "{}/voice{}",
            self.urls.next(),
            url.split_once("/voice").unwrap().1
        );
        let data = self.global_data.lock().unwrap().clone();
        let body = json!({ "function": tool, "call_id": "c1", "argument": { "parsed": [arguments] }, "global_data": data });
        let request = http()
            .post(url)
            .basic_auth("user", Some("a password"))
            .json(&body);
        let reply: Value = request.send().await.unwrap().json().await.unwrap();
        let actions = reply["action"].as_array().into_iter().flatten();
        for (key, value) in actions
            .filter_map(|action| action["set_global_data"].as_object())
            .flatten()
        {
            self.global_data.lock().unwrap()[key] = value.clone();
        }
        // SWAIG has no mark for an error, but each of these starts with the tool's name.
        let text = plain(&reply["response"]);
        answer(text.starts_with('`'), text)
    }

    async fn approve_twice(&self, _: &str) -> Answer {
        unreachable!("SWAIG cannot ask for approval")
    }
}
