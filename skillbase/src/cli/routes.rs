//! Which service of `serve` answers each path.

use std::convert::Infallible;

use futures_util::future::BoxFuture;
use http::{Request, Response};
use hyper::body::Incoming;
use tower_service::Service;

use crate::{HealthService, ResponseBody};

/// There are so few that a router would only add to the cost of each request.
pub(super) struct Routes {
    pub(super) probes: HealthService,
    #[cfg(feature = "mcp")]
    pub(super) mcp: crate::mcp::McpService,
    #[cfg(feature = "swaig")]
    pub(super) swaig: crate::swaig::SwaigService,
}

impl hyper::service::Service<Request<Incoming>> for Routes {
    type Response = Response<ResponseBody>;
    type Error = Infallible;
    type Future = BoxFuture<'static, Result<Self::Response, Infallible>>;

    fn call(&self, request: Request<Incoming>) -> Self::Future {
        match request.uri().path() {
            "/health" | "/ready" => self.probes.clone().call(request),
            #[cfg(feature = "mcp")]
            path if is_for_mcp(path) => self.mcp.clone().call(request),
            #[cfg(feature = "swaig")]
            _ => self.swaig.clone().call(request),
            #[cfg(not(feature = "swaig"))]
            _ => {
                let unknown = crate::hosting::http::Refusal::new(
                    http::StatusCode::NOT_FOUND,
                    "Path not found",
                );
                Box::pin(async { Ok(unknown.into_response()) })
            }
        }
    }
}

#[cfg(feature = "mcp")]
fn is_for_mcp(path: &str) -> bool {
    let after_metadata = path.strip_prefix(crate::mcp::McpService::METADATA_PATH);
    matches!(path, "/mcp" | "/mcp/")
        || after_metadata.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}
