use serde_json::{Map, Value, json};
use skillbase::{Abilities, Reply};

use super::HOST;
use super::action::{POST_PROCESS, TOOL_PROMPT};

/// A reply as the body that SignalWire expects from a function. Verbatim words become a `say` action.
pub fn reply_body(reply: &Reply) -> Value {
    let text = reply.text_for(&Abilities::new().speech().actions(HOST));
    let mut response = (!text.is_empty()).then(|| Value::from(&*text));
    let mut actions = Vec::from_iter(reply.as_verbatim().map(|words| json!({ "say": words })));
    let mut is_post_processed = false;
    for action in reply
        .actions()
        .iter()
        .filter(|action| action.host() == HOST)
    {
        match action.name() {
            POST_PROCESS => is_post_processed = true,
            TOOL_PROMPT => {
                response = Some(json!({ "tool_result": text, "tool_prompt": action.payload() }))
            }
            _ => actions.push(action.payload().clone()),
        }
    }
    let mut body = Map::new();
    body.extend(
        response
            .or_else(|| actions.is_empty().then(|| "Action completed.".into()))
            .map(|response| ("response".to_owned(), response)),
    );
    if !actions.is_empty() {
        body.insert("action".into(), actions.into());
        body.extend(is_post_processed.then(|| ("post_process".to_owned(), true.into())));
    }
    body.into()
}
