//! Lets a page on an allowed origin use the server, as the Fetch standard has it.

use std::time::Duration;

use http::header::{ACCESS_CONTROL_REQUEST_METHOD, WWW_AUTHENTICATE};
use http::{HeaderName, HeaderValue, Method, Request, Uri};
use tower_http::cors::{AllowHeaders, AllowOrigin, CorsLayer};

/// Whether `origin` is among `allowed`, by the rule that rmcp then applies to the request itself. An entry
/// with `*` for its port allows any.
pub(super) fn is_allowed(origin: &HeaderValue, allowed: &[String]) -> bool {
    let origin = origin.to_str().unwrap_or_default();
    let matches = |entry: &str| {
        let (entry, origin): (Uri, Uri) = (
            entry.strip_suffix(":*").unwrap_or(entry).parse().ok()?,
            origin.parse().ok()?,
        );
        let scheme = origin.scheme_str()?;
        let port = origin
            .port_u16()
            .unwrap_or(if scheme == "https" { 443 } else { 80 });
        Some(
            entry.scheme_str()?.eq_ignore_ascii_case(scheme)
                && entry.host()?.eq_ignore_ascii_case(origin.host()?)
                && entry.port_u16().is_none_or(|allowed| allowed == port),
        )
    };
    allowed
        .iter()
        .any(|entry| matches(entry.trim()).unwrap_or(origin == "null" && entry == origin))
}

/// An entry with no port means its scheme's, where rmcp would take it for any.
pub(super) fn with_port(entry: &str) -> String {
    let entry = entry.trim().trim_end_matches('/');
    let parsed = entry
        .parse::<Uri>()
        .ok()
        .filter(|uri| uri.port().is_none() && !entry.ends_with(":*"));
    match parsed
        .as_ref()
        .and_then(|uri| uri.scheme_str().zip(uri.host()))
    {
        Some((scheme @ "https", host)) => format!("{scheme}://{host}:443"),
        Some((scheme @ "http", host)) => format!("{scheme}://{host}:80"),
        _ => entry.to_owned(),
    }
}

/// Warns of each entry that no browser's `Origin` can match.
pub(super) fn check_entries(allowed: &[String]) {
    for entry in allowed {
        let without_any_port = entry.trim().trim_end_matches(":*");
        if entry != "null" && (!without_any_port.contains("://") || without_any_port.contains('*'))
        {
            tracing::warn!(
                "the allowed origin `{entry}` matches nothing; write a scheme and a whole host, as in https://app.example.com"
            );
        }
    }
}

/// Whether a browser is asking if it may send a request. It does so with no credentials.
pub(super) fn is_preflight<B>(request: &Request<B>) -> bool {
    request.method() == Method::OPTIONS
        && request
            .headers()
            .contains_key(ACCESS_CONTROL_REQUEST_METHOD)
}

/// Answers preflights, and lets a page on `origin` read each response and the headers that a client needs.
pub(super) fn layer(origin: AllowOrigin) -> CorsLayer {
    CorsLayer::new()
        .allow_origin(origin)
        .allow_methods([Method::GET, Method::POST, Method::DELETE])
        // A tool's parameters can be headers too, so no fixed list would do.
        .allow_headers(AllowHeaders::mirror_request())
        .expose_headers([
            HeaderName::from_static("mcp-session-id"),
            HeaderName::from_static("mcp-protocol-version"),
            WWW_AUTHENTICATE,
        ])
        .max_age(Duration::from_secs(600))
}
