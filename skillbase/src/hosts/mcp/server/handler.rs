//! An agent as an rmcp server, for either transport.

use std::sync::{Arc, OnceLock};

use http::request::Parts;
use rmcp::model::*;
use rmcp::service::{NotificationContext, RequestContext, SubscriptionContext};
use rmcp::{ErrorData, Peer, RoleServer, ServerHandler};
use serde_json::{Value, json};
use tokio::sync::watch;
use tokio::task::AbortHandle;

use super::call::ToolCall;
use super::conversations::{Conversation, Conversations};
use super::resources::Library;
use super::{internal, typed};
use crate::hosts::mcp::{HOST, definition};
use crate::hosts::web::random_secret;
use crate::{Agent, Caller, DialectError, Session};

pub(super) type Context = RequestContext<RoleServer>;

/// What all the connections of one server share.
pub(super) struct Shared {
    pub(super) agent: Agent,
    pub(super) conversations: Conversations,
    seal: RequestStateCodec,
    /// Each running call holds a receiver.
    running: watch::Sender<()>,
}

impl Shared {
    pub(super) fn new(agent: &Agent, conversations: Conversations) -> std::io::Result<Arc<Self>> {
        DialectError::collect(
            &agent.catalog().at(crate::Access::Admin).tools(HOST),
            definition,
        )
        .map_err(std::io::Error::other)?;
        let secret = agent
            .environment()
            .var("SKILLBASE_MCP_SECRET")
            .map_or_else(random_secret, |secret| Ok(secret.into()))?;
        let too_short =
            |_| std::io::Error::other("SKILLBASE_MCP_SECRET must be at least 32 characters");
        let seal = RequestStateCodec::try_new(secret.expose()).map_err(too_short)?;
        Ok(Arc::new(Self {
            agent: agent.clone(),
            conversations,
            seal,
            running: watch::Sender::new(()),
        }))
    }

    /// Waits for running calls, up to the agent's deadline, and a moment more for their results to be sent.
    pub(super) async fn drain(&self) {
        _ = tokio::time::timeout(self.agent.shutdown_deadline(), self.running.closed()).await;
        tokio::time::sleep(std::time::Duration::from_millis(100)).await;
    }
}

pub(super) struct Handler {
    shared: Arc<Shared>,
    /// The one conversation of a stdio connection.
    own: Option<Conversation>,
    /// The task that tells an older client of changes.
    herald: OnceLock<AbortHandle>,
}

/// Whether a request is of 2026-07-28 or later, which have no handshake and no session.
pub(super) fn is_stateless(context: &Context) -> bool {
    context
        .protocol_version()
        .is_some_and(|version| version.as_str() >= ProtocolVersion::V_2026_07_28.as_str())
}

pub(super) fn session_id(headers: &http::HeaderMap) -> &str {
    headers
        .get("mcp-session-id")
        .and_then(|id| id.to_str().ok())
        .unwrap_or_default()
}

/// The caller and the protocol session of an HTTP request.
fn sender(context: &Context) -> Result<(&Caller, &str), ErrorData> {
    let of_request = || {
        let request = context.extensions.get::<Parts>()?;
        let session_id = if is_stateless(context) {
            ""
        } else {
            session_id(&request.headers)
        };
        Some((request.extensions.get::<Caller>()?, session_id))
    };
    of_request().ok_or_else(|| internal("the request has no caller"))
}

impl Handler {
    pub(super) fn new(shared: Arc<Shared>, own: Option<Session>) -> Self {
        Self {
            shared,
            own: own.map(Conversation::new),
            herald: OnceLock::new(),
        }
    }

    async fn conversation(&self, context: &Context) -> Result<Conversation, ErrorData> {
        if let Some(own) = &self.own {
            return Ok(own.clone());
        }
        let (caller, session_id) = sender(context)?;
        self.shared.conversations.get(caller, session_id).await
    }

    async fn library(&self, context: &Context) -> Result<Library, ErrorData> {
        let session = self.conversation(context).await?.session;
        let catalog = Box::pin(session.catalog())
            .await
            .map_err(|error| ErrorData::invalid_request(error.to_string(), None))?;
        Ok(Library { session, catalog })
    }

    async fn instructions(&self, context: &Context) -> Result<Option<String>, ErrorData> {
        Ok(
            Some(self.library(context).await?.catalog.prompt().to_string())
                .filter(|prompt| !prompt.is_empty()),
        )
    }

    async fn call(&self, call: Arc<ToolCall>) -> Result<CallToolResponse, ErrorData> {
        let _running = self.shared.running.subscribe();
        let (call, context) = (&call, &call.context);
        let answer = |Conversation { session, changed }| async move {
            let access = session.caller().access();
            let response = call.answer(&session, &self.shared.seal).await;
            let has_changed =
                session.caller().access() != access || call.request.name == "load_skill";
            (response, has_changed.then_some(changed))
        };
        let (response, changed) = match &self.own {
            Some(own) => answer(own.clone()).await,
            None => {
                let (caller, session_id) = sender(context)?;
                self.shared
                    .conversations
                    .update(caller, session_id, answer)
                    .await?
            }
        };
        if let Some(changed) = changed {
            changed.send_replace(());
            if !is_stateless(context) {
                Box::pin(announce_change(&context.peer)).await;
            }
        }
        response
    }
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
        server.server_info =
            Implementation::new(self.shared.agent.name(), env!("CARGO_PKG_VERSION"));
        server
    }

    async fn initialize(
        &self,
        request: InitializeRequestParams,
        context: Context,
    ) -> Result<InitializeResult, ErrorData> {
        let mut server = self.negotiate_initialize(&request)?;
        context.peer.set_peer_info(request);
        server.instructions = self.instructions(&context).await?;
        Ok(server)
    }

    async fn discover(&self, context: Context) -> Result<DiscoverResult, ErrorData> {
        let mut server = self.get_info();
        server.instructions = self.instructions(&context).await?;
        Ok(DiscoverResult::from_server_info(
            self.supported_protocol_versions().into_owned(),
            server,
        ))
    }

    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        let mut changes = self.shared.agent.changes();
        let herald =
            async move { while changes.changed().await && announce_change(&context.peer).await {} };
        self.herald
            .get_or_init(|| tokio::spawn(herald).abort_handle());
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
        let conversation = self.conversation(subscription.request_context()).await?;
        let (mut of_agent, mut of_caller) = (
            self.shared.agent.changes(),
            conversation.changed.subscribe(),
        );
        loop {
            tokio::select! {
                () = subscription.cancelled() => return Ok(()),
                _ = of_agent.changed() => {}
                _ = of_caller.changed() => {}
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
        let tools = DialectError::collect(
            &self.library(&context).await?.catalog.tools(HOST),
            definition,
        )
        .map_err(internal)?;
        typed(json!({ "tools": tools }))
    }

    /// rmcp asks on every HTTP call, and only to check the parameters that are repeated in headers.
    fn get_tool(&self, name: &str) -> Option<Tool> {
        let tool = self
            .shared
            .agent
            .tool(name)
            .filter(|tool| has_header_parameter(tool.schema()))?;
        typed(definition(&tool).ok()?).ok()
    }

    fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: Context,
    ) -> impl Future<Output = Result<CallToolResponse, ErrorData>> + Send {
        Box::pin(self.call(Arc::new(ToolCall { request, context })))
    }

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Result<ListResourcesResult, ErrorData> {
        typed(self.library(&context).await?.list())
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        context: Context,
    ) -> Result<ReadResourceResponse, ErrorData> {
        typed::<ReadResourceResult>(
            Box::pin(self.library(&context).await?.read(&request.uri)).await?,
        )
        .map(Into::into)
    }

    async fn list_skills(
        &self,
        _: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Result<ListSkillsResult, ErrorData> {
        typed(Box::pin(self.library(&context).await?.skills()).await)
    }

    async fn get_skill(
        &self,
        request: GetSkillRequestParams,
        context: Context,
    ) -> Result<GetSkillResult, ErrorData> {
        typed(Box::pin(self.library(&context).await?.skill(&request.uri)).await?)
    }
}

impl Drop for Handler {
    fn drop(&mut self) {
        self.herald.get().into_iter().for_each(AbortHandle::abort);
    }
}
