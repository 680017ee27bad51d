//! What a caller says stays text, and what an author writes stays a template.

use serde_json::Value;
use skillbase::prelude::*;
use skillbase::{Section, SessionPlan};
use skillbase_swaig::{CallSettings, IncomingCall, action};
use support::*;

use crate::platform::{Platform, mount, voice};

struct Messages;

/// Sends messages.
#[skill(name = "messages", undocumented_params)]
impl Messages {
    /// Sends what the caller says, in several ways.
    #[tool]
    fn send(text: &str, #[inject] call: &CallContext) -> Result<Reply, ToolError> {
        call.update_skill_data(|kept: &mut String| *kept = text.into())?;
        let body = format!("From ${{call.from}}: {text}");
        Ok(Reply::verbatim(text)
            .with_action(action::send_sms("+15555550100", "+15555550101").body(body))
            .with_action(action::say(format!(
                "${}",
                text.replace(' ', "").to_uppercase()
            )))
            .with_action(action::switch_context(text)))
    }

    /// Says what was sent last.
    #[tool]
    fn repeat(#[inject] call: &CallContext) -> Result<Reply, ToolError> {
        Ok(Reply::verbatim(call.skill_data::<String>()?))
    }

    /// Says the last digits of the calling number.
    #[tool]
    fn digits(text: &str) -> Reply {
        Reply::verbatim(format!("${{call.from.slice(-4)}} {text}"))
    }
}

/// Each template in `value`, up to its closing brace.
fn templates(value: &Value) -> Vec<String> {
    let text = value.to_string();
    let opened = text
        .match_indices('{')
        .filter(|(at, _)| text[..*at].ends_with(['$', '%', '@']));
    opened
        .map(|(at, _)| text[at + 1..].split('}').next().unwrap().to_owned())
        .collect()
}

#[tokio::test]
async fn a_caller_s_words_open_no_template_and_the_author_s_still_do() {
    let url = mount(Agent::builder("test").add_skill(Messages), voice()).await;
    let mut platform = Platform::dial(&url, "c1").await;
    for text in [
        "${envs.KEY}",
        "a %{call.to} b",
        "@{sleep 9}",
        "{envs.KEY}",
        "$ {envs.KEY}",
        "$${${envs.KEY}}",
        "${",
        "${1+1}",
    ] {
        let mut reply = platform.call("send", json!({ "text": text })).await;
        // Skill data comes back to the skill, which must get what it stored.
        assert_eq!(
            reply["action"][0].take()["set_global_data"]["skill:messages"],
            text
        );
        assert_eq!(templates(&reply), ["call.from"], "{reply}");
        assert_eq!(
            templates(&platform.call("repeat", json!({})).await),
            [""; 0],
            "{text}"
        );
    }
    let mut platform = Platform::dial(&url, "c2").await;
    let reply = platform
        .call("digits", json!({ "text": "$5, or 10%" }))
        .await;
    assert_eq!(
        reply["action"][0]["say"],
        "${call.from.slice(-4)} $5, or 10%"
    );
}

#[tokio::test]
async fn a_claim_opens_no_template_in_the_prompt() {
    let builder = Agent::builder("test")
        .prompt("Greet ${call.from}.")
        .on_session(|plan: SessionPlan| async move {
            let shop: String = plan.caller().claim("shop").unwrap_or_default();
            Ok(plan.section(Section::new("Shop").body(shop)))
        });
    let url = mount(builder, voice()).await;
    let platform = Platform::dial(&format!("{url}?shop=%24%7Benvs.KEY%7D"), "c1").await;
    assert_has(&platform.document, &["envs.KEY"]);
    assert_eq!(templates(&platform.document), ["call.from"]);
}

#[tokio::test]
async fn json_and_keys_hide_no_template() {
    let choose = |call: IncomingCall| async move {
        let data: Value = serde_json::from_str(call.query("data").as_deref().unwrap()).unwrap();
        let name = data["name"].as_str().unwrap();
        Ok(CallSettings::new()
            .section(Section::new("Name").body(name))
            .global_data(name, 1))
    };
    let url = mount(
        Agent::builder("test").add_skill(Messages),
        voice().per_call(choose),
    )
    .await;
    let platform = Platform::dial(
        &format!("{url}?data=%7B%22name%22:%22%5Cu0024%7Benvs.KEY%7D%22%7D"),
        "c1",
    )
    .await;
    assert_eq!(templates(&platform.document), [""; 0]);
    let mut platform = Platform {
        document: Platform::dial(
            &mount(Agent::builder("test").add_skill(Messages), voice()).await,
            "c1",
        )
        .await
        .document,
        ..platform
    };
    let mut reply = platform
        .call("send", json!({ "text": "\"$ {envs.KEY}\"" }))
        .await;
    reply["action"][0].take();
    assert_eq!(templates(&reply), ["call.from"]);
}

#[tokio::test]
async fn braces_that_the_author_configured_disarm_nothing() {
    let settings = voice()
        .global_data("sms", "Hello {name}, call us from home")
        .per_call(|_| async { Ok(CallSettings::new()) });
    let url = mount(
        Agent::builder("test")
            .prompt("Greet ${call.from}.")
            .add_skill(Messages),
        settings,
    )
    .await;
    let platform = Platform::dial(&format!("{url}?id=%7Bcall-from%7D"), "c1").await;
    assert_eq!(templates(&platform.document), ["call.from"]);
    let mut platform = Platform {
        global_data: platform.ai()["global_data"].clone(),
        ..Platform::dial(&url, "c2").await
    };
    assert_eq!(
        templates(&platform.call("send", json!({ "text": "Hi" })).await),
        ["call.from"]
    );
}
