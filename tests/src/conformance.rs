//! What MCP's conformance suite asks a server for by name, on the public API alone.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use skillbase::mcp::Client;
use skillbase::prelude::*;
use skillbase::{Definition, Progress, PromptMessage, Resource};

const PNG: &str = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg==";
const WAV: &[u8] =
    b"RIFF$\0\0\0WAVEfmt \x10\0\0\0\x01\0\x01\0@\x1f\0\0@\x1f\0\0\x01\0\x08\0data\0\0\0\0";

fn png() -> Vec<u8> {
    BASE64_STANDARD.decode(PNG).unwrap_or_default()
}

pub struct Conformance;

/// Has the tools and resources that the conformance suite asks for by name.
#[skill(name = "conformance", groups = [prompts, questions], undocumented_params)]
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

    /// Logs to a client that has asked for it.
    #[tool]
    async fn test_logging_tool(#[inject] call: &CallContext) -> Result<(), ToolError> {
        client(call)?.log("info", "Logged.").await;
        Ok(())
    }

    /// Logs three times.
    #[tool]
    async fn test_tool_with_logging(#[inject] call: &CallContext) -> Result<(), ToolError> {
        for message in [
            "Tool execution started",
            "Tool processing data",
            "Tool execution completed",
        ] {
            client(call)?.log("info", message).await;
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
        Ok(())
    }

    /// The data of one ID.
    #[resource(uri = "test://template/{id}/data", mime = "application/json")]
    fn data(id: &str) -> Value {
        json!({ "id": id, "templateTest": true, "data": format!("Data for ID: {id}") })
    }

    /// Something to subscribe to.
    #[resource(uri = "test://watched-resource")]
    const WATCHED: &str = "Watched.";

    /// Announces a change of that.
    #[tool]
    fn touch_watched(#[inject] call: &CallContext) {
        call.resource_changed("test://watched-resource");
    }

    /// Changes the lists, that of prompts among them.
    #[tool]
    async fn test_trigger_prompt_change(
        #[inject] call: &CallContext,
    ) -> Result<(), skillbase::SkillError> {
        Self::test_trigger_tool_change(call).await
    }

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

#[tool_group(prompts, undocumented_params)]
impl Conformance {
    /// Takes nothing.
    #[prompt]
    fn test_simple_prompt() -> &'static str {
        "This is a simple prompt for testing."
    }

    /// Takes two arguments.
    #[prompt]
    fn test_prompt_with_arguments(arg1: &str, arg2: &str) -> String {
        format!("Prompt with arguments: arg1='{arg1}', arg2='{arg2}'")
    }

    /// Has a resource in it.
    #[prompt]
    fn test_prompt_with_embedded_resource(
        #[param(name = "resourceUri")] uri: &str,
    ) -> [PromptMessage; 2] {
        [
            PromptMessage::user("").with_resource(
                uri,
                "text/plain",
                "Embedded resource content for testing.",
            ),
            PromptMessage::user("Please process the embedded resource above."),
        ]
    }

    /// Has an image in it.
    #[prompt]
    fn test_prompt_with_image() -> [PromptMessage; 2] {
        [
            PromptMessage::user("").with_media("image/png", png()),
            PromptMessage::user("Please analyze the image above."),
        ]
    }

    /// Asks first.
    #[prompt]
    fn test_input_required_result_prompt(
        #[ask("What context should the prompt use?")] user_context: Context,
    ) -> String {
        format!("Use this context: {}", user_context.context)
    }
}

#[derive(Deserialize, JsonSchema)]
struct Context {
    context: String,
}

#[derive(Deserialize, JsonSchema)]
struct Name {
    name: String,
}

#[derive(Deserialize, JsonSchema)]
struct Color {
    color: String,
}

#[derive(Deserialize, JsonSchema)]
struct Confirmation {
    ok: bool,
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct Account {
    username: String,
    email: String,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Status {
    Active,
    Inactive,
    Pending,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(default)]
struct Profile {
    name: String,
    age: u8,
    score: f64,
    status: Status,
    verified: bool,
}

impl Default for Profile {
    fn default() -> Self {
        Self {
            name: "John Doe".into(),
            age: 30,
            score: 95.5,
            status: Status::Active,
            verified: true,
        }
    }
}

fn client(call: &CallContext) -> Result<Client<'_>, ToolError> {
    Client::of(call).ok_or(ToolError::new("This tool is for MCP clients."))
}

async fn sample(call: &CallContext, key: &str, text: &str) -> Result<Value, ToolError> {
    let message = json!({ "role": "user", "content": { "type": "text", "text": text } });
    client(call)?
        .request(
            key,
            "sampling/createMessage",
            json!({ "messages": [message], "maxTokens": 100 }),
        )
        .await
}

async fn roots(call: &CallContext) -> Result<Value, ToolError> {
    client(call)?
        .request("client_roots", "roots/list", json!({}))
        .await
}

#[tool_group(questions, undocumented_params)]
impl Conformance {
    /// Asks in the caller's words.
    #[tool]
    fn test_elicitation(
        #[param(name = "message")] _message: &str,
        #[ask("{message}")] account: Option<Account>,
    ) -> String {
        format!("User response: {}", json!(account))
    }

    /// Asks with a default for each field.
    #[tool]
    fn test_elicitation_sep1034_defaults(
        #[ask("Check your profile.")] profile: Option<Profile>,
    ) -> String {
        format!("Elicitation completed: {}", json!(profile))
    }

    /// Asks with each way of writing a choice.
    #[tool]
    async fn test_elicitation_sep1330_enums(
        #[inject] call: &CallContext,
    ) -> Result<String, ToolError> {
        let options = json!({ "type": "string", "enum": ["option1", "option2", "option3"] });
        let titled = json!([{ "const": "value1", "title": "First" }, { "const": "value2", "title": "Second" }]);
        let fields = json!({
            "untitledSingle": options,
            "titledSingle": { "type": "string", "oneOf": titled },
            "legacyEnum": { "type": "string", "enum": ["opt1", "opt2"], "enumNames": ["One", "Two"] },
            "untitledMulti": { "type": "array", "items": options },
            "titledMulti": { "type": "array", "items": { "anyOf": titled } },
        });
        let chosen = call
            .ask_with_schema(
                "choices",
                "Choose.",
                &json!({ "type": "object", "properties": fields }),
            )
            .await?;
        Ok(format!("Elicitation completed: {}", json!(chosen)))
    }

    /// Has the client's model answer.
    #[tool]
    async fn test_sampling(
        prompt: &str,
        #[inject] call: &CallContext,
    ) -> Result<String, ToolError> {
        Ok(format!(
            "LLM response: {}",
            sample(call, "sampled", prompt).await?["content"]["text"]
        ))
    }

    /// Needs sampling.
    #[tool]
    async fn test_missing_capability(#[inject] call: &CallContext) -> Result<Value, ToolError> {
        sample(call, "sampled", "Say hello.").await
    }

    /// Asks for a name.
    #[tool]
    fn test_input_required_result_elicitation(
        #[ask("What is your name?")] user_name: Name,
    ) -> String {
        format!("Hello, {}!", user_name.name)
    }

    /// Asks the client's model.
    #[tool]
    async fn test_input_required_result_sampling(
        #[inject] call: &CallContext,
    ) -> Result<Value, ToolError> {
        sample(call, "capital_question", "What is the capital of France?").await
    }

    /// Asks for the client's roots.
    #[tool]
    async fn test_input_required_result_list_roots(
        #[inject] call: &CallContext,
    ) -> Result<Value, ToolError> {
        roots(call).await
    }

    /// Keeps a word in its state.
    #[tool]
    async fn test_input_required_result_request_state(
        #[inject] call: &CallContext,
    ) -> Result<String, ToolError> {
        let kept = call.recall::<String>("word")?;
        call.remember("word", &"state-ok")?;
        let confirmation = call
            .ask::<Confirmation>("confirm", "Please confirm")
            .await?;
        Ok(format!(
            "{kept:?}, {}",
            confirmation.is_some_and(|answer| answer.ok)
        ))
    }

    /// Asks for three things at once.
    #[tool]
    async fn test_input_required_result_multiple_inputs(
        #[inject] call: &CallContext,
    ) -> Result<Value, ToolError> {
        let (name, greeting, roots) = tokio::try_join!(
            call.ask::<Name>("user_name", "What is your name?"),
            sample(call, "greeting", "Generate a greeting"),
            roots(call)
        )?;
        Ok(json!([name.map(|answer| answer.name), greeting, roots]))
    }

    /// Asks for one thing after another.
    #[tool]
    async fn test_input_required_result_multi_round(
        #[inject] call: &CallContext,
    ) -> Result<Value, ToolError> {
        let name = call
            .ask::<Name>("step1", "Step 1: What is your name?")
            .await?;
        let color = call
            .ask::<Color>("step2", "Step 2: What is your favorite color?")
            .await?;
        Ok(json!([
            name.map(|answer| answer.name),
            color.map(|answer| answer.color)
        ]))
    }

    /// Asks in whichever way the client can.
    #[tool]
    async fn test_input_required_result_capabilities(
        #[inject] call: &CallContext,
    ) -> Result<Value, ToolError> {
        if client(call)?.capabilities()["elicitation"].is_null() {
            return sample(call, "name", "Make up a name.").await;
        }
        Ok(json!(
            call.ask::<String>("name", "What is your name?").await?
        ))
    }
}
