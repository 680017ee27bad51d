//! Has the application's hook sum up the turns that are left out.

use futures_util::future::BoxFuture;
use skillbase::hosting::text::cut;

use super::Chat;
use crate::chat::{ChatError, ChatErrorKind};

pub(super) type Hook =
    dyn Fn(String, Chat) -> BoxFuture<'static, Result<String, ChatError>> + Send + Sync;

/// A line that is refused at this length is not the cause.
const MIN_LINE_CHARS: usize = 200;

/// Adds `lines` to `summary`. They may not fit the model's context themselves, and are then summed up a part at a time.
pub(super) async fn summarize(
    hook: &Hook,
    helper: Chat,
    summary: &mut Option<String>,
    mut lines: Vec<String>,
) -> Result<(), ChatError> {
    let mut count = lines.len();
    while !lines.is_empty() {
        count = count.min(lines.len());
        let earlier = summary
            .as_ref()
            .map(|summary| format!("summary of what came before: {summary}\n"));
        let (turns, fresh) = (
            earlier.unwrap_or_default() + &lines[..count].join("\n"),
            helper.helper(),
        );
        let chars = lines[0].chars().count();
        match hook(turns, fresh).await {
            Ok(new) if new.trim().is_empty() => {
                return Err(ChatError::new(ChatErrorKind::NoFinalAnswer, "it is empty"));
            }
            Ok(new) => {
                *summary = Some(new);
                lines.drain(..count);
            }
            Err(error) if error.kind() != ChatErrorKind::ContextFull => return Err(error),
            Err(_) if count > 1 => count /= 2,
            Err(_) if chars > MIN_LINE_CHARS => lines[0] = cut(&lines[0], chars / 2).into_owned(),
            Err(error) => return Err(error),
        }
    }
    Ok(())
}
