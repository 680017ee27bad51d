//! Packs this program for other people: as an MCP bundle, or as an Agent Plugin.

use std::env::consts::{EXE_SUFFIX, OS};
use std::fs::{self, File};
use std::io::{self, Write};

use serde_json::{Map, Value, json};
use zip::ZipArchive;
use zip::write::{SimpleFileOptions, ZipWriter};

use super::Bundle;
use super::document::file_beside;
use super::launch::{Launch, Variable};
use crate::cli::output::{Failure, print, warn};
use crate::hosting::text::{code_list, one_line};
use crate::{AgentBuilder, Session, SkillInfo};

const PLUGIN_SCHEMAS: &str = "https://agent-plugins.org/schemas/1.0.0";

/// A bundle goes to other machines and other people.
fn check_portable(launch: &Launch) -> Result<(), Failure> {
    if launch.uses_local_files {
        return Err(Failure::usage(
            "a bundle cannot use this machine's files; leave out `--config`, `--env-file`, `--skills` and paths, and add those skills in the program",
        ));
    }
    launch.check_arguments_for_secrets()?;
    match launch
        .variables
        .iter()
        .find(|variable| variable.given.is_some())
    {
        Some(secret) => Err(Failure::usage(format!(
            "a bundle holds no secret; leave out the `--set` for {}, which its user is asked for",
            secret.name
        ))),
        None => Ok(()),
    }
}

fn description(skills: impl Iterator<Item = SkillInfo>) -> String {
    let mut sentences: Vec<String> = skills.map(|skill| one_line(skill.description())).collect();
    sentences.dedup();
    sentences.join(" ")
}

pub(in crate::cli) fn write_mcpb(
    builder: &AgentBuilder,
    launch: &Launch,
    options: &Bundle,
) -> Result<(), Failure> {
    check_portable(launch)?;
    let agent = builder.preview();
    let version = agent.version.ok_or_else(|| {
        Failure::failed(
            "a bundle needs a version; call `.version(env!(\"CARGO_PKG_VERSION\"))` on the builder",
        )
    })?;
    let entry_point = format!("server/{}{EXE_SUFFIX}", launch.name);
    let key = |variable: &Variable| variable.name.to_lowercase();
    let env: Map<_, _> = launch
        .variables
        .iter()
        .map(|one| {
            (
                one.name.clone(),
                format!("${{user_config.{}}}", key(one)).into(),
            )
        })
        .collect();
    let platform = match OS {
        "macos" => "darwin",
        "windows" => "win32",
        other => other,
    };
    let manifest = json!({
        "manifest_version": "0.3",
        "name": launch.name,
        "display_name": agent.name,
        "version": version,
        "description": description(builder.specs().iter().filter_map(|spec| spec.info().ok())),
        "author": { "name": options.author },
        "server": {
            "type": "binary",
            "entry_point": entry_point,
            "mcp_config": { "command": format!("${{__dirname}}/{entry_point}"), "args": launch.arguments(|_| true), "env": env },
        },
        "tools_generated": true,
        "compatibility": { "platforms": [platform] },
        "user_config": Map::from_iter(launch.variables.iter().map(|variable| (key(variable), form_field(variable)))),
    });

    let path = std::path::absolute(&options.path)?;
    let write = || {
        if path.metadata().is_ok_and(|file| file.len() > 0)
            && ZipArchive::new(File::open(&path)?).is_err()
        {
            return Err(io::Error::other("it is there already, and is not a bundle"));
        }
        let mut zip = ZipWriter::new(file_beside(&path, false)?);
        let file = SimpleFileOptions::default().compression_level(Some(1));
        zip.start_file("manifest.json", file.unix_permissions(0o644))?;
        writeln!(zip, "{manifest:#}")?;
        zip.start_file(&entry_point, file.unix_permissions(0o755))?;
        io::copy(&mut File::open(&launch.program)?, &mut zip)?;
        zip.finish()?.persist(&path).map_err(io::Error::from)
    };
    write().map_err(|error| {
        Failure::failed(format!("{} cannot be written: {error}", path.display()))
    })?;
    print(options.path.display())
}

/// How a client asks for a setting. One that is left blank comes as its placeholder, and so keeps its default.
fn form_field(variable: &Variable) -> Value {
    let (schema, name) = (&variable.schema, variable.name.to_lowercase());
    let is_named = |words: &[&str]| {
        words
            .iter()
            .any(|word| name.split('_').any(|part| part == *word))
    };
    let kind = match schema["type"].as_str() {
        _ if variable.is_secret => "string",
        Some("integer" | "number") => "number",
        // A switch has no blank, which an `Option` would need.
        Some("boolean") if variable.is_required || schema["default"].is_boolean() => "boolean",
        Some("string") if variable.is_path && is_named(&["dir", "directory", "folder", "root"]) => {
            "directory"
        }
        Some("string") if variable.is_path && is_named(&["file"]) => "file",
        _ => "string",
    };
    let choices = schema["enum"].as_array().map(|all| {
        format!(
            " One of {}.",
            code_list(all.iter().filter_map(Value::as_str))
        )
    });
    let description = format!("{}{}", variable.description(), choices.unwrap_or_default());
    let mut field = json!({ "type": kind, "title": variable.name, "description": description, "required": variable.is_required, "sensitive": variable.is_secret });
    for (key, value) in [
        ("default", &schema["default"]),
        ("min", &schema["minimum"]),
        ("max", &schema["maximum"]),
    ] {
        if value.is_string() || value.is_number() || value.is_boolean() {
            field[key] = value.clone();
        }
    }
    field
}

/// The skills are exported from `session`, so this needs their settings, though the plugin holds none of them.
pub(in crate::cli) async fn write_plugin(
    session: &Session,
    launch: &Launch,
    options: &Bundle,
) -> Result<(), Failure> {
    check_portable(launch)?;
    let (agent, folder) = (session.agent(), &options.path);
    let lower = launch.name.to_lowercase();
    let name = Vec::from_iter(lower.split(['-', '_']).filter(|word| !word.is_empty())).join("-");
    let earlier = fs::read(folder.join("plugin.json"))
        .ok()
        .and_then(|bytes| serde_json::from_slice::<Value>(&bytes).ok());
    if fs::read_dir(folder).is_ok_and(|mut files| files.next().is_some())
        && earlier.is_none_or(|plugin| plugin["name"] != name)
    {
        return Err(Failure::failed(format!(
            "{} holds something else than this plugin; name a new or an empty folder",
            folder.display()
        )));
    }

    let mut plugin =
        json!({ "$schema": format!("{PLUGIN_SCHEMAS}/plugin.schema.json"), "name": name });
    plugin["description"] = description(
        agent
            .skills()
            .iter()
            .map(|instance| instance.skill().clone()),
    )
    .into();
    for (key, value) in [
        ("version", agent.version().map(Value::from)),
        (
            "author",
            options.author.as_ref().map(|name| json!({ "name": name })),
        ),
    ] {
        value.into_iter().for_each(|value| plugin[key] = value);
    }
    let program = format!("bin/{name}{EXE_SUFFIX}");
    let mut arguments = launch.arguments(|variable| variable.is_required);
    let server = json!({ "type": "stdio", "command": format!("./{program}"), "args": arguments });
    let servers = json!({ "$schema": format!("{PLUGIN_SCHEMAS}/mcp.schema.json"), "mcpServers": { &name: server } });

    // A skill's paths start at its own folder.
    arguments.insert(0, format!("../../{program}"));
    // The command is `call` there, in place of `mcp`.
    arguments.pop();
    crate::skill_files::export_with_options(session, &folder.join("skills"), &arguments).await?;
    fs::create_dir_all(folder.join("bin"))?;
    fs::write(folder.join("plugin.json"), format!("{plugin:#}\n"))?;
    fs::write(folder.join("mcp.json"), format!("{servers:#}\n"))?;
    // The program that runs may be the plugin's own.
    let copy = tempfile::NamedTempFile::new_in(folder.join("bin"))?.into_temp_path();
    fs::copy(&launch.program, &copy)?;
    copy.persist(folder.join(&program))?;
    let needed: Vec<&str> = launch
        .variables
        .iter()
        .filter(|one| one.is_required)
        .map(|one| one.name.as_str())
        .collect();
    if !needed.is_empty() {
        warn(format_args!(
            "note: a plugin cannot ask for settings, so tell its users to set {}",
            code_list(needed)
        ));
    }
    print(folder.display())
}
