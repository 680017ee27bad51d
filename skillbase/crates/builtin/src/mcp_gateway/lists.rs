//! Reads a server's lists, page by page.

use std::collections::HashSet;

use rmcp::RoleClient;
use rmcp::service::{Peer, ServiceError};
use serde_json::{Value, json};

const MAX_PAGES: usize = 1000;
/// A list has ended after so many pages in a row with nothing new, though they go on giving cursors.
const MAX_IDLE_PAGES: usize = 5;

/// The entries under `key` in the results of `method`, each once. They stay JSON, so that a faulty one spoils no other.
///
/// A list should end with no cursor. Servers also end theirs with an empty one, or with one that they have given before.
pub(super) async fn all(
    peer: &Peer<RoleClient>,
    method: &str,
    key: &str,
) -> Result<Vec<Value>, ServiceError> {
    let (mut entries, mut seen) = (Vec::new(), HashSet::new());
    let (mut cursors, mut idle_pages) = (Vec::<String>::new(), 0);
    for _ in 0..MAX_PAGES {
        let request = json!({ "method": method, "params": { "cursor": cursors.last() } });
        let request =
            serde_json::from_value(request).map_err(|_| ServiceError::UnexpectedResponse)?;
        let page = match peer.send_request(request).await {
            Err(ServiceError::McpError(_)) if cursors.last().is_some_and(String::is_empty) => {
                return Ok(entries);
            }
            page => json!(page?),
        };
        let before = entries.len();
        let listed = page[key].as_array().into_iter().flatten();
        let identity =
            |entry: &Value| ["name", "uri", "uriTemplate"].map(|key| entry[key].to_string());
        entries.extend(
            listed
                .filter(|entry| entry["name"].is_string() && seen.insert(identity(entry)))
                .cloned(),
        );
        idle_pages = if entries.len() == before {
            idle_pages + 1
        } else {
            0
        };
        let number = page["nextCursor"].as_number().map(ToString::to_string);
        match page["nextCursor"].as_str().or(number.as_deref()) {
            Some(next)
                if idle_pages < MAX_IDLE_PAGES
                    && (idle_pages == 0 || !cursors.iter().any(|known| known == next)) =>
            {
                cursors.push(next.to_owned())
            }
            _ => return Ok(entries),
        }
    }
    Err(ServiceError::ListPaginationExceeded {
        max_pages: MAX_PAGES,
    })
}
