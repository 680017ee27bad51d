//! How much of a limit one caller may take.

use serde_json::json;
use skillbase::Caller;

/// Whom something is counted for. Anonymous callers have no name, since they may be many people.
pub(super) type Holder = Option<String>;

/// Two tenants may each have a caller of one ID, so the claims count too.
pub(super) fn holder(caller: &Caller) -> Holder {
    let mut identity = json!([caller.id(), caller.claims()]);
    identity.sort_all_objects();
    (!caller.id().is_empty()).then(|| identity.to_string())
}

/// Whether `holder` may take one more. A caller may have three quarters of what the others leave, and at least one.
pub(super) fn has_room<'a>(
    holder: &Holder,
    taken: impl ExactSizeIterator<Item = &'a Holder>,
    limit: usize,
) -> bool {
    let free = limit.saturating_sub(taken.len());
    let held = taken.filter(|by| by.is_some() && *by == holder).count();
    free > 0 && (held == 0 || held < 3 * (free - 1))
}
