//! An instance as a SKILL.md, which is how it is exported, served by a host and disclosed to a model.

use std::fmt;

use serde_json::{Map, Value};

use super::yaml::Entry;
use super::{Catalog, Instance};
use crate::schema::rewrite;
use crate::secret::redact_known;
use crate::skill::{ResourceInfo, Section};
use crate::util::text::cut;

/// The limits of the Agent Skills specification, in characters.
const MAX_DESCRIPTION: usize = 1024;
const MAX_COMPATIBILITY: usize = 500;

/// A SKILL.md that keeps to the Agent Skills specification, with any other keys that it was loaded with.
/// It displays as the whole file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[doc(alias = "SkillMd")]
pub struct Manifest {
    /// The YAML at the top, as JSON.
    pub frontmatter: Map<String, Value>,
    /// The Markdown after it.
    pub body: String,
}

impl Catalog {
    /// What the caller may know of an instance. `how_to_call` introduces its tools, if it has any.
    pub fn manifest(&self, instance: &Instance, how_to_call: &str) -> Manifest {
        self.manifest_naming(instance, how_to_call, ResourceInfo::name)
    }

    /// As [`manifest`](Self::manifest), with each resource listed under the name that `name_of` gives.
    pub fn manifest_naming<'a>(
        &self,
        instance: &'a Instance,
        how_to_call: &str,
        name_of: impl Fn(&'a ResourceInfo) -> &'a str,
    ) -> Manifest {
        let skill = instance.skill();
        let original = skill.parts().folder.as_ref();
        let within = |text: &str, limit: usize| {
            let text = redact_known(text);
            Value::from(if text.chars().count() > limit {
                cut(&text, limit - 1)
            } else {
                text.as_ref().into()
            })
        };
        let mut metadata: Map<_, _> = skill
            .metadata()
            .iter()
            .map(|(key, value)| (key.clone(), within(value, usize::MAX)))
            .collect();
        if original.is_none() {
            metadata
                .entry("version")
                .or_insert_with(|| skill.version().into());
        }
        let allowed_tools = rewrite::take(&mut metadata, "allowed-tools");
        let entries = [
            ("name", Some(instance.portable_name().into())),
            (
                "description",
                Some(within(skill.description(), MAX_DESCRIPTION)),
            ),
            ("license", skill.license().map(Value::from)),
            (
                "compatibility",
                skill
                    .compatibility()
                    .map(|text| within(text, MAX_COMPATIBILITY)),
            ),
            ("allowed-tools", allowed_tools),
            ("metadata", (!metadata.is_empty()).then(|| metadata.into())),
        ];
        let frontmatter = entries
            .into_iter()
            .filter_map(|(key, value)| Some((key.to_owned(), value?)))
            .chain(
                original
                    .into_iter()
                    .flat_map(|original| original.other_keys.clone())
                    .map(|(key, value)| (key, redacted(value))),
            )
            .collect();

        let mut sections = self.sections_of(instance);
        // The instructions are the body itself, and need no heading.
        if let Some(own) = sections
            .first_mut()
            .filter(|first| first.title == instance.key())
        {
            own.title.clear();
        }
        let overflow = skill.description().chars().count() > MAX_DESCRIPTION;
        sections.splice(
            0..0,
            (overflow || sections.is_empty()).then(|| Section::default().body(skill.description())),
        );
        let tools =
            self.tools_of(instance)
                .filter(|tool| tool.is_for_any_host())
                .map(|tool| {
                    let schema = format!("Arguments:\n\n```json\n{}\n```", tool.schema());
                    let examples = tool.examples().iter().map(|one| {
                        format!("For \"{}\", send `{}`", one.request(), one.arguments())
                    });
                    Section::new(tool.name())
                        .body(format!("{}\n\n{schema}", tool.description()))
                        .bullets(examples)
                });
        let tools = tools.fold(Section::new("Tools").body(how_to_call), Section::subsection);
        // The instructions of a skill that was exported and then loaded have the list already.
        let is_listed = |one: &&ResourceInfo| {
            original.is_some()
                && skill
                    .instructions()
                    .contains(&format!("\n- `{}`", one.name()))
        };
        let resources = self
            .resources_of(instance)
            .iter()
            .filter(|one| !is_listed(one))
            .map(|one| {
                format!("`{}` {}", name_of(one), one.description())
                    .trim_end()
                    .to_owned()
            });
        let resources = Section::new("Resources").bullets(resources);
        sections.extend(
            [tools, resources]
                .into_iter()
                .filter(|section| !section.subsections.is_empty() || !section.bullets.is_empty()),
        );
        let body = sections
            .iter()
            .map(Section::to_string)
            .collect::<Vec<_>>()
            .join("\n\n");
        Manifest {
            frontmatter,
            body: redact_known(&body).into_owned(),
        }
    }
}

fn redacted(value: Value) -> Value {
    match value {
        Value::String(text) => redact_known(&text).into(),
        Value::Array(items) => items.into_iter().map(redacted).collect(),
        Value::Object(entries) => entries
            .into_iter()
            .map(|(key, value)| (key, redacted(value)))
            .collect(),
        other => other,
    }
}

impl Manifest {
    /// One top-level key of the frontmatter and its value, as YAML that ends in a line break.
    pub fn yaml_entry(key: &str, value: &Value) -> String {
        Entry(key, value).to_string()
    }
}

impl fmt::Display for Manifest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "---")?;
        for (key, value) in &self.frontmatter {
            write!(f, "{}", Entry(key, value))?;
        }
        writeln!(f, "---\n\n{}", self.body)
    }
}
