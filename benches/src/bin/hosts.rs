//! What a host's call costs with each thing that hosts add to one: `hosts REDIS_URL`.

use std::error::Error;
use std::time::{Duration, Instant};

use skillbase::prelude::*;
use skillbase::{CallOptions, Caller, Cancellation, HostRequest, RedisStore, Session};
use skillbase_benches::measure::{median, now};
use skillbase_benches::workload::{self, Sum};

const ROUNDS: usize = 21;
const ROUND: Duration = Duration::from_millis(50);

struct Offset(i64);

struct Sums;

/// Adds, in several ways.
#[skill(name = "sums", undocumented_params)]
impl Sums {
    /// Adds.
    #[tool]
    async fn add(a: i64, b: i64) -> Sum {
        workload::add(a, b).await
    }

    /// Adds, with a service.
    #[tool]
    async fn with_service(a: i64, b: i64, #[inject] offset: &Offset) -> Sum {
        workload::add(a + offset.0, b).await
    }

    /// Adds after a wait that is over at once, so that only the cost of waiting is timed.
    #[tool]
    async fn after_wait(a: i64, b: i64) -> Sum {
        tokio::task::yield_now().await;
        workload::add(a, b).await
    }

    /// Adds, on a thread for blocking code.
    #[tool]
    fn on_thread(a: i64, b: i64) -> Sum {
        now(workload::add(a, b))
    }

    /// Adds, and only reads its session.
    #[tool(read_only)]
    async fn reading(a: i64, b: i64) -> Sum {
        workload::add(a, b).await
    }

    /// Adds, and changes its session.
    #[tool]
    async fn writing(a: i64, b: i64, #[inject] call: &CallContext) -> Result<Sum, ToolError> {
        call.update_skill_data(|calls: &mut u64| *calls += 1)?;
        Ok(workload::add(a, b).await)
    }
}

/// The seconds that each call of one round took.
async fn round(session: &Session, tool: &str) -> Result<Vec<f64>, Box<dyn Error>> {
    let (mut times, end) = (Vec::new(), Instant::now() + ROUND);
    loop {
        let started = Instant::now();
        if started > end {
            return Ok(times);
        }
        let request = HostRequest::new("bench", || json!({}));
        let options = CallOptions::new()
            .request(request)
            .cancellation(Cancellation::new());
        let reply = session
            .call_with(tool, r#"{"a":17,"b":25}"#, options)
            .await?;
        times.push(started.elapsed().as_secs_f64());
        assert_eq!(reply.text(), r#"{"sum":42}"#);
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let redis = RedisStore::new(std::env::args().nth(1).ok_or("give the URL of a Redis")?)?;
    let builder = || Agent::builder("bench").provide(Offset(0)).add_skill(Sums);
    let plain = builder().build().await?;
    let wrapped = builder()
        .around_call(|_, next| async move { next.run().await })
        .build()
        .await?;
    let shared = builder().session_store(redis).build().await?;
    let caller = || Caller::new("u-17");
    let cases = [
        ("session.call_with", plain.session(caller()), "add"),
        (
            "an injected service",
            plain.session(caller()),
            "with_service",
        ),
        ("a tool that waits", plain.session(caller()), "after_wait"),
        ("a plain function", plain.session(caller()), "on_thread"),
        ("a middleware", wrapped.session(caller()), "add"),
        (
            "a session in memory, changed",
            plain.stored_session(caller()),
            "writing",
        ),
        (
            "a session in Redis, read",
            shared.stored_session(caller()),
            "reading",
        ),
        (
            "a session in Redis, changed",
            shared.stored_session(caller()),
            "writing",
        ),
    ];

    let mut samples = vec![Vec::new(); cases.len()];
    for _ in 0..ROUNDS {
        for ((_, session, tool), samples) in cases.iter().zip(&mut samples) {
            samples.extend(round(session, tool).await?);
        }
    }
    let first = median(samples[0].clone());
    for ((name, ..), mut times) in cases.iter().zip(samples) {
        times.sort_by(f64::total_cmp);
        let rate = times.len() as f64 / times.iter().sum::<f64>();
        let (usual, slow) = (times[times.len() / 2], times[times.len() * 99 / 100]);
        println!(
            "{name}: {:.2}x the time of the first, {rate:.0} calls a second, 99th percentile {:.1} us",
            usual / first,
            slow * 1e6
        );
    }
    Ok(())
}
