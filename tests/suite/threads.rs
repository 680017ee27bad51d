//! What may cross threads is part of the API, and the compiler checks it here.

use skillbase::mcp::{Mcp, McpService};
use skillbase::providers::{Provider, ReplyError, Turn};
use skillbase::swaig::{Event, Swaig, SwaigService};
use skillbase::*;
use support::*;

macro_rules! require {
    ($bounds:path, $more:path: $($type:ty),*) => {
        const _: () = {
            const fn check<T: $bounds + $more + Send + Sync + 'static>() {}
            $(check::<$type>();)*
        };
    };
}

require!(Clone, std::fmt::Debug: Agent, Session, Caller, CallContext, CallInfo, CallOptions, Catalog, Instance, Reply, ToolError);
require!(Clone, std::fmt::Debug: Tool, ToolInfo, SkillInfo, Secret, Provider, Event, McpService, SwaigService);
require!(Clone, std::fmt::Debug: Next, MemoryStore, RedisStore, SessionKey, SessionRecord, HealthService);
require!(Default, std::fmt::Debug: Mcp, Swaig, ArgumentPolicy, Cancellation);
require!(Clone, std::error::Error: CallError, SkillError, DialectError, ReplyError, schema::SchemaError);
require!(serde::Serialize, serde::de::DeserializeOwned: SavedSession, PendingCall, Turn, Caller, Access);

#[tokio::test]
async fn an_agent_s_whole_life_runs_in_a_spawned_task() {
    let life = async {
        let agent = Agent::builder("test").build().await?;
        agent
            .add_skill(skill_of([raw_echo("echo", serde_json::json!({}))]))
            .await?;
        let session = agent.session(Caller::default());
        let (catalog, reply) = (session.catalog().await?, session.call("echo", "{}").await?);
        session.service::<Environment>().await?;
        agent.remove_skill("tools").await?;
        let is_drained = agent.shutdown().await;
        Ok::<_, Box<dyn std::error::Error + Send + Sync>>((
            tool_names(&catalog),
            reply.text().to_owned(),
            is_drained,
        ))
    };
    assert_eq!(
        tokio::spawn(life).await.unwrap().unwrap(),
        (vec!["echo".into()], "{}".into(), true)
    );
}
