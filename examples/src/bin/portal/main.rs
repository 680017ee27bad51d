//! An axum application with users of its own. It mounts both hosts, and chats through Anthropic's Messages API.
//!
//! ```text
//! PORTAL_USERS=first=a-token,second=b-token ANTHROPIC_API_KEY=.. MODEL=.. cargo run -p examples --features http --bin portal
//! curl localhost:3000/app/chat -H 'Authorization: Bearer a-token' -d 'Note that the key is under the mat.'
//! ```

mod chat;
mod notes;
mod users;

use std::error::Error;
use std::sync::Arc;

use axum::routing::post;
use axum::{Router, middleware};
use skillbase::mcp::{Mcp, McpService};
use skillbase::swaig::SwaigService;
use skillbase::{Agent, Caller, ToolError};

use crate::chat::Chats;
use crate::users::{User, Users};

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    // A user's notes follow them from one MCP chat to the next.
    let as_signed_in = Mcp::new()
        .session_per_caller()
        .identify(|request| async move {
            request
                .extensions()
                .get()
                .map(|User(id)| Caller::new(id))
                .ok_or(ToolError::new("Sign in first."))
        });
    let agent = Agent::builder("portal")
        .prompt("You help the portal's users.")
        .add_skill("notes")
        .mcp(as_signed_in)
        .build()
        .await?;

    let (mcp, voice) = (McpService::new(&agent)?, SwaigService::new(&agent)?);
    voice
        .notices()
        .iter()
        .for_each(|notice| eprintln!("{notice}"));
    let for_users = Router::new()
        .route(
            "/chat",
            post(chat::reply).with_state(Arc::new(Chats::new(&agent)?)),
        )
        .route_service("/tools", mcp.clone())
        .layer(middleware::from_fn_with_state(
            Users::from_environment()?,
            users::sign_in,
        ));
    let app = Router::new()
        .nest("/app", for_users)
        .nest_service("/phone", voice);

    let port = std::env::var("PORT").map_or(Ok(3000), |port| port.parse())?;
    let listener = tokio::net::TcpListener::bind(("127.0.0.1", port)).await?;
    eprintln!("Listening on http://{}", listener.local_addr()?);
    let stop = async move {
        _ = tokio::signal::ctrl_c().await;
        mcp.close().await;
    };
    axum::serve(listener, app)
        .with_graceful_shutdown(stop)
        .await?;
    agent.shutdown().await;
    Ok(())
}
