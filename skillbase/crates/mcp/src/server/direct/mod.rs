//! Answers the commonest requests without rmcp, by the same code that answers them through it.
//!
//! For each request rmcp spawns tasks, passes the message through channels and parses it several times. Most calls need
//! none of that. This folder only ever accepts: whatever is unusual or wrong is left to rmcp, which alone words the
//! refusals. `tests/suite/mcp_direct.rs` checks that both ways give the same answers.

mod answer;
mod http;
mod plain;
mod session;
mod stdio;

pub(super) use self::http::stateless;
pub(super) use self::plain::{Plain, Route};
pub(super) use self::session::{Begun, InSession, in_session, without_stream};
pub(super) use self::stdio::{Opening, StdioCalls};
