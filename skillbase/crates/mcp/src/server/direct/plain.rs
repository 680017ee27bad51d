//! Recognises a plain `tools/call` or `tools/list`.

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

use skillbase::{Agent, ToolInfo};

use crate::server::client::LOG_LEVEL_KEY;
use crate::server::message::{even_if_null, request_id};
use crate::server::tools::has_header_parameter;

/// The versions whose rules this file knows. Any other goes through rmcp.
const STATELESS_VERSION: ProtocolVersion = ProtocolVersion::V_2026_07_28;
const SESSION_VERSIONS: [&str; 2] = ["2025-11-25", "2025-06-18"];
pub(super) const CALL: &str = "tools/call";
pub(super) const LIST: &str = "tools/list";
static METHOD_HEADER: HeaderName = HeaderName::from_static("mcp-method");
static NAME_HEADER: HeaderName = HeaderName::from_static("mcp-name");
static SESSION_HEADER: HeaderName = HeaderName::from_static("mcp-session-id");
static VERSION_HEADER: HeaderName = HeaderName::from_static("mcp-protocol-version");
/// These limits are far below what rmcp refuses, so that only rmcp decides where that is.
const MAX_META_BYTES: usize = 8 << 10;
const MAX_META_CONTAINERS: usize = 64;

/// A request that answers no question, and has no field that this file does not know.
pub(in crate::server) struct Plain {
    pub(in crate::server) id: RequestId,
    /// A list has none.
    pub(in crate::server) call: Option<Call>,
    pub(super) meta: RequestMetaObject,
}

pub(in crate::server) struct Call {
    pub(in crate::server) name: String,
    /// The arguments as the client wrote them.
    pub(in crate::server) arguments: Arc<str>,
}

/// How a plain request came over HTTP.
pub(in crate::server) enum Route<'a> {
    Stateless,
    InSession { id: &'a str, version: &'a str },
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Envelope<'a> {
    #[serde(rename = "jsonrpc")]
    _version: JsonRpcVersion2_0,
    #[serde(borrow)]
    id: &'a RawValue,
    method: &'a str,
    #[serde(borrow, default, deserialize_with = "object")]
    params: Params<'a>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Params<'a> {
    #[serde(borrow, default, deserialize_with = "even_if_null")]
    name: Option<&'a RawValue>,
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

impl Plain {
    pub(super) fn read(message: &[u8]) -> Option<Self> {
        let mut json = serde_json::Deserializer::from_str(str::from_utf8(message).ok()?);
        let Envelope {
            id, method, params, ..
        } = object(&mut json).ok()?;
        json.end().ok()?;
        let call = match (method, params.name, params.arguments) {
            (CALL, Some(name), arguments) => Some(Call {
                name: serde_json::from_str(name.get()).ok()?,
                arguments: arguments.map_or("{}", RawValue::get).into(),
            }),
            (LIST, None, None) => None,
            _ => return None,
        };
        let meta = match params.meta.map(RawValue::get) {
            Some(text) if is_small(text) => serde_json::from_str(text).ok()?,
            Some(_) => return None,
            None => RequestMetaObject::new(),
        };
        Some(Self {
            id: request_id(id)?,
            call,
            meta,
        })
    }

    /// As [`read`](Self::read), for a request whose headers are the usual ones and agree with it, and whose answer is
    /// sure to be one message.
    pub(in crate::server) fn read_http<'a>(
        agent: &Agent,
        head: &'a Parts,
        body: &[u8],
        allowed_hosts: &[String],
    ) -> Option<(Self, Route<'a>)> {
        let header = |name: &HeaderName| only_value(&head.headers, name);
        let is_usual = head.method == Method::POST
            && header(&CONTENT_TYPE)? == "application/json"
            && accepts_both(header(&ACCEPT)?)
            && is_listed(header(&HOST)?, allowed_hosts)
            && !head.headers.contains_key(ORIGIN);
        let version = header(&VERSION_HEADER).filter(|_| is_usual)?;
        let request = Self::read(body)?;
        let tool = request
            .call
            .as_ref()
            .and_then(|call| agent.tool(&call.name));
        if tool.as_ref().is_some_and(has_header_parameter)
            || request.meta.contains_key(LOG_LEVEL_KEY)
        {
            return None;
        }
        // A session's own tool may take the place of the agent's.
        let tool = tool.filter(|_| !agent.plans_sessions());
        let is_list = request.call.is_none();
        if SESSION_VERSIONS.contains(&version) {
            let is_plain = (is_list || tool.is_some_and(|tool| is_silent(&tool)))
                && request
                    .meta
                    .keys()
                    .all(|key| !key.starts_with("io.modelcontextprotocol/"))
                && !head.headers.contains_key(&METHOD_HEADER)
                && !head.headers.contains_key(&NAME_HEADER);
            let id = header(&SESSION_HEADER)?;
            return is_plain.then_some((request, Route::InSession { id, version }));
        }
        let may_report = request.meta.contains_key("progressToken")
            && !tool.is_some_and(|tool| is_silent(&tool));
        // A name of other characters may be encoded in its header.
        let is_name_agreed = match &request.call {
            Some(call) => header(&NAME_HEADER)? == call.name && !call.name.contains('='),
            None => !head.headers.contains_key(&NAME_HEADER),
        };
        let is_plain = version == STATELESS_VERSION.as_str()
            && header(&METHOD_HEADER)? == request.method()
            && request.is_stateless()
            && is_name_agreed
            && !may_report;
        is_plain.then_some((request, Route::Stateless))
    }

    pub(super) fn method(&self) -> &'static str {
        if self.call.is_some() { CALL } else { LIST }
    }

    pub(super) fn arguments(&self) -> Option<Arc<str>> {
        Some(self.call.as_ref()?.arguments.clone())
    }

    /// Whether it has all that a request with no handshake must have.
    pub(super) fn is_stateless(&self) -> bool {
        self.meta.protocol_version() == Some(STATELESS_VERSION)
            && self
                .meta
                .missing_required_keys(&STATELESS_VERSION)
                .is_empty()
    }
}

/// Whether a tool has no way to send its client a question, a notice or a log message.
fn is_silent(tool: &ToolInfo) -> bool {
    !(tool.uses_session() || tool.needs_approval() || tool.may_ask() || tool.is_task())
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
