//! A server for many users: who they are, their credentials for other services, and their rate limits.

mod issuer;
mod recipes;
mod tokens;
