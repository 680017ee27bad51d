//! Servers on stdio that are old, or that misbehave.

use std::time::Duration;

use serde_json::{Value, json};
use skillbase::Agent;
use support::*;
use tokio::io::AsyncReadExt;
use tokio::net::TcpListener;

use super::stdio::{Far, OLD, soon};

/// A server in bash. `cases` come first, and match the line of a request. `reply` answers it.
async fn gateway(cases: &str, after: &str, mut settings: Value) -> Agent {
    let script = format!(
        r#"reply() {{ printf '{{"jsonrpc":"2.0","id":%s,"result":%s}}\n' "$id" "$1"; }}
        say() {{ reply '{{"content":[{{"type":"text","text":"'"$1"'"}}]}}'; }}
        while read -r line; do
            [[ $line =~ \"id\":([0-9]+|\"[a-z-]+\") ]] || continue
            id=${{BASH_REMATCH[1]}}
            case $line in
                {cases}
                *'"initialize"'*) begun=1; reply '{{"protocolVersion":"2025-06-18","capabilities":{{"tools":{{}}}},"serverInfo":{{"name":"a","version":"1"}}}}';;
                *tools/list*) reply '{{"tools":[{{"name":"work","inputSchema":{{"type":"object"}}}}]}}';;
                *tools/call*) say done;;
                *) printf '{{"jsonrpc":"2.0","id":%s,"error":{{"code":-32601,"message":"unknown"}}}}\n' "$id";;
            esac
        done
        {after}"#
    );
    (settings["command"], settings["args"]) = (json!("bash"), json!(["-c", script]));
    soon(
        Agent::builder("near")
            .add_skill_with("mcp_gateway", settings)
            .build(),
    )
    .await
    .unwrap()
}

async fn work(agent: &Agent, how: &str) -> String {
    let outcome = soon(agent.call("work", json!({ "how": how }).to_string())).await;
    outcome.map_or_else(
        |error| format!("Error: {error}"),
        |reply| reply.text().to_owned(),
    )
}

#[tokio::test]
async fn one_that_exits_at_the_probe_is_reached() {
    let agent = gateway("*server/discover*) exit 1;;", "", json!({})).await;
    assert_eq!(work(&agent, "").await, "done");
    assert_eq!(
        Vec::from_iter(agent.catalog().skills().map(|one| one.key().to_owned())),
        ["mcp_gateway"]
    );
}

#[tokio::test]
async fn a_list_may_end_in_any_way_and_have_a_faulty_entry() {
    let page = |name: &str, cursor: &str| {
        format!(
            r#"reply '{{"tools":[{{"name":"{name}"}},{{"name":7}}],"nextCursor":'{cursor}'}}';;"#
        )
    };
    let ends = [r#"'""'"#, "null", r#"'"two"'"#, r#"\"$RANDOM\""#];
    for end in ends {
        let cases = format!(
            r#"*'"cursor":"'*) {} *tools/list*) {}"#,
            page("work", end),
            page("first", r#"'"two"'"#)
        );
        assert_eq!(
            tool_names(&gateway(&cases, "", json!({})).await.catalog()),
            ["first", "work"],
            "{end}"
        );
    }
}

#[tokio::test]
async fn an_answer_that_is_not_understood_is_passed_on_or_fails_at_once() {
    let cases = r#"*how*text*) reply '{"content":"WORDS"}';;
        *how*old*) reply '{"content":[],"toolResult":"WORDS"}';;
        *how*error*) reply '{"error":"WORDS"}';;
        *how*snake*) reply '{"content":[{"type":"text","text":"WORDS"}],"is_error":true}';;
        *how*both*) reply '{"content":[{"type":"text","text":"WORDS"},{"type":"video","data":"?"}]},"error":null';;
        *how*nan*) reply '{"content":[],"structuredContent":{"id":0,"n":NaN}}';;
        *how*half*) say '\ud83d';;
        *how*byte*) printf '{"result": {"content": "caf\xe9"}, "jsonrpc": "2.0", "id": %s}\n' "$id";;
        *how*large*) printf '{"jsonrpc":"2.0","id":%s,"result":"' "$id"; head -c 17000000 /dev/zero | tr '\0' a; echo '"}';;
        *how*banner*) echo Starting; say done;;"#;
    let agent = gateway(cases, "", json!({})).await;
    let unreadable = "Error: The server's answer is not valid JSON-RPC";
    let expected = [
        ("text", r#"{"content":"WORDS"}"#),
        ("old", r#"{"toolResult":"WORDS"}"#),
        ("error", r#"Error: {"error":"WORDS"}"#),
        ("snake", "Error: WORDS"),
        ("both", "WORDS\n{"),
        ("nan", unreadable),
        ("half", unreadable),
        ("byte", unreadable),
        ("large", "Error: The server's answer is over 16 MiB"),
        ("banner", "done"),
    ];
    for (how, start) in expected {
        let said = work(&agent, how).await;
        assert!(said.starts_with(start), "{how}: {said}");
    }
}

#[tokio::test]
async fn one_that_dies_while_its_child_holds_the_pipe_is_started_again() {
    let agent = gateway("*how*crash*) sleep 100 & exit 1;;", "", json!({})).await;
    assert_has(work(&agent, "crash").await, &["is not answering"]);
    assert_has(work(&agent, "").await, &["has ended"]);
    assert_eq!(work(&agent, "").await, "done");
}

#[tokio::test]
async fn one_that_outlives_its_stdin_and_ignores_sigterm_is_ended() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let linger = format!(
        "trap '' TERM; exec 3<>/dev/tcp/127.0.0.1/{}; sleep 100",
        listener.local_addr().unwrap().port()
    );
    let agent = gateway("", &linger, json!({})).await;
    let ended = async {
        listener
            .accept()
            .await
            .unwrap()
            .0
            .read(&mut [0])
            .await
            .unwrap()
    };
    assert_eq!(
        soon(async { tokio::join!(agent.shutdown(), ended).1 }).await,
        0
    );
}

#[tokio::test]
async fn calls_that_are_given_up_do_not_pile_up_for_one_that_hangs() {
    let mut far = Far::start(
        OLD,
        json!({ "max_calls": 4, "shared": true, "request_timeout": 5 }),
    )
    .await;
    let session = far.session("");
    for _ in 0..4 {
        far.work(&session).await.0.abort();
        assert_eq!(
            far.next().await.message["method"],
            "notifications/cancelled"
        );
    }
    // The server has answered none of those, so it is only asked whether it is there.
    let (given_up, probe) = far.work(&session).await;
    assert_eq!(probe.message["method"], "ping");
    given_up.abort();
    given_up.await.unwrap_err();
    // This time limit ends the wait for a request that must not come.
    tokio::time::timeout(Duration::from_millis(100), far.next())
        .await
        .map(drop)
        .unwrap_err();
    probe.reply(json!({}));
    let call = tokio::spawn(async move { session.call("work", r#"{"wanted": true}"#).await });
    let request = far.next().await;
    assert_eq!(
        request.message["params"]["arguments"],
        json!({ "wanted": true })
    );
    request.finish();
    soon(call).await.unwrap().unwrap();
}

#[tokio::test]
async fn a_small_schema_does_not_grow_large() {
    let level = |n: usize| {
        (
            format!("d{n}"),
            json!({ "properties": Value::from_iter(["a", "b", "c", "d"].map(|key| (key, json!({ "$ref": format!("#/$defs/d{}", n + 1) })))) }),
        )
    };
    let levels = Value::from_iter(
        (0..7)
            .map(level)
            .chain([("d7".to_owned(), json!({ "type": "string" }))]),
    );
    let tools = json!({ "tools": [{ "name": "work", "inputSchema": { "properties": { "a": { "$ref": "#/$defs/d0" } }, "$defs": levels } }] });
    let agent = gateway(&format!("*tools/list*) reply '{tools}';;"), "", json!({})).await;
    assert!(agent.tool("work").unwrap().schema().to_string().len() < 50_000);
    assert_eq!(
        said(&agent, "work", json!({ "a": { "d": { "d": {} } } })).await,
        "done"
    );
}
