//! With default settings, nothing leaks, is lost or runs twice. This file has the agent that the others try it on.

mod approval_model;
mod approvals;
mod clients;
mod conversations;
mod older_clients;
mod phone;
mod plain_functions;
mod store;

use schemars::JsonSchema;
use serde::Serialize;
use skillbase::mcp::{Mcp, McpService};
use skillbase::prelude::*;
use skillbase::swaig::SwaigService;
use skillbase::{Access, AgentBuilder, Caller, Environment};
use support::*;

pub use self::clients::Older;
use crate::platform::voice;

#[derive(Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Draft {
    text: String,
}

#[derive(Serialize, JsonSchema)]
struct Package {
    dependencies: Vec<String>,
}

struct Desk(Events);

/// A front desk.
#[skill(name = "front_desk", access = "guest", undocumented_params)]
impl Desk {
    /// Gives its text back.
    #[tool(read_only)]
    fn say(text: String) -> String {
        text
    }

    /// Keeps a draft, or tells it.
    #[tool]
    fn draft(text: Option<String>, #[inject] call: &CallContext) -> Result<Draft, ToolError> {
        call.update_skill_data(|draft: &mut String| {
            *draft = text.unwrap_or(draft.clone());
            Draft {
                text: draft.clone(),
            }
        })
    }

    /// Keeps a draft, and then asks who signs it.
    #[tool]
    async fn sign(#[inject] call: &CallContext) -> Result<String, ToolError> {
        call.update_skill_data(|draft: &mut String| draft.push('*'))?;
        Ok(call.ask("name", "Who signs?").await?.unwrap_or_default())
    }

    /// Has a parameter of its own with the handle's name.
    #[tool]
    fn archive(conversation: String, #[inject] call: &CallContext) -> Result<String, ToolError> {
        Ok(format!("{conversation}: {}", call.skill_data::<String>()?))
    }

    /// Takes the PIN.
    #[tool(grants = "admin")]
    fn unlock(#[inject] call: &CallContext) {
        call.set_access(Access::Admin);
    }

    /// Locks the caller out.
    #[tool]
    fn lock_out(#[inject] call: &CallContext) {
        call.set_access(Access::Guest);
    }

    /// Tells the caller's access level.
    #[tool(read_only)]
    fn level(#[inject] call: &CallContext) -> String {
        call.caller().access().to_string()
    }

    /// Pays.
    #[tool(approval, access = "user")]
    fn pay(&self, amount: u32) -> String {
        self.0.add(format!("paid {amount}"));
        format!("Paid {amount}.")
    }

    /// Lists a package's dependencies.
    #[tool(max_result_bytes = 1000)]
    fn package() -> Package {
        Package {
            dependencies: (0..500).map(|number| format!("library-{number}")).collect(),
        }
    }

    /// An item.
    #[resource(uri = "item://{name}")]
    fn item(name: &str) -> String {
        name.to_owned()
    }
}

struct Vault;

/// The vault.
///
/// Refunds under 500 need no receipt.
#[skill(name = "staff_vault", access = "admin")]
impl Vault {
    /// Opens the vault.
    #[tool]
    fn open_vault() -> &'static str {
        "It is open."
    }

    /// The takings.
    #[resource(uri = "vault://takings")]
    const TAKINGS: &str = "7";
}

/// A token is its caller's ID, a dot and an access level.
fn by_token() -> Mcp {
    Mcp::new().identify(|request| async move {
        let token = request.headers()["authorization"].to_str()?;
        let (id, access) = token["Bearer ".len()..].split_once('.').unwrap();
        Ok(Caller::new(id).with_access(access.parse()?))
    })
}

fn desk(events: &Events) -> AgentBuilder {
    Agent::builder("desk")
        .environment(Environment::empty().with("SKILLBASE_MCP_SECRET", "s".repeat(32)))
        .mcp(by_token())
        .swaig(voice().approve_by_voice())
        .add_skill(Desk(events.clone()))
        .add_skill(Vault)
}

#[derive(Clone)]
struct Replica {
    agent: Agent,
    mcp: String,
    voice: String,
}

impl Replica {
    async fn start(builder: AgentBuilder) -> Self {
        let agent = builder.build().await.unwrap();
        let router = axum::Router::new()
            .nest_service("/mcp", McpService::new(&agent).unwrap())
            .nest_service("/voice", SwaigService::new(&agent).unwrap());
        let url = serve(router).await;
        Self {
            agent,
            mcp: format!("{url}/mcp"),
            voice: format!("{url}/voice"),
        }
    }
}
