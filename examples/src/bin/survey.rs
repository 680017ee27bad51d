//! A phone survey whose questions come from its settings. Try `swml`, or `serve`, and give it other questions with `--config`.

use std::collections::BTreeMap;
use std::process::ExitCode;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use skillbase::Section;
use skillbase::prelude::*;
use skillbase::swaig::{self, Event, Swaig};

const GREETING: &str = "Hello. We have three short questions about your repair.";

#[derive(Deserialize, JsonSchema)]
struct Question {
    id: String,
    text: String,
    /// The answers that count. With none, any does.
    #[serde(default)]
    options: Vec<String>,
}

/// The answers so far, by question. They travel with the phone call.
#[derive(Default, Serialize, Deserialize)]
struct Answers(BTreeMap<String, String>);

/// Asks a list of questions, and records the answers.
#[skill(name = "survey")]
#[derive(Config)]
struct Survey {
    /// The questions, in order.
    #[config(min_len = 1)]
    questions: Vec<Question>,
}

#[tool]
impl Survey {
    #[register]
    fn register(&self, registrar: &mut Registrar) {
        let mut list = Section::new("Survey Questions")
            .body("Put these to the caller one at a time, and record each answer.");
        for Question { id, text, options } in &self.questions {
            let allowed = if options.is_empty() {
                "anything".to_owned()
            } else {
                options.join(", ")
            };
            list = list.subsection(
                Section::new(text).body(format!("Its ID is {id}. The answer may be {allowed}.")),
            );
            registrar.hints(options);
        }
        registrar.section(list);
        registrar.choices(
            "log_response",
            "question_id",
            self.questions.iter().map(|question| question.id.as_str()),
        );
    }

    /// Records the caller's answer to one question.
    #[tool(access = "guest")]
    fn log_response(
        &self,
        /// Which question.
        question_id: &str,
        /// What the caller answered.
        response: &str,
        #[inject] call: &CallContext,
    ) -> Result<String, ToolError> {
        let question = self
            .questions
            .iter()
            .find(|question| question.id == question_id);
        let options = question.map_or(&[][..], |question| &question.options);
        let answer = match options
            .iter()
            .find(|option| option.eq_ignore_ascii_case(response.trim()))
        {
            Some(option) => option,
            None if options.is_empty() => response,
            None => {
                return Err(ToolError::new(format!(
                    "The answer must be one of {}. Ask again.",
                    options.join(", ")
                )));
            }
        };
        let answered = call.update_skill_data(|Answers(all): &mut Answers| {
            all.insert(question_id.to_owned(), answer.to_owned());
            all.len()
        })?;
        if answered < self.questions.len() {
            return Ok("Recorded.".to_owned());
        }
        let brand = swaig::global_data::<String>(call, "brand_name")?;
        Ok(format!(
            "Recorded. That was the last question, so thank the caller for {}.",
            brand.as_deref().unwrap_or("us")
        ))
    }
}

async fn report(event: Event) {
    match event.global_data::<Answers>("skill:survey") {
        Ok(answers) => println!("{}", json!({ "call": event.call_id(), "answers": answers })),
        Err(error) => eprintln!(
            "The answers of the call {} cannot be read: {error:?}",
            event.call_id()
        ),
    }
}

#[tokio::main]
async fn main() -> ExitCode {
    let questions = json!([
        { "id": "rating", "text": "How was the repair, from 1 to 5?", "options": ["1", "2", "3", "4", "5"] },
        { "id": "again", "text": "Would you come to us again?", "options": ["yes", "no"] },
        { "id": "remarks", "text": "What could we do better?" },
    ]);
    let voice = Swaig::new()
        .param("wait_for_user", false)
        .param("end_of_speech_timeout", 1500)
        .param("ai_volume", 5)
        .param("static_greeting", GREETING)
        .param("static_greeting_no_barge", true)
        .native_functions(&["check_time"])
        .global_data("brand_name", "the bicycle shop")
        .post_prompt("Say whether the caller finished the survey.")
        .on_summary(report);
    Agent::builder("survey")
        .section(
            Section::new("Personality")
                .body("You are calm and brief, and you never suggest an answer."),
        )
        .add_skill_with("survey", json!({ "questions": questions }))
        .section(Section::new("Conclusion").body("Thank the caller, and say goodbye."))
        .swaig(voice)
        .run()
        .await
}
