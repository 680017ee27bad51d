//! A limited number of permits, of which no one caller can take all.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

/// Holders are counted by their hash, which needs no lock. Two that collide have one share between them.
const COUNTERS: usize = 1024;

/// A holder may take three quarters of the permits that the others leave.
pub(crate) struct Permits(Arc<Counts>);

struct Counts {
    limit: usize,
    taken: AtomicUsize,
    by_holder: [AtomicUsize; COUNTERS],
}

/// A permit is given back when it is dropped.
pub(crate) struct Permit {
    counts: Arc<Counts>,
    counter: Option<usize>,
}

impl Permits {
    pub(crate) fn new(limit: usize) -> Self {
        Self(Arc::new(Counts {
            limit,
            taken: AtomicUsize::new(0),
            by_holder: [const { AtomicUsize::new(0) }; COUNTERS],
        }))
    }

    /// A permit for the holder with this hash. No holder stands for any number of people, who may take all.
    pub(crate) fn take(&self, holder: Option<usize>) -> Option<Permit> {
        let counts = &self.0;
        let one_more = |taken: usize| (taken < counts.limit).then(|| taken + 1);
        let free = counts.limit - counts.taken.fetch_update(Relaxed, Relaxed, one_more).ok()?;
        let counter = holder.map(|hash| hash % COUNTERS);
        let held = counter.map_or(0, |at| counts.by_holder[at].fetch_add(1, Relaxed));
        let permit = Permit {
            counts: counts.clone(),
            counter,
        };
        (held < free.saturating_mul(3)).then_some(permit)
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        self.counts.taken.fetch_sub(1, Relaxed);
        if let Some(at) = self.counter {
            self.counts.by_holder[at].fetch_sub(1, Relaxed);
        }
    }
}
