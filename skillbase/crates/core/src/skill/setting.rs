//! A skill's settings, as an installer needs to know them.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{SkillError, SkillSpec, Source};

/// One field of a skill's configuration.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Setting {
    /// Its key.
    pub name: String,
    /// Its JSON Schema, with its description and any default.
    pub schema: Value,
    /// The environment variable that is read if it is given no value.
    pub variable: Option<String>,
    /// Whether its value must not be shown.
    pub is_secret: bool,
    /// Whether it is a `PathBuf`, or a list of them.
    pub is_path: bool,
    /// Whether the skill cannot start without it.
    pub is_required: bool,
    /// Whether the spec has a value for it.
    pub is_given: bool,
}

impl Setting {
    /// Changes each path in the value of a setting that [is one](Self::is_path).
    pub fn change_paths(value: &mut Value, change: impl Fn(&Path) -> PathBuf) {
        let paths = match value {
            Value::Array(paths) => &mut paths[..],
            path => std::slice::from_mut(path),
        };
        for path in paths {
            if let Value::String(text) = path {
                *text = change(Path::new(text)).to_string_lossy().into();
            }
        }
    }
}

impl SkillSpec {
    /// The skill's own settings. One that was added as a value has none.
    ///
    /// # Errors
    ///
    /// If there is no such skill, or its definition is faulty.
    pub fn settings(&self) -> Result<Vec<Setting>, SkillError> {
        let skill = self.info()?;
        let (schema, fields) = (skill.config_schema()?, skill.config_fields()?);
        let required = schema["required"].as_array().map_or(&[][..], Vec::as_slice);
        let fields = fields
            .iter()
            .filter(|_| !matches!(self.source, Source::Value(..)));
        let settings = fields.map(|field| {
            let name = &field.param.name;
            Setting {
                name: name.clone(),
                schema: schema["properties"][name].clone(),
                variable: field.env.clone(),
                is_secret: field.hidden,
                is_path: field.param.is_path,
                is_required: required.iter().any(|one| one == name)
                    || field
                        .env
                        .as_ref()
                        .is_some_and(|env| skill.env().contains(env)),
                is_given: !self.config[name].is_null(),
            }
        });
        Ok(settings.collect())
    }

    /// The environment variables that the skill requires, apart from those that stand for a setting.
    ///
    /// # Errors
    ///
    /// As [`settings`](Self::settings).
    pub fn other_variables(&self) -> Result<Vec<String>, SkillError> {
        let skill = self.info()?;
        let fields = skill.config_fields()?;
        let others = skill
            .env()
            .iter()
            .filter(|name| !fields.iter().any(|field| field.env.as_ref() == Some(name)));
        Ok(others.cloned().collect())
    }
}
