//! The requests for a conversation's summary: to store one at the end of a call, or to fetch one at its start.

use http::StatusCode;
use serde_json::{Value, json};
use skillbase::Reply;
use skillbase::hosting::http::Refusal;

use super::document::SUMMARY;
use super::exchange::Exchange;

impl Exchange<'_> {
    pub(super) async fn summary(&self) -> Result<Value, Refusal> {
        let caller = self.proven_caller(SUMMARY).ok_or_else(|| {
            Refusal::new(
                StatusCode::FORBIDDEN,
                "The token is missing, expired or not for this call",
            )
        })?;
        let carried = self.session(caller);
        let session = carried.session();
        let failed = |error| Refusal::new(StatusCode::INTERNAL_SERVER_ERROR, error);
        if self.body.action == "fetch_conversation" {
            carried.take_changes();
            let stored = match &self.server.settings.on_fetch_conversation {
                Some(hook) => self
                    .run_hook("on_fetch_conversation", hook, session)
                    .await
                    .map_err(failed)?,
                None => Reply::new(),
            };
            return Ok(match stored.as_llm_output() {
                None | Some("") => json!({ "success": true }),
                Some(summary) => json!({ "conversation_summary": summary }),
            });
        }
        // The call is over, and this reply carries nothing.
        carried.end();
        carried.take_changes();
        if let Some(hook) = &self.server.settings.on_summary {
            self.run_hook("on_summary", hook, session)
                .await
                .map_err(failed)?;
        }
        Ok(json!({ "success": true }))
    }
}
