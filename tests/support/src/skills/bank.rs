use serde::{Deserialize, Serialize};
use skillbase::Access;
use skillbase::prelude::*;

#[derive(Default, Serialize, Deserialize)]
pub struct Tally {
    count: u32,
}

#[derive(Default)]
pub struct Counter;

/// Counts within a conversation.
#[skill(name = "counter", multiple, undocumented_params)]
impl Counter {
    /// Adds one.
    #[tool]
    fn bump(
        #[param(default)] then_fail: bool,
        #[inject] call: &CallContext,
    ) -> Result<String, ToolError> {
        call.update_skill_data(|tally: &mut Tally| tally.count += 1)?;
        assert!(!then_fail);
        Ok(format!("Count is {}", call.skill_data::<Tally>()?.count))
    }

    /// Starts an update that cannot end well.
    #[tool]
    fn botch(nested: bool, #[inject] call: &CallContext) -> Result<(), ToolError> {
        call.update_skill_data(|tally: &mut Tally| {
            tally.count += u32::from(!nested);
            assert!(nested);
            call.update_skill_data(|_: &mut Tally| ())
        })?
    }
}

#[derive(Default)]
pub struct Bank;

/// Keeps money.
#[skill(name = "bank", undocumented_params, phrases(en = ["my account"]))]
impl Bank {
    /// The fees.
    #[resource]
    const FEES: &str = "None.";

    /// Checks a PIN.
    #[tool(access = "guest")]
    fn unlock(pin: &str, #[inject] call: &CallContext) -> bool {
        call.set_access(if pin == "4711" {
            Access::User
        } else {
            Access::Guest
        });
        pin == "4711"
    }

    /// Tells the balance.
    #[tool(phrases(en = ["What's my balance?"], fr = ["Quel est mon solde ?"], pt_BR = ["meu saldo"]))]
    fn balance() -> u32 {
        12
    }

    /// Closes the bank.
    #[tool(access = "admin")]
    fn close_bank() {}
}
