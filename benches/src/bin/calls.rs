//! The cost of one call, from argument text to result text, as a ratio to hand-written serde code.

use std::hint::black_box;
use std::time::Instant;

use serde_json::Value;
use skillbase::Agent;
use skillbase_benches::contestants::{Bench, Forms, by_hand, crowd};
use skillbase_benches::measure::{median, nanoseconds, now};
use skillbase_benches::on_rmcp::StoredRouter;
use skillbase_benches::workload;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let agent = Agent::builder("bench").add_skill(Bench).build().await?;
    let call = |agent: &Agent, tool: &str, text: &str| {
        _ = black_box(now(agent.call(black_box(tool), black_box(text))))
    };

    let rmcp = StoredRouter::start();
    for (tool, text) in workload::all() {
        let expected = by_hand(tool, &text).await?;
        assert_eq!(agent.call(tool, &text).await?.text(), expected);
        assert_eq!(
            rmcp.call(tool, &text).await.parse::<Value>()?,
            expected.parse::<Value>()?
        );
        let times = nanoseconds(&[
            &|| _ = black_box(now(by_hand(black_box(tool), black_box(&text)))),
            &|| call(&agent, tool, &text),
            &|| _ = black_box(now(rmcp.call(black_box(tool), black_box(&text)))),
        ]);
        let (slower, faster) = (times[1] / times[0], times[2] / times[1]);
        println!(
            "{tool}: {slower:.2}x the time of hand-written code, {faster:.1}x as fast as rmcp ({:.0} ns)",
            times[1]
        );
    }

    let crowded = Agent::builder("bench")
        .add_skill(Forms)
        .add_skill(crowd(1000))
        .add_skill(Bench)
        .build()
        .await?;
    let [(_, add), ..] = workload::all();
    let times = nanoseconds(&[&|| call(&agent, "add", &add), &|| {
        call(&crowded, "add", &add)
    }]);
    println!(
        "among 1,000 tools: {:.2}x the time among 3",
        times[1] / times[0]
    );

    let scaling = |work: &(dyn Fn() + Sync)| {
        let rate = |threads: u32| {
            let started = Instant::now();
            std::thread::scope(|scope| {
                (0..threads).for_each(|_| _ = scope.spawn(|| (0..500_000).for_each(|_| work())))
            });
            f64::from(threads) / started.elapsed().as_secs_f64()
        };
        median((0..15).map(|_| rate(2) / rate(1)).collect())
    };
    let (ours, floor) = (
        scaling(&|| call(&agent, "add", &add)),
        scaling(&|| _ = black_box(now(by_hand("add", black_box(&add))))),
    );
    println!(
        "two threads: {ours:.2}x the calls of one (hand-written code, which shares nothing: {floor:.2}x)"
    );

    for (kind, is_sloppy) in [("valid", false), ("needing repair", true)] {
        let [small, large] = [230, 2300].map(|items| workload::order_text(items, is_sloppy));
        assert_eq!(
            agent.call("order", &large).await?.text(),
            by_hand("order", &workload::order_text(2300, false)).await?
        );
        let times = nanoseconds(&[&|| call(&agent, "order", &small), &|| {
            call(&agent, "order", &large)
        }]);
        println!(
            "arguments ten times larger, {kind}: {:.1}x the time",
            times[1] / times[0]
        );
    }
    Ok(())
}
