//! `/health` and `/ready`.

use std::convert::Infallible;
use std::task::{Context, Poll};

use http::{Request, Response, StatusCode};
use serde_json::json;

use super::response::{Refusal, ResponseBody, ResponseFuture, json_response, respond};
use crate::Agent;

/// An agent's probes, as a tower service that needs no credentials. `serve` has them already.
///
/// Needs the feature `http`, which `swaig` and `mcp` include.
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

    /// The answer to a request for `path`.
    pub fn answer(&self, path: &str) -> ResponseFuture {
        let name = path.trim_end_matches('/').rsplit('/').next();
        respond(probe(self.0.clone(), name.unwrap_or_default().to_owned()))
    }
}

impl<B> tower_service::Service<Request<B>> for HealthService {
    type Response = Response<ResponseBody>;
    type Error = Infallible;
    type Future = ResponseFuture;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<B>) -> ResponseFuture {
        self.answer(request.uri().path())
    }
}

async fn probe(agent: Agent, name: String) -> Result<Response<ResponseBody>, Refusal> {
    let body = match name.as_str() {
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
