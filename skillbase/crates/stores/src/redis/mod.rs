//! Sessions kept in Redis, so that any replica can serve any request.

mod connection;
mod first_release;
mod keys;
mod store;

pub use self::store::RedisStore;
