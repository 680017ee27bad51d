//! A server with results, patterns and requests that clients may stumble on.

use skillbase::mcp::Client;
use skillbase::prelude::*;
use skillbase::{Definition, Tool};

struct Shapes;

/// Gives results of many shapes.
#[skill(name = "shapes", undocumented_params)]
impl Shapes {
    /// Gives a text of this length.
    #[tool(read_only)]
    fn text(bytes: usize, #[inject] _call: &CallContext) -> String {
        // With a `CallContext`, an older client always gets a stream, however quickly this ends.
        "x".repeat(bytes)
    }

    /// Is a text of this length.
    #[resource(uri = "shapes://text/{bytes}")]
    fn long(bytes: usize) -> String {
        "x".repeat(bytes)
    }

    /// Gives a link.
    #[tool(read_only, icon = "https://example.com/link.png")]
    fn link() -> Reply {
        Reply::new().with_link("shapes://text/3", "Three letters")
    }

    /// Reads the client's roots three times.
    #[tool(read_only)]
    async fn roots(#[inject] call: &CallContext) -> Result<String, ToolError> {
        let client = Client::of(call).ok_or(ToolError::new("This is not MCP."))?;
        let (first, second) = tokio::try_join!(client.roots(), client.roots())?;
        let third = client.roots().await?;
        Ok(format!(
            "{:?} {:?} {}",
            first[0].path(),
            second[0].name(),
            third.len()
        ))
    }
}

/// A tool with a parameter for each pattern on the lines of the file that `PATTERNS` names.
fn patterns() -> Option<Definition> {
    let lines = std::fs::read_to_string(std::env::var("PATTERNS").ok()?).ok()?;
    let tool = |(index, pattern)| {
        let schema = json!({ "type": "object", "properties": { "text": { "type": "string", "pattern": pattern } } });
        Tool::raw(
            format!("pattern_{index}"),
            "Takes a text.",
            schema,
            |_| async {},
        )
        .checked_elsewhere()
    };
    Some(support::skill_of(lines.lines().enumerate().map(tool)))
}

#[tokio::main]
async fn main() -> std::process::ExitCode {
    let builder = Agent::builder("shapes").add_skill(Shapes);
    patterns()
        .into_iter()
        .fold(builder, |builder, skill| builder.add_skill(skill))
        .run()
        .await
}
