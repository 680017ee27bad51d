//! A skill's configuration as SignalWire's SDKs describe one.

use serde_json::{Map, Value};

use super::{CommonSettings, Field, SkillError, SkillInfo};

impl SkillInfo {
    /// Its configuration as a flat map from each name to `type`, `description`, `default`, `required`, `hidden`,
    /// `env_var`, `enum`, `min` and `max`, as SignalWire's SDKs give it.
    ///
    /// # Errors
    ///
    /// If the definition is faulty.
    pub fn parameter_schema(&self) -> Result<Value, SkillError> {
        let schema = self.config_schema()?;
        let flat = |field: &Field| {
            let property = &schema["properties"][&field.param.name];
            let own_limit = |keyword: &str| field.param.keywords.get(keyword);
            let is_required = schema["required"]
                .as_array()
                .is_some_and(|all| all.contains(&field.param.name.as_str().into()));
            let entries = [
                (
                    "type",
                    Some(
                        property
                            .get("type")
                            .unwrap_or(&property["anyOf"][0]["type"])
                            .clone(),
                    ),
                ),
                (
                    "description",
                    Some(
                        property
                            .get("description")
                            .cloned()
                            .unwrap_or_else(|| "".into()),
                    ),
                ),
                ("default", property.get("default").cloned()),
                ("required", is_required.then_some(true.into())),
                ("hidden", field.hidden.then_some(true.into())),
                ("env_var", field.env.clone().map(Value::from)),
                ("enum", property.get("enum").cloned()),
                ("min", own_limit("minimum").cloned()),
                ("max", own_limit("maximum").cloned()),
            ];
            Value::from_iter(
                entries
                    .into_iter()
                    .filter_map(|(key, value)| Some((key, value?))),
            )
        };
        // SignalWire lists `tool_name` only for a `multiple` skill.
        let default_tool_name = self.is_multiple().then(|| self.name());
        let mut map = Map::new();
        for field in CommonSettings::listed_fields() {
            let mut entry = flat(&field);
            match (field.param.name.as_str(), default_tool_name) {
                ("tool_name", None) => continue,
                ("tool_name", Some(name)) => entry["default"] = name.into(),
                _ => {}
            }
            entry["required"] = false.into();
            map.insert(field.param.name, entry);
        }
        map.extend(
            self.config_fields()?
                .iter()
                .map(|field| (field.param.name.clone(), flat(field))),
        );
        Ok(map.into())
    }
}
