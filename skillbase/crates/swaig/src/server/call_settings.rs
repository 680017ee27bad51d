//! The settings that go into a call's document, which an agent has and each call can add to.

use serde_json::{Map, Value, json};
use skillbase::Section;

use super::steps::Context;

/// What one call has besides the agent's own settings. Return it from [`Swaig::per_call`](super::Swaig::per_call).
///
/// Needs the feature `swaig`.
///
/// Its languages, its contexts and its way to answer take the place of the agent's. Its parameters and global data replace
/// those of the same name. All else is added after the agent's.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct CallSettings {
    /// Laid over the `ai` verb.
    pub(super) ai: Map<String, Value>,
    pub(super) before_answer: Vec<Value>,
    pub(super) before_ai: Vec<Value>,
    pub(super) after_ai: Vec<Value>,
    pub(super) answer: Answer,
    pub(super) contexts: Vec<Context>,
    pub(super) sections: Vec<Section>,
}

#[derive(Clone, Debug, Default)]
pub(super) enum Answer {
    #[default]
    Usual,
    With(Value),
    Never,
}

/// Adds `more` to `base`: objects key by key, lists end to end, and anything else in its place.
pub(super) fn overlay(base: &mut Value, more: Value) {
    match (base, more) {
        (Value::Object(base), Value::Object(more)) => more
            .into_iter()
            .for_each(|(key, value)| overlay(base.entry(key).or_insert(Value::Null), value)),
        (Value::Array(base), Value::Array(more)) => base.extend(more),
        (base, more) => *base = more,
    }
}

fn is_answer(verb: &Value) -> bool {
    verb == "answer" || verb.get("answer").is_some()
}

/// The methods that both `Swaig` and `CallSettings` have. Each has a `settings_mut` for them.
macro_rules! document_methods {
    () => {
        /// Lays a value over a key of the `ai` verb, for whatever has no method here: `ai("prompt", json!({ "temperature": 0.3 }))`.
        pub fn ai(mut self, key: &str, value: Value) -> Self {
            overlay(self.settings_mut().ai.entry(key).or_insert(Value::Null), value);
            self
        }

        /// Asks the model for a summary when the call ends.
        pub fn post_prompt(self, text: &str) -> Self {
            self.ai("post_prompt", json!({ "text": text }))
        }

        /// Adds a language that the agent speaks.
        pub fn language(self, language: Language) -> Self {
            self.ai("languages", json!([language.0]))
        }

        /// Has a word spoken as another spelling.
        pub fn pronounce(self, word: &str, as_if: &str, ignore_case: bool) -> Self {
            self.ai("pronounce", json!([{ "replace": word, "with": as_if, "ignore_case": ignore_case }]))
        }

        /// Adds words that speech recognition should expect.
        pub fn hints(self, hints: impl IntoIterator<Item: Into<String>>) -> Self {
            self.ai("hints", hints.into_iter().map(Into::<String>::into).collect())
        }

        /// Has what was heard corrected to `hint` where it matches `pattern`.
        pub fn pattern_hint(self, hint: &str, pattern: &str, ignore_case: bool) -> Self {
            self.replacing_hint(hint, pattern, hint, ignore_case)
        }

        /// Has `hint` expected, and what was heard changed to `replace` where it matches `pattern`.
        pub fn replacing_hint(self, hint: &str, pattern: &str, replace: &str, ignore_case: bool) -> Self {
            let hint = json!({ "hint": hint, "pattern": pattern, "replace": replace, "ignore_case": ignore_case });
            self.ai("hints", json!([hint]))
        }

        /// Sets one of SignalWire's AI parameters.
        pub fn param(self, name: &str, value: impl Into<Value>) -> Self {
            self.ai("params", json!({ name: value.into() }))
        }

        /// Sets a value that a call starts with.
        pub fn global_data(self, key: &str, value: impl Into<Value>) -> Self {
            self.ai("global_data", json!({ key: value.into() }))
        }

        /// Switches on functions of SignalWire's own, such as `check_time`.
        pub fn native_functions(self, names: &[&str]) -> Self {
            self.ai("SWAIG", json!({ "native_functions": names }))
        }

        /// What the agent may say, in a language, while a function of SignalWire's own runs, such as `next_step`.
        pub fn internal_fillers(self, function: &str, language: &str, phrases: &[&str]) -> Self {
            self.ai("SWAIG", json!({ "internal_fillers": { function: { language: phrases } } }))
        }

        /// Borrows functions from another SWAIG server.
        pub fn include(self, url: &str, functions: &[&str]) -> Self {
            self.ai("SWAIG", json!({ "includes": [{ "url": url, "functions": functions }] }))
        }

        /// Adds a context, with its steps.
        pub fn context(mut self, context: Context) -> Self {
            self.settings_mut().contexts.push(context);
            self
        }

        /// Gives the `answer` verb options, such as `json!({ "max_duration": 600 })`.
        pub fn answer(mut self, options: Value) -> Self {
            self.settings_mut().answer = Answer::With(options);
            self
        }

        /// Leaves the `answer` verb out, for a call that is already answered.
        pub fn without_answer(mut self) -> Self {
            self.settings_mut().answer = Answer::Never;
            self
        }

        /// Adds a SWML verb before the call is answered.
        pub fn verb_before_answer(mut self, verb: Value) -> Self {
            self.settings_mut().before_answer.push(verb);
            self
        }

        /// Adds a SWML verb between the answer and the agent, such as `record_call`.
        pub fn verb_before_ai(mut self, verb: Value) -> Self {
            self.settings_mut().before_ai.push(verb);
            self
        }

        /// Adds a SWML verb for when the agent has finished.
        pub fn verb_after_ai(mut self, verb: Value) -> Self {
            self.settings_mut().after_ai.push(verb);
            self
        }
    };
}
pub(super) use document_methods;

impl CallSettings {
    /// Nothing besides the agent's own settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a section at the end of the prompt.
    pub fn section(mut self, section: Section) -> Self {
        self.sections.push(section);
        self
    }

    document_methods!();

    fn settings_mut(&mut self) -> &mut Self {
        self
    }

    /// An agent's settings, with one call's laid over them.
    pub(super) fn with(mut self, call: Self) -> Self {
        if !call.contexts.is_empty() || call.of_ai("prompt").get("contexts").is_some() {
            self.contexts.clear();
            if let Some(prompt) = self.ai.get_mut("prompt").and_then(Value::as_object_mut) {
                prompt.remove("contexts");
            }
        }
        if !matches!(call.answer, Answer::Usual) {
            self.before_answer.retain(|verb| !is_answer(verb));
            self.before_ai.retain(|verb| !is_answer(verb));
            self.answer = call.answer;
        }
        for (key, value) in call.ai {
            match (key.as_str(), self.ai.get_mut(&key), value) {
                ("params" | "global_data", Some(Value::Object(own)), Value::Object(more)) => {
                    own.extend(more)
                }
                (name, Some(own), value) if name != "languages" => overlay(own, value),
                (_, _, value) => _ = self.ai.insert(key, value),
            }
        }
        self.before_answer.extend(call.before_answer);
        self.before_ai.extend(call.before_ai);
        self.after_ai.extend(call.after_ai);
        self.sections.extend(call.sections);
        self.contexts.extend(call.contexts);
        self
    }

    /// The value of a key of the `ai` verb, or null.
    pub(super) fn of_ai(&self, key: &str) -> &Value {
        self.ai.get(key).unwrap_or(&Value::Null)
    }

    /// The typed contexts and those that were given to `ai`, as SWML has them.
    pub(super) fn all_contexts(&self) -> Map<String, Value> {
        let untyped = self.of_ai("prompt")["contexts"].as_object();
        let mut contexts = untyped.cloned().unwrap_or_default();
        contexts.extend(Context::by_name(&self.contexts));
        contexts
    }

    pub(super) fn first_language(&self) -> Option<&str> {
        self.of_ai("languages")[0]["code"].as_str()
    }

    /// The document's verbs around `ai`. A call is answered once, so an `answer` among the added verbs only gives its options.
    pub(super) fn verbs(&self, ai: Value) -> Vec<Value> {
        let mut options = match &self.answer {
            Answer::With(options) => Some(options.clone()),
            Answer::Usual => Some(json!({})),
            Answer::Never => None,
        };
        let mut verbs = [&self.before_answer[..], &self.before_ai].concat();
        if let Some(options) = &mut options {
            let place = self
                .before_answer
                .iter()
                .position(is_answer)
                .unwrap_or(self.before_answer.len());
            let given = verbs
                .iter()
                .map(|verb| &verb["answer"])
                .filter(|given| given.is_object());
            given.for_each(|given| overlay(options, given.clone()));
            verbs.retain(|verb| !is_answer(verb));
            verbs.insert(place, json!({ "answer": options }));
        }
        verbs.push(json!({ "ai": ai }));
        verbs.extend(self.after_ai.iter().cloned());
        verbs
    }
}

/// A language that a voice agent speaks.
///
/// Needs the feature `swaig`.
#[derive(Clone, Debug)]
#[must_use]
pub struct Language(pub(super) Value);

impl Language {
    /// A language with a name, a tag such as `en-US`, and one of SignalWire's voices. A voice written
    /// `engine.voice:model` sets all three.
    pub fn new(name: &str, code: &str, voice: &str) -> Self {
        let language = Self(json!({ "name": name, "code": code, "voice": voice }));
        let parts = voice
            .split_once(':')
            .and_then(|(voice, model)| Some((voice.split_once('.')?, model)));
        match parts {
            Some(((engine, voice), model)) => language
                .option("voice", voice)
                .option("engine", engine)
                .option("model", model),
            None => language,
        }
    }

    /// Sets `function_fillers`, `speech_fillers`, `model`, `emotion`, `speed` or another option of SWML's `languages`.
    pub fn option(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.0[key] = value.into();
        self
    }
}
