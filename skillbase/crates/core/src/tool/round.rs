//! One run of a handler, which ends early if it asks what has not been answered.
//!
//! The handler is dropped there, and not handed an error, so that no `?` or `match` of its own can swallow the question.

use std::cell::RefCell;
use std::future::poll_fn;
use std::task::Poll;

use futures_util::FutureExt;

use super::{CallError, ToolError};
use crate::session::Question;

/// The most questions that one run of a handler may ask, with or without an answer.
const MAX_QUESTIONS: usize = 64;

tokio::task_local! {
    /// This is set while a handler is polled, and so not in any task that the handler spawns.
    static ROUND: RefCell<Round>;
}

struct Round {
    /// The address of the call, since a tool can be handed the context of another.
    call: usize,
    keys: Vec<String>,
    stop: Option<Stop>,
}

/// Why a handler was dropped.
pub(crate) enum Stop {
    Unanswered(Vec<Question>),
    /// The call ends with this error, as when an answer does not fit its type.
    Failed(CallError),
}

/// Runs the handler of the call at the address `call`, until it ends or waits for an answer.
pub(crate) fn in_round<T>(
    call: usize,
    mut handler: impl Future<Output = T> + Unpin,
) -> impl Future<Output = Result<T, Stop>> {
    // Questions that are awaited together are all polled before this looks, and so are asked together.
    let watched = poll_fn(move |context| match handler.poll_unpin(context) {
        Poll::Ready(done) => Poll::Ready(Ok(done)),
        Poll::Pending => ROUND
            .with(|round| round.borrow_mut().stop.take())
            .map_or(Poll::Pending, |stop| Poll::Ready(Err(stop))),
    });
    let round = Round {
        call,
        keys: Vec::new(),
        stop: None,
    };
    ROUND.scope(RefCell::new(round), watched)
}

/// Notes that the handler of `call` asks under `key`, unless it cannot.
pub(super) fn begin_question(call: usize, key: &str) -> Result<(), ToolError> {
    let begun = ROUND.try_with(|round| {
        let mut round = round.borrow_mut();
        if round.call != call {
            return None;
        }
        Some(if round.keys.iter().any(|known| known == key) {
            // The second question would be given the first one's answer at once, and a loop would never end.
            Err(format!(
                "The tool asked twice under the key `{key}`. Each question needs a key of its own."
            ))
        } else if round.keys.len() == MAX_QUESTIONS {
            Err(format!(
                "The tool asked over {MAX_QUESTIONS} questions, which is the limit for one call."
            ))
        } else {
            round.keys.push(key.to_owned());
            Ok(())
        })
    });
    let outside = "A `blocking` tool or a spawned task cannot wait for an answer. Its author can take the answer as an `#[ask]` parameter.";
    begun
        .ok()
        .flatten()
        .unwrap_or_else(|| Err(outside.to_owned()))
        .map_err(ToolError::internal)
}

/// Has the handler dropped. It never ends.
pub(crate) async fn stop<T>(new: Stop) -> T {
    _ = ROUND.try_with(|round| {
        let mut round = round.borrow_mut();
        match (&mut round.stop, new) {
            (Some(Stop::Unanswered(open)), Stop::Unanswered(more)) => open.extend(more),
            (Some(Stop::Failed(_)), _) => {}
            (stop, new) => *stop = Some(new),
        }
    });
    std::future::pending().await
}
