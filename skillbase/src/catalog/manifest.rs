//! An instance as a SKILL.md, which is how it is exported, served by a host and disclosed to a model.

use std::fmt::{self, Write};

use serde_json::{Map, Value};

use super::{Catalog, Instance};
use crate::schema::rewrite;
use crate::secret::Secret;
use crate::skill::Section;
use crate::text::cut;

/// The limits of the Agent Skills specification, in characters.
const MAX_DESCRIPTION: usize = 1024;
const MAX_COMPATIBILITY: usize = 500;

/// A SKILL.md that keeps to the Agent Skills specification. It displays as the whole file.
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
        let skill = instance.skill();
        let within = |text: &str, limit: usize| {
            let text = Secret::redact(text);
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
        metadata
            .entry("version")
            .or_insert_with(|| skill.version().into());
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
            ("metadata", Some(metadata.into())),
        ];
        let frontmatter = entries
            .into_iter()
            .filter_map(|(key, value)| Some((key.to_owned(), value?)))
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
        let tools = self
            .tools_of(instance)
            .filter(|tool| tool.is_for_any_host())
            .map(|tool| {
                let schema = format!("Arguments:\n\n```json\n{}\n```", tool.schema());
                Section::new(tool.name()).body(format!("{}\n\n{schema}", tool.description()))
            });
        let tools = tools.fold(Section::new("Tools").body(how_to_call), Section::subsection);
        let resources = self.resources_of(instance).iter().map(|one| {
            format!("`{}` {}", one.name(), one.description())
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
            body: Secret::redact(&body).into_owned(),
        }
    }
}

impl fmt::Display for Manifest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "---")?;
        for (key, value) in &self.frontmatter {
            match value {
                Value::Object(entries) => {
                    writeln!(f, "{key}:")?;
                    entries.iter().try_for_each(|(key, value)| {
                        writeln!(
                            f,
                            "  {}: {}",
                            Quoted(key),
                            Quoted(value.as_str().unwrap_or_default())
                        )
                    })?;
                }
                _ => writeln!(f, "{key}: {}", Quoted(value.as_str().unwrap_or_default()))?,
            }
        }
        writeln!(f, "---\n\n{}", self.body)
    }
}

/// Text as a YAML double-quoted scalar on one line.
struct Quoted<'a>(&'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        for (at, character) in self.0.char_indices() {
            // Some readers end the frontmatter at any three hyphens, even inside a value.
            let would_fence = self.0[at..].starts_with("---");
            let is_unprintable = character.is_control()
                || ['\u{2028}', '\u{2029}', '\u{feff}', '\u{fffe}', '\u{ffff}']
                    .contains(&character);
            match character {
                '"' | '\\' => write!(f, "\\{character}")?,
                '\n' => f.write_str("\\n")?,
                _ if would_fence || is_unprintable => write!(f, "\\u{:04x}", u32::from(character))?,
                _ => f.write_char(character)?,
            }
        }
        f.write_char('"')
    }
}
