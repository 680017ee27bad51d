//! What an application says of its voice agent.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Map, Value, json};

use super::Event;
use crate::hosts::http::Identify;
use crate::sync::BoxFuture;
use crate::{AgentBuilder, Caller, IntoReply, Reply, Secret, ToolError};

pub(super) type Hook =
    Arc<dyn Fn(Event) -> BoxFuture<'static, Result<Reply, ToolError>> + Send + Sync>;

/// The voice agent's document, hooks and security. Give it to [`AgentBuilder::swaig`].
///
/// Needs the feature `swaig`.
///
/// ```
/// use skillbase::Agent;
/// use skillbase::swaig::{Event, Language, Swaig};
///
/// let voice = Swaig::new()
///     .language(Language::new("English", "en-US", "rime.spore"))
///     .param("end_of_speech_timeout", 700)
///     .post_prompt("Sum up the call in one sentence.")
///     .on_summary(|event: Event| async move { println!("{}: {:?}", event.call_id(), event.summary()) });
/// let builder = Agent::builder("reception").swaig(voice);
/// ```
#[derive(Default)]
#[must_use]
pub struct Swaig {
    /// Laid over the `ai` verb.
    pub(super) ai: Map<String, Value>,
    pub(super) verbs: [Vec<Value>; 3],
    pub(super) on_start: Option<Hook>,
    pub(super) on_hangup: Option<Hook>,
    pub(super) on_summary: Option<Hook>,
    pub(super) on_fetch_conversation: Option<Hook>,
    pub(super) identify: Option<Identify<Value>>,
    pub(super) login: Option<(String, Secret)>,
    pub(super) signing_key: Option<Secret>,
    pub(super) token_secret: Option<Secret>,
    pub(super) token_lifetime: Option<Duration>,
    pub(super) public_url: Option<String>,
    pub(super) trusts_proxy: bool,
    pub(crate) approves_by_voice: bool,
}

/// Adds `more` to `base`: objects key by key, lists end to end, and anything else in its place.
pub(super) fn overlay(base: &mut Value, more: Value) {
    match (base, more) {
        (Value::Object(base), Value::Object(more)) => more
            .into_iter()
            .for_each(|(key, value)| overlay(base.entry(key).or_insert(Value::Null), value)),
        (Value::Array(base), Value::Array(more)) => base.extend(more),
        (base, more) => *base = more,
    }
}

fn hook<Done: Future<Output: IntoReply> + Send + 'static>(
    hook: impl Fn(Event) -> Done + Send + Sync + 'static,
) -> Option<Hook> {
    Some(Arc::new(move |event| {
        let done = hook(event);
        Box::pin(async move { done.await.into_reply() })
    }))
}

impl Swaig {
    pub(super) fn expects_summary(&self) -> bool {
        self.on_summary.is_some()
            || self.on_fetch_conversation.is_some()
            || self.ai.contains_key("post_prompt")
    }

    /// The defaults, with credentials and keys from the environment.
    pub fn new() -> Self {
        Self::default()
    }

    /// Lays a value over a key of the `ai` verb, for whatever has no method here: `ai("prompt", json!({ "temperature": 0.3 }))`.
    pub fn ai(mut self, key: &str, value: Value) -> Self {
        overlay(self.ai.entry(key).or_insert(Value::Null), value);
        self
    }

    /// Asks the model for a summary when the call ends.
    pub fn post_prompt(self, text: &str) -> Self {
        self.ai("post_prompt", json!({ "text": text }))
    }

    /// Adds a language that the agent speaks.
    pub fn language(self, language: Language) -> Self {
        self.ai("languages", json!([language.0]))
    }

    /// Has a word spoken as another spelling.
    pub fn pronounce(self, word: &str, as_if: &str, ignore_case: bool) -> Self {
        self.ai(
            "pronounce",
            json!([{ "replace": word, "with": as_if, "ignore_case": ignore_case }]),
        )
    }

    /// Has what was heard corrected to `hint` where it matches `pattern`.
    pub fn pattern_hint(self, hint: &str, pattern: &str, ignore_case: bool) -> Self {
        self.ai(
            "hints",
            json!([{ "hint": hint, "pattern": pattern, "replace": hint, "ignore_case": ignore_case }]),
        )
    }

    /// Sets one of SignalWire's AI parameters.
    pub fn param(self, name: &str, value: impl Into<Value>) -> Self {
        self.ai("params", json!({ name: value.into() }))
    }

    /// Sets a value that every call starts with.
    pub fn global_data(self, key: &str, value: impl Into<Value>) -> Self {
        self.ai("global_data", json!({ key: value.into() }))
    }

    /// Switches on functions of SignalWire's own, such as `check_time`.
    pub fn native_functions(self, names: &[&str]) -> Self {
        self.ai("SWAIG", json!({ "native_functions": names }))
    }

    /// Borrows functions from another SWAIG server.
    pub fn include(self, url: &str, functions: &[&str]) -> Self {
        self.ai(
            "SWAIG",
            json!({ "includes": [{ "url": url, "functions": functions }] }),
        )
    }

    /// Adds a SWML verb before the call is answered.
    pub fn verb_before_answer(mut self, verb: Value) -> Self {
        self.verbs[0].push(verb);
        self
    }

    /// Adds a SWML verb between the answer and the agent, such as `record_call`.
    pub fn verb_before_ai(mut self, verb: Value) -> Self {
        self.verbs[1].push(verb);
        self
    }

    /// Adds a SWML verb for when the agent has finished.
    pub fn verb_after_ai(mut self, verb: Value) -> Self {
        self.verbs[2].push(verb);
        self
    }

    /// Runs when the agent joins a call. What it returns is the reply to SignalWire's `startup_hook`.
    pub fn on_start<Done: Future<Output: IntoReply> + Send + 'static>(
        self,
        run: impl Fn(Event) -> Done + Send + Sync + 'static,
    ) -> Self {
        Self {
            on_start: hook(run),
            ..self
        }
    }

    /// Runs when the call ends. The request has the transcript under `call_log`.
    pub fn on_hangup<Done: Future<Output: IntoReply> + Send + 'static>(
        self,
        run: impl Fn(Event) -> Done + Send + Sync + 'static,
    ) -> Self {
        Self {
            on_hangup: hook(run),
            ..self
        }
    }

    /// Runs when the summary that [`post_prompt`](Self::post_prompt) asked for arrives.
    pub fn on_summary<Done: Future<Output: IntoReply> + Send + 'static>(
        self,
        run: impl Fn(Event) -> Done + Send + Sync + 'static,
    ) -> Self {
        Self {
            on_summary: hook(run),
            ..self
        }
    }

    /// Runs when SignalWire asks for the summary of an earlier conversation, to go on from it. It asks at the start of a
    /// call that has the parameters `save_conversation` and `conversation_id`. Return the summary, or empty text if there is none.
    pub fn on_fetch_conversation<Done: Future<Output: IntoReply> + Send + 'static>(
        self,
        run: impl Fn(Event) -> Done + Send + Sync + 'static,
    ) -> Self {
        Self {
            on_fetch_conversation: hook(run),
            ..self
        }
    }

    /// Turns the authenticated request for a call's document into its caller. An error refuses the call.
    ///
    /// Without it, the caller's id is the number at the other end, and each query parameter is a claim. The caller then
    /// travels in the call's tokens, signed but readable by SignalWire. The request's extensions hold the
    /// [`Agent`](crate::Agent), for its services.
    pub fn identify<Found>(
        self,
        identify: impl Fn(http::Request<Value>) -> Found + Send + Sync + 'static,
    ) -> Self
    where
        Found: Future<Output = Result<Caller, ToolError>> + Send + 'static,
    {
        Self {
            identify: Some(Identify::new(identify)),
            ..self
        }
    }

    /// Lets the voice agent ask the caller for an approval. It is the model that reports their answer, and a model can
    /// be mistaken or misled, so this is off unless it is set.
    pub fn approve_by_voice(self) -> Self {
        Self {
            approves_by_voice: true,
            ..self
        }
    }

    /// The Basic credentials, in place of `SWML_BASIC_AUTH_USER` and `SWML_BASIC_AUTH_PASSWORD`.
    pub fn basic_auth(self, user: impl Into<String>, password: impl Into<Secret>) -> Self {
        Self {
            login: Some((user.into(), password.into())),
            ..self
        }
    }

    /// The key that SignalWire signs each POST with, in place of `SIGNALWIRE_SIGNING_KEY`.
    pub fn signing_key(self, key: impl Into<Secret>) -> Self {
        Self {
            signing_key: Some(key.into()),
            ..self
        }
    }

    /// The secret of the per-call tokens, in place of `SIGNALWIRE_SWAIG_SECRET`. Replicas must share it.
    pub fn token_secret(self, secret: impl Into<Secret>) -> Self {
        Self {
            token_secret: Some(secret.into()),
            ..self
        }
    }

    /// How long a call's tokens work, which bounds the length of a call. It is an hour unless set.
    pub fn token_lifetime(self, lifetime: Duration) -> Self {
        Self {
            token_lifetime: Some(lifetime),
            ..self
        }
    }

    /// The URL at which SignalWire reaches this server's root, in place of `SWML_PROXY_URL_BASE`.
    pub fn public_url(self, url: impl Into<String>) -> Self {
        Self {
            public_url: Some(url.into()),
            ..self
        }
    }

    /// Believes `Forwarded` and `X-Forwarded-*` headers, as `SWML_TRUST_PROXY_HEADERS=true` does.
    pub fn trust_proxy_headers(self) -> Self {
        Self {
            trusts_proxy: true,
            ..self
        }
    }
}

impl fmt::Debug for Swaig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Swaig").finish_non_exhaustive()
    }
}

impl AgentBuilder {
    /// The settings of the SignalWire host.
    ///
    /// Needs the feature `swaig`.
    pub fn swaig(self, settings: Swaig) -> Self {
        self.provide(Arc::new(settings))
    }
}

/// A language that a voice agent speaks.
///
/// Needs the feature `swaig`.
#[derive(Clone, Debug)]
#[must_use]
pub struct Language(Value);

impl Language {
    /// A language with a name, a tag such as `en-US`, and one of SignalWire's voices.
    pub fn new(name: &str, code: &str, voice: &str) -> Self {
        Self(json!({ "name": name, "code": code, "voice": voice }))
    }

    /// Sets `function_fillers`, `speech_fillers`, `model`, `emotion`, `speed` or another option of SWML's `languages`.
    pub fn option(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.0[key] = value.into();
        self
    }
}
