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

/// Older keys are fetched again in the background, so that a busy server's requests never wait for that.
const RENEW_AFTER: Duration = Duration::from_secs(300);
/// A request waits for keys that are newer than this, so that one which the issuer has withdrawn stops working.
const FRESH_FOR: Duration = Duration::from_secs(600);
/// While the issuer is down, keys are trusted up to this age.
const USABLE_FOR: Duration = Duration::from_secs(24 * 3600);
/// Anyone can send a token with an unknown key, so that causes a fetch no more often than this.
const UNKNOWN_KEY_INTERVAL: Duration = Duration::from_secs(60);
/// For this long after a fetch has failed, no request waits for the next.
const OUTAGE: Duration = Duration::from_secs(60);
const RETRY_INTERVAL: Duration = Duration::from_secs(2);
const FETCH_TIMEOUT: Duration = Duration::from_secs(5);
const MAX_DOCUMENT_BYTES: usize = 1 << 20;

/// The keys could not be fetched. The cause is in the log.
pub(super) struct IssuerDown;

pub(super) struct Keys {
    issuer: String,
    keys_url: Option<Url>,
    client: HttpClient,
    state: Mutex<State>,
    /// Whoever fetches holds this.
    fetching: Arc<AsyncMutex<()>>,
}

#[derive(Default)]
struct State {
    cached: Option<Arc<KeySet>>,
    last_failure: Option<Instant>,
    last_for_unknown_key: Option<Instant>,
}

pub(super) struct KeySet {
    keys: Vec<(Option<String>, DecodingKey)>,
    fetched: Instant,
}

impl KeySet {
    /// The keys that a token with this `kid` may have been signed with.
    pub(super) fn named(&self, id: Option<&str>) -> impl Iterator<Item = &DecodingKey> {
        let fitting = self
            .keys
            .iter()
            .filter(move |(known, _)| id.is_none() || known.as_deref() == id);
        fitting.map(|(_, key)| key)
    }

    pub(super) fn ids(&self) -> Vec<&str> {
        self.keys
            .iter()
            .filter_map(|(id, _)| id.as_deref())
            .collect()
    }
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
            state: Mutex::default(),
            fetching: Arc::default(),
        }))
    }

    /// The keys to check a token with.
    pub(super) async fn current(self: &Arc<Self>) -> Result<Arc<KeySet>, IssuerDown> {
        let is_down = is_within(self.state.lock().last_failure, OUTAGE);
        if let Some(keys) = self.cached(if is_down { USABLE_FOR } else { FRESH_FOR }) {
            if keys.fetched.elapsed() > RENEW_AFTER
                && let Ok(turn) = self.fetching.clone().try_lock_owned()
            {
                let keys = self.clone();
                tokio::spawn(async move { (keys.refresh().await, turn) });
            }
            return Ok(keys);
        }
        self.in_turn(async |keys| match keys.cached(FRESH_FOR) {
            // Another request has fetched them meanwhile.
            Some(fresh) => Ok(fresh),
            None => keys
                .refresh()
                .await
                .or_else(|down| keys.cached(USABLE_FOR).ok_or(down)),
        })
        .await
    }

    /// Newer keys than `tried`, none of which has signed a token. It gives `tried` again if it is too soon to ask.
    pub(super) async fn after(
        self: &Arc<Self>,
        tried: Arc<KeySet>,
    ) -> Result<Arc<KeySet>, IssuerDown> {
        self.in_turn(async move |keys| {
            if let Some(newer) = keys
                .cached(FRESH_FOR)
                .filter(|cached| !Arc::ptr_eq(cached, &tried))
            {
                return Ok(newer);
            }
            if is_within(keys.state.lock().last_for_unknown_key, UNKNOWN_KEY_INTERVAL) {
                return Ok(tried);
            }
            let fetched = keys.refresh().await?;
            keys.state.lock().last_for_unknown_key = Some(Instant::now());
            Ok(fetched)
        })
        .await
    }

    /// Runs `work` once no other fetch is under way. It has a task of its own, so that a client which hangs up cannot start it over.
    async fn in_turn<Work>(
        self: &Arc<Self>,
        work: impl FnOnce(Arc<Self>) -> Work,
    ) -> Result<Arc<KeySet>, IssuerDown>
    where
        Work: Future<Output = Result<Arc<KeySet>, IssuerDown>> + Send + 'static,
    {
        let (turn, work) = (self.fetching.clone().lock_owned().await, work(self.clone()));
        let task = tokio::spawn(async move {
            let _turn = turn;
            work.await
        });
        task.await.map_err(|_| IssuerDown)?
    }

    fn cached(&self, max_age: Duration) -> Option<Arc<KeySet>> {
        let cached = self.state.lock().cached.clone();
        cached.filter(|keys| keys.fetched.elapsed() < max_age)
    }

    async fn refresh(&self) -> Result<Arc<KeySet>, IssuerDown> {
        if is_within(self.state.lock().last_failure, RETRY_INTERVAL) {
            return Err(IssuerDown);
        }
        let fetched = timeout(FETCH_TIMEOUT, self.fetch()).await;
        let mut state = self.state.lock();
        match fetched.unwrap_or_else(|_| Err(format!("it did not answer within {FETCH_TIMEOUT:?}")))
        {
            Ok(keys) => {
                state.last_failure = None;
                Ok(state.cached.insert(Arc::new(keys)).clone())
            }
            Err(problem) => {
                tracing::error!(
                    issuer = self.issuer,
                    "the keys of the OAuth issuer could not be fetched: {}",
                    Secret::redact(&problem)
                );
                state.last_failure = Some(Instant::now());
                Err(IssuerDown)
            }
        }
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
