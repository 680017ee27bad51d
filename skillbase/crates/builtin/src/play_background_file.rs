use std::collections::HashMap;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use skillbase::Tool;
use skillbase::prelude::*;
use skillbase_swaig::{HOST, action};

#[derive(Deserialize, JsonSchema)]
struct File {
    /// What the model asks for it by.
    #[schemars(regex(pattern = "^[A-Za-z0-9_-]+$"))]
    key: String,
    /// What it is.
    description: String,
    /// Where it is.
    url: String,
    /// Whether the agent makes no bid for the caller's attention while it plays.
    #[serde(default)]
    wait: bool,
}

#[derive(Config)]
struct Player {
    /// The files, each with a `key`, a `description`, a `url` and optionally `wait`.
    #[config(min_len = 1)]
    files: Vec<File>,
}

/// Plays one of the configured audio or video files behind a phone call.
#[skill(name = "play_background_file", multiple)]
impl Player {
    #[register]
    fn register(&self, registrar: &mut Registrar) -> Result<(), String> {
        let mut replies = HashMap::from([(
            "stop".to_owned(),
            Reply::llm_output("Playback has stopped.").with_action(action::stop_background_file()),
        )]);
        let (mut names, mut description) = (Vec::new(), "What to do.".to_owned());
        for File {
            key,
            description: what,
            url,
            wait,
        } in &self.files
        {
            let play = if *wait {
                action::play_background_file_and_wait(url)
            } else {
                action::play_background_file(url)
            };
            let reply =
                Reply::llm_output(format!("Tell the user that this is about to play: {what}"))
                    .with_action(play);
            if replies
                .insert(
                    format!("start_{key}"),
                    reply.with_action(action::post_process()),
                )
                .is_some()
            {
                return Err(format!("two files have the key `{key}`; rename one"));
            }
            description += &format!("\n- start_{key}: {what}");
            names.push(format!("start_{key}"));
        }
        names.push("stop".to_owned());
        let schema = json!({ "properties": { "action": { "description": description, "enum": names } }, "required": ["action"] });
        registrar.tool(
            Tool::raw(
                "play_background_file",
                "Starts or stops a file in the background.",
                schema,
                move |arguments: Value| {
                    std::future::ready(
                        arguments["action"]
                            .as_str()
                            .and_then(|name| replies.get(name))
                            .cloned(),
                    )
                },
            )
            .meta(
                HOST,
                json!({ "skip_fillers": true, "wait_for_fillers": true }),
            ),
        );
        Ok(())
    }
}
