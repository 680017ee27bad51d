//! What the tests of every crate share. It depends on no host, so a change to one relinks only that host's tests.

pub mod mcp;
pub mod samples;
pub mod skills;
pub mod types;

use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};

use serde_json::Value;
use skillbase::{Agent, CallError, CallErrorKind, Definition, IntoSkillSpec, Session, Tool};
use tracing::Dispatch;
use tracing_subscriber::filter::LevelFilter;
use tracing_subscriber::layer::SubscriberExt;

pub use self::types::echo;

pub fn data(name: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR"))
        .join("../data")
        .join(name)
}

pub fn json_data(name: &str) -> Value {
    serde_json::from_slice(&std::fs::read(data(name)).unwrap()).unwrap()
}

pub async fn agent_with(skill: impl IntoSkillSpec) -> Agent {
    Agent::builder("test")
        .add_skill(skill)
        .build()
        .await
        .unwrap()
}

pub fn skill_of(tools: impl IntoIterator<Item = Tool>) -> Definition {
    tools
        .into_iter()
        .fold(Definition::new("tools", "Holds tools."), Definition::tool)
}

pub fn raw_echo(name: &str, schema: Value) -> Tool {
    Tool::raw(
        name,
        "Repeats its arguments.",
        schema,
        |arguments: Value| async move { arguments },
    )
}

pub fn tool_names(catalog: &skillbase::Catalog) -> Vec<String> {
    catalog
        .tools("test")
        .iter()
        .map(|tool| tool.name().to_owned())
        .collect()
}

#[track_caller]
pub fn assert_has(text: impl ToString, parts: &[&str]) {
    let text = text.to_string();
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}

#[track_caller]
pub fn assert_lacks(text: impl ToString, parts: &[&str]) {
    let text = text.to_string();
    for part in parts {
        assert!(!text.contains(part), "{part:?} is in:\n{text}");
    }
}

/// What happened, in order.
#[derive(Clone, Default)]
pub struct Events(Arc<Mutex<Vec<String>>>);

impl Events {
    pub fn add(&self, event: impl ToString) {
        self.0.lock().unwrap().push(event.to_string());
    }

    pub fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.0.lock().unwrap())
    }

    /// Records this thread's logs until the guard is dropped.
    pub fn of_logs() -> (Self, tracing::subscriber::DefaultGuard) {
        // While there is one subscriber alone, tracing caches whether a call site is enabled by asking the thread
        // that reaches it first, and that may be another test's. So a second one always exists. It turns every level
        // off, which keeps all threads from reaching a call site in the moment when it is the only one.
        static OTHER: OnceLock<Dispatch> = OnceLock::new();
        OTHER.get_or_init(|| Dispatch::new(tracing_subscriber::registry().with(LevelFilter::OFF)));
        let events = Self::default();
        let writer = events.clone();
        (
            events,
            tracing::subscriber::set_default(
                tracing_subscriber::fmt()
                    .with_writer(move || writer.clone())
                    .finish(),
            ),
        )
    }
}

impl std::io::Write for Events {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.add(String::from_utf8_lossy(bytes));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

/// Serves `router` on a free loopback port, and gives its URL.
pub async fn serve(router: axum::Router) -> String {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, router).into_future());
    url
}

pub fn http() -> reqwest::Client {
    static CLIENT: std::sync::LazyLock<reqwest::Client> = std::sync::LazyLock::new(|| {
        reqwest::Client::builder()
            .no_proxy()
            .pool_max_idle_per_host(0)
            .build()
            .unwrap()
    });
    CLIENT.clone()
}

#[track_caller]
pub fn error_kind<T: std::fmt::Debug>(outcome: Result<T, CallError>) -> CallErrorKind {
    outcome.unwrap_err().kind()
}

/// The text of a call's reply or error.
pub async fn said(agent: &Agent, tool: &str, arguments: impl ToString) -> String {
    let outcome = agent.call(tool, arguments.to_string()).await;
    outcome.map_or_else(|error| error.to_string(), |reply| reply.text().to_owned())
}

/// As [`said`], in a session.
pub async fn said_in(session: &Session, tool: &str, arguments: Value) -> String {
    session.call(tool, arguments.to_string()).await.map_or_else(
        |error| format!("Error: {error}"),
        |reply| reply.text().to_owned(),
    )
}

/// The handle of the conversation that an MCP result has started.
pub fn handle_in(answer: &Value) -> Option<String> {
    let text = answer["result"]["content"].to_string();
    Some(text.split_once("conversation: ")?.1[..32].to_owned())
}

/// The next message of a response, which is JSON or a stream of events.
pub async fn next_message(response: &mut reqwest::Response) -> Value {
    let mut text = String::new();
    loop {
        text += str::from_utf8(&response.chunk().await.unwrap().expect(&text)).unwrap();
        let mut lines = text.lines().map(|line| line.trim_start_matches("data:"));
        if let Some(message) = lines.find_map(|line| serde_json::from_str(line).ok()) {
            return message;
        }
    }
}
