//! Finds tools by the words of a query, with BM25F. Each instance has an index of its own, so skills can come and go.

pub mod bm25;
mod index;
mod ranking;
mod terms;

pub(super) use self::index::Index;
pub(super) use self::ranking::{Candidates, rank};
pub(super) use self::terms::is_telling;
pub use self::terms::search_terms;
