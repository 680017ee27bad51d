//! What a host keeps in a session for itself.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Agent, MAX_ID_BYTES, Session};
use crate::session::{Caller, Checkout, SessionKey, StoreError};
use crate::tool::{CallError, CallErrorKind};
use crate::util::random::random_id;

/// A session in the agent's store, with what its host said as it began, such as a client's handshake.
#[derive(Debug)]
#[non_exhaustive]
pub struct HostSession {
    /// The session.
    pub session: Session,
    /// What it was started with.
    pub handshake: Value,
}

impl HostSession {
    /// As [`Agent::start_session`].
    ///
    /// # Errors
    ///
    /// If the store fails.
    pub async fn start(agent: &Agent, caller: Caller, handshake: Value) -> Result<Self, CallError> {
        let id = random_id()
            .map_err(|error| CallError::new(CallErrorKind::Unavailable, error.to_string()))?;
        let session = agent.open_stored(caller, &id);
        if let Some(stored) = session.stored() {
            let created = stored.create(&session.state, handshake.clone()).await;
            created.inspect_err(|_| session.forget())?;
        }
        Ok(Self { session, handshake })
    }

    /// As [`Agent::find_session`].
    ///
    /// # Errors
    ///
    /// If the store fails.
    pub async fn find(agent: &Agent, caller: Caller, id: &str) -> Result<Option<Self>, CallError> {
        if id.is_empty()
            || id.len() > MAX_ID_BYTES
            || !SessionKey::new(agent.name(), &caller, id).is_session()
        {
            return Ok(None);
        }
        let session = agent.open_stored(caller, id);
        let Some(stored) = session.stored() else {
            return Ok(None);
        };
        match Checkout::open(&session.state, stored).await {
            Ok(checkout) => Ok(Some(Self {
                handshake: checkout.host_data().await,
                session,
            })),
            Err(StoreError::Ended) => {
                session.forget();
                Ok(None)
            }
            Err(error) => Err(error.into()),
        }
    }

    /// What a host keeps in a session under `namespace`, such as `mcp:log-level`. It is the default if there is no `T`.
    pub fn data<T: DeserializeOwned + Default>(session: &Session, namespace: &str) -> T {
        session.state.read(namespace).unwrap_or_default()
    }

    /// Changes and saves that [data](Self::data), as a call would change skill data.
    ///
    /// # Errors
    ///
    /// If what is stored is not a `T`, or the store fails.
    pub async fn update_data<T, R>(
        session: &Session,
        namespace: &str,
        change: impl FnOnce(&mut T) -> R,
    ) -> Result<R, CallError>
    where
        T: Serialize + DeserializeOwned + Default,
    {
        let updated = session
            .change(namespace, |state| state.update(namespace, change))
            .await?;
        updated.map_err(|problem| CallError::new(CallErrorKind::Failed, problem))
    }

    /// Whether a stored session is gone from its store. Asking counts as a use of it, and so keeps it from expiring.
    pub async fn has_ended(session: &Session) -> bool {
        match session.stored() {
            Some(stored) => session.agent.store().load(stored.key()).await == Ok(None),
            None => false,
        }
    }
}
