//! `--set SKILL.KEY=VALUE` and `--set-from SKILL.KEY=VARIABLE`.

use super::output::Failure;
use crate::hosting::text::{excerpt, same_name, suggest};
use crate::{Environment, SkillSpec};

/// The skill, the key and the value.
pub(super) fn parts(setting: &str) -> Option<(&str, &str, &str)> {
    let (path, text) = setting.split_once('=')?;
    path.split_once('.').map(|(skill, key)| (skill, key, text))
}

/// As [`apply`], with the value of a variable. It does nothing if that is not set.
pub(super) fn apply_variable(
    setting: &str,
    specs: &mut [SkillSpec],
    environment: &Environment,
) -> Result<(), Failure> {
    let (name, key, variable) = parts(setting).ok_or_else(|| {
        Failure::usage(
            "write `--set-from SKILL.KEY=VARIABLE`, as in `--set-from weather.api_key=KEY`",
        )
    })?;
    environment
        .var(variable)
        .map_or(Ok(()), |text| apply(&format!("{name}.{key}={text}"), specs))
}

/// Sets the key on each instance of the skill. No message repeats the value, which may be a secret.
pub(super) fn apply(setting: &str, specs: &mut [SkillSpec]) -> Result<(), Failure> {
    let (name, key, text) = parts(setting).ok_or_else(|| {
        Failure::usage("write `--set SKILL.KEY=VALUE`, as in `--set weather.units=celsius`")
    })?;
    // In a script this is a shell variable that was never set, and it would hide the setting's own variable.
    if text.trim().is_empty() {
        let path = format!("{name}.{key}");
        return Err(Failure::usage(format!(
            "`{}` has no value; give one, or leave this `--set` out",
            excerpt(&path)
        )));
    }
    let (mut others, mut is_found) = (Vec::new(), false);
    for spec in specs {
        let Ok(skill) = spec.info() else {
            // Building the agent says what is wrong with it.
            is_found = true;
            continue;
        };
        if !same_name(skill.name(), name) {
            others.push(skill.name().to_owned());
            continue;
        }
        is_found = true;
        let schema = skill.config_schema()?;
        let mut declared = schema["properties"].as_object().into_iter().flatten();
        let key = declared
            .find(|(known, _)| same_name(known, key))
            .map_or(key, |(known, _)| known);
        let value = skill
            .setting(key)
            .map_or_else(|| text.into(), |kind| kind.read_variable(text));
        spec.merge(SkillSpec::new(name).config(serde_json::json!({ key: value })));
    }
    if is_found {
        return Ok(());
    }
    let fix = suggest(name, others.iter().map(String::as_str), "skills");
    Err(Failure::usage(format!(
        "`--set` names the skill `{}`, which the agent does not have; {fix}",
        excerpt(name)
    )))
}
