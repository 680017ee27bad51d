//! The workload with rmcp's macros and a router that is built once, which is rmcp's fastest form.

use std::sync::Arc;

use rmcp::handler::server::router::tool::ToolRouter;
use rmcp::handler::server::tool::ToolCallContext;
use rmcp::handler::server::wrapper::Parameters;
use rmcp::model::{CallToolRequestParams, CallToolResponse, RequestId};
use rmcp::service::{RequestContext, RunningService, serve_directly};
use rmcp::{Json, RoleServer, ServerHandler, tool, tool_handler, tool_router};

use crate::measure::now;
use crate::workload::{self, *};

#[derive(Clone)]
pub struct OnRmcp {
    router: Arc<ToolRouter<Self>>,
}

impl OnRmcp {
    /// With copies of `add`, so that it has `count` tools.
    pub fn with_tools(count: usize) -> Self {
        let mut router = Self::tool_router();
        for n in 5..count {
            let mut filler = Self::add_tool_attr();
            filler.name = format!("tool_{n}").into();
            router = router.with_route((filler, Self::add));
        }
        Self {
            router: Arc::new(router),
        }
    }
}

#[tool_router]
impl OnRmcp {
    #[tool(description = "Adds.")]
    async fn add(&self, Parameters(given): Parameters<AddArguments>) -> Json<Sum> {
        Json(workload::add(given.a, given.b).await)
    }

    #[tool(description = "Adds.")]
    async fn add_in_context(&self, Parameters(given): Parameters<AddArguments>) -> Json<Sum> {
        Json(workload::add(given.a, given.b).await)
    }

    #[tool(description = "Adds.")]
    fn add_plain(&self, Parameters(given): Parameters<AddArguments>) -> Json<Sum> {
        Json(now(workload::add(given.a, given.b)))
    }

    #[tool(description = "Forecasts.")]
    async fn weather(&self, Parameters(given): Parameters<WeatherArguments>) -> Json<Forecast> {
        Json(workload::weather(&given.location, given.units, given.days).await)
    }

    #[tool(description = "Orders.")]
    async fn order(&self, Parameters(given): Parameters<OrderArguments>) -> Json<Receipt> {
        Json(workload::order(given.id, &given.customer, &given.items).await)
    }
}

#[tool_handler(router = self.router)]
impl ServerHandler for OnRmcp {}

/// Calls the router with no transport. A request's context needs a peer, which an idle service lends.
pub struct StoredRouter {
    idle: RunningService<RoleServer, OnRmcp>,
    _other_end: tokio::io::DuplexStream,
}

impl StoredRouter {
    pub fn start() -> Self {
        let (ours, theirs) = tokio::io::duplex(64);
        Self {
            idle: serve_directly(OnRmcp::with_tools(5), ours, None),
            _other_end: theirs,
        }
    }

    pub async fn call(&self, tool: &'static str, text: &str) -> String {
        let mut request = CallToolRequestParams::new(tool);
        request.arguments = serde_json::from_str(text).ok();
        let (server, context) = (
            self.idle.service(),
            RequestContext::new(RequestId::Number(1), self.idle.peer().clone()),
        );
        match server
            .router
            .call(ToolCallContext::new(server, request, context))
            .await
        {
            Ok(CallToolResponse::Complete(result)) => {
                serde_json::to_string(&result.structured_content).unwrap_or_default()
            }
            other => panic!("{other:?}"),
        }
    }
}
