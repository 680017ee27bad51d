//! A tool loop, with a session and a history for each user.

use std::collections::HashMap;
use std::error::Error;
use std::sync::Arc;

use axum::Extension;
use axum::extract::State;
use axum::http::StatusCode;
use serde_json::{Value, json};
use skillbase::providers::Provider;
use skillbase::{Agent, Caller, Secret, Session};
use tokio::sync::Mutex;

use crate::users::User;

const MAX_ROUNDS: usize = 10;

struct Chat {
    session: Session,
    history: Vec<Value>,
}

pub struct Chats {
    agent: Agent,
    by_user: Mutex<HashMap<User, Arc<Mutex<Chat>>>>,
    client: reqwest::Client,
    base_url: String,
    model: String,
    key: Secret,
}

pub async fn reply(
    State(chats): State<Arc<Chats>>,
    Extension(user): Extension<User>,
    said: String,
) -> Result<String, (StatusCode, String)> {
    let chat = chats.of(user).await;
    chats
        .answer(&mut *chat.lock().await, &said)
        .await
        .map_err(|error| (StatusCode::BAD_GATEWAY, error.to_string()))
}

impl Chats {
    pub fn new(agent: &Agent) -> Result<Self, String> {
        let var = |name: &str| agent.environment().var(name).ok_or(format!("set {name}"));
        Ok(Self {
            agent: agent.clone(),
            by_user: Mutex::default(),
            client: reqwest::Client::new(),
            base_url: var("ANTHROPIC_BASE_URL").unwrap_or("https://api.anthropic.com".into()),
            model: var("MODEL")?,
            key: var("ANTHROPIC_API_KEY")?.into(),
        })
    }

    async fn of(&self, user: User) -> Arc<Mutex<Chat>> {
        let start = |User(id): &User| {
            Arc::new(Mutex::new(Chat {
                session: self.agent.session(Caller::new(id)),
                history: Vec::new(),
            }))
        };
        self.by_user
            .lock()
            .await
            .entry(user)
            .or_insert_with_key(start)
            .clone()
    }

    async fn answer(
        &self,
        chat: &mut Chat,
        said: &str,
    ) -> Result<String, Box<dyn Error + Send + Sync>> {
        let provider = Provider::anthropic();
        // The history changes only when the model has answered, so a failure leaves no unanswered message.
        let mut unsent = vec![json!({ "role": "user", "content": said })];
        for _ in 0..MAX_ROUNDS {
            let catalog = chat.session.catalog().await?;
            let body = json!({
                "model": self.model,
                "max_tokens": 1024,
                "system": catalog.prompt().to_string(),
                "tools": provider.tools(&catalog)?,
                "messages": chat.history.iter().chain(&unsent).collect::<Vec<_>>(),
            });
            let request = self
                .client
                .post(format!("{}/v1/messages", self.base_url))
                .json(&body);
            let request = request
                .header("x-api-key", self.key.expose())
                .header("anthropic-version", "2023-06-01");
            let turn = provider
                .run(&chat.session, &request.send().await?.json().await?)
                .await?;
            chat.history.extend(unsent.drain(..).chain(turn.messages()));
            if turn.is_final() {
                return Ok(turn.text().to_owned());
            }
        }
        Err(format!("the model was still calling tools after {MAX_ROUNDS} rounds").into())
    }
}
