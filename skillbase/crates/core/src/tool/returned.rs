//! Decides what a model reads of an error whose type is known only at run time, as a closure's is.

use std::any::Any;
use std::borrow::Cow;
use std::error::Error;
use std::fmt::{Debug, Display};
use std::sync::Arc;

use super::expose::for_model;
use super::{CallError, Cause, PublicError, ToolError};

/// What an author's function returned as its error. It is internal unless its type says that it is for the model.
pub(crate) fn error_of(error: impl Display + Debug + 'static) -> ToolError {
    // `source` is out of reach without a bound that text and boxes would fail, so the log has the causes from `Debug`.
    recognized(&error).unwrap_or_else(|| ToolError::internal(format!("{error:#}: {error:?}")))
}

/// The error, if it is of a type that can hold words for the model.
pub(crate) fn recognized(error: &dyn Any) -> Option<ToolError> {
    if let Some(own) = error.downcast_ref::<ToolError>() {
        return Some(own.clone());
    }
    if let Some(text) = as_text(error) {
        return Some(ToolError::new(text));
    }
    if let Some(failed_call) = error.downcast_ref::<CallError>() {
        return Some(match failed_call.cause() {
            Cause::SignIn => ToolError::sign_in(failed_call),
            _ => ToolError::new(failed_call),
        });
    }
    // A box is internal, unless `?` has put a `ToolError` in it.
    if let Some(boxed) = error.downcast_ref::<Box<dyn Error + Send + Sync>>() {
        return Some(ToolError::from(&**boxed));
    }
    if let Some(boxed) = error.downcast_ref::<Box<dyn Error>>() {
        return Some(ToolError::from(&**boxed));
    }
    #[cfg(feature = "anyhow")]
    if let Some(error) = error.downcast_ref() {
        return Some(of_anyhow(error));
    }
    let mut derived = inventory::iter::<DerivedError>.into_iter();
    derived.find_map(|DerivedError(recognize)| recognize(error))
}

/// A type that has `#[derive(PublicError)]`. Generic code cannot ask whether a type has a trait, so the derive lists it.
#[derive(Debug)]
pub struct DerivedError(fn(&dyn Any) -> Option<ToolError>);

inventory::collect!(DerivedError);

impl DerivedError {
    /// The entry for `E`, by itself or in a `Box` or an `Arc`.
    pub const fn of<E: PublicError + 'static>() -> Self {
        Self(|error| {
            let boxed = error.downcast_ref::<Box<E>>().map(Box::as_ref);
            let shared = error.downcast_ref::<Arc<E>>().map(Arc::as_ref);
            error
                .downcast_ref::<E>()
                .or(boxed)
                .or(shared)
                .map(for_model)
        })
    }
}

fn as_text(error: &dyn Any) -> Option<&str> {
    let owned = error.downcast_ref::<String>().map(String::as_str);
    let literal = error.downcast_ref::<&str>().copied();
    let either = error.downcast_ref::<Cow<'_, str>>().map(Cow::as_ref);
    owned.or(literal).or(either)
}

/// Shows the outermost layer if that is text, as from `bail!` or `context`.
#[cfg(feature = "anyhow")]
pub(crate) fn of_anyhow(error: &anyhow::Error) -> ToolError {
    let owned = error.downcast_ref::<String>().map(String::as_str);
    let literal = error.downcast_ref::<&str>().copied();
    // anyhow finds a type in any layer, but displays only the outermost.
    let outermost = error.to_string();
    // An `ensure!` with no message quotes its source code and the values that it compared.
    let is_authors = !outermost.starts_with("Condition failed: `");
    if is_authors && [owned, literal].contains(&Some(&outermost)) {
        ToolError::showing(&**error)
    } else {
        ToolError::from(&**error)
    }
}
