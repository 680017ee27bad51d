use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

/// What the program printed on stdout if it succeeded, and otherwise on stderr.
pub fn run(command: &mut Command) -> Result<String, String> {
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap().trim_end().to_owned();
    if output.status.success() {
        Ok(text(output.stdout))
    } else {
        Err(text(output.stderr))
    }
}

pub struct Server {
    process: Child,
    pub url: String,
    pub http: reqwest::Client,
}

impl Server {
    /// Starts a server on a free loopback port.
    pub fn start(command: &mut Command) -> Self {
        command.envs([
            ("PORT", "0"),
            ("SWML_BASIC_AUTH_USER", "user"),
            ("SWML_BASIC_AUTH_PASSWORD", "password"),
        ]);
        let mut process = command
            .env("NO_PROXY", "127.0.0.1")
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(process.stderr.take().unwrap())
            .lines()
            .map(Result::unwrap);
        let url = lines
            .find_map(|line| Some(line.strip_prefix("Listening on ")?.to_owned()))
            .unwrap();
        std::thread::spawn(|| lines.for_each(drop));
        Self {
            process,
            url,
            http: reqwest::Client::builder().no_proxy().build().unwrap(),
        }
    }

    /// The `ai` verb of a new phone call's document.
    pub async fn dial(&self, path: &str, from: &str) -> Value {
        let request = self
            .http
            .post(format!("{}{path}", self.url))
            .basic_auth("user", Some("password"));
        let document =
            answer(request.json(&json!({ "call": { "call_id": "c", "from": from } }))).await;
        document["sections"]["main"][1]["ai"].clone()
    }

    /// Runs a function of the call `ai` as SignalWire would, keeping the global data that it sets.
    pub async fn function(&self, ai: &mut Value, name: &str, arguments: Value) -> Value {
        let function = ai["SWAIG"]["functions"]
            .as_array()
            .unwrap()
            .iter()
            .find(|one| one["function"] == name)
            .unwrap();
        let body = json!({ "function": name, "call_id": "c", "argument": { "parsed": [arguments] }, "global_data": ai["global_data"] });
        let reply = answer(
            self.http
                .post(function["web_hook_url"].as_str().unwrap())
                .json(&body),
        )
        .await;
        for (key, value) in reply["action"][0]["set_global_data"]
            .as_object()
            .into_iter()
            .flatten()
        {
            ai["global_data"][key] = value.clone();
        }
        reply
    }

    /// The messages that answer a tool call over MCP, from a client that can ask its user.
    pub async fn mcp(&self, path: &str, token: &str, mut params: Value) -> Vec<Value> {
        params["_meta"]["io.modelcontextprotocol/protocolVersion"] = json!("2026-07-28");
        params["_meta"]["io.modelcontextprotocol/clientCapabilities"] =
            json!({ "elicitation": { "form": {} } });
        let request = self
            .http
            .post(format!("{}{path}", self.url))
            .bearer_auth(token)
            .header("Accept", "application/json, text/event-stream")
            .header("MCP-Protocol-Version", "2026-07-28")
            .header("Mcp-Method", "tools/call")
            .header("Mcp-Name", params["name"].as_str().unwrap())
            .json(&json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params }));
        let body = request.send().await.unwrap().text().await.unwrap();
        body.lines()
            .filter_map(|line| serde_json::from_str(line.trim_start_matches("data:")).ok())
            .collect()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

pub async fn answer(request: reqwest::RequestBuilder) -> Value {
    request.send().await.unwrap().json().await.unwrap()
}

/// The text of the result that `messages` end with.
pub fn said(messages: &[Value]) -> &str {
    messages.last().unwrap()["result"]["content"][0]["text"]
        .as_str()
        .unwrap()
}
