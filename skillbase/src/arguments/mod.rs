//! From a model's argument text to a handler's types.
//!
//! Well-formed arguments take one pass ([`guided`]), checked as they stream by. When that fails, [`conform`]
//! repairs what has exactly one meaning or reports every fault, and the repaired text takes the first pass again.

mod coerce;
mod conform;
mod explain;
mod fault;
mod fits;
mod guided;
mod key;
mod param;
mod policy;
mod signature;
pub(crate) mod slots;
mod tree;

pub(crate) use self::coerce::read_as_declared;
#[cfg(feature = "cli")]
pub(crate) use self::explain::either;
pub use self::fault::{Fault, Mismatch};
pub(crate) use self::fault::{Faults, Path};
pub use self::param::{Param, Parameter};
pub use self::policy::ArgumentPolicy;
pub(crate) use self::signature::{Arguments, Signature};
