//! An agent with one of everything, for other people's clients and for MCP's conformance suite.

use std::process::ExitCode;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use skillbase::prelude::*;
use skillbase::swaig::{DataMap, Event, Language, Swaig};
use skillbase::{Access, Definition, Param, Progress, Section};
use skillbase_tests::conformance::Conformance;

#[derive(Default, Serialize, Deserialize, schemars::JsonSchema)]
struct Tally {
    count: u32,
}

#[derive(Default)]
struct Office;

/// Runs an office: "quoted", back\slashed, # hashed --- and {braced}, in é and 語.
///
/// Ask before shredding.
#[skill(
    name = "front_office",
    license = "MIT",
    metadata(floor = "1.10"),
    undocumented_params
)]
impl Office {
    /// The rules of the house.
    #[resource(name = "references/rules.md", mime = "text/markdown")]
    const RULES: &str = "# Rules\n\nBe kind.\n";

    /// How a letter starts.
    #[resource(name = "template")]
    const TEMPLATE: &str = "Dear reader,";

    /// The page on the door.
    #[resource(name = "site/pages/door.html", mime = "text/html")]
    const DOOR: &str = "<p>Open</p>";

    /// The opening hours.
    #[resource]
    fn hours() -> (u8, u8) {
        (9, 17)
    }

    #[register]
    fn register(registrar: &mut Registrar) {
        registrar.section(
            Section::new("Hours")
                .subsection(Section::new("Weekdays").bullets(["9 to 5"]).numbered()),
        );
        let map =
            DataMap::new().expression("${args.word}", "^hi$", &Reply::llm_output("Hello."), None);
        registrar.tool(map.into_tool("greet", "Greets.", [Param::new::<String>("word")]));
    }

    /// Adds one to this conversation's count.
    #[tool(meta(swaig = json!({ "fillers": { "en-US": ["One moment"] } })))]
    fn bump(#[inject] call: &CallContext) -> Result<Tally, ToolError> {
        println!("a stray line, and one {{ without its end");
        call.update_skill_data(|tally: &mut Tally| tally.count += 1)?;
        call.skill_data()
    }

    /// Shreds a page.
    #[tool(approval, destructive)]
    fn shred(page: u32) -> String {
        format!("Page {page} is gone.")
    }

    /// Makes the caller an admin.
    #[tool]
    fn promote(#[inject] call: &CallContext) {
        call.set_access(Access::Admin);
    }

    /// Is only for admins.
    #[tool(access = "admin")]
    fn audit() {}

    /// Waits, and counts a wait that is cut short.
    #[tool]
    async fn linger(millis: u64, #[inject] call: &CallContext) -> &'static str {
        let watcher = call.clone();
        let watching = tokio::spawn(async move {
            watcher.cancellation().cancelled().await;
            _ = watcher.update_skill_data(|tally: &mut Tally| tally.count += 100);
        });
        call.report(Progress::new(0));
        tokio::time::sleep(Duration::from_millis(millis)).await;
        watching.abort();
        "Waited."
    }
}

/// Takes the PIN. It is added only by a configuration file.
#[skill(name = "keypad", undocumented_params)]
#[tool(grants = "admin")]
fn unlock(pin: &str, #[inject] call: &CallContext) {
    if pin == "4711" {
        call.set_access(Access::Admin);
    }
}

#[tokio::main]
async fn main() -> ExitCode {
    let corpus = support::types::corpus().into_iter().fold(
        Definition::new("corpus", "Takes awkward types."),
        Definition::tool,
    );
    let voice = Swaig::new()
        .language(
            Language::new("English", "en-US", "rime.spore").option("speech_fillers", ["Well"]),
        )
        .pronounce("SQL", "sequel", true)
        .pattern_hint("Cabby", "cab bee", true)
        .param("end_of_speech_timeout", 700)
        .native_functions(&["check_time"])
        .include("https://example.com/swaig", &["other"])
        .post_prompt("Sum up.")
        .on_start(|_: Event| async {})
        .on_hangup(|_: Event| async {});
    Agent::builder("showcase")
        .prompt("You show things.")
        .swaig(voice)
        .add_skill(Conformance)
        .add_skill(Office)
        .add_skill(corpus)
        .run()
        .await
}
