use std::sync::Arc;
use std::time::Duration;

use skillbase::prelude::*;
use skillbase::testing::Trial;
use skillbase::{AgentBuilder, CallErrorKind, Caller, Content, Resource, Section};
use support::*;

#[derive(Config)]
struct Plan {
    /// What it is called in events.
    id: String,
    /// The step that goes wrong.
    #[config(default)]
    fails: String,
}

struct Staged {
    plan: Plan,
    events: Events,
}

/// Notes each step of its life.
///
/// Be patient.
#[skill(name = "staged", multiple, hints = ["stage"])]
impl Staged {
    /// A picture.
    #[resource(name = "assets/dot.png", mime = "image/png")]
    const DOT: &[u8] = &[137, 80];

    #[setup]
    async fn new(plan: Plan, #[inject] events: &Events) -> Result<Self, ToolError> {
        assert_ne!(plan.fails, "setup panic");
        if plan.fails == "setup" {
            Err(std::io::Error::other("no connection"))?;
        }
        events.add(format!("setup {}", plan.id));
        Ok(Self {
            plan,
            events: events.clone(),
        })
    }

    #[register]
    fn register(self: &Arc<Self>, registrar: &mut Registrar) {
        assert_ne!(self.plan.fails, "register");
        let (id, this) = (&self.plan.id, self.clone());
        let made = skillbase::Tool::raw(
            "made",
            "Is made from configuration.",
            json!({}),
            move |_| std::future::ready(this.plan.id.clone()),
        );
        let section = Section::new("Rules")
            .body("Mind these.")
            .bullets(["One", "Two"])
            .numbered()
            .subsection(Section::new("More").body(id));
        registrar
            .tool(made)
            .section(section)
            .hints([id])
            .global_data(id, true);
        registrar.resource(Resource::computed(
            "caller",
            "Who asks.",
            |call| async move { Ok::<_, ToolError>(call.caller().id().to_owned()) },
        ));
    }

    #[cleanup]
    async fn close(&self) {
        self.events.add(format!("cleanup {}", self.plan.id));
        assert_ne!(self.plan.fails, "cleanup");
    }

    /// Takes a while.
    #[tool(undocumented_params)]
    async fn work(&self, #[param(default = 1)] seconds: u64) {
        tokio::time::sleep(Duration::from_secs(seconds)).await;
        self.events.add(format!("worked {}", self.plan.id));
    }

    /// Removes its own skill.
    #[tool]
    async fn leave(#[inject] call: &CallContext) -> Result<(), skillbase::SkillError> {
        call.agent().remove_skill(call.instance()).await
    }

    /// Its id.
    #[resource]
    async fn own_id(&self) -> Result<&str, ToolError> {
        Ok(&self.plan.id)
    }
}

fn staged(id: &str, fails: &str) -> skillbase::SkillSpec {
    skillbase::SkillSpec::new("staged").config(json!({ "id": id, "tool_name": id, "fails": fails }))
}

fn builder(events: &Events) -> AgentBuilder {
    Agent::builder("test").provide(events.clone())
}

#[tokio::test]
async fn a_failed_build_cleans_up_what_was_set_up() {
    let events = Events::default();
    for (fails, says) in [
        ("setup", "no connection"),
        ("setup panic", "its setup panicked"),
    ] {
        let error = builder(&events)
            .add_skill(staged("a", ""))
            .add_skill(staged("b", ""))
            .add_skill(staged("c", fails))
            .build()
            .await
            .unwrap_err();
        assert_has(error, &["skill `staged`", says]);
        assert_eq!(
            events.take(),
            ["setup a", "setup b", "cleanup b", "cleanup a"]
        );
    }
    assert!(
        builder(&events)
            .add_skill(staged("a", ""))
            .add_skill("unheard_of")
            .build()
            .await
            .is_err()
    );
    assert!(events.take().is_empty());
}

#[tokio::test]
async fn a_failed_addition_leaves_the_agent_as_it_was() {
    let events = Events::default();
    let agent = builder(&events)
        .add_skill(staged("a", ""))
        .build()
        .await
        .unwrap();
    let before = format!(
        "{:?} {}",
        agent.catalog().tools("test"),
        agent.catalog().prompt()
    );
    for spec in [
        staged("b", "setup panic"),
        staged("b", "register"),
        staged("b", "").rename("work", "a"),
    ] {
        assert!(agent.add_skill(spec).await.is_err());
    }
    assert_eq!(
        events.take(),
        ["setup a", "setup b", "cleanup b", "setup b", "cleanup b"]
    );
    assert_eq!(
        format!(
            "{:?} {}",
            agent.catalog().tools("test"),
            agent.catalog().prompt()
        ),
        before
    );
}

#[tokio::test(start_paused = true)]
async fn removal_takes_away_everything_and_waits_for_running_calls() {
    let events = Events::default();
    let agent = builder(&events)
        .add_skill(staged("a", ""))
        .build()
        .await
        .unwrap();
    let mut changes = agent.changes();
    let (worked, removed, late) = tokio::join!(biased; agent.call("a", ""), agent.remove_skill("staged"), agent.call("a", ""));
    assert!(worked.is_ok() && removed.is_ok() && changes.changed().await);
    assert_eq!(late.unwrap_err().kind(), CallErrorKind::Unknown);
    assert_eq!(events.take(), ["setup a", "worked a", "cleanup a"]);
    let catalog = agent.catalog();
    assert!(
        catalog.prompt().sections.is_empty()
            && catalog.hints().is_empty()
            && catalog.global_data().is_empty()
    );

    agent.add_skill(staged("a", "")).await.unwrap();
    agent.call("a_leave", "").await.unwrap();
    agent.shutdown().await;
    assert_eq!(events.take(), ["setup a", "cleanup a"]);
}

#[tokio::test(start_paused = true)]
async fn shutdown_cleans_up_in_reverse_once_past_a_panic_and_a_deadline() {
    let events = Events::default();
    let agent = builder(&events)
        .add_skill(staged("a", ""))
        .add_skill(staged("b", "cleanup"))
        .add_skill(staged("c", ""))
        .build()
        .await
        .unwrap();
    events.take();
    let (_, _, is_drained) = tokio::join!(biased; agent.call("a", ""), agent.call("b", r#"{"seconds": 30}"#), agent.shutdown());
    assert!(!is_drained);
    agent.shutdown().await;
    assert_eq!(
        events.take(),
        [
            "worked a",
            "cleanup c",
            "cleanup b",
            "cleanup a",
            "worked b"
        ]
    );
    assert_eq!(
        agent.call("a", "").await.unwrap_err().kind(),
        CallErrorKind::Unavailable
    );
    assert_has(
        agent.add_skill(staged("d", "")).await.unwrap_err(),
        &["shut down"],
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn skills_come_and_go_while_calls_run() {
    let events = Events::default();
    let agent = builder(&events)
        .add_skill(staged("stays", ""))
        .build()
        .await
        .unwrap();
    let (answered, mut answers) = tokio::sync::watch::channel(());
    let callers = [(); 2].map(|()| {
        let (agent, answered) = (agent.clone(), answered.clone());
        tokio::spawn(async move {
            while !answered.is_closed() {
                assert_eq!(agent.call("stays_made", "").await.unwrap().text(), "stays");
                match agent.call("goes", r#"{"seconds": 0}"#).await {
                    Ok(_) => _ = answered.send(()),
                    Err(error) => assert_eq!(error.kind(), CallErrorKind::Unknown),
                }
                tokio::task::yield_now().await;
            }
        })
    });
    for _ in 0..100 {
        agent.add_skill(staged("goes", "")).await.unwrap();
        answers.mark_unchanged();
        answers.changed().await.unwrap();
        agent.remove_skill("staged_goes").await.unwrap();
    }
    drop(answers);
    for caller in callers {
        caller.await.unwrap();
    }
    let mut events = events.take().split_off(1);
    assert!(
        events
            .iter()
            .filter(|event| *event == "worked goes")
            .count()
            >= 100
    );
    events.retain(|event| event.ends_with("goes"));
    let lives: Vec<_> = events
        .split_inclusive(|event| event == "cleanup goes")
        .collect();
    assert_eq!(lives.len(), 100);
    for life in lives {
        assert_eq!(life[0], "setup goes", "a call ran after cleanup");
    }
}

#[tokio::test(start_paused = true)]
async fn a_setup_that_is_dropped_halfway_cleans_up_what_it_had_made() {
    let events = Events::default();
    let endless = || {
        skillbase::Definition::<()>::new("endless", "Never starts.")
            .setup(|_| std::future::pending())
    };
    let moment = Duration::from_secs(1);

    let build = builder(&events)
        .add_skill(staged("a", ""))
        .add_skill(endless())
        .build();
    tokio::time::timeout(moment, build).await.unwrap_err();
    tokio::time::sleep(moment).await;
    assert_eq!(events.take(), ["setup a", "cleanup a"]);

    let planned = builder(&events).on_session(move |plan: skillbase::SessionPlan| async move {
        Ok(plan.add_skill(staged("b", "")).add_skill(endless()))
    });
    let agent = planned.build().await.unwrap();
    let session = agent.session(Caller::default());
    tokio::time::timeout(moment, session.catalog())
        .await
        .unwrap_err();
    drop(session);
    agent.shutdown().await;
    assert_eq!(events.take(), ["setup b", "cleanup b"]);
}

#[tokio::test]
async fn sections_stand_beside_a_text_prompt_unless_skipped() {
    let quiet = skillbase::SkillSpec::new("staged")
        .config(json!({ "id": "b", "tool_name": "b", "skip_prompt": true }));
    let catalog = builder(&Events::default())
        .prompt("You help.")
        .add_skill(staged("a", ""))
        .add_skill(quiet)
        .build()
        .await
        .unwrap()
        .catalog();
    assert_eq!(
        catalog.prompt().to_string(),
        "You help.\n\n## staged_a\n\nBe patient.\n\n## Rules\n\nMind these.\n\n1. One\n2. Two\n\n### More\n\na"
    );
    assert_eq!(catalog.hints(), ["stage", "a", "b"]);
    assert_eq!(
        json!(catalog.global_data()),
        json!({ "a": true, "b": true })
    );
}

#[tokio::test]
async fn resources_are_fixed_or_computed_text_or_bytes() {
    let session = Trial::new(staged("a", ""))
        .provide(Events::default())
        .caller(Caller::new("reader"))
        .start()
        .await
        .unwrap();
    assert_eq!(
        session
            .read_resource("staged", "assets/dot.png")
            .await
            .unwrap(),
        Content::Bytes(vec![137, 80])
    );
    assert_eq!(
        session
            .read_resource("staged_a", "own-id")
            .await
            .unwrap()
            .as_text(),
        Some("a")
    );
    assert_eq!(
        session
            .read_resource("staged", "caller")
            .await
            .unwrap()
            .as_text(),
        Some("reader")
    );
    assert_has(
        session.read_resource("staged", "zzz").await.unwrap_err(),
        &["`assets/dot.png`, `own_id`, `caller`"],
    );
}

trait Clock: Send + Sync {
    fn hour(&self) -> u8;
}

impl Clock for u8 {
    fn hour(&self) -> u8 {
        *self
    }
}

/// Tells the hour at a place.
#[skill(name = "hour")]
fn hour(#[inject] clock: &dyn Clock, #[inject] place: &String) -> String {
    format!("{} in {place}", clock.hour())
}

#[tokio::test]
async fn a_function_is_a_skill_and_a_service_may_be_shared_boxed_or_slow_to_make() {
    let builder = || {
        Agent::builder("test")
            .add_skill("hour")
            .provide(Box::new(7_u8) as Box<dyn Clock>)
    };
    let agent = builder()
        .provide_with(async { Ok::<_, ToolError>(Arc::new("Oslo".to_owned())) })
        .build()
        .await
        .unwrap();
    assert_eq!(agent.call("hour", "").await.unwrap().text(), "7 in Oslo");
    assert_has(
        builder()
            .provide_with(async { Err::<String, _>("no route") })
            .build()
            .await
            .unwrap_err(),
        &["String", "no route"],
    );
}
