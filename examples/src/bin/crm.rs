//! A hosted MCP server in front of a company's REST API. Users sign in with OAuth, and each has a token of their own for the API.
//!
//! ```text
//! export SKILLBASE_OAUTH_ISSUER=https://login.example.com SKILLBASE_OAUTH_RESOURCE=https://tools.example.com/mcp
//! export CRM_URL=https://crm.example.com CRM_TOKENS=tokens.json
//! cargo run -p examples --features http,oauth --bin crm -- serve --only mcp
//! ```

use std::collections::HashMap;
use std::process::ExitCode;

use reqwest::{RequestBuilder, StatusCode};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use skillbase::Caller;
use skillbase::mcp::Mcp;
use skillbase::prelude::*;

#[derive(Config)]
struct Crm {
    /// Where the API is.
    #[config(env = "CRM_URL")]
    url: String,
    #[config(skip)]
    client: reqwest::Client,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Contact {
    id: u64,
    name: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Contacts {
    contacts: Vec<Contact>,
    /// Pass it as `cursor` to get the next page. The last page has none.
    next_cursor: Option<String>,
}

/// Keeps the user's business contacts.
#[skill(name = "crm")]
impl Crm {
    /// Lists the user's contacts, a page at a time.
    #[tool(read_only, open_world)]
    async fn list_contacts(
        &self,
        /// The `next_cursor` of the page before.
        cursor: Option<&str>,
        #[inject] call: &CallContext,
    ) -> Result<Contacts, ToolError> {
        let request = self.client.get(format!("{}/contacts", self.url));
        send(request.query(&[("cursor", cursor)]), call).await
    }

    /// Adds a contact.
    #[tool(open_world, destructive = false, rate_limit = "5/h")]
    async fn add_contact(
        &self,
        /// Their full name.
        #[param(min_len = 1, max_len = 200)]
        name: &str,
        #[inject] call: &CallContext,
    ) -> Result<Contact, ToolError> {
        let request = self.client.post(format!("{}/contacts", self.url));
        send(request.json(&json!({ "name": name })), call).await
    }
}

/// Sends a request with the caller's own token, which is not the one that their client gave this server.
async fn send<T: DeserializeOwned>(
    request: RequestBuilder,
    call: &CallContext,
) -> Result<T, ToolError> {
    let response = request
        .bearer_auth(call.credential("crm")?.expose())
        .send()
        .await?;
    match response.status() {
        StatusCode::UNAUTHORIZED => Err(ToolError::sign_in(
            "The CRM has refused the user's token. They must sign in again.",
        )),
        StatusCode::BAD_REQUEST => Err(ToolError::new(format!(
            "The CRM says: {}",
            response.text().await?
        ))),
        _ => Ok(response.error_for_status()?.json().await?),
    }
}

/// A JSON file of each user's token stands in for the table that your sign-in page fills.
async fn token_of(caller: Caller) -> Result<Option<String>, ToolError> {
    let file = tokio::fs::read(std::env::var("CRM_TOKENS")?).await?;
    let mut tokens: HashMap<String, String> = serde_json::from_slice(&file)?;
    Ok(tokens.remove(caller.id()))
}

#[tokio::main]
async fn main() -> ExitCode {
    let mcp = Mcp::new()
        .title("Contacts")
        .credential("crm", |caller, _request| token_of(caller));
    Agent::builder("crm")
        .version(env!("CARGO_PKG_VERSION"))
        .mcp(mcp)
        .add_skill("crm")
        .run()
        .await
}
