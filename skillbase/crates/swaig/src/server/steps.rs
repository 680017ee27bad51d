//! Contexts and steps, which lead a voice agent through a call.

use serde_json::{Map, Value, json};

use crate::data_map::push;

/// Defines setters that each put one key into a builder's JSON.
macro_rules! setters {
    ($($(#[$doc:meta])* $name:ident($($argument:ident: $type:ty),*) => $($key:literal).+: $value:expr;)*) => {$(
        $(#[$doc])*
        pub fn $name(mut self $(, $argument: $type)*) -> Self {
            self.json$([$key])+ = json!($value);
            self
        }
    )*};
}

/// A part of a call with steps of its own, such as sales or support. Give it to `Swaig::context`.
///
/// ```
/// # mod skillbase { pub use ::skillbase::*; pub use ::skillbase_swaig as swaig; }
/// use skillbase::swaig::{Context, GatherInfo, GatherQuestion, Step};
///
/// let details = GatherInfo::new().question(GatherQuestion::new("name", "What is your name?").confirm()).then_next_step();
/// let call = Context::new("default")
///     .step(Step::new("details").text("Take the caller's details.").gather_info(details))
///     .step(Step::new("book").text("Book a table for ${global_data.name}.").functions(&["book_table"]).end());
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Context {
    name: String,
    json: Value,
}

/// How much of the conversation so far the model is shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum History {
    /// All of it.
    Keep,
    /// The dialogue, without the instructions of earlier steps.
    Default,
    /// None of it.
    Hide,
}

/// Adds a paragraph to Markdown text.
fn append(text: &mut Value, paragraph: String) {
    *text = text
        .as_str()
        .map_or(paragraph.clone(), |before| {
            format!("{before}\n\n{paragraph}")
        })
        .into();
}

fn list(title: &str, bullets: &[&str]) -> String {
    bullets.iter().fold(format!("## {title}"), |text, bullet| {
        format!("{text}\n- {bullet}")
    })
}

/// SignalWire allows no hyphen in a function's name.
fn function_names(tools: &[&str]) -> Vec<String> {
    tools.iter().map(|name| name.replace('-', "_")).collect()
}

impl Context {
    /// A context with no steps yet. A call starts in the one named `default`, so an agent's only context must have that name.
    pub fn new(name: &str) -> Self {
        Self {
            name: name.into(),
            json: json!({ "steps": [] }),
        }
    }

    /// Adds a step, after those that it has.
    pub fn step(mut self, step: Step) -> Self {
        push(&mut self.json["steps"], step.json);
        self
    }

    /// Adds a section to the context's own prompt.
    pub fn section(mut self, title: &str, body: &str) -> Self {
        push(
            &mut self.json["pom"],
            json!({ "title": title, "body": body }),
        );
        self
    }

    /// Adds a list to the context's own prompt.
    pub fn bullets(mut self, title: &str, bullets: &[&str]) -> Self {
        push(
            &mut self.json["pom"],
            json!({ "title": title, "bullets": bullets }),
        );
        self
    }

    /// What the agent may say as the context begins, in a language such as `en-US`, or in `default`.
    pub fn enter_fillers(mut self, language: &str, phrases: &[&str]) -> Self {
        self.json["enter_fillers"][language] = phrases.into();
        self
    }

    /// What the agent may say as the context ends.
    pub fn exit_fillers(mut self, language: &str, phrases: &[&str]) -> Self {
        self.json["exit_fillers"][language] = phrases.into();
        self
    }

    setters! {
        /// The context's own prompt, in place of sections.
        prompt(text: &str) => "prompt": text;
        /// The step to start at, in place of the first.
        initial_step(step: &str) => "initial_step": step;
        /// The steps that the model may go to from any step.
        valid_steps(steps: &[&str]) => "valid_steps": steps;
        /// The contexts that the model may go to.
        valid_contexts(contexts: &[&str]) => "valid_contexts": contexts;
        /// Starts the context without the conversation so far.
        isolated() => "isolated": true;
        /// What its steps show the model of the conversation, unless they say otherwise.
        history(history: History) => "history": history;
        /// The prompt for the call's summary, while the call is in this context.
        post_prompt(text: &str) => "post_prompt": text;
        /// Replaces the system prompt as the context begins.
        system_prompt(text: &str) => "system_prompt": text;
        /// A message to add as the user's as the context begins.
        user_prompt(text: &str) => "user_prompt": text;
        /// Sums up the conversation so far as the context begins.
        consolidate() => "consolidate": true;
        /// Forgets the conversation so far as the context begins.
        full_reset() => "full_reset": true;
    }

    pub(super) fn name(&self) -> &str {
        &self.name
    }

    /// Contexts as SWML has them.
    pub(super) fn by_name(contexts: &[Self]) -> Map<String, Value> {
        contexts
            .iter()
            .map(|context| (context.name.clone(), context.json.clone()))
            .collect()
    }
}

/// One stage of a [`Context`]: what the model is to do, with which tools, and where it may go next.
#[derive(Clone, Debug)]
#[must_use]
pub struct Step {
    json: Value,
}

impl Step {
    /// A step that still needs [`text`](Self::text) or a [`section`](Self::section).
    pub fn new(name: &str) -> Self {
        Self {
            json: json!({ "name": name }),
        }
    }

    /// Adds a paragraph of instructions. It may hold templates such as `${global_data.name}`.
    pub fn text(mut self, text: &str) -> Self {
        append(&mut self.json["text"], text.into());
        self
    }

    /// Adds instructions under a heading.
    pub fn section(self, title: &str, body: &str) -> Self {
        self.text(&format!("## {title}\n{body}"))
    }

    /// Adds a list of instructions under a heading.
    pub fn bullets(self, title: &str, bullets: &[&str]) -> Self {
        self.text(&list(title, bullets))
    }

    setters! {
        /// What must be so before the model may go on.
        criteria(text: &str) => "step_criteria": text;
        /// The only tools that the model may call. Without this, it keeps those of the step before.
        functions(tools: &[&str]) => "functions": function_names(tools);
        /// The steps that the model may go to. `next` is the one after this.
        valid_steps(steps: &[&str]) => "valid_steps": steps;
        /// The contexts that the model may go to.
        valid_contexts(contexts: &[&str]) => "valid_contexts": contexts;
        /// Leaves the steps after this one. It does not hang up.
        end() => "end": true;
        /// Has the model go on without waiting for the caller.
        skip_user_turn() => "skip_user_turn": true;
        /// Goes on to the next step by itself.
        skip_to_next_step() => "skip_to_next_step": true;
        /// What the model is shown of the conversation so far.
        history(history: History) => "history": history;
        /// Replaces the system prompt as the step begins.
        system_prompt(text: &str) => "reset"."system_prompt": text;
        /// A message to add as the user's as the step begins.
        user_prompt(text: &str) => "reset"."user_prompt": text;
        /// Sums up the conversation so far as the step begins.
        consolidate() => "reset"."consolidate": true;
        /// Forgets the conversation so far as the step begins.
        full_reset() => "reset"."full_reset": true;
        /// Has SignalWire ask questions as the step begins.
        gather_info(questions: GatherInfo) => "gather_info": questions.json;
    }
}

/// Questions that SignalWire asks one at a time in a [`Step`]. The answers go into the call's global data.
#[derive(Clone, Debug)]
#[must_use]
pub struct GatherInfo {
    json: Value,
}

impl Default for GatherInfo {
    fn default() -> Self {
        Self::new()
    }
}

impl GatherInfo {
    /// No questions yet.
    pub fn new() -> Self {
        Self {
            json: json!({ "questions": [] }),
        }
    }

    /// Adds a question, after those that it has.
    pub fn question(mut self, question: GatherQuestion) -> Self {
        push(&mut self.json["questions"], question.json);
        self
    }

    setters! {
        /// What the model is told before the first question.
        prompt(text: &str) => "prompt": text;
        /// The key of the global data that the answers go under. Without it, they are at the top.
        output_key(key: &str) => "output_key": key;
        /// Goes to the next step after the last answer.
        then_next_step() => "completion_action": "next_step";
        /// Goes to a step after the last answer.
        then_step(step: &str) => "completion_action": step;
        /// Hides the other questions and their answers while each is asked.
        isolated() => "isolated": true;
    }
}

/// One question of a [`GatherInfo`]. Its answer is text, unless it is set otherwise.
#[derive(Clone, Debug)]
#[must_use]
pub struct GatherQuestion {
    json: Value,
}

impl GatherQuestion {
    /// A question, and the key that its answer is kept under.
    pub fn new(key: &str, question: &str) -> Self {
        Self {
            json: json!({ "key": key, "question": question }),
        }
    }

    setters! {
        /// Takes a whole number for an answer.
        integer() => "type": "integer";
        /// Takes any number for an answer.
        number() => "type": "number";
        /// Takes yes or no for an answer.
        boolean() => "type": "boolean";
        /// Has the answer read back and confirmed.
        confirm() => "confirm": true;
        /// More for the model to know when it asks.
        prompt(text: &str) => "prompt": text;
        /// The tools that the model may call while it asks.
        functions(tools: &[&str]) => "functions": function_names(tools);
        /// Whether the other questions and their answers are hidden while this one is asked. It overrides
        /// [`GatherInfo::isolated`] either way.
        isolated(is_isolated: bool) => "isolated": is_isolated;
    }
}
