//! Reads a phone call's global data as a type.

use serde::de::DeserializeOwned;
use serde_json::Value;
use skillbase::{CallContext, ToolError};

use crate::HOST;

/// The value at `path` in the phone call's global data, such as `name` or `who.name`. An empty path gives all of it.
///
/// It is `None` if the call has no such value, or is not a phone call. The caller may have said the value, so check it as you
/// would an argument.
///
/// ```
/// # mod skillbase { pub use ::skillbase::*; pub use ::skillbase_swaig as swaig; }
/// use skillbase::prelude::*;
///
/// /// Tells how many are coming.
/// #[skill(name = "party")]
/// fn party_size(#[inject] call: &CallContext) -> Result<u32, ToolError> {
///     skillbase::swaig::global_data(call, "booking.guests")?.ok_or(ToolError::new("Ask how many are coming."))
/// }
/// ```
///
/// # Errors
///
/// If the value is not a `T`. The model is told of an internal error.
pub fn global_data<T: DeserializeOwned>(
    call: &CallContext,
    path: &str,
) -> Result<Option<T>, ToolError> {
    match call.request().filter(|request| request.host() == HOST) {
        Some(request) => read(request.json(), path),
        None => Ok(None),
    }
}

pub(crate) fn read<T: DeserializeOwned>(
    request: &Value,
    path: &str,
) -> Result<Option<T>, ToolError> {
    let keys = path.split('.').filter(|key| !key.is_empty());
    let value = keys.fold(&request["global_data"], |value, key| &value[key]);
    // The error of serde would quote what the caller said.
    let unfit = |_| {
        ToolError::internal(format!(
            "`global_data.{path}` is not a `{}`",
            std::any::type_name::<T>()
        ))
    };
    (!value.is_null())
        .then(|| T::deserialize(value).map_err(unfit))
        .transpose()
}
