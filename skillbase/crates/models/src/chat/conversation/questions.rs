//! Takes the user's answers.

use skillbase::{Answer, QuestionKind};

use super::Chat;
use crate::chat::{ChatError, ChatErrorKind, OpenQuestion};

impl Chat {
    /// The question that the exchange waits on. Once its deadline has passed there is none, and the next read tells the
    /// model that its call was not run.
    pub fn question(&self) -> Option<OpenQuestion> {
        self.state.question().filter(|_| self.work.is_empty())
    }

    /// Answers the open question, by its [id](OpenQuestion::id). The exchange goes on at the next read. If the answer
    /// does not fit, that read is an error, and the question is asked again.
    ///
    /// # Errors
    ///
    /// If that question is not the open one, as when it has been answered already or has expired.
    pub fn answer(&mut self, id: &str, answer: impl Into<Answer>) -> Result<(), ChatError> {
        let key = self.open_question(id)?.question().key().to_owned();
        self.state.answers.insert(key, answer.into());
        self.is_active = true;
        Ok(())
    }

    /// Says yes or no to the open question. No declines a question of any kind.
    ///
    /// # Errors
    ///
    /// As [`answer`](Self::answer), and for a yes to a form, which needs its fields.
    pub fn approve(&mut self, id: &str, is_approved: bool) -> Result<(), ChatError> {
        let open = self.open_question(id)?;
        if is_approved && matches!(open.question().kind(), QuestionKind::Form(_)) {
            let message =
                format!("\"{open}\" is a form and not an approval; give its fields to `answer`");
            return Err(ChatError::new(ChatErrorKind::Answer, message));
        }
        self.answer(
            id,
            if is_approved {
                Answer::YES
            } else {
                Answer::Decline
            },
        )
    }

    /// Declines the open question, and gives the model a reason to read with the call's result.
    ///
    /// # Errors
    ///
    /// As [`answer`](Self::answer).
    pub fn deny(&mut self, id: &str, reason: &str) -> Result<(), ChatError> {
        self.answer(id, Answer::Decline)?;
        self.state.reason = Some(reason.trim().to_owned()).filter(|reason| !reason.is_empty());
        Ok(())
    }

    fn open_question(&self, id: &str) -> Result<OpenQuestion, ChatError> {
        let why = if self.state.has_expired_question() {
            "its deadline has passed"
        } else {
            "it has been answered or cancelled"
        };
        let open = self.question().filter(|open| open.id() == id);
        open.ok_or_else(|| {
            ChatError::new(
                ChatErrorKind::Answer,
                format!("that question is not open: {why}"),
            )
        })
    }
}
