use std::sync::atomic::{AtomicU32, Ordering};

use schemars::JsonSchema;
use serde::Deserialize;
use skillbase::prelude::*;

use crate::*;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Speed {
    /// By lorry.
    Slow,
    /// By air.
    Fast,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[expect(dead_code, reason = "it is read through `Debug`")]
pub struct Shipping {
    /// How it travels.
    speed: Speed,
    #[schemars(range(min = 1, max = 9))]
    boxes: u8,
    #[schemars(regex(pattern = "^[A-Z]+$"))]
    code: Option<String>,
    day: Option<chrono::NaiveDate>,
    #[serde(default)]
    others: Vec<Speed>,
}

#[derive(Default)]
pub struct Depot {
    pub events: Events,
    stock: AtomicU32,
}

impl Depot {
    pub fn new(events: &Events) -> Self {
        Self {
            events: events.clone(),
            ..Self::default()
        }
    }
}

/// Ships things.
#[skill(name = "depot", undocumented_params)]
impl Depot {
    /// Ships an item.
    #[tool(blocking)]
    fn ship(
        &self,
        #[param(alias = "thing")] item: &str,
        #[param(default = 2)] count: u8,
        #[ask("How do {count} {{of}} {item} travel?")] shipping: Shipping,
        #[ask("Any note?")] note: Option<String>,
    ) -> String {
        self.events.add(format!("shipped {count} {item}"));
        format!("{:?} in {} boxes, {note:?}", shipping.speed, shipping.boxes)
    }

    /// Scraps an item.
    #[tool(approval = "Scrap {item}?", destructive)]
    async fn scrap(&self, item: &str, #[inject] call: &CallContext) -> Result<String, ToolError> {
        let stock = self.stock.load(Ordering::SeqCst);
        // An error could be swallowed like this. A question cannot.
        let is_sure = call
            .ask::<bool>("sure", format!("All {stock}?"))
            .await
            .unwrap_or(Some(true));
        let (why, who) = tokio::try_join!(
            call.ask::<String>("why", "Why?"),
            call.ask::<String>("who", "Who?")
        )?;
        self.events.add(format!("scrapped {item}"));
        Ok(format!("{is_sure:?} {why:?} {who:?}"))
    }

    /// Takes a delivery.
    #[tool]
    fn restock(&self) {
        self.stock.fetch_add(1, Ordering::SeqCst);
    }

    /// Has the user pay on a page.
    #[tool]
    async fn pay(&self, #[inject] call: &CallContext) -> Result<bool, ToolError> {
        if call.recall::<String>("invoice")?.is_none() {
            self.events.add("invoiced");
            call.remember("invoice", &"private-invoice-7")?;
        }
        call.ask_to_open("page", "Pay here.", "https://pay.example/7")
            .await
    }
}
