//! A support assistant that gives a typed verdict, keeps to a budget, and waits for a manager to approve a refund.
//! Each run takes one step of a case, which is kept in a file.
//!
//! ```text
//! support_desk MODEL case.json say "Order 7 came broken."
//! support_desk MODEL case.json approve
//! support_desk MODEL case.json deny "Offer a voucher."
//! ```

use std::error::Error;
use std::fs;

use skillbase::Caller;
use skillbase::chat::{Chat, Model};
use skillbase::prelude::*;

#[cfg(test)]
mod tests;

struct Shop;

/// Looks up and refunds orders.
#[skill(name = "shop", undocumented_params)]
impl Shop {
    /// Tells what an order was.
    #[tool(read_only)]
    fn order(&self, number: u32) -> String {
        format!("Order {number} was a teapot for 40 euros.")
    }

    /// Refunds an order.
    #[tool(approval = "Refund {euros} euros for order {number}?")]
    fn refund(&self, number: u32, #[param(max = 500)] euros: u32) -> String {
        format!("{euros} euros are on their way for order {number}.")
    }
}

#[derive(Debug, serde::Deserialize, schemars::JsonSchema)]
struct Verdict {
    /// What to tell the customer.
    advice: String,
    /// How likely the customer is to leave.
    #[schemars(range(max = 10))]
    risk: u8,
}

async fn step(model: Model, file: &str, command: &[&str]) -> Result<String, Box<dyn Error>> {
    let agent = Agent::builder("desk").prompt("You help a shop's customers.");
    let agent = agent.add_skill(Shop).build().await?;
    let session = agent.session(Caller::new("customer"));
    let chat = match fs::exists(file)? {
        true => Chat::restore(session, model, serde_json::from_slice(&fs::read(file)?)?)?,
        false => Chat::new(session, model)?,
    };
    let mut chat = chat.token_budget(50_000).call_budget(10);
    match (command, chat.question()) {
        (["say", message], None) => chat.send(message),
        (["say", _], Some(open)) => return Ok(format!("A manager has yet to decide: {open}")),
        (["approve"], Some(open)) => chat.approve(open.id(), true)?,
        (["deny", reason], Some(open)) => chat.deny(open.id(), reason)?,
        _ => {
            return Err(
                "use `say TEXT`, or `approve` or `deny REASON` while a refund waits".into(),
            );
        }
    }
    // The case is saved after a failure too, since a refund may have run.
    let verdict = chat.final_answer::<Verdict>().await;
    fs::write(file, serde_json::to_vec(&chat.save())?)?;
    Ok(match verdict? {
        Some(Verdict { advice, risk }) => format!("{advice} (risk {risk})"),
        None => format!(
            "For a manager: {}",
            chat.question().ok_or("it has expired")?
        ),
    })
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let words = Vec::from_iter(std::env::args().skip(1));
    let [model, file, command @ ..] = &Vec::from_iter(words.iter().map(String::as_str))[..] else {
        return Err("give a model, a file and a command".into());
    };
    println!("{}", step(model.parse()?, file, command).await?);
    Ok(())
}
