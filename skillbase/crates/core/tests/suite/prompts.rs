//! Prompt templates and completion.

use schemars::JsonSchema;
use serde::Deserialize;
use skillbase::prelude::*;
use skillbase::{
    Access, CallErrorKind, CallInfo, Caller, Next, PartialArgument, PromptMessage, SkillSpec,
};
use support::*;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Tone {
    Formal,
    Friendly,
    Blunt,
}

#[tool_trait(undocumented_params)]
trait Signs {
    /// Asks for a signature.
    #[prompt]
    async fn sign(&self, #[param(complete = Self::signers)] name: &str) -> String {
        format!("Sign as {name}.")
    }

    fn signers(&self, typed: &str) -> Vec<String>;
}

#[derive(Default)]
struct Letters;

/// Writes letters.
#[skill(name = "letters", undocumented_params, multiple, traits = [Signs])]
impl Letters {
    /// Starts a letter.
    #[prompt(title = "A letter")]
    fn letter(
        #[param(complete = Self::people)] to: &str,
        tone: Option<Tone>,
        #[param(default = 1, max = 3)] pages: u8,
    ) -> Vec<PromptMessage> {
        vec![
            PromptMessage::user(format!("Write {pages} to {to}, {tone:?}.")),
            PromptMessage::assistant("Dear"),
        ]
    }

    /// Starts a notice of dismissal.
    #[prompt(access = "admin")]
    fn dismissal(#[param(complete = Self::people)] to: &str) -> String {
        format!("Dismiss {to}.")
    }

    /// Never ends.
    #[prompt(timeout = "1s")]
    async fn novel() -> &'static str {
        std::future::pending().await
    }

    async fn people(&self, typed: &str) -> Result<Vec<&'static str>, ToolError> {
        assert_ne!(typed, "panic");
        Ok(["Ada", "Alan", "Grace"]
            .into_iter()
            .filter(|name| name.starts_with(typed))
            .collect())
    }
}

impl Signs for Letters {
    fn signers(&self, typed: &str) -> Vec<String> {
        vec![format!("{typed} herself")]
    }
}

#[tokio::test(start_paused = true)]
async fn a_prompt_takes_the_pipeline_and_its_hooks() {
    let events = Events::default();
    let (around, before) = (events.clone(), events.clone());
    let builder =
        Agent::builder("test")
            .add_skill(Letters)
            .around_call(move |call: CallInfo, next: Next| {
                around.add(format!("{:?} {}", call.kind(), call.tool().name()));
                async move { next.run().await }
            });
    let builder = builder.after_call(move |_, _| before.add("after_call"));
    let session = builder.build().await.unwrap().session(Caller::new("a"));
    let messages = session
        .get_prompt("letter", r#"{"to": "Ada", "tone": "BLUNT", "pages": "2"}"#)
        .await
        .unwrap()
        .messages();
    assert_eq!(
        messages,
        [
            PromptMessage::user("Write 2 to Ada, Some(Blunt)."),
            PromptMessage::assistant("Dear")
        ]
    );
    assert_eq!(
        session
            .get_prompt("sign", r#"{"name": "Ada"}"#)
            .await
            .unwrap()
            .messages(),
        [PromptMessage::user("Sign as Ada.")]
    );
    session
        .complete_prompt("letter", PartialArgument::new("to", ""))
        .await
        .unwrap();
    assert_eq!(
        events.take(),
        [
            "Prompt letter",
            "after_call",
            "Prompt sign",
            "after_call",
            "Completion letter",
            "after_call"
        ]
    );

    assert_has(
        session
            .get_prompt("letter", r#"{"pages": 4}"#)
            .await
            .unwrap_err(),
        &["to: missing", "pages:"],
    );
    assert_has(
        session.get_prompt("leter", "{}").await.unwrap_err(),
        &["did you mean `letter`?"],
    );
    assert_lacks(
        session.get_prompt("dismisal", "{}").await.unwrap_err(),
        &["dismissal"],
    );
    assert_eq!(
        error_kind(session.get_prompt("novel", "{}").await),
        CallErrorKind::TimedOut
    );
    assert_eq!(
        error_kind(session.call("letter", "{}").await),
        CallErrorKind::Unknown
    );
}

#[tokio::test]
async fn completion_comes_from_a_function_or_an_enum_and_keeps_to_access_levels() {
    let agent = agent_with(Letters).await;
    let session = agent.session(Caller::new("a"));
    let cases: [(_, _, _, &[&str]); 5] = [
        ("letter", "to", "A", &["Ada", "Alan"]),
        ("letter", "tone", "F", &["formal", "friendly"]),
        ("letter", "pages", "", &[]),
        ("letter", "nothing", "", &[]),
        ("sign", "name", "Ada", &["Ada herself"]),
    ];
    for (prompt, argument, typed, values) in cases {
        assert_eq!(
            session
                .complete_prompt(prompt, PartialArgument::new(argument, typed))
                .await
                .unwrap(),
            values
        );
    }
    assert_eq!(
        error_kind(
            session
                .complete_prompt("letter", PartialArgument::new("to", "panic"))
                .await
        ),
        CallErrorKind::Panicked
    );
    assert_eq!(
        error_kind(
            session
                .complete_prompt("dismissal", PartialArgument::new("to", ""))
                .await
        ),
        CallErrorKind::Forbidden
    );
    assert_eq!(
        error_kind(session.get_prompt("dismissal", r#"{"to": "Ada"}"#).await),
        CallErrorKind::Forbidden
    );
    let (catalog, letters) = (agent.catalog(), agent.skill("letters").unwrap());
    assert_eq!(
        [Access::Guest, Access::User, Access::Admin]
            .map(|level| catalog.at(level).prompts_of(&letters).count()),
        [0, 3, 4]
    );
}

struct Columns;

/// Knows the columns.
#[skill(name = "columns", undocumented_params)]
impl Columns {
    /// Asks about a column.
    #[prompt]
    fn describe(
        #[param(complete = Self::tables)] table: &str,
        #[param(complete = Self::columns)] column: &str,
        #[param(complete = Self::values)] value: &str,
    ) -> String {
        format!("{table} {column} {value}")
    }

    fn tables(&self, typed: &str, call: &CallContext) -> Vec<String> {
        vec![format!("{typed} of {}", call.caller().id())]
    }

    fn columns(&self, partial: &PartialArgument) -> Vec<String> {
        vec![format!(
            "{} of {}",
            partial.typed(),
            partial.others()["table"]
        )]
    }

    async fn values(&self, partial: &PartialArgument, call: &CallContext) -> Vec<String> {
        tokio::task::yield_now().await;
        vec![format!(
            "{} of {}",
            partial.others()["table"],
            call.caller().id()
        )]
    }
}

#[tokio::test]
async fn a_completer_can_see_the_other_arguments_and_the_caller() {
    let session = agent_with(Columns).await.session(Caller::new("u-17"));
    for (argument, value) in [
        ("table", "x of u-17"),
        ("column", "x of orders"),
        ("value", "orders of u-17"),
    ] {
        let partial = PartialArgument::new(argument, "x").with_other("table", "orders");
        assert_eq!(
            session.complete_prompt("describe", partial).await.unwrap(),
            [value]
        );
    }
    // Clients send every argument that has a value, even the one that is being typed.
    assert!(
        PartialArgument::new("table", "x")
            .with_other("table", "old")
            .others()
            .is_empty()
    );
}

#[tokio::test]
async fn the_prompts_of_two_instances_are_told_apart_by_their_prefixes() {
    let agent = Agent::builder("test")
        .add_skill(Letters)
        .add_skill(SkillSpec::new(Letters).prefix("old"))
        .build()
        .await
        .unwrap();
    assert!(
        agent
            .session(Caller::new("a"))
            .get_prompt("old_sign", r#"{"name": "Ada"}"#)
            .await
            .is_ok()
    );
    let twin = skillbase::Definition::<()>::new("twin", "Signs too.")
        .prompt(skillbase::PromptTemplate::new(raw_echo("sign", json!({}))));
    assert_has(
        agent.add_skill(twin).await.unwrap_err(),
        &["the prompt `sign` of `twin` clashes", "`prefix`"],
    );
}
