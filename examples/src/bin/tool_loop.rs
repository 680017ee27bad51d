//! A streaming agent that asks before it acts.
//!
//! ```text
//! cargo run -p examples --features chat --bin tool_loop -- API:NAME "Cancel order 7."
//! ```
//!
//! For a local server, set `OPENAI_BASE_URL` and name the model `openai:NAME`.

use skillbase::Caller;
use skillbase::chat::{Chat, Event};
use skillbase::prelude::*;

/// Cancels the order with this number.
#[skill(name = "orders", undocumented_params)]
#[tool(approval = "Cancel order {number}?")]
fn cancel_order(number: u32) -> String {
    format!("Order {number} is cancelled.")
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let model = std::env::args().nth(1).unwrap_or_default().parse()?;
    let agent = Agent::builder("shop").add_skill("orders").build().await?;
    let mut chat = Chat::new(agent.session(Caller::new("local")), model)?;
    chat.send(std::env::args().nth(2).ok_or("give a message")?);
    while let Some(event) = chat.next().await? {
        if let Event::Text(text) = event {
            eprint!("{text}");
        } else if let Event::Question(open) = event {
            eprintln!("\n{open} [y/N]");
            let line = std::io::stdin().lines().next().transpose()?;
            chat.approve(open.id(), line.as_deref() == Some("y"))?;
        }
    }
    Ok(())
}
