//! The server as an OAuth resource server, which takes the JWTs of one issuer.

mod guard;
mod keys;
mod levels;
mod settings;
mod verifier;

pub(super) use self::guard::Guard;
pub use self::settings::OAuth;
