//! One booking line for several clinics, on SQLite. Point each clinic's phone number at `/?tenant=north`.
//!
//! ```text
//! export CLINIC_PIN_KEY=a-long-random-key
//! clinic() { cargo run -q -p examples --features sqlite --bin clinic -- "$@"; }
//! clinic --access admin --claim tenant=north call enrol --phone +15555550123 --pin 0417
//! clinic --access admin --claim tenant=north call add_slot --starts "2099-01-31 09:00"
//! clinic --caller +15555550123 --claim tenant=north call sign_in --pin 0417
//! clinic serve
//! ```

mod booking;
mod records;

use skillbase::prelude::*;
use skillbase::swaig::{Event, Swaig};
use skillbase::{Access, SessionPlan};

use crate::records::{Clinic, Records};

async fn choose_clinic(plan: SessionPlan) -> Result<SessionPlan, ToolError> {
    let clinic = plan
        .agent()
        .service::<Records>()?
        .clinic(plan.caller().claim("tenant").unwrap_or_default())?;
    let clinic = clinic.ok_or(ToolError::new(
        "There is no such clinic. Name one in the claim `tenant`.",
    ))?;
    Ok(plan
        .replace_prompt(format!("You answer the phone for {}.", clinic.name))
        .provide(clinic))
}

async fn keep_summary(event: Event) -> Result<(), ToolError> {
    let clinic = event.session().service::<Clinic>().await?;
    Ok(clinic.keep_summary(
        event.call_id(),
        &event.summary().unwrap_or_default().to_string(),
    )?)
}

#[tokio::main]
async fn main() -> std::process::ExitCode {
    Agent::builder("clinic")
        .on_environment(|builder, variables| {
            builder.provide_with(Records::open(
                variables
                    .var("CLINIC_DATABASE")
                    .unwrap_or("clinic.db".into()),
            ))
        })
        .provided_per_session::<Clinic>()
        .on_session(choose_clinic)
        .default_access(Access::Guest)
        .add_skill("booking")
        .swaig(
            Swaig::new()
                .post_prompt("Sum up the call in one sentence.")
                .on_summary(keep_summary),
        )
        .run()
        .await
}
