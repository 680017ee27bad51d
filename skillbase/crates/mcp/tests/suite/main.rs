//! The tests of this crate's public API, in one binary so that it is linked once.

mod questions;
mod resources;
mod server;
