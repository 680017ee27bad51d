//! Decoding and injecting a method's parameters.

use std::any::Any;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::chain;
pub use crate::arguments::slots::Text;
use crate::arguments::slots::{Slot, Slots};
use crate::{CallContext, ConfigValues, Invocation, Mismatch, Parameter, Secret, ToolError};

/// The opaque result keeps a type that is no [`Parameter`] from failing again wherever the slot is used.
#[inline]
pub fn slot<'de, T: Parameter>(default: Option<fn() -> T>) -> impl Slot<'de, Value = T> {
    (None, default)
}

#[inline]
pub fn text_slot<'de, T: Deserialize<'de>>(default: Option<fn() -> T>) -> impl Slot<'de, Value = T> {
    (None, default)
}

#[inline]
pub fn arguments<'a, S: Slots<'a>>(call: Invocation<'a>, slots: S) -> Result<S::Values, Mismatch> {
    call.arguments.fill(slots)
}

pub fn config_values<'a, S: Slots<'a>>(values: ConfigValues<'a>, slots: S) -> Result<S::Values, Mismatch> {
    values.0.fill(slots)
}

pub fn inject<T: ?Sized + 'static>(call: Invocation<'_>) -> Result<&T, ToolError> {
    // `Any` cannot name an unsized `T`, but it can name a function that gives one.
    let itself: fn(&CallContext) -> &CallContext = |context| context;
    match (&itself as &dyn Any).downcast_ref::<fn(&CallContext) -> &T>() {
        Some(itself) => Ok(itself(call.context())),
        None => call.context().service(),
    }
}

/// What holds the value of a `&T` parameter.
pub trait Lend {
    type Owner;
}

impl<T> Lend for T {
    type Owner = T;
}

impl Lend for Path {
    type Owner = PathBuf;
}

chain!(MaybeSecret, NotSecret);

pub fn maybe_secret<T: ?Sized>() -> MaybeSecret<T> {
    MaybeSecret::LINK
}

#[diagnostic::on_unimplemented(
    message = "a `Secret` cannot be a tool's parameter",
    label = "the model would have to know it",
    note = "make it a field of the skill's `#[derive(Config)]` struct, and read it from `self`"
)]
pub trait FromTheModel {}

impl MaybeSecret<Secret> {
    pub fn refuse<T: FromTheModel>(&self) {}
}

impl<S: ?Sized> NotSecret<S> {
    pub fn refuse<T>(&self) {}
}
