//! The sections that tell the readers of `cargo doc` what is a skill and what is a tool.

use syn::{Attribute, parse_quote};

use crate::model::{Skill, Tool};

pub(crate) fn of_skill(skill: &Skill) -> Attribute {
    let variables: Vec<String> = skill
        .variables
        .iter()
        .map(|name| format!("`{}`", name.value()))
        .collect();
    let needs = match &variables[..] {
        [] => String::new(),
        [one] => format!(" It needs the environment variable {one}."),
        _ => format!(
            " It needs the environment variables {}.",
            variables.join(", ")
        ),
    };
    section(
        "Skill",
        &format!(
            "An agent has this as the skill `{}`.{needs}",
            skill.name.value()
        ),
    )
}

pub(crate) fn of_tool(tool: &Tool) -> Attribute {
    section(
        "Tool",
        &format!("A model calls this as the tool `{}`.", tool.name.value()),
    )
}

/// Only rustdoc sees it, so it is in no schema that is derived from the comments.
fn section(title: &str, text: &str) -> Attribute {
    let title = format!(" # {title}");
    let text = format!(" {text}");
    parse_quote!(#[cfg_attr(doc, doc = "", doc = #title, doc = "", doc = #text)])
}
