//! The answers that a call has: those that came with it, and those of its earlier rounds.

use std::collections::BTreeMap;

use serde_json::Value;

use super::Call;
use crate::arguments::{Fault, Form, Path};
use crate::session::{APPROVAL_KEY, Answer, Dialogue, Question, QuestionKind};
use crate::tool::CallError;

impl Call {
    pub(super) fn dialogue(&self) -> Option<&Dialogue> {
        self.options.get().resumed.as_ref()?.dialogue()
    }

    /// Each question that the user was shown in an earlier round, with its answer if it has one.
    fn shown(&self) -> impl Iterator<Item = (&Question, Option<&Answer>)> {
        self.dialogue().into_iter().flat_map(|dialogue| {
            let open = dialogue
                .open
                .iter()
                .map(|question| (question, self.options.get().answers.get(question.key())));
            open.chain(
                dialogue
                    .answered
                    .iter()
                    .map(|(question, answer)| (question, Some(answer))),
            )
        })
    }

    /// An answer holds only for the question that the user was shown. A form that was never shown takes one that
    /// came with the call.
    pub(crate) fn find_answer(&self, question: &Question) -> Option<Answer> {
        if let Some((shown, answer)) = self
            .shown()
            .find(|(shown, _)| shown.key() == question.key())
        {
            return answer.filter(|_| shown == question).cloned();
        }
        let is_form = matches!(question.kind(), QuestionKind::Form(_));
        let is_for_approval = question.key() == APPROVAL_KEY && self.tool.needs_approval();
        let answer = self
            .options
            .get()
            .answers
            .get(question.key())
            .filter(|_| is_form && !is_for_approval)?;
        self.rare()
            .answered_unasked
            .push((question.clone(), answer.clone()));
        Some(answer.clone())
    }

    /// What the next round is to know, but for the questions that are `open` again.
    pub(super) fn answers_so_far(&self, open: &[Question]) -> Vec<(Question, Answer)> {
        let unasked = self.rare().answered_unasked.clone();
        let shown = self
            .shown()
            .filter_map(|(question, answer)| Some((question.clone(), answer?.clone())));
        let mut answers: Vec<(Question, Answer)> = Vec::new();
        for (question, answer) in shown.chain(unasked) {
            let mut known = open
                .iter()
                .chain(answers.iter().map(|(question, _)| question));
            if !question.is_approval() && !known.any(|other| other.key() == question.key()) {
                answers.push((question, answer));
            }
        }
        answers
    }

    pub(crate) fn remembered(&self) -> BTreeMap<String, String> {
        let mut all = self
            .dialogue()
            .map(|dialogue| dialogue.remembered.clone())
            .unwrap_or_default();
        all.extend(self.rare().remembered.clone());
        all
    }

    pub(crate) fn check_form(
        &self,
        key: &str,
        form: &Form,
        fields: &Value,
    ) -> Result<Value, CallError> {
        form.check(fields, &self.settings().arguments)
            .map_err(|faults| CallError::invalid_answer(self.tool.name(), key, faults))
    }

    /// Whether the answer to an approval or a URL is a yes.
    pub(super) fn check_verdict(&self, key: &str, answer: &Answer) -> Result<bool, CallError> {
        answer.agrees().ok_or_else(|| {
            let fault = Fault::new(Path::Key(&Path::Root, "approve"), "expected true or false");
            self.still_waiting(CallError::invalid_answer(
                self.tool.name(),
                key,
                fault.into(),
            ))
        })
    }

    /// Checks the answers to the open questions before the round's state is used up, so that it can be answered again.
    pub(super) fn check_new_answers(&self) -> Result<(), CallError> {
        for question in self
            .dialogue()
            .into_iter()
            .flat_map(|dialogue| &dialogue.open)
        {
            let key = question.key();
            match (question.kind(), self.options.get().answers.get(key)) {
                (QuestionKind::Form(schema), Some(Answer::Accept(fields))) => {
                    if let Ok(form) = Form::raw(schema) {
                        self.check_form(key, &form, fields)
                            .map_err(|error| self.still_waiting(error))?;
                    }
                }
                (QuestionKind::Url(_), Some(answer)) => _ = self.check_verdict(key, answer)?,
                _ => {}
            }
        }
        Ok(())
    }

    pub(super) fn still_waiting(&self, error: CallError) -> CallError {
        match &self.options.get().resumed {
            Some(pending) => error.with_pending(pending.call.clone()),
            None => error,
        }
    }
}
