//! Taking what a function of `#[param(complete = ..)]` gives, which a macro cannot see.

use std::fmt::Display;

use crate::ToolError;
use crate::sync::BoxFuture;
use crate::tool::error_of;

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
impl<T: Into<String> + Send, E: Display + Send + 'static> Completions<()> for Result<Vec<T>, E> {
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
