//! Cargo cannot give a package another name in its own tests, so they depend on this under that name.

pub use skillbase_core::*;
