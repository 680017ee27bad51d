//! The find step: from what a call names to the tool that answers it.

use std::sync::Arc;

use super::{CallKind, Scope};
use crate::catalog::Instance;
use crate::session::Target;
use crate::text::{echo, echo_up_to, sentence, suggest};
use crate::tool::{CallError, CallErrorKind, CallOptions, Cause, ToolInfo, bare_tool_name};

/// What `target` names, of any access level. Where the name stands for other `arguments`, they are changed to those.
pub(crate) fn find(
    scope: &Scope,
    target: &Target,
    arguments: &mut Arc<str>,
    options: &CallOptions,
) -> Result<(CallKind, Instance, ToolInfo), CallError> {
    let access = || scope.session.access();
    let no_resource = |uri: &str| {
        unknown(&format!(
            "There is no resource at `{}`",
            echo_up_to(uri, 200)
        ))
    };
    match target {
        Target::Tool(name) => {
            let (instance, tool) = find_tool(scope, name, arguments, options)?;
            Ok((CallKind::Tool, instance, tool))
        }
        Target::Resource { skill, name } => {
            let (instance, resource) = scope
                .skills()
                .resource(skill, name, access())
                .map_err(|problem| unknown(&problem))?;
            Ok((CallKind::Resource, instance, resource.reader))
        }
        Target::Uri(uri) => {
            let skills = scope.skills();
            let (instance, resource) = skills
                .resource_at(uri, access())
                .ok_or_else(|| no_resource(uri))?;
            // Whoever may not read it is refused next, and learns nothing of its variables.
            if resource.access() <= access() {
                *arguments = resource.arguments_in(uri).map_err(invalid_uri)?.into();
            }
            Ok((
                CallKind::Resource,
                instance.clone(),
                resource.reader.clone(),
            ))
        }
        Target::Prompt(name) | Target::PromptCompletion(name) => {
            let skills = scope.skills();
            let (instance, prompt) = skills
                .prompt(name, access())
                .map_err(|problem| unknown(&problem))?;
            Ok(match target {
                Target::Prompt(_) => (CallKind::Prompt, instance.clone(), prompt.writer.clone()),
                _ => (
                    CallKind::Completion,
                    instance.clone(),
                    prompt.completer.standing_for(&prompt.writer),
                ),
            })
        }
        Target::ResourceCompletion(uri) => {
            let skills = scope.skills();
            let (instance, template) = skills
                .resource_template(uri)
                .ok_or_else(|| no_resource(uri))?;
            let completer = template
                .completer
                .as_ref()
                .ok_or_else(|| no_resource(uri))?;
            Ok((
                CallKind::Completion,
                instance.clone(),
                completer.standing_for(&template.reader),
            ))
        }
    }
}

fn invalid_uri(problem: String) -> CallError {
    let message = sentence(&format!("The URI is not valid: {problem}"));
    CallError::new(CallErrorKind::InvalidArguments, message).caused_by(Cause::CallersOwnWords)
}

/// The tool that a call is for. A forwarding tool stands for another, and changes `arguments` to that one's.
fn find_tool(
    scope: &Scope,
    name: &str,
    arguments: &mut Arc<str>,
    options: &CallOptions,
) -> Result<(Instance, ToolInfo), CallError> {
    let skills = scope.skills();
    let is_offered = |tool: &ToolInfo| {
        options
            .request
            .as_ref()
            .is_none_or(|request| tool.is_for(request.host()))
    };
    let settings = &scope.home.pipeline().settings;
    let repaired = || {
        skills
            .tool(bare_tool_name(name))
            .filter(|_| settings.arguments.repair)
    };
    let pager = || {
        let pager = settings.presentation.pager.as_ref()?;
        Some((
            pager,
            pager
                .tools()
                .iter()
                .find(|tool| tool.name() == bare_tool_name(name))?,
        ))
    };
    let found = skills.tool(name).or_else(repaired).or_else(pager);
    let Some((instance, tool)) = found.filter(|(_, tool)| is_offered(tool)) else {
        return Err(unknown_tool(scope, name, options));
    };
    match settings
        .forwarders
        .iter()
        .find(|one| instance.is_meta() && one.tool == tool.name())
    {
        None => Ok((instance.clone(), tool.clone())),
        Some(forwarder) => {
            let (name, inner) = (forwarder.resolve)(
                &scope.catalog(),
                tool,
                arguments,
                &settings.arguments,
                options,
            )?;
            *arguments = inner.into();
            find_tool(scope, &name, arguments, options)
        }
    }
}

pub(super) fn unknown_tool(scope: &Scope, name: &str, options: &CallOptions) -> CallError {
    let tools = scope
        .catalog()
        .tools_for(options.request.as_ref().map(|request| request.host()));
    let fix = suggest(name, tools.iter().map(ToolInfo::name), "tools");
    unknown(&format!("There is no tool `{}`; {fix}", echo(name)))
}

fn unknown(problem: &str) -> CallError {
    CallError::new(CallErrorKind::Unknown, sentence(problem)).caused_by(Cause::CallersOwnWords)
}
