//! Resources by their URIs, templates, and subscriptions.

use std::time::Duration;

use skillbase::prelude::*;
use skillbase::{
    Access, CallErrorKind, Caller, MemoryStore, PartialArgument, Resource, Subscription,
};
use support::skills::*;
use support::*;

#[tokio::test]
async fn a_variable_is_decoded_once_and_text_stays_text() {
    let session = agent_with(Files).await.session(Caller::new("a"));
    let cases = [
        ("files://index", "the index"),
        ("menu://café/soup", "soup"),
        ("menu://caf%C3%a9/soup", "soup"),
        ("skill://files/index", "the index"),
        ("files://a/b%20c.txt", r#"file "a/b c.txt""#),
        ("files://%252e%252e/x", r#"file "%2e%2e/x""#),
        ("files://a..b/100%", r#"file "a..b/100%""#),
        ("book://null/7", r#"Some("null") 7 false None"#),
        ("book://007/7?zoom=true", r#"Some("007") 7 true None"#),
        (
            "book://a%2Fb%22%2C%22page%22%3A1/7?note=%5B1%5D+2&zoom=",
            r#"Some("a/b\",\"page\":1") 7 false Some("[1]+2")"#,
        ),
        ("book://%E8%AA%9E/1", r#"Some("語") 1 false None"#),
    ];
    for (uri, text) in cases {
        assert_eq!(session.read_uri(uri).await.unwrap().text(), text, "{uri}");
    }
    let long = format!("files://{}", "a".repeat(9000));
    let refusals = [
        ("files://a/../b", "`..`"),
        ("files://%2E%2E%2Fb", "`..`"),
        ("files://..%5Cb", "`..`"),
        ("files://a%00", "NUL"),
        ("files:///etc/hosts", "root"),
        ("files://C:%5Cboot.ini", "root"),
        ("book://%2Fetc%2Fhosts/1", "root"),
        ("files://./private/pay", "`.` part"),
        ("files://%FF", "UTF-8"),
        ("book://a/seven", "page: expected an integer"),
        ("book://a/1?page=2", "unknown key `page`"),
        ("book://a/1?zoom=true&zoom=false", "twice"),
        ("book://a/b/1", "no resource"),
        ("book://a/1?note=x#part", "no resource"),
        (&long, "no resource"),
    ];
    for (uri, says) in refusals {
        assert_has(session.read_uri(uri).await.unwrap_err(), &[says]);
    }
    assert_eq!(
        session
            .complete_resource(
                "book://{title}/{page}{?zoom,note}",
                PartialArgument::new("zoom", "t")
            )
            .await
            .unwrap(),
        ["true"]
    );
}

#[tokio::test]
async fn a_looser_template_does_not_stand_in_for_one_that_the_caller_may_not_read() {
    let agent = agent_with(Files).await;
    let [user, admin] = [Access::User, Access::Admin]
        .map(|level| agent.session(Caller::new("a").with_access(level)));
    for uri in [
        "files://private/pay",
        "files://%70rivate/pay",
        "files://private%2Fpay",
        "skill://files/audit",
    ] {
        assert_eq!(
            error_kind(user.read_uri(uri).await),
            CallErrorKind::Forbidden
        );
        assert!(admin.read_uri(uri).await.is_ok());
    }
    assert_eq!(
        error_kind(user.read_resource("files", "audit").await),
        CallErrorKind::Unknown
    );
    let (catalog, files) = (agent.catalog(), agent.skill("files").unwrap());
    assert_eq!(
        (
            catalog.resources_of(&files).len(),
            catalog.resource_templates_of(&files).count()
        ),
        (1, 3)
    );
}

#[test]
fn a_template_made_by_hand_is_checked_and_a_fixed_uri_may_have_braces() {
    let at = |uri: &str| {
        Resource::new(raw_echo(
            "row",
            json!({ "type": "object", "properties": { "id": { "type": "string" } } }),
        ))
        .uri(uri)
    };
    let cases = [
        ("t://{key}", "`{key}`, which is not a parameter"),
        ("t://all", "nothing fills its parameter `id`"),
        ("t://{/id}", "cannot be matched"),
        ("t://{id}/{id}", "twice"),
    ];
    for (uri, says) in cases {
        assert_has(at(uri).check().unwrap_err(), &[says]);
    }
    Resource::fixed("odd", "", "text")
        .uri("t://{as-it-is}")
        .check()
        .unwrap();
}

async fn heard(subscription: &mut Subscription) -> Vec<String> {
    let mut uris = Vec::new();
    while let Ok(uri) = tokio::time::timeout(Duration::from_secs(5), subscription.changed()).await {
        uris.push(uri);
    }
    uris
}

#[tokio::test(start_paused = true)]
async fn a_change_is_heard_once_on_each_replica_by_those_who_may_read_it() {
    let store = MemoryStore::new();
    let replica = async || {
        Agent::builder("test")
            .add_skill(Files)
            .session_store(store.clone())
            .build()
            .await
            .unwrap()
    };
    let (one, two) = (replica().await, replica().await);
    one.resource_changed("files://a");
    tokio::time::sleep(Duration::from_secs(1)).await;
    let mut subscriptions = Vec::new();
    for agent in [&one, &two] {
        subscriptions.push(
            agent
                .session(Caller::new("a"))
                .subscribe(["files://a", "files://b", "files://private/pay"])
                .await
                .unwrap(),
        );
    }
    for uri in ["files://b", "files://c", "files://private/pay"] {
        one.resource_changed(uri);
    }
    for subscription in &mut subscriptions {
        assert_eq!(heard(subscription).await, ["files://b"]);
    }

    (0..5000).for_each(|number| one.resource_changed(format!("files://z{number}")));
    for subscription in &mut subscriptions {
        let after_flood: std::collections::BTreeSet<String> =
            heard(subscription).await.into_iter().collect();
        assert_eq!(Vec::from_iter(after_flood), ["files://a", "files://b"]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_subscriber_is_told_in_its_own_spelling_of_the_uri() {
    let agent = agent_with(Files).await;
    let spellings = ["files://my%20%61", "files://my%20a"];
    let mut subscription = agent
        .session(Caller::new("a"))
        .subscribe(spellings)
        .await
        .unwrap();
    agent.resource_changed("files://my a");
    assert_eq!(heard(&mut subscription).await, spellings);
}

#[tokio::test(start_paused = true)]
async fn a_change_without_a_query_is_heard_under_every_query() {
    let agent = agent_with(Files).await;
    let uris = [
        "book://a/1",
        "book://a/1?note=x",
        "book://a/1?zoom=true",
        "book://a/12?zoom=true",
        "files://a%3Fb",
    ];
    let mut subscription = agent
        .session(Caller::new("a"))
        .subscribe(uris)
        .await
        .unwrap();
    for (changed, told) in [
        ("book://a/1", &uris[..3]),
        ("book://a/1?note=x", &uris[1..2]),
        ("files://a", &[]),
    ] {
        agent.resource_changed(changed);
        assert_eq!(heard(&mut subscription).await, told, "{changed}");
    }
}

#[tokio::test]
async fn data_is_served_as_json_unless_its_type_is_given() {
    struct Figures;

    /// Has figures.
    #[skill(name = "typed_figures")]
    impl Figures {
        /// Data.
        #[resource(uri = "figures://data")]
        fn data() -> Vec<u32> {
            vec![1]
        }

        /// Text that looks like data.
        #[resource(uri = "figures://text")]
        fn text() -> &'static str {
            "[1]"
        }
    }

    let service = skillbase_mcp::McpService::without_auth(&agent_with(Figures).await).unwrap();
    let url = serve(axum::Router::new().fallback_service(service)).await;
    for (uri, mime) in [
        ("figures://data", "application/json"),
        ("figures://text", "text/plain"),
    ] {
        let read = support::mcp::send(support::mcp::request(
            &url,
            "",
            "resources/read",
            json!({ "uri": uri }),
        ))
        .await;
        assert_eq!(read["result"]["contents"][0]["mimeType"], mime);
    }
}

#[tokio::test]
async fn subscriptions_are_bounded() {
    let session = agent_with(Files).await.session(Caller::new("a"));
    assert_has(
        session
            .subscribe((0..1001).map(|number| format!("files://{number}")))
            .await
            .unwrap_err(),
        &["at most 1000 URIs"],
    );
    let mut open = Vec::new();
    while let Ok(subscription) = session.subscribe(["files://a"]).await {
        open.push(subscription);
    }
    assert_eq!(open.len(), 7_500);
    let anyone = session.agent().session(Caller::default());
    for _ in 0..2_500 {
        open.push(anyone.subscribe(["files://a"]).await.unwrap());
    }
    assert_eq!(
        error_kind(anyone.subscribe(["files://a"]).await),
        CallErrorKind::Busy
    );
    open.pop();
    anyone.subscribe(["files://a"]).await.unwrap();
}
