//! An agent with one of everything, for other people's clients and for MCP's conformance suite.

use std::process::ExitCode;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use skillbase::prelude::*;
use skillbase::swaig::{DataMap, Event, Language, Swaig};
use skillbase::{Access, Definition, Param, Progress, Resource, Section};

const PNG: &str = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg==";
const WAV: &[u8] =
    b"RIFF$\0\0\0WAVEfmt \x10\0\0\0\x01\0\x01\0@\x1f\0\0@\x1f\0\0\x01\0\x08\0data\0\0\0\0";

fn png() -> Vec<u8> {
    BASE64_STANDARD.decode(PNG).unwrap_or_default()
}

struct Conformance;

/// Has the tools and resources that the conformance suite asks for by name.
#[skill(name = "conformance")]
impl Conformance {
    #[register]
    fn register(registrar: &mut Registrar) {
        let text = Resource::fixed(
            "static.txt",
            "Some text.",
            "This is the content of the static text resource.",
        );
        registrar.resource(text.uri("test://static-text"));
        registrar.resource(
            Resource::fixed("static.png", "A dot.", png())
                .mime("image/png")
                .uri("test://static-binary"),
        );
        for name in [
            "test_missing_capability",
            "test_streaming_elicitation",
            "test_input_required_result_tampered_state",
        ] {
            registrar.tool(
                skillbase::Tool::raw(name, "Needs approval.", json!({}), |_| async {}).approval(),
            );
        }
        let schema = json!({ "type": "object", "properties": { "region": { "type": "string", "x-mcp-header": "Region" } }, "required": ["region"] });
        registrar.tool(skillbase::Tool::raw(
            "test_header",
            "Has a parameter that is also a header.",
            schema,
            |given| async { given },
        ));
    }

    /// Returns text.
    #[tool]
    fn test_simple_text() -> &'static str {
        "This is a simple text response for testing."
    }

    /// Logs nothing to the client.
    #[tool]
    fn test_logging_tool() {}

    /// Returns an image.
    #[tool]
    fn test_image_content() -> Reply {
        Reply::new().with_media("image/png", png())
    }

    /// Returns audio.
    #[tool]
    fn test_audio_content() -> Reply {
        Reply::new().with_media("audio/wav", WAV)
    }

    /// Returns a file.
    #[tool]
    fn test_embedded_resource() -> Reply {
        Reply::new().with_media("text/plain", "This is an embedded resource content.")
    }

    /// Returns text, an image and a file.
    #[tool]
    fn test_multiple_content_types() -> Reply {
        Reply::llm_output("Three kinds:")
            .with_media("image/png", png())
            .with_media("application/json", "{}")
    }

    /// Fails.
    #[tool]
    fn test_error_handling() -> Result<(), ToolError> {
        Err(ToolError::new("This tool always fails."))
    }

    /// Reports progress.
    #[tool]
    async fn test_tool_with_progress(#[inject] call: &CallContext) {
        for done in [0, 50, 100] {
            call.report(Progress::new(done).of(100));
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    }

    /// Adds a skill and takes it away again.
    #[tool]
    async fn test_trigger_tool_change(
        #[inject] call: &CallContext,
    ) -> Result<(), skillbase::SkillError> {
        call.agent()
            .add_skill(Definition::new("passing", "Is not here for long."))
            .await?;
        call.agent().remove_skill("passing").await
    }
}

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

#[tokio::main]
async fn main() -> ExitCode {
    let corpus = skillbase_tests::types::corpus().into_iter().fold(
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
