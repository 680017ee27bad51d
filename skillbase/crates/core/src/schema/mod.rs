//! The normalized schema of a tool, and the rewriting steps that hosts' dialects are made of.
//!
//! A normalized schema has its references inlined (except recursion), its objects closed, no `title`, `$schema`
//! or Rust number formats, and an optional property simply left out of `required`. It has null too only where
//! that means something else.

mod compile;
mod compiled;
mod derived;
mod error;
mod javascript;
mod keywords;
mod literal;
mod merge;
mod node;
mod normalize;
mod nulls;
mod numeral;
mod origin;
mod pattern;
mod publish;
pub mod rewrite;
mod root_union;
pub(crate) mod rules;
mod simplify;

pub(crate) use self::compiled::Schema;
pub(crate) use self::derived::Generator;
pub use self::error::SchemaError;
use self::error::property_path;
use self::keywords::Object;
pub(crate) use self::keywords::percent_decoded;
pub use self::keywords::{LOWER_BOUNDS, UPPER_BOUNDS};
pub(crate) use self::literal::{Literal, Violation};
pub(crate) use self::nulls::{NullMeaning, Step};
pub(crate) use self::numeral::Numeral;
pub(crate) use self::origin::Origin;
pub(crate) use self::publish::COMPUTED_DEFAULT;
