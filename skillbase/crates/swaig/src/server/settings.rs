//! What an application says of its voice agent.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use serde_json::{Value, json};
use skillbase::hosting::http::Identify;
use skillbase::{Caller, IntoReply, Reply, Secret, ToolError};

use super::call_settings::{Answer, CallSettings, Language, document_methods, overlay};
use super::event::Event;
use super::incoming::IncomingCall;
use super::steps::Context;

pub(super) type Hook =
    Arc<dyn Fn(Event) -> BoxFuture<'static, Result<Reply, ToolError>> + Send + Sync>;

type Choose =
    Arc<dyn Fn(IncomingCall) -> BoxFuture<'static, Result<CallSettings, ToolError>> + Send + Sync>;

/// The voice agent's document, hooks and security. Give it to [`AgentBuilder::swaig`](skillbase::AgentBuilder::swaig).
///
/// Needs the feature `swaig`.
///
/// ```
/// # mod skillbase { pub use ::skillbase::*; pub use ::skillbase_swaig as swaig; }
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
    pub(super) document: CallSettings,
    pub(super) per_call: Option<Choose>,
    /// The hooks that were set more than once.
    pub(super) replaced_hooks: Vec<&'static str>,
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

fn hook<Done: Future<Output: IntoReply> + Send + 'static>(
    hook: impl Fn(Event) -> Done + Send + Sync + 'static,
) -> Hook {
    Arc::new(move |event| {
        let done = hook(event);
        Box::pin(async move { done.await.into_reply() })
    })
}

impl Swaig {
    pub(super) fn expects_summary(&self) -> bool {
        self.on_summary.is_some()
            || self.on_fetch_conversation.is_some()
            || self.document.ai.contains_key("post_prompt")
    }

    /// The defaults, with credentials and keys from the environment.
    pub fn new() -> Self {
        Self::default()
    }

    document_methods!();

    fn settings_mut(&mut self) -> &mut CallSettings {
        &mut self.document
    }

    /// Chooses settings for each call from its request. An error refuses the call.
    ///
    /// ```
    /// # mod skillbase { pub use ::skillbase::*; pub use ::skillbase_swaig as swaig; }
    /// use skillbase::swaig::{CallSettings, IncomingCall, Language, Swaig};
    ///
    /// let voice = Swaig::new().per_call(|call: IncomingCall| async move {
    ///     let language = match call.query("lang").as_deref() {
    ///         Some("es") => Language::new("Spanish", "es-MX", "rime.luna"),
    ///         _ => Language::new("English", "en-US", "rime.spore"),
    ///     };
    ///     Ok(CallSettings::new().language(language).global_data("number", call.caller().id()))
    /// });
    /// ```
    pub fn per_call<Chosen>(
        mut self,
        choose: impl Fn(IncomingCall) -> Chosen + Send + Sync + 'static,
    ) -> Self
    where
        Chosen: Future<Output = Result<CallSettings, ToolError>> + Send + 'static,
    {
        let replaced = self
            .per_call
            .replace(Arc::new(move |call| Box::pin(choose(call))));
        self.noting("per_call", replaced.is_some())
    }

    fn noting(mut self, hook: &'static str, was_set: bool) -> Self {
        self.replaced_hooks.extend(was_set.then_some(hook));
        self
    }

    /// Runs when the agent joins a call. What it returns is the reply to SignalWire's `startup_hook`.
    pub fn on_start<Done: Future<Output: IntoReply> + Send + 'static>(
        mut self,
        run: impl Fn(Event) -> Done + Send + Sync + 'static,
    ) -> Self {
        let replaced = self.on_start.replace(hook(run));
        self.noting("on_start", replaced.is_some())
    }

    /// Runs when the call ends. The request has the transcript under `call_log`.
    pub fn on_hangup<Done: Future<Output: IntoReply> + Send + 'static>(
        mut self,
        run: impl Fn(Event) -> Done + Send + Sync + 'static,
    ) -> Self {
        let replaced = self.on_hangup.replace(hook(run));
        self.noting("on_hangup", replaced.is_some())
    }

    /// Runs when the summary that [`post_prompt`](Self::post_prompt) asked for arrives.
    pub fn on_summary<Done: Future<Output: IntoReply> + Send + 'static>(
        mut self,
        run: impl Fn(Event) -> Done + Send + Sync + 'static,
    ) -> Self {
        let replaced = self.on_summary.replace(hook(run));
        self.noting("on_summary", replaced.is_some())
    }

    /// Runs when SignalWire asks for the summary of an earlier conversation, to go on from it. It asks at the start of a
    /// call that has the parameters `save_conversation` and `conversation_id`. Return the summary, or empty text if there is none.
    pub fn on_fetch_conversation<Done: Future<Output: IntoReply> + Send + 'static>(
        mut self,
        run: impl Fn(Event) -> Done + Send + Sync + 'static,
    ) -> Self {
        let replaced = self.on_fetch_conversation.replace(hook(run));
        self.noting("on_fetch_conversation", replaced.is_some())
    }

    /// Turns the authenticated request for a call's document into its caller. An error refuses the call.
    ///
    /// Without it, the caller's id is the number at the other end, and each query parameter is a claim. The caller then
    /// travels in the call's tokens, signed but readable by SignalWire. The request's extensions hold the
    /// [`Agent`](skillbase::Agent), for its services.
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

    /// Whether [`approve_by_voice`](Self::approve_by_voice) is on.
    pub fn approves_by_voice(&self) -> bool {
        self.approves_by_voice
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

impl skillbase::hosting::SwaigSettings for Swaig {}
