//! What a host asks of the pipeline.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Deref;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use super::{Cancellation, HostRequest, Progress, Services};
use crate::session::{Answer, PendingCall};
use crate::task::Running;

/// What a host gives a call besides its tool and arguments, such as a way to cancel it.
///
/// ```
/// use skillbase::prelude::*;
/// use skillbase::{CallErrorKind, CallOptions, Caller, Cancellation};
///
/// /// Answers at once.
/// #[skill(name = "pinger_cancelled", undocumented_params)]
/// fn ping() -> &'static str {
///     "pong"
/// }
///
/// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let session = Agent::builder("helper").add_skill("pinger_cancelled").build().await?.session(Caller::new("u-17"));
/// let stop = Cancellation::new();
/// let options = CallOptions::new().cancellation(stop.clone()).on_progress(|progress| println!("{progress:?}"));
/// stop.cancel();
/// assert_eq!(session.call_with("ping", "{}", options).await.unwrap_err().kind(), CallErrorKind::Cancelled);
/// # Ok(()) }
/// ```
#[derive(Clone, Default)]
pub struct CallOptions(Option<Box<Fields>>);

/// The options are boxed because a call moves them several times.
#[derive(Clone, Default)]
pub(crate) struct Fields {
    pub(crate) request: Option<HostRequest>,
    pub(crate) progress: Option<Arc<dyn Fn(Progress) + Send + Sync>>,
    pub(crate) cancellation: Option<Cancellation>,
    pub(crate) shutdown: Option<Cancellation>,
    pub(crate) handler_cancellation: Option<Cancellation>,
    pub(crate) services: Services,
    /// The earlier round that this call goes on from.
    pub(crate) resumed: Option<Arc<Resumed>>,
    pub(crate) answers: BTreeMap<String, Answer>,
    pub(crate) checks_keys: bool,
    pub(crate) is_last_answer: bool,
    pub(crate) null_is_absent: bool,
    pub(crate) is_uncut: bool,
    pub(crate) question_lifetime: Option<Duration>,
    pub(crate) default_result_bytes: Option<usize>,
    pub(crate) conversation: Option<Arc<str>>,
    pub(crate) call_id: Option<Arc<str>>,
    pub(crate) task_wait: Option<Duration>,
    pub(crate) cancellation_is_disconnect: bool,
    pub(crate) shows_ui: bool,
    /// The task that this call is, once it has been taken off its request.
    pub(crate) task: Option<Arc<Running>>,
}

/// A pending call that is being answered.
pub(crate) struct Resumed {
    pub(crate) call: PendingCall,
    /// Whether this answer has used it up.
    pub(crate) is_used: AtomicBool,
}

impl Deref for Resumed {
    type Target = PendingCall;

    fn deref(&self) -> &PendingCall {
        &self.call
    }
}

impl CallOptions {
    /// No options.
    pub const fn new() -> Self {
        Self(None)
    }

    pub(crate) fn get(&self) -> &Fields {
        static NONE: LazyLock<Fields> = LazyLock::new(Fields::default);
        self.0.as_deref().unwrap_or_else(|| &NONE)
    }

    pub(crate) fn get_mut(&mut self) -> &mut Fields {
        self.0.get_or_insert_default()
    }

    /// What a tool's own calls keep of its options.
    pub(super) fn for_nested_call(&self) -> Self {
        Self(self.0.as_ref().map(|outer| {
            Box::new(Fields {
                request: outer.request.clone(),
                progress: outer.progress.clone(),
                services: outer.services.clone(),
                ..Fields::default()
            })
        }))
    }

    pub(crate) fn host(&self) -> Option<&str> {
        self.get().request.as_ref().map(HostRequest::host)
    }

    /// Provides a service for this call and the calls that it makes, such as a way to reach the host's client. It
    /// lasts for as long as the tool runs or keeps its [`CallContext`](crate::CallContext), even if the call was answered sooner.
    #[must_use]
    pub fn provide<T: Send + Sync + 'static>(mut self, service: T) -> Self {
        self.get_mut().services.add(service);
        self
    }

    /// The request that the call came in.
    #[must_use]
    pub fn request(mut self, request: HostRequest) -> Self {
        self.get_mut().request = Some(request);
        self
    }

    /// Hears each report of progress. It must not block.
    #[must_use]
    pub fn on_progress(mut self, listener: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        self.get_mut().progress = Some(Arc::new(listener));
        self
    }

    /// Ends the call when it is cancelled. Dropping the call's future does so too.
    #[must_use]
    pub fn cancellation(mut self, cancellation: Cancellation) -> Self {
        self.get_mut().cancellation = Some(cancellation);
        self
    }

    /// Ends the call when its host is shutting down and can wait no longer.
    #[must_use]
    pub fn shutdown(mut self, shutdown: Cancellation) -> Self {
        self.get_mut().shutdown = Some(shutdown);
        self
    }

    /// The signal that the tool is given as [`CallContext::cancellation`](crate::CallContext::cancellation). With it, a host
    /// can ask the tool to stop and still wait for its result.
    #[must_use]
    pub fn handler_cancellation(mut self, cancellation: Cancellation) -> Self {
        self.get_mut().handler_cancellation = Some(cancellation);
        self
    }

    /// Says that the host sends the call's questions to a client, and keeps each open for at most `lifetime`. The store
    /// then records each as open, and refuses an answer for which it has no record.
    #[must_use]
    pub fn sends_questions(mut self, lifetime: Duration) -> Self {
        self.get_mut().question_lifetime = Some(lifetime);
        self
    }

    /// Names the conversation, on a host whose callers may all look alike. No other conversation can then read the pages
    /// of the result, or answer the call's questions.
    #[must_use]
    pub fn conversation(mut self, id: &str) -> Self {
        self.get_mut().conversation = Some(id.into());
        self
    }

    /// How long the call waits for a [task](crate::Tool::task). After that its reply has the task's
    /// [handle](crate::Reply::task), and with zero it always has. Without this, the call waits to the end.
    #[must_use]
    pub fn task_wait(mut self, wait: Duration) -> Self {
        self.get_mut().task_wait = Some(wait);
        self
    }

    /// Says that the client shows [pages](crate::Tool::ui), so that the call may be to a tool that is only for those.
    pub fn shows_ui(mut self) -> Self {
        self.get_mut().shows_ui = true;
        self
    }

    /// Says that the [`cancellation`](Self::cancellation) may only mean a lost connection, which does not end a task that has begun.
    #[must_use]
    pub fn cancellation_is_disconnect(mut self) -> Self {
        self.get_mut().cancellation_is_disconnect = true;
        self
    }

    /// The ID that the model gave the call, for its span.
    #[must_use]
    pub fn call_id(mut self, id: &str) -> Self {
        self.get_mut().call_id = Some(id.into());
        self
    }

    /// The limit on the result if neither the tool nor the agent has one.
    #[must_use]
    pub fn default_result_bytes(mut self, bytes: usize) -> Self {
        self.get_mut().default_result_bytes = Some(bytes);
        self
    }

    /// Gives the result whole whatever the limit, for a host whose client could not read the later pages.
    #[must_use]
    pub fn whole_result(mut self) -> Self {
        self.get_mut().is_uncut = true;
        self
    }

    /// Uses the pending call up even if the answer fails, unless it can be answered again at once. This is for a host
    /// that runs further calls after this one, which must happen only once.
    #[must_use]
    pub fn last_answer(mut self) -> Self {
        self.get_mut().is_last_answer = true;
        self
    }

    /// Answers a form before it is asked. The answer is checked like an argument, and ignored if the call
    /// asks nothing under `key`. An approval cannot be given so.
    #[must_use]
    pub fn answer(mut self, key: impl Into<String>, answer: impl Into<Answer>) -> Self {
        self.get_mut().answers.insert(key.into(), answer.into());
        self
    }

    /// Answers whose keys a programmer wrote. Unlike those of [`answer`](Self::answer), they are refused if none is to an
    /// open question.
    #[must_use]
    pub fn answers(
        mut self,
        answers: impl IntoIterator<Item = (impl Into<String>, impl Into<Answer>)>,
    ) -> Self {
        self.get_mut().checks_keys = true;
        answers
            .into_iter()
            .fold(self, |options, (key, answer)| options.answer(key, answer))
    }

    /// Reads null as an optional property left out even when repair is off, for a dialect that sends it so.
    #[must_use]
    pub fn null_is_absent(mut self) -> Self {
        self.get_mut().null_is_absent = true;
        self
    }
}

impl fmt::Debug for CallOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CallOptions")
            .field("request", &self.get().request)
            .finish_non_exhaustive()
    }
}
