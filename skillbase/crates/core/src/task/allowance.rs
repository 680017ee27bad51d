//! Keeps any one caller from filling the store with results.

use std::collections::BTreeMap;

use super::RESULT_LIFETIME;
use crate::session::{Backend, SessionKey, StoreError, now_in_millis};

/// How much the results of one caller's tasks may come to within a day.
pub(super) const BYTES_A_DAY: u64 = 256 << 20;
/// A small result counts as this, so that their number has a limit too.
const MIN_BYTES: u64 = 4096;

/// The bytes that were kept in each of the last hours.
type ByHour = BTreeMap<u64, u64>;

fn key_beside(task: &SessionKey) -> SessionKey {
    SessionKey::of_task(task.agent(), task.owner(), "kept", RESULT_LIFETIME)
}

fn this_hour() -> u64 {
    now_in_millis() / 3_600_000
}

/// Whether the owner of `task` may have another result kept.
pub(super) async fn is_left(store: &Backend, task: &SessionKey) -> Result<bool, StoreError> {
    let kept: ByHour = store.read(&key_beside(task)).await?;
    let recent = kept.range(this_hour().saturating_sub(24)..);
    Ok(recent.map(|(_, bytes)| bytes).sum::<u64>() < BYTES_A_DAY)
}

pub(super) async fn spend(
    store: &Backend,
    task: &SessionKey,
    bytes: usize,
) -> Result<(), StoreError> {
    let hour = this_hour();
    let add = |kept: &mut ByHour| {
        kept.retain(|earlier, _| earlier + 24 >= hour);
        *kept.entry(hour).or_default() += MIN_BYTES.max(bytes as u64);
    };
    store.update(&key_beside(task), add).await
}
