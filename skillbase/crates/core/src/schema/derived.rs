//! Gets the schemas of argument types from schemars, with the limits that it would leave out.
//!
//! schemars applies `range`, `length` and `regex` to a field only if the field's schema shows its type, which a
//! `$ref` does not. It does apply them when it inlines every type, but there they replace the type's own limits.
//! So each schema is made both ways, and the limits of the inlined one are put beside the references of the other.

use std::collections::BTreeSet;

use schemars::generate::SchemaSettings;
use schemars::{Schema, SchemaGenerator};
use serde_json::{Value, json};

use super::{COMPUTED_DEFAULT, Object};
use crate::description::clean_schema;

const FIELD_LIMITS: [&str; 7] = [
    "minimum",
    "maximum",
    "minLength",
    "maxLength",
    "pattern",
    "minItems",
    "maxItems",
];

/// Makes the schemas of several types, which share their definitions.
pub(crate) struct Generator {
    referring: SchemaGenerator,
    /// The definitions that have had their limits put back.
    restored: BTreeSet<String>,
}

fn settings() -> SchemaSettings {
    SchemaSettings::draft2020_12().for_deserialize()
}

impl Generator {
    pub(crate) fn new() -> Self {
        Self {
            referring: settings().into_generator(),
            restored: BTreeSet::new(),
        }
    }

    pub(crate) fn schema(&mut self, of_type: fn(&mut SchemaGenerator) -> Schema) -> Value {
        let mut schema = of_type(&mut self.referring).to_value();
        // Inlining can be slow for types that hold each other, so it is done only where it can matter.
        if self.definitions().values().any(takes_limits) {
            let inlining = settings().with(|settings| settings.inline_subschemas = true);
            let inlined = of_type(&mut inlining.into_generator());
            self.restore(&mut schema, inlined.as_value(), false);
        }
        self.mark_computed_defaults(of_type);
        clean_schema(&mut schema);
        schema
    }

    fn definitions(&self) -> &Object {
        self.referring.definitions()
    }

    /// The `$defs` of the schemas so far.
    pub(crate) fn defs(&self) -> Object {
        let mut definitions = self.definitions().clone();
        definitions.values_mut().for_each(clean_schema);
        definitions
    }

    /// schemars runs a field's `#[serde(default = "..")]` to write it down. If a second run differs, it is no constant.
    fn mark_computed_defaults(&mut self, of_type: fn(&mut SchemaGenerator) -> Schema) {
        let has_default = |definition: &Value| definition.to_string().contains("\"default\":");
        if self.definitions().values().any(has_default) {
            let mut again = settings().into_generator();
            of_type(&mut again);
            for (name, definition) in self.referring.definitions_mut() {
                mark_differences(
                    definition,
                    again.definitions().get(name).unwrap_or(&Value::Null),
                );
            }
        }
    }

    /// With `is_shared`, `schema` is a definition or its items, and `inlined` may have the limits of one field that uses it.
    fn restore(&mut self, schema: &mut Value, inlined: &Value, is_shared: bool) {
        let Some(schema) = schema.as_object_mut() else {
            return;
        };
        for (keyword, value) in &mut *schema {
            let same = &inlined[keyword];
            match (keyword.as_str(), value) {
                ("$ref", Value::String(reference)) => self.restore_definition(reference, inlined),
                ("items", items) => self.restore(items, same, is_shared),
                ("additionalProperties" | "unevaluatedProperties", values) => {
                    self.restore(values, same, false);
                }
                ("properties" | "patternProperties", Value::Object(named)) => {
                    for (name, property) in named {
                        self.restore(property, &same[name], false);
                    }
                }
                // An `Option` of a reference is a union, but an inlined one only gains the type null.
                ("anyOf", Value::Array(forms))
                    if same.as_array().map(Vec::len) != Some(forms.len()) =>
                {
                    if let Some(form) = forms.first_mut() {
                        self.restore(form, inlined, is_shared);
                    }
                }
                ("anyOf" | "oneOf" | "allOf" | "prefixItems", Value::Array(parts)) => {
                    for (index, part) in parts.iter_mut().enumerate() {
                        self.restore(part, &same[index], false);
                    }
                }
                _ => {}
            }
        }
        if schema.contains_key("$ref") && !is_shared {
            for (keyword, limit) in limits(inlined) {
                schema.entry(keyword).or_insert(limit);
            }
        }
    }

    fn restore_definition(&mut self, reference: &str, inlined: &Value) {
        let name = super::keywords::percent_decoded(reference.trim_start_matches("#/$defs/"));
        let is_inlined = inlined.is_object() && inlined.get("$ref").is_none();
        if is_inlined
            && self.restored.insert(name.clone())
            && let Some(mut definition) = self.definitions().get(&name).cloned()
        {
            self.restore(&mut definition, inlined, true);
            self.referring.definitions_mut().insert(name, definition);
        }
    }
}

fn mark_differences(schema: &mut Value, again: &Value) {
    for (name, property) in schema
        .get_mut("properties")
        .and_then(Value::as_object_mut)
        .into_iter()
        .flatten()
    {
        let again = &again["properties"][name];
        if property
            .get("default")
            .zip(again.get("default"))
            .is_some_and(|(first, second)| first != second)
        {
            property[COMPUTED_DEFAULT] = true.into();
        }
        mark_differences(property, again);
    }
    for keyword in ["anyOf", "oneOf", "allOf"] {
        let forms = schema.get_mut(keyword).and_then(Value::as_array_mut);
        for (index, form) in forms.into_iter().flatten().enumerate() {
            mark_differences(form, &again[keyword][index]);
        }
    }
}

/// Whether a definition is a number, free text or a list.
fn takes_limits(definition: &Value) -> bool {
    let has_type = definition.get("type").is_some_and(|kind| kind != "object");
    has_type && definition.get("enum").is_none()
}

/// The limits of a schema and of its items.
fn limits(schema: &Value) -> Object {
    let limit = |keyword: &str| Some((keyword.to_owned(), schema.get(keyword)?.clone()));
    let mut own: Object = FIELD_LIMITS.into_iter().filter_map(limit).collect();
    let of_items = schema.get("items").map(limits).unwrap_or_default();
    if !of_items.is_empty() {
        own.insert("items".into(), json!(of_items));
    }
    own
}
