//! The tools that change one ticket.

use std::collections::btree_map::Entry;
use std::sync::atomic::Ordering;

use skillbase::prelude::*;

use crate::desk::{Desk, Draft, Ticket};

#[tool_group(editing)]
impl Desk {
    /// Opens a ticket in the caller's name.
    #[tool]
    pub fn open_ticket(
        &self,
        #[param(flatten)] draft: Draft,
        #[inject] call: &CallContext,
    ) -> Result<Ticket, ToolError> {
        let id = self.last_id.fetch_add(1, Ordering::Relaxed) + 1;
        let ticket = Ticket {
            id,
            owner: call.caller().id().to_owned(),
            draft,
        };
        self.tickets.lock()?.insert(id, ticket.clone());
        Ok(ticket)
    }

    /// Deletes one of the caller's tickets for good.
    #[tool(approval, destructive)]
    fn delete_ticket(
        &self,
        /// The ticket's id.
        id: u64,
        #[inject] call: &CallContext,
    ) -> Result<String, ToolError> {
        match self.tickets.lock()?.entry(id) {
            Entry::Occupied(ticket) if ticket.get().owner == call.caller().id() => {
                Ok(format!("Deleted: {}", ticket.remove().draft.title))
            }
            _ => Err(ToolError::new(format!("You have no ticket {id}."))),
        }
    }
}
