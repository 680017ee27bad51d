//! Protocol 2026-07-28 has no conversation unless the client names one, so the server makes the name.
//!
//! A call that changes its skill data or its access level starts a conversation. Its result gives the model a handle,
//! which later calls take as an argument.

use std::sync::Arc;

use skillbase::hosting::text::echo;
use skillbase::hosting::{Conversation, StatelessCaller};
use skillbase::{Access, CallError, CallErrorKind, Session, ToolInfo};

use super::handle_parameter::{self, NAME};

/// Takes the handle out of the arguments of a call to `name`.
pub(super) async fn take_handle(
    session: &Session,
    name: &str,
    arguments: &mut Arc<str>,
) -> Result<Option<String>, CallError> {
    if !arguments.contains(NAME) {
        return Ok(None);
    }
    let tool = Box::pin(session.tool(name)).await?;
    // A tool that takes any key may mean something else by this one.
    let is_its_own =
        |tool: &ToolInfo| !takes_handle(tool, session.own_access()) && tool.takes_any_key();
    if tool.as_ref().is_some_and(is_its_own) {
        return Ok(None);
    }
    Ok(handle_parameter::take_from(arguments, tool.as_ref()))
}

/// Whether a caller of `access` is asked for the handle.
pub(super) fn takes_handle(tool: &ToolInfo, access: Access) -> bool {
    tool.uses_session() || tool.access() > access
}

/// The conversation that `handle` names, or else a new one.
pub(super) async fn open(
    caller: &StatelessCaller,
    handle: Option<&str>,
) -> Result<Conversation, CallError> {
    match handle {
        Some(handle) => Box::pin(caller.find_conversation(handle))
            .await?
            .ok_or_else(|| unknown(handle)),
        None => caller.new_conversation(),
    }
}

/// What the model is to be told after a call to `tool`. `is_known` says whether it has the handle already.
pub(super) async fn notes(conversation: &Conversation, tool: &str, is_known: bool) -> Vec<String> {
    let mut notes = Vec::new();
    match conversation.handle().await {
        Ok(Some(handle)) if !is_known => notes.push(format!(
            "[{NAME}: {handle} - Pass this handle on to each later call in this chat whose tool asks for it. \
             It expires after an hour without use.]"
        )),
        Ok(_) => {}
        Err(_) => notes.push("[The new access level could not be saved, so the next call will not have it.]".into()),
    }
    if let Some(was) = conversation.raised_from() {
        notes.extend(Box::pin(unlocked_instructions(conversation.session(), tool, was)).await);
    }
    notes
}

async fn unlocked_instructions(session: &Session, tool: &str, was: Access) -> Option<String> {
    let catalog = session.catalog().await.ok()?;
    let level = catalog.access();
    if catalog.at(was).reachable_access() < level {
        tracing::warn!(
            "`{tool}` raised the access level, but MCP clients are not shown the tools that this unlocks; \
             add `grants = \"{level}\"` to the `#[tool]` that calls `set_access`"
        );
    }
    catalog.instructions_above(was)
}

/// What to do if the call to `name` was for a tool above the conversation's level, which another tool can unlock.
pub(super) async fn directions(
    conversation: &Conversation,
    name: &str,
    arguments: &str,
) -> Option<CallError> {
    let (tool, session) = (
        conversation.locked_tool(name, arguments).await?,
        conversation.session(),
    );
    let (catalog, called) = (
        session.catalog().await.ok()?,
        session.tool(name).await.ok()?,
    );
    let unlocking = catalog
        .granting_above(catalog.access())
        .map(|tool| format!("`{}`", tool.name()));
    let why = format!(
        "it needs the access level `{}`. Call {} first, and then pass the handle from its result as `{}`",
        tool.access(),
        unlocking.collect::<Vec<_>>().join(" or "),
        handle_parameter::name_for(called.as_ref()),
    );
    Some(CallError::not_run(tool.name(), &why))
}

/// Whether a call that is above its token's level has the level `needed` in its conversation, or can get it from a tool.
pub(super) async fn can_reach(
    caller: &StatelessCaller,
    name: &str,
    mut arguments: Arc<str>,
    needed: Access,
) -> bool {
    let reachable = async {
        let handle = take_handle(&caller.session(), name, &mut arguments).await?;
        let conversation = open(caller, handle.as_deref()).await?;
        Ok::<_, CallError>(conversation.session().catalog().await?.reachable_access())
    };
    // The call itself reports a failure, such as a handle that has expired.
    reachable.await.ok().is_none_or(|level| level >= needed)
}

fn unknown(handle: &str) -> CallError {
    let message = format!(
        "The tool was not run: this caller has no conversation with the handle `{}`. If it is copied correctly, it has \
         expired. Then leave it out to start afresh, and repeat any earlier step that the task needs.",
        echo(handle)
    );
    CallError::new(CallErrorKind::InvalidArguments, message)
}
