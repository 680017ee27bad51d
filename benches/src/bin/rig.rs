//! One call against rig's typed tools. rig switches on serde_json's `preserve_order`, so this is a build of its own.

use std::convert::Infallible;
use std::hint::black_box;

use rig_agent::tool::ToolSet;
use rig_core::tool::{Tool, ToolContext};
use serde_json::Value;
use skillbase::Agent;
use skillbase_benches::contestants::Bench;
use skillbase_benches::measure::{nanoseconds, now};
use skillbase_benches::workload::{self, *};

macro_rules! tools {
    ($($tool:ident $name:literal: |$given:ident: $arguments:ty| -> $output:ty { $call:expr })*) => {$(
        struct $tool;

        impl Tool for $tool {
            const NAME: &'static str = $name;
            type Args = $arguments;
            type Output = $output;
            type Error = Infallible;

            fn description(&self) -> String {
                $name.to_owned()
            }

            fn parameters(&self) -> Value {
                schemars::schema_for!($arguments).to_value()
            }

            async fn call(&self, _: &mut ToolContext, $given: $arguments) -> Result<$output, Infallible> {
                Ok($call.await)
            }
        }
    )*};
}

tools! {
    Add "add": |given: AddArguments| -> Sum { workload::add(given.a, given.b) }
    Weather "weather": |given: WeatherArguments| -> Forecast { workload::weather(&given.location, given.units, given.days) }
    Order "order": |given: OrderArguments| -> Receipt { workload::order(given.id, &given.customer, &given.items) }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let agent = Agent::builder("bench").add_skill(Bench).build().await?;
    let mut set = ToolSet::default();
    set.add_tool(Add);
    set.add_tool(Weather);
    set.add_tool(Order);
    for (tool, text) in workload::all() {
        let on_rig = || {
            now(set.execute(tool, text.as_str(), &mut ToolContext::new()))
                .output()
                .render()
        };
        assert_eq!(
            on_rig().parse::<Value>().ok(),
            agent.call(tool, &text).await?.data()
        );
        let times = nanoseconds(&[
            &|| _ = black_box(now(agent.call(tool, black_box(&text)))),
            &|| _ = black_box(on_rig()),
        ]);
        println!("{tool}: {:.1}x as fast as rig", times[1] / times[0]);
    }
    Ok(())
}
