//! Serves tools as plain JSON over HTTP. `skillbase::reference::hosting` shows its requests.

mod host;

use skillbase::hosting::http::{StateKey, random_secret};
use skillbase::prelude::*;

/// Launches a rocket.
#[skill(name = "launch")]
#[tool(approval = "Launch?")]
fn launch(#[inject] call: &CallContext) -> &'static str {
    call.report(skillbase::Progress::new(1).of(2));
    "Launched."
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let agent = Agent::builder("pad").add_skill("launch").build().await?;
    let token = std::env::var("TOKEN").map_err(|_| "set TOKEN to a bearer token")?;
    let port = std::env::var("PORT").unwrap_or("3000".into());
    let listener = tokio::net::TcpListener::bind(format!("127.0.0.1:{port}")).await?;
    let shutdown = skillbase::Cancellation::new();
    let host = host::Host {
        agent: agent.clone(),
        callers: vec![(token.into(), skillbase::Caller::new("operator"))],
        key: StateKey::new(&random_secret()?, host::QUESTION_LIFETIME),
        shutdown: shutdown.clone(),
    };
    eprintln!("Listening on http://{}", listener.local_addr()?);
    tokio::spawn(axum::serve(listener, host.routes()).into_future());
    tokio::signal::ctrl_c().await?;
    agent.shutdown().await;
    shutdown.cancel();
    // The last answers need a moment to be sent.
    tokio::time::sleep(std::time::Duration::from_millis(100)).await;
    Ok(())
}
