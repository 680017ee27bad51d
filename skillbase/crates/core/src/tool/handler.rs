//! How a call reaches the code that answers it.

use std::borrow::Cow;
use std::fmt::{self, Debug, Display};
use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;

use super::{CallContext, PromptMessage, Reply, ToolError, error_of};
use crate::arguments::{Arguments, Mismatch};
use crate::util::sync::BoxFuture;

/// A call whose arguments are decoded. It runs when it is polled, which is after any approval.
pub struct Run<'a>(pub(crate) BoxFuture<'a, Result<Reply, ToolError>>);

impl<'a> Run<'a> {
    /// Wraps the future that answers the call.
    pub fn new(future: impl Future<Output = Result<Reply, ToolError>> + Send + 'a) -> Self {
        Self(Box::pin(future))
    }
}

impl fmt::Debug for Run<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Run").finish_non_exhaustive()
    }
}

/// One call, as the handler of [`Tool::declared`](super::Tool::declared) receives it.
///
/// All that it lends lasts until the call ends, so the handler's future may borrow from it.
#[derive(Clone, Copy)]
pub struct Invocation<'a> {
    pub(crate) arguments: Arguments<'a>,
    pub(crate) context: &'a CallContext,
}

impl<'a> Invocation<'a> {
    /// Decodes the arguments in one pass, checking them against the tool's schema.
    ///
    /// # Errors
    ///
    /// If they do not fit as they are.
    pub fn arguments<T: Deserialize<'a>>(self) -> Result<T, Mismatch> {
        self.arguments.decode()
    }

    /// The skill that the tool belongs to.
    ///
    /// # Errors
    ///
    /// If the skill is of another type.
    pub fn skill<S: 'static>(self) -> Result<&'a S, ToolError> {
        self.context.skill()
    }

    /// The skill that the tool belongs to, in the `Arc` that its calls share.
    ///
    /// # Errors
    ///
    /// If the skill is of another type.
    pub fn shared_skill<S: Send + Sync + 'static>(self) -> Result<Arc<S>, ToolError> {
        self.context.0.instance.owner().shared_state()
    }

    /// The call's context.
    pub fn context(self) -> &'a CallContext {
        self.context
    }
}

impl fmt::Debug for Invocation<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Invocation")
            .field("instance", &self.context.instance())
            .finish_non_exhaustive()
    }
}

/// A closure that answers a tool's calls: `|arguments: A| async { .. }`, or `|arguments: A, call: CallContext|`.
///
/// `Shape` only tells the two apart, and is inferred.
#[diagnostic::on_unimplemented(
    message = "this closure cannot answer a tool's calls",
    note = "write `|arguments: Arguments| async move {{ .. }}` or `|arguments: Arguments, call: CallContext| async move {{ .. }}`, with the types",
    note = "the future must be `Send`, and give `()`, text, a `Value`, a `Reply` or a `Result` of these; `Reply::json` takes any `Serialize` type"
)]
pub trait Handler<A, Shape>: Send + Sync + 'static {
    #[doc(hidden)]
    const TAKES_CONTEXT: bool = false;
    #[doc(hidden)]
    fn answer(
        &self,
        arguments: A,
        call: Invocation<'_>,
    ) -> impl Future<Output = Result<Reply, ToolError>> + Send;
}

#[diagnostic::do_not_recommend]
impl<A: Send, F, Answer> Handler<A, fn(A)> for F
where
    F: Fn(A) -> Answer + Send + Sync + 'static,
    Answer: Future<Output: IntoReply> + Send,
{
    async fn answer(&self, arguments: A, _: Invocation<'_>) -> Result<Reply, ToolError> {
        self(arguments).await.into_reply()
    }
}

#[diagnostic::do_not_recommend]
impl<A: Send, F, Answer> Handler<A, fn(A, CallContext)> for F
where
    F: Fn(A, CallContext) -> Answer + Send + Sync + 'static,
    Answer: Future<Output: IntoReply> + Send,
{
    const TAKES_CONTEXT: bool = true;

    async fn answer(&self, arguments: A, call: Invocation<'_>) -> Result<Reply, ToolError> {
        self(arguments, call.context().clone()).await.into_reply()
    }
}

/// A value that a tool can return as something other than its JSON.
///
/// Implement it for a type of your own to decide what the model reads. `#[tool]` prefers it to `Serialize`.
///
/// ```
/// use skillbase::{IntoReply, Reply, ToolError};
///
/// struct Cents(u32);
///
/// impl IntoReply for Cents {
///     fn into_reply(self) -> Result<Reply, ToolError> {
///         Ok(Reply::llm_output(format!("{}.{:02} euros", self.0 / 100, self.0 % 100)))
///     }
/// }
///
/// assert_eq!(Cents(1205).into_reply()?.text(), "12.05 euros");
/// # Ok::<(), ToolError>(())
/// ```
pub trait IntoReply {
    /// Makes the reply.
    ///
    /// # Errors
    ///
    /// If the value stands for a failure.
    fn into_reply(self) -> Result<Reply, ToolError>;
}

impl IntoReply for Reply {
    fn into_reply(self) -> Result<Reply, ToolError> {
        Ok(self)
    }
}

impl IntoReply for () {
    fn into_reply(self) -> Result<Reply, ToolError> {
        Ok(Reply::new())
    }
}

impl IntoReply for std::convert::Infallible {
    fn into_reply(self) -> Result<Reply, ToolError> {
        match self {}
    }
}

impl IntoReply for Value {
    fn into_reply(self) -> Result<Reply, ToolError> {
        Reply::json(&self)
    }
}

macro_rules! text_replies {
    ($($text:ty),*) => {$(
        impl IntoReply for $text {
            fn into_reply(self) -> Result<Reply, ToolError> {
                Ok(Reply::llm_output(self))
            }
        }
    )*};
}

text_replies!(String, &String, &str, Box<str>, Cow<'_, str>);

impl IntoReply for Arc<str> {
    fn into_reply(self) -> Result<Reply, ToolError> {
        Ok(Reply::llm_output(&*self))
    }
}

impl IntoReply for Vec<PromptMessage> {
    fn into_reply(self) -> Result<Reply, ToolError> {
        Ok(Reply::of_messages(self))
    }
}

impl<const N: usize> IntoReply for [PromptMessage; N] {
    fn into_reply(self) -> Result<Reply, ToolError> {
        Vec::from(self).into_reply()
    }
}

impl IntoReply for PromptMessage {
    fn into_reply(self) -> Result<Reply, ToolError> {
        [self].into_reply()
    }
}

/// `None` is the data `null`.
impl<T: IntoReply> IntoReply for Option<T> {
    fn into_reply(self) -> Result<Reply, ToolError> {
        self.map_or_else(|| Value::Null.into_reply(), T::into_reply)
    }
}

/// The model reads of an `Err` only what was written for it, as [`ToolError`] says.
impl<T: IntoReply, E: Display + Debug + 'static> IntoReply for Result<T, E> {
    fn into_reply(self) -> Result<Reply, ToolError> {
        self.map_err(error_of)?.into_reply()
    }
}
