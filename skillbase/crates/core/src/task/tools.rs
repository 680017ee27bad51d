//! The tools with which a model follows a task, on a host that has no tasks of its own.

use std::time::Duration;

use super::Task;
use crate::arguments::Param;
use crate::tool::{
    CANCEL_TOOL, CHECK_TOOL, CallContext, CallErrorKind, Outcome, Reply, Run, Stop, Tool, stop,
};

#[derive(serde::Deserialize)]
struct Named {
    task: String,
}

/// `wait` is the agent's, which a host may shorten. Anyone may call these, since each task is checked against the caller.
pub(crate) fn tools(wait: Duration) -> [Tool; 2] {
    let check = "Waits a while for work that gave a `task` handle, and gives its result or says that it goes on. It starts nothing.";
    [
        tool(CHECK_TOOL, check, wait).read_only(),
        tool(
            CANCEL_TOOL,
            "Stops work that gave a `task` handle, and says what came of it.",
            wait,
        )
        .idempotent(),
    ]
}

fn tool(name: &'static str, description: &str, wait: Duration) -> Tool {
    let handle = Param::new::<String>("task").description("The handle, as the result gave it.");
    let tool = Tool::declared(name, description, [handle], move |call| {
        let (Named { task }, context) = (call.arguments()?, call.context().clone());
        Ok(Run::new(async move {
            match follow(&context, &task, name == CANCEL_TOOL, wait).await {
                Ok(reply) => Ok(reply),
                // The error is the task's own, or has its questions, and is passed on as it is.
                Err(error) => stop(Stop::Failed(error)).await,
            }
        }))
    });
    tool.timeout(wait.saturating_add(Duration::from_secs(60)))
}

async fn follow(call: &CallContext, handle: &str, cancels: bool, wait: Duration) -> Outcome {
    let options = &call.0.options;
    let task = Task::in_call(&call.0.session, handle, options);
    let was_under_way = cancels && task.cancel().await?;
    // A host that takes a handle at once still wants this tool to wait.
    let wait = options
        .get()
        .task_wait
        .filter(|wait| !wait.is_zero())
        .unwrap_or(wait);
    match task.wait_for(Some(wait), options).await {
        Err(error) if cancels && error.kind() == CallErrorKind::Cancelled => {
            Ok(Reply::llm_output(error.to_string()))
        }
        Ok(reply) if cancels && reply.task().is_some() => Ok(Reply::llm_output(format!(
            "The work was asked to stop, and has not stopped yet. It may still finish, so call `{CHECK_TOOL}` for what came of it."
        ))),
        Ok(mut reply) if cancels => {
            let when = if was_under_way {
                "could not be stopped, and has finished"
            } else {
                "had finished already"
            };
            reply.output = Some(format!(
                "The work {when}. {}",
                reply.output.unwrap_or_default()
            ));
            Ok(reply)
        }
        outcome => outcome,
    }
}
