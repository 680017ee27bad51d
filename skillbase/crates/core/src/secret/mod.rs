//! Secrets, and their redaction from errors and logs.

mod credentials;
mod known;
mod redact;
mod urls;
mod value;

pub(crate) use self::credentials::Credentials;
pub(crate) use self::redact::{REDACTED, Redactable, redact, redact_known, redact_long};
pub use self::value::Secret;
