//! Another MCP server as a skill.

mod client;
mod connection;
mod lists;
mod members;
mod names;
mod process;
mod results;
mod sessions;
mod settings;
mod share;
#[cfg(feature = "opentelemetry")]
mod telemetry;
mod upstream;

use std::sync::Arc;

use skillbase::prelude::*;
use skillbase::{Environment, Section};

use self::members::Offer;
use self::settings::Settings;
use self::upstream::Upstream;

struct Gateway {
    upstream: Arc<Upstream>,
    offer: Offer,
}

/// Offers the tools, resources and prompts of an MCP server as a skill, so that any host can use them.
#[skill(name = "mcp_gateway", multiple)]
impl Gateway {
    #[setup]
    async fn new(
        settings: Settings,
        #[inject] environment: &Environment,
    ) -> Result<Self, ToolError> {
        let timeout = settings.timeout();
        let opening = async {
            let upstream = Upstream::open(settings, environment.clone()).await?;
            Ok(Self {
                offer: Offer::of(&upstream).await?,
                upstream,
            })
        };
        let late = |_| {
            ToolError::new(
                "the server did not answer in time; check it, or raise `request_timeout`",
            )
        };
        tokio::time::timeout(timeout, opening).await.map_err(late)?
    }

    #[register]
    fn register(&self, registrar: &mut Registrar) {
        self.offer.register(&self.upstream, registrar);
        let upstream = self.upstream.clone();
        registrar
            .default_instance_key("mcp_gateway")
            .health_check(move || {
                let upstream = upstream.clone();
                async move { upstream.sessions.server.check().await }
            });
        if let Some(prefix) = &self.upstream.settings.tool_prefix {
            registrar.prefix(prefix);
        }
        if let Some(instructions) = &self.offer.instructions {
            registrar.section(Section::new("From the server of these tools").body(instructions));
        }
    }

    #[cleanup]
    async fn close(&self) {
        self.upstream.sessions.close().await;
    }
}
