//! The [`Skill`] trait, and the definition that it returns.

use std::any::Any;
use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use super::{Config, Field, PromptTemplate, Registrar, Resource, Setup, SkillFolder};
use crate::session::Access;
use crate::tool::{Need, Phrases, Tool, ToolError};
use crate::util::sync::BoxFuture;

/// A type that is a skill. `#[skill]` implements it, and so can you.
///
/// The type must be `Send + Sync`, which making its [`Definition`] proves.
///
/// ```
/// use skillbase::{Agent, Definition, Skill, Tool};
///
/// #[derive(serde::Deserialize, schemars::JsonSchema)]
/// struct Greet {
///     /// Whom to greet.
///     name: String,
/// }
///
/// struct Greeter;
///
/// impl Skill for Greeter {
///     fn define() -> Definition<Self> {
///         let greet = |greet: Greet| async move { format!("Hello, {}!", greet.name) };
///         Definition::new("greeter", "Greets people.").tool(Tool::new("greet", "Says hello.", greet))
///     }
/// }
///
/// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let agent = Agent::builder("host").add_skill(Greeter).build().await?;
/// assert_eq!(agent.call("greet", r#"{"name": "world"}"#).await?.text(), "Hello, world!");
/// # Ok(()) }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a skill",
    note = "put `#[skill(name = \"..\")]` on `{Self}` and `#[tool]` on its impl block, or `#[skill]` on the block alone"
)]
pub trait Skill: Sized + 'static {
    /// Describes the skill. It is called once, and no instance is needed for it.
    fn define() -> Definition<Self>;
}

/// Describes a skill of type `S`: its name, its tools, and how an instance of it is made.
///
/// A `Definition<()>` has no state, and can be added to an agent as it is.
///
/// ```
/// use skillbase::serde_json::{Value, json};
/// use skillbase::{Agent, Definition, Tool};
///
/// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let ping = Tool::raw("ping", "Answers.", json!({ "type": "object" }), |_: Value| async { "pong" });
/// let skill = Definition::new("pinger", "Shows that the agent is there.").tool(ping);
/// let agent = Agent::builder("helper").add_skill(skill).build().await?;
/// assert_eq!(agent.call("ping", "{}").await?.text(), "pong");
/// # Ok(()) }
/// ```
pub struct Definition<S = ()> {
    pub(crate) parts: Parts,
    state: PhantomData<fn(S) -> S>,
}

/// A skill's own value, with its type erased.
pub(crate) type State = Arc<dyn Any + Send + Sync>;

type ShareFn = fn(Box<dyn Any>) -> Option<State>;
type SetupFn = dyn Fn(Setup) -> BoxFuture<'static, Result<State, ToolError>> + Send + Sync;
type RegisterFn = dyn Fn(State, &mut Registrar) -> Result<(), ToolError> + Send + Sync;
type CleanupFn = dyn Fn(State) -> BoxFuture<'static, Result<(), ToolError>> + Send + Sync;

#[derive(Default)]
pub(crate) struct Parts {
    pub(super) name: String,
    pub(super) description: String,
    pub(super) instructions: String,
    pub(super) version: String,
    pub(super) env: Vec<String>,
    pub(super) programs: Vec<String>,
    pub(super) multiple: bool,
    pub(super) hints: Vec<String>,
    pub(super) access: Access,
    pub(crate) phrases: Phrases,
    pub(super) license: Option<String>,
    pub(super) compatibility: Option<String>,
    pub(super) metadata: BTreeMap<String, String>,
    pub(super) tools: Vec<Tool>,
    pub(super) resources: Vec<Resource>,
    pub(super) prompts: Vec<PromptTemplate>,
    pub(super) fields: Vec<Field>,
    pub(crate) folder: Option<SkillFolder>,
    /// The name of its Rust type, which links in descriptions may use.
    pub(super) type_name: &'static str,
    pub(super) waives_descriptions: bool,
    /// Whether its type has a `new` that is not its setup.
    pub(crate) has_unmarked_new: bool,
    pub(super) share: Option<ShareFn>,
    pub(crate) setup_needs: Vec<Need>,
    pub(crate) setup: Option<Box<SetupFn>>,
    pub(crate) register: Option<Box<RegisterFn>>,
    pub(crate) cleanup: Option<Box<CleanupFn>>,
}

impl<S: Send + Sync + 'static> Definition<S> {
    /// A skill with nothing in it yet, at version 1.0.0.
    pub fn new(name: impl Into<String>, description: impl Into<String>) -> Self {
        let parts = Parts {
            name: name.into(),
            description: description.into(),
            version: "1.0.0".into(),
            type_name: bare_type_name::<S>(),
            share: Some(|value| Some(Arc::<S>::from(value.downcast::<S>().ok()?))),
            ..Parts::default()
        };
        Self {
            parts,
            state: PhantomData,
        }
    }

    fn with(mut self, change: impl FnOnce(&mut Parts)) -> Self {
        change(&mut self.parts);
        self
    }

    /// Says which folder it was loaded from.
    #[must_use]
    pub fn loaded_from(self, folder: SkillFolder) -> Self {
        self.with(|parts| parts.folder = Some(folder))
    }

    /// How the model should use the skill. This becomes a section of the prompt.
    #[must_use]
    pub fn instructions(self, instructions: impl Into<String>) -> Self {
        self.with(|parts| parts.instructions = instructions.into())
    }

    /// The skill's version.
    #[must_use]
    pub fn version(self, version: impl Into<String>) -> Self {
        self.with(|parts| parts.version = version.into())
    }

    /// Variables that must be set and not empty.
    #[must_use]
    pub fn env(self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        self.with(|parts| parts.env.extend(names.into_iter().map(Into::into)))
    }

    /// Programs that must be on `PATH`.
    #[must_use]
    pub fn programs(self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        self.with(|parts| parts.programs.extend(names.into_iter().map(Into::into)))
    }

    /// Lets an agent have several instances, each with a `tool_name` of its own.
    #[must_use]
    pub fn multiple(self) -> Self {
        self.with(|parts| parts.multiple = true)
    }

    /// Lets a parameter that is [left to its type](crate::Param::described_by_type) go without a description.
    #[must_use]
    pub fn undocumented_params(self) -> Self {
        self.with(|parts| parts.waives_descriptions = true)
    }

    /// Words that speech recognition should expect.
    #[must_use]
    pub fn hints(self, hints: impl IntoIterator<Item: Into<String>>) -> Self {
        self.with(|parts| parts.hints.extend(hints.into_iter().map(Into::into)))
    }

    /// The access level needed for each tool, resource and prompt template that states none.
    #[must_use]
    pub fn access(self, access: Access) -> Self {
        self.with(|parts| parts.access = access)
    }

    /// Things that a person might say to ask for this skill, in one language.
    #[must_use]
    pub fn phrases(self, language: &str, phrases: impl IntoIterator<Item: Into<String>>) -> Self {
        self.with(|parts| parts.phrases.add(language, phrases))
    }

    /// The licence, for SKILL.md.
    #[must_use]
    pub fn license(self, license: impl Into<String>) -> Self {
        self.with(|parts| parts.license = Some(license.into()))
    }

    /// What the skill needs of the place where it runs, for SKILL.md.
    #[must_use]
    pub fn compatibility(self, compatibility: impl Into<String>) -> Self {
        self.with(|parts| parts.compatibility = Some(compatibility.into()))
    }

    /// An entry of free-form metadata.
    #[must_use]
    pub fn metadata(self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.with(|parts| _ = parts.metadata.insert(key.into(), value.into()))
    }

    /// A tool that every instance has.
    #[must_use]
    pub fn tool(mut self, tool: Tool) -> Self {
        self.parts.tools.push(tool);
        self
    }

    /// Adds the members of a `#[tool_trait]`, noting where its tools came from.
    pub(crate) fn with_trait(self, name: &'static str, add: fn(Self) -> Self) -> Self {
        let known = self.parts.tools.len();
        add(self).with(|parts| {
            parts
                .tools
                .iter_mut()
                .skip(known)
                .for_each(|tool| tool.from_trait = Some(name))
        })
    }

    /// A resource that every instance has.
    #[must_use]
    pub fn resource(mut self, resource: Resource) -> Self {
        self.parts.resources.push(resource);
        self
    }

    /// A prompt template that every instance has.
    #[must_use]
    pub fn prompt(mut self, prompt: PromptTemplate) -> Self {
        self.parts.prompts.push(prompt);
        self
    }

    /// Declares the configuration that [`setup`](Self::setup) reads.
    #[must_use]
    pub fn config<C: Config>(self) -> Self {
        self.with(|parts| parts.fields = C::layout().fields)
    }

    /// Declares a service that [`setup`](Self::setup) takes, so that its absence is reported with all else.
    #[must_use]
    pub fn needs<T: ?Sized + 'static>(self) -> Self {
        self.with(|parts| parts.setup_needs.push(Need::of::<T>()))
    }

    /// How an instance is made. Without it, the skill can only be added as a value.
    #[must_use]
    pub fn setup<Made>(self, setup: impl Fn(Setup) -> Made + Send + Sync + 'static) -> Self
    where
        Made: Future<Output = Result<S, ToolError>> + Send + 'static,
    {
        let erased = move |from: Setup| -> BoxFuture<'static, _> {
            let made = setup(from);
            Box::pin(async move { Ok(Arc::new(made.await?) as State) })
        };
        self.with(|parts| parts.setup = Some(Box::new(erased)))
    }

    /// Adds what depends on an instance's configuration, once it is set up.
    #[must_use]
    pub fn register(
        self,
        register: impl Fn(&Arc<S>, &mut Registrar) -> Result<(), ToolError> + Send + Sync + 'static,
    ) -> Self {
        let erased =
            move |state: State, registrar: &mut Registrar| register(&typed(state)?, registrar);
        self.with(|parts| parts.register = Some(Box::new(erased)))
    }

    /// Runs once when an instance is removed or its agent shuts down, after its calls have finished.
    #[must_use]
    pub fn cleanup<Done>(self, cleanup: impl Fn(Arc<S>) -> Done + Send + Sync + 'static) -> Self
    where
        Done: Future<Output = Result<(), ToolError>> + Send + 'static,
    {
        let erased = move |state: State| -> BoxFuture<'static, _> {
            let done = typed(state).map(&cleanup);
            Box::pin(async move { done?.await })
        };
        self.with(|parts| parts.cleanup = Some(Box::new(erased)))
    }
}

fn bare_type_name<S>() -> &'static str {
    let path = std::any::type_name::<S>().split('<').next();
    path.and_then(|path| path.rsplit("::").next())
        .unwrap_or_default()
}

fn typed<S: Send + Sync + 'static>(state: State) -> Result<Arc<S>, ToolError> {
    state
        .downcast()
        .map_err(|_| ToolError::internal("the skill is not of the type of its definition"))
}

impl<S> fmt::Debug for Definition<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Definition")
            .field("name", &self.parts.name)
            .finish_non_exhaustive()
    }
}
