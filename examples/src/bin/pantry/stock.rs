//! The tools that every store has.

use skillbase::prelude::*;

/// A store only says how to read and add. The tools' words, limits and examples are here, once.
#[tool_trait]
pub trait Stock {
    /// How many of an item are in store.
    #[tool(read_only)]
    #[example("How much rice is left?", item = "rice")]
    fn count(
        &self,
        /// The item.
        item: &str,
    ) -> Result<u32, ToolError>;

    /// Puts items in store, and says how many there are then.
    #[tool(destructive = false)]
    #[example("I bought two bags of rice", item = "rice", amount = 2)]
    fn restock(
        &self,
        /// The item.
        item: &str,
        /// How many are added.
        #[param(min = 1, max = 999)]
        amount: u32,
    ) -> Result<u32, ToolError>;

    /// Whether an item has run out.
    #[tool(read_only)]
    fn is_out(
        &self,
        /// The item.
        item: &str,
    ) -> Result<bool, ToolError> {
        Ok(self.count(item)? == 0)
    }
}
