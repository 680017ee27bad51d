//! The limits that a [`SessionStore`](crate::SessionStore) keeps to, and how one is opened from the environment.

use std::io;

use crate::AgentBuilder;
pub use crate::session::{
    IDLE_LIMIT, KEPT_BYTES_A_CALLER, KEPT_NOTICES, KEPT_RESULTS_A_CALLER, STORE_TIMEOUT,
};

/// Gives a builder the store that `SKILLBASE_REDIS_URL` names. The feature `redis` registers one with `inventory::submit!`.
#[derive(Debug)]
pub struct OpenRedis(pub fn(AgentBuilder, String) -> io::Result<AgentBuilder>);

inventory::collect!(OpenRedis);
