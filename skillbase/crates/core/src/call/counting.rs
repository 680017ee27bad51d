//! Counts a call against its tool's rate limit, in the store.

use super::{Call, CallKind};
use crate::session::{SessionKey, now_in_millis};
use crate::tool::{CallError, CallErrorKind, Cause, RateLimit, wait_in_words};

/// Calls are counted in this many slots a period, so that a counter stays small whatever its limit.
const SLOTS: u64 = 60;

/// For each slot that had calls, the time of the last and their number. The oldest is first.
type Counter = Vec<(u64, u32)>;

/// The limit that the call is still to be counted against. A call counts once, when its handler is first about to run.
pub(super) fn limit_of(call: &Call) -> Option<RateLimit> {
    let is_authors = || {
        call.kind == CallKind::Tool
            && !call.instance.is_meta()
            && !call.settings().presentation.is_follow_up(&call.tool)
    };
    let limit = call
        .tool
        .rate_limit()
        .or(call.settings().rate_limit.filter(|_| is_authors()))?;
    (!is_counted(call)).then_some(limit)
}

/// Whether an earlier try, round or run of the call has been counted.
pub(super) fn is_counted(call: &Call) -> bool {
    let is_in_this_round = call.rare().is_counted;
    is_in_this_round
        || call.dialogue().is_some_and(|earlier| earlier.is_counted)
        || call.task().is_some_and(|task| task.call_id().is_some())
}

pub(super) async fn count(call: &Call, limit: RateLimit) -> Result<(), CallError> {
    // A tool keeps its counter under any prefix or new name.
    let tool = format!("{}:{}", call.instance.key(), call.tool.own_name());
    let key = SessionKey::of_counter(
        &call.settings().name,
        call.session.state.identified(),
        &tool,
        limit.period,
    );
    let store = call.session.agent.store();
    // A burst takes turns here, so that only replicas ever race for the record.
    let counting = async {
        let _turn = store.turn_here(&key).await?;
        store
            .update(&key, |counter| add(counter, limit, now_in_millis()))
            .await
    };
    let uncounted = |_| {
        let message = format!(
            "`{}` was not run: the store that counts its calls is unavailable. Try again later.",
            call.tool.name()
        );
        CallError::new(CallErrorKind::Unavailable, message).caused_by(Cause::Store)
    };
    let Err(wait) = counting.await.map_err(uncounted)? else {
        call.rare().is_counted = true;
        return Ok(());
    };
    let message = format!(
        "`{}` was not run: each caller may make {limit}. Try again in {}.",
        call.tool.name(),
        wait_in_words(wait)
    );
    Err(CallError::new(CallErrorKind::Busy, message))
}

/// Counts a call at `now`, or else gives the milliseconds until there is room for one.
fn add(counter: &mut Counter, limit: RateLimit, now: u64) -> Result<(), u64> {
    let period = limit.period.as_millis() as u64;
    // A slot lasts until a period after its last call, so no stretch of that length ever has too many.
    let end_of = |last: u64| last.saturating_add(period);
    let mut used = 0_u32;
    for (last, calls) in counter.iter().rev().filter(|(last, _)| end_of(*last) > now) {
        used = used.saturating_add(*calls);
        if used >= limit.calls {
            return Err(end_of(*last) - now);
        }
    }
    counter.retain(|(last, _)| end_of(*last) > now);
    let slot = period / SLOTS;
    match counter.last_mut() {
        // The clock of another replica may be ahead.
        Some((last, calls)) if *last / slot >= now / slot => {
            (*last, *calls) = (now.max(*last), *calls + 1)
        }
        _ => counter.push((now, 1)),
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn no_period_has_too_many_calls_and_each_wait_is_long_enough() {
        let mut random = fastrand::Rng::with_seed(32);
        for calls in [1, 3, 500] {
            let limit = RateLimit {
                calls,
                period: Duration::from_secs(60),
            };
            let (mut counter, mut allowed, mut now) = (Counter::new(), Vec::new(), 1_000_000);
            for _ in 0..5000 {
                now += random.u64(0..90_000 / u64::from(calls));
                let within = |millis| allowed.iter().filter(|time| **time + millis > now).count();
                match add(&mut counter, limit, now) {
                    Ok(()) => {
                        assert!(within(60_000) < calls as usize);
                        allowed.push(now);
                    }
                    Err(wait) => {
                        assert!(within(61_000) >= calls as usize);
                        assert!(add(&mut counter.clone(), limit, now + wait - 1).is_err());
                        assert!(add(&mut counter.clone(), limit, now + wait).is_ok());
                    }
                }
                assert!(counter.len() <= 61);
            }
            assert!((1000..5000).contains(&allowed.len()));
        }
    }
}
