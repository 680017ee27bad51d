//! Decoding and injecting a method's parameters.

use std::any::Any;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};

use super::chain::chain;
pub use crate::arguments::slots::Text;
use crate::arguments::slots::{ParamSlot, Slot, Slots};
use crate::{CallContext, ConfigValues, Invocation, Mismatch, Secret, ToolError};

chain!(Decodable, Undecodable);

pub fn slot<T>() -> Decodable<T> {
    Decodable::LINK
}

impl<'de, T: Deserialize<'de>> Decodable<T> {
    pub fn with(&self, default: Option<fn() -> T>) -> ParamSlot<T> {
        ParamSlot {
            value: None,
            default,
        }
    }
}

/// A type that cannot be decoded is reported where its parameter is declared, and must not be again here.
impl<T> Undecodable<T> {
    pub fn with(&self, _: Option<fn() -> T>) -> Self {
        Self::LINK
    }
}

impl<'de, T> Slot<'de> for Undecodable<T> {
    type Value = T;

    fn fill<D: Deserializer<'de>>(&mut self, _: D) -> Result<(), D::Error> {
        Ok(())
    }

    fn finish(self) -> Option<T> {
        None
    }
}

pub fn arguments<'a, S: Slots<'a>>(call: Invocation<'a>, slots: S) -> Result<S::Values, Mismatch> {
    call.arguments.fill(slots)
}

pub fn config_values<'a, S: Slots<'a>>(
    values: ConfigValues<'a>,
    slots: S,
) -> Result<S::Values, Mismatch> {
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

/// A list of texts as a `&[&str]` takes it.
pub fn borrowed_texts(texts: &[String]) -> Vec<&str> {
    texts.iter().map(String::as_str).collect()
}

/// What holds the value of a `&T` parameter.
pub trait Borrowable {
    type Owner;
}

impl<T> Borrowable for T {
    type Owner = T;
}

impl Borrowable for Path {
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

#[diagnostic::on_unimplemented(
    message = "a question cannot ask for a `Secret`",
    label = "the client would see it",
    note = "send the user to a page of your own with `call.ask_to_open(..)`, or make it a field of the skill's configuration"
)]
pub trait FromTheUser {}

impl MaybeSecret<Secret> {
    pub fn refuse_answer<T: FromTheUser>(&self) {}
}

impl<S: ?Sized> NotSecret<S> {
    pub fn refuse_answer<T>(&self) {}
}

chain!(Answered, Unanswerable);

/// As with [`slot`], a type that cannot be decoded has been reported where its question is declared.
pub fn answer<T>() -> Answered<T> {
    Answered::LINK
}

impl<T: DeserializeOwned> Answered<T> {
    pub fn of(&self, call: Invocation<'_>, key: &str) -> Result<T, ToolError> {
        call.context().declared_answer(key)
    }
}

impl<T> Unanswerable<T> {
    pub fn of(&self, _: Invocation<'_>, key: &str) -> Result<T, ToolError> {
        Err(ToolError::internal(key))
    }
}
