//! A tool as its author describes it.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde_json::Value;

use super::questions::Ask;
use super::{CallContext, Example, Handler, Invocation, Need, Phrases, RateLimit, Run, Ui};
use crate::arguments::{Mismatch, Param, Parameter};
use crate::description::LinkedTool;
use crate::schema::{Origin, Schema};
use crate::session::Access;
use crate::util::text::sentence;

type Prepare = dyn for<'a> Fn(Invocation<'a>) -> Result<Run<'a>, Mismatch> + Send + Sync;

/// A tool made at run time. `#[tool]` expands to this, and both get the same checks when their skill is added.
///
/// ```
/// use skillbase::Tool;
///
/// #[derive(serde::Deserialize, schemars::JsonSchema)]
/// struct Shout {
///     /// What to shout.
///     text: String,
/// }
///
/// let tool = Tool::new("shout", "Writes text in capitals.", |shout: Shout| async move { shout.text.to_uppercase() });
/// ```
#[derive(Clone)]
pub struct Tool {
    pub(crate) name: String,
    pub(crate) description: String,
    pub(super) title: Option<String>,
    pub(super) icon: Option<String>,
    pub(super) ui: Option<Box<Ui>>,
    pub(super) input: Input,
    pub(super) output: Option<Output>,
    pub(super) access: Option<Access>,
    pub(super) grants: Option<Access>,
    pub(super) phrases: Phrases,
    pub(super) examples: Vec<Example>,
    pub(super) asks: Vec<Ask>,
    pub(super) approval_message: Option<String>,
    /// The method that links in descriptions know it by, if that is not its name.
    pub(crate) method: Option<String>,
    /// The `#[tool_trait]` that it came from.
    pub(crate) from_trait: Option<&'static str>,
    pub(super) timeout: Option<Duration>,
    pub(super) rate_limit: Option<RateLimit>,
    pub(super) max_result_bytes: Option<usize>,
    pub(crate) flags: Flags,
    pub(super) meta: Vec<(String, Value)>,
    pub(super) only_for: Option<String>,
    pub(super) needs: Vec<Need>,
    pub(super) prepare: Arc<Prepare>,
}

#[derive(Clone)]
pub(super) enum Input {
    Params(Vec<Param>),
    Raw(Value, Origin),
}

#[derive(Clone)]
pub(super) enum Output {
    OfType(fn() -> Option<Value>),
    Raw(Value),
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Flags {
    pub(super) approval: bool,
    pub(super) asks: bool,
    pub(super) blocking: bool,
    pub(super) read_only: bool,
    pub(super) destructive: bool,
    pub(super) idempotent: bool,
    pub(super) open_world: bool,
    pub(super) not_destructive: bool,
    pub(super) closed_world: bool,
    pub(super) pinned: bool,
    pub(super) ui_only: bool,
    pub(crate) task: bool,
    /// Whether its arguments hold those of another tool, which no strict schema can say.
    pub(crate) forwards: bool,
}

macro_rules! flag_setters {
    ($($(#[$doc:meta])* $flag:ident;)*) => {$(
        $(#[$doc])*
        #[must_use]
        pub fn $flag(mut self) -> Self {
            self.flags.$flag = true;
            self
        }
    )*};
}

impl Tool {
    /// A tool whose parameters are the fields of the struct `A`.
    pub fn new<A: Parameter + Send + 'static, Shape>(
        name: impl Into<String>,
        description: impl Into<String>,
        handler: impl Handler<A, Shape>,
    ) -> Self {
        let needs = Vec::from_iter(context_need(&handler));
        let handler = Arc::new(handler);
        let tool = Self::declared(
            name,
            description,
            [Param::new::<A>("arguments").flatten()],
            move |call| {
                let (handler, arguments) = (handler.clone(), call.arguments()?);
                Ok(Run::new(
                    async move { handler.answer(arguments, call).await },
                ))
            },
        );
        Self { needs, ..tool }
    }

    /// A tool with a JSON Schema of its own, which is normalized and enforced like any other.
    ///
    /// A keyword that cannot be enforced is refused when the tool is added, unless it is
    /// [checked elsewhere](Self::checked_elsewhere).
    pub fn raw<Shape>(
        name: impl Into<String>,
        description: impl Into<String>,
        schema: Value,
        handler: impl Handler<Value, Shape>,
    ) -> Self {
        Self {
            input: Input::Raw(schema, Origin::Raw),
            ..Self::new(name, description, handler)
        }
    }

    /// A tool with a list of parameters, whose future may borrow from the arguments and the skill.
    ///
    /// `prepare` must only decode: it can run more than once for a call, and before approval. If it takes the call's
    /// context, say so with [`needs::<CallContext>()`](Self::needs), so that hosts know that it may use its session.
    ///
    /// ```
    /// use std::borrow::Cow;
    /// use skillbase::{Param, Reply, Run, Tool};
    ///
    /// #[derive(serde::Deserialize)]
    /// struct Arguments<'a> {
    ///     #[serde(borrow)]
    ///     text: Cow<'a, str>,
    /// }
    ///
    /// let text = Param::new::<String>("text").description("What to count.").max_len(10_000);
    /// let tool = Tool::declared("count_words", "Counts words.", [text], |call| {
    ///     let Arguments { text } = call.arguments()?;
    ///     Ok(Run::new(async move { Reply::json(&text.split_whitespace().count()) }))
    /// });
    /// ```
    pub fn declared(
        name: impl Into<String>,
        description: impl Into<String>,
        params: impl IntoIterator<Item = Param>,
        prepare: impl for<'a> Fn(Invocation<'a>) -> Result<Run<'a>, Mismatch> + Send + Sync + 'static,
    ) -> Self {
        Self::erased(
            name.into(),
            description.into(),
            params.into_iter().collect(),
            Arc::new(prepare),
        )
    }

    fn erased(
        name: String,
        description: String,
        params: Vec<Param>,
        prepare: Arc<Prepare>,
    ) -> Self {
        Self {
            name,
            description,
            title: None,
            ui: None,
            icon: None,
            input: Input::Params(params),
            output: None,
            access: None,
            grants: None,
            phrases: Phrases::default(),
            examples: Vec::new(),
            asks: Vec::new(),
            approval_message: None,
            method: None,
            from_trait: None,
            timeout: None,
            rate_limit: None,
            max_result_bytes: None,
            flags: Flags::default(),
            meta: Vec::new(),
            only_for: None,
            needs: Vec::new(),
            prepare,
        }
    }

    /// Says that the handler of a [raw](Self::raw) tool checks the keywords that skillbase cannot.
    ///
    /// Arguments that the schema allows then reach the handler unchanged, with keys that it does not list.
    #[must_use]
    pub fn checked_elsewhere(mut self) -> Self {
        if let Input::Raw(_, origin) = &mut self.input {
            *origin = Origin::RawCheckedElsewhere;
        }
        self
    }

    /// Tells the model that it is deprecated. The `note`, which may be empty, says why or what to use.
    #[must_use]
    pub fn deprecated(mut self, note: impl AsRef<str>) -> Self {
        let notice = match note.as_ref().trim() {
            "" => "Deprecated.".to_owned(),
            note => sentence(&format!("Deprecated: {note}")),
        };
        self.description = format!("{}\n\n{notice}", self.description);
        self
    }

    /// Names its method, so that a link to `Self::method` in a description stands for it although its name is another.
    #[must_use]
    pub fn method(mut self, method: impl Into<String>) -> Self {
        self.method = Some(method.into());
        self
    }

    /// How descriptions refer to it, if it is called by `name`.
    pub(crate) fn linked_as<'a>(&'a self, name: &'a str) -> LinkedTool<'a> {
        LinkedTool {
            method: self.method.as_deref().unwrap_or(&self.name),
            from_trait: self.from_trait,
            own_name: &self.name,
            name,
        }
    }

    /// A name for people.
    #[must_use]
    pub fn title(mut self, title: impl Into<String>) -> Self {
        self.title = Some(title.into());
        self
    }

    /// An image that clients may show for it, as a URL that starts with `https://` or `data:image/`.
    #[must_use]
    pub fn icon(mut self, url: impl Into<String>) -> Self {
        self.icon = Some(url.into());
        self
    }

    /// Publishes the schema of `T` as that of the tool's data, if it is an object without recursion.
    #[must_use]
    pub fn output<T: JsonSchema + ?Sized>(mut self) -> Self {
        self.output = Some(Output::OfType(Schema::of_output::<T>));
        self
    }

    /// Publishes a JSON Schema, as it is written, as that of the tool's data, if it is of an object.
    #[must_use]
    pub fn raw_output(mut self, schema: Value) -> Self {
        self.output = (schema["type"] == "object").then_some(Output::Raw(schema));
        self
    }

    /// The access level that a caller needs. Without it, the tool has that of its skill.
    #[must_use]
    pub fn access(mut self, access: Access) -> Self {
        self.access = Some(access);
        self
    }

    /// Says that the tool can raise its caller to `access`, with [`CallContext::set_access`]. A host whose
    /// list of tools cannot change then shows what that unlocks from the start.
    #[must_use]
    pub fn grants(mut self, access: Access) -> Self {
        self.grants = Some(access);
        self
    }

    /// Things that a person might say to ask for this tool, in one language.
    #[must_use]
    pub fn phrases(
        mut self,
        language: &str,
        phrases: impl IntoIterator<Item: Into<String>>,
    ) -> Self {
        self.phrases.add(language, phrases);
        self
    }

    /// What a user might say, and the arguments that a model should then send. They are checked when the tool is added.
    #[must_use]
    pub fn example(mut self, request: impl Into<String>, arguments: Value) -> Self {
        self.examples.push(Example {
            request: request.into(),
            arguments,
        });
        self
    }

    /// Asks the user for a `T` before the handler runs, which reads it with [`CallContext::declared_answer`].
    /// If the user declines, the call fails. In `message`, `{name}` stands for an argument. `#[ask]` expands to this.
    ///
    /// ```
    /// use skillbase::prelude::*;
    /// use skillbase::Tool;
    ///
    /// let schema = json!({ "type": "object", "properties": { "item": { "type": "string" } } });
    /// let order = Tool::raw("order", "Orders an item.", schema, |_, call: CallContext| async move {
    ///     call.declared_answer::<u8>("count").map(|count| format!("Ordered {count}."))
    /// });
    /// let order = order.ask::<u8>("count", "How many of {item}?");
    /// ```
    #[must_use]
    pub fn ask<T: Parameter>(mut self, key: impl Into<String>, message: impl Into<String>) -> Self {
        self.asks
            .push(Ask::new::<T>(key.into(), message.into(), false));
        self.asks()
    }

    /// As [`ask`](Self::ask), but if the user declines, the handler runs and the answer is `None`.
    #[must_use]
    pub fn ask_optional<T: Parameter>(
        mut self,
        key: impl Into<String>,
        message: impl Into<String>,
    ) -> Self {
        self.asks
            .push(Ask::new::<T>(key.into(), message.into(), true));
        self.asks()
    }

    /// Each call must be approved, and the user is asked in these words. `{name}` stands for an argument.
    #[must_use]
    pub fn approval_message(mut self, message: impl Into<String>) -> Self {
        self.approval_message = Some(message.into());
        self.approval()
    }

    /// How long a call may take, instead of the agent's default.
    #[must_use]
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = Some(timeout);
        self
    }

    /// Lets each caller make at most `calls` calls in any `period`, over all their conversations and on every replica that
    /// shares the store. Callers with no ID share one count. It replaces [the agent's default](crate::AgentBuilder::rate_limit).
    #[must_use]
    pub fn rate_limit(mut self, calls: u32, period: Duration) -> Self {
        self.rate_limit = Some(RateLimit { calls, period });
        self
    }

    /// Its own limit on a result, in place of [the agent's](crate::AgentBuilder::max_result_bytes). `usize::MAX` is none.
    #[must_use]
    pub fn max_result_bytes(mut self, bytes: usize) -> Self {
        self.max_result_bytes = Some(bytes);
        self
    }

    /// Settings for one host, which checks them.
    #[must_use]
    pub fn meta(mut self, host: impl Into<String>, settings: Value) -> Self {
        self.meta.push((host.into(), settings));
        self
    }

    /// Offers the tool to one host alone.
    #[must_use]
    pub fn only_for(mut self, host: impl Into<String>) -> Self {
        self.only_for = Some(host.into());
        self
    }

    /// Declares a service that the handler takes, so that its absence is reported when the skill is added.
    #[must_use]
    pub fn needs<T: ?Sized + 'static>(mut self) -> Self {
        self.needs.push(Need::of::<T>());
        self
    }

    flag_setters! {
        /// Each call must be approved before it runs.
        approval;
        /// The handler may call [`CallContext::ask`]. A voice host must know that before a
        /// conversation starts. `#[tool]` says it of a function in whose own body it sees the call.
        asks;
        /// The handler may block, so it runs on a thread of its own. `#[tool]` says this of a function that is neither
        /// `async` nor `inline`.
        blocking;
        /// A hint that the tool changes nothing.
        read_only;
        /// A hint that the tool may destroy something. Once started, it is left to finish, unless its process exits.
        destructive;
        /// A hint that calling it twice is as calling it once.
        idempotent;
        /// A model is shown it from the start, whatever the agent's [`Disclosure`](crate::Disclosure).
        pinned;
        /// It may outlast its request, and is then followed by a handle. Its time limit is an hour unless set. It can read its
        /// session but not change it. Needs the feature `tasks`.
        #[cfg(feature = "tasks")]
        task;
        /// A hint that it deals with the outside world.
        open_world;
        /// A hint that what it changes, it only adds to. `#[tool(destructive = false)]` gives this.
        not_destructive;
        /// A hint that it keeps to its own data. `#[tool(open_world = false)]` gives this.
        closed_world;
    }
}

fn context_need<A, Shape, H: Handler<A, Shape>>(_: &H) -> Option<Need> {
    H::TAKES_CONTEXT.then(Need::of::<CallContext>)
}

impl fmt::Debug for Tool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tool")
            .field("name", &self.name)
            .finish_non_exhaustive()
    }
}
