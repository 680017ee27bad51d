//! Answers a call's questions: from `--yes` and `--answer`, or else at the terminal.

use std::io::{self, IsTerminal};

use serde_json::{Map, Value};

use super::keyboard::Keyboard;
use super::output::{Failure, warn};
use crate::hosting::text::{nearest, one_line};
use crate::{Answer, CallError, CallOptions, Question, QuestionKind, Reply, Session};

/// What the command line has said in advance.
#[derive(Default)]
pub(super) struct Given {
    pub(super) approves: bool,
    pub(super) answers: Vec<(String, Answer)>,
}

/// The value of `--answer`. Null declines, and what is not JSON is text.
pub(super) fn parse_answer(text: &str) -> Result<(String, Answer), &'static str> {
    let (key, value) = text
        .split_once('=')
        .ok_or("write KEY=JSON, as in sure=true")?;
    let answer = match serde_json::from_str(value) {
        Ok(Value::Null) => Answer::Decline,
        Err(_) if value.trim_start().starts_with('{') => {
            return Err("the answer is not valid JSON; put it in single quotes");
        }
        // Repair reads this as a number where one is wanted, and text keeps its digits where not.
        Ok(Value::Number(_)) | Err(_) => Answer::Accept(value.into()),
        Ok(json) => Answer::Accept(json),
    };
    Ok((key.to_owned(), answer))
}

impl Given {
    /// Makes a call, and takes it through its questions as far as they can be answered.
    pub(super) async fn run<Called: Future<Output = Result<Reply, CallError>>>(
        &self,
        session: &Session,
        call: impl FnOnce(CallOptions) -> Called,
    ) -> Result<Reply, CallError> {
        let answer = |options: CallOptions, (key, answer): &(String, Answer)| {
            options.answer(key, answer.clone())
        };
        let mut options = self.answers.iter().fold(CallOptions::new(), answer);
        // Pages in this process's memory would be gone before they could be read.
        if !session.agent().has_shared_store() {
            options = options.whole_result();
        }
        #[cfg(feature = "tasks")]
        if session.agent().has_tasks() {
            options = super::tasks::with_progress_bar(options);
        }
        let outcome = call(options.clone()).await;
        match outcome.as_ref().err().and_then(CallError::waiting_call) {
            Some(pending) => {
                self.warn_of_typos(&pending.questions());
                session
                    .ask_user(pending, options, |question| self.answer(question))
                    .await
            }
            None => outcome,
        }
    }

    /// A key that is like no open question's may be that of a later one.
    fn warn_of_typos(&self, open: &[Question]) {
        let is_given = |key: &str| self.answers.iter().any(|(given, _)| given == key);
        let unanswered = || open.iter().map(Question::key).filter(|key| !is_given(key));
        for (given, _) in &self.answers {
            let is_asked = open.iter().any(|question| question.key() == given);
            if let Some(meant) = nearest(given, unanswered()).filter(|_| !is_asked) {
                warn(format_args!(
                    "warning: no open question has the key `{}`; did you mean `{meant}`?",
                    one_line(given)
                ));
            }
        }
    }

    async fn answer(&self, question: Question) -> Option<Answer> {
        match self.answer_to(&question) {
            Some(answer) => Some(answer),
            None => ask(&Keyboard::default(), &question).await.ok()?,
        }
    }

    pub(super) fn answer_to(&self, question: &Question) -> Option<Answer> {
        let given = self.answers.iter().rfind(|(key, _)| key == question.key());
        let given = given.map(|(_, answer)| answer.clone());
        match question.kind() {
            // Only `--yes` approves, but a no is not overruled by it.
            QuestionKind::Approval => given
                .filter(|answer| answer.agrees() != Some(true))
                .or(self.approves.then_some(Answer::YES)),
            QuestionKind::Url(_) | QuestionKind::Form(_) => given,
            _ => None,
        }
    }
}

/// Asks at the terminal. It gives `None` if there is none.
pub(super) async fn ask(
    keyboard: &Keyboard,
    question: &Question,
) -> Result<Option<Answer>, Failure> {
    let message = question.message();
    Ok(match question.kind() {
        _ if !io::stdin().is_terminal() => None,
        QuestionKind::Approval => Some(agree(keyboard, message).await?),
        QuestionKind::Url(url) => {
            Some(agree(keyboard, &format!("{message}\nWill you open {url} ?")).await?)
        }
        QuestionKind::Form(schema) => {
            show(&format!("{message} (Ctrl-D declines)"));
            Some(fill_in(keyboard, question, schema).await?)
        }
        _ => None,
    })
}

/// A question may quote a model, which must not be able to drive the terminal.
pub(super) fn show(text: &str) {
    text.lines().map(one_line).for_each(warn);
}

async fn agree(keyboard: &Keyboard, message: &str) -> Result<Answer, Failure> {
    show(&format!("{message} [y/N]"));
    let line = keyboard.read_line().await?.unwrap_or_default();
    Ok(match line.trim().to_lowercase().as_str() {
        "y" | "yes" => Answer::YES,
        _ => Answer::Decline,
    })
}

/// Asks for each field until it is valid. The end of the input declines.
async fn fill_in(
    keyboard: &Keyboard,
    question: &Question,
    schema: &Value,
) -> Result<Answer, Failure> {
    let mut answer = Map::new();
    for (name, field) in schema["properties"].as_object().into_iter().flatten() {
        loop {
            show(&format!("  {}:", describe(schema, name, field)));
            let Some(line) = keyboard.read_line().await? else {
                return Ok(Answer::Decline);
            };
            match question.read_field(name, &line) {
                Ok(value) => break answer.extend(value.map(|value| (name.clone(), value))),
                Err(faults) => show(&faults),
            }
        }
    }
    Ok(Answer::Accept(answer.into()))
}

fn is_required(schema: &Value, name: &str) -> bool {
    schema["required"]
        .as_array()
        .is_some_and(|all| all.iter().any(|one| one == name))
}

/// A field in words, such as `keep_copy: Whether to keep a copy. (true or false; optional)`.
fn describe(schema: &Value, name: &str, field: &Value) -> String {
    let choices = |node: &Value| {
        let titled = node["oneOf"].as_array().or(node["anyOf"].as_array());
        let values = node["enum"]
            .as_array()
            .cloned()
            .or_else(|| Some(titled?.iter().map(|one| one["const"].clone()).collect()))?;
        Some(
            values
                .iter()
                .map(Value::to_string)
                .collect::<Vec<_>>()
                .join(", "),
        )
    };
    let kind = match (
        field["type"].as_str().unwrap_or_default(),
        choices(field),
        choices(&field["items"]),
    ) {
        (_, Some(choices), _) => format!("one of {choices}"),
        (_, _, Some(choices)) => format!("any of {choices}"),
        ("boolean", ..) => "true or false".to_owned(),
        (kind, ..) => field["format"].as_str().unwrap_or(kind).to_owned(),
    };
    let need = match field.get("default") {
        _ if is_required(schema, name) => String::new(),
        Some(default) => format!("; {default} unless given"),
        None => "; optional".to_owned(),
    };
    let description = field["description"]
        .as_str()
        .map(|text| format!(": {text}"));
    format!("{name}{} ({kind}{need})", description.unwrap_or_default())
}

/// How to answer a question in advance, to follow the words that say it is open.
pub(super) fn how_to_answer(question: &Question) -> String {
    let key = question.key();
    match question.kind() {
        QuestionKind::Approval => " Pass `--yes` to give it.".to_owned(),
        QuestionKind::Form(schema) => {
            let fields = schema["properties"].as_object().into_iter().flatten();
            let fields: String = fields
                .map(|(name, field)| format!("\n  {}", describe(schema, name, field)))
                .collect();
            let form = match schema["properties"].as_object().map(Map::len) {
                Some(1) => "the value of this field",
                _ => "an object of these fields",
            };
            format!("\nPass `--answer {key}=JSON`, with null to decline or {form}:{fields}")
        }
        QuestionKind::Url(url) => format!("\nOpen {url} and pass `--answer {key}=true`."),
        _ => String::new(),
    }
}
