//! What a skill is set up from.

use std::any::type_name;
use std::fmt;
use std::sync::Arc;

use super::{Config, ConfigValues};
use crate::arguments::{ArgumentPolicy, Arguments, Fault, Signature};
use crate::secret::Secret;
use crate::tool::{Services, ToolError};

/// What a skill is set up from: its checked configuration and the provided services.
pub struct Setup {
    pub(crate) skill: String,
    pub(crate) signature: Arc<Signature>,
    /// The configuration as JSON text, with environment variables filled in and mistakes repaired.
    pub(crate) values: String,
    pub(crate) services: Services,
}

impl Setup {
    /// The configuration, as the type given to [`Definition::config`](super::Definition::config).
    ///
    /// # Errors
    ///
    /// If a field's type refuses a value that its schema allows.
    pub fn config<C: Config>(&self) -> Result<C, ToolError> {
        let values = ConfigValues(Arguments {
            text: &self.values,
            signature: &self.signature,
            policy: &ArgumentPolicy::new(),
            null_is_absent: false,
        });
        (C::layout().build)(values).map_err(|mismatch| {
            // No value is repeated, since the field may be a hidden one.
            let malformed =
                self.signature
                    .repair_formats(&self.values, &ArgumentPolicy::new(), true);
            let mut faults =
                mismatch.explained_by(malformed.map(|(_, faults)| faults).unwrap_or_default());
            faults.listed.iter_mut().for_each(Fault::withhold_value);
            let problems: Vec<String> = faults
                .listed
                .iter()
                .map(|fault| format!("configuration {fault}"))
                .collect();
            ToolError::new(Secret::redact(&problems.join("; ")))
        })
    }

    /// A provided service. The agent's [`Environment`](super::Environment) is always among them.
    ///
    /// # Errors
    ///
    /// If nothing provides it.
    pub fn service<T: ?Sized + 'static>(&self) -> Result<&T, ToolError> {
        self.services.get().ok_or_else(|| {
            ToolError::new(format!(
                "nothing provides the service `{}`",
                type_name::<T>()
            ))
        })
    }
}

impl fmt::Debug for Setup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Setup")
            .field("skill", &self.skill)
            .finish_non_exhaustive()
    }
}
