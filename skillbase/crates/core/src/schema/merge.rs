//! Intersects two schemas in normal form, which is how `allOf` and the siblings of a `$ref` or a union go away.

use serde_json::{Value, json};

use super::keywords::{self, ALSO, LOWER_BOUNDS, UPPER_BOUNDS};
use super::node::add_description_of_type;
use super::normalize::{Normalizer, nothing, union};
use super::{Numeral, Object, SchemaError, property_path};

type Merged = Result<Option<Object>, SchemaError>;

impl Normalizer<'_> {
    /// The schema of the values that fit both, or `None` if there are none. The annotations of `outer` win, but a field's
    /// description is followed by that of its Rust type.
    pub(super) fn merge(&mut self, outer: Object, inner: Object, path: &str) -> Merged {
        let (mut annotations, outer) = split(outer);
        let (inner_annotations, inner) = split(inner);
        for (keyword, value) in inner_annotations {
            if keyword == "description" && !self.origin.is_raw() {
                add_description_of_type(&mut annotations, &value);
            }
            annotations.entry(keyword).or_insert(value);
        }
        let merged = match (outer.is_empty(), inner.is_empty()) {
            (true, _) => Some(inner),
            (_, true) => Some(outer),
            _ => self.step(path, |this| this.intersect(outer, inner, path))?,
        };
        Ok(merged.map(|mut merged| {
            merged.extend(annotations);
            merged
        }))
    }

    fn intersect(&mut self, mut outer: Object, inner: Object, path: &str) -> Merged {
        if let Some(Value::String(kept)) = outer.get("$ref") {
            let outer = self.unfold(kept, path)?;
            return self.merge(outer, inner, path);
        }
        if let Some(Value::String(kept)) = inner.get("$ref") {
            let inner = self.unfold(kept, path)?;
            return self.merge(outer, inner, path);
        }
        if let Some((keyword, branches)) = keywords::branches(&outer) {
            return self.distribute(keyword, branches, |this, branch| {
                let inner = this.copy(&inner);
                this.merge(branch, inner, path)
            });
        }
        if let Some((keyword, branches)) = keywords::branches(&inner) {
            return self.distribute(keyword, branches, |this, branch| {
                let outer = this.copy(&outer);
                this.merge(outer, branch, path)
            });
        }
        let mut also = Vec::new();
        for (keyword, theirs) in inner {
            let both = match outer.get_mut(&keyword).map(Value::take) {
                // A raw schema is also checked as it was written, so the second needs only describing.
                Some(ours) if ours != theirs && self.origin.is_raw() && !can_combine(&keyword) => {
                    also.push(json!({ &keyword: theirs }));
                    Some(ours)
                }
                Some(ours) if ours != theirs => self.combine(&keyword, ours, theirs, path)?,
                _ => Some(theirs),
            };
            let Some(both) = both else { return Ok(None) };
            outer.insert(keyword, both);
        }
        if !also.is_empty()
            && let Value::Array(earlier) = outer.entry(ALSO).or_insert_with(|| json!([]))
        {
            earlier.extend(also);
        }
        Ok(narrow_enum(&mut outer).then_some(outer))
    }

    fn distribute(
        &mut self,
        keyword: &str,
        branches: &[Value],
        mut merge: impl FnMut(&mut Self, Object) -> Merged,
    ) -> Merged {
        let mut merged = Vec::new();
        for branch in branches.iter().filter_map(Value::as_object) {
            merged.extend(merge(self, branch.clone())?);
        }
        Ok((!merged.is_empty()).then(|| union(keyword, merged)))
    }

    /// The value of a keyword that both schemas set differently.
    fn combine(
        &mut self,
        keyword: &str,
        ours: Value,
        theirs: Value,
        path: &str,
    ) -> Result<Option<Value>, SchemaError> {
        let is_number = |kind: &str| kind == "integer" || kind == "number";
        Ok(Some(match (keyword, ours, theirs) {
            ("type", Value::String(a), Value::String(b)) if is_number(&a) && is_number(&b) => {
                "integer".into()
            }
            ("type", ..) => return Ok(None),
            (_, a, b) if LOWER_BOUNDS.contains(&keyword) => {
                if Numeral::of(&a) >= Numeral::of(&b) {
                    a
                } else {
                    b
                }
            }
            (_, a, b) if UPPER_BOUNDS.contains(&keyword) => {
                if Numeral::of(&a) <= Numeral::of(&b) {
                    a
                } else {
                    b
                }
            }
            ("enum", Value::Array(a), Value::Array(b)) => {
                a.into_iter().filter(|value| b.contains(value)).collect()
            }
            ("required" | ALSO, Value::Array(mut a), Value::Array(mut b)) => {
                b.retain(|name| !a.contains(name));
                a.extend(b);
                a.into()
            }
            ("properties" | "patternProperties", Value::Object(mut a), Value::Object(b)) => {
                for (name, theirs) in b {
                    let both = match (a.get_mut(&name).map(Value::take), theirs) {
                        (Some(Value::Object(ours)), Value::Object(theirs)) => self
                            .merge(ours, theirs, &property_path(path, &name))?
                            .map(Value::Object),
                        (_, theirs) => Some(theirs),
                    };
                    // An object without this property may still fit.
                    let Some(both) =
                        both.or_else(|| self.origin.is_raw().then(|| nothing().into()))
                    else {
                        return Ok(None);
                    };
                    a.insert(name, both);
                }
                a.into()
            }
            ("items" | "additionalProperties", Value::Object(a), Value::Object(b)) => {
                return Ok(self.merge(a, b, path)?.map(Value::Object));
            }
            ("additionalProperties", Value::Bool(true), other)
            | ("additionalProperties", other, Value::Bool(true)) => other,
            ("additionalProperties", ..) => false.into(),
            ("uniqueItems", ..) => true.into(),
            ("format", ours, _) => ours,
            _ => {
                let reason =
                    format!("two different `{keyword}` keywords apply here; combine them into one");
                return Err(SchemaError::new(path, reason));
            }
        }))
    }
}

fn can_combine(keyword: &str) -> bool {
    const OTHERS: &[&str] = &[
        "type",
        "enum",
        "required",
        "properties",
        "patternProperties",
        "items",
        "additionalProperties",
        "uniqueItems",
        "format",
        ALSO,
    ];
    [OTHERS, LOWER_BOUNDS, UPPER_BOUNDS]
        .iter()
        .any(|keywords| keywords.contains(&keyword))
}

/// A schema's annotations, and the rest of it.
fn split(schema: Object) -> (Object, Object) {
    schema
        .into_iter()
        .partition(|(keyword, _)| keywords::is_annotation(keyword))
}

/// Drops the `enum` values of another type than the schema's, and tells whether any value can still fit.
fn narrow_enum(schema: &mut Object) -> bool {
    let kind = schema.get("type").cloned();
    let (Some(kind), Some(Value::Array(values))) = (kind, schema.get_mut("enum")) else {
        return true;
    };
    values.retain(|value| keywords::has_type(value, &kind));
    !values.is_empty()
}
