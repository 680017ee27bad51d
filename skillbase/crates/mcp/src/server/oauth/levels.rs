//! Which access level the scopes and the roles of a token give.
//!
//! A scope says what the client was allowed to ask for, and a role says what its user may do. A level needs both if both are
//! set for it.

use reqwest::Url;
use serde_json::Value;
use skillbase::Access;

use super::OAuth;

/// Where Entra, Okta, Cognito, Keycloak and Auth0 write a user's roles or groups.
const ROLE_CLAIMS: [&str; 5] = [
    "roles",
    "groups",
    "cognito:groups",
    "realm_access.roles",
    "permissions",
];
/// The domains of Entra, which grants a scope to every user of a client.
const ENTRA_DOMAINS: [&str; 7] = [
    "microsoftonline.com",
    "microsoftonline.us",
    "microsoftonline.cn",
    "chinacloudapi.cn",
    "windows.net",
    "ciamlogin.com",
    "b2clogin.com",
];

pub(super) struct Levels {
    /// Those that have a scope or a role, lowest first.
    levels: Vec<Level>,
    role_claims: Vec<String>,
    /// The level of a token that has none of them, if guests and users need nothing.
    fallback: Option<Access>,
}

/// A token needs one of each list that is not empty.
struct Level {
    access: Access,
    scopes: Vec<String>,
    roles: Vec<String>,
}

/// What a token says that its holder may do.
pub(super) struct Rights<'a> {
    pub(super) scopes: Vec<&'a str>,
    pub(super) roles: Vec<&'a str>,
    /// The scopes under `scp`, where Entra writes them without their application's URI.
    short_scopes: Vec<&'a str>,
    /// Whether it is shaped as those of Entra or Cognito are, which may sit behind a domain of the company's own.
    has_scopes_of_client: bool,
}

impl Levels {
    pub(super) fn new(
        settings: &OAuth,
        issuer: &Url,
        default_access: Access,
    ) -> Result<Self, String> {
        let of = |all: &[(Access, String)], access| {
            let own = all.iter().filter(|(level, _)| *level == access);
            own.map(|(_, name)| name.clone()).collect()
        };
        let levels = Access::ALL.map(|access| Level {
            access,
            scopes: of(&settings.scopes, access),
            roles: of(&settings.roles, access),
        });
        let levels: Vec<Level> = levels
            .into_iter()
            .filter(|level| !level.scopes.is_empty() || !level.roles.is_empty())
            .collect();
        check_names(settings)?;
        check_roles(&levels, issuer)?;
        let fallback = match levels.first() {
            None => Some(default_access),
            Some(lowest) if lowest.access == Access::Admin => {
                Some(default_access.min(Access::User))
            }
            Some(_) => None,
        };
        let role_claims = match &settings.role_claim {
            Some(claim) => vec![claim.clone()],
            None => ROLE_CLAIMS.map(String::from).into(),
        };
        Ok(Self {
            levels,
            role_claims,
            fallback,
        })
    }

    pub(super) fn rights<'a>(&self, claims: &'a Value) -> Rights<'a> {
        let words =
            |name: &str| Vec::from_iter(texts(&claims[name]).flat_map(|text| text.split(' ')));
        let roles = self.role_claims.iter().flat_map(|name| {
            // Auth0's own claims are named by URLs, whose dots are no path.
            let nested = || name.split('.').fold(claims, |object, key| &object[key]);
            texts(claims.get(name).unwrap_or_else(nested))
        });
        Rights {
            scopes: [words("scope"), words("scp")].concat(),
            roles: roles.collect(),
            short_scopes: words("scp"),
            has_scopes_of_client: claims.get("token_use").is_some()
                || claims.get("tid").and(claims.get("scp")).is_some(),
        }
    }

    /// The highest level that the rights give.
    pub(super) fn access(&self, rights: &Rights<'_>) -> Option<Access> {
        // A role alone must not give a client more than its user has consented to, so it needs the usual scope or a higher one.
        let has_consent = self.usual().is_none_or(|usual| {
            self.levels
                .iter()
                .any(|level| level.access >= usual.access && level.has_scope(rights))
        });
        let is_met = |level: &&Level| {
            level.fits_user(rights)
                && if level.scopes.is_empty() {
                    has_consent
                } else {
                    level.has_scope(rights)
                }
        };
        self.levels
            .iter()
            .rfind(is_met)
            .map(|level| level.access)
            .or(self.fallback)
    }

    /// Each level that this user could get by asking for a scope, with that scope. The lowest is first.
    pub(super) fn obtainable<'a>(
        &'a self,
        rights: &'a Rights<'_>,
    ) -> impl Iterator<Item = (Access, &'a str)> {
        let open = self.levels.iter().filter(|level| level.fits_user(rights));
        open.filter_map(|level| {
            Some((
                level.access,
                level
                    .scopes
                    .first()
                    .map(String::as_str)
                    .or(self.usual_scope())?,
            ))
        })
    }

    /// The scope that most users need: the user's, or else the guest's.
    pub(super) fn usual_scope(&self) -> Option<&str> {
        self.usual()?.scopes.first().map(String::as_str)
    }

    fn usual(&self) -> Option<&Level> {
        self.levels
            .iter()
            .rfind(|level| level.access < Access::Admin && !level.scopes.is_empty())
    }

    /// What a client should ask for at first. Everyone may ask for the admin's scope if it also takes a role.
    pub(super) fn first_scopes(&self) -> Vec<String> {
        let guarded = self
            .levels
            .iter()
            .filter(|level| level.access == Access::Admin && !level.roles.is_empty());
        let admins = guarded.filter_map(|level| level.scopes.first().cloned());
        self.usual_scope()
            .map(String::from)
            .into_iter()
            .chain(admins)
            .collect()
    }

    /// What each level takes, for the log.
    pub(super) fn describe(&self) -> String {
        let one = |level: &Level| {
            // A level that has only roles takes the usual scope too.
            let usual = self.usual().filter(|_| level.scopes.is_empty());
            let (access, scopes, roles) =
                (level.access, &usual.unwrap_or(level).scopes, &level.roles);
            format!("{access}: scopes {scopes:?}, roles {roles:?}")
        };
        let levels: Vec<String> = self.levels.iter().map(one).collect();
        format!(
            "{}; with roles under {:?}",
            levels.join("; "),
            self.role_claims
        )
    }
}

impl Level {
    fn has_scope(&self, rights: &Rights<'_>) -> bool {
        // A short spelling is Entra's, so by itself it never makes an admin.
        let takes_short = self.access < Access::Admin || !self.roles.is_empty();
        self.scopes.iter().any(|scope| {
            rights.scopes.contains(&scope.as_str())
                || takes_short && rights.short_scopes.contains(&short_name(scope))
        })
    }

    fn fits_user(&self, rights: &Rights<'_>) -> bool {
        if self.roles.is_empty() {
            return self.access < Access::Admin || !rights.has_scopes_of_client;
        }
        self.roles
            .iter()
            .any(|role| rights.roles.contains(&role.as_str()))
    }
}

/// A claim that is one text, or a list of them.
pub(super) fn texts(claim: &Value) -> impl Iterator<Item = &str> {
    let all = claim
        .as_array()
        .map_or(std::slice::from_ref(claim), Vec::as_slice);
    all.iter().filter_map(Value::as_str)
}

/// A scope without the URI in front of it, as `use` is of `api://shop/use`.
fn short_name(scope: &str) -> &str {
    let after_scheme = scope
        .split_once("://")
        .and_then(|(_, rest)| rest.rsplit_once('/'));
    after_scheme.map_or(scope, |(_, name)| name)
}

fn check_names(settings: &OAuth) -> Result<(), String> {
    let is_word = |scope: &str| {
        !short_name(scope).is_empty()
            && scope
                .bytes()
                .all(|byte| byte.is_ascii_graphic() && !b"\"\\".contains(&byte))
    };
    let mut scopes = settings
        .scopes
        .iter()
        .map(|(_, scope)| scope)
        .chain(&settings.requested_scopes);
    if let Some(scope) = scopes.find(|scope| !is_word(scope)) {
        return Err(format!(
            "the OAuth scope `{scope}` is not one word; give one scope, with no spaces or quotes"
        ));
    }
    for (access, scope) in &settings.scopes {
        let has_role = |access: &Access| settings.roles.iter().any(|(level, _)| level == access);
        let is_lower_twin = |(level, other): &(Access, String)| {
            level < access && short_name(other) == short_name(scope)
        };
        if !has_role(access) && settings.scopes.iter().any(is_lower_twin) {
            return Err(format!(
                "the OAuth scope `{scope}` is set for two access levels; give each level a scope of its own"
            ));
        }
    }
    match settings
        .roles
        .iter()
        .find(|(_, role)| role.trim().is_empty())
    {
        Some((access, _)) => Err(format!(
            "the OAuth role for `{access}` is empty; give its name"
        )),
        None => Ok(()),
    }
}

/// Refuses settings under which asking for a scope would be enough to rise above one's role.
fn check_roles(levels: &[Level], issuer: &Url) -> Result<(), String> {
    let host = issuer.host_str().unwrap_or_default();
    let is_entra = ENTRA_DOMAINS
        .iter()
        .any(|domain| host.ends_with(&format!(".{domain}")));
    let is_cognito = host.contains("cognito-idp.");
    let mut lower_has_role = false;
    for Level {
        access,
        scopes,
        roles,
    } in levels
    {
        let is_by_client =
            is_entra || is_cognito || scopes.iter().any(|scope| scope.starts_with("api://"));
        let why = if lower_has_role {
            Some("a lower level needs a role")
        } else {
            (*access == Access::Admin && is_by_client)
                .then_some("this issuer grants a scope to every user of a client")
        };
        if let Some(why) = why.filter(|_| roles.is_empty()) {
            let variable = access.to_string().to_uppercase();
            return Err(format!(
                "anyone could become `{access}` by asking for its OAuth scope, since {why}; \
                 name the role or group of such users in SKILLBASE_OAUTH_{variable}_ROLE, or with `OAuth::role`"
            ));
        }
        if *access == Access::Admin && roles.is_empty() {
            tracing::warn!(
                "the admin's OAuth scope needs no role, so the issuer must grant it only to admins; or set SKILLBASE_OAUTH_ADMIN_ROLE"
            );
        }
        lower_has_role |= !roles.is_empty();
    }
    Ok(())
}
