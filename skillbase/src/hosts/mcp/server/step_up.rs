//! Tells an OAuth client which scope a request needs. That takes an HTTP status, so it comes before rmcp has the request.

use http::{HeaderValue, StatusCode};

use crate::hosts::http::Refusal;
use crate::session::Target;
use crate::{Access, Session};

/// Where a client looks for how to sign in. The path of the server's own URL may follow it.
pub(crate) const METADATA_PATH: &str = "/.well-known/oauth-protected-resource";

/// The challenge that asks for each access level's scope, lowest first.
pub(crate) struct StepUp(pub(crate) Vec<(Access, HeaderValue)>);

impl StepUp {
    /// Any other failure is left for the pipeline, which checks access for every host.
    pub(super) async fn check(&self, session: &Session, target: &Target) -> Result<(), Refusal> {
        let can_rise = self
            .0
            .last()
            .is_some_and(|(highest, _)| session.caller().access() < *highest);
        if can_rise
            && let Ok((needed, held)) = session.access_for(target).await
            && needed > held
            && let Some((_, challenge)) = self.0.iter().find(|(access, _)| *access >= needed)
        {
            let refusal = Refusal::new(
                StatusCode::FORBIDDEN,
                format!("This needs a token with the scope of `{needed}`"),
            );
            return Err(Refusal {
                challenge: Some(challenge.clone()),
                ..refusal
            });
        }
        Ok(())
    }
}
