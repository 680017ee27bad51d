use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;
use skillbase::Access;
use skillbase::prelude::*;
use skillbase::swaig::action;

use crate::records::Clinic;

#[derive(Config)]
pub struct Booking {
    /// The key of the PINs' hashes. A PIN is too short to be safe under a hash without one.
    #[config(env = "CLINIC_PIN_KEY")]
    pin_key: Secret,
}

/// Books appointments.
///
/// Ask for the caller's PIN first. Give no medical advice: offer to put the caller through instead.
#[skill(name = "booking", hints = ["appointment", "PIN"])]
impl Booking {
    /// Checks the PIN of the number that is calling.
    #[tool(access = "guest", grants = "user", rate_limit = "5/min")]
    fn sign_in(
        &self,
        /// Four digits.
        #[param(pattern = "^[0-9]{4}$")]
        pin: &str,
        #[inject] clinic: &Clinic,
        #[inject] call: &CallContext,
    ) -> Result<&'static str, ToolError> {
        if !clinic.try_pin(call.caller().id(), &self.hash(pin)?)? {
            return Err(ToolError::new(
                "That did not work. After three wrong tries, only reception can help.",
            ));
        }
        call.set_access(Access::User);
        Ok("Signed in.")
    }

    /// Puts the caller through to reception.
    #[tool(access = "guest")]
    fn talk_to_a_person(#[inject] clinic: &Clinic) -> Reply {
        Reply::verbatim("Putting you through.").with_action(action::connect(&clinic.reception))
    }

    /// The next times that are free.
    #[tool(read_only)]
    fn free_slots(#[inject] clinic: &Clinic) -> Result<Vec<String>, ToolError> {
        Ok(clinic.free_slots()?)
    }

    /// Books a time for the caller.
    #[tool(idempotent)]
    fn book(
        /// A time from `free_slots`.
        starts: &str,
        #[inject] clinic: &Clinic,
        #[inject] call: &CallContext,
    ) -> Result<String, ToolError> {
        match clinic.book(starts, call.caller().id())? {
            true => Ok(format!("Booked for {starts}.")),
            false => Err(ToolError::new(
                "That time is not free. Offer one from `free_slots`.",
            )),
        }
    }

    /// Adds a patient, or gives one a new PIN and new tries.
    #[tool(access = "admin")]
    fn enrol(
        &self,
        /// The number that they call from, such as +15555550123.
        phone: &str,
        /// Four digits.
        #[param(pattern = "^[0-9]{4}$")]
        pin: &str,
        #[inject] clinic: &Clinic,
    ) -> Result<(), ToolError> {
        Ok(clinic.enrol(phone, &self.hash(pin)?)?)
    }

    /// Opens a time for booking.
    #[tool(access = "admin")]
    fn add_slot(
        /// Such as 2099-01-31 09:00.
        starts: &str,
        #[inject] clinic: &Clinic,
    ) -> Result<(), ToolError> {
        clinic.add_slot(starts)?.then_some(()).ok_or(ToolError::new(
            "That is no time. Write one like 2099-01-31 09:00.",
        ))
    }

    fn hash(&self, pin: &str) -> Result<Vec<u8>, ToolError> {
        let keyed = Hmac::<Sha256>::new_from_slice(self.pin_key.expose().as_bytes())?;
        Ok(keyed.chain_update(pin).finalize().into_bytes().to_vec())
    }
}
