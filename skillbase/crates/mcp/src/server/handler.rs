//! An agent as an rmcp server, for either transport.

use std::sync::{Arc, OnceLock};

use http::request::Parts;
use rmcp::model::*;
use rmcp::service::SubscriptionContext;
use rmcp::{ErrorData, ServerHandler};
use serde_json::{Value, json};
use skillbase::hosting::HostSession;
use skillbase::{Catalog, Subscription};
use tokio::task::AbortHandle;

use super::about::ListFields;
use super::call::call_tool;
use super::client::LOG_LEVEL;
use super::convert::{internal, typed};
use super::link::Link;
use super::operation::{Operation, Subject};
use super::results::protocol_error;
use super::shared::{Context, Exchange, Server, catalog, is_stateless};
use super::step_up::ListedAccess;
use super::{apps, changes, prompts, resources, skills, tasks, tools};

pub(super) struct Handler {
    server: Arc<Server>,
    /// Tells a client before 2026-07-28 of changes.
    announcing: OnceLock<AbortHandle>,
}

impl Handler {
    pub(super) fn new(server: Arc<Server>) -> Self {
        Self {
            server,
            announcing: OnceLock::new(),
        }
    }

    fn finish_list(&self, context: &Context, fields: ListFields<'_>) {
        if is_stateless(context) {
            self.server.about.finish_list(fields);
        }
    }

    async fn announce_changes(&self, context: &Context) -> Result<(), ErrorData> {
        let task =
            changes::announce(Exchange::of(context)?.session.clone(), context.peer.clone()).await;
        self.announcing
            .get_or_init(|| tokio::spawn(task).abort_handle());
        Ok(())
    }
}

/// Each list is sent whole, so no cursor is one that this server gave.
fn check_cursor(page: Option<PaginatedRequestParams>) -> Result<(), ErrorData> {
    match page
        .and_then(|page| page.cursor)
        .filter(|cursor| !cursor.is_empty())
    {
        Some(_) => Err(ErrorData::invalid_params(
            "the cursor is not valid; ask again without one",
            None,
        )),
        None => Ok(()),
    }
}

async fn to_list(
    page: Option<PaginatedRequestParams>,
    context: &Context,
) -> Result<Catalog, ErrorData> {
    check_cursor(page)?;
    catalog(context).await
}

async fn set_subscribed(
    uri: String,
    is_subscribed: bool,
    context: &Context,
) -> Result<(), ErrorData> {
    let session = &Exchange::of(context)?.session;
    let done = Box::pin(Subscription::keep(session, uri.clone(), is_subscribed)).await;
    done.map_err(|error| resources::failure(error, &uri))
}

async fn instructions(context: &Context) -> Result<Option<String>, ErrorData> {
    let prompt = catalog(context).await?.prompt().to_string();
    Ok(Some(prompt).filter(|prompt| !prompt.is_empty()))
}

impl ServerHandler for Handler {
    /// The instructions are left out here, since they depend on the caller.
    fn get_info(&self) -> ServerConfig {
        let mut server = ServerConfig::default();
        let capabilities = ServerCapabilities::builder()
            .enable_completions()
            .enable_prompts()
            .enable_prompts_list_changed()
            .enable_tools()
            .enable_tool_list_changed()
            .enable_resources();
        server.capabilities = capabilities
            .enable_resources_list_changed()
            .enable_resources_subscribe()
            .enable_skills()
            .build();
        for (extension, is_offered) in [
            (TASKS_EXTENSION_ID, self.server.offers_tasks),
            (apps::EXTENSION, self.server.offers_apps),
        ] {
            if is_offered {
                server
                    .capabilities
                    .extensions
                    .get_or_insert_default()
                    .insert(extension.into(), JsonObject::new());
            }
        }
        server.capabilities.logging = Some(JsonObject::new());
        server.server_info = self.server.about.server.clone();
        server
    }

    async fn initialize(
        &self,
        mut request: InitializeRequestParams,
        context: Context,
    ) -> Result<InitializeResult, ErrorData> {
        let operation = Operation::of(&self.server, "initialize", Subject::None, &context);
        operation
            .run(async {
                let mut server = self.negotiate_initialize(&request)?;
                request.protocol_version = server.protocol_version.clone();
                context.peer.set_peer_info(request);
                server.instructions = instructions(&context).await?;
                self.announce_changes(&context).await?;
                Ok(server)
            })
            .await
    }

    async fn discover(&self, context: Context) -> Result<DiscoverResult, ErrorData> {
        let operation = Operation::of(&self.server, "server/discover", Subject::None, &context);
        operation
            .run(async {
                let mut server = self.get_info();
                server.instructions = instructions(&context).await?;
                Ok(DiscoverResult::from_server_info(
                    self.supported_protocol_versions().into_owned(),
                    server,
                ))
            })
            .await
    }

    fn accepted_subscription_filter(
        &self,
        requested: &SubscriptionFilter,
    ) -> Option<SubscriptionFilter> {
        Some(changes::accepted(requested))
    }

    async fn listen(&self, subscription: SubscriptionContext) -> Result<(), ErrorData> {
        Box::pin(changes::listen(&self.server, subscription)).await
    }

    async fn subscribe(
        &self,
        request: SubscribeRequestParams,
        context: Context,
    ) -> Result<(), ErrorData> {
        let operation = Operation::of(
            &self.server,
            "resources/subscribe",
            Subject::Resource(&request.uri),
            &context,
        );
        operation
            .run(set_subscribed(request.uri, true, &context))
            .await
    }

    async fn unsubscribe(
        &self,
        request: UnsubscribeRequestParams,
        context: Context,
    ) -> Result<(), ErrorData> {
        let operation = Operation::of(
            &self.server,
            "resources/unsubscribe",
            Subject::Resource(&request.uri),
            &context,
        );
        operation
            .run(set_subscribed(request.uri, false, &context))
            .await
    }

    #[expect(deprecated, reason = "clients before 2026-07-28 send it")]
    async fn set_level(
        &self,
        request: SetLevelRequestParams,
        context: Context,
    ) -> Result<(), ErrorData> {
        let operation = Operation::of(&self.server, "logging/setLevel", Subject::None, &context);
        operation
            .run(async {
                let session = &Exchange::of(&context)?.session;
                let set = HostSession::update_data(session, LOG_LEVEL, |level: &mut Value| {
                    *level = json!(request.level)
                });
                set.await.map_err(protocol_error)
            })
            .await
    }

    async fn list_tools(
        &self,
        page: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Result<ListToolsResult, ErrorData> {
        let operation = Operation::of(&self.server, "tools/list", Subject::None, &context);
        operation
            .run(async {
                let catalog = to_list(page, &context).await?;
                let request = context.extensions.get::<Parts>();
                let listed_access = request
                    .and_then(|request| request.extensions.get())
                    .map(|ListedAccess(access)| *access);
                let entries = tools::list(&catalog, &Link::new(&context), listed_access)?;
                let mut list = ListToolsResult::with_all_items(
                    entries.iter().map(|entry| entry.tool.clone()).collect(),
                );
                self.finish_list(
                    &context,
                    (&mut list.meta, &mut list.ttl_ms, &mut list.cache_scope),
                );
                Ok(list)
            })
            .await
    }

    /// rmcp asks on every HTTP call, and only to check the parameters that are repeated in headers.
    fn get_tool(&self, name: &str) -> Option<Tool> {
        let tool = self
            .server
            .agent
            .tool(name)
            .filter(tools::has_header_parameter)?;
        Some(tools::entry::<false, false>(&tool).ok()?.tool.clone())
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: Context,
    ) -> Result<CallToolResponse, ErrorData> {
        let exchange = Exchange::of(&context)?;
        let begun = exchange.begun.lock().take();
        if let Some(task) = begun {
            let (result, held) = task.await.map_err(internal)?;
            held.leave_to_rmcp();
            return result;
        }
        let link = Link::new(&context);
        let operation = Operation::of(
            &self.server,
            "tools/call",
            Subject::Tool(&request.name),
            &context,
        );
        let call = Box::pin(call_tool(&self.server, exchange, &link, request));
        operation.run_call(call).await
    }

    async fn get_task(
        &self,
        request: GetTaskParams,
        context: Context,
    ) -> Result<GetTaskResult, ErrorData> {
        let operation = Operation::of(&self.server, "tasks/get", Subject::None, &context);
        operation.run(tasks::get(&context, &request.task_id)).await
    }

    async fn update_task(
        &self,
        request: UpdateTaskParams,
        context: Context,
    ) -> Result<(), ErrorData> {
        let operation = Operation::of(&self.server, "tasks/update", Subject::None, &context);
        operation
            .run(tasks::update(
                &context,
                &request.task_id,
                &request.input_responses,
            ))
            .await
    }

    async fn cancel_task(
        &self,
        request: CancelTaskParams,
        context: Context,
    ) -> Result<(), ErrorData> {
        let operation = Operation::of(&self.server, "tasks/cancel", Subject::None, &context);
        operation
            .run(tasks::cancel(&context, &request.task_id))
            .await
    }

    async fn list_prompts(
        &self,
        page: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Result<ListPromptsResult, ErrorData> {
        let operation = Operation::of(&self.server, "prompts/list", Subject::None, &context);
        operation
            .run(async {
                let mut list: ListPromptsResult =
                    typed(prompts::list(&to_list(page, &context).await?))?;
                self.finish_list(
                    &context,
                    (&mut list.meta, &mut list.ttl_ms, &mut list.cache_scope),
                );
                Ok(list)
            })
            .await
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        context: Context,
    ) -> Result<GetPromptResponse, ErrorData> {
        let operation = Operation::of(
            &self.server,
            "prompts/get",
            Subject::Prompt(&request.name),
            &context,
        );
        operation
            .run(prompts::get(&self.server, request, &context))
            .await
    }

    async fn complete(
        &self,
        request: CompleteRequestParams,
        context: Context,
    ) -> Result<CompleteResult, ErrorData> {
        let operation = Operation::of(&self.server, "completion/complete", Subject::None, &context);
        operation
            .run(async { typed(prompts::complete(&self.server, request, &context).await?) })
            .await
    }

    async fn list_resources(
        &self,
        page: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Result<ListResourcesResult, ErrorData> {
        let operation = Operation::of(&self.server, "resources/list", Subject::None, &context);
        operation
            .run(async {
                let mut list: ListResourcesResult =
                    typed(resources::list(&to_list(page, &context).await?))?;
                self.finish_list(
                    &context,
                    (&mut list.meta, &mut list.ttl_ms, &mut list.cache_scope),
                );
                Ok(list)
            })
            .await
    }

    async fn list_resource_templates(
        &self,
        page: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Result<ListResourceTemplatesResult, ErrorData> {
        let operation = Operation::of(
            &self.server,
            "resources/templates/list",
            Subject::None,
            &context,
        );
        operation
            .run(async {
                let mut list: ListResourceTemplatesResult =
                    typed(resources::list_templates(&to_list(page, &context).await?))?;
                self.finish_list(
                    &context,
                    (&mut list.meta, &mut list.ttl_ms, &mut list.cache_scope),
                );
                Ok(list)
            })
            .await
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        context: Context,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let operation = Operation::of(
            &self.server,
            "resources/read",
            Subject::Resource(&request.uri),
            &context,
        );
        operation
            .run(resources::read(&self.server, request, &context))
            .await
    }

    async fn list_skills(
        &self,
        page: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Result<ListSkillsResult, ErrorData> {
        let operation = Operation::of(&self.server, "skills/list", Subject::None, &context);
        operation
            .run(async {
                check_cursor(page)?;
                typed(skills::list(&self.server, &context).await?)
            })
            .await
    }

    async fn get_skill(
        &self,
        request: GetSkillRequestParams,
        context: Context,
    ) -> Result<GetSkillResult, ErrorData> {
        let operation = Operation::of(
            &self.server,
            "skills/get",
            Subject::Resource(&request.uri),
            &context,
        );
        operation
            .run(async { typed(skills::get(&self.server, &context, &request.uri).await?) })
            .await
    }
}

impl Drop for Handler {
    fn drop(&mut self) {
        if let Some(task) = self.announcing.get() {
            task.abort();
        }
    }
}
