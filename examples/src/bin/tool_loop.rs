//! A whole tool loop against any server that speaks OpenAI's Chat Completions.
//!
//! ```text
//! OPENAI_BASE_URL=http://localhost:11434/v1 MODEL=llama3.2 \
//!     cargo run -p examples --features http --bin tool_loop -- "How many r's are in strawberry?"
//! ```

use std::error::Error;

use serde_json::Value;
use skillbase::prelude::*;
use skillbase::providers::Provider;
use skillbase::{Caller, Session};

const MAX_ROUNDS: usize = 10;

/// Counts how often a letter comes in a text.
#[skill(name = "letters")]
fn count_letter(
    /// The text.
    text: &str,
    /// The letter.
    letter: char,
) -> usize {
    text.chars()
        .filter(|one| one.eq_ignore_ascii_case(&letter))
        .count()
}

struct Model {
    base_url: String,
    name: String,
    key: Secret,
}

async fn answer(
    model: &Model,
    session: &Session,
    question: &str,
) -> Result<String, Box<dyn Error>> {
    let (provider, client) = (Provider::openai(), reqwest::Client::new());
    let prompt = session.catalog().await?.prompt().to_string();
    let mut messages = vec![
        json!({ "role": "system", "content": prompt }),
        json!({ "role": "user", "content": question }),
    ];
    for _ in 0..MAX_ROUNDS {
        // Asked for each time, since a tool can raise the caller's level.
        let tools = provider.tools(&session.catalog().await?)?;
        let request = client
            .post(format!("{}/chat/completions", model.base_url))
            .bearer_auth(model.key.expose());
        let reply: Value = request
            .json(&json!({ "model": model.name, "messages": messages, "tools": tools }))
            .send()
            .await?
            .json()
            .await?;
        let turn = provider.run(session, &reply).await?;
        if turn.is_final() {
            return Ok(turn.text().to_owned());
        }
        messages.extend(turn.messages());
    }
    Err(format!("the model was still calling tools after {MAX_ROUNDS} rounds").into())
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let var = |name: &str| std::env::var(name).map_err(|_| format!("set {name}"));
    let model = Model {
        base_url: var("OPENAI_BASE_URL")?,
        name: var("MODEL")?,
        key: var("OPENAI_API_KEY").unwrap_or_default().into(),
    };
    let question = std::env::args().nth(1).ok_or("give a question")?;
    let agent = Agent::builder("counter")
        .prompt("Use your tools rather than guess.")
        .add_skill("letters")
        .build()
        .await?;
    println!(
        "{}",
        answer(&model, &agent.session(Caller::new("local")), &question).await?
    );
    agent.shutdown().await;
    Ok(())
}

#[cfg(test)]
mod tests {
    use axum::Json;

    use super::*;

    /// Calls the first tool wrongly, then rightly, then repeats its result.
    async fn stand_in(Json(request): Json<Value>) -> Json<Value> {
        let last = request["messages"].as_array().unwrap().last().unwrap();
        let call = |arguments: &str| json!([{ "id": "c", "type": "function", "function": { "name": request["tools"][0]["function"]["name"], "arguments": arguments } }]);
        let message = match last["content"].as_str().unwrap() {
            _ if last["role"] == "user" => {
                json!({ "role": "assistant", "tool_calls": call(r#"{"text": "strawberry"}"#) })
            }
            said if said.contains("letter: missing") => {
                json!({ "role": "assistant", "tool_calls": call(r#"{"text": "strawberry", "letter": "R"}"#) })
            }
            said => json!({ "role": "assistant", "content": format!("There are {said}.") }),
        };
        Json(json!({ "choices": [{ "message": message }] }))
    }

    #[tokio::test]
    async fn the_model_corrects_itself_from_the_error_and_answers() {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let model = Model {
            base_url: format!("http://{}", listener.local_addr().unwrap()),
            name: "m".into(),
            key: "".into(),
        };
        tokio::spawn(
            axum::serve(
                listener,
                axum::Router::new().route("/chat/completions", axum::routing::post(stand_in)),
            )
            .into_future(),
        );
        let session = skillbase::testing::Trial::new("letters")
            .start()
            .await
            .unwrap();
        assert_eq!(
            answer(&model, &session, "How many?").await.unwrap(),
            "There are 3."
        );
    }
}
