//! Calls one skill in a test, with fake environment variables and services, leaving the process's environment alone.
//!
//! ```
//! use skillbase::prelude::*;
//! use skillbase::testing::Trial;
//!
//! #[derive(Config)]
//! struct Depot {
//!     /// Where the depot is.
//!     #[config(env = "DEPOT_TOWN")]
//!     town: String,
//! }
//!
//! /// Knows the depot.
//! #[skill(name = "depot")]
//! impl Depot {
//!     /// Says where the depot is.
//!     #[tool]
//!     fn locate(&self) -> &str {
//!         &self.town
//!     }
//! }
//!
//! # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let session = Trial::new("depot").var("DEPOT_TOWN", "Ghent").start().await?;
//! assert_eq!(session.call("locate", "{}").await?.text(), "Ghent");
//! # Ok(()) }
//! ```

use serde_json::Value;

use crate::{
    Agent, AgentBuilder, Approval, Caller, Environment, IntoSkillSpec, Session, SkillError,
    SkillSpec,
};

/// Sets up one skill for a test, in an agent of its own that sees only the environment variables that it is given.
///
/// ```
/// use skillbase::prelude::*;
/// use skillbase::testing::Trial;
///
/// struct Stock(u32);
///
/// /// Counts the stock.
/// #[skill(name = "stock_count", undocumented_params)]
/// fn count(#[inject] stock: &Stock) -> u32 {
///     stock.0
/// }
///
/// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let session = Trial::new("stock_count").provide(Stock(7)).start().await?;
/// assert_eq!(session.call("count", "{}").await?.parse::<u32>()?, 7);
/// # Ok(()) }
/// ```
#[derive(Debug)]
#[must_use = "call `.start().await`"]
#[doc(alias = "TestAgent")]
pub struct Trial {
    builder: AgentBuilder,
    spec: SkillSpec,
    environment: Environment,
    caller: Caller,
}

impl Trial {
    /// A trial of a skill: a value, a name or a [`SkillSpec`].
    pub fn new(skill: impl IntoSkillSpec) -> Self {
        let builder = Agent::builder("trial");
        Self {
            builder,
            spec: SkillSpec::new(skill),
            environment: Environment::empty(),
            caller: Caller::new("trial"),
        }
    }

    /// The skill's configuration.
    pub fn config(self, config: Value) -> Self {
        Self {
            spec: self.spec.config(config),
            ..self
        }
    }

    /// Sets an environment variable for the skill.
    pub fn var(self, name: impl Into<String>, value: impl Into<String>) -> Self {
        Self {
            environment: self.environment.with(name, value),
            ..self
        }
    }

    /// Provides a service.
    pub fn provide<T: Send + Sync + 'static>(self, service: T) -> Self {
        Self {
            builder: self.builder.provide(service),
            ..self
        }
    }

    /// Sets the caller. Without this, the caller has the access level `user`.
    pub fn caller(self, caller: Caller) -> Self {
        Self { caller, ..self }
    }

    /// Approves every call that needs it.
    pub fn approve_all(self) -> Self {
        Self {
            builder: self.builder.approver(|_| async { Approval::Approve }),
            ..self
        }
    }

    /// Interrupts each [task](crate::Tool::task) once it has saved this many [checkpoints](crate::CallContext::checkpoint),
    /// as the death of its process would. One that is `read_only` or `idempotent` then runs again, and the call gives its result.
    pub fn interrupt_at_checkpoint(mut self, count: usize) -> Self {
        self.builder.settings.interrupts_at_checkpoint = Some(count);
        self
    }

    /// Sets the skill up and starts a conversation with it.
    ///
    /// # Errors
    ///
    /// As [`AgentBuilder::build`].
    pub async fn start(self) -> Result<Session, SkillError> {
        Ok(self
            .builder
            .environment(self.environment)
            .add_skill(self.spec)
            .build()
            .await?
            .session(self.caller))
    }
}
