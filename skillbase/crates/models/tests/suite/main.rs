//! The tests of this crate's public API, in one binary so that it is linked once.

mod chat;
mod disclosure;
mod examples;
mod nulls;
mod provider_turns;
mod providers;
