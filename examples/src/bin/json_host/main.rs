//! Serves tools as plain JSON over HTTP. `host.rs` is the host, and docs/architecture.md shows its requests.

mod host;

use skillbase::hosting::http::{StateKey, random_secret};
use skillbase::prelude::*;
use skillbase::{Caller, Cancellation, Progress};

/// Counts down to a launch.
#[skill(name = "launch", undocumented_params)]
#[tool(approval = "Launch in {seconds} seconds?")]
async fn launch(seconds: usize, #[inject] call: &CallContext) -> &'static str {
    for second in 0..seconds {
        call.report(Progress::new(second).of(seconds));
        tokio::time::sleep(std::time::Duration::from_secs(1)).await;
    }
    "Launched."
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let agent = Agent::builder("pad").add_skill("launch").build().await?;
    let variable = |name| agent.environment().var(name);
    let token = variable("TOKEN").ok_or("set TOKEN to a bearer token")?;
    let port = variable("PORT").unwrap_or("3000".into());
    let listener = tokio::net::TcpListener::bind(format!("127.0.0.1:{port}")).await?;
    let shutdown = Cancellation::new();
    let host = host::Host {
        agent: agent.clone(),
        callers: vec![(token.into(), Caller::new("operator"))],
        key: StateKey::new(&random_secret()?, host::QUESTION_LIFETIME),
        shutdown: shutdown.clone(),
    };
    eprintln!("Listening on http://{}", listener.local_addr()?);
    let stop = async move {
        _ = tokio::signal::ctrl_c().await;
        agent.shutdown().await;
        shutdown.cancel();
    };
    let server = axum::serve(listener, host.routes());
    Ok(server.with_graceful_shutdown(stop).await?)
}
