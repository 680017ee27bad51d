//! Reads a document as arguments are read.

use std::fmt;

use crate::arguments::{ArgumentPolicy, Param, Parameter, Signature};
use crate::tool::{CallError, CallErrorKind};

/// Reads a JSON document that a person wrote, with the checks that a call's arguments get. A person can mend a file once,
/// so its keys and its nesting must be right. The key `$schema` is ignored.
///
/// # Errors
///
/// With each [fault](CallError::faults) after `heading`. None repeats a value, since any may be a key.
pub fn read_document<T: Parameter>(json: &str, heading: &str) -> Result<T, CallError> {
    let failed = |error: &dyn fmt::Display| {
        CallError::new(
            CallErrorKind::InvalidArguments,
            format!("{heading}: {error}"),
        )
    };
    let signature = Signature::of_params(&[Param::new::<T>("file").flatten()])
        .map_err(|error| failed(&error))?;
    let policy = ArgumentPolicy {
        reshapes: false,
        ..ArgumentPolicy::new().ignore_key("$schema")
    };
    let checked = signature
        .repair(json, &policy, true)
        .map_err(|mut faults| {
            faults
                .listed
                .iter_mut()
                .for_each(|fault| fault.withhold_value());
            CallError::of_faults(heading.to_owned(), faults)
        })?;
    serde_json::from_value(checked).map_err(|error| failed(&error))
}
