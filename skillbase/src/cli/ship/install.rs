//! Writes this program into a client's file, and takes it out.

use std::collections::BTreeMap;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use super::client::Client;
use super::document::Document;
use super::launch::{Launch, Variable, holds_secret, text_of};
use super::probe::probe;
use super::{Install, Place, portable};
use crate::cli::output::{Failure, print, warn};
use crate::hosting::Preview;
use crate::hosting::text::code_list;
use crate::{Environment, Secret};

/// The value of each variable that the server is to be started with.
type Values = BTreeMap<String, String>;

/// What goes into a client's file.
#[derive(Default)]
struct Entry {
    keys: Map<String, Value>,
    /// The prompts with which VS Code asks for secrets.
    inputs: Vec<Value>,
    /// The secrets that the client must have in its own environment.
    referenced: Vec<String>,
    has_secret: bool,
}

/// `own` is the environment without the files of `--env-file`, which the entry names and the server reads itself.
pub(in crate::cli) async fn install(
    mut launch: Launch,
    own: &Environment,
    options: &Install,
) -> Result<(), Failure> {
    let Place { client, project } = options.place;
    let path = options.place.file(own)?;
    let of_files = take_variables_of_files(&mut launch, own);
    let mut values = known_values(&launch, own)?;
    let to_paste = || {
        let mut document =
            Document::parse(&path, client.list(), String::new()).map_err(Failure::failed)?;
        entry(&launch, client, &values, false)?.write_to(&mut document, &launch.name);
        Ok::<_, Failure>(document.text().trim().to_owned())
    };
    if options.print {
        return print(to_paste()?);
    }
    let pasted = to_paste().unwrap_or_else(|_| "(it has a secret, and so is not shown)".into());
    let left_alone = |why: String| {
        Failure::failed(format!(
            "{} was left alone: {why}\nMend it and try again, or put this in it yourself:\n{pasted}",
            path.display()
        ))
    };

    let earlier = Document::open(&path, client.list())
        .map_err(left_alone)?
        .server(&launch.name);
    if earlier
        .as_ref()
        .is_some_and(|earlier| earlier.get("url").or(earlier.get("httpUrl")).is_some())
    {
        return Err(left_alone(format!(
            "it has a remote server named `{}`, which would be lost; rename or remove that",
            launch.name
        )));
    }
    let earlier = earlier.unwrap_or_default();
    // A variable of the entry would hide the one in a file.
    let mut kept = earlier["env"].as_object().cloned().unwrap_or_default();
    kept.retain(|name, _| !of_files.contains(name));
    for (name, value) in &kept {
        match value.as_str() {
            Some(reference) if client.would_substitute(reference) => {
                launch.keep_reference(name, reference)
            }
            Some(value) => _ = values.entry(name.clone()).or_insert(value.to_owned()),
            None => {}
        }
    }
    ask_for_missing(&launch, &mut values)?;
    if launch.starts_programs && !project {
        // A desktop client has no shell's PATH.
        values.extend(own.var("PATH").map(|path| ("PATH".to_owned(), path)));
    }
    let mut entry = entry(&launch, client, &values, !project)?;
    entry.keep(kept, &earlier["env_vars"]);
    let arguments = launch.arguments(|variable| values.contains_key(&variable.name));
    let started = probe(&launch, &arguments, &values).await;
    started.map_err(|why| Failure::failed(format!("nothing was installed, since the server failed when it was started as a client would start it: {why}")))?;

    // The client, or another install, may have written to the file meanwhile.
    let _turn = Document::lock(&path);
    let mut document = Document::open(&path, client.list()).map_err(left_alone)?;
    entry.write_to(&mut document, &launch.name);
    document
        .save(entry.has_secret)
        .map_err(|error| left_alone(format!("it cannot be written: {error}")))?;
    print(format_args!(
        "Installed `{}` in {}. Restart {} to use it.",
        launch.name,
        path.display(),
        client.name()
    ))?;
    if earlier["command"].is_string()
        && ["command", "args"]
            .iter()
            .any(|key| earlier[key] != entry.keys[*key])
    {
        let was = format!("{} {}", earlier["command"], earlier["args"]);
        print(format_args!(
            "Until now that entry ran {}.",
            Secret::redact(&was)
        ))?;
    }
    if !entry.referenced.is_empty() {
        print(format_args!(
            "A project's file holds no secret, so start {} with {} set.",
            client.name(),
            code_list(&entry.referenced)
        ))?;
    }
    Ok(())
}

pub(in crate::cli) fn uninstall(agent: &Preview<'_>, place: &Place) -> Result<(), Failure> {
    let (name, path) = (portable(agent.name), place.file(agent.environment)?);
    let left_alone =
        |why: String| Failure::failed(format!("{} was left alone: {why}", path.display()));
    let _turn = path.exists().then(|| Document::lock(&path));
    let mut document = Document::open(&path, place.client.list()).map_err(left_alone)?;
    if document.server(&name).is_none() {
        return print(format_args!("`{name}` is not in {}.", path.display()));
    }
    document.remove_server(&name);
    document.set_inputs(&input_id(&name, ""), &[]);
    document
        .save(false)
        .map_err(|error| left_alone(format!("it cannot be written: {error}")))?;
    print(format_args!("Removed `{name}` from {}.", path.display()))
}

impl Place {
    fn file(&self, environment: &Environment) -> Result<PathBuf, Failure> {
        if self.project {
            let no_projects = || {
                Failure::usage(format!(
                    "{} has no projects; leave out `--project`",
                    self.client.name()
                ))
            };
            return Ok(std::path::absolute(Path::new(
                self.client.project_file().ok_or_else(no_projects)?,
            ))?);
        }
        let file = self.client.user_file(environment, std::env::consts::OS);
        file.ok_or_else(|| Failure::failed("this user has no home folder; set HOME"))
    }
}

/// Takes out the variables that the files of `--env-file` give, and returns their names.
fn take_variables_of_files(launch: &mut Launch, own: &Environment) -> Vec<String> {
    let with_files = &launch.environment;
    let is_of_file = |variable: &mut Variable| {
        variable.given.is_none()
            && variable.is_read_already()
            && own.var(&variable.name) != with_files.var(&variable.name)
    };
    launch
        .variables
        .extract_if(.., is_of_file)
        .map(|variable| variable.name)
        .collect()
}

/// The values that the server would have if it were run from here.
fn known_values(launch: &Launch, own: &Environment) -> Result<Values, Failure> {
    let mut values = Values::new();
    for variable in &launch.variables {
        let inherited = || {
            own.var(&variable.name)
                .filter(|_| variable.is_read_already() || variable.is_required)
        };
        if let Some(value) = variable.given.clone().or_else(inherited) {
            values.insert(
                variable.name.clone(),
                launch.absolute_paths(variable, &value)?,
            );
        }
    }
    Ok(values)
}

fn ask_for_missing(launch: &Launch, values: &mut Values) -> Result<(), Failure> {
    let missing: Vec<&Variable> = launch
        .variables
        .iter()
        .filter(|one| one.is_required && !values.contains_key(&one.name))
        .collect();
    if !missing.is_empty() && !io::stdin().is_terminal() {
        let lines: String = missing
            .iter()
            .map(|one| format!("\n- {}: {}", one.name, one.description()))
            .collect();
        return Err(Failure::failed(format!(
            "nothing was installed, since these variables are not set; set them, or run this in a terminal to be asked:{lines}"
        )));
    }
    for variable in missing {
        warn(format_args!(
            "{} ({})",
            variable.description(),
            variable.name
        ));
        let typed = if variable.is_secret {
            rpassword::prompt_password("(not shown) ")?
        } else {
            io::stdin().lines().next().transpose()?.unwrap_or_default()
        };
        if typed.trim().is_empty() {
            return Err(Failure::failed(format!(
                "nothing was installed, since {} needs a value",
                variable.name
            )));
        }
        values.insert(
            variable.name.clone(),
            launch.absolute_paths(variable, typed.trim())?,
        );
    }
    Ok(())
}

fn input_id(server: &str, variable: &str) -> String {
    format!("{server}.{variable}")
}

/// A secret is written only if it `may_hold_secrets`, and only for a client that cannot ask for it.
fn entry(
    launch: &Launch,
    client: Client,
    values: &Values,
    may_hold_secrets: bool,
) -> Result<Entry, Failure> {
    let is_used = |variable: &Variable| {
        variable.is_required || variable.reference.is_some() || values.contains_key(&variable.name)
    };
    let (program, arguments) = (
        text_of(launch.program.as_os_str())?,
        launch.arguments(is_used),
    );
    let stays_text = |what: &str, text: &str| {
        if client.would_substitute(text) {
            return Err(Failure::failed(format!(
                "{} would take the `$` in {what} for a variable; put the value in a file, and give that with `--env-file`",
                client.name()
            )));
        }
        Ok(())
    };
    arguments
        .iter()
        .chain([&program])
        .try_for_each(|word| stays_text("an argument", word))?;

    if !may_hold_secrets {
        launch.check_arguments_for_secrets()?;
    }

    let (mut entry, mut env) = (Entry::default(), Map::new());
    for variable in launch.variables.iter().filter(|variable| is_used(variable)) {
        let (name, value) = (&variable.name, values.get(&variable.name));
        let is_secret = variable.is_secret || value.is_some_and(|value| holds_secret(value));
        let id = input_id(&launch.name, name);
        let (prompt, usual) = (format!("${{input:{id}}}"), client.reference(name));
        let users_own = variable
            .reference
            .as_ref()
            .filter(|kept| **kept != prompt && (may_hold_secrets || **kept != usual));
        if let Some(reference) = users_own {
            env.insert(name.clone(), reference.as_str().into());
        } else if is_secret && client == Client::Vscode {
            env.insert(name.clone(), prompt.into());
            entry.inputs.push(json!({ "type": "promptString", "id": id, "description": variable.description(), "password": true }));
        } else if let Some(value) = value.filter(|_| !is_secret || may_hold_secrets) {
            stays_text(name, value)?;
            env.insert(name.clone(), value.as_str().into());
            entry.has_secret |= is_secret;
        } else {
            env.extend((client != Client::Codex).then(|| (name.clone(), usual.into())));
            entry.referenced.push(name.clone());
        }
    }
    env.extend(
        values
            .get("PATH")
            .map(|path| ("PATH".to_owned(), path.as_str().into())),
    );

    let keys = &mut entry.keys;
    keys.extend(
        matches!(client, Client::Vscode | Client::ClaudeCode)
            .then(|| ("type".to_owned(), "stdio".into())),
    );
    keys.extend([
        ("command".to_owned(), program.into()),
        ("args".to_owned(), arguments.into()),
    ]);
    keys.extend((!env.is_empty()).then(|| ("env".to_owned(), env.into())));
    // Codex has a list of the variables to pass on, in place of references.
    keys.extend(
        (client == Client::Codex && !entry.referenced.is_empty())
            .then(|| ("env_vars".to_owned(), json!(entry.referenced))),
    );
    Ok(entry)
}

impl Entry {
    /// Keeps the variables that a user has added to an earlier entry, and those that they have Codex pass on.
    fn keep(&mut self, mut env: Map<String, Value>, passed_on: &Value) {
        env.retain(|name, _| !self.referenced.contains(name));
        let own = self.keys.get("env").and_then(Value::as_object);
        env.extend(own.cloned().unwrap_or_default());
        self.keys.insert("env".to_owned(), env.into());
        if let Some(earlier) = passed_on.as_array() {
            let added = self
                .referenced
                .iter()
                .map(|name| json!(name))
                .filter(|name| !earlier.contains(name));
            self.keys.insert(
                "env_vars".to_owned(),
                earlier.iter().cloned().chain(added).collect(),
            );
        }
    }

    fn write_to(&self, document: &mut Document, name: &str) {
        document.set_server(name, &self.keys);
        if !self.inputs.is_empty() {
            document.set_inputs(&input_id(name, ""), &self.inputs);
        }
    }
}
