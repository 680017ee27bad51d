//! What the benchmarks share.

pub mod contestants;
pub mod measure;
pub mod workload;
