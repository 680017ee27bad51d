//! Where a program keeps its tasks, and how it shows their progress.

use std::io;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::hosting::text::one_line;
use crate::{AgentBuilder, CallOptions, SqliteStore};

/// Gives an agent that has tasks and no store a file in `SKILLBASE_DATA_DIR`, or else in the user's data folder.
pub(super) fn with_default_store(builder: AgentBuilder) -> AgentBuilder {
    let agent = builder.preview();
    let named = agent
        .environment
        .var("SKILLBASE_DATA_DIR")
        .map(|folder| agent.environment.expand_home(folder));
    // Agents whose names come to the same here can share the file, since each key has its agent's name.
    let name: String = agent
        .name
        .chars()
        .take(64)
        .map(|c| if c.is_ascii_alphanumeric() { c } else { '-' })
        .collect();
    builder.default_task_store(move || {
        let folder = named.or_else(|| Some(dirs::data_local_dir()?.join("skillbase")));
        let folder = folder.ok_or_else(|| {
            io::Error::other(
                "this user has no data folder to keep tasks in; set SKILLBASE_DATA_DIR",
            )
        })?;
        let advise =
            |error| io::Error::other(format!("{error} (SKILLBASE_DATA_DIR names the folder)"));
        SqliteStore::open(folder.join(format!("{name}.sqlite3"))).map_err(advise)
    })
}

/// Draws the call's reports on stderr, if that is a terminal.
pub(super) fn with_progress_bar(options: CallOptions) -> CallOptions {
    let style = ProgressStyle::with_template("{elapsed} {bar:30} {wide_msg}")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = ProgressBar::no_length()
        .with_style(style)
        .with_finish(ProgressFinish::AndClear);
    options.on_progress(move |progress| {
        bar.update(|state| {
            progress
                .total
                .into_iter()
                .for_each(|total| state.set_len(total as u64));
            state.set_pos(progress.done as u64);
        });
        bar.set_message(one_line(&progress.to_string()));
    })
}
