use serde_json::Value;
use skillbase::prelude::*;

use crate::*;

#[derive(serde::Serialize, schemars::JsonSchema)]
pub struct Report {
    rows: Vec<u32>,
    title: String,
}

pub struct Archive(pub Events);

/// Keeps records.
#[skill(name = "archive", undocumented_params)]
impl Archive {
    /// Lists rows.
    #[tool]
    fn rows(&self, count: u32) -> Report {
        self.0.add("listed");
        Report {
            rows: (0..count).collect(),
            title: "All".into(),
        }
    }

    /// Counts the rows through the other tool.
    #[tool]
    async fn total(#[inject] call: &CallContext) -> Result<usize, ToolError> {
        let report = call
            .call_tool("rows", json!({ "count": 5000 }))
            .await?
            .parse::<Value>()?;
        Ok(report["rows"].as_array().map_or(0, Vec::len))
    }
}

/// Gives lines.
#[skill(name = "log")]
#[tool(max_result_bytes = 1000)]
pub fn lines() -> String {
    "A line of the log.\n".repeat(100)
}
