//! The skill, and its tools that only read.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::AtomicU64;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use skillbase::prelude::*;

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Priority {
    /// It can wait.
    #[default]
    Normal,
    /// Someone cannot work.
    Urgent,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Draft {
    /// What is wrong, in a line.
    #[schemars(length(min = 1, max = 120))]
    pub title: String,
    /// How soon it must be seen to.
    #[serde(default)]
    pub priority: Priority,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Ticket {
    pub id: u64,
    pub owner: String,
    #[serde(flatten)]
    pub draft: Draft,
}

#[derive(Default)]
pub struct Desk {
    pub tickets: Mutex<BTreeMap<u64, Ticket>>,
    pub last_id: AtomicU64,
}

/// Keeps a team's tickets.
///
/// Search before you open a ticket, so that nothing is filed twice.
#[skill(name = "tickets", groups = [editing, bulk])]
impl Desk {
    /// Finds tickets, newest first.
    #[tool(read_only)]
    fn search_tickets(
        &self,
        /// Text that the title has.
        #[param(default = "")]
        text: &str,
        /// The most to give.
        #[param(default = 20, min = 1, max = 100)]
        limit: usize,
    ) -> Result<Vec<Ticket>, ToolError> {
        let (tickets, text) = (self.tickets.lock()?, text.to_lowercase());
        let found = tickets
            .values()
            .rev()
            .filter(|ticket| ticket.draft.title.to_lowercase().contains(&text));
        Ok(found.take(limit).cloned().collect())
    }
}
