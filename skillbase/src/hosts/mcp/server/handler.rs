//! An agent as an rmcp server, for either transport.

use std::sync::{Arc, OnceLock};

use http::request::Parts;
use rmcp::model::*;
use rmcp::service::{NotificationContext, RequestContext, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::json;
use tokio::sync::{mpsc, watch};
use tokio::task::AbortHandle;

use super::approval::{self, Verdict};
use super::conversations::{Conversation, Conversations};
use super::resources::Library;
use super::{internal, results, typed, verbatim};
use crate::hosts::mcp::{HOST, definition};
use crate::hosts::web::random_secret;
use crate::{
    Agent, CallError, CallOptions, Caller, Cancellation, Catalog, DialectError, HostRequest, PendingCall,
    Progress, Reply, Session,
};

type Context = RequestContext<RoleServer>;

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
        DialectError::collect(&agent.catalog().at(crate::Access::Admin).tools(HOST), definition)
            .map_err(std::io::Error::other)?;
        let secret = agent
            .environment()
            .var("SKILLBASE_MCP_SECRET")
            .map_or_else(random_secret, |secret| Ok(secret.into()))?;
        let too_short = |_| std::io::Error::other("SKILLBASE_MCP_SECRET must be at least 32 characters");
        let seal = RequestStateCodec::try_new(secret.expose()).map_err(too_short)?;
        Ok(Arc::new(Self { agent: agent.clone(), conversations, seal, running: watch::Sender::new(()) }))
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
    headers.get("mcp-session-id").and_then(|id| id.to_str().ok()).unwrap_or_default()
}

/// The caller and the protocol session of an HTTP request.
fn sender(context: &Context) -> Result<(&Caller, &str), ErrorData> {
    let of_request = || {
        let request = context.extensions.get::<Parts>()?;
        let session_id = if is_stateless(context) { "" } else { session_id(&request.headers) };
        Some((request.extensions.get::<Caller>()?, session_id))
    };
    of_request().ok_or_else(|| internal("the request has no caller"))
}

impl Handler {
    pub(super) fn new(shared: Arc<Shared>, own: Option<Session>) -> Self {
        Self { shared, own: own.map(Conversation::new), herald: OnceLock::new() }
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
        let catalog =
            session.catalog().await.map_err(|error| ErrorData::invalid_request(error.to_string(), None))?;
        Ok(Library { session, catalog })
    }

    fn describe(&self, catalog: &Catalog) -> ServerConfig {
        let mut server = ServerConfig::default();
        let capabilities =
            ServerCapabilities::builder().enable_tools().enable_tool_list_changed().enable_resources();
        server.capabilities = capabilities.enable_resources_list_changed().enable_skills().build();
        server.server_info = Implementation::new(self.shared.agent.name(), env!("CARGO_PKG_VERSION"));
        server.instructions = Some(catalog.prompt().to_string()).filter(|prompt| !prompt.is_empty());
        server
    }

    /// Runs a call, or resumes an approved one, passing on its progress and the client's cancellation.
    async fn run(
        &self,
        session: &Session,
        request: &Arc<CallToolRequestParams>,
        approved: Option<&PendingCall>,
        context: &Context,
    ) -> Result<Reply, CallError> {
        let (raw, meta, cancellation) = (request.clone(), context.meta.clone(), Cancellation::new());
        let raw = HostRequest::new(
            HOST,
            move || json!({ "name": raw.name, "arguments": raw.arguments, "_meta": meta }),
        );
        let mut options = CallOptions::new().request(raw).cancellation(cancellation.clone());
        let mut progress =
            context.meta.get_progress_token().map(|token| (token, mpsc::channel::<Progress>(64)));
        if let Some((_, (sender, _))) = &progress {
            // A client that cannot keep up misses some reports, rather than holding the tool back.
            let sender = sender.clone();
            options = options.on_progress(move |report| _ = sender.try_send(report));
        }
        let mut call = std::pin::pin!(async {
            match approved {
                Some(pending) => session.resume_with(pending, options).await,
                None => session.call_with(&request.name, &*verbatim::arguments(request), options).await,
            }
        });
        let notify = async |token: &ProgressToken, report: Progress| {
            let mut notice = ProgressNotificationParam::new(token.clone(), report.done as f64);
            (notice.total, notice.message) = (report.total.map(|total| total as f64), report.message);
            _ = context.peer.notify_progress(notice).await;
        };
        let outcome = loop {
            tokio::select! {
                biased;
                outcome = &mut call => break outcome,
                () = context.ct.cancelled(), if !cancellation.is_cancelled() => cancellation.cancel(),
                Some((token, report)) = async { let (token, (_, reports)) = progress.as_mut()?; Some((token.clone(), reports.recv().await?)) } => {
                    notify(&token, report).await;
                }
            }
        };
        if let Some((token, (_, mut reports))) = progress {
            reports.close();
            while let Some(report) = reports.recv().await {
                notify(&token, report).await;
            }
        }
        outcome
    }

    async fn answer(
        &self,
        session: &Session,
        request: &Arc<CallToolRequestParams>,
        context: &Context,
    ) -> Result<CallToolResponse, ErrorData> {
        let verdict = match approval::answered(request, &self.shared.seal)? {
            Some(verdict) => verdict,
            None => {
                let outcome = self.run(session, request, None, context).await;
                match outcome.as_ref().err().and_then(CallError::pending) {
                    Some(pending) => {
                        Box::pin(approval::ask(pending.clone(), &request.name, &self.shared.seal, context))
                            .await?
                    }
                    None => return results::result(outcome).map(Into::into),
                }
            }
        };
        match verdict {
            Verdict::Run(pending) => {
                results::result(Box::pin(self.run(session, request, Some(&pending), context)).await)
                    .map(Into::into)
            }
            Verdict::Respond(response) => Ok(*response),
        }
    }
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        self.describe(&self.shared.agent.catalog())
    }

    async fn initialize(
        &self,
        request: InitializeRequestParams,
        context: Context,
    ) -> Result<InitializeResult, ErrorData> {
        let mut server = self.negotiate_initialize(&request)?;
        context.peer.set_peer_info(request);
        server.instructions = self.describe(&self.library(&context).await?.catalog).instructions;
        Ok(server)
    }

    async fn discover(&self, context: Context) -> Result<DiscoverResult, ErrorData> {
        let server = self.describe(&self.library(&context).await?.catalog);
        Ok(DiscoverResult::from_server_info(self.supported_protocol_versions().into_owned(), server))
    }

    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        let mut changes = self.shared.agent.changes();
        let herald = async move {
            while changes.changed().await && context.peer.notify_tool_list_changed().await.is_ok() {
                _ = context.peer.notify_resource_list_changed().await;
            }
        };
        self.herald.get_or_init(|| tokio::spawn(herald).abort_handle());
    }

    fn accepted_subscription_filter(&self, requested: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        let mut accepted = requested.clone();
        (accepted.prompts_list_changed, accepted.resource_subscriptions) = (None, None);
        Some(accepted)
    }

    async fn listen(&self, subscription: SubscriptionContext) -> Result<(), ErrorData> {
        let conversation = self.conversation(subscription.request_context()).await?;
        let (mut of_agent, mut of_caller) = (self.shared.agent.changes(), conversation.changed.subscribe());
        loop {
            tokio::select! {
                () = subscription.cancelled() => return Ok(()),
                _ = of_agent.changed() => {}
                _ = of_caller.changed() => {}
            }
            // The sink refuses what the client did not ask for.
            _ = subscription.sink().notify_tool_list_changed().await;
            _ = subscription.sink().notify_resource_list_changed().await;
        }
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Result<ListToolsResult, ErrorData> {
        let tools = DialectError::collect(&self.library(&context).await?.catalog.tools(HOST), definition)
            .map_err(internal)?;
        typed(json!({ "tools": tools }))
    }

    fn get_tool(&self, name: &str) -> Option<Tool> {
        typed(definition(&self.shared.agent.tool(name)?).ok()?).ok()
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: Context,
    ) -> Result<CallToolResponse, ErrorData> {
        let _running = self.shared.running.subscribe();
        let (request, context) = (&Arc::new(request), &context);
        let call = |Conversation { session, changed }| async move {
            let access = session.caller().access();
            let response = self.answer(&session, request, context).await;
            (
                response,
                (session.caller().access() != access || request.name == "load_skill").then_some(changed),
            )
        };
        let (response, changed) = match &self.own {
            Some(own) => call(own.clone()).await,
            None => {
                let (caller, session_id) = sender(context)?;
                self.shared.conversations.update(caller, session_id, call).await?
            }
        };
        if let Some(changed) = changed {
            changed.send_replace(());
            if !is_stateless(context) {
                _ = context.peer.notify_tool_list_changed().await;
                _ = context.peer.notify_resource_list_changed().await;
            }
        }
        response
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
        typed::<ReadResourceResult>(self.library(&context).await?.read(&request.uri).await?).map(Into::into)
    }

    async fn list_skills(
        &self,
        _: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Result<ListSkillsResult, ErrorData> {
        typed(self.library(&context).await?.skills().await)
    }

    async fn get_skill(
        &self,
        request: GetSkillRequestParams,
        context: Context,
    ) -> Result<GetSkillResult, ErrorData> {
        typed(self.library(&context).await?.skill(&request.uri).await?)
    }
}

impl Drop for Handler {
    fn drop(&mut self) {
        self.herald.get().into_iter().for_each(AbortHandle::abort);
    }
}
