//! Small edits to one node of a schema.

use serde_json::{Map, Value};

use super::Object;

/// Removes a keyword, keeping the order of the others.
pub fn take(node: &mut Map<String, Value>, keyword: &str) -> Option<Value> {
    let value = node.get_mut(keyword)?.take();
    node.retain(|key, _| key != keyword);
    Some(value)
}

/// Adds a sentence to the node's description.
pub fn note(node: &mut Map<String, Value>, sentence: &str) {
    let is_list = node
        .get("description")
        .and_then(Value::as_str)
        .is_some_and(|text| text.contains('\n'));
    append_description(node, if is_list { "\n" } else { " " }, sentence);
}

/// Follows the description of a field, if it has one, with that of its Rust type.
pub(super) fn add_description_of_type(field: &mut Object, of_type: &Value) {
    if let (Some(Value::String(own)), Value::String(of_type)) =
        (field.get_mut("description"), of_type)
        && !own.contains(of_type)
    {
        let is_one_paragraph = own.ends_with(['.', '!', '?']) && !own.contains('\n');
        own.extend([if is_one_paragraph { " " } else { "\n" }, of_type]);
    }
}

pub(super) fn append_description(node: &mut Object, separator: &str, text: &str) {
    match node.get_mut("description") {
        Some(Value::String(description)) if !description.is_empty() => {
            description.extend([separator, text])
        }
        _ => _ = node.insert("description".into(), text.into()),
    }
}
