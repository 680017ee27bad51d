//! The issuer's public keys: found through its metadata, cached, and fetched again when they change.

use std::sync::Arc;
use std::time::Duration;

use http_body_util::{BodyExt, Limited};
use jsonwebtoken::DecodingKey;
use jsonwebtoken::jwk::Jwk;
use parking_lot::Mutex;
use reqwest::redirect::Policy;
use reqwest::{Client, Url};
use serde::Deserialize;
use serde_json::Value;
use skillbase::hosting::HttpClient;
use skillbase::hosting::http::BoxError;
use skillbase::hosting::text::excerpt;
use skillbase::{Secret, ToolError};
use tokio::sync::Mutex as AsyncMutex;
use tokio::time::{Instant, timeout};

/// Older keys are fetched again, so that one which the issuer has withdrawn stops working.
const FRESH_FOR: Duration = Duration::from_secs(600);
/// While the issuer is down, keys are trusted up to this age.
const USABLE_FOR: Duration = Duration::from_secs(24 * 3600);
/// Anyone can send a token with an unknown key, so that causes a fetch no more often than this.
const UNKNOWN_KEY_INTERVAL: Duration = Duration::from_secs(60);
const RETRY_INTERVAL: Duration = Duration::from_secs(2);
const FETCH_TIMEOUT: Duration = Duration::from_secs(5);
const MAX_DOCUMENT_BYTES: usize = 1 << 20;

/// The keys could not be fetched. The cause is in the log.
pub(super) struct IssuerDown;

pub(super) struct Keys {
    issuer: String,
    keys_url: Option<Url>,
    client: HttpClient,
    cached: Mutex<Option<Arc<KeySet>>>,
    /// Whoever fetches holds this.
    attempts: Arc<AsyncMutex<Attempts>>,
}

struct KeySet {
    keys: Vec<(Option<String>, DecodingKey)>,
    fetched: Instant,
}

#[derive(Default)]
struct Attempts {
    last_failure: Option<Instant>,
    last_for_unknown_key: Option<Instant>,
}

fn is_within(since: Option<Instant>, interval: Duration) -> bool {
    since.is_some_and(|since| since.elapsed() < interval)
}

/// A URL that nobody on the way can answer in the issuer's place.
pub(super) fn trusted_url(text: &str) -> Result<Url, String> {
    let url =
        Url::parse(text).map_err(|error| format!("`{}` is not a URL: {error}", excerpt(text)))?;
    match url.scheme() {
        "https" => Ok(url),
        "http" if HttpClient::is_loopback(&url) => Ok(url),
        _ => Err(format!(
            "`{}` must start with https://, unless it is on loopback",
            excerpt(text)
        )),
    }
}

impl Keys {
    pub(super) fn new(issuer: &str, keys_url: Option<Url>) -> reqwest::Result<Arc<Self>> {
        // A redirect could lead off HTTPS.
        let client = HttpClient::new(|| Client::builder().redirect(Policy::none()))?;
        Ok(Arc::new(Self {
            issuer: issuer.to_owned(),
            keys_url,
            client,
            cached: Mutex::default(),
            attempts: Arc::default(),
        }))
    }

    /// The keys that a token with this `kid` may have been signed with.
    pub(super) async fn candidates(
        self: &Arc<Self>,
        id: Option<&str>,
    ) -> Result<Vec<DecodingKey>, IssuerDown> {
        if let Some((found, age)) = self.cached(id).filter(|(found, _)| !found.is_empty()) {
            if let Some(mut attempts) = (age > FRESH_FOR)
                .then(|| self.attempts.clone().try_lock_owned().ok())
                .flatten()
            {
                let keys = self.clone();
                tokio::spawn(async move { keys.refresh(&mut attempts).await });
            }
            return Ok(found);
        }
        // The fetch runs in a task of its own, so that a client which hangs up cannot start it over.
        let (keys, id) = (self.clone(), id.map(str::to_owned));
        tokio::spawn(async move { keys.fetch_for(id.as_deref()).await })
            .await
            .map_err(|_| IssuerDown)?
    }

    async fn fetch_for(&self, id: Option<&str>) -> Result<Vec<DecodingKey>, IssuerDown> {
        let mut attempts = self.attempts.lock().await;
        match self.cached(id) {
            // Another request has fetched it meanwhile.
            Some((found, _)) if !found.is_empty() => return Ok(found),
            Some(_) if is_within(attempts.last_for_unknown_key, UNKNOWN_KEY_INTERVAL) => {
                return Ok(Vec::new());
            }
            known => {
                self.refresh(&mut attempts).await?;
                attempts.last_for_unknown_key = known.map(|_| Instant::now());
            }
        }
        Ok(self.cached(id).unwrap_or_default().0)
    }

    /// The cached keys for `id`, and their age.
    fn cached(&self, id: Option<&str>) -> Option<(Vec<DecodingKey>, Duration)> {
        let set = self
            .cached
            .lock()
            .clone()
            .filter(|set| set.fetched.elapsed() < USABLE_FOR)?;
        let fitting = set
            .keys
            .iter()
            .filter(|(known, _)| id.is_none() || known.as_deref() == id);
        Some((
            fitting.map(|(_, key)| key.clone()).collect(),
            set.fetched.elapsed(),
        ))
    }

    async fn refresh(&self, attempts: &mut Attempts) -> Result<(), IssuerDown> {
        if is_within(attempts.last_failure, RETRY_INTERVAL) {
            return Err(IssuerDown);
        }
        let fetched = timeout(FETCH_TIMEOUT, self.fetch()).await;
        match fetched.unwrap_or_else(|_| Err(format!("it did not answer within {FETCH_TIMEOUT:?}")))
        {
            Ok(set) => *self.cached.lock() = Some(Arc::new(set)),
            Err(problem) => {
                tracing::error!(
                    issuer = self.issuer,
                    "the keys of the OAuth issuer could not be fetched: {}",
                    Secret::redact(&problem)
                );
                attempts.last_failure = Some(Instant::now());
                return Err(IssuerDown);
            }
        }
        Ok(())
    }

    async fn fetch(&self) -> Result<KeySet, String> {
        let url = match &self.keys_url {
            Some(url) => url.clone(),
            None => self.discover().await?,
        };
        let document = self.get(&url).await?;
        // A set may also have keys for encryption, and of kinds that are not known here.
        let signing = document["keys"]
            .as_array()
            .into_iter()
            .flatten()
            .filter(|key| key["use"] != "enc" && key["kty"] != "oct");
        let usable = signing.filter_map(|key| Jwk::deserialize(key).ok());
        let keys: Vec<_> = usable
            .filter_map(|key| Some((key.common.key_id.clone(), DecodingKey::from_jwk(&key).ok()?)))
            .collect();
        if keys.is_empty() {
            return Err(format!("{url} has no key for signatures"));
        }
        Ok(KeySet {
            keys,
            fetched: Instant::now(),
        })
    }

    /// Tries the addresses of RFC 8414 and of OpenID Connect Discovery.
    async fn discover(&self) -> Result<Url, String> {
        let mut url = trusted_url(&self.issuer)?;
        let path = url.path().trim_end_matches('/').to_owned();
        let mut problems = Vec::new();
        for known in [
            format!("/.well-known/oauth-authorization-server{path}"),
            format!("{path}/.well-known/openid-configuration"),
            format!("/.well-known/openid-configuration{path}"),
        ] {
            url.set_path(&known);
            match self.get(&url).await {
                Ok(metadata) if metadata["issuer"] != self.issuer => {
                    problems.push(format!(
                        "{url} is of the issuer {}; set exactly that",
                        excerpt(&metadata["issuer"].to_string())
                    ));
                }
                Ok(metadata) => match metadata["jwks_uri"].as_str() {
                    Some(keys_url) => return trusted_url(keys_url),
                    None => problems.push(format!("{url} has no `jwks_uri`")),
                },
                Err(problem) => problems.push(problem),
            }
        }
        Err(problems.join("; "))
    }

    async fn get(&self, url: &Url) -> Result<Value, String> {
        let read = async {
            let response = http::Response::from(
                self.client
                    .for_url(url)
                    .get(url.clone())
                    .send()
                    .await?
                    .error_for_status()?,
            );
            let body = Limited::new(response.into_body(), MAX_DOCUMENT_BYTES)
                .collect()
                .await?;
            Ok(serde_json::from_slice(&body.to_bytes())?)
        };
        read.await
            .map_err(|error: BoxError| format!("{url}: {}", ToolError::from(&*error).in_full()))
    }
}
