//! An MCP client's own list of servers, as `--config` takes it. Each server becomes a gateway.

use std::path::Path;
use std::sync::LazyLock;

use regex_lite::{Captures, Regex};
use serde_json::{Map, Value, json};

use crate::hosting::text::excerpt;
use crate::{Environment, SkillSpec};

/// What Claude, Cursor and Gemini CLI, then VS Code, and then Codex call the list.
const LISTS: [&str; 3] = ["mcpServers", "servers", "mcp_servers"];
/// The keys of a server that the gateway has a setting for. Most others are about the client's own user interface.
const SETTINGS: &[(&str, &str)] = &[
    ("command", "command"),
    ("args", "args"),
    ("env", "env"),
    ("cwd", "cwd"),
    ("url", "gateway_url"),
    ("httpUrl", "gateway_url"),
    ("serverUrl", "gateway_url"),
    ("headers", "headers"),
    ("http_headers", "headers"),
];
/// Passing over one of these would offer a tool that the user has switched off, or start a server without what it needs.
const UNREAD: [&str; 11] = [
    "allowedTools",
    "bearer_token_env_var",
    "disabledTools",
    "disabled_tools",
    "enabled_tools",
    "envFile",
    "env_http_headers",
    "env_vars",
    "excludeTools",
    "includeTools",
    "tools",
];

pub(super) fn has_servers(file: &Value) -> bool {
    LISTS.iter().any(|list| file.get(list).is_some())
}

/// Takes the list of servers out of a file, and gives a gateway for each. A file with no `skills` is a client's, whose other
/// keys are not for us.
pub(super) fn take_servers(
    file: &mut Value,
    path: &Path,
    environment: &Environment,
) -> Result<Vec<SkillSpec>, String> {
    let (name, environment) = (path.display(), &with_editor_variables(environment, path));
    let list = LISTS
        .into_iter()
        .find(|list| file.get(list).is_some())
        .unwrap_or(LISTS[0]);
    let Some(Value::Object(servers)) = file.as_object_mut().and_then(|keys| keys.remove(list))
    else {
        return Err(format!(
            "{name}: `{list}` must be an object, with each server under its name"
        ));
    };
    if file.get("skills").is_none() {
        *file = json!({});
    }
    let is_on =
        |(_, server): &(&String, &Value)| server["disabled"] != true && server["enabled"] != false;
    let gateway = |(key, server): (&String, &Value)| {
        let origin = format!("{name}: {list}.{}", excerpt(key));
        let config =
            settings(key, server, environment).map_err(|problem| format!("{origin}: {problem}"))?;
        Ok(SkillSpec::new("mcp_gateway")
            .config(config.into())
            .origin(origin))
    };
    servers.iter().filter(is_on).map(gateway).collect()
}

/// VS Code and Cursor have these too. A project's file is in a folder of the project, such as `.vscode`.
fn with_editor_variables(environment: &Environment, path: &Path) -> Environment {
    let project = std::path::absolute(path)
        .ok()
        .and_then(|path| Some(path.parent()?.parent()?.to_owned()));
    let folders = [
        ("workspaceFolder", project),
        ("userHome", std::env::home_dir()),
    ];
    folders
        .into_iter()
        .fold(environment.clone(), |environment, (name, folder)| {
            environment.with(name, folder.unwrap_or_default().to_string_lossy())
        })
}

fn settings(
    name: &str,
    server: &Value,
    environment: &Environment,
) -> Result<Map<String, Value>, String> {
    if let Some(key) = UNREAD.iter().find(|key| {
        server.get(key).is_some_and(|value| {
            *value != json!([]) && (**key != "tools" || *value != json!(["*"]))
        })
    }) {
        return Err(format!(
            "`{key}` is not read; add this server under `skills`, where `only` chooses its tools and `env` gives its variables"
        ));
    }
    if server["type"] == "sse" {
        return Err("the gateway does not speak the old transport `sse`; give the server's streamable HTTP address, or set `\"disabled\": true`".into());
    }
    let mut prefix = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    if prefix.starts_with(|c: char| c.is_ascii_digit()) {
        prefix.insert(0, '_');
    }
    let mut settings = Map::from_iter([("tool_prefix".to_owned(), prefix.into())]);
    for (theirs, ours) in SETTINGS {
        if let Some(value) = server.get(theirs).filter(|value| !value.is_null()) {
            settings.insert((*ours).to_owned(), filled_in(value, environment)?);
        }
    }
    Ok(settings)
}

/// `value` with each `${NAME}`, `${env:NAME}` and `${NAME:-default}` filled in, as clients do.
fn filled_in(value: &Value, environment: &Environment) -> Result<Value, String> {
    static VARIABLE: LazyLock<Result<Regex, regex_lite::Error>> =
        LazyLock::new(|| Regex::new(r"\$\{(?:env:)?([\w:.-]+?)(?::-([^}]*))?\}"));

    Ok(match value {
        Value::Array(items) => items
            .iter()
            .map(|item| filled_in(item, environment))
            .collect::<Result<_, _>>()?,
        Value::Object(entries) => {
            let entries = entries
                .iter()
                .filter(|(_, value)| !value.is_null())
                .map(|(key, value)| Ok((key.clone(), filled_in(value, environment)?)));
            entries.collect::<Result<Map<_, _>, String>>()?.into()
        }
        Value::String(text) => {
            let mut unset = None;
            let filled = VARIABLE.as_ref().map_err(ToString::to_string)?.replace_all(
                text,
                |found: &Captures<'_>| {
                    let value = environment
                        .var(&found[1])
                        .or_else(|| Some(found.get(2)?.as_str().to_owned()));
                    value.unwrap_or_else(|| unset.insert(excerpt(&found[1]).to_string()).clone())
                },
            );
            match unset {
                Some(name) => {
                    return Err(format!(
                        "`${{{name}}}` is not a variable that is set; set it, or write its value there"
                    ));
                }
                None => filled.into(),
            }
        }
        // A port is often written as a number.
        other => other.to_string().into(),
    })
}
