//! The store in an SQLite file.

mod database;
mod store;

pub use self::store::SqliteStore;
