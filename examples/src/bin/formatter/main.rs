//! One skill with a resource and a tool, written twice: with attributes, and by hand.
//!
//! ```text
//! cargo run -p examples --bin formatter -- call format_document --text "one two three four five six" --width 20
//! ```

mod by_hand;
mod with_attributes;

use std::process::ExitCode;

use skillbase::prelude::*;

const STYLE_GUIDE: &str = "# Style\n\nWrite short paragraphs, with a blank line between them.\n";

/// Fills each paragraph to `width` columns.
fn reflow(text: &str, width: usize) -> String {
    let fill = |paragraph: &str| {
        let mut lines: Vec<String> = Vec::new();
        for word in paragraph.split_whitespace() {
            match lines.last_mut() {
                Some(line) if line.chars().count() + 1 + word.chars().count() <= width => {
                    line.extend([" ", word])
                }
                _ => lines.push(word.to_owned()),
            }
        }
        lines.join("\n")
    };
    text.replace("\r\n", "\n")
        .split("\n\n")
        .map(fill)
        .filter(|filled| !filled.is_empty())
        .collect::<Vec<_>>()
        .join("\n\n")
}

#[tokio::main]
async fn main() -> ExitCode {
    let builder = Agent::builder("editor");
    match std::env::var_os("BY_HAND") {
        Some(_) => builder.add_skill(by_hand::Formatter).run().await,
        None => builder.add_skill(with_attributes::Formatter).run().await,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};
    use skillbase::IntoSkillSpec;
    use skillbase::testing::Trial;

    async fn all_about(skill: impl IntoSkillSpec) -> Value {
        let session = Trial::new(skill).start().await.unwrap();
        let instance = session.agent().skill("formatter").unwrap();
        let (resource, arguments) = (
            &instance.resources()[0],
            r#"{"text": "one two three four five six\n\n\nend", "width": "20"}"#,
        );
        json!({
            "description": instance.skill().description(),
            "prompt": session.catalog().await.unwrap().prompt().to_string(),
            "tools": instance.tools().iter().map(|tool| skillbase::mcp::definition(tool).unwrap()).collect::<Value>(),
            "resource": [resource.name(), resource.description(), resource.mime()],
            "guide": session.read_resource("formatter", "style-guide").await.unwrap().as_text(),
            "formatted": session.call("format_document", arguments).await.unwrap().text(),
        })
    }

    #[tokio::test]
    async fn both_give_the_same_definitions_and_results() {
        let with_attributes = all_about(super::with_attributes::Formatter).await;
        assert_eq!(with_attributes, all_about(super::by_hand::Formatter).await);
        assert_eq!(
            with_attributes["formatted"],
            "one two three four\nfive six\n\nend"
        );
    }
}
