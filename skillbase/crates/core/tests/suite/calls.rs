use std::borrow::Cow;
use std::time::Duration;

use skillbase::prelude::*;
use skillbase::{
    Abilities, Action, CallErrorKind, CallOptions, Caller, Cancellation, HostRequest, Progress,
};
use support::*;
use tokio::time::sleep;

struct Works(Events);

struct NoteDrop<'a>(&'a Events);

impl Drop for NoteDrop<'_> {
    fn drop(&mut self) {
        self.0.add("dropped");
    }
}

/// Answers in every way.
#[skill(name = "works", undocumented_params)]
impl Works {
    /// Returns nothing.
    #[tool]
    fn nothing() {}

    /// Returns borrowed text.
    #[tool]
    async fn same(text: &str) -> Cow<'_, str> {
        tokio::task::yield_now().await;
        text.into()
    }

    /// Returns text or nothing.
    #[tool]
    fn maybe(text: Option<String>) -> Option<String> {
        text
    }

    /// Returns data, through an alias of `Result`.
    #[tool]
    fn parse(text: &str) -> anyhow::Result<Vec<u8>> {
        Ok(vec![text.parse().public()?])
    }

    /// Fails with a foreign error.
    #[tool]
    fn leak(key: &str) -> Result<(), ToolError> {
        let key = Secret::new(key);
        Err(std::io::Error::other(format!(
            "table users, key {}",
            key.expose()
        )))?
    }

    /// Fails with a message that quotes a secret.
    #[tool]
    fn quote(key: &str, message: &str) -> Result<(), String> {
        drop(Secret::new(key));
        Err(message.to_owned())
    }

    /// Panics after waiting.
    #[tool]
    async fn explode() {
        tokio::task::yield_now().await;
        panic!("private detail");
    }

    /// Never ends.
    #[tool]
    async fn stall(&self) {
        let _note = NoteDrop(&self.0);
        std::future::pending::<()>().await;
    }

    /// Outlasts its timeout, and must not be stopped halfway.
    #[tool(destructive, timeout = "1s")]
    async fn erase(&self, what: &str) {
        sleep(Duration::from_secs(5)).await;
        self.0.add(format!("erased {what}"));
    }

    /// Blocks until it is told to stop.
    #[tool(blocking, timeout = "500ms")]
    fn spin(&self, #[inject] call: &CallContext) {
        tokio::runtime::Handle::current().block_on(call.cancellation().cancelled());
        self.0.add("stopped");
    }

    /// Reports progress and reads the request.
    #[tool]
    fn report(#[inject] call: &CallContext) -> String {
        call.report(Progress::new(1).of(2).message("half"));
        format!("{} {}", call.agent().name(), call.request().unwrap().json())
    }
}

async fn works() -> (Agent, Events) {
    let events = Events::default();
    (agent_with(Works(events.clone())).await, events)
}

#[tokio::test]
async fn every_form_of_return_becomes_a_reply() {
    let (agent, _) = works().await;
    let cases = [
        ("nothing", "{}", ""),
        ("same", r#"{"text": "a\nb"}"#, "a\nb"),
        ("maybe", r#"{"text": "a"}"#, "a"),
        ("maybe", "{}", "null"),
        ("parse", r#"{"text": "7"}"#, "[7]"),
    ];
    for (tool, arguments, text) in cases {
        assert_eq!(agent.call(tool, arguments).await.unwrap().text(), text);
    }
    let error = agent.call("parse", r#"{"text": "x"}"#).await.unwrap_err();
    assert_eq!(
        (error.kind(), error.to_string().as_str()),
        (CallErrorKind::Failed, "invalid digit found in string")
    );
}

#[tokio::test]
async fn details_and_panics_go_to_the_log_and_secrets_go_nowhere() {
    let (logs, _guard) = Events::of_logs();
    let (agent, _) = works().await;
    assert_lacks(
        agent
            .call("leak", r#"{"key": "hunter-two"}"#)
            .await
            .unwrap_err(),
        &["table users"],
    );
    let panic = agent.call("explode", "").await.unwrap_err();
    assert_eq!(panic.kind(), CallErrorKind::Panicked);
    assert_lacks(panic, &["private"]);
    assert!(agent.call("nothing", "").await.is_ok());

    let logs = logs.take().concat();
    assert_has(
        &logs,
        &[
            "table users, key [secret]",
            "private detail",
            "skill=\"works\" tool=\"leak\"",
            "outcome=Panicked",
            "duration_us=",
        ],
    );
    assert_lacks(logs, &["hunter-two"]);

    let message = r#"my long p@ss w/"rd, my+long+p%40ss+w%2f%22rd, my%20long%20p@ss%20w/%22rd, "my long p@ss w/\"rd""#;
    let quoted = json!({ "key": "my long p@ss w/\"rd", "message": message });
    assert_eq!(
        agent
            .call("quote", quoted.to_string())
            .await
            .unwrap_err()
            .to_string(),
        r#"[secret], [secret], [secret], "[secret]""#
    );
}

#[tokio::test(start_paused = true)]
async fn a_timeout_or_a_cancellation_drops_the_handler() {
    let (agent, events) = works().await;
    let error = agent.call("stall", "").await.unwrap_err();
    assert_eq!(
        (error.kind(), error.to_string().as_str()),
        (CallErrorKind::TimedOut, "`stall` timed out after 60s.")
    );
    assert_eq!(events.take(), ["dropped"]);

    let (session, signal) = (agent.session(Caller::default()), Cancellation::new());
    let (outcome, ()) = tokio::join!(
        session.call_with("stall", "", CallOptions::new().cancellation(signal.clone())),
        async { signal.cancel() }
    );
    assert_eq!(outcome.unwrap_err().kind(), CallErrorKind::Cancelled);
    assert_eq!(events.take(), ["dropped"]);
}

#[tokio::test(start_paused = true)]
async fn a_destructive_tool_is_left_to_finish_and_shutdown_waits_for_it() {
    let (agent, events) = works().await;
    assert_has(
        agent.call("erase", r#"{"what": 1}"#).await.unwrap_err(),
        &["timed out", "left to finish"],
    );
    assert!(
        tokio::time::timeout(
            Duration::from_millis(1),
            agent.call("erase", r#"{"what": "b"}"#)
        )
        .await
        .is_err()
    );
    assert!(agent.shutdown().await);
    assert_eq!(events.take(), ["erased 1", "erased b"]);
}

#[tokio::test]
async fn a_blocking_tool_leaves_the_runtime_free_and_hears_of_its_timeout() {
    let (agent, events) = works().await;
    assert_eq!(
        agent.call("spin", "").await.unwrap_err().kind(),
        CallErrorKind::TimedOut
    );
    assert!(agent.shutdown().await);
    assert_eq!(events.take(), ["stopped"]);
}

#[tokio::test(start_paused = true)]
async fn calls_past_the_limit_are_refused_until_there_is_room() {
    let agent = Agent::builder("test")
        .max_in_flight(2)
        .add_skill(Works(Events::default()))
        .build()
        .await
        .unwrap();
    let outcomes = tokio::join!(biased; agent.call("stall", ""), agent.call("stall", ""), agent.call("nothing", ""));
    assert_eq!(
        [
            outcomes.1.unwrap_err().kind(),
            outcomes.2.unwrap_err().kind()
        ],
        [CallErrorKind::TimedOut, CallErrorKind::Busy]
    );
    assert!(agent.call("nothing", "").await.is_ok());
}

#[tokio::test]
async fn an_unknown_tool_gets_the_near_match_or_the_list() {
    let (agent, _) = works().await;
    assert_eq!(
        agent.call("explod", "").await.unwrap_err().to_string(),
        "There is no tool `explod`; did you mean `explode`?"
    );
    let error = agent.call(&"é".repeat(100_000), "").await.unwrap_err();
    assert_eq!(error.kind(), CallErrorKind::Unknown);
    assert!(error.to_string().contains("`nothing`, `same`") && error.to_string().len() < 400);
}

#[tokio::test]
async fn a_context_carries_progress_and_the_host_s_request() {
    let (agent, events) = works().await;
    let listener = events.clone();
    let options = CallOptions::new()
        .request(HostRequest::new("test", || json!([1])))
        .on_progress(move |progress| listener.add(format!("{progress:?}")));
    assert_eq!(
        agent
            .session(Caller::default())
            .call_with("report", "", options)
            .await
            .unwrap()
            .text(),
        "test [1]"
    );
    assert_has(
        events.take().concat(),
        &["done: 1,", "total: Some(2)", "half"],
    );
}

#[test]
fn a_host_says_what_it_cannot_deliver() {
    let reply = Reply::llm_output("Done.")
        .with_verbatim("Bye.")
        .with_media("image/png", [1])
        .with_action(Action::new("phone", "hangup", json!(true)));
    assert_eq!(
        (reply.as_llm_output(), reply.as_verbatim(), reply.data()),
        (Some("Done."), Some("Bye."), None)
    );
    assert_has(
        reply.text_for(&Abilities::new()),
        &[
            "Done.\n",
            "word for word: Bye.",
            "image/png",
            "phone action `hangup`",
        ],
    );
    assert_eq!(
        reply.text_for(
            &Abilities::new()
                .speech()
                .media(&["image/"])
                .actions("phone")
        ),
        "Done."
    );
}
