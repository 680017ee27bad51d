//! How a task saves its place.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::session::STORE_RETRY_INTERVAL;
use crate::tool::{CallContext, ToolError, data};

const MAX_CHECKPOINT_BYTES: usize = 1 << 20;

impl CallContext {
    /// Saves how far a [task](crate::Tool::task) has come. If its process dies and it is run again,
    /// [`last_checkpoint`](Self::last_checkpoint) gives this back. It waits for a store that is down.
    ///
    /// In a call that is no task, as when another tool has made it, nothing is saved.
    ///
    /// # Errors
    ///
    /// If `state` has no JSON form or is over 1 MiB, or if the task is no longer this replica's to run. Pass the error on.
    pub async fn checkpoint(&self, state: &impl Serialize) -> Result<(), ToolError> {
        let text = data::to_text(state)?;
        if text.len() > MAX_CHECKPOINT_BYTES {
            let bytes = text.len();
            return Err(ToolError::new(format!(
                "The task stopped halfway: its checkpoint has {bytes} bytes, and the limit is {MAX_CHECKPOINT_BYTES}. Its author can keep the data elsewhere, and save where that is."
            )));
        }
        let Some(task) = self.0.task() else {
            return Ok(());
        };
        let is_saved = loop {
            match task
                .write(|record| record.checkpoint = Some(text.clone()))
                .await
            {
                Ok(saved) => break saved.is_some(),
                Err(_) if self.cancellation().is_cancelled() => break false,
                Err(_) => tokio::time::sleep(STORE_RETRY_INTERVAL).await,
            }
        };
        task.state.send_modify(|state| {
            (state.checkpoint, state.checkpoints) = (Some(text.into()), state.checkpoints + 1)
        });
        let is_trial_s_end = task.call_id().is_none()
            && self.0.settings().interrupts_at_checkpoint == Some(task.state.borrow().checkpoints);
        if is_saved && !is_trial_s_end {
            return Ok(());
        }
        task.stop();
        // The handler is dropped here, unless it is one that nothing stops halfway.
        tokio::task::yield_now().await;
        Err(ToolError::new("The task was interrupted."))
    }

    /// The last [`checkpoint`](Self::checkpoint) of this task, in this run or an earlier one.
    ///
    /// # Errors
    ///
    /// If that is not a `T`, as when another version of the program has saved it.
    pub fn last_checkpoint<T: DeserializeOwned>(&self) -> Result<Option<T>, ToolError> {
        let text = self
            .0
            .task()
            .and_then(|task| task.state.borrow().checkpoint.clone());
        text.map(|text| serde_json::from_str(&text)).transpose().map_err(|error| {
            let message = "The task was interrupted, and may have done part of its work. It cannot go on, since this version of the program cannot read its checkpoint.";
            ToolError::new(message).with_detail(format!("it is not a `{}`: {error}", std::any::type_name::<T>()))
        })
    }
}
