//! Reads a model's reply on stdin, and prints the tools and the messages of the next request.

use serde_json::{Value, json};
use skillbase::providers::Provider;
use skillbase::{Agent, Caller, Definition, Reply, Tool};
use support::types::{Empty, corpus};

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let provider = match std::env::args().nth(1).unwrap_or_default().as_str() {
        "openai" => Provider::openai(),
        "openai-strict" => Provider::openai().strict_where_possible(),
        "openai-responses" => Provider::openai_responses(),
        "anthropic" => Provider::anthropic(),
        "anthropic-strict" => Provider::anthropic().strict_where_possible(),
        _ => Provider::gemini(),
    };
    let picture = Tool::new("picture", "Draws.", |_: Empty| async {
        Reply::new().with_media("image/png", *b"PNG")
    });
    let skill = corpus().into_iter().fold(
        Definition::new("corpus", "Takes awkward types.").tool(picture),
        Definition::tool,
    );
    let session = Agent::builder("relay")
        .add_skill(skill)
        .build()
        .await?
        .session(Caller::default());
    let reply: Value = serde_json::from_reader(std::io::stdin())?;
    let messages = provider.run(&session, &reply).await?.messages();
    println!(
        "{}",
        json!({ "tools": provider.tools(&session.catalog().await?)?, "messages": messages })
    );
    Ok(())
}
