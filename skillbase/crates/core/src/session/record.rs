//! The JSON of a session in a store.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::state::{Contents, Grant};
use super::{Access, Caller, SavedSession, SessionState};
use crate::util::random::random_id;
use crate::util::version::FormatVersion;

#[derive(Serialize, Deserialize)]
struct Envelope {
    version: FormatVersion<1>,
    value: Stored,
}

#[derive(Default, Serialize, Deserialize)]
struct Stored {
    /// The caller as the application identified them.
    identified: Option<Caller>,
    session: Option<SavedSession>,
    /// What the host that started the session keeps with it.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    host: Value,
    /// A random ID, by which a store can tell a write that is sent again from another that is alike.
    #[serde(default)]
    write: String,
}

pub(super) fn encode(state: &SessionState, host: &Value) -> serde_json::Result<String> {
    let Contents {
        grant,
        data,
        used_approvals,
        name,
    } = state.contents();
    let own = state.identified().access();
    let Grant { from, to } = grant.unwrap_or(Grant { from: own, to: own });
    let identified = state.identified().clone().with_access(from);
    let mut session = SavedSession::new(identified.clone().with_access(to), data);
    (session.resumed, session.name) = (used_approvals, name);
    envelop(Stored {
        identified: Some(identified),
        session: Some(session),
        host: host.clone(),
        write: String::new(),
    })
}

/// A session with nothing in it, and a name that the one before it did not have.
pub(super) fn empty() -> serde_json::Result<String> {
    let mut session = SavedSession::new(Caller::default(), Default::default());
    session.name = Some(random_id().map_err(serde_json::Error::io)?);
    envelop(Stored {
        identified: Some(Caller::default()),
        session: Some(session),
        ..Stored::default()
    })
}

fn envelop(mut value: Stored) -> serde_json::Result<String> {
    value.write = random_id().map_err(serde_json::Error::io)?;
    serde_json::to_string(&Envelope {
        version: FormatVersion,
        value,
    })
}

/// The contents, and what the host keeps. A caller with no access level has `default_access`.
pub(super) fn decode(json: &str, default_access: Access) -> serde_json::Result<(Contents, Value)> {
    let Stored {
        identified,
        session,
        host,
        ..
    } = serde_json::from_str::<Envelope>(json)?.value;
    let Some((identified, session)) = identified.zip(session) else {
        return Ok((Contents::default(), host));
    };
    let (from, to) = (
        identified.access.unwrap_or(default_access),
        session.caller.access(),
    );
    let contents = Contents {
        grant: (from != to).then_some(Grant { from, to }),
        data: session.data,
        used_approvals: session.resumed,
        name: session.name,
    };
    Ok((contents, host))
}
