//! The requests that open a call: for its document, or for its functions' signatures.

use std::borrow::Cow;

use http::StatusCode;
use http::request::Parts;
use serde_json::{Map, Value, json};
use skillbase::hosting::http::{Refusal, text_of};
use skillbase::hosting::text::FAILED_INTERNALLY;
use skillbase::hosting::{CarriedSession, Cause, random_id};
use skillbase::{CallErrorKind, CallOptions, Caller, Catalog, DialectError, SavedSession};

use super::address;
use super::call_settings::CallSettings;
use super::callers_words::keep_as_text;
use super::document::Links;
use super::incoming::IncomingCall;
use super::mount::Server;
use super::review::Review;

impl Server {
    pub(super) async fn document(&self, request: &Parts, body: Value) -> Result<Value, Refusal> {
        // With no call named, the tokens must work for none.
        let unnamed =
            || random_id().map_err(|error| Refusal::new(StatusCode::INTERNAL_SERVER_ERROR, error));
        let call_id = call_id(request, &body).map_or_else(unnamed, Ok)?;
        let mut caller = self.caller(request, &body).await?;
        let own = self.settings_of_call(request, &body, &caller).await?;
        if let Some(language) = own.as_ref().and_then(CallSettings::first_language)
            && (self.settings.identify.is_none() || caller.language().is_none())
        {
            caller = caller.with_language(language);
        }
        let (links, catalog) = self.open(request, &body, caller, &call_id).await?;
        let chosen = match own {
            Some(own) => Cow::Owned(self.checked(own, &catalog)?),
            None => Cow::Borrowed(&self.settings.document),
        };
        let mut document = links.document(&catalog, &chosen).map_err(unfit_tools)?;
        // Only these hooks can put words of the request into the document.
        if self.settings.per_call.is_some() || self.agent.plans_sessions() {
            let heard = || {
                let query = address::query(request).flat_map(|(name, value)| [name, value]);
                let headers = request
                    .headers
                    .values()
                    .map(|value| String::from_utf8_lossy(value.as_bytes()));
                json!([body, links.caller, Vec::from_iter(query.chain(headers))])
            };
            let usual = || {
                links
                    .document(&self.agent.catalog(), &self.settings.document)
                    .unwrap_or_default()
            };
            keep_as_text(&mut document, heard, usual);
        }
        Ok(document)
    }

    /// This can be asked outside any call, and then its tokens are for any.
    pub(super) async fn signatures(&self, request: &Parts, body: Value) -> Result<Value, Refusal> {
        let call_id = call_id(request, &body).unwrap_or_default();
        let caller = self.caller(request, &body).await?;
        let (links, catalog) = self.open(request, &body, caller, &call_id).await?;
        links.signatures(&catalog).map_err(unfit_tools)
    }

    async fn open<'a>(
        &'a self,
        request: &Parts,
        body: &Value,
        caller: Caller,
        call_id: &'a str,
    ) -> Result<(Links<'a>, Catalog), Refusal> {
        // A call with no ID of its own sends no later request that could be matched to this one.
        let conversation = if self::call_id(request, body).is_some() {
            call_id
        } else {
            ""
        };
        let carried = CarriedSession::open(
            &self.agent,
            SavedSession::new(caller, Map::new()),
            None,
            conversation,
        );
        let session = carried.session();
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

    async fn caller(&self, request: &Parts, body: &Value) -> Result<Caller, Refusal> {
        let Some(identify) = &self.settings.identify else {
            return Ok(self.plain_caller(request, body));
        };
        let sent = body.to_string();
        let caller = identify
            .caller(&self.agent, request, body.clone(), sent.as_bytes())
            .await;
        caller.map_err(|error| Refusal::of_hook(error, forbidden))
    }

    /// What the application's `per_call` chooses, if it has one.
    async fn settings_of_call(
        &self,
        request: &Parts,
        body: &Value,
        caller: &Caller,
    ) -> Result<Option<CallSettings>, Refusal> {
        let Some(choose) = self.settings.per_call.clone() else {
            return Ok(None);
        };
        let call = IncomingCall {
            agent: self.agent.clone(),
            caller: caller.clone(),
            head: request.clone(),
            body: body.clone(),
            public_url: self.addressing.base_of(request),
        };
        let sent = || text_of(request, body.to_string().as_bytes());
        match self
            .agent
            .run_hook("per_call", CallOptions::new(), move || choose(call), sent)
            .await
        {
            Ok(chosen) => Ok(Some(chosen)),
            Err(error) if error.cause() == Cause::Internal => {
                let message = format!("`per_call` {FAILED_INTERNALLY}");
                Err(Refusal::new(StatusCode::INTERNAL_SERVER_ERROR, message))
            }
            Err(error) => Err(Refusal::of_hook(error, forbidden)),
        }
    }

    /// The agent's settings with a call's own, which could not be checked when the server started.
    fn checked(&self, own: CallSettings, catalog: &Catalog) -> Result<CallSettings, Refusal> {
        let chosen = self.settings.document.clone().with(own);
        let review = Review::of_settings(&chosen, catalog);
        let warnings = review.cautions.iter();
        for warning in warnings.filter(|warning| !self.warnings.contains(warning)) {
            tracing::warn!("in the settings of a call, {warning}");
        }
        if review.errors.is_empty() {
            return Ok(chosen);
        }
        let message = format!(
            "The settings of this call are wrong: {}",
            review.errors.join("; ")
        );
        tracing::error!("{message}");
        Err(Refusal::new(StatusCode::INTERNAL_SERVER_ERROR, message))
    }

    /// The number at the other end, in the agent's first language, with the query's parameters as claims.
    fn plain_caller(&self, request: &Parts, body: &Value) -> Caller {
        let end = if body["call"]["direction"] == "outbound" {
            "to"
        } else {
            "from"
        };
        let caller = Caller::new(body["call"][end].as_str().unwrap_or_default());
        let language = self.settings.document.first_language();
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

fn forbidden(reason: String) -> Refusal {
    Refusal::new(StatusCode::FORBIDDEN, reason)
}

fn unfit_tools(error: DialectError) -> Refusal {
    tracing::error!(%error, "a call's tools do not fit SWAIG");
    Refusal::new(StatusCode::INTERNAL_SERVER_ERROR, error)
}
