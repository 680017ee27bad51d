//! What the benchmarks share.

pub mod contestants;
pub mod measure;
pub mod on_rmcp;
pub mod workload;
