use std::process::Command;

use serde_json::{Value, json};

use crate::support::*;

fn start() -> Server {
    Server::start(
        Command::new(env!("CARGO_BIN_EXE_tickets"))
            .env("TICKET_TOKENS", "support=one,billing=two")
            .arg("serve"),
    )
}

async fn delete(desk: &Server, token: &str, action: &str) -> String {
    let mut call = json!({ "name": "delete_ticket", "arguments": { "id": 1 } });
    let asked = desk.mcp("/mcp", token, call.clone()).await[0]["result"].clone();
    let question = asked["inputRequests"]
        .as_object()
        .unwrap()
        .keys()
        .next()
        .unwrap();
    call["inputResponses"] =
        json!({ question: { "action": action, "content": { "approve": true } } });
    call["requestState"] = asked["requestState"].clone();
    said(&desk.mcp("/mcp", token, call).await).to_owned()
}

#[tokio::test]
async fn only_its_owner_deletes_a_ticket_and_only_once_they_have_approved() {
    let desk = start();
    let open = json!({ "name": "open_ticket", "arguments": { "title": "No sound", "priority": "Urgent" } });
    assert_eq!(
        desk.mcp("/mcp", "three", open.clone()).await[0]["error"],
        "Unauthorized"
    );
    assert_eq!(
        desk.mcp("/mcp", "one", open).await[0]["result"]["structuredContent"],
        json!({ "id": 1, "owner": "support", "title": "No sound", "priority": "urgent" })
    );
    assert_eq!(
        delete(&desk, "two", "accept").await,
        "You have no ticket 1."
    );
    assert!(
        delete(&desk, "one", "decline")
            .await
            .contains("did not approve")
    );
    assert_eq!(delete(&desk, "one", "accept").await, "Deleted: No sound");
    assert_eq!(
        said(
            &desk
                .mcp("/mcp", "two", json!({ "name": "search_tickets" }))
                .await
        ),
        "[]"
    );
}

#[tokio::test]
async fn an_import_reports_its_progress_and_a_faulty_one_opens_nothing() {
    let desk = start();
    let import = async |titles: [&str; 2]| {
        let arguments = json!({ "drafts": titles.map(|title| json!({ "title": title })) });
        desk.mcp(
            "/mcp",
            "two",
            json!({ "name": "import_tickets", "arguments": arguments, "_meta": { "progressToken": 7 } }),
        )
        .await
    };
    assert!(said(&import(["Lost", ""]).await).contains("drafts[1].title"));
    let messages = import(["Late invoice", "Wrong sum"]).await;
    let progress: Vec<_> = messages
        .iter()
        .map(|message| message["params"]["progress"].as_f64())
        .collect();
    assert_eq!(
        (progress, said(&messages)),
        (vec![Some(1.0), Some(2.0), None], "Opened 2 tickets.")
    );
    let found = desk
        .mcp("/mcp", "one", json!({ "name": "search_tickets" }))
        .await;
    assert_eq!(
        serde_json::from_str::<Vec<Value>>(said(&found))
            .unwrap()
            .len(),
        2
    );
}
