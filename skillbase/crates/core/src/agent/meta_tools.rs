//! The tools through which a model reaches skills that it was not shown.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::Session;
use super::search_tools::{self, Ranking};
use crate::arguments::ArgumentPolicy;
use crate::catalog::{
    CALL_TOOL, Catalog, Disclosure, Instance, LOAD_TOOL, LoadedSkills, META_SKILL, READ_TOOL,
    RUN_TOOL, instance_named,
};
use crate::session::{Access, Target};
use crate::skill::Definition;
use crate::tool::{
    CallContext, CallError, CallErrorKind, CallOptions, Content, Reply, Tool, ToolError, ToolInfo,
};
use crate::util::text::{echo, same_name, sentence, suggest};

/// The name and the arguments of the tool that a call of the meta tool `called` stands for, if it forwards its calls.
pub(crate) fn forwarded(
    session: &Session,
    called: &ToolInfo,
    text: &str,
    options: &CallOptions,
) -> Result<Option<(String, String)>, CallError> {
    let resolve = match called.name() {
        RUN_TOOL => resolve_script,
        CALL_TOOL => search_tools::resolve,
        _ => return Ok(None),
    };
    resolve(
        &session.current_catalog(),
        called,
        text,
        &session.agent.settings().arguments,
        options,
    )
    .map(Some)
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

/// The skill that holds the meta tools. Anyone may call them: what they reach is checked against
/// the caller's access level.
pub(super) fn skill(disclosure: Disclosure, ranking: Option<Ranking>) -> Option<Definition> {
    let skill = Definition::new(META_SKILL, "Reaches the other skills.").access(Access::Guest);
    let read = Tool::new(READ_TOOL, "Reads one of a skill's resources.", read).read_only();
    match disclosure {
        Disclosure::Full => None,
        Disclosure::Search => Some(
            search_tools::pair(ranking)
                .into_iter()
                .fold(skill, Definition::tool),
        ),
        Disclosure::FullWithResources => Some(skill.tool(read)),
        Disclosure::Progressive | Disclosure::ProgressiveWithTools => {
            let load = Tool::new(
                LOAD_TOOL,
                "Gives a skill's instructions, tools and resources. Load a skill before using it.",
                load,
            );
            // Calls to this tool are forwarded, so its handler never runs.
            let run = Tool::new(
                RUN_TOOL,
                "Runs a tool or script of a skill.",
                |_: RunScript| async {},
            );
            Some(
                skill
                    .tool(load.read_only())
                    .tool(read)
                    .tool(run.needs::<CallContext>()),
            )
        }
    }
}

async fn catalog_of(call: &CallContext) -> Result<Catalog, ToolError> {
    call.0.session.catalog().await.map_err(ToolError::new)
}

fn skill_named(catalog: &Catalog, name: &str) -> Result<Instance, String> {
    let skills: Vec<Instance> = catalog.offered_skills().cloned().collect();
    instance_named(&skills, name).cloned()
}

async fn load(Load { skill_name }: Load, call: CallContext) -> Result<String, ToolError> {
    let catalog = catalog_of(&call).await?;
    let instance = skill_named(&catalog, &skill_name)
        .map_err(|problem| ToolError::new(sentence(&format!("Cannot load it: {problem}"))))?;
    let key = instance.key();
    if catalog.lists_loaded_tools() {
        call.update_skill_data(|loaded: &mut LoadedSkills| loaded.add(key))?;
        call.0.session.state.note_new_catalog();
    }
    let how = format!(
        "Call each with `{RUN_TOOL}`: `skill_name` is \"{key}\", `script_name` is its name, and `args` is its JSON."
    );
    Ok(catalog.manifest(&instance, &how).body)
}

/// A path as instructions write it, without what stands for the skill's own folder.
fn within_skill(path: &str) -> &str {
    let is_own_folder = |first: &str| {
        first == "." || first.starts_with('$') || first.starts_with('{') && first.ends_with('}')
    };
    path.split_once('/')
        .filter(|(first, _)| is_own_folder(first))
        .map_or(path, |(_, rest)| rest)
}

async fn read(mut read: Read, call: CallContext) -> Result<Reply, ToolError> {
    read.resource_name = within_skill(&read.resource_name).to_owned();
    let session = &call.0.session;
    let skills = session.skills();
    let found = skills.resource(
        &read.skill_name,
        &read.resource_name,
        session.state.access(),
    );
    let (instance, resource) = found.map_err(|problem| ToolError::new(sentence(&problem)))?;
    if instance.skill().is_hidden_from_model() {
        return Err(ToolError::new(
            "Cannot read it: only the user may choose that skill.",
        ));
    }

    let target = Target::Resource {
        skill: read.skill_name,
        name: read.resource_name,
    };
    let content = call.send(target, "{}").await?.content();
    Ok(match &content {
        Content::Text(text) => Reply::llm_output(text),
        Content::Bytes(bytes) => Reply::new().with_media(resource.mime_of(&content), bytes.clone()),
    })
}

/// The tool and the arguments that a call of `run_skill_script` stands for.
fn resolve_script(
    catalog: &Catalog,
    runner: &ToolInfo,
    text: &str,
    policy: &ArgumentPolicy,
    options: &CallOptions,
) -> Result<(String, String), CallError> {
    let run = match with_unquoted_args(text, policy) {
        Some(run) => run,
        None => {
            let checked = runner
                .signature()
                .repair(text, policy, options.get().null_is_absent);
            serde_json::from_value(checked.map_err(|faults| CallError::invalid(RUN_TOOL, faults))?)
                .map_err(|error| {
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
    let instance = skill_named(catalog, &run.skill_name).map_err(unknown)?;
    let tools: Vec<ToolInfo> = catalog.tools_of(&instance).collect();
    let name = within_skill(&run.script_name);
    let is_meant = |tool: &&ToolInfo| same_name(tool.name(), name) || tool.title() == Some(name);
    let Some(tool) = tools.iter().find(is_meant) else {
        let fix = suggest(name, tools.iter().map(ToolInfo::name), "tools");
        return Err(unknown(format!(
            "`{}` has no tool `{}`; {fix}",
            run.skill_name,
            echo(name)
        )));
    };
    Ok((
        tool.name().to_owned(),
        arguments_for(tool, run.args.unwrap_or_default()),
    ))
}

/// Models often send `args` as JSON rather than as JSON text.
fn with_unquoted_args(text: &str, policy: &ArgumentPolicy) -> Option<RunScript> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Unquoted<'a> {
        skill_name: String,
        script_name: String,
        #[serde(borrow)]
        args: &'a RawValue,
    }

    if text.len() > policy.max_bytes {
        return None;
    }
    let Unquoted {
        skill_name,
        script_name,
        args,
    } = serde_json::from_str(text).ok()?;
    let is_unquoted = text.trim_start().starts_with('{') && args.get().starts_with(['{', '[']);
    is_unquoted.then(|| RunScript {
        skill_name,
        script_name,
        args: Some(args.get().to_owned()),
    })
}

/// A bare list is the value of a tool's only parameter, if that is named `args` too.
fn arguments_for(tool: &ToolInfo, args: String) -> String {
    let takes_only_args = || {
        tool.signature()
            .properties()
            .is_some_and(|all| all.keys().eq(["args"]))
    };
    match args.trim_start().chars().next() {
        None => "{}".to_owned(),
        Some('[') if takes_only_args() => format!("{{\"args\":{args}}}"),
        Some(_) => args,
    }
}
