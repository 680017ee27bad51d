//! `list`, for people and as JSON.

use clap::builder::styling::Style;
use serde_json::{Map, Value, json};

use super::output::{Failure, print, print_json, styled, wrapped};
use crate::schema::rewrite;
use crate::{Access, Catalog, PromptInfo, ResourceInfo, SkillInfo, ToolInfo};

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();

/// A skill to list, set up or not.
struct Entry<'a> {
    key: &'a str,
    skill: &'a SkillInfo,
    tools: Vec<ToolInfo>,
    /// Each with its URI, if that is known.
    resources: Vec<(&'a ResourceInfo, Option<String>)>,
    prompts: Vec<&'a PromptInfo>,
    config: Map<String, Value>,
}

pub(super) fn list(agent: &str, catalog: &Catalog, as_json: bool) -> Result<(), Failure> {
    let entries = catalog.skills().map(|instance| Entry {
        key: instance.key(),
        skill: instance.skill(),
        tools: catalog.tools_of(instance).collect(),
        resources: (catalog
            .resources_of(instance)
            .iter()
            .chain(catalog.resource_templates_of(instance)))
        .map(|one| (one, Some(instance.uri_of(one))))
        .collect(),
        prompts: catalog.prompts_of(instance).collect(),
        config: instance.config().clone(),
    });
    show(Some(agent), &entries.collect::<Vec<_>>(), as_json)
}

/// Lists skills that could not be set up, since what they need is what their user must now see.
pub(super) fn declared(skills: &[SkillInfo], as_json: bool) -> Result<(), Failure> {
    let entries = skills.iter().map(|skill| Entry {
        key: skill.name(),
        skill,
        tools: skill.tools().unwrap_or_default().to_vec(),
        resources: (skill.resources().unwrap_or_default().iter())
            .map(|one| (one, one.uri().map(Into::into)))
            .collect(),
        prompts: skill.prompts().unwrap_or_default().iter().collect(),
        config: Map::new(),
    });
    show(None, &entries.collect::<Vec<_>>(), as_json)
}

fn show(agent: Option<&str>, entries: &[Entry<'_>], as_json: bool) -> Result<(), Failure> {
    match entries {
        _ if as_json => print_json(
            &json!({ "agent": agent, "skills": Value::from_iter(entries.iter().map(json_of)) }),
        ),
        [] => print("There are no skills."),
        _ => print(
            entries
                .iter()
                .map(text_of)
                .collect::<Vec<_>>()
                .join("\n")
                .trim_end(),
        ),
    }
}

/// The schema of the settings that the skill can be given.
fn settings_of(skill: &SkillInfo) -> Option<Value> {
    let mut schema = skill.parameter_schema().ok()?;
    let unread = skill.unread_settings();
    schema
        .as_object_mut()?
        .retain(|name, _| !unread.contains(&name.as_str()));
    Some(schema)
}

fn json_of(
    Entry {
        key,
        skill,
        tools,
        resources,
        prompts,
        config,
    }: &Entry<'_>,
) -> Value {
    let tool = |tool: &ToolInfo| {
        json!({
            "name": tool.name(),
            "description": tool.description(),
            "access": tool.access(),
            "traits": traits(tool),
            "parameters": tool.schema(),
            "output": tool.output_schema(),
        })
    };
    let resource = |(one, uri): &(&ResourceInfo, Option<String>)| json!({ "name": one.name(), "description": one.description(), "mime": one.mime(), "uri": uri });
    let prompt = |one: &&PromptInfo| json!({ "name": one.name(), "description": one.description(), "access": one.access(), "parameters": one.schema() });
    json!({
        "name": skill.name(),
        "key": key,
        "description": skill.description(),
        "version": skill.version(),
        "env": skill.env(),
        "programs": skill.programs(),
        "multiple": skill.is_multiple(),
        "tools": Value::from_iter(tools.iter().map(tool)),
        "resources": Value::from_iter(resources.iter().map(resource)),
        "prompts": Value::from_iter(prompts.iter().map(prompt)),
        "parameter_schema": settings_of(skill),
        "config": config,
    })
}

fn text_of(
    Entry {
        key,
        skill,
        tools,
        resources,
        prompts,
        config,
    }: &Entry<'_>,
) -> String {
    let mut text = format!(
        "{} {}\n{}",
        styled(BOLD.underline(), key),
        styled(DIM, skill.version()),
        wrapped(skill.description(), 2)
    );
    text.extend(tools.iter().map(|one| format!("\n{}", tool(one, "", 2))));
    text.extend(
        prompts
            .iter()
            .map(|one| format!("\n{}", prompt(one, "", 2))),
    );
    for (resource, uri) in resources {
        text += &format!(
            "\n  {} {}\n{}",
            styled(BOLD, resource.name()),
            styled(
                DIM,
                format_args!("(resource) {}", uri.as_deref().unwrap_or_default())
            ),
            wrapped(resource.description(), 4)
        );
    }
    let schema = settings_of(skill).unwrap_or_default();
    let is_own = |(_, field): &(&String, &Value)| field["required"] != false;
    for (index, (name, field)) in schema
        .as_object()
        .into_iter()
        .flatten()
        .filter(is_own)
        .enumerate()
    {
        let facts = [
            field["type"].as_str().map(str::to_owned),
            config
                .get(name)
                .map(|value| format!("set to {value}"))
                .or_else(|| Some(format!("default {}", field.get("default")?))),
            field.get("required").map(|_| "required".to_owned()),
            field["env_var"]
                .as_str()
                .map(|name| format!("from ${name}")),
        ];
        text += if index == 0 {
            "\n  Configuration\n"
        } else {
            ""
        };
        text += &item(name, facts, field, 4);
    }
    text
}

/// A tool with its parameters, each name after `mark`.
pub(super) fn tool(tool: &ToolInfo, mark: &str, indent: usize) -> String {
    with_parameters(tool, &traits(tool), mark, indent)
}

pub(super) fn prompt(prompt: &PromptInfo, mark: &str, indent: usize) -> String {
    with_parameters(prompt.as_tool(), &["prompt"], mark, indent)
}

fn with_parameters(tool: &ToolInfo, traits: &[&str], mark: &str, indent: usize) -> String {
    let access = (tool.access() != Access::User).then(|| tool.access().to_string());
    let traits: Vec<String> = access
        .into_iter()
        .chain(traits.iter().map(|one| one.replace('_', " ")))
        .collect();
    let traits = if traits.is_empty() {
        String::new()
    } else {
        styled(DIM, format!(" ({})", traits.join(", ")))
    };
    let mut text = format!(
        "{:indent$}{}{traits}\n{}",
        "",
        styled(BOLD, tool.name()),
        wrapped(tool.description(), indent + 2)
    );

    let mut schema = tool.schema().clone();
    rewrite::merge_root_union(&mut schema);
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        let is_required = schema["required"]
            .as_array()
            .is_some_and(|all| all.contains(&name.as_str().into()));
        let need = property
            .get("default")
            .map_or("optional".to_owned(), |default| {
                format!("default {default}")
            });
        let forms = tool.parameter(name).map(|kind| kind.to_string());
        let facts = [
            forms.filter(|forms| !forms.is_empty()),
            (!is_required).then_some(need),
        ];
        text += &item(&format!("{mark}{name}"), facts, property, indent + 2);
        if !mark.is_empty() {
            text += &fields(property, indent + 6);
        }
    }
    text
}

/// The fields of the structs in a parameter. A recursive type's `$ref` is not followed.
fn fields(schema: &Value, indent: usize) -> String {
    let forms = ["anyOf", "oneOf", "prefixItems"]
        .into_iter()
        .filter_map(|keyword| schema[keyword].as_array());
    let parts = ["items", "additionalProperties"]
        .into_iter()
        .filter_map(|keyword| schema.get(keyword));
    let inner: Vec<String> = forms
        .flatten()
        .chain(parts)
        .map(|part| fields(part, indent))
        .filter(|text| !text.is_empty())
        .collect();
    let mut text = inner.join(&format!("{:indent$}{}\n", "", styled(DIM, "or")));
    for (name, field) in schema["properties"].as_object().into_iter().flatten() {
        let is_required = schema["required"]
            .as_array()
            .is_some_and(|all| all.contains(&name.as_str().into()));
        let form = field
            .get("enum")
            .map(Value::to_string)
            .or(field["type"].as_str().map(str::to_owned));
        text += &item(
            name,
            [form, (!is_required).then(|| "optional".to_owned())],
            field,
            indent,
        );
        text += &fields(field, indent + 4);
    }
    text
}

fn item<const N: usize>(
    name: &str,
    facts: [Option<String>; N],
    schema: &Value,
    indent: usize,
) -> String {
    let facts = styled(
        DIM,
        facts.into_iter().flatten().collect::<Vec<_>>().join("; "),
    );
    format!(
        "{:indent$}{name}: {facts}\n{}",
        "",
        wrapped(
            schema["description"].as_str().unwrap_or_default(),
            indent + 4
        )
    )
}

fn traits(tool: &ToolInfo) -> Vec<&'static str> {
    let all = [
        ("read_only", tool.is_read_only()),
        ("destructive", tool.is_destructive()),
        ("idempotent", tool.is_idempotent()),
        ("task", tool.is_task()),
        ("open_world", tool.is_open_world()),
        ("needs_approval", tool.needs_approval()),
        ("asks", tool.may_ask()),
    ];
    all.into_iter()
        .filter(|(_, holds)| *holds)
        .map(|(name, _)| name)
        .collect()
}
