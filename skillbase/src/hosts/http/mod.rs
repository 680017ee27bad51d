//! What the servers share.

mod auth;
mod body;
mod health;
mod hook;
mod response;
mod state_key;
mod tower;

#[cfg(feature = "swaig")]
pub(crate) use self::auth::refusal_of_hook;
pub(crate) use self::auth::{Identify, credentials, is_same_secret, random_secret};
#[cfg(feature = "mcp")]
pub(crate) use self::body::MAX_BODY_BYTES;
pub(crate) use self::body::{BoxError, read_body};
pub use self::health::HealthService;
#[cfg(feature = "swaig")]
pub(crate) use self::health::probe;
#[cfg(feature = "swaig")]
pub(crate) use self::hook::run_hook;
pub use self::response::ResponseBody;
pub(crate) use self::response::{Refusal, json_response};
pub(crate) use self::state_key::StateKey;
pub(crate) use self::tower::tower_service;
