//! The server as an OAuth resource server, which takes the JWTs of one issuer.

mod guard;
mod keys;
mod settings;

pub(super) use self::guard::Guard;
pub use self::settings::OAuth;
