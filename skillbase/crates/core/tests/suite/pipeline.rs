//! The limits that cover a whole call, middleware, `after_call`, and calls from inside a tool.

use std::future::pending;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use serde_json::Value;
use skillbase::prelude::*;
use skillbase::{
    Access, AgentBuilder, Approval, CallErrorKind, CallInfo, CallOptions, Caller, Cancellation,
    Next, SessionPlan,
};
use support::skills::{Bank, Counter};
use support::*;
use tokio::time::{sleep, timeout};

const SECOND: Duration = Duration::from_secs(1);

struct Office {
    events: Events,
    tries: AtomicU32,
}

/// Does office work.
#[skill(name = "office", undocumented_params)]
impl Office {
    /// The rules.
    #[resource]
    const RULES: &str = "Be kind.";

    /// Doubles a number.
    #[tool]
    fn double(&self, n: u32) -> u32 {
        self.events.add(format!("doubled {n}"));
        n * 2
    }

    /// Fails the first time.
    #[tool]
    fn flaky(&self) -> Result<&'static str, &'static str> {
        match self.tries.fetch_add(1, Ordering::SeqCst) {
            0 => Err("Not yet."),
            _ => Ok("done"),
        }
    }

    /// Pays.
    #[tool(approval)]
    fn pay(&self, amount: u32) {
        self.events.add(format!("paid {amount}"));
    }

    /// Outlasts its timeout.
    #[tool(destructive, timeout = "1s")]
    async fn erase() -> &'static str {
        sleep(5 * SECOND).await;
        "erased"
    }

    /// Calls another tool for its caller.
    #[tool(access = "guest")]
    async fn relay(
        tool: &str,
        arguments: Value,
        #[inject] call: &CallContext,
    ) -> Result<Reply, ToolError> {
        Ok(call.call_tool(tool, arguments).await?)
    }

    /// Calls another tool as the application.
    #[tool]
    async fn relay_as_agent(tool: &str, #[inject] call: &CallContext) -> Result<Reply, ToolError> {
        let application = call.agent().session(Caller::new("app"));
        Ok(application.call(tool, "{}").await?)
    }

    /// Calls itself.
    #[tool]
    async fn recurse(#[inject] call: &CallContext) -> Result<Reply, ToolError> {
        Ok(call.call_tool("recurse", json!({})).await?)
    }

    /// Removes its own skill from another task.
    #[tool(destructive)]
    async fn resign(#[inject] call: &CallContext) -> Result<(), ToolError> {
        let agent = call.agent().clone();
        Ok(tokio::spawn(async move { agent.remove_skill("office").await }).await??)
    }

    #[cleanup]
    fn close(&self) {
        self.events.add("cleanup");
    }
}

fn office(events: &Events) -> AgentBuilder {
    let office = Office {
        events: events.clone(),
        tries: AtomicU32::new(0),
    };
    Agent::builder("test").add_skill(office)
}

/// An agent for each hook that can hang, and the tool to call.
async fn hanging(events: &Events) -> Vec<Agent> {
    let builder = || {
        office(events)
            .max_in_flight(1)
            .approval_timeout(90 * SECOND)
    };
    let builders = [
        builder().before_call(|_| pending()),
        builder().around_call(|_, _| pending()),
        builder().on_session(|_: SessionPlan| pending()),
        builder().approver(|_| pending()),
    ];
    let mut agents = Vec::new();
    for builder in builders {
        agents.push(builder.build().await.unwrap());
    }
    agents
}

const PAYMENT: &str = r#"{"amount": 5}"#;

#[tokio::test(start_paused = true)]
async fn a_hook_that_hangs_is_timed_out_and_counts_as_in_flight() {
    let events = Events::default();
    for agent in hanging(&events).await {
        let session = agent.session(Caller::default());
        let both = async {
            tokio::join!(biased; session.call("pay", PAYMENT), session.call("pay", PAYMENT))
        };
        let (first, second) = timeout(100 * SECOND, both).await.expect("no answer");
        let first = first.unwrap_err();
        assert_eq!(
            (first.kind(), second.unwrap_err().kind()),
            (CallErrorKind::TimedOut, CallErrorKind::Busy)
        );
        assert_has(first, &["not run"]);
    }
    assert_lacks(events.take().concat(), &["paid"]);
}

#[tokio::test(start_paused = true)]
async fn a_hook_that_hangs_can_be_cancelled() {
    for agent in hanging(&Events::default()).await {
        let (session, signal) = (agent.session(Caller::default()), Cancellation::new());
        let call = session.call_with(
            "pay",
            PAYMENT,
            CallOptions::new().cancellation(signal.clone()),
        );
        let (outcome, ()) = tokio::join!(timeout(2 * SECOND, call), async {
            sleep(SECOND).await;
            signal.cancel();
        });
        assert_eq!(
            outcome.expect("no answer").unwrap_err().kind(),
            CallErrorKind::Cancelled
        );
    }
}

#[tokio::test(start_paused = true)]
async fn the_approver_s_time_is_not_the_call_s() {
    let events = Events::default();
    let slow = office(&events).approver(|_| async {
        sleep(600 * SECOND).await;
        Approval::Approve
    });
    let agent = slow.build().await.unwrap();
    agent.call("pay", PAYMENT).await.unwrap();
    let inner = json!({ "tool": "pay", "arguments": { "amount": 6 } });
    agent.call("relay", inner.to_string()).await.unwrap();
    assert_eq!(events.take(), ["paid 5", "paid 6"]);
}

#[tokio::test]
async fn middleware_runs_in_the_order_added_and_sees_resources() {
    let events = Events::default();
    let around = |name: &'static str| {
        let events = events.clone();
        move |call: CallInfo, next: Next| {
            let events = events.clone();
            async move {
                events.add(format!("{name} {:?} {}", call.kind(), call.arguments()));
                let outcome = next.run().await;
                events.add(format!("{name} ends"));
                outcome
            }
        }
    };
    let log = events.clone();
    let builder = office(&events)
        .around_call(around("outer"))
        .before_call(move |_| {
            log.add("before");
            async { Ok(()) }
        });
    let agent = builder.around_call(around("inner")).build().await.unwrap();
    agent.call("double", r#"{"n": "2"}"#).await.unwrap();
    let expected = [
        r#"outer Tool {"n":2}"#,
        "before",
        r#"inner Tool {"n":2}"#,
        "doubled 2",
        "inner ends",
        "outer ends",
    ];
    assert_eq!(events.take(), expected);

    agent
        .session(Caller::default())
        .read_resource("office", "rules")
        .await
        .unwrap();
    assert_eq!(
        events.take(),
        [
            "outer Resource {}",
            "before",
            "inner Resource {}",
            "inner ends",
            "outer ends"
        ]
    );
}

#[tokio::test]
async fn middleware_can_retry_answer_alone_or_change_the_arguments() {
    let events = Events::default();
    let builder = office(&events).around_call(|call: CallInfo, next: Next| async move {
        match (call.tool().name(), call.arguments()["n"].as_u64()) {
            ("flaky", _) => next.run().await.or(next.run().await),
            (_, Some(0)) => Ok(Reply::llm_output("cached")),
            (_, Some(1)) => next.run_with(json!({ "n": "10" })).await,
            (_, Some(3)) => Err(ToolError::new("Not three.").into()),
            _ => next.run_with(json!({ "n": "many" })).await,
        }
    });
    let agent = builder.build().await.unwrap();
    let double = async |n: u32| agent.call("double", json!({ "n": n }).to_string()).await;
    assert_eq!(agent.call("flaky", "").await.unwrap().text(), "done");
    assert_eq!(double(0).await.unwrap().text(), "cached");
    assert_eq!(double(1).await.unwrap().text(), "20");
    assert_eq!(
        double(2).await.unwrap_err().kind(),
        CallErrorKind::InvalidArguments
    );
    let refusal = double(3).await.unwrap_err();
    assert_eq!(
        (refusal.kind(), &*refusal.to_string()),
        (CallErrorKind::Refused, "Not three.")
    );
    assert_eq!(events.take(), ["doubled 10"]);
}

#[tokio::test]
async fn an_approval_is_for_the_arguments_that_middleware_passed_on() {
    let events = Events::default();
    let amounts = AtomicU32::new(0);
    let builder = office(&events).around_call(move |_, next: Next| {
        let amount = [7, 8, 7, 8][amounts.fetch_add(1, Ordering::SeqCst) as usize];
        async move { next.run_with(json!({ "amount": amount })).await }
    });
    let session = builder.build().await.unwrap().session(Caller::default());
    let error = session.call("pay", PAYMENT).await.unwrap_err();
    let pending = error.pending().unwrap();
    assert_eq!(pending.arguments()["amount"], 7);
    let changed = session.resume(pending).await.unwrap_err();
    assert_has(
        session.resume(pending).await.unwrap_err(),
        &["used already"],
    );
    session.resume(changed.pending().unwrap()).await.unwrap();
    assert_eq!(events.take(), ["paid 8"]);
}

#[tokio::test(start_paused = true)]
async fn after_call_hears_once_of_every_call_with_its_real_outcome() {
    let events = Events::default();
    let log = events.clone();
    let builder = office(&events).after_call(move |call, outcome| {
        let outcome = outcome
            .as_ref()
            .map(Reply::text)
            .map_err(|error| error.kind());
        log.add(format!("{} {outcome:?}", call.tool().name()));
    });
    let agent = builder.build().await.unwrap();
    assert_eq!(
        agent.call("erase", "").await.unwrap_err().kind(),
        CallErrorKind::TimedOut
    );
    timeout(SECOND / 2, agent.call("erase", ""))
        .await
        .unwrap_err();
    sleep(10 * SECOND).await;
    assert_eq!(events.take(), [r#"erase Ok("erased")"#; 2]);
}

#[tokio::test]
async fn call_tool_keeps_the_caller_and_passes_its_errors_on() {
    let builder = office(&Events::default())
        .add_skill(Counter)
        .add_skill(Bank);
    let agent = builder.build().await.unwrap();
    let session = agent.session(Caller::new("a").with_access(Access::Guest));
    let relay = async |tool: &str, arguments: Value| {
        session
            .call(
                "relay",
                json!({ "tool": tool, "arguments": arguments }).to_string(),
            )
            .await
    };
    assert_has(
        relay("bump", json!({})).await.unwrap_err(),
        &["`bump` is not available"],
    );
    relay("unlock", json!({ "pin": "4711" })).await.unwrap();
    relay("bump", json!({})).await.unwrap();
    assert_eq!(session.call("bump", "").await.unwrap().text(), "Count is 2");
    assert_has(
        relay("double", json!({ "n": "x" })).await.unwrap_err(),
        &["`double`", "integer"],
    );
    assert_has(
        relay("pay", json!({ "amount": 1 })).await.unwrap_err(),
        &["call it directly"],
    );
    assert_has(
        session.call("recurse", "").await.unwrap_err(),
        &["at most 8 deep"],
    );

    let private = session
        .call("relay_as_agent", r#"{"tool": "flaky"}"#)
        .await
        .unwrap_err();
    assert_eq!(private.kind(), CallErrorKind::Failed);
    assert_lacks(private, &["Not yet"]);
}

#[tokio::test(start_paused = true)]
async fn a_tool_can_remove_its_own_skill_from_another_task() {
    let events = Events::default();
    let agent = office(&events).build().await.unwrap();
    agent.call("resign", "").await.unwrap();
    assert_eq!(
        agent.call("resign", "").await.unwrap_err().kind(),
        CallErrorKind::Unknown
    );
    assert!(agent.shutdown().await);
    assert_eq!(events.take(), ["cleanup"]);
}
