//! The error of a buffered value, which can be seen even where serde swallows it.

use std::cell::RefCell;
use std::fmt;

use serde::de::{self, Expected, Unexpected};

thread_local! {
    /// serde makes an error from nothing but a message, so there is no other place to record it.
    static RECORD: RefCell<Option<Vec<Refusal>>> = const { RefCell::new(None) };
}

/// Why a type did not take a value.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Refusal {
    Missing(&'static str),
    Other(String),
}

/// The result of `work`, which must not panic, and each refusal that was made during it.
pub(super) fn record<T>(work: impl FnOnce() -> T) -> (T, Vec<Refusal>) {
    let outer = RECORD.replace(Some(Vec::new()));
    let result = work();
    (result, RECORD.replace(outer).unwrap_or_default())
}

impl Refusal {
    fn recorded(self) -> Self {
        RECORD.with_borrow_mut(|record| {
            if let Some(record) = record {
                record.push(self.clone());
            }
        });
        self
    }
}

impl de::Error for Refusal {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::Other(message.to_string()).recorded()
    }

    fn missing_field(field: &'static str) -> Self {
        Self::Missing(field).recorded()
    }

    /// A null is called null, as in JSON, also when it was handed over as an `Option`.
    fn invalid_type(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        let found = match found {
            Unexpected::Option => Unexpected::Unit,
            other => other,
        };
        Self::custom(serde_json::Error::invalid_type(found, expected))
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing(field) => write!(f, "missing field `{field}`"),
            Self::Other(message) => f.write_str(message),
        }
    }
}

impl std::error::Error for Refusal {}
