//! Recognises a plain `tools/call`, which is answered without rmcp.
//!
//! For each stateless request rmcp builds a transport, spawns three tasks and parses the message several times. Most
//! calls need none of that. This file only ever accepts: whatever is unusual or wrong is left to rmcp, which alone
//! words the refusals. `tests/suite/mcp_direct.rs` checks that both ways give the same answers.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use http::header::{ACCEPT, CONTENT_TYPE, HOST, ORIGIN};
use http::request::Parts;
use http::uri::Authority;
use http::{HeaderMap, HeaderName, Method};
use rmcp::model::{JsonRpcVersion2_0, ProtocolVersion, RequestId, RequestMetaObject};
use serde::de::value::MapAccessDeserializer;
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::client::LOG_LEVEL_KEY;
use super::message::{even_if_null, request_id};

/// The one version whose rules this file knows. A later one goes through rmcp.
const VERSION: ProtocolVersion = ProtocolVersion::V_2026_07_28;
pub(super) const METHOD: &str = "tools/call";
static METHOD_HEADER: HeaderName = HeaderName::from_static("mcp-method");
static NAME_HEADER: HeaderName = HeaderName::from_static("mcp-name");
static VERSION_HEADER: HeaderName = HeaderName::from_static("mcp-protocol-version");
/// These limits are far below what rmcp refuses, so that only rmcp decides where that is.
const MAX_META_BYTES: usize = 8 << 10;
const MAX_META_CONTAINERS: usize = 64;

/// A `tools/call` that answers no question, and has no field that this file does not know.
pub(super) struct PlainCall {
    pub(super) id: RequestId,
    pub(super) name: String,
    /// The arguments as the client wrote them.
    pub(super) arguments: Arc<str>,
    pub(super) meta: RequestMetaObject,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Envelope<'a> {
    #[serde(rename = "jsonrpc")]
    _version: JsonRpcVersion2_0,
    #[serde(borrow)]
    id: &'a RawValue,
    method: &'a str,
    #[serde(borrow, deserialize_with = "object")]
    params: Params<'a>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Params<'a> {
    name: String,
    #[serde(borrow, default, deserialize_with = "even_if_null")]
    arguments: Option<&'a RawValue>,
    #[serde(borrow, default, deserialize_with = "even_if_null", rename = "_meta")]
    meta: Option<&'a RawValue>,
}

/// A derived struct would also be read from an array.
fn object<'de, D: Deserializer<'de>, T: Deserialize<'de>>(from: D) -> Result<T, D::Error> {
    struct Object<T>(PhantomData<T>);

    impl<'de, T: Deserialize<'de>> Visitor<'de> for Object<T> {
        type Value = T;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<T, A::Error> {
            T::deserialize(MapAccessDeserializer::new(map))
        }
    }

    from.deserialize_map(Object(PhantomData))
}

impl PlainCall {
    pub(super) fn read(message: &[u8]) -> Option<Self> {
        let mut json = serde_json::Deserializer::from_str(str::from_utf8(message).ok()?);
        let Envelope {
            id, method, params, ..
        } = object(&mut json).ok()?;
        if method != METHOD || json.end().is_err() {
            return None;
        }
        let meta = match params.meta.map(RawValue::get) {
            Some(text) if is_small(text) => serde_json::from_str(text).ok()?,
            Some(_) => return None,
            None => RequestMetaObject::new(),
        };
        Some(Self {
            id: request_id(id)?,
            name: params.name,
            arguments: params.arguments.map_or("{}", RawValue::get).into(),
            meta,
        })
    }

    /// As [`read`](Self::read), for a stateless request whose headers are the usual ones and agree with it.
    pub(super) fn read_http(head: &Parts, body: &[u8], allowed_hosts: &[String]) -> Option<Self> {
        let header = |name: &HeaderName| only_value(&head.headers, name);
        let is_usual = head.method == Method::POST
            && header(&METHOD_HEADER)? == METHOD
            && header(&VERSION_HEADER)? == VERSION.as_str()
            && header(&CONTENT_TYPE)? == "application/json"
            && accepts_both(header(&ACCEPT)?)
            && is_listed(header(&HOST)?, allowed_hosts)
            && !head.headers.contains_key(ORIGIN);
        let call = is_usual.then(|| Self::read(body))??;
        // Notices need a stream, and a name of other characters may be encoded in its header.
        let wants_notices = ["progressToken", LOG_LEVEL_KEY]
            .iter()
            .any(|key| call.meta.contains_key(*key));
        let is_name_agreed = header(&NAME_HEADER)? == call.name && !call.name.contains('=');
        (call.is_stateless() && is_name_agreed && !wants_notices).then_some(call)
    }

    /// Whether it has all that a request with no handshake must have.
    pub(super) fn is_stateless(&self) -> bool {
        self.meta.protocol_version() == Some(VERSION)
            && self.meta.missing_required_keys(&VERSION).is_empty()
    }
}

fn is_small(meta: &str) -> bool {
    meta.len() <= MAX_META_BYTES && meta.matches(['[', '{']).count() <= MAX_META_CONTAINERS
}

fn only_value<'a>(headers: &'a HeaderMap, name: &HeaderName) -> Option<&'a str> {
    let mut values = headers.get_all(name).iter();
    let first = values.next()?.to_str().ok()?;
    values.next().is_none().then_some(first)
}

fn accepts_both(accept: &str) -> bool {
    matches!(
        accept
            .split_once(',')
            .map(|(first, second)| (first, second.trim_start())),
        Some(("application/json", "text/event-stream") | ("text/event-stream", "application/json"))
    )
}

/// Whether `host` is on the list exactly as it is, or without its port.
fn is_listed(host: &str, allowed: &[String]) -> bool {
    Authority::try_from(host).is_ok_and(|authority| {
        let name = authority.host();
        allowed.iter().any(|entry| entry == host || entry == name)
    })
}
