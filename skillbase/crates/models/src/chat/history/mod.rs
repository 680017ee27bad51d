//! A chat's messages, in the API's own form, and the part of them that a request carries. Nothing here waits.

mod media;
pub(super) mod pages;
pub(super) mod read;
mod shorten;
mod view;
pub(super) mod write;

pub(super) use self::view::View;
