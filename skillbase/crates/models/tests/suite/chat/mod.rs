//! The loop, against a scripted model and, where the wire matters, against servers.

mod answers;
mod budgets;
mod conversation;
mod failures;
mod judge;
mod length;
mod random;
pub mod server;
mod streams;
pub mod wire;

use skillbase_models::chat::{Chat, ChatError, Event, SavedChat};

fn stored(chat: &Chat) -> SavedChat {
    serde_json::from_str(&serde_json::json!(chat.save()).to_string()).unwrap()
}

/// The arguments that the last note in `text` gives for reading on.
fn next_page(text: &str) -> Option<String> {
    let text = text.replace("\\\"", "\"");
    let note = &text[text.rfind("{\"handle\"")?..];
    Some(note[..=note.find('}')?].to_owned())
}

/// Reads an exchange to its end or its first error. Pieces of text are joined, and each other event is a line.
async fn hear(chat: &mut Chat) -> (String, Option<ChatError>) {
    let mut heard = String::new();
    loop {
        heard += &match chat.next().await {
            Ok(None) => return (heard, None),
            Err(error) => return (heard, Some(error)),
            Ok(Some(Event::Text(text))) => text,
            Ok(Some(Event::Call {
                tool, arguments, ..
            })) => format!("\n-> {tool} {arguments}\n"),
            Ok(Some(Event::Result {
                outcome: Ok(reply), ..
            })) => format!("<- {}\n", reply.text()),
            Ok(Some(Event::Result {
                outcome: Err(error),
                ..
            })) => format!("<- failed: {error}\n"),
            Ok(Some(Event::Question(open))) => format!("? {open}\n"),
            Ok(Some(Event::Retry { wait, .. })) => format!("retry in {wait:?}\n"),
            Ok(Some(_)) => continue,
        };
    }
}

async fn exchange(chat: &mut Chat, message: &str) -> String {
    chat.send(message);
    go_on(chat).await
}

async fn go_on(chat: &mut Chat) -> String {
    let (heard, error) = hear(chat).await;
    assert_eq!(error, None, "{heard}");
    heard
}

async fn failure(chat: &mut Chat) -> ChatError {
    chat.send("Hello");
    let (heard, error) = hear(chat).await;
    error.unwrap_or_else(|| panic!("no error after {heard:?}"))
}
