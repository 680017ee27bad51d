//! Tool traits for another crate to implement.

use skillbase::prelude::*;

/// What has a label.
#[tool_trait]
pub trait Labelled {
    /// How to care for it.
    #[resource]
    const CARE: &'static str = "Keep dry.";

    /// Its label.
    #[tool(read_only)]
    fn label(&self) -> String;
}

/// What holds items.
#[tool_trait]
pub trait Shelf<Item: skillbase::serde::Serialize + Send>: Labelled {
    /// Its top item.
    #[tool]
    async fn top(&self) -> Option<Item>;

    /// Says what it is, and whether it is empty.
    #[tool]
    #[example("What is this?")]
    #[example("WHAT IS THIS?", loudly = true)]
    async fn describe(
        &self,
        /// Whether to use capitals.
        #[param(default)]
        loudly: bool,
    ) -> String {
        let state = if self.top().await.is_some() {
            "full"
        } else {
            "empty"
        };
        let words = format!("{} is {state}", self.label());
        if loudly { words.to_uppercase() } else { words }
    }
}
