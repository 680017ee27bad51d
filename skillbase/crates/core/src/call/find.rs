//! The find step: from what a call names to the tool that answers it.

use std::borrow::Cow;

use super::CallKind;
use crate::agent::{Session, forwarded};
use crate::catalog::{Instance, SkillView};
use crate::session::Target;
use crate::tool::{CallError, CallErrorKind, CallOptions, PAGE_TOOL, ToolInfo, bare_tool_name};
use crate::util::text::{echo, echo_up_to, sentence, suggest};

pub(crate) struct Found<'a> {
    pub(super) kind: CallKind,
    pub(super) instance: Instance,
    pub(crate) tool: ToolInfo,
    /// The tool's arguments. They differ from what was sent if the call was forwarded, or is to a URI.
    pub(super) arguments: Cow<'a, str>,
}

/// What `target` names, of any access level.
pub(crate) fn find<'a>(
    session: &Session,
    target: &Target<'_>,
    arguments: &'a str,
    options: &CallOptions,
) -> Result<Found<'a>, CallError> {
    let skills = session.skills();
    let access = || session.access();
    let found = |kind, instance: &Instance, tool| Found {
        kind,
        instance: instance.clone(),
        tool,
        arguments: arguments.into(),
    };
    let no_resource = || {
        unknown(format!(
            "There is no resource at `{}`",
            echo_up_to(target.name(), 200)
        ))
    };
    Ok(match target {
        Target::Tool(name) => return find_tool(session, &skills, name, arguments.into(), options),
        Target::Resource { skill, name } => {
            let (instance, resource) = skills.resource(skill, name, access()).map_err(unknown)?;
            found(CallKind::Resource, &instance, resource.reader)
        }
        Target::Uri(uri) => {
            let (instance, resource) = skills.resource_at(uri, access()).ok_or_else(no_resource)?;
            let mut found = found(CallKind::Resource, instance, resource.reader.clone());
            // Whoever may not read it is refused next, and learns nothing of its variables.
            if resource.access() <= access() {
                found.arguments = resource.arguments_in(uri).map_err(invalid_uri)?.into();
            }
            found
        }
        Target::ResourceCompletion(uri) => {
            let (instance, template) = skills.resource_template(uri).ok_or_else(no_resource)?;
            let completer = template.completer.as_ref().ok_or_else(no_resource)?;
            found(
                CallKind::Completion,
                instance,
                completer.standing_for(&template.reader),
            )
        }
        Target::PromptCompletion(name) => {
            let (instance, prompt) = skills.prompt(name, access()).map_err(unknown)?;
            found(
                CallKind::Completion,
                instance,
                prompt.completer.standing_for(&prompt.writer),
            )
        }
        Target::Prompt(name) => {
            let (instance, prompt) = skills.prompt(name, access()).map_err(unknown)?;
            found(CallKind::Prompt, instance, prompt.writer.clone())
        }
    })
}

fn invalid_uri(problem: String) -> CallError {
    let message = sentence(&format!("The URI is not valid: {problem}"));
    CallError::new(CallErrorKind::InvalidArguments, message).in_callers_words()
}

fn find_tool<'a>(
    session: &Session,
    skills: &SkillView<'_>,
    name: &str,
    arguments: Cow<'a, str>,
    options: &CallOptions,
) -> Result<Found<'a>, CallError> {
    let settings = session.agent.settings();
    let repaired = || {
        skills
            .tool(bare_tool_name(name))
            .filter(|_| settings.arguments.repair)
    };
    let follow_up = || {
        let instance = settings.presentation.follow_ups.as_ref()?;
        let tool = instance
            .tools()
            .iter()
            .find(|tool| tool.name() == bare_tool_name(name))?;
        (tool.name() == PAGE_TOOL || skills.has_tasks()).then_some((instance, tool))
    };
    let is_offered = |(_, tool): &(_, &ToolInfo)| {
        options
            .host()
            .is_none_or(|host| tool.is_for(host) && (!tool.is_ui_only() || options.get().shows_ui))
    };
    let found = skills.tool(name).or_else(repaired).or_else(follow_up);
    let Some((instance, tool)) = found.filter(is_offered) else {
        return Err(unknown_tool(session, name, options));
    };
    // A meta tool may hand its call over. Then only the other tool's hooks, limits and approval apply.
    if instance.is_meta()
        && let Some((name, arguments)) = forwarded(session, tool, &arguments, options)?
    {
        // It is a model that calls a meta tool, and never a page.
        let found = find_tool(session, skills, &name, arguments.into(), options)?;
        return if found.tool.is_ui_only() {
            Err(unknown_tool(session, &name, options))
        } else {
            Ok(found)
        };
    }
    Ok(Found {
        kind: CallKind::Tool,
        instance: instance.clone(),
        tool: tool.clone(),
        arguments,
    })
}

pub(super) fn unknown_tool(session: &Session, name: &str, options: &CallOptions) -> CallError {
    let tools = session.current_catalog().tools_for(options.host());
    let for_models = tools.iter().filter(|tool| !tool.is_ui_only());
    let fix = suggest(name, for_models.map(ToolInfo::name), "tools");
    unknown(format!("There is no tool `{}`; {fix}", echo(name)))
}

fn unknown(problem: String) -> CallError {
    CallError::new(CallErrorKind::Unknown, sentence(&problem)).in_callers_words()
}
