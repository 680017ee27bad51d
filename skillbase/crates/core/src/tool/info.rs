//! A tool once it has been checked, as hosts read it.

use std::any::TypeId;
use std::fmt;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use serde_json::Value;

use super::definition::{Input, Output};
use super::names::{check_icon, check_tool_name};
use super::questions::{self, DeclaredQuestion};
use super::threads::Threads;
use super::ui::Ui;
use super::wording::Wording;
use super::{
    CallContext, CallError, Example, Invocation, Need, Phrases, RateLimit, Run, Services, Tool,
};
use crate::arguments::{ArgumentPolicy, Mismatch, Signature, ValueType};
use crate::description::{LinkedTool, Links};
use crate::schema::Literal;
use crate::secret::Secret;
use crate::session::Access;
use crate::util::sync::lock;
use crate::util::text::excerpt;

/// The time limit of a task that sets none.
const TASK_TIMEOUT: Duration = Duration::from_secs(3600);

/// What hosts, listings and hooks can read of a tool. It is cheap to clone.
#[derive(Clone)]
pub struct ToolInfo(Arc<Named>);

/// A tool as one instance offers it.
#[derive(Clone)]
struct Named {
    name: String,
    /// The author's description with its links resolved, and with what is added to it, such as the caller's phrases.
    description: String,
    access: Access,
    /// The tool's settings for each host, laid over those of its skill's configuration.
    meta: Vec<(String, Value)>,
    compiled: Arc<Compiled>,
}

/// What is built once for a tool, however many instances and names it has.
struct Compiled {
    tool: Tool,
    signature: Signature,
    examples: Vec<Example>,
    questions: Vec<DeclaredQuestion>,
    approval: Option<Wording>,
    output: Option<Value>,
    /// Made when a host first holds a result to the output schema.
    output_check: OnceLock<Literal>,
    /// Made when the tool first needs a thread.
    threads: OnceLock<Box<Threads>>,
    /// What hosts have made of it, by type.
    derived: Mutex<Services>,
}

macro_rules! flag_getters {
    ($($(#[$doc:meta])* $getter:ident => $flag:ident;)*) => {$(
        $(#[$doc])*
        pub fn $getter(&self) -> bool {
            self.0.compiled.tool.flags.$flag
        }
    )*};
}

impl ToolInfo {
    /// Checks a tool and builds its schemas.
    pub(crate) fn new(tool: Tool) -> Result<Self, String> {
        Self::new_as("tool", tool)
    }

    /// As [`new`](Self::new), for a tool that stands for a `role`, such as a prompt.
    pub(crate) fn new_as(role: &str, tool: Tool) -> Result<Self, String> {
        Self::with_links(role, tool, &Links::default())
    }

    /// As [`new_as`](Self::new_as), with the tools that its descriptions may mention.
    pub(crate) fn with_links(role: &str, tool: Tool, links: &Links<'_>) -> Result<Self, String> {
        // A resource's name is a path, and has its own check.
        if role != "resource" {
            check_tool_name(&tool.name)?;
        }
        let fail = |problem: &dyn fmt::Display| format!("{role} `{}`: {problem}", tool.name);
        if tool.description.trim().is_empty() {
            return Err(fail(
                &"it has no description; a model chooses tools by theirs",
            ));
        }
        let flags = tool.flags;
        let contradictions = [
            (
                flags.read_only && flags.destructive,
                "`read_only` and `destructive`",
            ),
            (
                flags.not_destructive && flags.destructive,
                "`destructive` and `not_destructive`",
            ),
            (
                flags.task && tool.grants.is_some(),
                "a `task`, which cannot change its session, and one that `grants` a level",
            ),
            (
                flags.closed_world && flags.open_world,
                "`open_world` and `closed_world`",
            ),
        ];
        if let Some((_, both)) = contradictions.iter().find(|(holds, _)| *holds) {
            return Err(fail(&format_args!("it cannot be both {both}; remove one")));
        }
        tool.rate_limit
            .map(RateLimit::check)
            .transpose()
            .map_err(|problem| fail(&problem))?;
        tool.icon
            .as_deref()
            .map(check_icon)
            .transpose()
            .map_err(|problem| fail(&problem))?;
        tool.ui
            .as_deref()
            .map(Ui::check)
            .transpose()
            .map_err(|problem| fail(&problem))?;
        let signature = match &tool.input {
            Input::Params(params) => Signature::of_linked_params(params, links),
            Input::Raw(schema, origin) => Signature::of_raw(schema, *origin),
        };
        let mut signature = signature.map_err(|error| fail(&error))?;
        signature.tool_name.clone_from(&tool.name);
        if Secret::is_in(&signature.schema.json) {
            return Err(fail(
                &"a `Secret` must not come from the model; make it a field of the skill's configuration",
            ));
        }
        let examples = tool
            .examples
            .iter()
            .map(|example| example.checked(&signature));
        let examples = examples
            .collect::<Result<_, _>>()
            .map_err(|problem| fail(&problem))?;
        let questions =
            questions::check_all(&tool.asks, &signature).map_err(|problem| fail(&problem))?;
        let approval = tool
            .approval_message
            .as_ref()
            .map(|message| Wording::new(message, &signature));
        let approval = approval.transpose().map_err(|problem| fail(&problem))?;
        let (name, access) = (tool.name.as_str().into(), tool.access.unwrap_or_default());
        // A task may answer with its handle, which a client would hold to the schema.
        let output = tool
            .output
            .as_ref()
            .filter(|_| !flags.task)
            .and_then(|output| match output {
                Output::OfType(schema) => schema().map(|mut schema| {
                    links.resolve_in_schema(&mut schema);
                    schema
                }),
                Output::Raw(schema) => Some(schema.clone()),
            });
        let meta = tool.meta.to_vec();
        let is_parameter = |word: &str| signature.rule_of(word).is_some();
        // A raw tool's words may be another server's, and are left as they are.
        let description = match tool.input {
            Input::Params(_) => links.resolve(&tool.description, is_parameter),
            Input::Raw(..) => tool.description.clone(),
        };
        Ok(Self(Arc::new(Named {
            name,
            description,
            access,
            meta,
            compiled: Arc::new(Compiled {
                tool,
                signature,
                examples,
                questions,
                approval,
                output,
                output_check: OnceLock::new(),
                threads: OnceLock::new(),
                derived: Mutex::default(),
            }),
        })))
    }

    /// The name that it is called by.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// What the model is told of it.
    pub fn description(&self) -> &str {
        &self.0.description
    }

    /// Its name for people.
    pub fn title(&self) -> Option<&str> {
        self.0.compiled.tool.title.as_deref()
    }

    /// The URL of its icon.
    pub fn icon(&self) -> Option<&str> {
        self.0.compiled.tool.icon.as_deref()
    }

    /// The normalized schema of its arguments.
    pub fn schema(&self) -> &Value {
        &self.0.compiled.signature.schema.json
    }

    /// The type of one of its parameters, by its name or an alias.
    pub fn parameter(&self, name: &str) -> Option<ValueType<'_>> {
        self.signature().value_type(name)
    }

    /// Arguments from a source that has only text, each read as its parameter's type. An empty text for any other
    /// type than text was not filled in, and is left out.
    pub fn read_arguments(&self, texts: impl IntoIterator<Item = (String, String)>) -> Value {
        self.signature().read_texts(texts)
    }

    /// The arguments that the tool would be given for `text`, with no call made.
    ///
    /// # Errors
    ///
    /// If they do not fit its schema, and cannot be repaired.
    pub fn check_arguments(&self, text: &str, policy: &ArgumentPolicy) -> Result<Value, CallError> {
        self.signature()
            .repair(text, policy, false)
            .map_err(|faults| CallError::invalid(self.name(), faults))
    }

    /// Its examples, in the order written.
    pub fn examples(&self) -> &[Example] {
        &self.0.compiled.examples
    }

    /// The schema of its data.
    pub fn output_schema(&self) -> Option<&Value> {
        self.0.compiled.output.as_ref()
    }

    /// Holds `data`, of about `bytes` bytes, to the output schema.
    ///
    /// # Errors
    ///
    /// With the place where it contradicts the schema. No value is quoted.
    pub fn check_output(&self, data: &Value, bytes: usize) -> Result<(), String> {
        let Some(schema) = self.output_schema() else {
            return Ok(());
        };
        let literal = self
            .0
            .compiled
            .output_check
            .get_or_init(|| Literal::lenient(schema));
        literal
            .check(data, bytes)
            .map_err(|violation| match violation.path().as_str() {
                "" => violation.problem(),
                path => format!("`{path}`: {}", violation.problem()),
            })
    }

    /// What `make` gave the first time that a `T` was asked for. Tools that differ only in their name, description,
    /// access level or `meta` share it.
    pub fn derived<T: Clone + Send + Sync + 'static>(&self, make: impl FnOnce() -> T) -> T {
        let mut derived = lock(&self.0.compiled.derived);
        derived.get().cloned().unwrap_or_else(|| {
            let made = make();
            derived.add(made.clone());
            made
        })
    }

    /// The access level that a caller needs.
    pub fn access(&self) -> Access {
        self.0.access
    }

    /// The access level that it can raise its caller to, if it says that it can.
    pub fn grants(&self) -> Option<Access> {
        self.0.compiled.tool.grants
    }

    /// Whether it can read or change its session, by itself or through a tool that it calls.
    pub(crate) fn takes_context(&self) -> bool {
        self.forwards() || self.takes::<CallContext>()
    }

    /// Whether it can reach its session in any way.
    pub fn uses_session(&self) -> bool {
        self.takes_context() || self.takes::<crate::Session>()
    }

    fn takes<Service: 'static>(&self) -> bool {
        self.needs()
            .iter()
            .any(|need| need.id == TypeId::of::<Service>())
    }

    /// Whether `name` is one of its parameters, or an alias of one.
    pub fn has_parameter(&self, name: &str) -> bool {
        let mut probe = serde_json::json!({ name: 0 });
        self.signature().resolve_aliases(&mut probe);
        probe.get(name).is_none() || self.schema()["properties"].get(name).is_some()
    }

    /// Each other key that it takes for a parameter, with that parameter's name.
    pub fn aliases(&self) -> &[(String, String)] {
        self.signature().aliases()
    }

    /// Whether its handler is given keys that its schema does not list.
    pub fn takes_any_key(&self) -> bool {
        match self.schema().get("additionalProperties") {
            Some(others) => others != false,
            None => matches!(self.0.compiled.tool.input, Input::Raw(..)),
        }
    }

    /// Its own time limit.
    pub fn timeout(&self) -> Option<Duration> {
        self.0
            .compiled
            .tool
            .timeout
            .or(self.is_task().then_some(TASK_TIMEOUT))
    }

    /// Its phrases in a language. `fr-CA` falls back to `fr`, and no language to the one written first.
    pub fn phrases(&self, language: Option<&str>) -> &[String] {
        self.0.compiled.tool.phrases.of(language)
    }

    /// Its phrases in every language.
    pub fn all_phrases(&self) -> impl Iterator<Item = &str> {
        let all = self.phrases_by_language().to_expect(None);
        all.into_iter().map(String::as_str)
    }

    pub(crate) fn phrases_by_language(&self) -> &Phrases {
        &self.0.compiled.tool.phrases
    }

    /// The name that its author gave it, before any prefix or renaming.
    pub(crate) fn own_name(&self) -> &str {
        &self.0.compiled.tool.name
    }

    /// Its settings for a host.
    pub fn meta(&self, host: &str) -> Option<&Value> {
        self.0
            .meta
            .iter()
            .rev()
            .find(|(known, _)| known == host)
            .map(|(_, settings)| settings)
    }

    /// Whether a host should offer it.
    pub fn is_for(&self, host: &str) -> bool {
        self.0
            .compiled
            .tool
            .only_for
            .as_ref()
            .is_none_or(|only| only == host)
    }

    /// Whether every host offers it.
    pub(crate) fn is_for_any_host(&self) -> bool {
        self.0.compiled.tool.only_for.is_none()
    }

    flag_getters! {
        /// Whether each call must be approved.
        needs_approval => approval;
        /// Whether it says that it may ask the user a question.
        may_ask => asks;
        /// Whether it runs on a thread of its own.
        is_blocking => blocking;
        /// Whether it changes nothing.
        is_read_only => read_only;
        /// Whether it may destroy something.
        is_destructive => destructive;
        /// Whether calling it twice is as calling it once.
        is_idempotent => idempotent;
        /// Whether it deals with the outside world.
        is_open_world => open_world;
        /// Whether its author wants a model to be shown it from the start.
        is_pinned => pinned;
        /// Whether it may outlast its request.
        is_task => task;
    }

    /// Whether it is safe to run again when it is not known how far it came.
    pub(crate) fn is_repeatable(&self) -> bool {
        self.is_read_only() || self.is_idempotent()
    }

    pub(crate) fn rate_limit(&self) -> Option<RateLimit> {
        self.0.compiled.tool.rate_limit
    }

    pub(crate) fn max_result_bytes(&self) -> Option<usize> {
        self.0.compiled.tool.max_result_bytes
    }

    /// Whether its arguments hold those of another tool, which no strict schema can say.
    pub fn forwards(&self) -> bool {
        self.0.compiled.tool.flags.forwards
    }

    /// Whether it may destroy something, if its author has said.
    pub fn destructive_hint(&self) -> Option<bool> {
        let flags = self.0.compiled.tool.flags;
        (flags.destructive || flags.not_destructive).then_some(flags.destructive)
    }

    /// Whether it deals with the outside world, if its author has said.
    pub fn open_world_hint(&self) -> Option<bool> {
        let flags = self.0.compiled.tool.flags;
        (flags.open_world || flags.closed_world).then_some(flags.open_world)
    }

    /// Adds a skill's settings for a host under the tool's own.
    pub(crate) fn inherit_meta(
        &mut self,
        host: &str,
        mut settings: serde_json::Map<String, Value>,
    ) {
        match self.meta(host) {
            Some(Value::Object(own)) => settings.extend(own.clone()),
            Some(_) => return,
            None => {}
        }
        Arc::make_mut(&mut self.0)
            .meta
            .push((host.to_owned(), settings.into()));
    }

    /// The access level that its author gave it, apart from its skill's.
    pub(crate) fn own_access(&self) -> Option<Access> {
        self.0.compiled.tool.access
    }

    /// This tool under the name and access level of `other`.
    pub(crate) fn standing_for(&self, other: &Self) -> Self {
        let mut tool = self.clone();
        tool.rename(other.name().to_owned());
        tool.set_access(other.access());
        tool
    }

    pub(crate) fn rename(&mut self, name: String) {
        Arc::make_mut(&mut self.0).name = name;
    }

    /// The tool with `values` as the only ones for a parameter.
    pub(crate) fn with_choices(
        &self,
        parameter: &str,
        values: Vec<Value>,
        links: &Links<'_>,
    ) -> Result<Self, String> {
        let mut tool = self.0.compiled.tool.clone();
        let params = match &mut tool.input {
            Input::Params(params) => &mut params[..],
            Input::Raw(..) => &mut [],
        };
        let place = format!(
            "the parameter `{}` of `{}`",
            excerpt(parameter),
            self.name()
        );
        let Some(param) = params.iter_mut().find(|param| param.name == parameter) else {
            return Err(format!(
                "`choices` names {place}, and the function has no such parameter; correct the name"
            ));
        };
        if values.is_empty() {
            return Err(format!("{place} has no choices; give it at least one"));
        }
        let (keyword, limit) = match self.schema()["properties"][parameter]["type"].as_str() {
            Some("array") => ("items", serde_json::json!({ "enum": values })),
            _ => ("enum", values.into()),
        };
        param.keywords.insert(keyword.into(), limit);
        Self::with_links("tool", tool, links)
    }

    pub(crate) fn linked(&self) -> LinkedTool<'_> {
        self.0.compiled.tool.linked_as(self.name())
    }

    /// Gives the tools that its descriptions mention their names in `links`.
    pub(crate) fn relink(&mut self, role: &str, links: &Links<'_>) {
        let Compiled { tool, output, .. } = &*self.0.compiled;
        // Most tools mention none, and go on sharing what was built for their skill.
        let mentions_any = tool.description.contains(['`', '['])
            || [self.schema()]
                .into_iter()
                .chain(output)
                .any(|schema| schema.to_string().contains('`'));
        if mentions_any
            && matches!(tool.input, Input::Params(_))
            && let Ok(Self(linked)) = Self::with_links(role, tool.clone(), links)
        {
            let named = Arc::make_mut(&mut self.0);
            named.description.clone_from(&linked.description);
            named.compiled = linked.compiled.clone();
        }
    }

    pub(crate) fn set_access(&mut self, access: Access) {
        Arc::make_mut(&mut self.0).access = access;
    }

    /// Adds a paragraph to its description.
    pub(crate) fn add_to_description(&mut self, paragraph: &str) {
        let description = format!("{}\n\n{paragraph}", self.description());
        Arc::make_mut(&mut self.0).description = description;
    }

    pub(super) fn definition(&self) -> &Tool {
        &self.0.compiled.tool
    }

    pub(crate) fn threads(&self) -> &Threads {
        self.0
            .compiled
            .threads
            .get_or_init(|| Box::new(Threads::new()))
    }

    pub(crate) fn questions(&self) -> &[DeclaredQuestion] {
        &self.0.compiled.questions
    }

    pub(crate) fn approval_wording(&self) -> Option<&Wording> {
        self.0.compiled.approval.as_ref()
    }

    pub(crate) fn needs(&self) -> &[Need] {
        &self.0.compiled.tool.needs
    }

    pub(crate) fn signature(&self) -> &Signature {
        &self.0.compiled.signature
    }

    pub(crate) fn prepare<'a>(&self, call: Invocation<'a>) -> Result<Run<'a>, Mismatch> {
        (self.0.compiled.tool.prepare)(call)
    }
}

impl Tool {
    /// Makes the checks that adding the tool would, for leaving out a faulty one that came from elsewhere.
    ///
    /// # Errors
    ///
    /// If its name, description or schema would be refused.
    pub fn check(&self) -> Result<(), super::ToolError> {
        ToolInfo::new(self.clone())
            .map(drop)
            .map_err(super::ToolError::new)
    }
}

impl fmt::Debug for ToolInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ToolInfo")
            .field("name", &self.0.name)
            .field("access", &self.0.access)
            .finish_non_exhaustive()
    }
}
