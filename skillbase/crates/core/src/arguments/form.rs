//! What a user is asked to fill in, and the check of their answer.

use serde_json::{Map, Value, json};

use super::rehearsal::rehearse;
use super::{ArgumentPolicy, Fault, Faults, Mismatch, Param, Parameter, Path, Signature};
use crate::schema::{Origin, SchemaError};
use crate::secret::Secret;

/// Every answer travels with the call's later questions, so each is kept small.
const MAX_ANSWER_BYTES: usize = 64 << 10;

/// An object whose fields are text, numbers, booleans, choices or lists of choices.
pub(crate) struct Form {
    pub(crate) schema: Value,
    signature: Signature,
    /// The field that is the whole value, for a type that is not a struct.
    whole_field: Option<String>,
    decode: fn(&Value) -> serde_json::Result<()>,
}

impl Form {
    /// The form of a struct. Any other type is the one field, `key`, of its form.
    pub(crate) fn of<T: Parameter>(key: &str) -> Result<Self, SchemaError> {
        let field = Param::new::<T>(key);
        let mut signature = Signature::of_params(std::slice::from_ref(&field))?;
        let is_struct = signature.schema.json["properties"][key]["type"] == "object";
        if is_struct {
            signature = Signature::of_params(&[field.flatten()])?;
        }
        let mut schema = signature.schema.json.clone();
        let fields = schema.get_mut("properties").and_then(Value::as_object_mut);
        fields
            .into_iter()
            .flat_map(Map::values_mut)
            .for_each(drop_null);
        check_flat(&schema)?;
        Ok(Self {
            schema,
            signature,
            whole_field: (!is_struct).then(|| key.to_owned()),
            decode: |value| T::deserialize(value).map(drop),
        })
    }

    /// A form that is shown as it is written.
    pub(crate) fn raw(schema: &Value) -> Result<Self, SchemaError> {
        check_flat(schema)?;
        Ok(Self {
            signature: Signature::of_raw(schema, Origin::RawCheckedElsewhere)?,
            schema: schema.clone(),
            whole_field: None,
            decode: |_| Ok(()),
        })
    }

    /// The answer, repaired as arguments are, as the JSON of the form's type.
    pub(crate) fn check(&self, answer: &Value, policy: &ArgumentPolicy) -> Result<Value, Faults> {
        let policy = policy.clone().max_bytes(MAX_ANSWER_BYTES);
        let repaired =
            self.signature
                .repair(&self.as_object(answer)?.to_string(), &policy, true)?;
        let (mut checked, malformed) =
            self.signature
                .repair_formats(&repaired.to_string(), &policy, true)?;
        if malformed.count() > 0 {
            return Err(malformed);
        }
        rehearse(&checked.to_string(), &self.signature, &policy, true)
            .map_err(|lost| lost.to_fault())?;
        if let Some(field) = &self.whole_field {
            checked = checked.get_mut(field).map(Value::take).unwrap_or_default();
        }
        (self.decode)(&checked).map_err(|error| Mismatch::new(String::new(), &error).to_fault())?;
        Ok(checked)
    }

    /// What a person has typed for a field, as that field's type.
    pub(crate) fn read_typed(&self, field: &str, text: &str) -> Value {
        let kind = self.signature.value_type(field);
        kind.map_or_else(|| text.into(), |kind| kind.read_variable(text))
    }

    /// A form of one field may be answered with that field's value.
    fn as_object(&self, answer: &Value) -> Result<Value, Fault> {
        let fields: Vec<&String> = self.schema["properties"]
            .as_object()
            .into_iter()
            .flat_map(Map::keys)
            .collect();
        match (answer, &fields[..]) {
            (Value::Object(_), _) => Ok(answer.clone()),
            (Value::Null, _) => Ok(json!({})),
            // A host that reads what was typed as JSON cannot know that it was meant as text.
            (Value::Bool(word), [only]) if self.schema["properties"][only]["type"] == "string" => {
                Ok(json!({ *only: word.to_string() }))
            }
            (value, [only]) => Ok(json!({ *only: value })),
            _ => Err(Fault::new(
                Path::Root,
                "expected an object with the form's fields",
            )),
        }
    }
}

/// An optional field is left out of an answer, so its form need not offer null.
fn drop_null(field: &mut Value) {
    let Some(field) = field.as_object_mut() else {
        return;
    };
    if let Some([Value::Object(form), null]) = field
        .get("anyOf")
        .and_then(Value::as_array)
        .map(Vec::as_slice)
        && null["type"] == "null"
    {
        let form = form.clone();
        field.remove("anyOf");
        for (keyword, value) in form {
            field.entry(keyword).or_insert(value);
        }
    }
    field.retain(|keyword, value| keyword != "default" || !value.is_null());
}

fn check_flat(schema: &Value) -> Result<(), SchemaError> {
    if Secret::is_in(schema) {
        let reason = "a form must not ask for a `Secret`; send the user to a page of your own with `ask_to_open`";
        return Err(SchemaError::new("", reason));
    }
    let is_open = schema["additionalProperties"].is_object();
    let Some(fields) = schema["properties"].as_object().filter(|_| !is_open) else {
        return Err(SchemaError::new(
            "",
            "a form must list its fields; use a struct",
        ));
    };
    match fields.iter().find(|(_, field)| !is_flat(field)) {
        Some((name, _)) => Err(SchemaError::new(
            name,
            "a form must be flat; make this text, a number, a boolean, an enum without data or a list of one",
        )),
        None => Ok(()),
    }
}

fn is_flat(field: &Value) -> bool {
    let is_choice = |node: &Value| {
        let branches = node["anyOf"].as_array().or(node["oneOf"].as_array());
        node["enum"]
            .as_array()
            .is_some_and(|all| all.iter().all(Value::is_string))
            || branches.is_some_and(|all| all.iter().all(|one| one["const"].is_string()))
    };
    match field["type"].as_str() {
        Some("string" | "integer" | "number" | "boolean") => true,
        Some("array") => is_choice(&field["items"]),
        _ => false,
    }
}
