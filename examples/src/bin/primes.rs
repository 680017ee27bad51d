//! A slow tool that works on every host, and goes on from its last checkpoint when its process has died.
//!
//! ```text
//! cargo run --release -p examples --features tasks --bin primes -- call count_primes --below 10000000000
//! ```

use std::ops::Range;
use std::process::ExitCode;

use skillbase::Progress;
use skillbase::prelude::*;

/// How many numbers are sieved between two checkpoints.
const SEGMENT: u64 = 10_000_000;

#[derive(Default, serde::Serialize, serde::Deserialize)]
struct Place {
    next: u64,
    found: usize,
}

/// Counts the prime numbers below a limit. Billions take minutes.
#[skill(name = "primes")]
#[tool(task, read_only)]
async fn count_primes(
    /// The limit.
    #[param(max = 100_000_000_000_u64)]
    below: u64,
    #[inject] call: &CallContext,
) -> Result<usize, ToolError> {
    let mut place: Place = call.last_checkpoint()?.unwrap_or_default();
    while place.next < below {
        let segment = place.next..below.min(place.next + SEGMENT);
        place.next = segment.end;
        // The sieve keeps a core busy, so it runs off the runtime's workers.
        place.found += tokio::task::spawn_blocking(|| count_in(segment)).await?;
        call.checkpoint(&place).await?;
        let progress = Progress::new(place.next.try_into()?).of(below.try_into()?);
        call.report(progress.message(format!("with {} primes so far", place.found)));
    }
    Ok(place.found)
}

/// The sieve of Eratosthenes, on one segment.
fn count_in(Range { start, end }: Range<u64>) -> usize {
    let mut is_prime = Vec::from_iter((start..end).map(|number| number > 1));
    for factor in (2..=end.isqrt()).filter(|factor| *factor == 2 || factor % 2 == 1) {
        let first = (factor * factor).max(start.next_multiple_of(factor));
        for multiple in (first..end).step_by(factor as usize) {
            is_prime[(multiple - start) as usize] = false;
        }
    }
    is_prime.into_iter().filter(|is_prime| *is_prime).count()
}

#[tokio::main]
async fn main() -> ExitCode {
    Agent::builder("primes").add_skill("primes").run().await
}

#[tokio::test]
async fn the_count_is_right_after_an_interruption() {
    let trial = skillbase::testing::Trial::new("primes").interrupt_at_checkpoint(1);
    let session = trial.start().await.unwrap();
    let counted = session.call("count_primes", r#"{"below": 15485864}"#).await;
    // The millionth prime is 15,485,863.
    assert_eq!(counted.unwrap().text(), "1000000");
}
