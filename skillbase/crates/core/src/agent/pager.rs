//! The tool with which a model reads the later pages of a large result.

use crate::call::read_page;
use crate::catalog::META_SKILL;
use crate::session::Access;
use crate::skill::Definition;
use crate::tool::{CallContext, PAGE_TOOL, Reply, Tool, ToolError};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Read {
    /// As the note on the result gave it.
    handle: String,
    /// The page. The result itself was page 1.
    #[schemars(range(min = 2))]
    page: usize,
}

/// Anyone may call it: each page is checked against the caller and their access level.
pub(super) fn skill() -> Definition {
    let tool = Tool::new(
        PAGE_TOOL,
        "Reads a later page of a result that was cut. It runs no tool again.",
        read,
    );
    Definition::new(META_SKILL, "Reads large results.")
        .access(Access::Guest)
        .tool(tool.read_only())
}

async fn read(Read { handle, page }: Read, call: CallContext) -> Result<Reply, ToolError> {
    let session = &call.0.session;
    read_page(
        session.agent.store(),
        session.agent().name(),
        (
            &session.caller(),
            call.0.options.get().conversation.as_deref(),
        ),
        &handle,
        page,
    )
    .await
}
