//! Where SignalWire reaches the service.

use std::borrow::Cow;

use axum::extract::OriginalUri;
use http::request::Parts;
use http::uri::Authority;
use http::{Uri, header};

/// How the server's own address is found.
pub(super) struct Addressing {
    /// A scheme, an authority and any path, without a slash at the end.
    public_url: Option<String>,
    trusts_proxy: bool,
}

impl Addressing {
    pub(super) fn new(
        public_url: Option<String>,
        trusts_proxy: bool,
    ) -> Result<Self, &'static str> {
        let checked = |url: String| {
            let uri: Uri = url.trim().parse().ok()?;
            let scheme = uri
                .scheme_str()
                .filter(|scheme| ["http", "https"].contains(scheme) && uri.query().is_none())?;
            let host = uri.authority()?.as_str().rsplit('@').next()?;
            Some(format!(
                "{scheme}://{host}{}",
                uri.path().trim_end_matches('/')
            ))
        };
        let problem = "the public URL (SWML_PROXY_URL_BASE) must be like https://example.com or https://example.com/agent";
        Ok(Self {
            public_url: public_url
                .map(|url| checked(url).ok_or(problem))
                .transpose()?,
            trusts_proxy,
        })
    }

    fn origin(&self, request: &Parts) -> Cow<'_, str> {
        if let Some(url) = &self.public_url {
            return url.into();
        }
        let first = |name: &str| {
            Some(
                request
                    .headers
                    .get(name)?
                    .to_str()
                    .ok()?
                    .split(',')
                    .next()?
                    .trim(),
            )
        };
        let forwarded = |own: &str, key: &str| {
            let mut pairs = first("forwarded")
                .into_iter()
                .flat_map(|all| all.split(';'))
                .filter_map(|pair| pair.trim().split_once('='));
            let standard = pairs
                .find(|(known, _)| known.eq_ignore_ascii_case(key))
                .map(|(_, value)| value.trim_matches('"'));
            first(own).or(standard).filter(|_| self.trusts_proxy)
        };
        let hosts = [
            forwarded("x-forwarded-host", "host"),
            first(header::HOST.as_str()),
            request.uri.authority().map(Authority::as_str),
        ];
        let host = hosts
            .into_iter()
            .flatten()
            .find(|host| !host.contains('@') && host.parse::<Authority>().is_ok());
        let is_secure = forwarded("x-forwarded-proto", "proto")
            .is_some_and(|scheme| scheme.eq_ignore_ascii_case("https"));
        format!(
            "{}://{}",
            if is_secure { "https" } else { "http" },
            host.unwrap_or("localhost")
        )
        .into()
    }

    /// The whole URL of a request, as its sender signed it.
    pub(super) fn url_of(&self, request: &Parts) -> String {
        format!(
            "{}{}",
            self.origin(request),
            original(request)
                .path_and_query()
                .map_or("/", |rest| rest.as_str())
        )
    }

    /// The URL under which the service is mounted, without a slash at the end.
    pub(super) fn base_of(&self, request: &Parts) -> String {
        let whole = original(request).path().trim_end_matches('/');
        format!(
            "{}{}",
            self.origin(request),
            whole
                .strip_suffix(request.uri.path().trim_end_matches('/'))
                .unwrap_or_default()
        )
    }
}

/// A router that mounts the service takes its own part off the path.
fn original(request: &Parts) -> &Uri {
    request
        .extensions
        .get::<OriginalUri>()
        .map_or(&request.uri, |original| &original.0)
}

/// The decoded names and values of a request's query.
pub(super) fn query(request: &Parts) -> impl Iterator<Item = (Cow<'_, str>, Cow<'_, str>)> {
    let query = request.uri.query().unwrap_or_default();
    form_urlencoded::parse(query.as_bytes())
}
