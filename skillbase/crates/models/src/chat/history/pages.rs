//! Cuts a result that is in the history, and gives the model the rest of it from there.

use serde_json::Value;
use skillbase::hosting::json::meant_object_text;
use skillbase::hosting::{CALL_TOOL, PAGE_TOOL, bare_tool_name};
use skillbase::{CallError, CallErrorKind, Reply};

use super::read::{result_places, result_text};
use crate::providers::ToolCall;

/// A cut must save more than its note takes.
const NOTE_BYTES: usize = 250;

/// Says which result is meant and how it was cut, so that its pages need no store. The handles that the agent itself gives
/// have no `-`.
#[derive(Clone, Copy)]
struct Handle {
    message: usize,
    result: usize,
    first_bytes: usize,
    page_bytes: usize,
}

impl Handle {
    fn parse(text: &str) -> Option<Self> {
        let numbers: Option<Vec<usize>> = text
            .trim()
            .split('-')
            .map(|number| number.parse().ok())
            .collect();
        let [message, result, first_bytes, page_bytes] = numbers?[..] else {
            return None;
        };
        (page_bytes > 0).then_some(Self {
            message,
            result,
            first_bytes,
            page_bytes,
        })
    }

    /// Page `number` of `text`, from 1, with its note.
    fn page(self, text: &str, number: usize) -> Option<String> {
        let Self {
            message,
            result,
            first_bytes,
            page_bytes,
        } = self;
        let count = 1 + text.len().saturating_sub(first_bytes).div_ceil(page_bytes);
        if !(1..=count).contains(&number) {
            return None;
        }
        let end_of = |number: usize| {
            let Some(later_pages) = number.checked_sub(1) else {
                return 0;
            };
            let end = later_pages
                .saturating_mul(page_bytes)
                .saturating_add(first_bytes)
                .min(text.len());
            (0..=end)
                .rfind(|end| text.is_char_boundary(*end))
                .unwrap_or(0)
        };
        let how = if number < count {
            let handle = format!("{message}-{result}-{first_bytes}-{page_bytes}");
            format!(
                "To read on, call `{PAGE_TOOL}` (through `{CALL_TOOL}` if it is not listed) with {{\"handle\":\"{handle}\",\"page\":{}}}.",
                number + 1
            )
        } else {
            "It is the last.".to_owned()
        };
        let content = &text[end_of(number - 1)..end_of(number)];
        Some(format!(
            "{content}\n[The result was cut to fit your context, and this is page {number} of {count}. {how}]"
        ))
    }
}

/// Cuts each long result in a copy of the message at `index` to its first page.
pub(super) fn cut(message: &mut Value, index: usize, first_bytes: usize, page_bytes: usize) {
    for (result, place) in result_places(message).iter().enumerate() {
        let text = result_text(message, place);
        if text.len() <= first_bytes.saturating_add(NOTE_BYTES) {
            continue;
        }
        let handle = Handle {
            message: index,
            result,
            first_bytes,
            page_bytes: page_bytes.max(1),
        };
        if let Some(page) = handle.page(&text, 1)
            && let Some(whole) = message.pointer_mut(place)
        {
            *whole = page.into();
        }
    }
}

/// The outcome of a call, if it asks for a page of a result that was cut here.
pub(in crate::chat) fn read(
    messages: &[Value],
    call: &ToolCall,
) -> Option<Result<Reply, CallError>> {
    let arguments = page_arguments(call)?;
    let handle = Handle::parse(arguments["handle"].as_str()?)?;
    let page = || {
        // A model may send the number as text, or as `2.0`.
        let written = arguments["page"].to_string();
        let number = written
            .trim_matches('"')
            .trim_end_matches(".0")
            .parse()
            .ok()?;
        let message = messages.get(handle.message)?;
        handle.page(
            &result_text(message, result_places(message).get(handle.result)?),
            number,
        )
    };
    Some(page().map(Reply::llm_output).ok_or_else(|| {
        let message = "There is no such page. Give the handle and the page as the note on the result has them.";
        CallError::new(CallErrorKind::InvalidArguments, message)
    }))
}

/// Under search, the tool that reads pages is not listed, and is reached through the one that calls any tool.
fn page_arguments(call: &ToolCall) -> Option<Value> {
    let parse = |text: &str| serde_json::from_str::<Value>(&meant_object_text(text)?).ok();
    match bare_tool_name(&call.name) {
        _ if call.is_too_large() => None,
        PAGE_TOOL => parse(&call.arguments),
        CALL_TOOL => {
            let outer = parse(&call.arguments).filter(|outer| outer["name"] == PAGE_TOOL)?;
            parse(&outer["arguments"].to_string())
        }
        _ => None,
    }
}
