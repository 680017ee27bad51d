//! Says how much of another library's or the application's error a model may read.

use std::error::Error;
use std::ops::Deref;
use std::sync::Arc;

use super::ToolError;

/// Turns the error of a `Result` into a [`ToolError`]. The log has its whole chain of causes in each case.
///
/// ```
/// use skillbase::prelude::*;
///
/// let told = "x".parse::<u8>().public().unwrap_err();
/// assert_eq!(told.to_string(), "invalid digit found in string");
///
/// let kept = "x".parse::<u8>().internal().unwrap_err();
/// assert_eq!(kept.to_string(), "The tool failed because of an internal error.");
/// assert_eq!(kept.detail(), Some("invalid digit found in string"));
/// ```
///
/// It is sealed, so that methods can be added to it.
pub trait ResultExt<T, E>: Sized + Sealed {
    /// The model reads the error's own message, and none of its causes.
    ///
    /// # Errors
    ///
    /// If this is an `Err`.
    fn public<Kind>(self) -> Result<T, ToolError>
    where
        E: AnyError<Kind>;

    /// The model reads only that the tool failed.
    ///
    /// # Errors
    ///
    /// If this is an `Err`.
    fn internal<Kind>(self) -> Result<T, ToolError>
    where
        E: AnyError<Kind>;

    /// The model reads what the error's [`PublicError`] impl allows.
    ///
    /// # Errors
    ///
    /// If this is an `Err`.
    fn for_model(self) -> Result<T, ToolError>
    where
        E: PublicError;
}

/// It cannot be named outside this crate.
pub trait Sealed {}

impl<T, E> Sealed for Result<T, E> {}

impl<T, E> ResultExt<T, E> for Result<T, E> {
    fn public<Kind>(self) -> Result<T, ToolError>
    where
        E: AnyError<Kind>,
    {
        self.map_err(AnyError::into_public)
    }

    fn internal<Kind>(self) -> Result<T, ToolError>
    where
        E: AnyError<Kind>,
    {
        self.map_err(|error| ToolError::internal(error.into_public().in_full()))
    }

    fn for_model(self) -> Result<T, ToolError>
    where
        E: PublicError,
    {
        self.map_err(|error| for_model(&error))
    }
}

pub(super) fn for_model(error: &impl PublicError) -> ToolError {
    let shown = ToolError::showing(error);
    match error.public_message() {
        Some(message) if message == error.to_string() => shown,
        Some(message) => ToolError::new(message).with_detail(shown.in_full()),
        None => ToolError::internal(shown.in_full()),
    }
}

/// An application's error type that says once what a model may read of each variant.
///
/// Most types can [derive it](macro@crate::PublicError). Implement it by hand to give the model other words than `Display` has.
///
/// It takes effect when a `#[tool]` returns the type, and for [`ResultExt::for_model`]. A closure or a completer can
/// return the type too, if it has the derive and is not generic. Anywhere else the error is internal, as it is after a
/// bare `?` into a [`ToolError`], an `anyhow::Error` or a `Box<dyn Error>`.
///
/// ```
/// use skillbase::PublicError;
///
/// #[derive(Debug)]
/// enum ShopError {
///     SoldOut,
///     Database(std::io::Error),
/// }
/// # impl std::fmt::Display for ShopError {
/// #     fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result { write!(f, "{self:?}") }
/// # }
/// # impl std::error::Error for ShopError {}
///
/// impl PublicError for ShopError {
///     fn public_message(&self) -> Option<String> {
///         matches!(self, Self::SoldOut).then(|| "That is sold out.".to_owned())
///     }
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a `PublicError`",
    note = "implement `std::error::Error` for it, and derive or implement `PublicError`"
)]
pub trait PublicError: Error {
    /// What the model reads, or `None` to tell it only that the tool failed.
    fn public_message(&self) -> Option<String>;
}

impl<E: PublicError> PublicError for Box<E> {
    fn public_message(&self) -> Option<String> {
        E::public_message(self)
    }
}

impl<E: PublicError + ?Sized> PublicError for Arc<E> {
    fn public_message(&self) -> Option<String> {
        E::public_message(self)
    }
}

/// Any `Error`, an `anyhow::Error`, a boxed error, text, or a [`ToolError`].
///
/// `Kind` only keeps those apart, and is inferred.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an error",
    note = "implement `std::error::Error` for it, or use `.map_err(ToolError::new)` or `.map_err(ToolError::internal)`"
)]
pub trait AnyError<Kind> {
    #[doc(hidden)]
    fn into_public(self) -> ToolError;
}

#[diagnostic::do_not_recommend]
impl<E: Error> AnyError<()> for E {
    fn into_public(self) -> ToolError {
        ToolError::showing(&self)
    }
}

macro_rules! behind_a_pointer {
    ($($error:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<E: Deref<Target = $error>> AnyError<Box<$error>> for E {
            fn into_public(self) -> ToolError {
                ToolError::showing(&*self)
            }
        }
    )*};
}

behind_a_pointer!(dyn Error, dyn Error + Send, dyn Error + Send + Sync);

macro_rules! as_text {
    ($($text:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl AnyError<String> for $text {
            fn into_public(self) -> ToolError {
                ToolError::new(self)
            }
        }
    )*};
}

as_text!(String, &str);

/// What it keeps private stays so.
#[diagnostic::do_not_recommend]
impl AnyError<Self> for ToolError {
    fn into_public(self) -> ToolError {
        self
    }
}
