//! `chat` and `eval` on the command line.

use std::process::Command;

use serde_json::{Value, json};
use support::*;

use crate::chat::server::{Response, Server};
use crate::chat::wire::{history, reply};
use crate::cli::{DESK, Ran, run_with};

const KITCHEN: &str = env!("CARGO_BIN_EXE_kitchen");
const RICE: (&str, &str) = ("count", r#"{"item":"rice"}"#);

async fn run(program: &str, server: &Server, words: &str, input: &'static str) -> Ran {
    let mut command = Command::new(program);
    command
        .env_clear()
        .env("DESK_LABEL", "front")
        .args(words.split(' '));
    command.args(["--model", "openai:m", "--base-url", &server.url]);
    tokio::task::spawn_blocking(move || run_with(&mut command, input.as_bytes()))
        .await
        .unwrap()
}

fn says(text: &str, calls: &[(&str, &str)]) -> Response {
    reply("openai", text, calls)
}

#[tokio::test]
async fn words_go_to_stdout_and_calls_to_stderr() {
    let server = Server::start().await;
    server.will([says("Let me see.", &[RICE]), says("None.", &[])]);
    let ran = run(
        KITCHEN,
        &server,
        "chat Any rice? --parameter temperature=0",
        "",
    )
    .await;
    assert_eq!((ran.status, ran.out.as_str()), (0, "Let me see.\nNone.\n"));
    assert_has(ran.err, &["-> count {\"item\":\"rice\"}\n<- count: 0\n"]);
    let request = server.last_body();
    assert_eq!(request["temperature"], 0);
    assert_has(request, &["\"Any rice?\""]);
}

#[tokio::test]
async fn a_pipe_holds_a_message_a_line_or_one_message() {
    let server = Server::start().await;
    for (words, letters) in [("chat", "UMU"), ("chat -", "U")] {
        server.will(vec![says("Yes.", &[]); 2]);
        assert_eq!(run(KITCHEN, &server, words, "One\r\n\nTwo").await.status, 0);
        assert_eq!(history(&server.last_body()), letters);
        run(KITCHEN, &server, words, " \n")
            .await
            .fails(2, &["message"]);
    }
    server.will([]);
    run(KITCHEN, &server, "chat Hello", "")
        .await
        .fails(1, &["answered 400"]);
}

#[tokio::test]
async fn without_a_terminal_only_yes_approves() {
    let server = Server::start().await;
    for (words, told) in [
        ("chat Go", "Pass `--yes`"),
        ("chat --yes Go", "<- clear: Cleared."),
    ] {
        server.will([says("", &[("clear", "{}")]), says("Done.", &[])]);
        let ran = run(DESK, &server, &format!("--access admin {words}"), "y\n").await;
        assert_eq!(ran.status, 0, "{ran:?}");
        assert_has(&ran.err, &[told]);
        assert_eq!(ran.err.contains("did not approve"), words == "chat Go");
    }
    server.will([says("", &[("clear", "{}")])]);
    run(
        DESK,
        &server,
        "--access admin chat --answer approval=maybe Go",
        "",
    )
    .await
    .fails(1, &["true or false"]);
}

#[tokio::test]
async fn eval_judges_arguments_as_the_tool_would_get_them() {
    let server = Server::start().await;
    let right = ("restock", r#"{"item":"rice","amount":2}"#);
    let cases: [(&[(&str, &str)], &str); 7] = [
        (&[right], "passed"),
        (
            &[("functions.restock", r#"{'Item': 'rice', 'amount': '2'}"#)],
            "passed",
        ),
        (
            &[("restock", r#"{"item":"rice","amount":3}"#)],
            "wrong_arguments",
        ),
        (&[("restock", r#"{"item":"rice"}"#)], "wrong_arguments"),
        (&[RICE], "wrong_tool"),
        (&[RICE, right], "extra_call"),
        (&[], "no_call"),
    ];
    for (calls, verdict) in cases {
        server.will([says("Well.", calls)]);
        let ran = run(KITCHEN, &server, "--progressive eval --json restock", "").await;
        let report: Value = serde_json::from_str(&ran.out).unwrap();
        assert_eq!(
            (ran.status, &report["examples"][0]["verdict"]),
            (0, &json!(verdict)),
            "{ran:?}"
        );
        let requests = server.requests();
        assert_eq!(requests.len(), 1);
        assert_has(
            &requests[0].body,
            &["I bought two bags of rice", r#""name":"restock""#],
        );
    }
}

#[tokio::test]
async fn eval_shows_what_was_chosen_and_fails_under_the_rate() {
    let server = Server::start().await;
    for (rate, status) in [("50%", 0), ("0.51", 1)] {
        server.will(vec![says("", &[RICE]); 2]);
        let ran = run(
            KITCHEN,
            &server,
            &format!("eval --min-pass-rate {rate}"),
            "",
        )
        .await;
        assert_has(
            &ran.out,
            &[
                "wrong tool  restock  I bought",
                r#"chose    count {"item":"rice"}"#,
                "1 of 2 passed (50%).",
            ],
        );
        ran.fails(status, &["[1/2]", "[2/2]"]);
    }
    let cut_off = crate::chat::wire::frames("openai", "", &[RICE, RICE])
        .concat()
        .replace("\"stop\"", "\"length\"");
    server.will([Response::stream([cut_off])]);
    assert_has(
        run(KITCHEN, &server, "eval count", "").await.out,
        &["extra call", "cut off"],
    );
    server.will([says("", &[RICE])]);
    assert_has(
        run(KITCHEN, &server, "eval", "").await.fails(1, &[]),
        &["1 of the examples got no reply"],
    );
    server.will(vec![Response::status(401, &[], "Who?"); 2]);
    run(KITCHEN, &server, "eval", "")
        .await
        .fails(1, &["OPENAI_API_KEY"]);
    assert_eq!(server.requests().len(), 1);
    run(KITCHEN, &server, "eval --min-pass-rate 90", "")
        .await
        .fails(2, &["90%"]);
    run(KITCHEN, &server, "eval restok", "")
        .await
        .fails(2, &["did you mean `restock`?"]);
    run(KITCHEN, &server, "eval weigh", "")
        .await
        .fails(1, &["#[example("]);
}

#[tokio::test]
async fn budgets_and_the_context_window_are_options() {
    let server = Server::start().await;
    for (option, requests, words) in [
        ("--call-budget 2", 3, "budget of 2 tool calls"),
        ("--token-budget 20", 0, "budget of 20 tokens"),
        ("--context-window 20", 0, "context window has 20"),
    ] {
        server.will(vec![says("", &[RICE]); 9]);
        let ran = run(KITCHEN, &server, &format!("chat Count. {option}"), "").await;
        assert_eq!(
            (ran.status, server.requests().len()),
            (1, requests),
            "{ran:?}"
        );
        assert_has(ran.err, &[words]);
    }
}
