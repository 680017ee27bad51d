//! Text that must not be shown.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer};

use super::known::Registration;
use super::redact::{REDACTED, redact};
use super::urls;

/// A key, password or token. `Debug` does not show it, and it is redacted from errors and skillbase's logs.
///
/// It can be a field of a configuration, but not a tool's parameter or result.
///
/// ```
/// use skillbase::Secret;
///
/// let key = Secret::new("k3y/with+signs");
/// assert_eq!(format!("{key:?}"), "[secret]");
/// assert_eq!(Secret::redact("GET /?key=k3y%2Fwith%2Bsigns failed"), "GET /?key=[secret] failed");
/// ```
#[derive(Clone)]
pub struct Secret(Held);

#[derive(Clone)]
enum Held {
    Registered(Arc<Registration>),
    /// This is a caller's credential, which only its own call redacts.
    Unregistered(Arc<str>),
}

impl Secret {
    /// Wraps `value` and registers it for redaction.
    pub fn new(value: impl Into<String>) -> Self {
        Self(Held::Registered(Arc::new(Registration::new(&value.into()))))
    }

    pub(super) fn unregistered(value: &str) -> Self {
        Self(Held::Unregistered(value.into()))
    }

    /// The keys that a configured URL may hold. While they are kept, they are redacted even if a server quotes them alone.
    pub fn all_in_url(url: &str) -> Vec<Self> {
        urls::long_values(url).map(Self::new).collect()
    }

    /// The value, to send to the service that it is for.
    pub fn expose(&self) -> &str {
        match &self.0 {
            Held::Registered(registration) => registration.value(),
            Held::Unregistered(value) => value,
        }
    }

    /// `text` without the value of any secret of four or more characters, be it plain, percent-encoded or escaped.
    /// The password of a URL is redacted too, and so is a value in its query with a name such as `key` or `access_token`.
    pub fn redact(text: &str) -> Cow<'_, str> {
        redact(text)
    }

    /// As [`redact`](Self::redact), for an author's own document. What only looks like a key stays, as in `?key=$MAPS_KEY`.
    pub fn redact_known(text: &str) -> Cow<'_, str> {
        super::redact_known(text)
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(REDACTED)
    }
}

impl From<&str> for Secret {
    fn from(value: &str) -> Self {
        Self::new(value)
    }
}

impl From<String> for Secret {
    fn from(value: String) -> Self {
        Self::new(value)
    }
}

impl<'de> Deserialize<'de> for Secret {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(Self::new)
    }
}

impl Secret {
    /// Marks a secret's schema, so that it is recognised inside any type.
    pub(crate) const KEYWORD: &str = "x-secret";

    pub(crate) fn is_in(schema: &serde_json::Value) -> bool {
        match schema {
            serde_json::Value::Object(object) => {
                object.get(Self::KEYWORD).is_some_and(|mark| mark == true)
                    || object.values().any(Self::is_in)
            }
            serde_json::Value::Array(items) => items.iter().any(Self::is_in),
            _ => false,
        }
    }
}

impl JsonSchema for Secret {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Secret".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "writeOnly": true, Self::KEYWORD: true })
    }
}
