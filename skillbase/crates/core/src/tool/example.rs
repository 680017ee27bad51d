//! What a user might say, and the arguments that a model should then send.

use serde_json::Value;

use crate::arguments::{ArgumentPolicy, Signature};
use crate::util::text::excerpt;

/// One use of a tool. `#[example]` and [`Tool::example`](super::Tool::example) make these.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Example {
    pub(super) request: String,
    pub(super) arguments: Value,
}

impl Example {
    /// What the user says.
    pub fn request(&self) -> &str {
        &self.request
    }

    /// The arguments for it.
    pub fn arguments(&self) -> &Value {
        &self.arguments
    }

    /// The example as the schema has it. A model copies it, so nothing in it may need repair.
    pub(super) fn checked(&self, signature: &Signature) -> Result<Self, String> {
        let exact = ArgumentPolicy::new().repair(false);
        let checked = signature
            .repair(&self.arguments.to_string(), &exact, true)
            .and_then(|arguments| {
                let (_, malformed) =
                    signature.repair_formats(&arguments.to_string(), &exact, true)?;
                if malformed.count() == 0 {
                    Ok(arguments)
                } else {
                    Err(malformed)
                }
            });
        let arguments = checked.map_err(|faults| {
            let faults: Vec<String> = faults.listed.iter().map(ToString::to_string).collect();
            format!(
                "the example \"{}\" does not fit: {}",
                excerpt(&self.request),
                faults.join("; ")
            )
        })?;
        if self.request.trim().is_empty() {
            return Err("an example has no request; write what the user says".to_owned());
        }
        Ok(Self {
            request: self.request.clone(),
            arguments,
        })
    }
}
