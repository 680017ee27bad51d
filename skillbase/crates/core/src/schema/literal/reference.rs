//! Finds what a `$ref` within a schema points to.

use serde_json::Value;

use crate::schema::keywords::percent_decoded;

/// A schema, and the nearest one around it that has an `$id`, which its references start from.
#[derive(Clone, Copy)]
pub(super) struct Located<'a> {
    pub(super) schema: &'a Value,
    base: &'a Value,
}

impl<'a> Located<'a> {
    pub(super) fn root(schema: &'a Value) -> Self {
        Self {
            schema,
            base: schema,
        }
    }

    pub(super) fn child(self, schema: &'a Value) -> Self {
        let has_id = schema["$id"]
            .as_str()
            .is_some_and(|id| !id.starts_with('#'));
        Self {
            schema,
            base: if has_id { schema } else { self.base },
        }
    }

    pub(super) fn follow(self, reference: &str) -> Option<Self> {
        let pointer = percent_decoded(reference.strip_prefix('#')?);
        let mut segments = pointer.split('/');
        // Anything before the first slash is the name of an anchor.
        segments.next().filter(|name| name.is_empty())?;
        segments.try_fold(Self::root(self.base), |place, segment| {
            Some(place.child(place.schema.pointer(&format!("/{segment}"))?))
        })
    }
}
