//! Small helpers that know nothing of skills. Every other folder may use them.

pub(crate) mod finite;
pub(crate) mod panic;
pub(crate) mod permits;
pub(crate) mod random;
pub(crate) mod sync;
pub mod telemetry;
pub(crate) mod text;
pub(crate) mod version;
pub(crate) mod wide_integers;
