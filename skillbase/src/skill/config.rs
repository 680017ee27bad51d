//! A skill's configuration: its fields, where their values come from, and the schemas that describe them.

use std::fmt;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::Environment;
use crate::arguments::{self, ArgumentPolicy, Arguments, Fault, Mismatch, Param, Signature};
use crate::secret::{REDACTED, Secret};
use crate::text::{nearest, same_name};

/// A struct that is filled from a skill's configuration. Derive it with `#[derive(Config)]`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a configuration",
    label = "not a `Config`",
    note = "add `#[derive(Config)]` to the struct; if this is a provided service, write `#[inject] name: &{Self}`"
)]
pub trait Config: Sized {
    /// The fields that can be configured, and how the struct is built from them.
    fn layout() -> ConfigLayout<Self>;
}

type Build<C> = dyn Fn(ConfigValues<'_>) -> Result<C, Mismatch>;

/// The fields of the [`Config`] `C`, and how it is built from their values.
///
/// ```
/// use skillbase::{Config, ConfigLayout, Field, Param};
///
/// #[derive(serde::Deserialize)]
/// struct Mailer {
///     sender: String,
/// }
///
/// impl Config for Mailer {
///     fn layout() -> ConfigLayout<Self> {
///         ConfigLayout::new([Field::new(Param::new::<String>("sender")).env("SENDER")], |values| values.decode())
///     }
/// }
/// ```
pub struct ConfigLayout<C> {
    pub(super) fields: Vec<Field>,
    pub(super) build: Box<Build<C>>,
}

impl<C> ConfigLayout<C> {
    /// `build` is given values that have been checked against `fields`.
    pub fn new(
        fields: impl IntoIterator<Item = Field>,
        build: impl Fn(ConfigValues<'_>) -> Result<C, Mismatch> + 'static,
    ) -> Self {
        Self {
            fields: fields.into_iter().collect(),
            build: Box::new(build),
        }
    }
}

impl<C> fmt::Debug for ConfigLayout<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ConfigLayout")
            .field("fields", &self.fields)
            .finish_non_exhaustive()
    }
}

/// The checked values of a configuration.
#[derive(Clone, Copy)]
pub struct ConfigValues<'a>(pub(crate) Arguments<'a>);

impl<'a> ConfigValues<'a> {
    /// Decodes the values as one object.
    ///
    /// # Errors
    ///
    /// If `T` refuses them.
    pub fn decode<T: Deserialize<'a>>(self) -> Result<T, Mismatch> {
        self.0.decode()
    }
}

impl fmt::Debug for ConfigValues<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ConfigValues").finish_non_exhaustive()
    }
}

/// One field of a [`Config`].
#[derive(Clone, Debug)]
pub struct Field {
    pub(super) param: Param,
    pub(super) env: Option<String>,
    hidden: bool,
}

impl Field {
    /// A field with the name, type and limits of `param`.
    pub fn new(param: Param) -> Self {
        Self {
            param,
            env: None,
            hidden: false,
        }
    }

    /// The variable that is read when no value is given.
    #[must_use]
    pub fn env(mut self, name: impl Into<String>) -> Self {
        self.env = Some(name.into());
        self
    }

    /// Keeps the value out of listings and errors. A field that holds a [`Secret`] is always hidden.
    #[must_use]
    pub fn hidden(mut self) -> Self {
        self.hidden = true;
        self
    }
}

/// The settings that every skill takes besides its own.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct CommonSettings {
    pub(crate) skip_prompt: bool,
    pub(crate) tool_name: Option<String>,
    /// Keys of the form `<host>_fields`, which only that host reads.
    #[serde(flatten)]
    pub(crate) host_fields: std::collections::BTreeMap<String, Map<String, Value>>,
}

impl CommonSettings {
    fn fields() -> [Field; 3] {
        [
            Param::new::<Map<String, Value>>("swaig_fields")
                .description(
                    "Settings for each of the skill's tools on SignalWire; a tool's own win.",
                )
                .default(json!({})),
            Param::new::<bool>("skip_prompt")
                .description("Leaves the skill's sections out of the prompt.")
                .default(false),
            Param::new::<Option<String>>("tool_name")
                .description("A new name for the first tool, which also names an instance."),
        ]
        .map(Field::new)
    }
}

/// A skill's own fields and the common ones, checked.
pub(super) struct Fields {
    own: Vec<Field>,
    own_signature: Signature,
    common_signature: Signature,
}

/// A configuration with its variables filled in and its mistakes repaired.
pub(crate) struct Resolved {
    pub(crate) common: CommonSettings,
    pub(crate) values: Map<String, Value>,
    /// The values with those of hidden fields redacted.
    pub(crate) shown: Map<String, Value>,
    /// Has hidden text redacted from errors for as long as the skill lives.
    pub(crate) secrets: Vec<Secret>,
}

impl Fields {
    pub(super) fn new(own: &[Field]) -> Result<Self, String> {
        let common = CommonSettings::fields();
        if let Some(reserved) = common.iter().find(|known| {
            own.iter()
                .any(|field| same_name(&field.param.name, &known.param.name))
        }) {
            return Err(format!(
                "every skill has the setting `{}`; give the field another name",
                reserved.param.name
            ));
        }
        let signature = |fields: &[Field]| {
            let params: Vec<Param> = fields.iter().map(|field| field.param.clone()).collect();
            Signature::of_params(&params).map_err(|error| format!("configuration {error}"))
        };
        let own_signature = signature(own)?;
        let mut own = own.to_vec();
        for field in &mut own {
            let schema = &own_signature.schema.json;
            field.hidden |= Secret::is_in(&schema["properties"][&field.param.name])
                || Secret::is_in(&schema["$defs"]);
        }
        Ok(Self {
            own,
            own_signature,
            common_signature: signature(&common)?,
        })
    }

    pub(super) fn signature(&self) -> &Signature {
        &self.own_signature
    }

    /// The JSON Schema of the whole configuration.
    pub(super) fn json_schema(&self) -> Value {
        let mut schema = self.own_signature.schema.json.clone();
        let mut properties = self
            .common_signature
            .properties()
            .cloned()
            .unwrap_or_default();
        for field in &self.own {
            let mut property = schema["properties"][&field.param.name].take();
            if let Some(property) = property.as_object_mut().filter(|_| field.hidden) {
                property.retain(|keyword, _| keyword != "default" && keyword != Secret::KEYWORD);
                property.insert("writeOnly".into(), true.into());
            }
            properties.insert(field.param.name.clone(), property);
        }
        schema["properties"] = properties.into();
        schema
    }

    /// The flat map of SignalWire's `get_parameter_schema`, which lists `tool_name` only for a `multiple` skill.
    pub(super) fn flat_schema(&self, default_tool_name: Option<&str>) -> Value {
        let schema = self.json_schema();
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
        let mut map = Map::new();
        for field in CommonSettings::fields() {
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
            self.own
                .iter()
                .map(|field| (field.param.name.clone(), flat(field))),
        );
        map.into()
    }

    /// Whether a field that reads `variable` has its value from elsewhere.
    pub(super) fn supplies(&self, variable: &str, given: Option<&Value>) -> bool {
        let is_given =
            |field: &Field| given.is_none_or(|given| !given[&field.param.name].is_null());
        self.own
            .iter()
            .any(|field| field.env.as_deref() == Some(variable) && is_given(field))
    }

    /// Checks `given`, filling in variables. A skill that is `built` already takes only the common settings.
    pub(super) fn resolve(
        &self,
        given: &Value,
        environment: &Environment,
        built: bool,
    ) -> Result<Resolved, Vec<String>> {
        let given = match given {
            Value::Null => Map::new(),
            Value::Object(given) => given.clone(),
            _ => {
                return Err(vec![
                    "the configuration must be an object, such as `json!({ \"key\": \"value\" })`"
                        .into(),
                ]);
            }
        };
        let common_names = || {
            self.common_signature
                .properties()
                .into_iter()
                .flat_map(Map::keys)
                .map(String::as_str)
        };
        let (common, mut own): (Map<_, _>, Map<_, _>) = given
            .into_iter()
            .partition(|(key, _)| common_names().any(|name| name == key));

        let mut problems = Vec::new();
        let fields = if built { &[][..] } else { &self.own[..] };
        own.retain(|key, _| {
            if fields.iter().any(|field| field.param.name == *key) {
                return true;
            }
            let near = nearest(
                key,
                fields
                    .iter()
                    .map(|field| field.param.name.as_str())
                    .chain(common_names()),
            );
            let fix = match near {
                Some(near) => format!("did you mean `{near}`?"),
                None if built && !self.own.is_empty() => {
                    "a skill added as a value is built already; add it by name or type".into()
                }
                None if fields.is_empty() => "the skill takes no configuration of its own".into(),
                None => format!(
                    "the keys are {}",
                    crate::text::code_list(fields.iter().map(|field| &field.param.name))
                ),
            };
            problems.push(format!(
                "nothing reads the configuration key `{}`; {fix}",
                crate::text::excerpt(key)
            ));
            false
        });

        let mut from_variables = Vec::new();
        for field in fields
            .iter()
            .filter(|field| own.get(&field.param.name).is_none_or(Value::is_null))
            .collect::<Vec<_>>()
        {
            let name = &field.param.name;
            if let Some((text, rule)) = field
                .env
                .as_ref()
                .and_then(|env| environment.var(env))
                .zip(self.own_signature.rule_of(name))
            {
                own.insert(
                    name.clone(),
                    arguments::read_as_declared(&text, rule, &self.own_signature.schema.rules),
                );
                from_variables.push(name);
            }
        }

        let mut check = |signature: &Signature, values: Map<String, Value>| {
            let checked = signature.repair(
                &Value::from(values).to_string(),
                &ArgumentPolicy::new(),
                true,
            );
            checked.unwrap_or_else(|faults| {
                problems.extend(
                    faults
                        .listed
                        .into_iter()
                        .map(|fault| self.explain(fault, &from_variables)),
                );
                Value::Null
            })
        };
        let common =
            serde_json::from_value(check(&self.common_signature, common)).unwrap_or_default();
        let values = if built {
            Map::new()
        } else {
            check(&self.own_signature, own)
                .as_object()
                .cloned()
                .unwrap_or_default()
        };
        if !problems.is_empty() {
            return Err(problems);
        }
        let (mut shown, mut secrets) = (values.clone(), Vec::new());
        for field in fields.iter().filter(|field| field.hidden) {
            if let Some(value) = shown.get_mut(&field.param.name) {
                secrets.extend(
                    std::mem::replace(value, REDACTED.into())
                        .as_str()
                        .map(Secret::new),
                );
            }
        }
        Ok(Resolved {
            common,
            values,
            shown,
            secrets,
        })
    }

    fn explain(&self, mut fault: Fault, from_variables: &[&String]) -> String {
        if let Some(field) = self
            .own
            .iter()
            .find(|field| fault.is_under(&field.param.name))
        {
            if field.hidden {
                fault.withhold_value();
            }
            match &field.env {
                Some(env) if from_variables.contains(&&field.param.name) => {
                    return format!("the variable {env}, read as {fault}");
                }
                Some(env) if fault.is_missing() => {
                    fault.extend_problem(&format!("; give it a value or set {env}"))
                }
                _ => {}
            }
        }
        format!("configuration {fault}")
    }
}
