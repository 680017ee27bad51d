use std::time::Duration;

use skillbase::prelude::*;
use skillbase::{Access, CallErrorKind, Caller, Definition, SavedSession, SessionPlan, SkillSpec};
use support::skills::*;
use support::*;

#[tokio::test]
async fn skill_data_is_kept_apart_by_instance_and_conversation_and_survives_saving() {
    let agent = Agent::builder("test")
        .add_skill("counter")
        .add_skill_with("counter", json!({ "tool_name": "other" }))
        .build()
        .await
        .unwrap();
    let session = agent.session(Caller::new("a").with_language("fr"));
    assert_eq!(
        error_kind(session.call("bump", r#"{"then_fail": true}"#).await),
        CallErrorKind::Panicked
    );
    assert_eq!(
        session
            .call("botch", r#"{"nested": false}"#)
            .await
            .unwrap_err()
            .kind(),
        CallErrorKind::Panicked
    );
    assert_eq!(
        session
            .call("botch", r#"{"nested": true}"#)
            .await
            .unwrap_err()
            .kind(),
        CallErrorKind::Failed
    );
    assert_eq!(
        session.call("other", "").await.unwrap().text(),
        "Count is 1"
    );
    assert_eq!(
        agent
            .session(Caller::new("a"))
            .call("bump", "")
            .await
            .unwrap()
            .text(),
        "Count is 1"
    );

    let stored = json!({
        "version": 1,
        "caller": { "id": "a", "access": "user", "language": "fr" },
        "data": { "skill:counter_counter": { "count": 1 }, "skill:counter_other": { "count": 1 } },
    });
    assert_eq!(json!(session.save()), stored);
    assert_eq!(
        agent
            .restore(serde_json::from_value(stored).unwrap())
            .call("bump", "")
            .await
            .unwrap()
            .text(),
        "Count is 2"
    );
    assert_has(
        serde_json::from_value::<SavedSession>(json!({ "version": 2 })).unwrap_err(),
        &["version 2", "upgrade"],
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn updates_are_atomic() {
    let session = agent_with(Counter).await.session(Caller::default());
    let tasks: Vec<_> = (0..500)
        .map(|_| session.clone())
        .map(|session| tokio::spawn(async move { session.call("bump", "").await }))
        .collect();
    for task in tasks {
        task.await.unwrap().unwrap();
    }
    assert_eq!(session.save().data()["skill:counter_counter"]["count"], 500);
}

#[tokio::test]
async fn a_tool_above_the_caller_is_not_listed_suggested_or_run_until_access_rises() {
    let agent = Agent::builder("test")
        .default_access(Access::Guest)
        .add_skill(Bank)
        .build()
        .await
        .unwrap();
    let session = agent.session(Caller::new("a"));
    assert_eq!(tool_names(&session.catalog().await.unwrap()), ["unlock"]);
    assert_eq!(
        session
            .call("balance", "not even JSON")
            .await
            .unwrap_err()
            .kind(),
        CallErrorKind::Forbidden
    );
    assert_lacks(session.call("balanse", "").await.unwrap_err(), &["balance"]);
    assert_eq!(
        error_kind(session.read_resource("bank", "fees").await),
        CallErrorKind::Unknown
    );

    session.call("unlock", r#"{"pin": 4711}"#).await.unwrap();
    assert_eq!(
        tool_names(&agent.restore(session.save()).catalog().await.unwrap()),
        ["unlock", "balance"]
    );
    assert!(
        session.call("balance", "").await.is_ok()
            && session.read_resource("bank", "fees").await.is_ok()
    );
    for refused in [
        agent.call("balance", "").await,
        session.call("close_bank", "").await,
    ] {
        assert_eq!(error_kind(refused), CallErrorKind::Forbidden);
    }
}

#[tokio::test]
async fn a_spec_s_level_never_opens_a_tool_that_states_its_own() {
    let levels = async |access| {
        let agent = agent_with(SkillSpec::new(Bank).access(access)).await;
        ["unlock", "balance", "close_bank"].map(|tool| agent.tool(tool).unwrap().access())
    };
    assert_eq!(
        levels(Access::Guest).await,
        [Access::Guest, Access::Guest, Access::Admin]
    );
    assert_eq!(levels(Access::Admin).await, [Access::Admin; 3]);
}

#[tokio::test]
async fn phrases_follow_the_caller_s_language() {
    let agent = agent_with(Bank).await;
    let catalog = async |language: &str| {
        agent
            .session(Caller::new("a").with_language(language))
            .catalog()
            .await
            .unwrap()
    };
    let french = catalog("fr-CA").await;
    assert_eq!(french.hints(), ["Quel est mon solde ?"]);
    assert_has(
        french.tools("test")[1].description(),
        &["Tells the balance.", "Quel est mon solde"],
    );
    assert_eq!(catalog("pt").await.hints(), ["meu saldo"]);
    assert!(catalog("de").await.hints().is_empty());

    let english = catalog("EN_us").await;
    assert_has(english.prompt(), &["my account"]);
    let ranked = english.rank("WHATS my balance");
    assert_eq!(
        (ranked[0].0.name(), ranked[0].1, ranked.len()),
        ("balance", 1.0, 1)
    );
    assert_eq!(english.rank("my account").len(), 2);
    assert!(english.rank("?!").is_empty());
}

struct Tenant(String);

/// Names the tenant.
#[skill(name = "tenant")]
fn tenant(#[inject] tenant: &Tenant) -> &str {
    &tenant.0
}

#[tokio::test(start_paused = true)]
async fn each_session_gets_its_own_skills_prompt_and_services() {
    let events = Events::default();
    let builder = Agent::builder("test")
        .prompt("Shared.")
        .provide(events.clone())
        .provided_per_session::<Tenant>();
    let hook = |plan: SessionPlan| async move {
        let name: String = plan
            .caller()
            .claim("tenant")
            .ok_or(ToolError::new("No tenant."))?;
        let events = plan.agent().service::<Events>().unwrap().clone();
        let own = Definition::new("own", "Is one tenant's.")
            .tool(raw_echo(&name, json!({})))
            .cleanup(move |_| {
                events.add("cleanup");
                async { Ok(()) }
            });
        Ok(plan
            .add_skill(own)
            .without_skill("bank")
            .replace_prompt(format!("For {name}."))
            .provide(Tenant(name)))
    };
    let agent = builder
        .add_skill(Bank)
        .add_skill("tenant")
        .on_session(hook)
        .build()
        .await
        .unwrap();
    let of = |tenant: &str| agent.session(Caller::new("a").with_claim("tenant", tenant));

    let (north, south) = (of("north"), of("south"));
    assert_eq!(
        tool_names(&north.catalog().await.unwrap()),
        ["tenant", "north"]
    );
    assert_eq!(north.catalog().await.unwrap().prompt().text, "For north.");
    assert_eq!(south.call("tenant", "").await.unwrap().text(), "south");
    south.call("south", "").await.unwrap();
    for hidden in ["north", "balance"] {
        assert_eq!(
            error_kind(south.call(hidden, "").await),
            CallErrorKind::Unknown
        );
    }
    assert_eq!(
        south
            .clone()
            .provide(Tenant("east".into()))
            .call("tenant", "")
            .await
            .unwrap()
            .text(),
        "east"
    );
    assert_eq!(south.service::<Tenant>().await.unwrap().0, "south");
    assert!(south.service::<Events>().await.is_ok() && south.service::<u8>().await.is_err());
    assert_eq!(
        agent
            .session(Caller::default())
            .call("balance", "")
            .await
            .unwrap_err()
            .to_string(),
        "No tenant."
    );

    drop(north);
    // The paused clock stands still until the cleanup's thread is done.
    tokio::time::sleep(Duration::from_secs(1)).await;
    assert_eq!(events.take(), ["cleanup"]);
    agent.shutdown().await;
    assert_eq!(events.take(), ["cleanup"]);
    assert_eq!(
        south.call("south", "").await.unwrap_err().kind(),
        CallErrorKind::Unavailable
    );
}

#[tokio::test]
async fn a_session_may_hide_a_skill_that_the_agent_has_since_removed() {
    let builder = Agent::builder("test").add_skill(Counter).add_skill(Bank);
    let builder = builder.on_session(|plan: SessionPlan| async { Ok(plan.without_skill("bank")) });
    let agent = builder.build().await.unwrap();
    agent.remove_skill("bank").await.unwrap();
    let reply = agent.session(Caller::new("a")).call("bump", "").await;
    assert_eq!(reply.unwrap().text(), "Count is 1");
}

#[tokio::test]
async fn a_session_s_own_tool_shadows_one_that_the_agent_adds_later() {
    let builder = Agent::builder("test")
        .on_session(|plan: SessionPlan| async { Ok(plan.add_skill(Counter)) });
    let agent = builder.build().await.unwrap();
    let session = agent.session(Caller::new("a"));
    session.call("bump", "").await.unwrap();
    agent
        .add_skill(skill_of([raw_echo("bump", json!({}))]))
        .await
        .unwrap();
    assert_eq!(
        tool_names(&session.catalog().await.unwrap()),
        ["bump", "botch"]
    );
    assert_eq!(session.call("bump", "").await.unwrap().text(), "Count is 2");
}
