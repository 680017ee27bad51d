//! The tools that work on many tickets.

use skillbase::Progress;
use skillbase::prelude::*;

use crate::desk::{Desk, Draft};

#[tool_group(bulk)]
impl Desk {
    /// Opens many tickets at once.
    #[tool(timeout = "5m")]
    fn import_tickets(
        &self,
        /// The tickets to open. If one is faulty, none is opened.
        #[param(min_len = 1, max_len = 10_000)]
        drafts: &[Draft],
        #[inject] call: &CallContext,
    ) -> Result<String, ToolError> {
        for (done, draft) in (1..).zip(drafts) {
            self.open_ticket(draft.clone(), call)?;
            call.report(Progress::new(done).of(drafts.len()).message(&draft.title));
        }
        Ok(format!("Opened {} tickets.", drafts.len()))
    }
}
