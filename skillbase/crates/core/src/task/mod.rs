//! Tasks: calls that may outlast their request. Each is a record in the store, and the replica that runs it holds a lease.
//!
//! `start.rs` takes a call off its request, and `running.rs` runs it through the usual pipeline. `handle.rs` is how any
//! replica reads and changes one. `worker.rs` has a replica's lease, and `recovery.rs` acts when one has run out.

mod allowance;
mod checkpoint;
mod ending;
mod handle;
mod record;
mod recovery;
mod running;
mod start;
mod steps;
mod tools;
mod waiting;
mod worker;

pub use self::handle::{Task, TaskState, TaskStatus};
pub(crate) use self::record::RESULT_LIFETIME;
pub(crate) use self::running::Running;
pub(crate) use self::start::start;
pub(crate) use self::tools::tools;
pub(crate) use self::worker::Worker;
