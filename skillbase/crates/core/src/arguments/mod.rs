//! From a model's argument text to a handler's types.
//!
//! Well-formed arguments take one pass ([`validating`]), checked as they stream by. When that fails, [`repair`]
//! repairs what has exactly one meaning or reports every fault, and the repaired text takes the first pass again.
//! Where serde reads fields in a buffer of its own, a [`rehearsal`] comes first.

mod buffered;
mod coerce;
mod decode;
mod duration;
mod explain;
mod fault;
mod form;
mod formats;
mod key;
mod layout;
mod limits;
mod param;
mod policy;
mod probe;
mod refusal;
mod rehearsal;
mod repair;
mod rounding;
mod signature;
pub(crate) mod slots;
mod survey;
mod tree;
mod validate;
mod validating;
mod value_type;

pub(crate) use self::coerce::read_variable;
pub(crate) use self::decode::Arguments;
pub(crate) use self::duration::is_duration;
pub use self::fault::{Fault, Mismatch};
pub(crate) use self::fault::{Faults, Path};
pub(crate) use self::form::Form;
pub use self::param::{Param, Parameter};
pub use self::policy::ArgumentPolicy;
pub use self::repair::meant_object_text;
pub(crate) use self::signature::Signature;
pub use self::value_type::ValueType;
