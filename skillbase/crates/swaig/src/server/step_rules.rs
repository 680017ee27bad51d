//! What is wrong with contexts and steps. It reads their JSON, so that typed and untyped ones meet the same rules.

use std::collections::HashSet;

use serde_json::{Map, Value};
use skillbase::hosting::text::{excerpt, suggest};

use super::vocabulary::{self, Vocabulary};

const MAX_CONTEXTS: usize = 50;
const MAX_STEPS: usize = 100;

/// Each problem, with its place and its fix. `functions` are those that a step may name.
pub(super) fn problems(contexts: &Map<String, Value>, functions: &[&str]) -> Vec<String> {
    let mut rules = Rules {
        contexts: contexts.keys().map(String::as_str).collect(),
        functions,
        problems: Vec::new(),
    };
    match rules.contexts[..] {
        [only] if only != "default" => {
            rules.problems.push(format!(
                "the only context is named `{}`; name it `default`",
                excerpt(only)
            ));
        }
        ref all if all.len() > MAX_CONTEXTS => {
            rules.problems.push(format!(
                "there are {} contexts; SignalWire takes {MAX_CONTEXTS}",
                all.len()
            ));
        }
        _ => {}
    }
    for (name, context) in contexts {
        rules.require(
            !name.trim().is_empty(),
            "a context",
            "has no name; give it one",
        );
        rules.context(&format!("the context `{}`", excerpt(name)), context);
    }
    rules.problems
}

/// Each of a reply's `actions` that moves the call to a step or a context which is not among `contexts`.
pub(super) fn wrong_moves(
    place: &str,
    actions: &[Value],
    contexts: &Map<String, Value>,
) -> Vec<String> {
    // Only SignalWire knows which context the call is in.
    let steps = contexts
        .values()
        .flat_map(|context| items(&context["steps"]));
    let steps: Vec<&str> = steps
        .filter_map(|step| step["name"].as_str())
        .chain(["next"])
        .collect();
    let contexts: Vec<&str> = contexts.keys().map(String::as_str).collect();
    let mut problems = Vec::new();
    for action in actions {
        problems.extend(unknown_names(
            place,
            &action["change_context"],
            "context",
            &contexts,
        ));
        problems.extend(unknown_names(place, &action["change_step"], "step", &steps));
    }
    problems
}

/// A problem for a name, or for each of a list of names, that is not one of the `known` of its `kind`.
fn unknown_names(place: &str, named: &Value, kind: &str, known: &[&str]) -> Vec<String> {
    let names = items(named).iter().chain([named]).filter_map(Value::as_str);
    let problem = |name| {
        let fix = suggest(name, known.iter().copied(), &format!("{kind}s"));
        format!(
            "{place} names the unknown {kind} `{}`; {fix}",
            excerpt(name)
        )
    };
    names
        .filter(|name| !known.contains(name))
        .map(problem)
        .collect()
}

/// The first name that comes twice.
pub(super) fn repeated<'a>(names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let mut seen = HashSet::new();
    names.into_iter().find(|name| !seen.insert(*name))
}

/// The items of a list, or none if it is not one.
pub(super) fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn is_blank(text: &Value) -> bool {
    text.as_str().is_none_or(|text| text.trim().is_empty())
}

struct Rules<'a> {
    contexts: Vec<&'a str>,
    functions: &'a [&'a str],
    problems: Vec<String>,
}

impl Rules<'_> {
    fn require(&mut self, holds: bool, place: &str, problem: &str) {
        self.problems
            .extend((!holds).then(|| format!("{place} {problem}")));
    }

    fn keys(&mut self, place: &str, object: &Value, known: &Vocabulary) {
        self.problems.extend(known.unknown_keys(place, object));
    }

    fn names(&mut self, place: &str, named: &Value, kind: &str, known: &[&str]) {
        self.problems
            .extend(unknown_names(place, named, kind, known));
    }

    /// The rules that contexts and steps share.
    fn shared(&mut self, place: &str, object: &Value, steps: &[&str]) {
        self.names(
            place,
            &object["valid_steps"],
            "step",
            &[steps, &["next"]].concat(),
        );
        self.names(
            place,
            &object["valid_contexts"],
            "context",
            &self.contexts.clone(),
        );
        self.names(
            place,
            &object["history"],
            "history mode",
            &["keep", "default", "hide"],
        );
    }

    fn context(&mut self, place: &str, context: &Value) {
        let steps = items(&context["steps"]);
        let names: Vec<&str> = steps
            .iter()
            .filter_map(|step| step["name"].as_str())
            .collect();
        self.keys(place, context, &vocabulary::CONTEXT);
        self.require(!steps.is_empty(), place, "has no steps; add one");
        self.require(
            steps.len() <= MAX_STEPS,
            place,
            &format!("has over {MAX_STEPS} steps; split it"),
        );
        self.require(
            context["prompt"].is_null() || context["pom"].is_null(),
            place,
            "has both a prompt and sections; keep one",
        );
        if let Some(name) = repeated(names.iter().copied()) {
            self.problems.push(format!(
                "{place} has two steps named `{}`; rename one",
                excerpt(name)
            ));
        }
        self.names(place, &context["initial_step"], "step", &names);
        self.shared(place, context, &names);
        for (index, step) in steps.iter().enumerate() {
            let place = format!(
                "the step `{}` of {place}",
                excerpt(step["name"].as_str().unwrap_or_default())
            );
            self.step(&place, step, &names, index + 1 == steps.len());
        }
    }

    fn step(&mut self, place: &str, step: &Value, steps: &[&str], is_last: bool) {
        self.keys(place, step, &vocabulary::STEP);
        self.keys(place, &step["reset"], &vocabulary::RESET);
        self.require(
            step["name"] != "next",
            place,
            "has a name that `valid_steps` keeps for itself; rename it",
        );
        self.require(!is_blank(&step["name"]), place, "has no name; give it one");
        self.require(
            !is_blank(&step["text"]) || step["pom"].is_array(),
            place,
            "has no text; say what the model is to do",
        );
        self.shared(place, step, steps);
        if step["functions"] != "none" {
            self.names(place, &step["functions"], "tool", self.functions);
        }
        let Some(gather) = step.get("gather_info") else {
            return;
        };
        let questions = items(&gather["questions"]);
        self.keys(place, gather, &vocabulary::GATHER_INFO);
        self.require(
            !questions.is_empty(),
            place,
            "gathers no questions; add one",
        );
        if let Some(key) = repeated(
            questions
                .iter()
                .filter_map(|question| question["key"].as_str()),
        ) {
            self.problems.push(format!(
                "{place} has two questions with the key `{}`; rename one",
                excerpt(key)
            ));
        }
        for question in questions {
            self.keys(place, question, &vocabulary::QUESTION);
            self.problems.extend(
                question["type"]
                    .as_str()
                    .and_then(|name| vocabulary::ANSWER_TYPES.unknown(place, name)),
            );
            let is_whole = !is_blank(&question["key"]) && !is_blank(&question["question"]);
            self.require(
                is_whole,
                place,
                "has a question without its key or its words; give it both",
            );
            self.names(place, &question["functions"], "tool", self.functions);
        }
        let action = &gather["completion_action"];
        self.names(place, action, "step", &[steps, &["next_step"]].concat());
        self.require(
            !is_last || action != "next_step",
            place,
            "goes to the next step after its questions, but is the last; add a step after it",
        );
    }
}
