//! Makes a skill's definition from its SKILL.md.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use serde_json::{Map, Value};

use super::diagnostic::Notes;
use super::frontmatter::{Frontmatter, split};
use crate::hosting::SkillFolder;
use crate::hosting::text::{excerpt, is_name_letter, nearest};
use crate::{Definition, file};

const MAX_BYTES: usize = 1 << 20;
const MAX_NAME_CHARS: usize = 64;
const KEYS: &[&str] = &[
    "name",
    "description",
    "license",
    "compatibility",
    "metadata",
    "allowed-tools",
];

/// No part of the specification, but its guide for clients gives it as a reason to hide a skill.
const HIDING_KEY: &str = "disable-model-invocation";

/// The value of one top-level key as a type, or an error if it has another form.
macro_rules! value {
    ($frontmatter:expr, $key:literal as $type:ty) => {{
        #[derive(Deserialize)]
        struct One {
            #[serde(rename = $key)]
            value: Option<$type>,
        }
        serde_saphyr::from_str::<One>(&$frontmatter.yaml)
            .map(|one| one.value)
            .map_err(drop)
    }};
}

/// A SKILL.md that has been read.
pub(super) struct Loaded {
    pub(super) name: String,
    /// The skill without its files.
    pub(super) definition: Definition,
    pub(super) original: SkillFolder,
}

/// Reads the SKILL.md that is found at `path`, and whose content is at `real`.
pub(super) fn read(path: &Path, real: &Path, notes: &mut Notes<'_>) -> Option<Loaded> {
    let text = text_of(path, real, notes)?;
    let (mut frontmatter, body) = split(&text, notes)?;
    let keys = frontmatter.make_valid(notes)?;
    let other_keys = other_keys(&frontmatter, keys, notes);

    let line = frontmatter.line_of("description");
    let description = match value!(frontmatter, "description" as String) {
        Ok(Some(text)) if !text.trim().is_empty() => text.trim().to_owned(),
        Ok(_) => {
            return notes.skip(
                line,
                "there is no `description`; add one that says what the skill does and when to use it",
            );
        }
        Err(()) => {
            return notes.skip(
                line,
                "the `description` is not text; put it in double quotes",
            );
        }
    };
    if description.chars().count() > 1024 {
        notes.warn(
            line,
            "the `description` is over 1,024 characters, which other programs refuse; shorten it",
        );
    }
    if frontmatter.has_comment("description") {
        notes.warn(line, "YAML takes all after ` #` for a comment; if that is part of the `description`, put it in double quotes");
    }
    if frontmatter.has_mark("description") {
        notes.warn(line, "YAML drops a first word that starts with `!` or `&`; if that is part of the `description`, put it in double quotes");
    }
    let name = name(&frontmatter, path, notes)?;
    let definition = Definition::new(&name, &description).instructions(body.trim());
    let definition = with_options(definition, &frontmatter, notes);

    let exported_name = name.replace('_', "-");
    if value!(frontmatter, "name" as String) != Ok(Some(exported_name.clone())) {
        frontmatter.set("name", &exported_name);
    }
    // Some readers end the frontmatter at any three hyphens.
    if description.contains("---") {
        frontmatter.set("description", &description);
    }
    let original = SkillFolder {
        manifest: format!(
            "---\n{}---\n{}{}\n",
            frontmatter.yaml,
            frontmatter.preamble,
            body.trim_end()
        ),
        is_hidden_from_model: other_keys.get(HIDING_KEY).is_some_and(is_set),
        other_keys,
        ..SkillFolder::default()
    };
    Some(Loaded {
        name,
        definition,
        original,
    })
}

/// A value that is no clear "no" hides the skill, since its author meant something by the key.
fn is_set(flag: &Value) -> bool {
    let text = flag
        .as_str()
        .map_or_else(|| flag.to_string(), str::to_lowercase);
    !["false", "no", "off", "0", "null", ""].contains(&text.as_str())
}

fn other_keys(
    frontmatter: &Frontmatter,
    mut keys: Vec<String>,
    notes: &mut Notes<'_>,
) -> Map<String, Value> {
    keys.retain(|key| !KEYS.contains(&key.as_str()));
    for key in keys.iter().filter(|key| *key != HIDING_KEY) {
        let fix = nearest(key, KEYS.iter().copied().chain([HIDING_KEY]))
            .map_or("move it under `metadata`".to_owned(), |near| {
                format!("did you mean `{near}`?")
            });
        let problem = format!(
            "`{}` is not a key of SKILL.md, and is only passed on; {fix}",
            excerpt(key)
        );
        notes.warn(frontmatter.line_of(key), problem);
    }
    // Each key is read alone if one value, such as `.nan`, has no JSON form.
    let all = serde_saphyr::from_str::<Map<String, Value>>(&frontmatter.yaml)
        .unwrap_or_else(|_| frontmatter.readable_entries());
    all.into_iter()
        .filter(|(key, _)| keys.contains(key))
        .collect()
}

fn text_of(path: &Path, real: &Path, notes: &mut Notes<'_>) -> Option<String> {
    let bytes = file::read(real, MAX_BYTES).map_or_else(
        |error| notes.skip(1, format!("the file cannot be read: {error}")),
        Some,
    )?;
    if !path.ends_with("SKILL.md") {
        notes.warn(
            1,
            "other programs look only for `SKILL.md`, in those capitals; rename the file",
        );
    }
    let decoded = file::decode(&bytes).map_or_else(
        |line| notes.skip(line, "this is not UTF-8 text; save the file as UTF-8"),
        Some,
    )?;
    if decoded.was_utf16 {
        notes.warn(
            1,
            "the file is UTF-16, which other programs refuse; save it as UTF-8",
        );
    }
    Some(decoded.text)
}

fn name(frontmatter: &Frontmatter, path: &Path, notes: &mut Notes<'_>) -> Option<String> {
    let line = frontmatter.line_of("name");
    let parent = std::path::absolute(path).unwrap_or_default();
    let folder = parent
        .parent()
        .and_then(Path::file_name)
        .unwrap_or_default()
        .to_string_lossy();
    let written = value!(frontmatter, "name" as String)
        .ok()
        .flatten()
        .filter(|name| !name.trim().is_empty());
    let valid = [written.as_deref().unwrap_or_default(), &folder]
        .map(valid_name)
        .into_iter()
        .find(|name| !name.is_empty());
    let Some(valid) = valid else {
        return notes.skip(
            line,
            "it has no usable `name`; write one of lower-case letters, digits and hyphens",
        );
    };
    match written {
        None => notes.warn(
            line,
            format!("there is no `name`, so the folder's is used; add `name: {valid}`"),
        ),
        Some(written) if written != valid => {
            notes.warn(
                line,
                format!(
                    "other programs refuse the name `{}`; write `name: {valid}`",
                    excerpt(&written)
                ),
            );
            return Some(if written.replace('_', "-") == valid {
                written
            } else {
                valid
            });
        }
        Some(written) if written != folder => notes.warn(
            line,
            format!("the name `{written}` is not that of its folder, `{folder}`; rename one"),
        ),
        Some(_) => {}
    }
    Some(valid)
}

/// The letters and digits of `name`, of any script, in lower case and with single hyphens between its words.
fn valid_name(name: &str) -> String {
    let name = name.to_lowercase();
    let words: Vec<&str> = name
        .split(|c| !is_name_letter(c))
        .filter(|word| !word.is_empty())
        .collect();
    let name: String = words.join("-").chars().take(MAX_NAME_CHARS).collect();
    name.trim_end_matches('-').to_owned()
}

fn with_options(
    mut definition: Definition,
    frontmatter: &Frontmatter,
    notes: &mut Notes<'_>,
) -> Definition {
    let mut misshapen = |key: &str, fix: &str| {
        notes.warn(
            frontmatter.line_of(key),
            format!("`{key}` is not of the usual form; {fix}"),
        )
    };
    let mut text = |key: &str, value: Result<Option<String>, ()>| {
        value
            .inspect_err(|()| misshapen(key, "it was ignored, so write it as one string"))
            .ok()
            .flatten()
            .filter(|text| !text.trim().is_empty())
    };
    definition = text("license", value!(frontmatter, "license" as String))
        .into_iter()
        .fold(definition, Definition::license);
    definition = text(
        "compatibility",
        value!(frontmatter, "compatibility" as String),
    )
    .into_iter()
    .fold(definition, Definition::compatibility);

    let allowed = value!(frontmatter, "allowed-tools" as String).unwrap_or_else(|()| {
        misshapen(
            "allowed-tools",
            "write one string, with spaces between the tools",
        );
        value!(frontmatter, "allowed-tools" as Vec<String>)
            .ok()
            .flatten()
            .map(|tools| tools.join(" "))
    });
    let scalars =
        value!(frontmatter, "metadata" as BTreeMap<String, Option<String>>).map(|found| {
            found.map(|entries| {
                entries
                    .into_iter()
                    .map(|(key, value)| (key, value.unwrap_or_default()))
                    .collect::<BTreeMap<_, _>>()
            })
        });
    let mut metadata = scalars.unwrap_or_else(|()| {
        misshapen(
            "metadata",
            "write a string for each key, as lists and maps are kept only as JSON text",
        );
        let loose = value!(frontmatter, "metadata" as BTreeMap<String, Value>)
            .ok()
            .flatten()?;
        Some(
            loose
                .into_iter()
                .map(|(key, value)| {
                    (
                        key,
                        value.as_str().map_or_else(|| value.to_string(), Into::into),
                    )
                })
                .collect(),
        )
    });
    metadata
        .get_or_insert_default()
        .extend(allowed.map(|tools| ("allowed-tools".to_owned(), tools)));
    for (key, value) in metadata.into_iter().flatten() {
        definition = if key == "version" {
            definition.version(&value)
        } else {
            definition
        }
        .metadata(key, value);
    }
    definition
}
