//! The questions that a tool declares, which are asked before its handler runs.

use super::wording::Wording;
use crate::arguments::{Form, Parameter, Signature};
use crate::schema::SchemaError;

/// A question as its author wrote it.
#[derive(Clone)]
pub(super) struct Ask {
    key: String,
    message: String,
    is_optional: bool,
    form: fn(&str) -> Result<Form, SchemaError>,
}

/// A question that has been checked against its tool.
pub(crate) struct DeclaredQuestion {
    pub(crate) key: String,
    pub(crate) wording: Wording,
    /// Whether the handler runs although the user declines.
    pub(crate) is_optional: bool,
    pub(crate) form: Form,
}

impl Ask {
    pub(super) fn new<T: Parameter>(key: String, message: String, is_optional: bool) -> Self {
        Self {
            key,
            message,
            is_optional,
            form: Form::of::<T>,
        }
    }
}

pub(super) fn check_all(
    asks: &[Ask],
    signature: &Signature,
) -> Result<Vec<DeclaredQuestion>, String> {
    let mut checked: Vec<DeclaredQuestion> = Vec::new();
    for Ask {
        key,
        message,
        is_optional,
        form,
    } in asks
    {
        if checked.iter().any(|earlier| earlier.key == *key) {
            return Err(format!("two questions have the key `{key}`; rename one"));
        }
        checked.push(DeclaredQuestion {
            key: key.clone(),
            wording: Wording::new(message, signature)?,
            is_optional: *is_optional,
            form: form(key).map_err(|error| format!("the question `{key}`: {error}"))?,
        });
    }
    Ok(checked)
}
