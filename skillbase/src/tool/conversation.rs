//! What lasts between the calls of one conversation.

use std::cell::Cell;
use std::sync::Mutex;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::{Caller, ToolError};
use crate::sync::lock;

#[derive(Debug, Default)]
pub(crate) struct Conversation {
    pub(crate) caller: Mutex<Caller>,
    /// Each skill instance's data, by its namespace.
    pub(crate) data: Mutex<Map<String, Value>>,
    /// Held for the whole of an update, so that `data` stays readable from inside one.
    updating: Mutex<()>,
}

impl Conversation {
    pub(crate) fn new(caller: Caller, data: Map<String, Value>) -> Self {
        Self {
            caller: caller.into(),
            data: data.into(),
            updating: Mutex::default(),
        }
    }

    pub(crate) fn read<T: DeserializeOwned + Default>(
        &self,
        namespace: &str,
    ) -> Result<T, ToolError> {
        let stored = lock(&self.data).get(namespace).cloned();
        let Some(stored) = stored else {
            return Ok(T::default());
        };
        serde_json::from_value(stored).map_err(|error| {
            let kind = std::any::type_name::<T>();
            ToolError::internal(format!(
                "the data under `{namespace}` is not a `{kind}`: {error}"
            ))
        })
    }

    pub(super) fn update<T, R>(
        &self,
        namespace: &str,
        change: impl FnOnce(&mut T) -> R,
    ) -> Result<R, ToolError>
    where
        T: Serialize + DeserializeOwned + Default,
    {
        let _outermost = Outermost::enter()?;
        let _turn = lock(&self.updating);
        let mut data = self.read(namespace)?;
        let result = change(&mut data);
        let changed = serde_json::to_value(data)?;
        lock(&self.data).insert(namespace.to_owned(), changed);
        Ok(result)
    }
}

/// Turns an update inside an update, which would wait for itself, into an error.
struct Outermost;

thread_local!(static IS_UPDATING: Cell<bool> = const { Cell::new(false) });

impl Outermost {
    fn enter() -> Result<Self, ToolError> {
        match IS_UPDATING.replace(true) {
            false => Ok(Self),
            true => Err(ToolError::internal(
                "`update_skill_data` was called inside another update; make them one",
            )),
        }
    }
}

impl Drop for Outermost {
    fn drop(&mut self) {
        IS_UPDATING.set(false);
    }
}
