//! Calling a function of `#[param(complete = ..)]`, whose parameters and result a macro cannot see.

use std::fmt::{Debug, Display};

use crate::tool::error_of;
use crate::util::sync::BoxFuture;
use crate::{CallContext, PartialArgument, ToolError};

/// `Takes` only keeps the impls apart.
#[diagnostic::on_unimplemented(
    message = "this function does not have the parameters of a completer",
    label = "takes something else",
    note = "take `&self`, then `typed: &str` or `partial: &PartialArgument`, and last `call: &CallContext` if you need it"
)]
pub trait Completer<'a, Skill, Takes, Given> {
    fn ask(self, skill: &'a Skill, partial: &'a PartialArgument, call: &'a CallContext) -> Given;
}

#[diagnostic::do_not_recommend]
impl<'a, Skill: 'a, T: Typed + ?Sized + 'a, Given, F> Completer<'a, Skill, (&'a T,), Given> for F
where
    F: FnOnce(&'a Skill, &'a T) -> Given,
{
    fn ask(self, skill: &'a Skill, partial: &'a PartialArgument, _: &'a CallContext) -> Given {
        self(skill, T::of(partial))
    }
}

#[diagnostic::do_not_recommend]
impl<'a, Skill: 'a, T: Typed + ?Sized + 'a, Given, F>
    Completer<'a, Skill, (&'a T, CallContext), Given> for F
where
    F: FnOnce(&'a Skill, &'a T, &'a CallContext) -> Given,
{
    fn ask(self, skill: &'a Skill, partial: &'a PartialArgument, call: &'a CallContext) -> Given {
        self(skill, T::of(partial), call)
    }
}

/// A form in which a completer can take what the user has typed.
pub trait Typed {
    fn of(partial: &PartialArgument) -> &Self;
}

impl Typed for str {
    fn of(partial: &PartialArgument) -> &Self {
        partial.typed()
    }
}

impl Typed for PartialArgument {
    fn of(partial: &PartialArgument) -> &Self {
        partial
    }
}

pub fn ask_completer<'a, Skill, Takes, Given>(
    completer: impl Completer<'a, Skill, Takes, Given>,
    skill: &'a Skill,
    partial: &'a PartialArgument,
    call: &'a CallContext,
) -> Given {
    completer.ask(skill, partial, call)
}

/// `Kind` only keeps the impls apart.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a list of completions",
    label = "gives something else",
    note = "write `fn(&self, typed: &str) -> Vec<String>`, which may be `async` and may give a `Result`"
)]
pub trait Completions<Kind> {
    fn values(self) -> impl Future<Output = Result<Vec<String>, ToolError>> + Send;
}

#[diagnostic::do_not_recommend]
impl<T: Into<String> + Send> Completions<()> for Vec<T> {
    async fn values(self) -> Result<Vec<String>, ToolError> {
        Ok(self.into_iter().map(Into::into).collect())
    }
}

#[diagnostic::do_not_recommend]
impl<T: Into<String> + Send, E: Display + Debug + Send + 'static> Completions<()>
    for Result<Vec<T>, E>
{
    async fn values(self) -> Result<Vec<String>, ToolError> {
        self.map_err(error_of)?.values().await
    }
}

#[diagnostic::do_not_recommend]
impl<F: Future<Output: Completions<()>> + Send> Completions<fn()> for F {
    async fn values(self) -> Result<Vec<String>, ToolError> {
        let values = self.await.values();
        values.await
    }
}

/// Boxed, so that a type which does not fit is reported here alone, and not again where this is awaited.
pub fn completions<'a, Kind: 'a>(
    given: impl Completions<Kind> + 'a,
) -> BoxFuture<'a, Result<Vec<String>, ToolError>> {
    Box::pin(given.values())
}
