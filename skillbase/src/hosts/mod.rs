//! The places where skills are used. Each has its dialect, and none knows another.

mod dialect_error;
#[cfg(any(feature = "swaig", feature = "mcp"))]
pub(crate) mod http;
pub mod mcp;
pub mod providers;
pub mod skill_files;
pub mod swaig;

pub use self::dialect_error::DialectError;
