//! An MCP App: a tool whose result a client shows as a chart, and a tool that only the chart calls.
//!
//! ```text
//! cargo run -p examples --bin sales -- mcp
//! ```

use std::process::ExitCode;

use schemars::JsonSchema;
use serde::Serialize;
use skillbase::prelude::*;

/// The loaves that each shop has sold in each quarter.
const SOLD: [(&str, [u32; 4]); 3] = [
    ("Harbour", [410, 520, 690, 480]),
    ("Station", [880, 860, 740, 910]),
    ("Old town", [300, 350, 560, 620]),
];

#[derive(Serialize, JsonSchema)]
struct Chart {
    title: String,
    bars: Vec<Bar>,
}

#[derive(Serialize, JsonSchema)]
struct Bar {
    label: String,
    value: u32,
}

struct Sales;

/// Reports on a bakery's sales.
#[skill(name = "sales")]
impl Sales {
    /// Shows the user a chart of the loaves that each shop has sold this year.
    #[tool(read_only, ui = "chart.html", output = Chart)]
    fn show_sales(
        /// The chart's heading.
        #[param(default = "Loaves sold", max_len = 200)]
        title: String,
    ) -> Result<Reply, ToolError> {
        let bars = SOLD.map(|(shop, quarters)| Bar {
            label: shop.into(),
            value: quarters.iter().sum(),
        });
        let lines = bars
            .each_ref()
            .map(|bar| format!("{}: {}", bar.label, bar.value));
        Ok(Reply::json(&Chart {
            title,
            bars: bars.into(),
        })?
        .with_text(lines.join("\n")))
    }

    /// Gives one shop's sales by quarter.
    #[tool(read_only, ui_only)]
    fn by_quarter(
        /// The shop's name.
        shop: &str,
    ) -> Result<Chart, ToolError> {
        let (_, quarters) = SOLD
            .iter()
            .find(|(name, _)| *name == shop)
            .ok_or(ToolError::new("There is no such shop."))?;
        let bars = quarters.iter().zip(1..).map(|(&value, number)| Bar {
            label: format!("Q{number}"),
            value,
        });
        Ok(Chart {
            title: shop.into(),
            bars: bars.collect(),
        })
    }
}

#[tokio::main]
async fn main() -> ExitCode {
    Agent::builder("sales").add_skill(Sales).run().await
}
