//! The steps from a raw schema to one that is published and enforced.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::Value;

use super::nulls::{AskType, NullMeaning};
use super::rules::Rules;
use super::{Object, Origin, SchemaError, compile, normalize, publish, rewrite, simplify};
use crate::description::clean_schema;

/// A published schema together with the rules that enforce it.
#[derive(Debug)]
pub(crate) struct Schema {
    pub(crate) json: Value,
    pub(crate) rules: Rules,
}

impl Schema {
    /// Normalizes and compiles the schema of a set of arguments.
    pub(crate) fn new(
        raw: &Value,
        origin: Origin,
        ask_type: AskType<'_>,
    ) -> Result<Self, SchemaError> {
        let mut json = normalize::normalize(raw, origin, ask_type)?;
        simplify::root(&mut json)?;
        let rules = compile::compile(&json, origin)?;
        publish::to_public_schema(&mut json);
        Ok(Self { json, rules })
    }

    /// The output schema of `T`, if it is one that every client takes: an object without recursion, or an `Option` of one.
    pub(crate) fn of_output<T: JsonSchema + ?Sized>() -> Option<Value> {
        let mut raw = SchemaSettings::draft2020_12()
            .for_serialize()
            .into_generator()
            .into_root_schema_for::<T>()
            .to_value();
        clean_schema(&mut raw);
        let mut json = normalize::normalize(&raw, Origin::Output, &|_| NullMeaning::Absent).ok()?;
        if let Some(object) = object_or_empty(&json) {
            json = object;
        }
        let is_portable = json.get("$defs").is_none() && simplify::is_object(&json);
        (is_portable && simplify::root(&mut json).is_ok()).then(|| {
            publish::to_public_schema(&mut json);
            json.as_object_mut().into_iter().for_each(drop_defaults);
            publish::describe_other_formats(&mut json);
            json
        })
    }
}

/// A default says nothing of a result, and serde's may be one run of a function.
fn drop_defaults(node: &mut Object) {
    rewrite::take(node, "default");
    rewrite::for_each_child(node, "", &mut |child, _| drop_defaults(child));
}

/// For an `Option` of a struct, the struct's schema with nothing required. A result must be an object, so `None` is an empty one.
fn object_or_empty(schema: &Value) -> Option<Value> {
    let [some, none] = &schema["anyOf"].as_array()?[..] else {
        return None;
    };
    let is_option =
        some["type"] == "object" && none["type"] == "null" && schema.get("$defs").is_none();
    let mut object = some.as_object().filter(|_| is_option)?.clone();
    object.retain(|keyword, _| keyword != "required");
    Some(object.into())
}
