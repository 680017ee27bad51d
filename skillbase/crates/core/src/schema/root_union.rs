//! Writes a union at the root of a schema as one object.

use serde_json::{Value, json};

use super::Object;
use super::keywords::UNIONS;
use super::node::{note, take};

/// A schema that accepts what any of `schemas` does.
pub(super) fn any_of(schemas: impl IntoIterator<Item = Value>) -> Value {
    let mut distinct = Vec::new();
    for schema in schemas {
        if !distinct.contains(&schema) {
            distinct.push(schema);
        }
    }
    let is_choice = |schema: &Value| schema["type"] == "string" && schema["enum"].is_array();
    match distinct.as_slice() {
        [only] => only.clone(),
        all if all.iter().all(is_choice) => {
            let values: Vec<&Value> = all
                .iter()
                .filter_map(|schema| schema["enum"].as_array())
                .flatten()
                .collect();
            json!({ "type": "string", "enum": values })
        }
        all => json!({ "anyOf": all }),
    }
}

/// Writes a union of objects at the root, which no host takes, as one object with the properties of them all.
pub fn merge_root_union(schema: &mut Value) {
    let Some(root) = schema.as_object_mut() else {
        return;
    };
    let Some(Value::Array(mut forms)) = UNIONS.into_iter().find_map(|keyword| take(root, keyword))
    else {
        return;
    };
    forms.iter_mut().for_each(merge_root_union);
    let requires = |form: &Value, name: &str| {
        form["required"]
            .as_array()
            .is_some_and(|all| all.contains(&name.into()))
    };

    let mut properties = Object::new();
    let mut required = Vec::new();
    for name in forms
        .iter()
        .filter_map(|form| form["properties"].as_object())
        .flat_map(Object::keys)
    {
        if properties.contains_key(name) {
            continue;
        }
        let users: Vec<&Value> = forms
            .iter()
            .filter(|form| form["properties"].get(name).is_some())
            .collect();
        let mut property = any_of(users.iter().map(|form| form["properties"][name].clone()));
        if forms.iter().all(|form| requires(form, name)) {
            required.push(name.clone());
        } else if let Some(property) = property
            .as_object_mut()
            .filter(|_| users.len() < forms.len())
        {
            let is_required = users.iter().all(|form| requires(form, name));
            let companions: Vec<String> = users
                .iter()
                .map(|form| marks_of(form, name, &forms))
                .collect();
            let sentence = match sole_keys(&forms).filter(|_| is_required) {
                Some(keys) => format!("Exactly one of {}.", keys.join(", ")),
                None if is_required => format!(
                    "Only with {}, and then required.",
                    companions.join(", or with ")
                ),
                None => format!("Only with {}.", companions.join(", or with ")),
            };
            note(property, &sentence);
        }
        if let Some(property) = property.as_object_mut() {
            users
                .iter()
                .filter_map(|form| meaning_of_tag(form, name))
                .for_each(|meaning| note(property, &meaning));
        }
        properties.insert(name.clone(), property);
    }
    root.insert("properties".into(), properties.into());
    root.extend((!required.is_empty()).then(|| ("required".to_owned(), required.into())));
    if forms
        .iter()
        .all(|form| form["additionalProperties"] == false)
    {
        root.insert("additionalProperties".into(), false.into());
    }
}

/// The value of a property that can have only one, as a tag can.
fn only_value(property: &Value) -> Option<&Value> {
    if let [value] = property["enum"].as_array()?.as_slice() {
        Some(value)
    } else {
        None
    }
}

/// The description of a form, under its tag, if `name` is that tag.
fn meaning_of_tag(form: &Value, name: &str) -> Option<String> {
    let tag = only_value(&form["properties"][name])?;
    Some(format!("{tag}: {}", form["description"].as_str()?))
}

/// The properties of `form` that not all `forms` have.
fn own_keys<'a>(form: &'a Value, forms: &'a [Value]) -> impl Iterator<Item = &'a str> {
    let keys = form["properties"]
        .as_object()
        .into_iter()
        .flat_map(Object::keys);
    keys.map(String::as_str).filter(|key| {
        forms
            .iter()
            .any(|other| other["properties"].get(key).is_none())
    })
}

/// The one key that each form has of its own, if that is all that tells them apart.
fn sole_keys(forms: &[Value]) -> Option<Vec<&str>> {
    let sole = |form| {
        let mut keys = own_keys(form, forms);
        keys.next()
            .filter(|key| keys.next().is_none() && tag_of(form, key).is_none())
    };
    forms.iter().map(sole).collect()
}

/// A form's tag other than `besides`, as `kind = "circle"`.
fn tag_of(form: &Value, besides: &str) -> Option<String> {
    let mut properties = form["properties"]
        .as_object()?
        .iter()
        .filter(|(name, _)| *name != besides);
    properties.find_map(|(name, property)| Some(format!("{name} = {}", only_value(property)?)))
}

/// What tells one form of a union from the others: its tag, or else its own keys other than `besides`.
fn marks_of(form: &Value, besides: &str, forms: &[Value]) -> String {
    let keys: Vec<&str> = own_keys(form, forms)
        .filter(|key| *key != besides)
        .collect();
    let rivals = forms
        .iter()
        .filter(|other| *other != form)
        .flat_map(|other| own_keys(other, forms));
    let rivals: Vec<&str> = rivals
        .filter(|key| form["properties"].get(key).is_none())
        .collect();
    tag_of(form, besides).unwrap_or_else(|| match (&keys[..], &rivals[..]) {
        ([], []) => "no other key".to_owned(),
        ([], rivals) => format!("none of {}", rivals.join(", ")),
        (keys, _) => keys.join(", "),
    })
}
