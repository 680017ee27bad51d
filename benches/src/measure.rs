//! Times contestants in interleaved rounds, so that a busy machine slows them alike.

use std::hint::black_box;
use std::pin::pin;
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};

const ROUNDS: usize = 41;
const ROUND: Duration = Duration::from_millis(10);

/// The result of a future that never waits.
pub fn now<T>(future: impl Future<Output = T>) -> T {
    match pin!(future).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(result) => result,
        Poll::Pending => panic!("the workload never waits"),
    }
}

/// The median nanoseconds of one run of each contestant.
pub fn nanoseconds(contestants: &[&dyn Fn()]) -> Vec<f64> {
    let time = |contestant: &dyn Fn(), runs: u32| {
        let started = Instant::now();
        (0..runs).for_each(|_| black_box(contestant)());
        started.elapsed()
    };
    let runs_in_a_round = |contestant: &&dyn Fn()| {
        (0..)
            .map(|power| 1 << power)
            .find(|runs| time(contestant, *runs) >= ROUND)
            .unwrap_or(1)
    };
    let runs: Vec<u32> = contestants.iter().map(runs_in_a_round).collect();
    let mut samples = vec![Vec::new(); contestants.len()];
    for _ in 0..ROUNDS {
        for ((contestant, runs), samples) in contestants.iter().zip(&runs).zip(&mut samples) {
            samples.push(time(contestant, *runs).as_secs_f64() * 1e9 / f64::from(*runs));
        }
    }
    samples.into_iter().map(median).collect()
}

pub fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}
