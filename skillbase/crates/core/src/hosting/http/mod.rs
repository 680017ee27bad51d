//! What the HTTP hosts share: credentials, bodies, refusals, and sealed pending calls.
//!
//! Needs the feature `http`.

mod auth;
mod body;
pub(crate) mod health;
pub(crate) mod response;
mod state_key;

pub use self::auth::{Identify, credentials, is_same_secret, random_secret, text_of};
pub use self::body::{BoxError, MAX_BODY_BYTES, read_body};
pub use self::response::{Refusal, ResponseFuture, json_response, respond};
pub use self::state_key::StateKey;
