//! What the pipeline asks of the task that a call is.

use std::pin::pin;
use std::sync::Arc;

use futures_util::{FutureExt, select_biased};

use super::record::{Holder, Record, Restart};
use super::running::{Origin, State};
use super::worker::store_is_down;
use super::{Running, allowance};
use crate::call::Call;
use crate::session::{Answer, Dialogue, Question, now_in_millis};
use crate::tool::{CallError, CallErrorKind, CallOptions, ToolError};
use crate::util::sync::{OnDrop, lock};
use crate::util::version::FormatVersion;

impl Running {
    /// Whether the call's approval and declared questions were settled in an earlier run.
    pub(crate) fn restore_answers(&self, call: &Call, arguments: &str) -> Result<bool, CallError> {
        let Origin::Recovery(earlier) = &self.origin else {
            return Ok(false);
        };
        let (approved, restart) = &**earlier;
        let is_same_call = restart.instance == call.instance.identity()
            && (!call.tool.needs_approval() || arguments == approved);
        if !is_same_call || !call.tool.is_task() || !call.tool.is_repeatable() {
            let message = format!(
                "`{}` was interrupted, and may have done part of its work. It has changed since, so it was not run again.",
                self.tool
            );
            return Err(CallError::new(CallErrorKind::Failed, message));
        }
        let mut rare = call.rare();
        rare.declared.clone_from(&restart.declared);
        Ok(!call.tool.needs_approval() || !std::mem::replace(&mut rare.has_taken_yes, true))
    }

    /// What hooks knew the call by in an earlier run.
    pub(crate) fn call_id(&self) -> Option<&str> {
        match &self.origin {
            Origin::Recovery(earlier) => Some(&earlier.1.call_id),
            Origin::Request { .. } => None,
        }
    }

    /// Holds a new task to the limits. This comes before its approval is used up.
    pub(crate) async fn admit(self: &Arc<Self>, call: &Arc<Call>) -> Result<(), CallError> {
        _ = self.call.set(Arc::downgrade(call));
        if self.is_recorded() {
            return Ok(());
        }
        if !allowance::is_left(&self.worker.store, &self.key)
            .await
            .map_err(|_| store_is_down())?
        {
            let message = format!(
                "The task was not started: the results of this caller's tasks of the last day are over {} MiB. Try again later.",
                allowance::BYTES_A_DAY >> 20
            );
            return Err(CallError::new(CallErrorKind::Busy, message));
        }
        // Middleware may be trying again after a refusal.
        self.worker.leave(self);
        self.worker.admit(self).await
    }

    /// Puts a new task into the store. Its handler begins only after this.
    pub(crate) async fn record(&self, call: &Call, arguments: &str) -> Result<(), CallError> {
        let (
            Origin::Request {
                access,
                wants_handle,
            },
            false,
        ) = (&self.origin, self.is_recorded())
        else {
            return Ok(());
        };
        let options = call.options.get();
        let declared = call.rare().declared.clone();
        let restart = call.tool.is_repeatable().then(|| Restart {
            session: call.session.save(),
            requested: call.checked_arguments().to_string(),
            instance: call.instance.identity().to_owned(),
            call_id: call.id(),
            declared,
            conversation: options.conversation.as_deref().map(Into::into),
            default_result_bytes: options.default_result_bytes,
        });
        let (lease, now) = (self.worker.lease(), now_in_millis());
        let record = Record {
            version: FormatVersion,
            tool: self.tool.clone(),
            arguments: arguments.to_owned(),
            access: *access,
            created: now,
            updated: now,
            holder: Holder {
                worker: lease.worker,
                run: 1,
                lapses: lease.lapses,
            },
            has_handle: *wants_handle || call.settings().interrupts_at_checkpoint.is_some(),
            is_cancelled: false,
            progress: None,
            questions: Vec::new(),
            restart,
            checkpoint: None,
            ending: None,
        };
        let create = |stored: &mut Option<Record>| *stored = Some(record.clone());
        self.worker
            .store
            .update(&self.key, create)
            .await
            .map_err(|_| store_is_down())?;
        self.take_over(&record);
        if *wants_handle {
            lock(&self.request).take();
        }
        Ok(())
    }

    /// Goes on from a record that names this run as its holder.
    pub(super) fn take_over(&self, record: &Record) {
        self.state.send_modify(|state| {
            state.holder = Some(record.holder.clone());
            (state.is_repeatable, state.has_handle) = (record.restart.is_some(), record.has_handle);
            state.read_questions(record.questions.clone());
            state.checkpoint = record.checkpoint.as_deref().map(Into::into);
        });
        // The lease may have run out while the record was written.
        if self.worker.lease().lapses != record.holder.lapses {
            self.wake();
        }
    }

    /// Suspends the handler until its question is answered, on any replica.
    pub(crate) async fn ask(&self, call: &Call, question: Question) -> Result<Answer, ToolError> {
        let lifetime = call.settings().question_lifetime(&CallOptions::new());
        let _clock_stopped = call.limits.wait_for_person(lifetime);
        self.state.send_modify(|state| {
            // Most tasks only ever wait on one.
            state.awaited.reserve_exact(1);
            state
                .awaited
                .push((question.clone(), Dialogue::expiry_after(lifetime)))
        });
        self.wake();
        let _closing = OnDrop::new(&question, |question| {
            self.state
                .send_modify(|state| state.awaited.retain(|(open, _)| open != question));
            self.wake();
        });
        let answer_in = |state: &State| {
            let answered = state.answers.iter().find(|(asked, _)| *asked == question);
            answered.map(|(_, answer)| answer.clone())
        };
        let mut changes = self.state.subscribe();
        let answered = changes
            .wait_for(|state| answer_in(state).is_some())
            .map(|state| answer_in(&*state.ok()?));
        let answer = select_biased! {
            () = call.limits.cancellation().cancelled().fuse() => None,
            answer = pin!(answered.fuse()) => answer,
        };
        answer.ok_or_else(|| ToolError::new("The task was stopped while it waited for an answer."))
    }
}
