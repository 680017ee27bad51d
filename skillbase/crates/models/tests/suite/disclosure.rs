use skillbase::prelude::*;
use skillbase::{Access, CallErrorKind, Caller, Definition, Disclosure, Session};
use skillbase_models::providers::Provider;
use support::skills::{Bank, Shredder};
use support::types::Item;
use support::*;

async fn session(disclosure: Disclosure) -> Session {
    let hidden = Definition::new("vault", "Is for admins.")
        .access(Access::Admin)
        .instructions("The code is 9.");
    let builder = Agent::builder("test")
        .disclosure(disclosure)
        .add_skill(Bank)
        .add_skill(Shredder(Events::default()))
        .add_skill(hidden);
    builder.build().await.unwrap().session(Caller::new("a"))
}

async fn said(session: &Session, tool: &str, arguments: serde_json::Value) -> String {
    session
        .call(tool, arguments.to_string())
        .await
        .map_or_else(|error| error.to_string(), |reply| reply.text().to_owned())
}

#[tokio::test]
async fn a_model_sees_names_and_three_strict_tools_and_loads_the_rest() {
    let session = session(Disclosure::Progressive).await;
    let catalog = session.catalog().await.unwrap();
    assert_eq!(
        tool_names(&catalog),
        ["load_skill", "read_skill_resource", "run_skill_script"]
    );
    assert!(
        Provider::openai().strict().tools(&catalog).is_ok()
            && Provider::anthropic().strict().tools(&catalog).is_ok()
    );
    assert_has(
        catalog.prompt(),
        &["- `bank`: Keeps money.\n- `shredder`: Shreds pages."],
    );
    assert_lacks(catalog.prompt(), &["vault", "my account"]);

    let loaded = said(&session, "load_skill", json!({ "skill_name": "Bank" })).await;
    assert_has(
        &loaded,
        &[
            "### unlock",
            r#""pin""#,
            "`fees` The fees.",
            "run_skill_script",
        ],
    );
    assert_lacks(loaded, &["close_bank"]);
    assert_eq!(
        said(
            &session,
            "read_skill_resource",
            json!({ "skill_name": "bank", "resource_name": "fees" })
        )
        .await,
        "None."
    );
    assert_has(
        said(&session, "load_skill", json!({ "skill_name": "vault" })).await,
        &["the skills are `bank`, `shredder`."],
    );
    assert_has(
        said(
            &session,
            "read_skill_resource",
            json!({ "skill_name": "bank", "resource_name": "x" }),
        )
        .await,
        &["`fees`"],
    );
    assert_eq!(session.agent().skills().len(), 3);
}

#[tokio::test]
async fn a_tool_reached_this_way_has_the_same_decoding_access_and_approval() {
    let session = session(Disclosure::Progressive).await;
    let run = |skill: &str, tool: &str, args: serde_json::Value| json!({ "skill_name": skill, "script_name": tool, "args": args });
    for args in [json!(r#"{"pin": 4711}"#), json!({ "pin": "4711" })] {
        assert_eq!(
            said(&session, "run_skill_script", run("bank", "unlock", args)).await,
            "true"
        );
    }
    assert_eq!(
        said(
            &session,
            "run_skill_script",
            run("bank", "balance", json!(null))
        )
        .await,
        "12"
    );
    assert_has(
        said(
            &session,
            "run_skill_script",
            run("bank", "unlock", json!("{}")),
        )
        .await,
        &["`unlock`", "pin: missing"],
    );
    assert_has(
        said(
            &session,
            "run_skill_script",
            run("bank", "close_bank", json!("")),
        )
        .await,
        &["the tools are `unlock`, `balance`."],
    );

    let waiting = session
        .call(
            "run_skill_script",
            run("shredder", "shred", json!({ "page": 2 })).to_string(),
        )
        .await
        .unwrap_err();
    assert_eq!(waiting.kind(), CallErrorKind::NeedsAnswer);
    assert_eq!(
        session
            .resume(waiting.pending().unwrap())
            .await
            .unwrap()
            .text(),
        "Page 2 is gone."
    );
}

#[tokio::test]
async fn loading_can_offer_the_tools_and_reading_can_be_offered_alone() {
    let loading = session(Disclosure::ProgressiveWithTools).await;
    loading
        .call("load_skill", r#"{"skill_name": "shredder"}"#)
        .await
        .unwrap();
    assert_eq!(
        tool_names(
            &loading
                .agent()
                .restore(loading.save())
                .catalog()
                .await
                .unwrap()
        )[3..],
        ["shred"]
    );
    assert_eq!(tool_names(&loading.agent().catalog()).len(), 3);

    let reading = session(Disclosure::FullWithResources)
        .await
        .catalog()
        .await
        .unwrap();
    assert_eq!(
        tool_names(&reading),
        ["read_skill_resource", "unlock", "balance", "shred"]
    );
    assert_has(reading.prompt(), &["`fees` of `bank`"]);
    let empty = Agent::builder("test")
        .disclosure(Disclosure::Progressive)
        .build()
        .await
        .unwrap()
        .catalog();
    assert!(tool_names(&empty).is_empty() && empty.prompt().to_string().is_empty());
}

#[tokio::test]
async fn the_manual_gives_the_measured_size_of_a_request_for_100_skills() {
    let size = async |disclosure| {
        let skill = |n: u32| {
            let skill = Definition::new(
                format!("skill-{n}"),
                "Keeps the stock of one warehouse, and orders what runs low.",
            );
            let tools = ["count", "order", "move"].map(|verb| echo::<Item>(&format!("{verb}_{n}")));
            tools.into_iter().fold(
                skill.instructions("Check the count before you order. ".repeat(15)),
                Definition::tool,
            )
        };
        let catalog = (0..100)
            .map(skill)
            .fold(
                Agent::builder("test").disclosure(disclosure),
                |builder, skill| builder.add_skill(skill),
            )
            .build()
            .await
            .unwrap()
            .catalog();
        json!({ "system": catalog.prompt().to_string(), "tools": Provider::anthropic().tools(&catalog).unwrap() }).to_string().len()
    };
    let (full, progressive) = (
        size(Disclosure::Full).await,
        size(Disclosure::Progressive).await,
    );
    assert!(progressive * 10 < full, "{progressive} against {full}");
    let figures = format!("| `Full` | {full} |\n| `Progressive` | {progressive} |");
    assert_has(
        include_str!("../../../../../docs/agent-skills.md").replace("\r\n", "\n"),
        &[&figures],
    );
}
