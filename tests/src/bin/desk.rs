//! An agent with configuration, levels and approval, for the tests of the command line.

use std::process::ExitCode;

use skillbase::prelude::*;

#[derive(Config)]
struct Desk {
    /// What the desk is called.
    #[config(env = "DESK_LABEL")]
    label: String,
    /// Opens the drawer.
    #[config(env = "DESK_KEY")]
    key: Option<Secret>,
    /// A file to note the cleanup in.
    #[config(env = "DESK_JOURNAL")]
    journal: Option<std::path::PathBuf>,
}

/// Minds a desk.
///
/// Keep it tidy.
#[skill(name = "desk", undocumented_params)]
impl Desk {
    /// Reads the label.
    #[tool(access = "guest")]
    fn label(&self) -> &str {
        &self.label
    }

    /// Clears the desk.
    #[tool(approval)]
    fn clear() -> &'static str {
        "Cleared."
    }

    /// Measures the key.
    #[tool(access = "admin")]
    fn key_length(&self) -> usize {
        self.key.as_ref().map_or(0, |key| key.expose().len())
    }

    /// Says that it is waiting, and waits.
    #[tool]
    async fn wait() {
        println!("waiting");
        std::future::pending::<()>().await;
    }

    #[cleanup]
    fn close(&self) -> std::io::Result<()> {
        self.journal
            .iter()
            .try_for_each(|journal| std::fs::write(journal, "cleaned up"))
    }
}

/// Repeats a word.
#[skill(name = "spare", undocumented_params)]
fn repeat(word: String) -> String {
    word
}

/// Reads its variables as code that knows nothing of skillbase does.
#[skill(name = "plain", env = ["DESK_URL"])]
fn variables() -> [Option<String>; 2] {
    ["DESK_URL", "DESK_LABEL"].map(|name| std::env::var(name).ok())
}

#[tokio::main]
async fn main() -> ExitCode {
    let builder = Agent::builder("desk").prompt("You mind a desk.");
    let builder = match std::env::var_os("AS_VALUE") {
        Some(_) => builder.add_skill(Desk {
            label: "built".into(),
            key: None,
            journal: None,
        }),
        None => builder.add_skill("desk"),
    };
    builder.run().await
}
