//! Skills for other programs. The crate needs no feature of skillbase, and exports nothing: they are added by name.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use skillbase::prelude::*;

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Length {
    Metres,
    Kilometres,
    Feet,
    Miles,
}

impl Length {
    fn in_metres(self) -> f64 {
        match self {
            Self::Metres => 1.0,
            Self::Kilometres => 1000.0,
            Self::Feet => 0.3048,
            Self::Miles => 1609.344,
        }
    }
}

#[derive(Config)]
struct Lengths {
    /// The digits to give after the point.
    #[config(default = 2, max = 10)]
    decimals: usize,
}

/// Converts lengths.
#[skill(name = "lengths", undocumented_params)]
impl Lengths {
    /// Gives a length in another unit.
    #[tool(read_only)]
    #[example(
        "How many feet are 3 metres?",
        amount = 3,
        from = "metres",
        to = "feet"
    )]
    #[example(
        "I ran 10 km. What is that in miles?",
        amount = 10,
        from = "kilometres",
        to = "miles"
    )]
    fn convert(&self, amount: f64, from: Length, to: Length) -> String {
        format!(
            "{:.*}",
            self.decimals,
            amount * from.in_metres() / to.in_metres()
        )
    }
}

#[derive(Config)]
struct Money {
    /// What one unit of each currency is worth, by its code.
    rates: BTreeMap<String, f64>,
}

/// Converts money at fixed rates.
#[skill(name = "money", undocumented_params)]
impl Money {
    /// Gives a sum in another currency. Currencies are codes, such as EUR.
    #[tool(read_only)]
    #[example("Change 20 EUR to USD.", amount = 20, from = "EUR", to = "USD")]
    #[example(
        "What is a fifty-dollar bill worth in euros?",
        amount = 50,
        from = "USD",
        to = "EUR"
    )]
    fn convert(&self, amount: f64, from: &str, to: &str) -> Result<String, String> {
        let unknown = |code| {
            format!(
                "There is no rate for {code}, only for {:?}.",
                self.rates.keys()
            )
        };
        let rate = |code| self.rates.get(code).ok_or_else(|| unknown(code));
        Ok(format!("{:.2} {to}", amount * rate(from)? / rate(to)?))
    }
}
