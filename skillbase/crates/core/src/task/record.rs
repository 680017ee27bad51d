//! A task as the store keeps it.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::ending::Ending;
use crate::session::{
    Access, Answer, Backend, Question, SavedSession, SessionKey, StoreError, now_in_millis,
};
use crate::tool::Progress;
use crate::util::version::FormatVersion;

/// How long a task is kept after it has ended.
pub(crate) const RESULT_LIFETIME: Duration = Duration::from_secs(86_400);

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Record {
    pub(super) version: FormatVersion<1>,
    pub(super) tool: String,
    /// The arguments that the handler was given.
    pub(super) arguments: String,
    /// The level that a request's credentials must give to reach it.
    pub(super) access: Access,
    /// These times are in milliseconds since 1970.
    pub(super) created: u64,
    pub(super) updated: u64,
    pub(super) holder: Holder,
    /// Whether its caller can come back for it. If not, it is never run again.
    pub(super) has_handle: bool,
    pub(super) is_cancelled: bool,
    /// The work done, the work in all, and what is going on.
    pub(super) progress: Option<(usize, Option<usize>, Option<String>)>,
    pub(super) questions: Vec<Asked>,
    /// Only a task that may be run again has this.
    pub(super) restart: Option<Restart>,
    /// This is JSON text, in which a number of any width stays exact.
    pub(super) checkpoint: Option<String>,
    pub(super) ending: Option<Ending>,
}

/// Who runs a task. No other may write its progress, its checkpoint or its result.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Holder {
    pub(super) worker: String,
    /// Counts from 1.
    pub(super) run: usize,
    /// How often the worker's lease has run out. Writing a new count stops a takeover that began meanwhile.
    pub(super) lapses: u64,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Asked {
    /// No other question of the task has this, in any of its runs.
    pub(super) id: String,
    pub(super) question: Question,
    /// The deadline, while the handler waits for the answer.
    pub(super) open_until: Option<u64>,
    pub(super) answer: Option<Answer>,
}

impl Asked {
    pub(super) fn is_open(&self) -> bool {
        self.open_until.is_some() && self.answer.is_none()
    }
}

/// What a call needs besides its tool and its arguments to be made again.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Restart {
    pub(super) session: SavedSession,
    /// The arguments before middleware changed them.
    pub(super) requested: String,
    pub(super) instance: String,
    pub(super) call_id: String,
    /// The answers to the tool's declared questions.
    pub(super) declared: BTreeMap<String, Value>,
    pub(super) conversation: Option<String>,
    pub(super) default_result_bytes: Option<usize>,
}

/// The store counts a key's lifetime from its last use, so a task's worker reads it now and then.
pub(super) fn key_of(agent: &str, owner: &str, handle: &str) -> SessionKey {
    SessionKey::of_task(agent, owner, handle, RESULT_LIFETIME)
}

impl Record {
    pub(super) async fn load(
        store: &Backend,
        key: &SessionKey,
    ) -> Result<Option<Self>, StoreError> {
        let record: Option<Self> = store.read(key).await?;
        Ok(record.filter(|record| record.expiry() > now_in_millis()))
    }

    /// Changes a task that has not ended, atomically. It gives `None` if there is no such task, or if `change` does.
    pub(super) async fn update<R>(
        store: &Backend,
        key: &SessionKey,
        change: impl Fn(&mut Self) -> Option<R>,
    ) -> Result<Option<R>, StoreError> {
        let update = |record: &mut Option<Self>| {
            let record = record.as_mut().filter(|record| record.ending.is_none())?;
            let before = record.clone();
            let result = change(record);
            if *record != before {
                record.updated = now_in_millis();
            }
            result
        };
        store.update(key, update).await
    }

    /// The earliest time at which it may be gone.
    pub(super) fn expiry(&self) -> u64 {
        let since = if self.ending.is_some() {
            self.updated
        } else {
            now_in_millis()
        };
        since.saturating_add(RESULT_LIFETIME.as_millis() as u64)
    }

    /// Keeps only what its caller will ask for.
    pub(super) fn end(&mut self, ending: Ending) {
        self.ending = Some(ending);
        (self.restart, self.checkpoint, self.progress) = (None, None, None);
        self.arguments.clear();
        self.questions.clear();
    }

    pub(super) fn progress(&self) -> Option<Progress> {
        self.progress
            .clone()
            .map(|(done, total, message)| Progress {
                done,
                total,
                message,
            })
    }

    pub(super) fn open_questions(&self) -> impl Iterator<Item = &Asked> {
        self.questions.iter().filter(|asked| asked.is_open())
    }

    /// Makes the open questions those that the handler waits on, each with its deadline.
    pub(super) fn set_open(&mut self, awaited: &[(Question, u64)]) {
        self.questions
            .iter_mut()
            .for_each(|asked| asked.open_until = None);
        for (question, deadline) in awaited {
            if let Some(asked) = self
                .questions
                .iter_mut()
                .find(|asked| asked.question == *question)
            {
                asked.open_until = Some(*deadline);
                continue;
            }
            // A later run may ask something else under the same key.
            let mut id = question.key().to_owned();
            while self.questions.iter().any(|asked| asked.id == id) {
                id.push('+');
            }
            self.questions.push(Asked {
                id,
                question: question.clone(),
                open_until: Some(*deadline),
                answer: None,
            });
        }
    }
}
