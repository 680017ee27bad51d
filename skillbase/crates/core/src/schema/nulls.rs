//! What null means for an optional property of a Rust type.
//!
//! schemars writes `Option<T>` and `Option<Option<T>>` alike, so the type itself is asked.

use serde_json::Value;

use super::{Object, keywords};

/// Marks a property whose null is kept: as `true` if it is published, and as `false` if it is only passed on.
pub(super) const KEEPS_NULL: &str = "x-skillbase-keeps-null";
/// Marks a property that serde reads in a buffer.
pub(super) const BUFFERED: &str = "x-skillbase-buffered";
/// Marks a property that has a default which schemars could not write down.
pub(super) const HIDES_DEFAULT: &str = "x-skillbase-hides-default";

/// One step from a value into a part of it.
#[derive(Clone, Debug)]
pub(crate) enum Step {
    Key(String),
    /// Any value of a map.
    Entry,
    /// Any item of a list.
    Item,
    /// A member of a tuple.
    Member,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NullMeaning {
    /// The same as leaving the property out.
    Absent,
    /// Something of its own, such as "clear this".
    Distinct,
    /// The field does not read an `Option`, and may have code of its own for null.
    Unknown,
    /// serde reads the value in a buffer, out of sight, as in a tagged enum.
    Buffered,
}

/// Tells what null means at a path.
pub(crate) type AskType<'a> = &'a dyn Fn(&[Step]) -> NullMeaning;

pub(super) struct NullMarker<'a> {
    ask: AskType<'a>,
    /// A path at which each recursive definition is used.
    uses: Vec<(String, Vec<Step>)>,
}

impl<'a> NullMarker<'a> {
    pub(super) fn new(ask: AskType<'a>) -> Self {
        Self {
            ask,
            uses: Vec::new(),
        }
    }

    /// Marks a schema in normal form. It is the root, or else the definition `name`.
    pub(super) fn mark(&mut self, schema: &mut Object, name: Option<&str>) {
        let used = self
            .uses
            .iter()
            .find(|(known, _)| Some(known.as_str()) == name);
        let mut path = used.map(|(_, path)| path.clone()).unwrap_or_default();
        self.node(schema, &mut path);
    }

    fn node(&mut self, schema: &mut Object, path: &mut Vec<Step>) {
        let required = schema
            .get("required")
            .and_then(Value::as_array)
            .cloned()
            .unwrap_or_default();
        for (keyword, value) in schema {
            match (keyword.as_str(), value) {
                ("$ref", Value::String(reference)) => {
                    let name = reference.trim_start_matches("#/$defs/");
                    self.uses.push((name.to_owned(), path.clone()));
                }
                ("properties", Value::Object(properties)) => {
                    for (name, property) in properties {
                        path.push(Step::Key(name.clone()));
                        let meaning = (self.ask)(path);
                        if meaning == NullMeaning::Buffered {
                            property[BUFFERED] = true.into();
                        }
                        if !required.iter().any(|known| known == name) {
                            Self::optional(property, meaning);
                        }
                        self.each([property], None, path);
                        path.pop();
                    }
                }
                ("anyOf", Value::Array(forms)) => self.each(forms, None, path),
                ("prefixItems", Value::Array(members)) => {
                    self.each(members, Some(Step::Member), path)
                }
                ("items", items) => self.each([items], Some(Step::Item), path),
                ("additionalProperties", values) => self.each([values], Some(Step::Entry), path),
                ("patternProperties", Value::Object(values)) => {
                    self.each(values.values_mut(), Some(Step::Entry), path);
                }
                _ => {}
            }
        }
    }

    fn each<'v>(
        &mut self,
        schemas: impl IntoIterator<Item = &'v mut Value>,
        step: Option<Step>,
        path: &mut Vec<Step>,
    ) {
        let len = path.len();
        path.extend(step);
        for schema in schemas.into_iter().filter_map(Value::as_object_mut) {
            self.node(schema, path);
        }
        path.truncate(len);
    }

    fn optional(property: &mut Value, meaning: NullMeaning) {
        let forms = property.as_object().and_then(keywords::branches);
        if !forms.is_some_and(|(_, forms)| forms.iter().any(|form| form["type"] == "null")) {
            // A field that is no `Option` can be left out only if it has a default.
            if meaning == NullMeaning::Unknown && property.get("default").is_none() {
                property[HIDES_DEFAULT] = true.into();
            }
            return;
        }
        match meaning {
            NullMeaning::Distinct => property[KEEPS_NULL] = true.into(),
            // Beside a default, null stands for that default.
            NullMeaning::Unknown | NullMeaning::Buffered if property["default"].is_null() => {
                property[KEEPS_NULL] = false.into()
            }
            _ => {}
        }
    }
}
