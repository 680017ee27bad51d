//! Checks the values that a skill is configured with, and fills in environment variables.

use std::sync::Arc;

use serde_json::{Map, Value};

use super::{CommonSettings, Environment, Field, Setting};
use crate::arguments::{self, ArgumentPolicy, Fault, Param, Signature};
use crate::secret::{REDACTED, Secret};
use crate::util::text::{nearest, same_name};

/// A skill's own fields and the common ones, checked.
pub(super) struct Fields {
    own: Vec<Field>,
    own_signature: Arc<Signature>,
    common_signature: Signature,
}

/// A configuration with its environment variables filled in and its mistakes repaired.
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
        let mut common = CommonSettings::listed_fields();
        if let Some(reserved) = common.iter().find(|known| {
            own.iter()
                .any(|field| same_name(&field.param.name, &known.param.name))
        }) {
            return Err(format!(
                "every skill has the setting `{}`; give the field another name",
                reserved.param.name
            ));
        }
        common.extend(CommonSettings::unlisted_fields(own));
        let signature = |fields: &[Field]| {
            let params: Vec<Param> = fields.iter().map(|field| field.param.clone()).collect();
            Signature::of_params(&params).map_err(|error| format!("configuration {error}"))
        };
        let own_signature = Arc::new(signature(own)?);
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

    pub(super) fn own(&self) -> &[Field] {
        &self.own
    }

    pub(super) fn signature(&self) -> &Arc<Signature> {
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
        let listed = CommonSettings::listed_fields();
        properties.retain(|name, _| listed.iter().any(|field| field.param.name == *name));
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

    /// Whether a field that reads `variable` has its value from elsewhere.
    pub(super) fn supplies(&self, variable: &str, given: Option<&Value>) -> bool {
        let is_given =
            |field: &Field| given.is_none_or(|given| !given[&field.param.name].is_null());
        self.own
            .iter()
            .any(|field| field.env.as_deref() == Some(variable) && is_given(field))
    }

    /// Checks `given`, filling in environment variables. A skill that is `built` already takes only the common settings.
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
                    crate::util::text::code_list(fields.iter().map(|field| &field.param.name))
                ),
            };
            problems.push(format!(
                "nothing reads the configuration key `{}`; {fix}",
                crate::util::text::excerpt(key)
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
                    arguments::read_variable(&text, rule, &self.own_signature.schema.rules),
                );
                from_variables.push(name);
            }
        }

        let mut check = |signature: &Signature, values: Map<String, Value>| {
            let checked = signature.repair(
                &Value::from(values).to_string(),
                &ArgumentPolicy::new(),
                false,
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
        let mut values = if built {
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
        for field in fields.iter().filter(|field| field.param.is_path) {
            values
                .get_mut(&field.param.name)
                .into_iter()
                .for_each(|paths| {
                    Setting::change_paths(paths, |path| environment.expand_home(path))
                });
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
        // A value's own fields cannot be read, but the application has most likely filled them from their variables.
        for field in self.own.iter().filter(|field| built && field.hidden) {
            let text = field.env.as_ref().and_then(|env| environment.var(env));
            secrets.extend(text.map(Secret::new));
        }
        for value in shown.values_mut() {
            if let Value::String(text) = value {
                secrets.extend(Secret::all_in_url(text));
                *text = Secret::redact(text).into_owned();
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
            let (rule, rules) = (
                self.own_signature.rule_of(&field.param.name),
                &self.own_signature.schema.rules,
            );
            if rule.is_some_and(|rule| arguments::is_duration(rules.without_null(rule))) {
                let missing = if fault.is_missing() { "missing; " } else { "" };
                fault.set_problem(format!(
                    "{missing}expected a number and a unit, such as \"30s\" or \"1h 30m\""
                ));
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
