//! The requests that open a call: for its document, or for its functions' signatures.

use http::StatusCode;
use http::request::Parts;
use serde_json::{Map, Value};

use super::address;
use super::document::Links;
use super::mount::Server;
use crate::hosts::http::Refusal;
use crate::random::random_id;
use crate::{CallErrorKind, Caller, Catalog, DialectError, SavedSession};

impl Server {
    pub(super) async fn document(&self, request: &Parts, body: Value) -> Result<Value, Refusal> {
        // With no call named, the tokens must work for none.
        let unnamed =
            || random_id().map_err(|error| Refusal::new(StatusCode::INTERNAL_SERVER_ERROR, error));
        let call_id = call_id(request, &body).map_or_else(unnamed, Ok)?;
        let (links, catalog) = self.open(request, body, &call_id).await?;
        links.document(&catalog).map_err(unfit_tools)
    }

    /// This can be asked outside any call, and then its tokens are for any.
    pub(super) async fn signatures(&self, request: &Parts, body: Value) -> Result<Value, Refusal> {
        let call_id = call_id(request, &body).unwrap_or_default();
        let (links, catalog) = self.open(request, body, &call_id).await?;
        links.signatures(&catalog).map_err(unfit_tools)
    }

    async fn open<'a>(
        &'a self,
        request: &Parts,
        body: Value,
        call_id: &'a str,
    ) -> Result<(Links<'a>, Catalog), Refusal> {
        // A call with no ID of its own sends no later request that could be matched to this one.
        let conversation = if self::call_id(request, &body).is_some() {
            call_id
        } else {
            ""
        };
        let caller = match &self.settings.identify {
            Some(identify) => {
                let (sent, refuse) = (body.to_string(), |reason| {
                    Refusal::new(StatusCode::FORBIDDEN, reason)
                });
                identify
                    .caller(&self.agent, request, body, sent.as_bytes(), refuse)
                    .await?
            }
            None => self.plain_caller(request, &body),
        };
        let session =
            self.agent
                .carried_session(SavedSession::new(caller, Map::new()), None, conversation);
        let catalog = session
            .catalog()
            .await
            .map_err(|error| match error.kind() {
                CallErrorKind::Refused => Refusal::new(StatusCode::FORBIDDEN, error),
                _ => Refusal::new(StatusCode::SERVICE_UNAVAILABLE, error),
            })?;
        Ok((
            Links {
                server: self,
                base: self.addressing.base_of(request),
                call_id,
                caller: session.caller(),
            },
            catalog,
        ))
    }

    /// The number at the other end, in the agent's first language, with the query's parameters as claims.
    fn plain_caller(&self, request: &Parts, body: &Value) -> Caller {
        let end = if body["call"]["direction"] == "outbound" {
            "to"
        } else {
            "from"
        };
        let caller = Caller::new(body["call"][end].as_str().unwrap_or_default());
        let language = self
            .settings
            .ai
            .get("languages")
            .and_then(|all| all[0]["code"].as_str());
        let claims = address::query(request)
            .filter(|(name, _)| !["call_id", "__token", "token"].contains(&name.as_ref()));
        claims.fold(
            language.into_iter().fold(caller, Caller::with_language),
            |caller, (name, value)| caller.with_claim(name, value),
        )
    }
}

fn call_id(request: &Parts, body: &Value) -> Option<String> {
    let in_body = body["call_id"]
        .as_str()
        .or(body["call"]["call_id"].as_str())
        .map(str::to_owned);
    in_body
        .or_else(|| {
            address::query(request)
                .find(|(name, _)| name == "call_id")
                .map(|(_, id)| id.into_owned())
        })
        .filter(|id| !id.is_empty())
}

fn unfit_tools(error: DialectError) -> Refusal {
    tracing::error!(%error, "a call's tools do not fit SWAIG");
    Refusal::new(StatusCode::INTERNAL_SERVER_ERROR, error)
}
