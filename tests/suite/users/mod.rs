//! A server for many users: who they are, their credentials for other services, and their rate limits.

mod credentials;
mod issuer;
mod rate_limits;
mod recipes;
mod tokens;
