//! Which service of `serve` answers each path.

use std::convert::Infallible;

use futures_util::future::BoxFuture;
use http::{Request, Response, StatusCode};
use hyper::body::Incoming;
use tower_service::Service;

use crate::hosting::http::Refusal;
use crate::{HealthService, ResponseBody};

/// There are so few that a router would only add to the cost of each request.
pub(super) struct Routes {
    pub(super) probes: HealthService,
    #[cfg(feature = "mcp")]
    pub(super) mcp: Option<crate::mcp::McpService>,
    #[cfg(feature = "swaig")]
    pub(super) swaig: Option<crate::swaig::SwaigService>,
}

impl hyper::service::Service<Request<Incoming>> for Routes {
    type Response = Response<ResponseBody>;
    type Error = Infallible;
    type Future = BoxFuture<'static, Result<Self::Response, Infallible>>;

    fn call(&self, request: Request<Incoming>) -> Self::Future {
        if ["/health", "/ready"].contains(&request.uri().path()) {
            return self.probes.clone().call(request);
        }
        #[cfg(feature = "mcp")]
        if let Some(mcp) = self
            .mcp
            .as_ref()
            .filter(|_| is_for_mcp(request.uri().path()))
        {
            return mcp.clone().call(request);
        }
        #[cfg(feature = "swaig")]
        if let Some(swaig) = &self.swaig {
            return swaig.clone().call(request);
        }
        let unknown = Refusal::new(StatusCode::NOT_FOUND, "Path not found");
        Box::pin(async { Ok(unknown.into_response()) })
    }
}

#[cfg(feature = "mcp")]
fn is_for_mcp(path: &str) -> bool {
    let after_metadata = path.strip_prefix(crate::mcp::McpService::METADATA_PATH);
    matches!(path, "/mcp" | "/mcp/")
        || after_metadata.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}
