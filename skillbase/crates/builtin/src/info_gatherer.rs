use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use skillbase::Section;
use skillbase::prelude::*;

#[derive(Deserialize, JsonSchema)]
struct Question {
    /// The name to keep the answer under.
    key_name: String,
    /// What to ask.
    question_text: String,
    /// Whether the answer is read back and must be confirmed.
    #[serde(default)]
    confirm: bool,
    /// More for the model to know when it asks.
    prompt_add: Option<String>,
}

#[derive(Config)]
struct Gatherer {
    /// The questions, in order, each with `key_name`, `question_text`, and optionally `confirm` and `prompt_add`.
    #[config(min_len = 1)]
    questions: Vec<Question>,
    /// Goes before the tools' names, and names the instance.
    prefix: Option<String>,
    /// What the model is told after the last answer.
    #[config(default = "All the questions are answered.")]
    completion_message: String,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Interview {
    question_index: usize,
    answers: Vec<Answer>,
}

#[derive(Serialize, Deserialize)]
struct Answer {
    key_name: String,
    answer: String,
}

/// Asks the user a list of questions in turn, and keeps the answers.
#[skill(name = "info_gatherer", multiple)]
impl Gatherer {
    #[register]
    fn register(&self, registrar: &mut Registrar) -> Result<(), String> {
        let mut keys = std::collections::HashSet::new();
        if let Some(repeated) = self
            .questions
            .iter()
            .find(|question| !keys.insert(&question.key_name))
        {
            return Err(format!(
                "two questions have the `key_name` `{}`; rename one",
                repeated.key_name
            ));
        }
        if let Some(prefix) = &self.prefix {
            registrar.prefix(prefix);
        }
        let (Some(start), Some(submit)) = (
            registrar.tool_name("start_questions"),
            registrar.tool_name("submit_answer"),
        ) else {
            return Ok(());
        };
        if start == "start_questions" {
            // SignalWire's skill keeps its data there, and prompts that were written for it read that.
            registrar.copy_data_to("info_gatherer");
        }
        let topics: Vec<&str> = self
            .questions
            .iter()
            .map(|question| question.key_name.as_str())
            .collect();
        registrar.section(Section::new(format!("Questions: {start}")).body(format!(
            "These ask for {}. When the user is ready, call `{start}`. Ask one question at a time, and send each answer \
             to `{submit}` to get the next.",
            topics.join(", ")
        )));
        Ok(())
    }

    /// Gives the first question that has no answer yet.
    #[tool(idempotent)]
    fn start_questions(&self, #[inject] call: &CallContext) -> Result<String, ToolError> {
        Ok(self.next_step(&call.skill_data()?))
    }

    /// Keeps the answer to the present question, and gives the next.
    #[tool]
    fn submit_answer(
        &self,
        /// What the user answered.
        #[param(min_len = 1, max_len = 2000)]
        answer: &str,
        /// Whether the user has heard the answer read back and agreed.
        #[param(default = false)]
        confirmed_by_user: bool,
        #[inject] call: &CallContext,
    ) -> Result<String, ToolError> {
        call.update_skill_data(|interview: &mut Interview| match self.questions.get(interview.question_index) {
            Some(question) if question.confirm && !confirmed_by_user => {
                format!("Not kept yet. Read \"{answer}\" back to the user, and when they agree, submit it with `confirmed_by_user` set.")
            }
            Some(question) => {
                interview.answers.push(Answer { key_name: question.key_name.clone(), answer: answer.to_owned() });
                interview.question_index += 1;
                self.next_step(interview)
            }
            None => format!("There is no question left for that answer. {}", self.next_step(interview)),
        })
    }

    fn next_step(&self, interview: &Interview) -> String {
        let Some(question) = self.questions.get(interview.question_index) else {
            let answers: Vec<String> = interview
                .answers
                .iter()
                .map(|one| format!("{}: {}", one.key_name, one.answer))
                .collect();
            return format!("{}\n{}", self.completion_message, answers.join("\n"));
        };
        let ask = format!(
            "Question {} of {}. Ask: \"{}\"",
            interview.question_index + 1,
            self.questions.len(),
            question.question_text
        );
        let confirm = question
            .confirm
            .then_some("Read the answer back, and have the user confirm it.");
        [Some(ask.as_str()), question.prompt_add.as_deref(), confirm]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join(" ")
    }
}
