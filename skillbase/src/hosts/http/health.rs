//! `/health` and `/ready`.

use http::{Request, Response, StatusCode};
use serde_json::json;

use super::{Refusal, ResponseBody, json_response, tower_service};
use crate::Agent;

/// An agent's probes, as a tower service that needs no credentials. `serve` has them already.
///
/// Needs the feature `swaig` or `mcp`.
///
/// | Path ends in | Answer |
/// |---|---|
/// | `/health` | 200 while the process answers at all |
/// | `/ready` | 200, or 503 while [`Agent::check_ready`] fails |
///
/// ```
/// # fn mount(agent: &skillbase::Agent) -> axum::Router {
/// let probes = skillbase::HealthService::new(agent);
/// axum::Router::new().route_service("/health", probes.clone()).route_service("/ready", probes)
/// # }
/// ```
#[derive(Clone, Debug)]
pub struct HealthService(Agent);

impl HealthService {
    /// The probes of `agent`.
    pub fn new(agent: &Agent) -> Self {
        Self(agent.clone())
    }

    async fn respond<B>(&self, request: Request<B>) -> Result<Response<ResponseBody>, Refusal> {
        let (head, _) = request.into_parts();
        let name = head.uri.path().trim_end_matches('/').rsplit('/').next();
        probe(&self.0, name.unwrap_or_default()).await
    }
}

tower_service!(HealthService);

pub(crate) async fn probe(agent: &Agent, name: &str) -> Result<Response<ResponseBody>, Refusal> {
    let body = match name {
        "health" => json!({ "status": "healthy", "agent": agent.name() }),
        "ready" => {
            agent.check_ready().await.map_err(|error| {
                tracing::warn!("the agent is not ready: {}", error.in_full());
                Refusal::new(StatusCode::SERVICE_UNAVAILABLE, error)
            })?;
            json!({ "status": "ready" })
        }
        _ => return Err(Refusal::new(StatusCode::NOT_FOUND, "Path not found")),
    };
    Ok(json_response(StatusCode::OK, &body))
}
