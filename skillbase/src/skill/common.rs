//! The settings that every skill takes besides its own.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::Field;
use crate::arguments::Param;
use crate::text::same_name;

/// A host that reads the key `<host>_fields` of any skill's configuration. Each submits its own.
pub(crate) struct HostFields {
    pub(crate) host: &'static str,
    /// With none, the key is taken but not listed in schemas.
    pub(crate) description: Option<&'static str>,
}

inventory::collect!(HostFields);

impl HostFields {
    fn field(&self) -> Field {
        let param = Param::new::<Map<String, Value>>(format!("{}_fields", self.host));
        Field::new(
            param
                .description(self.description.unwrap_or_default())
                .default(json!({})),
        )
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct CommonSettings {
    pub(crate) skip_prompt: bool,
    pub(crate) tool_name: Option<String>,
    /// Keys of the form `<host>_fields`, which only that host reads.
    #[serde(flatten)]
    pub(crate) host_fields: BTreeMap<String, Map<String, Value>>,
}

impl CommonSettings {
    pub(crate) fn listed_fields() -> Vec<Field> {
        let hosts = inventory::iter::<HostFields>().filter(|host| host.description.is_some());
        let params = [
            Param::new::<bool>("skip_prompt")
                .description("Leaves the skill's sections out of the prompt.")
                .default(false),
            Param::new::<Option<String>>("tool_name")
                .description("A new name for the first tool, which also names an instance."),
        ];
        hosts
            .map(HostFields::field)
            .chain(params.map(Field::new))
            .collect()
    }

    /// One of a skill's `own` fields comes before any of these.
    pub(super) fn unlisted_fields(own: &[Field]) -> impl Iterator<Item = Field> {
        let hosts = inventory::iter::<HostFields>().filter(|host| host.description.is_none());
        let is_free = |field: &Field| {
            !own.iter()
                .any(|own| same_name(&own.param.name, &field.param.name))
        };
        hosts.map(HostFields::field).filter(is_free)
    }
}
