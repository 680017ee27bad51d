//! The tests of this crate's public API, in one binary so that it is linked once.

mod gateway;
mod knowledge;
mod math;
mod offline;

// No code names the crate, which would then not be linked.
use skillbase_builtin as _;
