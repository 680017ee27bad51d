//! Turning what a method returns into a reply, a resource's content or a skill.

use std::borrow::Cow;
use std::error::Error;
use std::fmt::Display;
use std::ops::Deref;

use schemars::JsonSchema;
use serde::Serialize;

use super::chain::chain;
use super::nested::{HoldsResult, Unnested};
use crate::tool::recognized;
use crate::{
    Action, CallError, Content, IntoReply, PublicError, Reply, ResultExt, Tool, ToolError,
};

chain!(
    WithWords,
    WithPublicError,
    WithCauses,
    WithPointer,
    WithError,
    Plain
);

pub fn outcome<T>(_: &T) -> WithWords<T> {
    WithWords::LINK
}

#[diagnostic::on_unimplemented(
    message = "the error type `{Self}` cannot be logged",
    label = "needs `Display`",
    note = "implement `Display` for it, or return a `ToolError`"
)]
pub trait Failure: Display {}

#[diagnostic::do_not_recommend]
impl<E: Display> Failure for E {}

/// Lists the error types that can hold words for the model, each with its conversion.
macro_rules! with_words {
    ($($error:ty => $convert:expr),* $(,)?) => {$(
        impl<T> WithWords<Result<T, $error>> {
            pub fn split(&self, returned: Result<T, $error>) -> Result<T, ToolError> {
                returned.map_err($convert)
            }
        }
    )*};
}

with_words! {
    ToolError => std::convert::identity,
    CallError => ToolError::new,
    &str => ToolError::new,
    &String => ToolError::new,
    Cow<'_, str> => ToolError::new,
}

#[cfg(feature = "anyhow")]
with_words!(anyhow::Error => |error| crate::tool::of_anyhow(&error));

impl<T, E: PublicError> WithPublicError<Result<T, E>> {
    pub fn split(&self, returned: Result<T, E>) -> Result<T, ToolError> {
        returned.for_model()
    }
}

impl<T, E: Error> WithCauses<Result<T, E>> {
    pub fn split(&self, returned: Result<T, E>) -> Result<T, ToolError> {
        returned.map_err(ToolError::from)
    }
}

/// A boxed error. It is internal, unless `?` has put a `ToolError` in it.
impl<T, E: Deref<Target: Error> + Display> WithPointer<Result<T, E>> {
    pub fn split(&self, returned: Result<T, E>) -> Result<T, ToolError> {
        returned.map_err(|error| ToolError::from(&*error))
    }
}

/// A `String`, or a generic type that may turn out to be one of those above.
impl<T, E> WithError<Result<T, E>> {
    /// The bound is on the method, so that a bad error type fails here rather than sliding down the chain.
    pub fn split(&self, returned: Result<T, E>) -> Result<T, ToolError>
    where
        E: Failure + 'static,
    {
        returned.map_err(|error| recognized(&error).unwrap_or_else(|| ToolError::internal(error)))
    }
}

impl<T> Plain<T> {
    pub fn split(&self, returned: T) -> Result<T, ToolError> {
        Ok(returned)
    }
}

chain!(
    Nested,
    AsReply,
    BareAction,
    AsJson,
    NestedItems,
    NestedOptionalItems,
    AsOptionalList,
    AsList,
    Unsendable
);

pub fn reply<T>(_: &T) -> Nested<T> {
    Nested::LINK
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be sent to the model",
    label = "needs `Serialize`",
    note = "add `#[derive(serde::Serialize)]` to its type, or return text or a `Reply`",
    note = "a method that returns a future should be an `async fn`",
    note = "under `#[tool(all)]`, `#[tool(skip)]` leaves a method out"
)]
pub trait Sendable {}

impl<T: HoldsResult> Nested<T> {
    pub fn convert<V: Unnested>(&self, _: V) -> Result<Reply, ToolError> {
        Ok(Reply::new())
    }
}

impl<T: IntoReply> AsReply<T> {
    pub fn convert(&self, value: T) -> Result<Reply, ToolError> {
        value.into_reply()
    }
}

impl<T: Serialize> AsJson<T> {
    pub fn convert(&self, value: T) -> Result<Reply, ToolError> {
        Reply::json(&value)
    }
}

#[diagnostic::on_unimplemented(
    message = "an action is a part of a reply, and cannot be returned alone",
    label = "has no words for the model",
    note = "return a `Reply` with `Reply::with_action`, as in `Reply::llm_output(\"Goodbye.\").with_action(action::hangup())`"
)]
pub trait InsideReply {}

impl<T: Into<Action>> BareAction<T> {
    pub fn convert<V: InsideReply>(&self, _: V) -> Result<Reply, ToolError> {
        Ok(Reply::new())
    }
}

impl<T: IntoIterator<Item: HoldsResult>> NestedItems<T> {
    pub fn convert<V: Unnested>(&self, _: V) -> Result<Reply, ToolError> {
        Ok(Reply::new())
    }
}

impl<T: IntoIterator<Item: HoldsResult>> NestedOptionalItems<Option<T>> {
    pub fn convert<V: Unnested>(&self, _: V) -> Result<Reply, ToolError> {
        Ok(Reply::new())
    }
}

impl<T: IntoIterator<Item: Serialize>> AsList<T> {
    pub fn convert(&self, items: T) -> Result<Reply, ToolError> {
        Reply::json(&collect(items)?)
    }
}

impl<T: IntoIterator<Item: Serialize>> AsOptionalList<Option<T>> {
    pub fn convert(&self, items: Option<T>) -> Result<Reply, ToolError> {
        Reply::json(&items.map(collect).transpose()?)
    }
}

/// An iterator may never end.
fn collect<T>(items: impl IntoIterator<Item = T>) -> Result<Vec<T>, ToolError> {
    const MAX_ITEMS: usize = 1_000_000;

    let items: Vec<T> = items.into_iter().take(MAX_ITEMS + 1).collect();
    if items.len() > MAX_ITEMS {
        return Err(ToolError::new(format!(
            "The tool ran, but its result has over {MAX_ITEMS} items and cannot be sent."
        )));
    }
    Ok(items)
}

impl<T> Unsendable<T> {
    pub fn convert<V: Sendable>(&self, _: V) -> Result<Reply, ToolError> {
        Ok(Reply::new())
    }
}

chain!(NestedContent, AsContent, AsJsonContent, Unreadable);

pub fn content<T>(_: &T) -> NestedContent<T> {
    NestedContent::LINK
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a resource's content",
    label = "not text, bytes or JSON",
    note = "give a `String`, a `&str`, a `Vec<u8>`, a `&[u8]` or a `Serialize` type"
)]
pub trait Readable {}

impl<T: HoldsResult> NestedContent<T> {
    pub fn convert<V: Unnested>(&self, _: V) -> Result<Reply, ToolError> {
        Ok(Reply::new())
    }
}

impl<T: Into<Content>> AsContent<T> {
    pub fn convert(&self, value: T) -> Result<Reply, ToolError> {
        Ok(Reply::of_content(value.into()))
    }
}

impl<T: Serialize> AsJsonContent<T> {
    pub fn convert(&self, value: T) -> Result<Reply, ToolError> {
        Reply::json(&value)
    }
}

impl<T> Unreadable<T> {
    pub fn convert<V: Readable>(&self, _: V) -> Result<Reply, ToolError> {
        Ok(Reply::new())
    }
}

chain!(OutputOfResult, OutputOfPlain);
chain!(OwnReply, WithSchema, WithoutSchema);

pub fn output<T>() -> OutputOfResult<T> {
    OutputOfResult::LINK
}

impl<T, E> OutputOfResult<Result<T, E>> {
    pub fn value(&self) -> OwnReply<T> {
        OwnReply::LINK
    }
}

impl<T> OutputOfPlain<T> {
    pub fn value(&self) -> OwnReply<T> {
        OwnReply::LINK
    }
}

impl<T: IntoReply> OwnReply<T> {
    pub fn describe(&self, tool: Tool) -> Tool {
        tool
    }
}

impl<T: JsonSchema> WithSchema<T> {
    pub fn describe(&self, tool: Tool) -> Tool {
        tool.output::<T>()
    }
}

impl<T> WithoutSchema<T> {
    pub fn describe(&self, tool: Tool) -> Tool {
        tool
    }
}

#[diagnostic::on_unimplemented(
    message = "a `#[setup]` function must give `{Skill}`, not `{Self}`",
    label = "not the skill",
    note = "return `Self` or `Result<Self, E>`"
)]
pub trait SetUp<Skill> {
    fn itself(self) -> Skill;
}

#[diagnostic::do_not_recommend]
impl<S> SetUp<S> for S {
    fn itself(self) -> S {
        self
    }
}

pub fn set_up<S>(made: impl SetUp<S>) -> Result<S, ToolError> {
    Ok(made.itself())
}

#[diagnostic::on_unimplemented(
    message = "nothing reads the `{Self}` that this returns",
    label = "would be lost",
    note = "return nothing, or `Result<(), E>`"
)]
pub trait Nothing {}

#[diagnostic::do_not_recommend]
impl Nothing for () {}

pub fn nothing(_: impl Nothing) -> Result<(), ToolError> {
    Ok(())
}
