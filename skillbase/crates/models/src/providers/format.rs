//! Each provider's own structured output.

use serde_json::{Value, json};
use skillbase::ToolInfo;

use super::api::Api;
use super::{anthropic, gemini, openai_tools};

/// The fields of a request that make the model's text the arguments of `tool`. There are none if the provider's
/// structured output cannot express them.
pub(crate) fn output_format(api: Api, tool: &ToolInfo) -> Option<Value> {
    let for_openai = || {
        let function = openai_tools::function(tool, true)
            .ok()
            .filter(|function| function["strict"] == true)?;
        Some(json!({ "name": tool.name(), "schema": function["parameters"], "strict": true }))
    };
    Some(match api {
        Api::OpenaiChat => {
            json!({ "response_format": { "type": "json_schema", "json_schema": for_openai()? } })
        }
        Api::OpenaiResponses => {
            let mut format = for_openai()?;
            format["type"] = "json_schema".into();
            json!({ "text": { "format": format } })
        }
        Api::Anthropic => {
            let definition =
                anthropic::definition(tool, Some(&mut anthropic::Budget::default())).ok()?;
            json!({ "output_config": { "format": { "type": "json_schema", "schema": definition["input_schema"] } } })
        }
        Api::Gemini => {
            let declaration = gemini::declaration(tool).ok()?;
            let schema = declaration.get("parametersJsonSchema")?;
            json!({ "generationConfig": { "responseMimeType": "application/json", "responseJsonSchema": schema } })
        }
    })
}
