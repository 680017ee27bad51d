//! Runs the example programs as their users would.

mod clinic;
mod converter;
mod json_host;
mod order_desk;
mod pantry;
mod portal;
mod quickstart;
mod support;
mod tickets;
mod traced;
