//! An agent as an rmcp server, for either transport.

use std::sync::{Arc, OnceLock};

use rmcp::model::*;
use rmcp::service::SubscriptionContext;
use rmcp::{ErrorData, Peer, RoleServer, ServerHandler};
use serde_json::{Value, json};
use tokio::task::AbortHandle;

use super::call::call_tool;
use super::convert::{internal, typed};
use super::resources::{Resources, catalog};
use super::shared::{Context, Exchange, Server};
use crate::hosts::mcp::{HOST, definition};
use crate::{Agent, DialectError, ToolInfo};

pub(super) struct Handler {
    server: Arc<Server>,
    /// Tells a client before 2026-07-28 that its lists have changed.
    list_changed_task: OnceLock<AbortHandle>,
}

impl Handler {
    pub(super) fn new(server: Arc<Server>) -> Self {
        Self {
            server,
            list_changed_task: OnceLock::new(),
        }
    }

    fn announce_changes(&self, context: &Context) -> Result<(), ErrorData> {
        let (session, client) = (Exchange::of(context)?.session.clone(), context.peer.clone());
        let mut changes = session.changes();
        let task = async move {
            while changes.changed().await && announce_change(&client).await {}
            // Its changes are heard only while the session is kept on this replica.
            drop(session);
        };
        self.list_changed_task
            .get_or_init(|| tokio::spawn(task).abort_handle());
        Ok(())
    }

    async fn resources<'a>(&'a self, context: &'a Context) -> Result<Resources<'a>, ErrorData> {
        Resources::of(&self.server, context).await
    }
}

async fn instructions(context: &Context) -> Result<Option<String>, ErrorData> {
    let prompt = catalog(context).await?.prompt().to_string();
    Ok(Some(prompt).filter(|prompt| !prompt.is_empty()))
}

/// The tool, if it has a parameter that clients repeat in a header, which rmcp checks.
pub(super) fn tool_with_header_parameter(agent: &Agent, name: &str) -> Option<ToolInfo> {
    agent
        .tool(name)
        .filter(|tool| has_header_parameter(tool.schema()))
}

/// Whether the client heard it.
async fn announce_change(client: &Peer<RoleServer>) -> bool {
    client.notify_tool_list_changed().await.is_ok()
        && client.notify_resource_list_changed().await.is_ok()
}

fn has_header_parameter(schema: &Value) -> bool {
    schema.as_object().is_some_and(|node| {
        node.iter()
            .any(|(key, value)| key == "x-mcp-header" || has_header_parameter(value))
    })
}

/// rmcp copies the future of each request several times, and it is as large as the largest here, so large ones are boxed.
impl ServerHandler for Handler {
    /// Without the instructions, which depend on the caller.
    fn get_info(&self) -> ServerConfig {
        let mut server = ServerConfig::default();
        let capabilities = ServerCapabilities::builder()
            .enable_tools()
            .enable_tool_list_changed()
            .enable_resources();
        server.capabilities = capabilities
            .enable_resources_list_changed()
            .enable_skills()
            .build();
        let agent = &self.server.agent;
        let version = agent.version().unwrap_or(env!("CARGO_PKG_VERSION"));
        server.server_info = Implementation::new(agent.name(), version);
        server
    }

    async fn initialize(
        &self,
        request: InitializeRequestParams,
        context: Context,
    ) -> Result<InitializeResult, ErrorData> {
        let mut server = self.negotiate_initialize(&request)?;
        context.peer.set_peer_info(request);
        server.instructions = instructions(&context).await?;
        self.announce_changes(&context)?;
        Ok(server)
    }

    async fn discover(&self, context: Context) -> Result<DiscoverResult, ErrorData> {
        let mut server = self.get_info();
        server.instructions = instructions(&context).await?;
        Ok(DiscoverResult::from_server_info(
            self.supported_protocol_versions().into_owned(),
            server,
        ))
    }

    fn accepted_subscription_filter(
        &self,
        requested: &SubscriptionFilter,
    ) -> Option<SubscriptionFilter> {
        let mut accepted = requested.clone();
        (
            accepted.prompts_list_changed,
            accepted.resource_subscriptions,
        ) = (None, None);
        Some(accepted)
    }

    async fn listen(&self, subscription: SubscriptionContext) -> Result<(), ErrorData> {
        let mut changes = Exchange::of(subscription.request_context())?
            .session
            .changes();
        loop {
            tokio::select! {
                () = subscription.cancelled() => return Ok(()),
                () = self.server.shutdown.cancelled() => return Ok(()),
                true = changes.changed() => {}
            }
            // The sink refuses what the client did not ask for.
            _ = Box::pin(subscription.sink().notify_tool_list_changed()).await;
            _ = Box::pin(subscription.sink().notify_resource_list_changed()).await;
        }
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Result<ListToolsResult, ErrorData> {
        let tools = DialectError::collect(&catalog(&context).await?.tools(HOST), definition)
            .map_err(internal)?;
        typed(json!({ "tools": tools }))
    }

    /// rmcp asks on every HTTP call, and only to check the parameters that are repeated in headers.
    fn get_tool(&self, name: &str) -> Option<Tool> {
        let tool = tool_with_header_parameter(&self.server.agent, name)?;
        typed(definition(&tool).ok()?).ok()
    }

    fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: Context,
    ) -> impl Future<Output = Result<CallToolResponse, ErrorData>> + Send {
        Box::pin(call_tool(&self.server, request, context))
    }

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Result<ListResourcesResult, ErrorData> {
        typed(self.resources(&context).await?.list())
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        context: Context,
    ) -> Result<ReadResourceResponse, ErrorData> {
        typed::<ReadResourceResult>(
            Box::pin(self.resources(&context).await?.read(&request.uri)).await?,
        )
        .map(Into::into)
    }

    async fn list_skills(
        &self,
        _: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Result<ListSkillsResult, ErrorData> {
        typed(Box::pin(self.resources(&context).await?.skills()).await)
    }

    async fn get_skill(
        &self,
        request: GetSkillRequestParams,
        context: Context,
    ) -> Result<GetSkillResult, ErrorData> {
        typed(Box::pin(self.resources(&context).await?.skill(&request.uri)).await?)
    }
}

impl Drop for Handler {
    fn drop(&mut self) {
        if let Some(task) = self.list_changed_task.get() {
            task.abort();
        }
    }
}
