//! The cost of one call, from argument text to result text, as a ratio to hand-written serde code.

use std::hint::black_box;
use std::time::Instant;

use skillbase::{Agent, Definition, Tool};
use skillbase_benches::contestants::{Bench, by_hand};
use skillbase_benches::measure::{median, nanoseconds, now};
use skillbase_benches::workload::{self, AddArguments};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let agent = Agent::builder("bench").add_skill(Bench).build().await?;
    let call = |agent: &Agent, tool: &str, text: &str| {
        _ = black_box(now(agent.call(black_box(tool), black_box(text))))
    };

    for (tool, text) in workload::all() {
        assert_eq!(agent.call(tool, &text).await?.text(), by_hand(tool, &text).await?);
        let times =
            nanoseconds(&[&|| _ = black_box(now(by_hand(black_box(tool), black_box(&text)))), &|| {
                call(&agent, tool, &text)
            }]);
        println!(
            "{tool} ({} bytes): {:.2}x hand-written code ({:.0} ns against {:.0})",
            text.len(),
            times[1] / times[0],
            times[1],
            times[0]
        );
    }

    let filler = |n: u32| Tool::new(format!("tool_{n}"), "Fills the table.", |_: AddArguments| async {});
    let crowd = (3..1000).map(filler).fold(Definition::new("crowd", "Fills the table."), Definition::tool);
    let crowded = Agent::builder("bench").add_skill(crowd).add_skill(Bench).build().await?;
    let [(_, add), ..] = workload::all();
    let times = nanoseconds(&[&|| call(&agent, "add", &add), &|| call(&crowded, "add", &add)]);
    println!("among 1,000 tools: {:.2}x the time among 3", times[1] / times[0]);

    let calls_a_second = |threads: u32| {
        let started = Instant::now();
        std::thread::scope(|scope| {
            (0..threads)
                .for_each(|_| _ = scope.spawn(|| (0..200_000).for_each(|_| call(&agent, "add", &add))))
        });
        f64::from(threads) / started.elapsed().as_secs_f64()
    };
    println!(
        "two threads: {:.2}x the calls of one",
        median((0..15).map(|_| calls_a_second(2) / calls_a_second(1)).collect())
    );

    for (kind, is_sloppy) in [("valid", false), ("needing repair", true)] {
        let [small, large] = [230, 2300].map(|items| workload::order_text(items, is_sloppy));
        assert_eq!(
            agent.call("order", &large).await?.text(),
            by_hand("order", &workload::order_text(2300, false)).await?
        );
        let times = nanoseconds(&[&|| call(&agent, "order", &small), &|| call(&agent, "order", &large)]);
        println!("arguments ten times larger, {kind}: {:.1}x the time", times[1] / times[0]);
    }
    Ok(())
}
