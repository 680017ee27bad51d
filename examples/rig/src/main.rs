//! Hands an agent's tools to rig. Give each to a rig agent's builder with `dynamic_tool`.
//!
//! ```text
//! cargo run --manifest-path examples/rig/Cargo.toml
//! ```

use std::error::Error;

use rig_agent::tool::ToolSet;
use rig_core::message::ToolName;
use rig_core::tool::{DynamicTool, ToolContext, ToolErrorKind, ToolExecutionError, ToolOutput};
use skillbase::prelude::*;
use skillbase::providers::Provider;
use skillbase::{Abilities, Caller, Session};

/// Each call still takes skillbase's whole path: repair, access, approval, timeouts and panics.
async fn rig_tools(session: &Session) -> Result<Vec<DynamicTool>, Box<dyn Error>> {
    let mut tools = Vec::new();
    for mut definition in Provider::openai_responses().tools(&session.catalog().await?)? {
        let text = |key: &str| definition[key].as_str().unwrap_or_default().to_owned();
        let (session, name, description) = (session.clone(), text("name"), text("description"));
        tools.push(DynamicTool::new(
            ToolName::new(name.clone())?,
            description,
            definition["parameters"].take(),
            move |arguments| {
                let (session, name) = (session.clone(), name.clone());
                Box::pin(async move {
                    match session.call(&name, arguments.to_string()).await {
                        Ok(reply) => Ok(ToolOutput::text(reply.text_for(&Abilities::new()))),
                        Err(error) => Err(ToolExecutionError::new(
                            ToolErrorKind::Other,
                            error.to_string(),
                        )),
                    }
                })
            },
        ));
    }
    Ok(tools)
}

/// Doubles a number.
#[skill(name = "doubler", undocumented_params)]
fn double(number: i32) -> i64 {
    2 * i64::from(number)
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let session = Agent::builder("maths")
        .add_skill("doubler")
        .build()
        .await?
        .session(Caller::new("local"));
    let mut set = ToolSet::default();
    for tool in rig_tools(&session).await? {
        set.add_dynamic_tool(tool);
    }
    let result = set
        .execute("double", r#"{"number": "21"}"#, &mut ToolContext::new())
        .await;
    println!("{}", result.output().render());
    Ok(())
}
