use std::sync::atomic::{AtomicU32, Ordering};

use skillbase::prelude::*;
use skillbase::{Approval, CallErrorKind, CallInfo, Caller, Next, PendingCall};
use support::skills::*;
use support::*;

#[tokio::test]
async fn a_pending_call_is_stored_and_runs_once_for_its_own_caller() {
    let events = Events::default();
    let agent = agent_with(Shredder(events.clone())).await;
    let session = agent.session(Caller::new("a"));
    assert_eq!(
        session.call("shred", "{}").await.unwrap_err().kind(),
        CallErrorKind::InvalidArguments
    );
    let error = session.call("shred", r#"{"page": "7"}"#).await.unwrap_err();
    assert_eq!(error.kind(), CallErrorKind::NeedsAnswer);
    let stored = json!(error.pending().unwrap());
    assert_eq!(
        [&stored["version"], &stored["arguments"]],
        [&json!(3), &json!("{\"page\":7}")]
    );
    assert!(events.take().is_empty());

    let pending: PendingCall = serde_json::from_value(stored).unwrap();
    assert_has(
        agent
            .session(Caller::new("b"))
            .resume(&pending)
            .await
            .unwrap_err(),
        &["another caller"],
    );
    let demoted = agent.session(Caller::new("a").with_access(skillbase::Access::Guest));
    assert_eq!(
        demoted.resume(&pending).await.unwrap_err().kind(),
        CallErrorKind::Forbidden
    );
    assert_eq!(
        session.resume(&pending).await.unwrap().text(),
        "Page 7 is gone."
    );
    assert_has(
        agent
            .restore(session.save())
            .resume(&pending)
            .await
            .unwrap_err(),
        &["used already"],
    );
    assert_eq!(events.take(), ["shredded 7"]);
}

#[tokio::test]
async fn hooks_and_the_approver_see_repaired_arguments_and_can_refuse() {
    let events = Events::default();
    let observed = events.clone();
    let agent = Agent::builder("test")
        .add_skill(Shredder(events.clone()))
        .before_call(|call: CallInfo| async move {
            if call.arguments()["page"] == 1 {
                Err(ToolError::new("Not the cover."))
            } else {
                Ok(())
            }
        })
        .approver(|call: CallInfo| async move {
            match call.arguments()["page"].as_u64() {
                Some(2) => Approval::Approve,
                Some(3) => Approval::Deny("it is signed".into()),
                Some(4) => Approval::Defer,
                _ => panic!("undecided"),
            }
        })
        .after_call(move |call, outcome| {
            observed.add(format!(
                "{} {:?}",
                call.arguments(),
                outcome.as_ref().map(drop).map_err(|error| error.kind())
            ))
        })
        .build()
        .await
        .unwrap();
    let mut said = Vec::new();
    for page in 1..=5 {
        said.extend(
            agent
                .call("shred", format!(r#"{{"page": "{page}"}}"#))
                .await
                .err()
                .map(|error| error.to_string()),
        );
    }
    assert_eq!(
        said[..2],
        ["Not the cover.", "`shred` was not approved: it is signed."]
    );
    let expected = [
        r#"{"page":1} Err(Refused)"#,
        "shredded 2",
        r#"{"page":2} Ok(())"#,
        r#"{"page":3} Err(Refused)"#,
        r#"{"page":5} Err(Panicked)"#,
    ];
    assert_eq!(events.take(), expected);
}

#[tokio::test]
async fn an_approval_does_not_pass_to_the_same_id_at_another_tenant() {
    let agent = agent_with(Shredder(Events::default())).await;
    let at = |tenant: &str| agent.session(Caller::new("a").with_claim("tenant", tenant));
    let waiting = at("north")
        .call("shred", r#"{"page": 7}"#)
        .await
        .unwrap_err();
    let pending = serde_json::from_value(json!(waiting.pending())).unwrap();
    assert_has(
        at("south").resume(&pending).await.unwrap_err(),
        &["another caller"],
    );
    assert!(at("north").resume(&pending).await.is_ok());
}

#[tokio::test]
async fn arguments_that_middleware_changes_on_resuming_need_a_new_approval() {
    let events = Events::default();
    let next_page = AtomicU32::new(1);
    let builder = Agent::builder("test").add_skill(Shredder(events.clone()));
    let builder = builder.around_call(move |_, next: Next| {
        let page = next_page.fetch_add(1, Ordering::SeqCst);
        async move { next.run_with(json!({ "page": page })).await }
    });
    let session = builder.build().await.unwrap().session(Caller::new("a"));
    let first = session.call("shred", r#"{"page": 7}"#).await.unwrap_err();
    let second = session.resume(first.pending().unwrap()).await.unwrap_err();
    assert_eq!(second.pending().unwrap().arguments(), json!({ "page": 2 }));
    assert_has(second, &["middleware changed its arguments"]);
    assert!(events.take().is_empty());
}
