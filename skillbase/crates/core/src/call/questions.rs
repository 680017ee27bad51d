//! What is asked before a handler runs: first its approval, and then the questions that its tool declares.

use serde_json::Value;

use super::rounds::{check_asker, pending_call, use_round, wait_for};
use super::{Approval, Call};
use crate::session::{APPROVAL_KEY, Answer, Question, QuestionKind, default_approval};
use crate::tool::{CallError, CallErrorKind, ToolError, data};
use crate::util::panic::catch_async;
use crate::util::text::sentence;

impl Call {
    pub(super) fn may_ask_first(&self) -> bool {
        self.tool.needs_approval()
            || !self.tool.questions().is_empty()
            || self.options.get().resumed.is_some()
    }
}

/// Lets the call go on if it has all that it must have from its user.
pub(super) async fn ask_user(call: &Call, arguments: &str) -> Result<(), CallError> {
    check_asker(call)?;
    call.check_new_answers()?;
    if call.tool.needs_approval() || call.options.get().resumed.is_some() {
        approve(call, arguments).await?;
    }
    if !call.tool.questions().is_empty() {
        ask_declared(call, arguments).await?;
    }
    Ok(())
}

/// An approval holds for exactly these arguments, and for one run. Middleware that runs the tool again needs another.
async fn approve(call: &Call, arguments: &str) -> Result<(), CallError> {
    let name = call.tool.name();
    let earlier = earlier_verdict(call)?;
    if earlier == Some(false) {
        use_round(call).await?;
        return Err(CallError::not_run(name, "the user did not approve it"));
    }
    if !call.tool.needs_approval() {
        return Ok(());
    }
    let requested = call.checked_arguments();
    let is_covered = call
        .options
        .get()
        .resumed
        .as_ref()
        .is_some_and(|pending| pending.covers(&requested, arguments));
    let has_yes = earlier == Some(true) && is_covered;
    if has_yes && !std::mem::replace(&mut call.rare().has_taken_yes, true) {
        return Ok(());
    }
    match ask_approver(call, arguments).await? {
        Approval::Approve => Ok(()),
        Approval::Deny(reason) => {
            let denial = ToolError::new(sentence(&format!("`{name}` was not approved: {reason}")));
            Err(CallError::of_tool(CallErrorKind::Refused, &denial, || {
                call.sent_text()
            }))
        }
        Approval::Defer => {
            let pending = pending_call(call, arguments, vec![approval(call, arguments)]).await?;
            let why = match (earlier, has_yes) {
                (None, _) => return Err(CallError::waiting(pending)),
                (_, true) => {
                    "was tried once with its approval, and needs approval again for another try"
                }
                (_, false) => {
                    "was not run: middleware changed its arguments after they were approved, so it needs approval again"
                }
            };
            Err(
                CallError::new(CallErrorKind::NeedsAnswer, format!("`{name}` {why}."))
                    .with_pending(pending),
            )
        }
    }
}

/// What the user has said to the call's approval, in this round or an earlier one.
fn earlier_verdict(call: &Call) -> Result<Option<bool>, CallError> {
    if !call
        .options
        .get()
        .resumed
        .as_ref()
        .is_some_and(|pending| pending.needs_approval())
    {
        return Ok(call
            .dialogue()
            .is_some_and(|dialogue| dialogue.is_approved)
            .then_some(true));
    }
    let answer = call.options.get().answers.get(APPROVAL_KEY);
    answer
        .map(|answer| call.check_verdict(APPROVAL_KEY, answer))
        .transpose()
}

async fn ask_approver(call: &Call, arguments: &str) -> Result<Approval, CallError> {
    let Some(approver) = &call.settings().hooks.approver else {
        return Ok(Approval::Defer);
    };
    let _clock_stopped = call.limits.wait_for_person(call.settings().longest_wait());
    let approval = catch_async(|| approver(call.info(arguments.into()))).await;
    approval.map_err(|panic| CallError::panicked(call.tool.name(), &panic))
}

fn approval(call: &Call, arguments: &str) -> Question {
    match call.tool.approval_wording() {
        Some(wording) => Question::new(
            APPROVAL_KEY,
            wording.fill(&by_name(call, arguments)),
            QuestionKind::Approval,
        ),
        None => default_approval(call.tool.name(), arguments),
    }
}

/// Checked arguments under their parameters' own names, where they may have come under an alias.
fn by_name(call: &Call, arguments: &str) -> Value {
    let mut values = data::to_value(arguments).unwrap_or_default();
    call.tool.signature().resolve_aliases(&mut values);
    values
}

async fn ask_declared(call: &Call, arguments: &str) -> Result<(), CallError> {
    let values = by_name(call, arguments);
    let mut open = Vec::new();
    for declared in call.tool.questions() {
        let form = QuestionKind::Form(declared.form.schema.clone());
        let question = Question::new(&declared.key, declared.wording.fill(&values), form);
        let value = match call.find_answer(&question) {
            Some(Answer::Accept(fields)) => {
                let checked = call.check_form(&declared.key, &declared.form, &fields);
                checked.map_err(|error| call.still_waiting(error))?
            }
            Some(Answer::Decline) if declared.is_optional => Value::Null,
            Some(Answer::Decline) => {
                use_round(call).await?;
                let why = format!("the user declined to answer \"{}\"", question.message());
                return Err(CallError::not_run(call.tool.name(), &why));
            }
            None => {
                open.push(question);
                continue;
            }
        };
        call.rare().declared.insert(declared.key.clone(), value);
    }
    if open.is_empty() {
        return Ok(());
    }
    Err(wait_for(call, arguments, open).await)
}
