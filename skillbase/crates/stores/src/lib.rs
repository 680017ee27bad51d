//! The session stores of [skillbase](https://docs.rs/skillbase) that outlast a process.
//!
//! Depend on `skillbase`, which re-exports them.

#![cfg_attr(docsrs, feature(doc_cfg))]
#![warn(missing_docs, missing_debug_implementations)]

#[cfg(any(feature = "redis", feature = "sqlite"))]
mod lease;
#[cfg(feature = "redis")]
mod redis;
#[cfg(feature = "sqlite")]
mod sqlite;

#[cfg(feature = "redis")]
pub use self::redis::RedisStore;
#[cfg(feature = "sqlite")]
pub use self::sqlite::SqliteStore;
