//! A ticket system over MCP, with a bearer token for each user.
//!
//! ```text
//! TICKET_TOKENS=support=first-token,billing=second-token cargo run -p examples --bin tickets -- serve
//! ```

mod bulk;
mod desk;
mod editing;

use skillbase::Caller;
use skillbase::mcp::Mcp;
use skillbase::prelude::*;

#[tokio::main]
async fn main() -> std::process::ExitCode {
    let tokens = std::env::var("TICKET_TOKENS").unwrap_or_default();
    let users = tokens.split(',').filter_map(|pair| pair.split_once('='));
    let mcp = users.fold(Mcp::new(), |mcp, (user, token)| mcp.bearer_token(token, Caller::new(user)));
    Agent::builder("tickets").add_skill("tickets").mcp(mcp).run().await
}
