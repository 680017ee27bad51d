//! The settings that every skill takes besides its own.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::Field;
use crate::arguments::Param;
use crate::tool::Dialect;
use crate::util::text::same_name;

/// The key `<host>_fields` of each host whose key is listed in schemas, or of each whose key is not.
fn host_fields(are_listed: bool) -> impl Iterator<Item = Field> {
    let mut hosts = BTreeMap::new();
    for dialect in Dialect::all() {
        let description: &mut Option<&str> = hosts.entry(dialect.host).or_default();
        *description = description.or(dialect.fields);
    }
    hosts.retain(|_, description| description.is_some() == are_listed);
    hosts.into_iter().map(|(host, description)| {
        let param = Param::new::<Map<String, Value>>(format!("{host}_fields"));
        Field::new(
            param
                .description(description.unwrap_or_default())
                .default(json!({})),
        )
    })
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
        let params = [
            Param::new::<bool>("skip_prompt")
                .description("Leaves the skill's sections out of the prompt.")
                .default(false),
            Param::new::<Option<String>>("tool_name")
                .description("A new name for the first tool, which also names an instance."),
        ];
        host_fields(true).chain(params.map(Field::new)).collect()
    }

    /// One of a skill's `own` fields comes before any of these.
    pub(super) fn unlisted_fields(own: &[Field]) -> impl Iterator<Item = Field> {
        let is_free = |field: &Field| {
            !own.iter()
                .any(|own| same_name(&own.param.name, &field.param.name))
        };
        host_fields(false).filter(is_free)
    }
}
