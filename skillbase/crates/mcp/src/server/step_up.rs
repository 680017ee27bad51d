//! Tells an OAuth client which scope a request needs. That takes an HTTP status, so it comes before rmcp has the request.

use std::sync::Arc;

use http::{HeaderValue, StatusCode};
use skillbase::hosting::http::Refusal;
use skillbase::hosting::{StatelessCaller, Target};
use skillbase::{Access, CallOptions, Session};

use super::conversation::can_reach;

/// Where a client looks for how to sign in. The path of the server's own URL may follow it.
pub(super) const METADATA_PATH: &str = "/.well-known/oauth-protected-resource";

/// The access levels that a caller could get with another token.
#[derive(Clone)]
pub(crate) struct StepUp {
    /// The challenge that asks for each level's scope, lowest first.
    pub(crate) challenges: Vec<(Access, HeaderValue)>,
    pub(crate) lists_locked_tools: bool,
}

/// In the extensions of a request, the level whose tools are listed although its token is below that.
#[derive(Clone, Copy)]
pub(super) struct ListedAccess(pub(super) Access);

impl StepUp {
    /// The level whose tools the caller is shown, if that is above their own.
    pub(super) fn listed_access(&self) -> Option<Access> {
        let highest = self.challenges.last().filter(|_| self.lists_locked_tools);
        highest.map(|(access, _)| *access)
    }

    /// Any other failure is left for the pipeline, which checks access for every host.
    pub(super) async fn check(
        &self,
        session: &Session,
        target: &Target<'static>,
    ) -> Result<(), Refusal> {
        match self.level_lacking(session, target).await {
            Some(needed) => self.ask_for(needed),
            None => Ok(()),
        }
    }

    /// As `check`, from 2026-07-28 on. A call needs no other token if its conversation has the level, or can get it.
    pub(super) async fn check_stateless(
        &self,
        caller: &StatelessCaller,
        target: &Target<'static>,
        arguments: Option<&Arc<str>>,
    ) -> Result<(), Refusal> {
        let Some(needed) = self.level_lacking(&caller.session(), target).await else {
            return Ok(());
        };
        let arguments = arguments.cloned().unwrap_or_default();
        match target {
            Target::Tool(name) if can_reach(caller, name, arguments, needed).await => Ok(()),
            _ => self.ask_for(needed),
        }
    }

    async fn level_lacking(&self, session: &Session, target: &Target<'static>) -> Option<Access> {
        self.challenges
            .last()
            .filter(|(highest, _)| session.access() < *highest)?;
        let needed = session
            .resolve(target, "{}", &CallOptions::new())
            .await
            .ok()?
            .access();
        (needed > session.access()).then_some(needed)
    }

    fn ask_for(&self, needed: Access) -> Result<(), Refusal> {
        let Some((_, challenge)) = self.challenges.iter().find(|(access, _)| *access >= needed)
        else {
            return Ok(());
        };
        tracing::info!(%needed, "a request was refused, and its client was told which scope to ask for");
        let message = format!("This needs a token with the scope of `{needed}`");
        Err(Refusal {
            challenge: Some(challenge.clone()),
            ..Refusal::new(StatusCode::FORBIDDEN, message)
        })
    }
}
