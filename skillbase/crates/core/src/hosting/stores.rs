//! The limits that a [`SessionStore`](crate::SessionStore) keeps to, and how one is opened from the environment.

pub use crate::agent::OpenRedis;
pub use crate::session::{
    IDLE_LIMIT, KEPT_BYTES_A_CALLER, KEPT_NOTICES, KEPT_RESULTS_A_CALLER, STORE_TIMEOUT,
};
