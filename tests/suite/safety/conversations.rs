//! Conversations under MCP 2026-07-28.

use serde_json::Value;
use skillbase::{Disclosure, Session, SessionPlan, Tool};

use super::clients::{call, rpc, text};
use super::store::FragileStore;
use super::*;

const ANN: &str = "ann.user";

async fn listed(url: &str, token: &str) -> Value {
    let answer = rpc(url, token, "tools/list", json!({})).await;
    let tools = answer["result"]["tools"].as_array().unwrap().iter();
    Value::Object(
        tools
            .map(|tool| (tool["name"].as_str().unwrap().into(), tool.clone()))
            .collect(),
    )
}

#[tokio::test]
async fn a_handle_keeps_one_chat_s_data_and_level_on_any_replica_and_for_its_caller_alone() {
    let (events, store) = (Events::default(), FragileStore::default());
    let alone = Replica::start(desk(&events)).await;
    let shared = async || Replica::start(desk(&events).session_store(store.clone())).await;
    for (one, two) in [(alone.clone(), alone), (shared().await, shared().await)] {
        assert_eq!(
            handle_in(&call(&one.mcp, ANN, "draft", json!({})).await),
            None
        );
        let first = call(&one.mcp, ANN, "draft", json!({ "text": "a letter" })).await;
        let chat = json!({ "conversation": handle_in(&first).unwrap() });
        let before = listed(&two.mcp, ANN).await;
        let unlocked = call(&two.mcp, ANN, "unlock", chat.clone()).await;
        assert_has(&unlocked, &["need no receipt"]);
        assert_eq!(
            (handle_in(&unlocked), listed(&two.mcp, ANN).await),
            (None, before)
        );

        assert_has(
            text(&call(&two.mcp, ANN, "draft", chat.clone()).await),
            &["a letter"],
        );
        assert_eq!(
            text(&call(&one.mcp, ANN, "open_vault", chat.clone()).await),
            "It is open."
        );
        assert_lacks(call(&one.mcp, ANN, "draft", json!({})).await, &["a letter"]);
        assert_eq!(text(&call(&one.mcp, ANN, "level", json!({})).await), "user");
        assert_eq!(
            text(&call(&one.mcp, "ann.guest", "level", chat.clone()).await),
            "guest"
        );
        for (token, handle) in [("bob.user", chat), (ANN, json!({ "conversation": 7 }))] {
            assert_has(
                call(&one.mcp, token, "draft", handle).await,
                &["\"isError\":true", "leave it out"],
            );
        }
    }
}

#[tokio::test]
async fn the_list_asks_for_the_handle_where_it_is_of_use_and_shows_what_can_be_unlocked() {
    let url = Replica::start(desk(&Events::default())).await.mcp;
    let tools = listed(&url, ANN).await;
    let takes =
        |tool: &str, name: &str| tools[tool]["inputSchema"]["properties"].get(name).is_some();
    assert!(
        takes("draft", "conversation")
            && takes("open_vault", "conversation")
            && takes("archive", "_conversation")
    );
    assert!(!takes("say", "conversation"));
    assert_has(
        call(&url, ANN, "open_vault", json!({})).await,
        &["\"isError\":true", "Call `unlock` first"],
    );
    assert_lacks(
        Older::start(&url, ANN)
            .await
            .rpc("tools/list", json!({}))
            .await,
        &["open_vault", "The handle"],
    );

    let handle = handle_in(&call(&url, ANN, "draft", json!({ "text": "kept" })).await);
    let both = json!({ "conversation": "own", "_conversation": handle });
    assert_eq!(text(&call(&url, ANN, "archive", both).await), "own: kept");
    let needless = json!({ "text": "hello", "conversation": handle });
    assert_eq!(
        text(&call(&url, ANN, "say", needless.clone()).await),
        "hello"
    );
    assert_eq!(
        text(&call(&url, ANN, "say", needless.to_string().into()).await),
        "hello"
    );
}

#[tokio::test]
async fn each_note_is_in_the_structured_content_too_and_fits_the_output_schema() {
    let url = Replica::start(desk(&Events::default())).await.mcp;
    let tools = listed(&url, ANN).await;
    for (tool, arguments, note) in [
        ("draft", json!({ "text": "a" }), "conversation: "),
        ("package", json!({}), "read_result_page"),
    ] {
        let answer = call(&url, ANN, tool, arguments).await;
        let data = &answer["result"]["structuredContent"];
        assert_has(&data["_skillbase_notes"], &[note]);
        assert!(tools[tool]["outputSchema"]["properties"]["_skillbase_notes"].is_object());
        jsonschema::validate(&tools[tool]["outputSchema"], data).unwrap();
    }
}

#[tokio::test]
async fn a_conversation_that_starts_before_a_question_goes_on_after_it() {
    let url = Replica::start(desk(&Events::default())).await.mcp;
    let asked = call(&url, ANN, "sign", json!({})).await;
    let responses = json!({ "name": { "action": "accept", "content": { "name": "Ann" } } });
    let mut again = json!({ "name": "sign", "requestState": asked["result"]["requestState"], "inputResponses": responses });
    let other = handle_in(&call(&url, ANN, "unlock", json!({})).await);
    again["arguments"] = json!({ "conversation": other });
    assert_eq!(
        rpc(&url, ANN, "tools/call", again.clone()).await["error"]["code"],
        -32602
    );

    again["arguments"] = json!({});
    let signed = rpc(&url, ANN, "tools/call", again).await;
    assert_eq!(text(&signed), "Ann");
    let chat = json!({ "conversation": handle_in(&signed).unwrap() });
    assert_eq!(
        text(&call(&url, ANN, "draft", chat).await),
        r#"{"text":"**"}"#
    );
}

#[tokio::test]
async fn an_answer_to_a_question_that_was_not_asked_is_ignored() {
    let url = Replica::start(desk(&Events::default())).await.mcp;
    let responses = json!({ "name": { "action": "accept", "content": { "name": "Ann" } } });
    let asked = rpc(
        &url,
        ANN,
        "tools/call",
        json!({ "name": "sign", "inputResponses": responses }),
    )
    .await;
    assert_has(&asked["result"]["inputRequests"], &["Who signs?"]);
}

#[tokio::test]
async fn a_tool_that_is_left_to_finish_has_a_conversation_for_its_late_update() {
    let gate = std::sync::Arc::new(tokio::sync::Semaphore::new(0));
    let waited_on = gate.clone();
    let slow = Tool::raw("slow", "Waits.", json!({}), move |_, call: CallContext| {
        let gate = waited_on.clone();
        async move {
            gate.acquire().await.unwrap().forget();
            call.set_access(Access::Admin);
        }
    });
    let slow = skill_of([slow
        .destructive()
        .timeout(std::time::Duration::from_millis(200))]);
    let (ended, mut has_ended) = tokio::sync::mpsc::unbounded_channel();
    let builder = desk(&Events::default())
        .add_skill(slow)
        .after_call(move |_, _| _ = ended.send(()));
    let url = Replica::start(builder.session_store(FragileStore::default()))
        .await
        .mcp;
    let timed_out = call(&url, ANN, "slow", json!({})).await;
    assert_has(&timed_out, &["left to finish"]);
    gate.add_permits(1);
    has_ended.recv().await;
    let chat = json!({ "conversation": handle_in(&timed_out).unwrap() });
    assert_eq!(text(&call(&url, ANN, "level", chat).await), "admin");
}

#[tokio::test]
async fn data_can_follow_a_caller_but_a_raised_level_never_does() {
    let url = Replica::start(desk(&Events::default()).mcp(by_token().session_per_caller()))
        .await
        .mcp;
    assert_eq!(
        handle_in(&call(&url, ANN, "draft", json!({ "text": "a letter" })).await),
        None
    );
    let chat =
        json!({ "conversation": handle_in(&call(&url, ANN, "unlock", json!({})).await).unwrap() });
    for (arguments, level) in [(chat, "admin"), (json!({}), "user")] {
        assert_eq!(
            text(&call(&url, ANN, "level", arguments.clone()).await),
            level
        );
        assert_has(call(&url, ANN, "draft", arguments).await, &["a letter"]);
    }
    assert_lacks(
        call(&url, "bob.user", "draft", json!({})).await,
        &["a letter"],
    );
}

#[tokio::test]
async fn loading_a_skill_changes_no_list_and_a_forwarded_call_keeps_its_conversation() {
    let url = Replica::start(desk(&Events::default()).disclosure(Disclosure::ProgressiveWithTools))
        .await
        .mcp;
    let before = listed(&url, ANN).await;
    let loaded = call(
        &url,
        ANN,
        "load_skill",
        json!({ "skill_name": "front_desk" }),
    )
    .await;
    assert_eq!(
        (handle_in(&loaded), listed(&url, ANN).await),
        (None, before.clone())
    );
    assert!(before["run_skill_script"]["inputSchema"]["properties"]["conversation"].is_object());
    let run = async |skill: &str, script: &str, handle: Option<String>| {
        let arguments =
            json!({ "skill_name": skill, "script_name": script, "conversation": handle });
        call(&url, ANN, "run_skill_script", arguments).await
    };
    assert_has(
        run("staff_vault", "open_vault", None).await,
        &["`open_vault` was not run", "Call `unlock` first"],
    );
    let handle = handle_in(&run("front_desk", "unlock", None).await);
    assert_eq!(
        text(&run("staff_vault", "open_vault", handle).await),
        "It is open."
    );
}

#[tokio::test]
async fn a_tool_that_raises_the_level_without_saying_so_is_told_what_to_add() {
    let (logs, _guard) = Events::of_logs();
    let raise = Tool::raw(
        "raise",
        "Raises.",
        json!({}),
        |_, call: CallContext| async move { call.set_access(Access::Admin) },
    );
    let builder = desk(&Events::default())
        .add_skill(skill_of([raise]))
        .on_session(|plan: SessionPlan| async { Ok(plan.without_skill("front_desk")) });
    let url = Replica::start(builder).await.mcp;
    assert_eq!(listed(&url, ANN).await.get("open_vault"), None);
    let chat = json!({ "conversation": handle_in(&call(&url, ANN, "raise", json!({})).await) });
    assert_eq!(
        text(&call(&url, ANN, "open_vault", chat).await),
        "It is open."
    );
    assert_has(logs.take().concat(), &["add `grants = \"admin\"`"]);
}

#[tokio::test]
async fn a_slow_call_does_not_undo_a_lockout_when_data_follows_the_caller() {
    let (ship, mut begun, gate) = super::phone::gated();
    let builder = desk(&Events::default()).mcp(by_token().session_per_caller());
    let url = Replica::start(builder.add_skill(skill_of([ship])))
        .await
        .mcp;
    let chat = json!({ "conversation": handle_in(&call(&url, ANN, "unlock", json!({})).await) });
    tokio::join!(call(&url, ANN, "ship", chat.clone()), async {
        begun.recv().await;
        call(&url, ANN, "lock_out", chat.clone()).await;
        gate.add_permits(1);
    });
    assert_eq!(text(&call(&url, ANN, "level", chat).await), "guest");
}

#[tokio::test]
async fn a_session_s_key_is_shared_only_by_those_who_may_share_what_is_kept_under_it() {
    let key = Tool::raw(
        "key",
        "Tells the key.",
        json!({}),
        |_, call: CallContext| async move { call.service::<Session>().map(Session::key) },
    );
    let relay = Tool::raw(
        "relay",
        "Asks for the key.",
        json!({}),
        |_, call: CallContext| async move { call.agent().call("key", "{}").await },
    );
    let replica = Replica::start(desk(&Events::default()).add_skill(skill_of([key, relay]))).await;
    let over_mcp = async |token: &str, tool: &str, handle: Option<String>| {
        let answer = call(&replica.mcp, token, tool, json!({ "conversation": handle })).await;
        (text(&answer).to_owned(), handle_in(&answer))
    };
    let (of_ann, of_visitor) = (
        over_mcp(ANN, "key", None).await,
        over_mcp(".user", "key", None).await,
    );
    assert_eq!(over_mcp(ANN, "relay", None).await, (of_ann.0.clone(), None));
    assert_eq!(over_mcp(".user", "key", of_visitor.1).await.0, of_visitor.0);

    let stored = async || {
        replica
            .agent
            .stored_session(Caller::new("ann"))
            .call("key", "{}")
            .await
            .unwrap()
            .text()
            .to_owned()
    };
    let before_its_end = stored().await;
    replica
        .agent
        .stored_session(Caller::new("ann"))
        .end()
        .await
        .unwrap();
    let after_its_end = stored().await;
    assert_eq!(stored().await, after_its_end);
    let others = [
        over_mcp(".user", "key", None).await.0,
        said(&replica.agent, "key", "{}").await,
    ];
    let all = [of_ann.0, of_visitor.0, before_its_end, after_its_end]
        .into_iter()
        .chain(others);
    assert_eq!(std::collections::HashSet::<String>::from_iter(all).len(), 6);
}
