//! Cuts a reply that is too large into pages, which joined are the whole. Nothing here waits or stores.

mod json;
mod piece;
mod split;

pub(crate) use self::piece::{Content as PageContent, Piece};
pub(crate) use self::split::{Split, split};
