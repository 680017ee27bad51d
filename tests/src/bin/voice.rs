//! Voice agents that `tests/interop/voice_agents.py` builds with SignalWire's SDK too. `VOICE_AGENT` names the one to run.

use skillbase::prelude::*;
use skillbase::swaig::{
    CallSettings, Context, GatherInfo, GatherQuestion, History, IncomingCall, Language, Step, Swaig,
};
use skillbase::{AgentBuilder, Section};

struct Workshop;

/// Repairs bicycles.
#[skill(name = "workshop")]
impl Workshop {
    /// Tells how a repair is getting on.
    #[tool]
    fn repair_status(
        /// The number on the ticket.
        ticket: &str,
    ) -> String {
        format!("Repair {ticket} is done.")
    }

    /// Tells when the shop is open.
    #[tool]
    fn opening_hours() -> &'static str {
        "From nine to six."
    }
}

fn departments() -> Swaig {
    let desk = Context::new("desk")
        .section("Role", "Find out what the caller needs.")
        .bullets("Manner", &["Be brief.", "Be kind."])
        .initial_step("route")
        .valid_contexts(&["repairs"])
        .exit_fillers("default", &["One moment."])
        .step(
            Step::new("greet")
                .text("Greet the caller.")
                .functions(&[])
                .skip_user_turn()
                .skip_to_next_step(),
        )
        .step(
            Step::new("route")
                .section("Task", "Ask what it is about.")
                .bullets("Choices", &["A repair", "The hours"])
                .criteria("The caller has chosen.")
                .functions(&["opening_hours"])
                .valid_contexts(&["repairs"]),
        );
    let repairs = Context::new("repairs")
        .prompt("You are the mechanic.")
        .isolated()
        .history(History::Hide)
        .system_prompt("You know bicycles.")
        .user_prompt("I am calling about a repair.")
        .post_prompt("Note the ticket.")
        .consolidate()
        .full_reset()
        .valid_steps(&["close"])
        .enter_fillers("en-US", &["Putting you through."])
        .step(
            Step::new("look_up")
                .text("Look the repair up.")
                .functions(&["repair_status"])
                .valid_steps(&["next"])
                .history(History::Keep),
        )
        .step(
            Step::new("close")
                .text("Say goodbye.")
                .system_prompt("Wrap up.")
                .user_prompt("That is all.")
                .consolidate()
                .full_reset()
                .end(),
        );
    Swaig::new()
        .context(desk)
        .context(repairs)
        .internal_fillers("next_step", "en-US", &["Right."])
        .answer(json!({ "max_duration": 900 }))
        .verb_before_ai(json!({ "record_call": { "format": "mp4", "stereo": true } }))
        .replacing_hint("derailleur", "the railer", "a derailleur", true)
        .post_prompt("Sum up the call.")
}

fn intake() -> Swaig {
    let details = GatherInfo::new()
        .prompt("Say that there are four questions.")
        .output_key("bicycle")
        .isolated()
        .then_next_step()
        .question(
            GatherQuestion::new("make", "What make is it?")
                .confirm()
                .prompt("Spell it back."),
        )
        .question(
            GatherQuestion::new("gears", "How many gears has it?")
                .integer()
                .isolated(false),
        )
        .question(GatherQuestion::new("weight", "What does it weigh?").number())
        .question(
            GatherQuestion::new("today", "Can you come today?")
                .boolean()
                .functions(&["opening_hours"]),
        );
    let again = GatherInfo::new()
        .question(GatherQuestion::new("more", "Anything else?"))
        .then_step("details");
    let call = Context::new("default")
        .step(
            Step::new("details")
                .text("Take the details.")
                .gather_info(details),
        )
        .step(
            Step::new("confirm")
                .text("Read ${global_data.bicycle.make} back.")
                .gather_info(again),
        );
    Swaig::new().context(call).without_answer()
}

async fn for_branch(call: IncomingCall) -> Result<CallSettings, ToolError> {
    let branch = call.query("branch").unwrap_or_default();
    let language = match call.header("x-language") {
        Some("es") => Language::new("Spanish", "es-MX", "elevenlabs.luna:turbo"),
        _ => Language::new("English", "en-US", "rime.spore"),
    };
    let settings = CallSettings::new()
        .language(language)
        .hints([&branch])
        .param("end_of_speech_timeout", 400)
        .global_data("number", call.body()["call"]["from"].clone())
        .section(Section::new("Branch").body(format!("This is the {branch} branch.")));
    Ok(match branch.as_str() {
        "north" => settings
            .verb_before_answer(json!({ "sleep": 200 }))
            .verb_after_ai(json!({ "hangup": {} })),
        _ => settings,
    })
}

fn builder() -> AgentBuilder {
    let voice = match std::env::var("VOICE_AGENT").as_deref() {
        Ok("departments") => departments(),
        Ok("intake") => intake(),
        Ok("parameters") => {
            let given = std::env::var("VOICE_PARAMETERS").unwrap_or_default();
            Swaig::new().ai("params", serde_json::from_str(&given).unwrap_or_default())
        }
        Ok("mistaken") => Swaig::new().verb_before_ai(json!({ "recrod_call": {} })),
        _ => Swaig::new()
            .hints(["puncture"])
            .param("end_of_speech_timeout", 700)
            .param("ai_volume", 2)
            .per_call(for_branch),
    };
    Agent::builder("shop")
        .section(Section::new("Role").body("You answer a bicycle shop's phone."))
        .add_skill_with(Workshop, json!({ "skip_prompt": true }))
        .swaig(voice)
}

#[tokio::main]
async fn main() -> std::process::ExitCode {
    builder().run().await
}
