//! A stand-in for SignalWire.

use serde_json::{Value, json};
use skillbase::{AgentBuilder, Environment};
use skillbase_swaig::{Swaig, SwaigService};
use support::*;

/// Plays SignalWire for one call: it fetches the document, calls functions, and keeps the global data.
#[derive(Clone)]
pub struct Platform {
    pub call_id: &'static str,
    pub document: Value,
    pub global_data: Value,
}

pub fn voice() -> Swaig {
    Swaig::new()
        .basic_auth("user", "p@ss/#word")
        .token_secret("shared by the replicas")
}

pub async fn mount(builder: AgentBuilder, settings: Swaig) -> String {
    let agent = builder
        .environment(Environment::empty())
        .swaig(settings)
        .build()
        .await
        .unwrap();
    serve(axum::Router::new().nest_service("/voice/line", SwaigService::new(&agent).unwrap())).await
        + "/voice/line"
}

impl Platform {
    pub async fn dial(url: &str, call_id: &'static str) -> Self {
        let request = http()
            .post(url)
            .basic_auth("user", Some("p@ss/#word"))
            .json(&json!({ "call": { "call_id": call_id, "from": "+15555550100" } }));
        let document = request.send().await.unwrap().json().await.unwrap();
        Self {
            call_id,
            document,
            global_data: json!({}),
        }
    }

    pub fn ai(&self) -> &Value {
        let verbs = self.document["sections"]["main"].as_array().unwrap();
        verbs.iter().find_map(|verb| verb.get("ai")).unwrap()
    }

    pub fn function(&self, name: &str) -> &Value {
        self.ai()["SWAIG"]["functions"]
            .as_array()
            .unwrap()
            .iter()
            .find(|function| function["function"] == name)
            .unwrap()
    }

    pub async fn call(&mut self, name: &str, arguments: Value) -> Value {
        let url = self
            .function(name)
            .get("web_hook_url")
            .unwrap_or(&self.ai()["SWAIG"]["defaults"]["web_hook_url"])
            .clone();
        self.call_at(url.as_str().unwrap(), name, arguments).await
    }

    pub async fn call_at(&mut self, url: &str, name: &str, arguments: Value) -> Value {
        let body = json!({ "function": name, "call_id": self.call_id, "argument": { "parsed": [arguments] }, "global_data": self.global_data });
        let reply: Value = http()
            .post(url)
            .json(&body)
            .send()
            .await
            .unwrap()
            .error_for_status()
            .unwrap()
            .json()
            .await
            .unwrap();
        for changes in reply["action"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(|action| action["set_global_data"].as_object())
        {
            self.global_data
                .as_object_mut()
                .unwrap()
                .extend(changes.clone());
        }
        reply
    }
}

/// The ID that the voice agent is told to send back.
pub fn question_id(reply: &Value) -> String {
    reply["response"]
        .as_str()
        .unwrap()
        .split("`question_id` \"")
        .nth(1)
        .unwrap_or_else(|| panic!("{reply}"))[..8]
        .to_owned()
}
