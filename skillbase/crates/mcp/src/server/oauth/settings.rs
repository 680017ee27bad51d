//! What an application, or its environment, says of OAuth.

use std::{fmt, io};

use skillbase::{Access, Environment};

/// What may follow `SKILLBASE_OAUTH_`, besides `ISSUER` and `RESOURCE`.
const OPTIONAL_VARIABLES: [&str; 12] = [
    "GUEST_SCOPE",
    "USER_SCOPE",
    "ADMIN_SCOPE",
    "GUEST_ROLE",
    "USER_ROLE",
    "ADMIN_ROLE",
    "ROLE_CLAIM",
    "REQUEST_SCOPES",
    "LIST_LOCKED_TOOLS",
    "AUDIENCES",
    "CLAIMS",
    "KEYS_URL",
];

/// The authorization server whose access tokens are taken. Give it to [`Mcp::oauth`](crate::Mcp::oauth).
///
/// Needs the feature `oauth`.
///
/// ```
/// # mod skillbase { pub use ::skillbase::*; pub use ::skillbase_mcp as mcp; }
/// use skillbase::Access;
/// use skillbase::mcp::{Mcp, OAuth};
///
/// let oauth = OAuth::new("https://login.example.com", "https://tools.example.com/mcp")
///     .scope("tools:use", Access::User)
///     .role("tools-admins", Access::Admin);
/// let mcp = Mcp::new().oauth(oauth);
/// ```
#[derive(Clone)]
#[must_use]
pub struct OAuth {
    pub(super) issuer: String,
    pub(super) resource: String,
    pub(super) audiences: Vec<String>,
    pub(super) scopes: Vec<(Access, String)>,
    pub(super) roles: Vec<(Access, String)>,
    pub(super) role_claim: Option<String>,
    pub(super) requested_scopes: Vec<String>,
    pub(super) lists_locked_tools: bool,
    pub(super) claims: Vec<String>,
    pub(super) keys_url: Option<String>,
}

impl OAuth {
    /// `issuer` is exactly the `iss` of the tokens. `resource` is the URL at which clients reach this server, and the
    /// audience that a token must have.
    pub fn new(issuer: impl Into<String>, resource: impl Into<String>) -> Self {
        Self {
            issuer: issuer.into(),
            resource: resource.into(),
            audiences: Vec::new(),
            scopes: Vec::new(),
            roles: Vec::new(),
            role_claim: None,
            requested_scopes: Vec::new(),
            lists_locked_tools: false,
            claims: Vec::new(),
            keys_url: None,
        }
    }

    /// Gives a token that has `scope` an access level. The highest counts.
    ///
    /// Once a scope is set for guests or users, a token must have one of the scopes that are set. Until then, any
    /// valid token has the agent's default access level.
    ///
    /// Write it as a client must ask for it. For `api://shop/use`, a token may have `use` under `scp`, as Entra's do.
    pub fn scope(mut self, scope: impl Into<String>, access: Access) -> Self {
        self.scopes.push((access, scope.into()));
        self
    }

    /// Requires a role or a group for an access level, besides any scope of that level. If a level has several, one is enough.
    ///
    /// Entra and Cognito grant a scope to every user of a client, so with them the admin's level needs a role.
    pub fn role(mut self, role: impl Into<String>, access: Access) -> Self {
        self.roles.push((access, role.into()));
        self
    }

    /// The one claim that has the roles, by its name or by a path such as `resource_access.tools.roles`. Without this, they
    /// are read from `roles`, `groups`, `cognito:groups`, `realm_access.roles` and `permissions`.
    pub fn role_claim(self, name: impl Into<String>) -> Self {
        Self {
            role_claim: Some(name.into()),
            ..self
        }
    }

    /// Has clients ask for `scope` too when they first sign in. They always ask for the user's, and for the admin's if that
    /// level also needs a role.
    pub fn request_scope(mut self, scope: impl Into<String>) -> Self {
        self.requested_scopes.push(scope.into());
        self
    }

    /// Also lists the tools that a user would get with another scope. A call to one has the client ask for that scope.
    pub fn list_locked_tools(self) -> Self {
        Self {
            lists_locked_tools: true,
            ..self
        }
    }

    /// Takes tokens for another audience too, from an issuer that does not put the resource's URL there.
    pub fn audience(mut self, audience: impl Into<String>) -> Self {
        self.audiences.push(audience.into());
        self
    }

    /// Copies a claim of the token, such as a tenant, to the [`Caller`](skillbase::Caller). It is then part of who they
    /// are, so it must not change when a token is refreshed.
    pub fn claim(mut self, name: impl Into<String>) -> Self {
        self.claims.push(name.into());
        self
    }

    /// The URL of the issuer's keys, in place of the `jwks_uri` of its metadata.
    pub fn keys_url(self, url: impl Into<String>) -> Self {
        Self {
            keys_url: Some(url.into()),
            ..self
        }
    }

    /// The settings in the environment, or `None` if no variable asks for OAuth.
    pub(crate) fn of_environment(environment: &Environment) -> io::Result<Option<Self>> {
        let var = |name: &str| {
            environment
                .var(&format!("SKILLBASE_OAUTH_{name}"))
                .map(|value| value.trim().to_owned())
        };
        let list = |name: &str| environment.list(&format!("SKILLBASE_OAUTH_{name}"));
        let (issuer, resource) = match (var("ISSUER"), var("RESOURCE")) {
            (None, None)
                if OPTIONAL_VARIABLES
                    .into_iter()
                    .all(|name| var(name).is_none()) =>
            {
                return Ok(None);
            }
            (Some(issuer), Some(resource)) => (issuer, resource),
            _ => {
                return Err(io::Error::other(
                    "OAuth needs both SKILLBASE_OAUTH_ISSUER and SKILLBASE_OAUTH_RESOURCE, which is this server's own URL; set both",
                ));
            }
        };
        // A misspelt name would quietly let in those whom it was to keep out.
        let mut plurals = OPTIONAL_VARIABLES
            .into_iter()
            .filter(|name| var(&format!("{name}S")).is_some());
        if let Some(name) = plurals.next() {
            return Err(io::Error::other(format!(
                "nothing reads SKILLBASE_OAUTH_{name}S; did you mean SKILLBASE_OAUTH_{name}?"
            )));
        }
        let name =
            |access: Access, kind: &str| format!("{}_{kind}", access.to_string().to_uppercase());
        let scopes = Access::ALL
            .into_iter()
            .filter_map(|access| Some((access, var(&name(access, "SCOPE"))?)));
        let roles = Access::ALL.into_iter().flat_map(|access| {
            list(&name(access, "ROLE"))
                .into_iter()
                .map(move |role| (access, role))
        });
        let lists_locked_tools = match var("LIST_LOCKED_TOOLS").as_deref() {
            None | Some("false" | "0") => false,
            Some("true" | "1") => true,
            Some(_) => {
                return Err(io::Error::other(
                    "SKILLBASE_OAUTH_LIST_LOCKED_TOOLS must be true or false",
                ));
            }
        };
        Ok(Some(Self {
            audiences: list("AUDIENCES"),
            scopes: scopes.collect(),
            roles: roles.collect(),
            role_claim: var("ROLE_CLAIM"),
            requested_scopes: list("REQUEST_SCOPES")
                .iter()
                .flat_map(|scopes| scopes.split_whitespace())
                .map(String::from)
                .collect(),
            lists_locked_tools,
            claims: list("CLAIMS"),
            keys_url: var("KEYS_URL"),
            ..Self::new(issuer, resource)
        }))
    }
}

/// Leaves out the URL of the keys, whose query may hold a secret.
impl fmt::Debug for OAuth {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("OAuth")
            .field("issuer", &self.issuer)
            .field("resource", &self.resource)
            .finish_non_exhaustive()
    }
}
