//! Several mounts of one agent, and its probes.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::Router;
use skillbase::mcp::{Mcp, McpService};
use skillbase::prelude::*;
use skillbase::swaig::{Swaig, SwaigService};
use skillbase::{Caller, HealthService, SkillSpec};
use support::skills::Counter;
use support::*;

#[tokio::test]
async fn each_mount_has_its_own_credentials() {
    let agent = agent_with(Counter).await;
    let mut router = Router::new();
    for name in ["north", "south"] {
        let mcp = McpService::with_settings(
            &agent,
            Mcp::new().bearer_token(format!("{name}'s own"), Caller::new(name)),
        );
        let swaig = SwaigService::with_settings(
            &agent,
            Swaig::new().basic_auth("user", format!("{name}'s own")),
        );
        router = router
            .nest_service(&format!("/{name}/mcp"), mcp.unwrap())
            .nest_service(&format!("/{name}/voice"), swaig.unwrap());
    }
    let url = serve(router).await;
    for (mount, is_refused) in [("north", false), ("south", true)] {
        let requests = [
            http()
                .post(format!("{url}/{mount}/mcp"))
                .bearer_auth("north's own"),
            http()
                .get(format!("{url}/{mount}/voice"))
                .basic_auth("user", Some("north's own")),
        ];
        for request in requests {
            assert_eq!(
                request.send().await.unwrap().status() == 401,
                is_refused,
                "{mount}"
            );
        }
    }
}

struct Link(Arc<AtomicBool>);

/// Depends on something outside.
#[skill(name = "link")]
impl Link {
    #[register]
    fn register(&self, registrar: &mut Registrar) {
        let is_up = self.0.clone();
        registrar.health_check(move || {
            let is_up = is_up.load(Ordering::SeqCst);
            async move {
                is_up
                    .then_some(())
                    .ok_or(ToolError::new("The link is down."))
            }
        });
    }
}

#[tokio::test]
async fn an_agent_is_ready_while_its_skills_are_healthy_and_until_shutdown() {
    let is_up = Arc::new(AtomicBool::new(true));
    let agent = agent_with(Link(is_up.clone())).await;
    let url = serve(Router::new().fallback_service(HealthService::new(&agent))).await;
    let status = async |path: &str| {
        http()
            .get(format!("{url}/{path}"))
            .send()
            .await
            .unwrap()
            .status()
            .as_u16()
    };
    for (up, ready) in [(true, 200), (false, 503), (true, 200)] {
        is_up.store(up, Ordering::SeqCst);
        assert_eq!(
            (status("health").await, status("ready").await),
            (200, ready)
        );
    }
    agent.shutdown().await;
    assert_eq!((status("health").await, status("ready").await), (200, 503));
}

#[tokio::test]
async fn any_host_s_fields_reach_a_skill_s_tools() {
    let config = json!({ "mcp_fields": { "example.com/team": "north" } });
    let agent = agent_with(SkillSpec::new("counter").config(config)).await;
    assert_eq!(
        json!(agent.tool("bump").unwrap().meta("mcp")),
        json!({ "example.com/team": "north" })
    );
}
