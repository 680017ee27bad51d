//! Which model to talk to, and the limits on a request to it.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use reqwest::Client;
use reqwest::redirect::Policy;
use serde_json::{Map, Value};
use skillbase::Secret;
use skillbase::hosting::HttpClient;
use skillbase::hosting::text::{excerpt, suggest};

use super::{ChatError, Script};
use crate::providers::Api;

const APIS: [(&str, Api); 4] = [
    ("openai", Api::OpenaiChat),
    ("openai-responses", Api::OpenaiResponses),
    ("anthropic", Api::Anthropic),
    ("gemini", Api::Gemini),
];
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

/// A model, named `API:NAME`. Clones share their connections.
///
/// ```
/// # mod skillbase { pub use ::skillbase::*; pub use ::skillbase_models::*; }
/// use skillbase::chat::Model;
///
/// let hosted = Model::new("anthropic:NAME")?.parameter("max_tokens", 2000);
/// let local = Model::new("openai:qwen3:8b")?.base_url("http://localhost:11434").context_window(8192);
/// assert_eq!(local.to_string(), "openai:qwen3:8b");
/// # Ok::<(), skillbase::chat::ChatError>(())
/// ```
#[derive(Clone)]
pub struct Model {
    pub(super) api: Api,
    pub(super) name: String,
    pub(super) base_url: Option<String>,
    pub(super) key: Option<Secret>,
    pub(super) headers: Vec<(String, String)>,
    pub(super) parameters: Map<String, Value>,
    pub(super) defers_loading: bool,
    pub(super) retries: u32,
    pub(super) idle_timeout: Duration,
    pub(super) max_reply_bytes: usize,
    pub(super) context_window: Option<u64>,
    pub(super) transport: Transport,
}

/// Where a model's replies come from.
#[derive(Clone)]
pub(super) enum Transport {
    Http(HttpClient),
    Script(Script),
}

impl Model {
    /// The model `API:NAME`, where the API is `openai`, `openai-responses`, `anthropic` or `gemini`.
    ///
    /// # Errors
    ///
    /// If `name` is not of that form.
    pub fn new(name: &str) -> Result<Self, ChatError> {
        let halves = name.trim().split_once(':');
        let Some((api, name)) = halves.filter(|(_, name)| !name.trim().is_empty()) else {
            return Err(ChatError::setup(format!(
                "`{}` does not name a model; write API:NAME, where API is openai, openai-responses, anthropic or gemini",
                excerpt(name)
            )));
        };
        let Some((_, api)) = APIS.into_iter().find(|(known, _)| *known == api) else {
            return Err(ChatError::setup(format!(
                "there is no API `{}`; {}",
                excerpt(api),
                suggest(api, APIS.map(|(name, _)| name), "APIs")
            )));
        };
        // A redirect would take a key in a header to another host.
        let builder = || {
            Client::builder()
                .user_agent(concat!("skillbase/", env!("CARGO_PKG_VERSION")))
                .redirect(Policy::none())
                .connect_timeout(CONNECT_TIMEOUT)
        };
        let client = HttpClient::new(builder)
            .map_err(|error| ChatError::setup(format!("cannot make an HTTP client: {error}")))?;
        Ok(Self::with_transport(
            api,
            name.trim(),
            Transport::Http(client),
        ))
    }

    /// The URL is never used. It only keeps the model from being taken for OpenAI's, which would need a key.
    pub(super) fn scripted(script: Script) -> Self {
        Self::with_transport(Api::OpenaiChat, "script", Transport::Script(script))
            .base_url("http://script.invalid")
    }

    fn with_transport(api: Api, name: &str, transport: Transport) -> Self {
        Self {
            api,
            name: name.to_owned(),
            base_url: None,
            key: None,
            headers: Vec::new(),
            parameters: Map::new(),
            defers_loading: false,
            retries: 2,
            idle_timeout: Duration::from_secs(300),
            max_reply_bytes: 64 << 20,
            context_window: None,
            transport,
        }
    }

    /// How many tokens the model's context holds. A chat then shortens its requests before they are refused. Set it for
    /// a server that cuts a long prompt without an error, as Ollama does.
    #[must_use]
    pub fn context_window(mut self, tokens: u64) -> Self {
        self.context_window = Some(tokens);
        self
    }

    /// Talks to another server than the provider's own, which then needs no key. Without this, the URL is read from
    /// `OPENAI_BASE_URL`, `ANTHROPIC_BASE_URL` or `GOOGLE_GEMINI_BASE_URL`. The environment's key is sent to it only if that
    /// variable names it too, or if it is on this machine.
    #[must_use]
    pub fn base_url(mut self, url: impl Into<String>) -> Self {
        self.base_url = Some(url.into());
        self
    }

    /// The key, in place of that in `OPENAI_API_KEY`, `ANTHROPIC_API_KEY` or `GEMINI_API_KEY`.
    #[must_use]
    pub fn key(mut self, key: impl Into<Secret>) -> Self {
        self.key = Some(key.into());
        self
    }

    /// Sends a header with each request, such as `anthropic-beta`.
    #[must_use]
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Sets a field of each request's body, such as `temperature`. Null leaves the field out, and `tools` are added to the
    /// agent's.
    #[must_use]
    pub fn parameter(mut self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        self.parameters.insert(name.into(), value.into());
        self
    }

    /// Leaves the search for tools to the provider, as [`Provider::deferred_loading`](crate::providers::Provider::deferred_loading) does.
    #[must_use]
    pub fn deferred_loading(mut self) -> Self {
        self.defers_loading = true;
        self
    }

    /// How many times a failed request is sent again. The default is 2.
    #[must_use]
    pub fn retries(mut self, retries: u32) -> Self {
        self.retries = retries;
        self
    }

    /// How long the server may send nothing. The default is 5 minutes.
    #[must_use]
    pub fn idle_timeout(mut self, timeout: Duration) -> Self {
        self.idle_timeout = timeout;
        self
    }

    /// The most bytes that one reply may take on the wire. The default is 64 MiB.
    #[must_use]
    pub fn max_reply_bytes(mut self, bytes: usize) -> Self {
        self.max_reply_bytes = bytes;
        self
    }
}

/// The name that an API has in a model's.
pub(super) fn api_name(api: Api) -> &'static str {
    let found = APIS.into_iter().find(|(_, known)| *known == api);
    found.map_or(api.host(), |(name, _)| name)
}

impl FromStr for Model {
    type Err = ChatError;

    fn from_str(name: &str) -> Result<Self, ChatError> {
        Self::new(name)
    }
}

impl fmt::Display for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", api_name(self.api), self.name)
    }
}

/// Shows only the name, since a URL or a header may hold a key.
impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Model").field(&self.to_string()).finish()
    }
}
