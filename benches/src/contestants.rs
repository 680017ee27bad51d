//! The workload written by hand, and with skillbase.

use skillbase::prelude::*;
use skillbase::{Definition, Tool};

use crate::measure::now;
use crate::workload::{self, *};

/// A match on the name, `from_str`, the call, and `to_string`. It checks no limits.
pub async fn by_hand(tool: &str, text: &str) -> serde_json::Result<String> {
    match tool {
        "add" => {
            let AddArguments { a, b } = serde_json::from_str(text)?;
            serde_json::to_string(&workload::add(a, b).await)
        }
        "weather" => {
            let WeatherArguments {
                location,
                units,
                days,
            } = serde_json::from_str(text)?;
            serde_json::to_string(&workload::weather(&location, units, days).await)
        }
        _ => {
            let OrderArguments {
                id,
                customer,
                items,
            } = serde_json::from_str(text)?;
            serde_json::to_string(&workload::order(id, &customer, &items).await)
        }
    }
}

pub struct Bench;

/// The workload.
#[skill(name = "bench", undocumented_params)]
impl Bench {
    /// Adds.
    #[tool]
    async fn add(&self, a: i64, b: i64) -> Sum {
        workload::add(a, b).await
    }

    /// Forecasts.
    #[tool]
    async fn weather(
        &self,
        location: &str,
        units: Units,
        #[param(min = 1, max = 14)] days: u8,
    ) -> Forecast {
        workload::weather(location, units, days).await
    }

    /// Orders.
    #[tool]
    async fn order(&self, id: u64, customer: &Customer, items: &[Item]) -> Receipt {
        workload::order(id, customer, items).await
    }
}

/// `add` in the other forms that a server treats differently.
pub struct Forms;

/// Adds, in other ways.
#[skill(name = "forms", undocumented_params)]
impl Forms {
    /// Adds.
    #[tool]
    async fn add_in_context(&self, a: i64, b: i64, #[inject] _call: &CallContext) -> Sum {
        workload::add(a, b).await
    }

    /// Adds.
    #[tool]
    fn add_plain(&self, a: i64, b: i64) -> Sum {
        now(workload::add(a, b))
    }
}

/// The tools that bring [`Bench`] and [`Forms`] to `count`.
pub fn crowd(count: usize) -> Definition {
    let filler = |n: usize| {
        Tool::new(format!("tool_{n}"), "Adds.", |given: AddArguments| async move {
            Reply::json(&workload::add(given.a, given.b).await)
        })
        .output::<Sum>()
    };
    (5..count).map(filler).fold(
        Definition::new("crowd", "Fills the table."),
        Definition::tool,
    )
}
