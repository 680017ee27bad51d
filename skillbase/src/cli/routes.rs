//! Which service of `serve` answers each path.

use http::{Request, StatusCode};
use hyper::body::Body;
use tower_service::Service;

use crate::HealthService;
use crate::hosting::http::{BoxError, Refusal, ResponseFuture};

/// There are so few that a router would only add to the cost of each request.
pub(super) struct Routes {
    pub(super) probes: HealthService,
    #[cfg(feature = "mcp")]
    pub(super) mcp: Option<crate::mcp::McpService>,
    #[cfg(feature = "swaig")]
    pub(super) swaig: Option<crate::swaig::SwaigService>,
}

impl Routes {
    pub(super) fn call<B>(&self, request: Request<B>) -> ResponseFuture
    where
        B: Body<Data: Send, Error: Into<BoxError>> + Send + 'static,
    {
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
