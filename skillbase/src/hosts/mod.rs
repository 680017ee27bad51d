//! The places where skills are used. Each has its dialect, and none knows another.

pub mod mcp;
pub mod providers;
pub mod skill_files;
pub mod swaig;
