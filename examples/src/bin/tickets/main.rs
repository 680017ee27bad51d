//! A ticket system over MCP, with a bearer token for each user.
//!
//! ```text
//! TICKET_TOKENS=support=first-token,billing=second-token cargo run -p examples --bin tickets -- serve
//! ```

mod bulk;
mod desk;
mod editing;

use skillbase::mcp::Mcp;
use skillbase::prelude::*;
use skillbase::{AgentBuilder, Caller, Environment};

fn with_users(builder: AgentBuilder, variables: &Environment) -> AgentBuilder {
    let tokens = variables.var("TICKET_TOKENS").unwrap_or_default();
    let users = tokens.split(',').filter_map(|pair| pair.split_once('='));
    builder.mcp(users.fold(Mcp::new(), |mcp, (user, token)| {
        mcp.bearer_token(token, Caller::new(user))
    }))
}

#[tokio::main]
async fn main() -> std::process::ExitCode {
    Agent::builder("tickets")
        .add_skill("tickets")
        .on_environment(with_users)
        .run()
        .await
}
