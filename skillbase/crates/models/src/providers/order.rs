//! Which calls of a reply run together.

use skillbase::Session;
use skillbase::hosting::bare_tool_name;

use super::wire::ToolCall;

/// The most read-only calls that run together, so that one reply does not make the agent busy.
const MAX_TOGETHER: usize = 16;

/// The number of the batch that each call runs in. A call that may change something has one to itself.
pub(super) async fn batches(session: &Session, calls: &[ToolCall]) -> Vec<usize> {
    let (mut numbers, mut batch, mut room) = (Vec::new(), 0, 0);
    for call in calls {
        let tool = session.tool(bare_tool_name(&call.name)).await;
        let is_read_only = matches!(tool, Ok(Some(tool)) if tool.is_read_only());
        if is_read_only && room > 0 {
            room -= 1;
        } else {
            batch += 1;
            room = if is_read_only { MAX_TOGETHER - 1 } else { 0 };
        }
        numbers.push(batch);
    }
    numbers
}
