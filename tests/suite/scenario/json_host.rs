//! The host in the examples, which is outside the library, and a client for it.

#[path = "../../../examples/src/bin/json_host/host.rs"]
mod host;

use std::time::Duration;

use serde_json::{Value, json};
use skillbase::hosting::http::StateKey;
use skillbase::{Agent, CallContext, Caller, Cancellation, Progress, Tool};
use support::*;

use super::caller;
use super::clients::{Answer, Client, TOKEN, Turns};

pub struct Plain {
    urls: Turns<String>,
    session: String,
    shutdown: Cancellation,
}

impl Plain {
    pub async fn new(agents: Vec<Agent>) -> Self {
        let (mut urls, shutdown) = (Vec::new(), Cancellation::new());
        for agent in agents {
            let host = host::Host {
                agent,
                callers: vec![
                    (TOKEN.into(), caller()),
                    ("another's token".into(), Caller::new("b")),
                ],
                key: StateKey::new(&"shared by the replicas".into(), host::QUESTION_LIFETIME),
                shutdown: shutdown.clone(),
            };
            urls.push(serve(host.routes()).await + "/sessions");
        }
        let started = http().post(&urls[0]).bearer_auth(TOKEN).send().await;
        let started: Value = started.unwrap().json().await.unwrap();
        Self {
            urls: Turns::new(urls),
            session: started["id"].as_str().unwrap().into(),
            shutdown,
        }
    }

    fn url(&self) -> String {
        format!("{}/{}", self.urls.next(), self.session)
    }

    async fn begin(&self, body: Value) -> reqwest::Response {
        let request = http().post(self.url()).bearer_auth(TOKEN).json(&body);
        request.send().await.unwrap()
    }

    async fn send(&self, body: Value) -> Value {
        self.begin(body).await.json().await.unwrap()
    }
}

fn answer(line: &Value) -> Answer {
    let text = |key| line[key].as_str().map(str::to_owned);
    text("result").ok_or_else(|| text("error").unwrap())
}

impl Client for Plain {
    async fn call(&self, tool: &str, arguments: Value) -> Answer {
        answer(
            &self
                .send(json!({ "tool": tool, "arguments": arguments }))
                .await,
        )
    }

    async fn approve_twice(&self, tool: &str) -> Answer {
        let asked = self.send(json!({ "tool": tool })).await;
        let yes = json!({ "state": asked["state"], "answers": { "approval": true } });
        let first = answer(&self.send(yes.clone()).await);
        assert_has(
            answer(&self.send(yes).await).unwrap_err(),
            &["used already"],
        );
        first
    }
}

async fn with_endless_tool() -> (Agent, Plain) {
    #[derive(serde::Deserialize, schemars::JsonSchema)]
    struct Nothing {}

    let endless = Tool::new(
        "endless",
        "Never ends.",
        |_: Nothing, call: CallContext| async move {
            call.report(Progress::new(1).of(2));
            std::future::pending::<()>().await;
        },
    );
    let builder = Agent::builder("test").shutdown_deadline(Duration::ZERO);
    let agent = builder
        .add_skill(skill_of([endless]))
        .build()
        .await
        .unwrap();
    (agent.clone(), Plain::new(vec![agent]).await)
}

#[tokio::test]
async fn a_session_lists_its_tools_for_its_own_caller_alone() {
    let (_, client) = with_endless_tool().await;
    let list = async |token| {
        http()
            .get(client.url())
            .bearer_auth(token)
            .send()
            .await
            .unwrap()
    };
    assert_eq!(list("wrong").await.status(), 401);
    assert_eq!(list("another's token").await.status(), 404);
    let tools: Value = list(TOKEN).await.json().await.unwrap();
    assert_eq!(tools[0]["name"], "endless");
}

#[tokio::test]
async fn progress_comes_while_a_call_runs_and_a_shutdown_ends_the_call() {
    let (agent, client) = with_endless_tool().await;
    let mut response = client.begin(json!({ "tool": "endless" })).await;
    assert_eq!(
        next_message(&mut response).await,
        json!({ "done": 1, "total": 2 })
    );
    assert!(!agent.shutdown().await);
    client.shutdown.cancel();
    assert_has(
        next_message(&mut response).await,
        &["did not finish", "shutting down"],
    );
    assert_eq!(response.chunk().await.unwrap(), None);
}
