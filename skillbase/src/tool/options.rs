//! What a host asks of the pipeline.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use super::{Cancellation, HostRequest, Progress, Services};
use crate::session::{Answer, PendingCall};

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
pub struct CallOptions {
    pub(crate) request: Option<HostRequest>,
    pub(crate) progress: Option<Arc<dyn Fn(Progress) + Send + Sync>>,
    pub(crate) cancellation: Option<Cancellation>,
    /// Given when the host is shutting down and can wait no longer.
    pub(crate) shutdown: Option<Cancellation>,
    /// The signal that the handler watches, for a host that asks it to stop and still waits for its result.
    pub(crate) handler_cancellation: Option<Cancellation>,
    pub(crate) null_is_absent: bool,
    pub(crate) services: Services,
    /// The earlier round that this call goes on from.
    pub(crate) resumed: Option<Arc<Resumed>>,
    pub(crate) answers: BTreeMap<String, Answer>,
    /// Whether the pending call is used up by any outcome but one that lets it be answered again at once.
    pub(crate) is_last_answer: bool,
    /// It is set by a host that sends questions to its client, and is the longest that it keeps one open.
    pub(crate) question_lifetime: Option<Duration>,
    /// The limit on the result if neither the tool nor the agent has one.
    pub(crate) usual_result_bytes: Option<usize>,
    /// Whether the result is wanted whole, whatever the limit.
    pub(crate) is_uncut: bool,
    /// The conversation that the pages of a result belong to, on a host whose callers may all look alike.
    pub(crate) conversation: Option<Arc<str>>,
    /// The ID that the model gave the call, for its span.
    pub(crate) id_from_model: Option<Arc<str>>,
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
        Self {
            request: None,
            progress: None,
            cancellation: None,
            shutdown: None,
            handler_cancellation: None,
            null_is_absent: false,
            services: Services::new(),
            resumed: None,
            answers: BTreeMap::new(),
            is_last_answer: false,
            question_lifetime: None,
            usual_result_bytes: None,
            is_uncut: false,
            conversation: None,
            id_from_model: None,
        }
    }

    /// What a tool's own calls keep of its options.
    pub(super) fn for_nested_call(&self) -> Self {
        Self {
            request: self.request.clone(),
            progress: self.progress.clone(),
            services: self.services.clone(),
            ..Self::new()
        }
    }

    pub(crate) fn host(&self) -> Option<&str> {
        self.request.as_ref().map(HostRequest::host)
    }

    /// Provides a service for this call and the calls that it makes, such as a way to reach the host's client. It is
    /// dropped when the tool has ended, even if the call was answered sooner.
    #[must_use]
    pub fn provide<T: Send + Sync + 'static>(mut self, service: T) -> Self {
        self.services.add(service);
        self
    }

    /// The request that the call came in.
    #[must_use]
    pub fn request(mut self, request: HostRequest) -> Self {
        self.request = Some(request);
        self
    }

    /// Hears each report of progress. It must not block.
    #[must_use]
    pub fn on_progress(mut self, listener: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        self.progress = Some(Arc::new(listener));
        self
    }

    /// Ends the call when it is cancelled. Dropping the call's future does so too.
    #[must_use]
    pub fn cancellation(mut self, cancellation: Cancellation) -> Self {
        self.cancellation = Some(cancellation);
        self
    }

    /// Ends the call when its host is shutting down and can wait no longer.
    #[allow(dead_code, reason = "only some hosts use it")]
    pub(crate) fn shutdown(mut self, shutdown: &Cancellation) -> Self {
        self.shutdown = Some(shutdown.clone());
        self
    }

    /// Answers a form before it is asked. The answer is checked like an argument, and ignored if the call
    /// asks nothing under `key`. An approval cannot be given so.
    #[must_use]
    pub fn answer(mut self, key: impl Into<String>, answer: impl Into<Answer>) -> Self {
        self.answers.insert(key.into(), answer.into());
        self
    }

    pub(crate) fn answers(
        self,
        answers: impl IntoIterator<Item = (impl Into<String>, impl Into<Answer>)>,
    ) -> Self {
        answers
            .into_iter()
            .fold(self, |options, (key, answer)| options.answer(key, answer))
    }

    /// Reads null as an optional property left out even when repair is off, for a dialect that sends it so.
    #[must_use]
    pub fn null_is_absent(mut self) -> Self {
        self.null_is_absent = true;
        self
    }
}

impl fmt::Debug for CallOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CallOptions")
            .field("request", &self.request)
            .finish_non_exhaustive()
    }
}
