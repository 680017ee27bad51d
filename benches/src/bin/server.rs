//! The contestants that `run.py` loads: `bare PORT`, `rmcp PORT`, `rmcp-stdio`, or skillbase's own command line.
//! `BENCH_TOOLS` says how many tools they have.

use std::process::ExitCode;
use std::sync::Arc;

use axum::serve::ListenerExt;
use axum::{Json, Router};
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use serde_json::{Value, json};
use skillbase::prelude::*;
use skillbase_benches::contestants::{Bench, Forms, crowd};
use skillbase_benches::on_rmcp::OnRmcp;
use skillbase_benches::workload;

/// Parses a SWAIG request, and checks nothing.
async fn bare(Json(request): Json<Value>) -> Json<Value> {
    let [a, b] = ["a", "b"].map(|name| {
        request["argument"]["parsed"][0][name]
            .as_i64()
            .unwrap_or_default()
    });
    Json(json!({ "response": json!(workload::add(a, b).await).to_string() }))
}

#[tokio::main]
async fn main() -> Result<ExitCode, Box<dyn std::error::Error>> {
    let argument = |index: usize| std::env::args().nth(index).unwrap_or_default();
    let tools = std::env::var("BENCH_TOOLS").map_or(Ok(5), |count| count.parse())?;
    let router = match argument(1).as_str() {
        "bare" => Router::new().fallback(bare),
        "rmcp" => {
            let (handler, config) = (
                OnRmcp::with_tools(tools),
                StreamableHttpServerConfig::default().with_json_response(true),
            );
            Router::new().fallback_service(StreamableHttpService::new(
                move || Ok(handler.clone()),
                Arc::new(LocalSessionManager::default()),
                config,
            ))
        }
        "rmcp-stdio" => {
            rmcp::serve_server(
                OnRmcp::with_tools(tools),
                rmcp::transport::io::stdio_pipes(),
            )
            .await?
            .waiting()
            .await?;
            return Ok(ExitCode::SUCCESS);
        }
        _ => {
            return Ok(Agent::builder("bench")
                .add_skill(Bench)
                .add_skill(Forms)
                .add_skill(crowd(tools))
                .run()
                .await);
        }
    };
    let listener = tokio::net::TcpListener::bind(("127.0.0.1", argument(2).parse()?)).await?;
    axum::serve(
        listener.tap_io(|stream| _ = stream.set_nodelay(true)),
        router,
    )
    .await?;
    Ok(ExitCode::SUCCESS)
}
