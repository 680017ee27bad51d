//! Who is calling, and how much they may do.

use std::fmt;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::secret::{Credentials, Secret};
use crate::util::text::excerpt;

/// How much a caller may do, or a tool demands. The order is `Guest < User < Admin`.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    schemars::JsonSchema,
)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Access {
    /// Someone who has not been identified.
    Guest,
    /// An ordinary caller.
    #[default]
    User,
    /// Someone who may do everything.
    Admin,
}

impl Access {
    /// Every level, from the lowest.
    pub const ALL: [Self; 3] = [Self::Guest, Self::User, Self::Admin];
}

impl fmt::Display for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Guest => "guest",
            Self::User => "user",
            Self::Admin => "admin",
        })
    }
}

impl FromStr for Access {
    type Err = UnknownAccess;

    fn from_str(text: &str) -> Result<Self, UnknownAccess> {
        let is_named = |level: &Self| level.to_string().eq_ignore_ascii_case(text.trim());
        Self::ALL
            .into_iter()
            .find(is_named)
            .ok_or_else(|| UnknownAccess(excerpt(text)))
    }
}

/// Text that names no [`Access`] level.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnknownAccess(String);

impl fmt::Display for UnknownAccess {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "`{}` is not an access level; use guest, user or admin",
            self.0
        )
    }
}

impl std::error::Error for UnknownAccess {}

/// The person or program on the other side of a conversation.
///
/// The id and the claims together say who it is: an approval, or a stored session, does not pass to a caller
/// who differs in either. So keep what changes with each request, such as a token's expiry, out of the claims.
///
/// ```
/// use skillbase::{Access, Caller};
///
/// let caller = Caller::new("u-17").with_access(Access::Admin).with_language("fr-CA").with_claim("tenant", "north");
/// assert_eq!(caller.claim("tenant"), Some("north"));
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Caller {
    id: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) access: Option<Access>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    language: Option<String>,
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    claims: Map<String, Value>,
    #[serde(skip)]
    pub(crate) credentials: Credentials,
}

impl Caller {
    /// A caller who starts at the agent's default access level. [`Caller::default`] is one with an empty ID.
    pub fn new(id: impl Into<String>) -> Self {
        Self {
            id: id.into(),
            ..Self::default()
        }
    }

    /// Sets the caller's access level.
    #[must_use]
    pub fn with_access(mut self, access: Access) -> Self {
        self.access = Some(access);
        self
    }

    /// Sets the caller's language, as a tag such as `fr` or `fr-CA`.
    #[must_use]
    pub fn with_language(mut self, tag: impl Into<String>) -> Self {
        self.language = Some(tag.into());
        self
    }

    /// Adds something that the application knows of the caller, such as their tenant.
    #[must_use]
    pub fn with_claim(mut self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        self.claims.insert(name.into(), value.into());
        self
    }

    /// Adds a secret for another service, which tools read with [`CallContext::credential`](crate::CallContext::credential).
    ///
    /// It is no part of who the caller is, and it is never stored. It is redacted from the errors and the log lines of
    /// this caller's calls, and from nobody else's. A blank `value` counts as none.
    #[must_use]
    pub fn with_credential(mut self, name: impl Into<String>, value: impl AsRef<str>) -> Self {
        self.credentials.set(name.into(), value.as_ref());
        self
    }

    /// One of the caller's [credentials](Self::with_credential).
    pub fn credential(&self, name: &str) -> Option<&Secret> {
        self.credentials.get(name)
    }

    /// What the application calls this caller.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The caller's access level.
    pub fn access(&self) -> Access {
        self.access.unwrap_or_default()
    }

    /// The caller's language tag.
    pub fn language(&self) -> Option<&str> {
        self.language.as_deref()
    }

    /// One claim, if it is there and is a `T`, such as a `&str` or a `u64`.
    pub fn claim<'a, T: Deserialize<'a>>(&'a self, name: &str) -> Option<T> {
        T::deserialize(self.claims.get(name)?).ok()
    }

    /// All the claims.
    pub fn claims(&self) -> &Map<String, Value> {
        &self.claims
    }

    /// What their share of a limit is counted under. An anonymous caller has none, since they may be many people.
    pub(crate) fn share(&self) -> Option<usize> {
        let hasher = BuildHasherDefault::<DefaultHasher>::new();
        (!self.id.is_empty()).then(|| hasher.hash_one((&self.id, &self.claims)) as usize)
    }

    /// Who the caller is. Two tenants may each have a caller of one ID, so the claims count too, in
    /// whatever order they were given.
    pub fn identity_key(&self) -> String {
        let mut identity = serde_json::json!([self.id, self.claims]);
        identity.sort_all_objects();
        identity.to_string()
    }
}
