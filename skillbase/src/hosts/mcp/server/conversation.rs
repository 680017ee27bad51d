//! Protocol 2026-07-28 has no conversation unless the client names one, so the server makes the name.
//!
//! A call that changes its skill data or its access level starts a conversation. Its result gives the model a handle,
//! which later calls take as an argument.

use std::sync::Arc;

use super::handle_parameter::{self, NAME};
use super::shared::Server;
use crate::text::echo;
use crate::{Access, CallError, CallErrorKind, CallOptions, Session, ToolInfo};

pub(super) struct Conversation {
    /// What the call runs in.
    pub(super) session: Session,
    /// What the handle names. It is `session` too, unless skill data is kept for each caller.
    named: Session,
    /// The handle that the request came with.
    pub(super) given: Option<String>,
    level_at_start: Access,
}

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
    may_use_session(tool) || tool.access() > access
}

pub(super) fn may_use_session(tool: &ToolInfo) -> bool {
    tool.takes_context() || tool.takes::<Session>()
}

impl Conversation {
    /// The conversation that `handle` names, or else a new one. `of_caller` is the caller's own session.
    pub(super) async fn open(
        server: &Server,
        of_caller: &Session,
        handle: Option<String>,
    ) -> Result<Self, CallError> {
        let named = match &handle {
            Some(handle) => Box::pin(of_caller.find_conversation(handle))
                .await?
                .ok_or_else(|| unknown(handle))?,
            None => of_caller.new_conversation()?,
        };
        let level_at_start = named.access();
        let session = if server.keeps_data_of(of_caller) {
            of_caller.at_own_level(level_at_start)
        } else {
            named.clone()
        };
        Ok(Self {
            session,
            named,
            given: handle,
            level_at_start,
        })
    }

    /// Its handle, if it has started. Call this after the call.
    pub(super) async fn handle(&self) -> Result<Option<&str>, CallError> {
        // Another call may have changed the conversation's level meanwhile, which only a change by this one may undo.
        let level = self.session.access();
        if level != self.level_at_start && level != self.named.access() {
            Box::pin(self.named.save_access(level)).await?;
        }
        Ok(self.named.conversation_handle())
    }

    /// What the model is to be told after a call to `tool`. `is_known` says whether it has the handle already.
    pub(super) async fn notes(&self, tool: &str, is_known: bool) -> Vec<String> {
        let mut notes = Vec::new();
        match self.handle().await {
            Ok(Some(handle)) if !is_known => notes.push(format!(
                "[{NAME}: {handle} - Pass this handle on to each later call in this chat whose tool asks for it. \
                 It expires after an hour without use.]"
            )),
            Ok(_) => {}
            Err(_) => notes.push("[The new access level could not be saved, so the next call will not have it.]".into()),
        }
        if self.named.access() > self.level_at_start {
            notes.extend(Box::pin(self.unlocked_instructions(tool)).await);
        }
        notes
    }

    async fn unlocked_instructions(&self, tool: &str) -> Option<String> {
        let catalog = self.session.catalog().await.ok()?;
        let level = catalog.access();
        if catalog.at(self.level_at_start).reachable_access() < level {
            tracing::warn!(
                "`{tool}` raised the access level, but MCP clients are not shown the tools that this unlocks; \
                 add `grants = \"{level}\"` to the `#[tool]` that calls `set_access`"
            );
        }
        catalog.instructions_above(self.level_at_start)
    }

    /// What to do if the call to `name` was for a tool above the conversation's level, which another tool can unlock.
    pub(super) async fn directions(&self, name: &str, arguments: &str) -> Option<CallError> {
        let catalog = self.session.catalog().await.ok()?;
        let unlocked = self.session.at_own_level(catalog.reachable_access());
        let tool = unlocked
            .resolve(
                &crate::session::Target::Tool(name.into()),
                arguments,
                &CallOptions::new(),
            )
            .await
            .ok()?;
        if tool.access() <= catalog.access() || tool.access() > unlocked.access() {
            return None;
        }
        let called = self.session.tool(name).await.ok()?;
        let unlocking = catalog
            .granting_above(catalog.access())
            .map(|tool| format!("`{}`", tool.name()));
        let message = format!(
            "`{}` was not run: it needs the access level `{}`. Call {} first, and then pass the handle from its result as `{}`.",
            tool.name(),
            tool.access(),
            unlocking.collect::<Vec<_>>().join(" or "),
            handle_parameter::name_for(called.as_ref()),
        );
        Some(CallError::new(CallErrorKind::Refused, message))
    }
}

/// Whether a call that is above its token's level has the level `needed` in its conversation, or can get it from a tool.
pub(super) async fn can_reach(
    server: &Server,
    of_caller: &Session,
    name: &str,
    mut arguments: Arc<str>,
    needed: Access,
) -> bool {
    let reachable = async {
        let handle = take_handle(&of_caller.afresh(), name, &mut arguments).await?;
        let conversation = Conversation::open(server, of_caller, handle).await?;
        Ok::<_, CallError>(conversation.session.catalog().await?.reachable_access())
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
