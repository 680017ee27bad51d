//! Runs the example programs as their users would.

mod clinic;
mod converter;
mod portal;
mod quickstart;
mod support;
mod tickets;
