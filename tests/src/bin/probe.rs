//! An agent that repeats its arguments and fails on request, for the black-box checks.

use std::process::ExitCode;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use skillbase::prelude::*;
use skillbase::serde_json::Value;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Unit {
    /// Water freezes at 0.
    Celsius,
    /// Water freezes at 32.
    Fahrenheit,
    /// Starts at absolute zero.
    Kelvin,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Customer {
    name: String,
    zip: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Item {
    sku: String,
    #[schemars(range(min = 1, max = 99))]
    quantity: u16,
}

struct Echo;

/// Repeats the arguments that its handlers receive.
#[skill(name = "echo")]
impl Echo {
    /// Takes nothing.
    #[tool]
    fn ping() -> Value {
        json!({})
    }

    /// Repeats a search.
    #[tool(read_only)]
    async fn search(
        &self,
        /// Words to look for.
        query: &str,
        /// Most results to return.
        #[param(default = 10, min = 1, max = 100)]
        limit: u32,
        /// Whether to match whole words.
        exact: Option<bool>,
        /// Labels that a result must have.
        tags: Option<Vec<String>>,
        /// Free text.
        note: Option<String>,
    ) -> Value {
        json!({ "query": query, "limit": limit, "exact": exact, "tags": tags, "note": note })
    }

    /// Repeats a temperature.
    ///
    /// # Arguments
    ///
    /// * `value` - The reading.
    /// * `unit` - Its scale.
    #[tool]
    fn convert(&self, value: f64, unit: Unit) -> Value {
        json!({ "value": value, "unit": unit })
    }

    /// Repeats an order.
    #[tool(undocumented_params)]
    fn order(&self, id: u64, customer: Customer, items: Vec<Item>) -> Value {
        json!({ "id": id, "customer": customer, "items": items })
    }
}

struct Faults;

/// Fails in each way that a tool can.
#[skill(name = "faults")]
impl Faults {
    /// Panics.
    #[tool]
    fn explode(&self) -> String {
        panic!("private detail")
    }

    /// Outlasts its timeout.
    #[tool(timeout = "200ms")]
    async fn stall(&self) {
        tokio::time::sleep(Duration::from_secs(3600)).await;
    }

    /// Returns an error.
    #[tool]
    fn refuse(&self) -> Result<u32, &str> {
        tracing::info!(server.address = "depot", "restocking");
        Err("the shelf is empty")
    }
}

struct Weather;

/// Stands in for a weather service.
#[skill(name = "weather", hints = ["weather", "forecast"])]
impl Weather {
    /// Names the place that was asked about.
    #[tool]
    fn get_weather(
        &self,
        /// City or postal code.
        location: &str,
    ) -> String {
        format!("Asked about {location}.")
    }
}

#[tokio::main]
async fn main() -> ExitCode {
    Agent::builder("probe")
        .prompt("You help with checks.")
        .add_skill(Echo)
        .add_skill(Faults)
        .add_skill(Weather)
        .run()
        .await
}
