//! The rest of the shop's tools.

use skillbase::prelude::*;

#[tool_group(billing, undocumented_params)]
impl crate::Shop {
    /// The terms of payment.
    #[resource]
    const TERMS: &str = "Thirty days.";

    /// Writes out a price.
    #[tool]
    fn price(&self, cents: u32) -> String {
        format!(
            "{}.{:02}{}",
            cents / 100,
            cents % 100,
            self.currency.to_string().trim_matches('\0')
        )
    }
}
