//! Tools that skills share, and the other forms that a tool's function can have.

use std::sync::Arc;

use async_trait::async_trait;
use consumer_alone::shelf::{Labelled, Shelf};
use skillbase::prelude::*;
use skillbase::testing::Trial;
use skillbase::{Caller, Param, Run, Section, SkillSpec, Tool};
use support::*;

struct Rack<T>(Option<T>);

impl<T: Send + Sync> Labelled for Rack<T> {
    fn label(&self) -> String {
        "rack".into()
    }
}

impl<T: Clone + Send + Sync + serde::Serialize> Shelf<T> for Rack<T> {
    async fn top(&self) -> Option<T> {
        self.0.clone()
    }
}

/// Holds one thing.
#[skill(name = "rack", traits = [Labelled, Shelf::<T>])]
impl<T: Clone + Send + Sync + serde::Serialize + 'static> Rack<T> {}

#[tokio::test]
async fn a_generic_skill_offers_a_trait_and_its_supertrait_from_another_crate() {
    let session = Trial::new(Rack(Some(7_u8))).start().await.unwrap();
    assert_eq!(
        tool_names(&session.catalog().await.unwrap()),
        ["label", "top", "describe"]
    );
    assert_eq!(
        session
            .call("top", "")
            .await
            .unwrap()
            .parse::<u8>()
            .unwrap(),
        7
    );
    let loud = session
        .call("describe", r#"{"loudly": true}"#)
        .await
        .unwrap();
    assert_eq!(loud.parse::<String>().unwrap(), "RACK IS FULL");
    assert_eq!(
        session
            .read_resource("rack", "care")
            .await
            .unwrap()
            .as_text(),
        Some("Keep dry.")
    );
}

struct Bin<T>(T);

impl<T: Send + Sync> Labelled for Bin<T> {
    fn label(&self) -> String {
        "bin".into()
    }
}

/// Has a tool of its trait's name.
#[skill(name = "bin", traits = [Labelled])]
impl<T: Send + Sync + 'static> Bin<T> {
    /// Another label.
    #[tool(name = "label")]
    fn other() {}
}

#[tokio::test]
async fn a_clash_that_the_compiler_cannot_see_names_both_sources() {
    let error = Trial::new(Bin(())).start().await.unwrap_err();
    assert_has(
        error,
        &["the skill itself and the trait `Labelled`", "`label`"],
    );
}

#[tool_trait]
#[async_trait]
trait Greeter {
    /// Greets.
    #[tool(undocumented_params)]
    async fn greet(&self, name: &str) -> String {
        format!("Hello, {name}.")
    }
}

#[async_trait]
trait Echo {
    async fn echo(&self, text: &str) -> Result<String, ToolError>;
}

struct Above;
struct Below;

impl Greeter for Above {}

/// Echoes.
#[skill(name = "above", traits = [Greeter])]
#[async_trait]
impl Echo for Above {
    /// Repeats.
    #[tool]
    async fn echo(
        &self,
        /// The text.
        text: &str,
    ) -> Result<String, ToolError> {
        Ok(text.into())
    }
}

#[async_trait]
/// Echoes.
#[skill(name = "below", undocumented_params)]
impl Echo for Below {
    /// Repeats.
    #[tool(timeout = "1s")]
    async fn echo(&self, text: &str) -> Result<String, ToolError> {
        Ok(text.into())
    }
}

#[tokio::test]
async fn a_trait_s_impl_can_be_the_skill_with_async_trait_on_either_side() {
    for agent in [agent_with(Above).await, agent_with(Below).await] {
        assert_eq!(said(&agent, "echo", json!({ "text": "a" })).await, "a");
    }
    assert_eq!(
        said(&agent_with(Above).await, "greet", json!({ "name": "you" })).await,
        "Hello, you."
    );
    assert_eq!((&Above as &dyn Greeter).greet("all").await, "Hello, all.");
}

#[derive(Default)]
struct Clerk;

/// Files things.
///
/// Use `file`, never a `folder`.
#[skill(name = "clerk", undocumented_params)]
impl Clerk {
    /// Files in a task.
    #[tool(phrases(en = ["file it"], fr = ["classe-le"]))]
    async fn file(self: Arc<Self>, #[inject] call: &CallContext) -> Result<String, ToolError> {
        tokio::spawn(async move { drop(self) }).await?;
        Ok(format!(
            "{:?} {:?}",
            call.tool_name("file"),
            call.tool_name("absent")
        ))
    }

    /// Counts later.
    #[tool(timeout = "1s")]
    fn count(
        &self,
        #[param(alias = ["words", "s"])] text: &str,
    ) -> impl Future<Output = Result<usize, ToolError>> {
        std::future::ready(Ok(text.len()))
    }

    #[register]
    fn register(&self, registrar: &mut Registrar) {
        let name = registrar.tool_name("count").unwrap_or_default();
        registrar.section(Section::new("Counting").body(name));
    }
}

#[tokio::test]
async fn a_tool_can_take_an_arc_or_give_a_future_and_learn_its_final_name() {
    let agent = agent_with(
        SkillSpec::new("clerk")
            .config(json!({ "tool_name": "store" }))
            .prefix("my"),
    )
    .await;
    assert_eq!(
        said(&agent, "my_store", "").await,
        r#"Some("my_store") None"#
    );
    assert_eq!(said(&agent, "my_count", json!({ "s": "abc" })).await, "3");
    assert_has(
        agent.catalog().prompt(),
        &["Use `my_store`, never a `folder`.", "my_count"],
    );
}

#[tokio::test]
async fn with_no_language_the_phrases_of_each_are_tried() {
    let agent = agent_with("clerk").await;
    assert_eq!(agent.catalog().rank("classe-le")[0].0.name(), "file");
    let english = agent.session(Caller::new("a").with_language("en"));
    assert!(
        english
            .catalog()
            .await
            .unwrap()
            .rank("classe-le")
            .is_empty()
    );
}

#[test]
fn an_alias_by_hand_must_be_a_key_of_its_own() {
    let params = [Param::new::<u8>("a").alias("b"), Param::new::<u8>("b")];
    let tool = Tool::declared("t", "Does nothing.", params, |_| {
        Ok(Run::new(async { Ok(Reply::new()) }))
    });
    assert_has(tool.check().unwrap_err(), &["its alias `b`"]);
}
