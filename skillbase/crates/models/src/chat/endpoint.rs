//! Where a model's requests go, and with which key.

use std::fmt;

use reqwest::Url;
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use skillbase::hosting::HttpClient;
use skillbase::hosting::text::excerpt;
use skillbase::{Environment, Secret};

use super::request::Abilities;
use super::spans::Metrics;
use super::{ChatError, Model};
use crate::providers::{Api, Provider, is_before_gemini_3};

/// This version takes every parameter, and the servers that imitate Anthropic know it.
const ANTHROPIC_VERSION: &str = "2023-06-01";

/// What a provider's own SDK goes by.
struct Vendor {
    base_url: &'static str,
    url_variable: &'static str,
    key_variable: &'static str,
    key_header: &'static str,
    key_prefix: &'static str,
}

fn vendor(api: Api) -> Vendor {
    match api {
        Api::OpenaiChat | Api::OpenaiResponses => Vendor {
            base_url: "https://api.openai.com",
            url_variable: "OPENAI_BASE_URL",
            key_variable: "OPENAI_API_KEY",
            key_header: "authorization",
            key_prefix: "Bearer ",
        },
        Api::Anthropic => Vendor {
            base_url: "https://api.anthropic.com",
            url_variable: "ANTHROPIC_BASE_URL",
            key_variable: "ANTHROPIC_API_KEY",
            key_header: "x-api-key",
            key_prefix: "",
        },
        Api::Gemini => Vendor {
            base_url: "https://generativelanguage.googleapis.com",
            url_variable: "GOOGLE_GEMINI_BASE_URL",
            key_variable: "GEMINI_API_KEY",
            key_header: "x-goog-api-key",
            key_prefix: "",
        },
    }
}

/// A model whose URL and key have been found. It is for testing which tools the model chooses, as `eval` does.
pub struct Endpoint {
    pub(super) model: Model,
    pub(super) provider: Provider,
    pub(super) abilities: Abilities,
    pub(super) url: Url,
    pub(super) headers: HeaderMap,
    pub(super) metrics: Metrics,
    takes_variable: bool,
    /// The keys in the URL are redacted for as long as the endpoint lasts.
    _keys_in_url: Vec<Secret>,
}

impl Endpoint {
    /// Takes what `model` does not set from `environment`.
    ///
    /// # Errors
    ///
    /// If the URL or the key is missing or malformed.
    pub fn new(mut model: Model, environment: &Environment) -> Result<Self, ChatError> {
        let vendor = vendor(model.api);
        let variables_url = environment.var(vendor.url_variable);
        let base_url = model.base_url.as_deref().or(variables_url.as_deref());
        let url = url_of(&model, base_url.unwrap_or(vendor.base_url))?;
        let is_vendors = url.origin().ascii_serialization() == vendor.base_url;
        // The variable's key is for the server that the environment names, and no other host gets it.
        let is_variables = variables_url
            .and_then(|named| Url::parse(named.trim()).ok())
            .is_some_and(|named| named.origin() == url.origin());
        let takes_variable = is_vendors || is_variables || HttpClient::is_loopback(&url);
        // The key is kept as a secret for as long as the endpoint is, so that it is redacted wherever it turns up.
        let from_variable = || {
            let key = environment
                .var(vendor.key_variable)
                .filter(|_| takes_variable)?;
            Some(Secret::new(key.trim()))
        };
        model.key = model
            .key
            .filter(|key| !key.expose().trim().is_empty())
            .or_else(from_variable);
        if is_vendors && model.key.is_none() {
            return Err(ChatError::setup(format!(
                "`{model}` needs a key; set {}, or give the base URL of a local server",
                vendor.key_variable
            )));
        }
        let mut provider = Provider::of(model.api);
        if model.defers_loading {
            provider = provider.deferred_loading();
        }
        Ok(Self {
            provider: if is_vendors {
                provider
            } else {
                provider.local()
            },
            abilities: abilities_of(&model, is_vendors),
            headers: headers_of(&model, &vendor)?,
            metrics: Metrics::new(),
            takes_variable,
            _keys_in_url: Secret::all_in_url(url.as_str()),
            url,
            model,
        })
    }

    /// The name of its host, as [`ToolInfo::is_for`](skillbase::ToolInfo::is_for) takes it.
    pub fn host(&self) -> &'static str {
        self.provider.host()
    }

    /// How messages speak of the server. The rest of its URL may hold a password.
    pub(super) fn server(&self) -> String {
        self.url.origin().ascii_serialization()
    }

    pub(super) fn key_variable(&self) -> &'static str {
        vendor(self.model.api).key_variable
    }

    /// What to set, so that this server is sent a key.
    pub(super) fn key_advice(&self) -> String {
        let vendor = vendor(self.model.api);
        let (key, url) = (vendor.key_variable, vendor.url_variable);
        if self.takes_variable {
            format!("set {key}")
        } else {
            format!("set {key} to this server's key, and {url} to its URL")
        }
    }
}

impl fmt::Debug for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Endpoint").field(&self.model).finish()
    }
}

/// A provider's own model is known by its server, or behind a gateway by its name.
fn abilities_of(model: &Model, is_vendors: bool) -> Abilities {
    let name = model.name.trim_start_matches("models/");
    let has_vendors_name = match model.api {
        // The open `gpt-oss` runs on local servers.
        Api::OpenaiChat | Api::OpenaiResponses => {
            name.starts_with("gpt-") && !name.starts_with("gpt-oss")
        }
        Api::Anthropic => name.starts_with("claude-"),
        Api::Gemini => name.starts_with("gemini-"),
    };
    let is_hosted = is_vendors || has_vendors_name;
    Abilities {
        caches: is_hosted && model.api == Api::Anthropic,
        // Gemini 3 was the first to take a format together with tools.
        takes_format: is_hosted && !is_before_gemini_3(name),
    }
}

/// Takes a base URL with or without the API's version, since each provider's SDK has its own habit.
fn url_of(model: &Model, base_url: &str) -> Result<Url, ChatError> {
    let invalid = || {
        ChatError::setup("the base URL is not an HTTP URL; write it as in http://localhost:8080")
    };
    let mut url = Url::parse(base_url.trim()).map_err(|_| invalid())?;
    if !["http", "https"].contains(&url.scheme()) {
        return Err(invalid());
    }
    let path = url.path().trim_end_matches('/').to_owned();
    let has_version = path
        .rsplit('/')
        .next()
        .is_some_and(|last| last.starts_with("v1"));
    let name = model.name.trim_start_matches("models/");
    let generate = format!("{name}:streamGenerateContent");
    let (version, route) = match model.api {
        Api::OpenaiChat => (path.is_empty().then_some("v1"), vec!["chat", "completions"]),
        Api::OpenaiResponses => (path.is_empty().then_some("v1"), vec!["responses"]),
        Api::Anthropic => ((!has_version).then_some("v1"), vec!["messages"]),
        Api::Gemini => (
            (!has_version).then_some("v1beta"),
            vec!["models", &generate],
        ),
    };
    url.set_path(&path);
    if !path.ends_with(&format!("/{}", route.join("/"))) {
        let mut segments = url.path_segments_mut().map_err(|()| invalid())?;
        segments.pop_if_empty().extend(version).extend(route);
    }
    if model.api == Api::Gemini {
        url.query_pairs_mut().append_pair("alt", "sse");
    }
    Ok(url)
}

fn headers_of(model: &Model, vendor: &Vendor) -> Result<HeaderMap, ChatError> {
    let mut headers = HeaderMap::new();
    headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    headers.insert(
        ACCEPT,
        HeaderValue::from_static("text/event-stream, application/json"),
    );
    if model.api == Api::Anthropic {
        headers.insert(
            "anthropic-version",
            HeaderValue::from_static(ANTHROPIC_VERSION),
        );
    }
    if let Some(key) = &model.key {
        let value = sensitive(&format!("{}{}", vendor.key_prefix, key.expose().trim()));
        let invalid = || {
            let variable = vendor.key_variable;
            ChatError::setup(format!(
                "the key has a character that no key has; set {variable} again"
            ))
        };
        headers.insert(vendor.key_header, value.ok_or_else(invalid)?);
    }
    for (name, value) in &model.headers {
        let (Ok(name), Some(value)) = (HeaderName::try_from(name), sensitive(value)) else {
            return Err(ChatError::setup(format!(
                "the header `{}` has a character that HTTP does not allow",
                excerpt(name)
            )));
        };
        headers.insert(name, value);
    }
    Ok(headers)
}

/// A value that the HTTP client does not log.
fn sensitive(text: &str) -> Option<HeaderValue> {
    let mut value = HeaderValue::from_str(text).ok()?;
    value.set_sensitive(true);
    Some(value)
}
