//! The agent that `suite/scenario.rs` takes through one conversation on every host and store.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use skillbase::prelude::*;
use skillbase::{Access, AgentBuilder, Definition, SessionPlan, Tool};

/// What has happened outside the session. Replicas share it, as they would a database.
#[derive(Clone, Default)]
pub struct Ledger(Arc<Mutex<Vec<String>>>);

impl Ledger {
    fn add(&self, entry: impl Into<String>) {
        self.0.lock().unwrap().push(entry.into());
    }

    fn entries(&self) -> Vec<String> {
        self.0.lock().unwrap().clone()
    }

    async fn wait_for(&self, entry: &str) {
        while !self.entries().iter().any(|made| made == entry) {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    }
}

#[derive(Default, Serialize, Deserialize)]
struct Tally {
    count: u32,
}

struct Till(Ledger);

/// Counts and pays.
#[skill(name = "till", undocumented_params)]
impl Till {
    /// Adds one.
    #[tool(access = "guest")]
    fn count(#[inject] call: &CallContext) -> Result<u32, ToolError> {
        call.update_skill_data(|tally: &mut Tally| {
            tally.count += 1;
            tally.count
        })
    }

    /// Raises the caller's level.
    #[tool(access = "guest")]
    fn sign_in(#[inject] call: &CallContext) -> &'static str {
        call.set_access(Access::User);
        "signed in"
    }

    /// Is for users alone.
    #[tool(read_only)]
    fn statement() -> &'static str {
        "in credit"
    }

    /// Adds one after its timeout, once the ledger says `late`.
    #[tool(destructive, timeout = "500ms")]
    async fn count_late(&self, #[inject] call: &CallContext) -> Result<u32, ToolError> {
        self.0.wait_for("late").await;
        Self::count(call)
    }

    /// Adds one once its caller has gone.
    #[tool(destructive)]
    async fn count_alone(&self, #[inject] call: &CallContext) -> Result<u32, ToolError> {
        self.0.add("waiting");
        call.cancellation().cancelled().await;
        Self::count(call)
    }

    /// Pays.
    #[tool(approval)]
    fn pay(&self) -> &'static str {
        self.0.add("paid");
        "paid"
    }

    /// Adds an entry to the ledger, if given one, and tells them all.
    #[tool(read_only, access = "guest")]
    fn ledger(&self, entry: Option<String>) -> String {
        entry.into_iter().for_each(|entry| self.0.add(entry));
        self.0.entries().join(", ")
    }
}

/// One replica.
pub fn builder(name: &str, ledger: &Ledger) -> AgentBuilder {
    let audit = ledger.clone();
    Agent::builder(name)
        .default_access(Access::Guest)
        .add_skill(Till(ledger.clone()))
        .on_session(|plan: SessionPlan| async {
            let tenant: String = plan.caller().claim("tenant").unwrap_or_default();
            let greeting = format!("hello from {tenant}");
            let name = format!("greet_{tenant}");
            let greet = Tool::raw(name, "Greets.", json!({}), move |_| {
                std::future::ready(greeting.clone())
            });
            Ok(plan.add_skill(Definition::new("own", "Is one tenant's.").tool(greet)))
        })
        .after_call(move |call, outcome| {
            if call.tool().is_destructive() {
                let name = call.tool().name();
                audit.add(format!("{name} ended ok={}", outcome.is_ok()));
            }
        })
}
