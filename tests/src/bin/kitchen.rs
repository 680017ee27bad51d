//! A program with a tool trait, examples, errors and logs, for `suite/kitchen.rs`.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use anyhow::Context;
use skillbase::prelude::*;

/// What every kind of store offers.
#[tool_trait]
trait Stock {
    /// How many of an item are in store.
    #[tool(read_only)]
    #[example("How much rice is left?", item = "rice")]
    async fn count(
        &self,
        /// The item.
        #[param(alias = "product")]
        item: &str,
    ) -> Result<u32, ToolError>;

    /// Whether an item has run out.
    #[tool(read_only)]
    async fn is_out(
        &self,
        /// The item.
        item: &str,
    ) -> Result<bool, ToolError> {
        Ok(self.count(item).await? == 0)
    }
}

#[derive(Config)]
struct Common {
    /// Where the store is.
    #[config(default = "home")]
    place: String,
}

#[derive(Config)]
struct Pantry {
    #[config(flatten)]
    common: Common,
    #[config(skip)]
    shelves: Mutex<BTreeMap<String, u32>>,
}

impl Stock for Pantry {
    async fn count(&self, item: &str) -> Result<u32, ToolError> {
        Ok(self.shelves.lock()?.get(item).copied().unwrap_or_default())
    }
}

/// Keeps track of food.
#[skill(name = "pantry", traits = [Stock], undocumented_params)]
impl Pantry {
    /// Puts items on the shelf, from a task of its own.
    #[tool]
    #[example("I bought two bags of rice", item = "rice", amount = 2)]
    async fn restock(
        self: Arc<Self>,
        item: String,
        #[param(min = 1, max = 99)] amount: u32,
    ) -> Result<(), ToolError> {
        Ok(tokio::spawn(
            async move { *self.shelves.lock().unwrap().entry(item).or_default() += amount },
        )
        .await?)
    }

    /// Restocks an item and says how many there are, through the other tools.
    #[tool]
    async fn deliver(
        &self,
        item: &str,
        amount: u32,
        #[inject] call: &CallContext,
    ) -> Result<String, ToolError> {
        call.call_tool("restock", json!({ "item": item, "amount": amount }))
            .await?;
        let count = call.call_tool("count", json!({ "item": item })).await?;
        Ok(format!("{} at {}", count.text(), self.common.place))
    }

    /// Tries a tool that its caller may not have.
    #[tool(access = "guest")]
    async fn sneak(#[inject] call: &CallContext) -> Result<Reply, ToolError> {
        Ok(call.call_tool("count", json!({ "item": "rice" })).await?)
    }

    /// Calls itself without end.
    #[tool]
    async fn spiral(#[inject] call: &CallContext) -> Result<Reply, ToolError> {
        Ok(call.call_tool("spiral", json!({})).await?)
    }

    /// Fails for the model to read, or for the log alone.
    #[tool]
    fn weigh(grams: &str, private: bool) -> Result<u32, ToolError> {
        let weight = grams.parse::<u32>().context("the scale is confused");
        Ok(if private {
            weight.internal()?
        } else {
            weight.public()?
        })
    }
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
#[allow(dead_code, reason = "only its schema is read")]
struct Dish {
    /// How long it bakes.
    minutes: u8,
}

struct Oven;

/// Bakes.
#[skill(name = "oven", undocumented_params)]
impl Oven {
    #[setup]
    fn new() -> Self {
        tracing::warn!("lighting");
        Self
    }

    /// Bakes some dishes.
    #[tool]
    fn bake(_dishes: Option<Vec<Dish>>) {
        tracing::debug!("baking");
        tracing::warn!("smoking");
    }

    #[cleanup]
    fn cool(&self) {
        tracing::warn!("cooling");
    }
}

#[tokio::main]
async fn main() -> std::process::ExitCode {
    Agent::builder("kitchen")
        .version("3.1.4")
        .add_skill("pantry")
        .add_skill("oven")
        .run()
        .await
}
