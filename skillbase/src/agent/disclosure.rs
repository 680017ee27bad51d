//! Progressive disclosure: a model is told only the names of skills, and loads the ones that it needs.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::roster::instance_named;
use super::scope::Scope;
use super::{CallError, CallErrorKind, CallOptions, Catalog, Instance, Session};
use crate::skill::{Content, Definition, Section};
use crate::text::{excerpt, same_name, sentence, suggest};
use crate::tool::{Access, CallContext, Reply, Tool, ToolError, ToolInfo};

/// The skill that holds the three tools. It is in the roster, so that their names are taken, but is never listed.
pub(super) const SKILL: &str = "skillbase-disclosure";
pub(super) const READ: &str = "read_skill_resource";
pub(super) const RUN: &str = "run_skill_script";

/// How much of its skills an agent shows a model from the start. It holds on every host.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Disclosure {
    /// Every tool and every skill's instructions.
    #[default]
    Full,
    /// As `Full`, and `read_skill_resource`, so that any model can read resources.
    FullWithResources,
    /// Only names and descriptions. `load_skill`, `read_skill_resource` and `run_skill_script` reach the rest.
    Progressive,
    /// As `Progressive`, and a loaded skill's tools join the list, on hosts whose list can change.
    ProgressiveWithTools,
}

/// The keys of the instances that have been loaded in a conversation.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct LoadedSkills {
    pub(super) loaded: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Load {
    /// A skill from the list of available skills.
    skill_name: String,
}

#[derive(Deserialize, JsonSchema)]
struct Read {
    /// The skill that has the resource.
    skill_name: String,
    /// The resource, as the skill lists it.
    resource_name: String,
}

#[derive(Deserialize, JsonSchema)]
struct RunScript {
    /// The skill that has the tool or script.
    skill_name: String,
    /// The tool or script, as `load_skill` listed it.
    script_name: String,
    /// Its arguments, as JSON text that fits its schema.
    args: Option<String>,
}

impl Disclosure {
    pub(super) fn is_progressive(self) -> bool {
        matches!(self, Self::Progressive | Self::ProgressiveWithTools)
    }

    /// Anyone may call these tools. What they reach is checked against the caller's level.
    pub(super) fn skill(self) -> Option<Definition> {
        let skill = Definition::new(SKILL, "Reaches the other skills.").access(Access::Guest);
        let read = Tool::new(READ, "Reads one of a skill's resources.", read).read_only();
        match self {
            Self::Full => None,
            Self::FullWithResources => Some(skill.tool(read)),
            Self::Progressive | Self::ProgressiveWithTools => {
                let load = Tool::new(
                    "load_skill",
                    "Gives a skill's instructions, tools and resources. Load a skill before using it.",
                    load,
                );
                // The call path turns this into a call of the tool that it names, so the handler never runs.
                let run = Tool::new(
                    RUN,
                    "Runs a tool or script of a skill.",
                    |_: RunScript| async {},
                );
                Some(skill.tool(load.read_only()).tool(read).tool(run))
            }
        }
    }
}

fn session_of(call: &CallContext) -> Session {
    call.service::<Session>()
        .cloned()
        .unwrap_or_else(|_| call.agent().session(call.caller()))
}

async fn load(Load { skill_name }: Load, call: CallContext) -> Result<String, ToolError> {
    let catalog = session_of(&call).catalog().await.map_err(ToolError::new)?;
    let skills: Vec<Instance> = catalog.skills().cloned().collect();
    let instance = instance_named(&skills, &skill_name)
        .map_err(|problem| ToolError::new(sentence(&format!("Cannot load it: {problem}"))))?;
    if catalog.disclosure == Disclosure::ProgressiveWithTools
        && !catalog.loaded.iter().any(|key| key == instance.key())
    {
        call.update_skill_data(|data: &mut LoadedSkills| {
            data.loaded.push(instance.key().to_owned())
        })?;
    }
    let how = format!(
        "Call each with `{RUN}`: `skill_name` is \"{}\", `script_name` is its name, and `args` is its JSON.",
        instance.key()
    );
    Ok(catalog.manifest(instance, &how).body)
}

async fn read(
    Read {
        skill_name,
        resource_name,
    }: Read,
    call: CallContext,
) -> Result<Reply, ToolError> {
    let session = session_of(&call);
    let (resource, content) = session
        .scope()
        .await
        .map_err(ToolError::new)?
        .read(&skill_name, &resource_name)
        .await
        .map_err(ToolError::new)?;
    Ok(match &content {
        Content::Text(text) => Reply::llm_output(text),
        Content::Bytes(bytes) => Reply::new().with_media(resource.mime_of(&content), bytes.clone()),
    })
}

impl Scope<'_> {
    /// The tool and arguments that a call of `run_skill_script` stands for.
    pub(super) fn script_call(
        self,
        runner: &ToolInfo,
        text: &str,
        options: &CallOptions,
    ) -> Result<(ToolInfo, String), CallError> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Unquoted {
            skill_name: String,
            script_name: String,
            args: Box<RawValue>,
        }

        let policy = &self.agent.0.settings.arguments;
        // Models often send the arguments as JSON rather than as JSON text.
        let is_readable = text.len() <= policy.max_bytes && text.trim_start().starts_with('{');
        let unquoted = is_readable
            .then(|| serde_json::from_str::<Unquoted>(text).ok())
            .flatten()
            .filter(|run| run.args.get().starts_with(['{', '[']));
        let run = match unquoted {
            Some(Unquoted {
                skill_name,
                script_name,
                args,
            }) => RunScript {
                skill_name,
                script_name,
                args: Some(args.get().to_owned()),
            },
            None => {
                let checked = runner
                    .signature()
                    .repair(text, policy, options.null_is_absent)
                    .map_err(|faults| CallError::invalid(RUN, faults))?;
                serde_json::from_value(checked).map_err(|error| {
                    CallError::new(CallErrorKind::InvalidArguments, error.to_string())
                })?
            }
        };

        let unknown = |problem: String| {
            CallError::new(
                CallErrorKind::Failed,
                sentence(&format!("Cannot run it: {problem}")),
            )
        };
        let catalog = self.catalog();
        let skills: Vec<Instance> = catalog.skills().cloned().collect();
        let tools: Vec<ToolInfo> = catalog
            .tools_of(instance_named(&skills, &run.skill_name).map_err(unknown)?)
            .collect();
        let name = run.script_name.as_str();
        let tool = tools
            .iter()
            .find(|tool| same_name(tool.name(), name) || tool.title() == Some(name))
            .ok_or_else(|| {
                unknown(format!(
                    "`{}` has no tool `{}`; {}",
                    run.skill_name,
                    excerpt(name),
                    suggest(name, tools.iter().map(ToolInfo::name), "tools")
                ))
            })?;
        let args = run
            .args
            .filter(|args| !args.trim().is_empty())
            .unwrap_or_else(|| "{}".to_owned());
        // A script's command line may come bare.
        let is_command_line = args.trim_start().starts_with('[')
            && tool
                .signature()
                .properties()
                .is_some_and(|all| all.keys().eq(["args"]));
        Ok((
            tool.clone(),
            if is_command_line {
                format!("{{\"args\":{args}}}")
            } else {
                args
            },
        ))
    }
}

impl Catalog {
    /// What the prompt says of skills or resources that the model must ask for.
    pub(super) fn advertisement(&self) -> Option<Section> {
        let section = match self.disclosure {
            Disclosure::Full => return None,
            Disclosure::FullWithResources => {
                let of_skill = |one: &Instance| -> Vec<String> {
                    self.resources_of(one)
                        .iter()
                        .map(|resource| {
                            format!(
                                "`{}` of `{}`: {}",
                                resource.name(),
                                one.key(),
                                resource.description()
                            )
                        })
                        .collect()
                };
                Section::new("Resources")
                    .body(format!("Read these with `{READ}` when you need them."))
                    .bullets(self.skills().flat_map(of_skill))
            }
            Disclosure::Progressive | Disclosure::ProgressiveWithTools => {
                let entry = |one: &Instance| {
                    format!(
                        "`{}`: {}",
                        one.key(),
                        one.skill()
                            .description()
                            .split_whitespace()
                            .collect::<Vec<_>>()
                            .join(" ")
                    )
                };
                Section::new("Available skills")
                    .body("When a task suits one of these, call `load_skill` and follow what it says.")
                    .bullets(self.skills().map(entry))
            }
        };
        (!section.bullets.is_empty()).then_some(section)
    }
}
