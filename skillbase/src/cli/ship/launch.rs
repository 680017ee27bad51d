//! How a client is to start this program: with which arguments, and which environment variables.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::portable;
use crate::cli::check::value_warning;
use crate::cli::command::CommandLine;
use crate::cli::output::{Failure, warn};
use crate::cli::set;
use crate::hosting::Setting;
use crate::hosting::text::{excerpt, same_name};
use crate::{AgentBuilder, Environment, Secret};

pub(in crate::cli) struct Launch {
    pub(super) name: String,
    pub(super) program: PathBuf,
    /// These do not end with the command yet.
    arguments: Vec<String>,
    pub(super) variables: Vec<Variable>,
    /// Whether a skill starts other programs, which it must find on `PATH`.
    pub(super) starts_programs: bool,
    /// Whether an argument names a file of this machine.
    pub(super) uses_local_files: bool,
    pub(super) environment: Environment,
}

/// An environment variable that the server reads.
#[derive(Default)]
pub(super) struct Variable {
    pub(super) name: String,
    /// The schema of its setting, if it has one.
    pub(super) schema: Value,
    pub(super) is_secret: bool,
    pub(super) is_path: bool,
    pub(super) is_required: bool,
    /// What `--set` gave, if that must not be among the arguments.
    pub(super) given: Option<String>,
    /// What an earlier entry has for it, if that stands for a value that the client has.
    pub(super) reference: Option<String>,
    /// The setting as `SKILL.KEY`, if that does not read this variable by itself.
    set_from: Option<String>,
}

impl Variable {
    /// Nothing is known of a variable that no setting describes, so it is taken for a secret.
    fn unknown(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            is_secret: true,
            is_required: true,
            ..Self::default()
        }
    }

    fn of_setting(skill: &str, setting: &Setting) -> Self {
        let made = || {
            format!("{skill}_{}", setting.name)
                .replace(|c: char| !c.is_ascii_alphanumeric(), "_")
                .to_uppercase()
        };
        Self {
            name: setting.variable.clone().unwrap_or_else(made),
            schema: setting.schema.clone(),
            is_secret: setting.is_secret,
            is_path: setting.is_path,
            is_required: setting.is_required,
            given: None,
            reference: None,
            set_from: setting
                .variable
                .is_none()
                .then(|| format!("{skill}.{}", setting.name)),
        }
    }

    /// That of a skill's own setting, if it has one of this name.
    fn of_key(skill: &str, key: &str, builder: &AgentBuilder) -> Option<Self> {
        let specs = builder
            .specs()
            .iter()
            .filter(|spec| spec.info().is_ok_and(|info| same_name(info.name(), skill)));
        let mut settings = specs.flat_map(|spec| spec.settings().unwrap_or_default());
        Some(Self::of_setting(
            skill,
            &settings.find(|setting| same_name(&setting.name, key))?,
        ))
    }

    pub(super) fn description(&self) -> &str {
        self.schema["description"].as_str().unwrap_or(&self.name)
    }

    /// Whether the server would read it if it were run from here.
    pub(super) fn is_read_already(&self) -> bool {
        self.set_from.is_none()
    }
}

impl Launch {
    /// `of_files` are the variables that the files of `--config` read.
    pub(in crate::cli) fn new(
        builder: &AgentBuilder,
        line: &CommandLine,
        of_files: &[String],
    ) -> Result<Self, Failure> {
        let agent = builder.preview();
        let mut launch = Self {
            name: portable(agent.name),
            program: dunce::simplified(&std::env::current_exe()?).to_owned(),
            arguments: Vec::new(),
            variables: Vec::new(),
            starts_programs: false,
            uses_local_files: false,
            environment: agent.environment.clone(),
        };
        launch.add_options(line)?;
        line.options
            .set
            .iter()
            .try_for_each(|setting| launch.add_set(setting, builder))?;
        for spec in builder.specs() {
            let skill = spec.info()?;
            value_warning(&skill).into_iter().for_each(warn);
            // `--set-from` would replace what another instance of the skill has been given.
            let instances = builder
                .specs()
                .iter()
                .filter(|other| other.info().is_ok_and(|other| other.name() == skill.name()));
            let given: Vec<Setting> = instances
                .flat_map(|other| other.settings().unwrap_or_default())
                .filter(|one| one.is_given)
                .collect();
            let is_open = |setting: &&Setting| {
                !setting.is_given
                    && (setting.variable.is_some()
                        || given.iter().all(|one| one.name != setting.name))
            };
            for setting in spec.settings()?.iter().filter(is_open) {
                launch.add(Variable::of_setting(skill.name(), setting));
            }
            spec.other_variables()?
                .iter()
                .for_each(|name| launch.add(Variable::unknown(name)));
            launch.starts_programs |= !skill.programs().is_empty()
                || skill.name() == "mcp_gateway"
                || skill.folder().is_some();
        }
        let of_credentials = line
            .options
            .credential
            .iter()
            .map(|(_, variable)| variable.as_str());
        for name in of_files.iter().map(String::as_str).chain(of_credentials) {
            launch.add(Variable::unknown(name));
        }
        for (skill, key, name) in line
            .options
            .set_from
            .iter()
            .filter_map(|written| set::parts(written))
        {
            let variable =
                Variable::of_key(skill, key, builder).unwrap_or_else(|| Variable::unknown(name));
            launch.add(Variable {
                name: name.to_owned(),
                set_from: None,
                ..variable
            });
        }
        Ok(launch)
    }

    /// All the arguments, for an entry that has those of the variables that `is_used` says.
    pub(super) fn arguments(&self, is_used: impl Fn(&Variable) -> bool) -> Vec<String> {
        let used = self.variables.iter().filter(|variable| is_used(variable));
        let settings = used.filter_map(|variable| {
            Some(format!(
                "--set-from={}={}",
                variable.set_from.as_ref()?,
                variable.name
            ))
        });
        self.arguments
            .iter()
            .cloned()
            .chain(settings)
            .chain(["mcp".to_owned()])
            .collect()
    }

    /// Leaves a variable to the client, as an earlier entry does, unless `--set` gives it now.
    pub(super) fn keep_reference(&mut self, name: &str, reference: &str) {
        let same = self
            .variables
            .iter_mut()
            .find(|variable| variable.name == name && variable.given.is_none());
        if let Some(variable) = same {
            variable.reference = Some(reference.to_owned());
        }
    }

    /// Refuses to go on with arguments that have a secret, where other people would read them.
    pub(super) fn check_arguments_for_secrets(&self) -> Result<(), Failure> {
        if self.arguments.iter().any(|argument| holds_secret(argument)) {
            return Err(Failure::usage(
                "an argument has a password or a key in it, which other people would see; make that a setting",
            ));
        }
        Ok(())
    }

    /// A client starts a server in any folder.
    pub(super) fn absolute(&self, path: impl AsRef<Path>) -> Result<String, Failure> {
        let path = std::path::absolute(self.environment.expand_home(path))?;
        text_of(dunce::simplified(&path).as_os_str())
    }

    /// The value of a setting that is a path or a list of them, with each made absolute.
    pub(super) fn absolute_paths(
        &self,
        variable: &Variable,
        text: &str,
    ) -> Result<String, Failure> {
        if !variable.is_path {
            return Ok(text.to_owned());
        }
        if !variable.schema.to_string().contains(r#""array""#) {
            return self.absolute(text);
        }
        let listed = serde_json::from_str(text)
            .unwrap_or_else(|_| Vec::from_iter(text.split(',').map(|path| path.trim().to_owned())));
        Ok(listed
            .iter()
            .map(|path| self.absolute(path))
            .collect::<Result<Value, _>>()?
            .to_string())
    }

    fn add(&mut self, variable: Variable) {
        match self
            .variables
            .iter_mut()
            .find(|known| known.name == variable.name)
        {
            Some(known) => {
                known.is_required |= variable.is_required;
                known.is_secret |= variable.is_secret;
            }
            None => self.variables.push(variable),
        }
    }

    fn add_options(&mut self, line: &CommandLine) -> Result<(), Failure> {
        for own in &line.own_arguments {
            // A plain word is left alone, though a file may happen to have that name.
            let path = Path::new(own);
            let is_path = path.exists()
                && (path.components().count() > 1 || own.to_string_lossy().contains('.'));
            self.uses_local_files |= is_path;
            self.arguments.push(if is_path {
                self.absolute(path)?
            } else {
                text_of(own)?
            });
        }
        let options = &line.options;
        let files = [
            ("config", &options.config),
            ("env-file", &options.env_file),
            ("skills", &options.skills),
        ];
        for (option, path) in files
            .into_iter()
            .flat_map(|(option, paths)| paths.iter().map(move |path| (option, path)))
        {
            self.arguments
                .push(format!("--{option}={}", self.absolute(path)?));
            self.uses_local_files = true;
        }
        let pairs = |pairs: &[(String, String)]| {
            pairs
                .iter()
                .map(|(name, value)| format!("{name}={value}"))
                .collect()
        };
        let with_values: [(&str, Vec<String>); 7] = [
            ("set-from", options.set_from.clone()),
            (
                "access",
                options.access.iter().map(ToString::to_string).collect(),
            ),
            ("caller", options.caller.iter().cloned().collect()),
            ("claim", pairs(&options.claim)),
            ("credential", pairs(&options.credential)),
            ("pin", options.pin.clone()),
            (
                "max-result-bytes",
                options
                    .max_result_bytes
                    .iter()
                    .map(ToString::to_string)
                    .collect(),
            ),
        ];
        for (option, values) in with_values {
            self.arguments
                .extend(values.iter().map(|value| format!("--{option}={value}")));
        }
        let switches = [
            ("progressive", options.progressive),
            ("search", options.search),
            ("allow-scripts", options.allow_scripts),
            ("follow-links", options.follow_links),
        ];
        self.arguments.extend(
            switches
                .iter()
                .filter(|(_, is_on)| *is_on)
                .map(|(option, _)| format!("--{option}")),
        );
        Ok(())
    }

    /// Any user of a machine can read a program's arguments, so a secret of `--set` becomes a variable.
    fn add_set(&mut self, written: &str, builder: &AgentBuilder) -> Result<(), Failure> {
        let (skill, key, text) = set::parts(written).unwrap_or_default();
        let known = Variable::of_key(skill, key, builder);
        // The value of a misspelt key may be a secret.
        let is_common = ["skip_prompt", "tool_name"]
            .iter()
            .any(|common| same_name(common, key))
            || key.ends_with("fields");
        if known.is_none() && !is_common {
            return Err(Failure::usage(format!(
                "`{skill}` has no setting `{}`; `list` shows those that it has",
                excerpt(key)
            )));
        }
        let mut variable = known.unwrap_or_default();
        let value = self.absolute_paths(&variable, text)?;
        self.uses_local_files |= variable.is_path;
        if !variable.name.is_empty() && (variable.is_secret || holds_secret(&value)) {
            (variable.is_secret, variable.given) = (true, Some(value));
            variable.set_from = Some(format!("{skill}.{key}"));
            self.variables.retain(|known| known.name != variable.name);
            self.add(variable);
        } else {
            self.arguments.push(format!("--set={skill}.{key}={value}"));
        }
        Ok(())
    }
}

/// Whether a value that is not marked as a secret has one in it, as a URL with a password does.
pub(super) fn holds_secret(value: &str) -> bool {
    let has_user = |address: &str| {
        address
            .split(['/', '?', '#'])
            .next()
            .is_some_and(|host| host.contains('@'))
    };
    Secret::redact(value) != value || value.split("://").skip(1).any(has_user)
}

pub(super) fn text_of(word: &OsStr) -> Result<String, Failure> {
    let text = word.to_str().map(str::to_owned);
    text.ok_or_else(|| {
        Failure::failed(format!(
            "`{}` is not UTF-8, so no client's file can hold it; rename it",
            word.display()
        ))
    })
}
