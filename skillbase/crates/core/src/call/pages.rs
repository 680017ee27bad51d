//! Holds a result to its limit: gives its first page, keeps the others, and reads them back.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Call, CallKind};
use crate::catalog::{CALL_TOOL, Disclosure};
use crate::session::{Access, Backend, Caller, PAGE_LIFETIME, SessionKey};
use crate::task::RESULT_LIFETIME;
use crate::tool::paging::{PageContent, Piece, Split, split};
use crate::tool::{MIN_RESULT_BYTES, PAGE_TOOL, Page, Reply, ToolError, ToolInfo, data};
use crate::util::random::random_id;
use crate::util::text::{cut, echo};
use crate::util::version::FormatVersion;

/// The most that is kept of one result.
const MAX_KEPT_BYTES: usize = 64 << 20;
/// 64 random bits, which a model can copy. A handle is no use to another caller in any case.
const HANDLE_CHARS: usize = 16;
/// How much of a place a note repeats.
const PLACE_CHARS: usize = 40;

/// A later page as a store keeps it.
#[derive(Serialize, Deserialize)]
struct Stored {
    version: FormatVersion<1>,
    /// The access level that the tool needed.
    access: Access,
    conversation: Option<String>,
    page: Page,
    content: PageContent,
}

/// The pages of a reply that is over its limit. A tool that calls another always gets the whole result.
pub(super) fn pages_of(call: &Call, reply: &Reply) -> Option<Split> {
    let presentation = &call.settings().presentation;
    let limit = call
        .tool
        .max_result_bytes()
        .or(presentation.max_result_bytes)
        .or(call.options.get().default_result_bytes)?;
    if call.kind != CallKind::Tool
        || call.is_nested()
        || call.options.get().is_uncut
        || reply.page().is_some()
    {
        return None;
    }
    split(reply, limit.max(MIN_RESULT_BYTES), |json| {
        is_known_to_fit(&call.tool, json)
    })
}

fn is_known_to_fit(tool: &ToolInfo, json: &str) -> bool {
    !tool.output_schema().is_some_and(has_unchecked_keyword)
        && data::to_value(json).is_some_and(|data| tool.check_output(&data, json.len()).is_ok())
}

/// Whether a schema has a keyword that a cut can break, and that the check of a result may pass over.
fn has_unchecked_keyword(schema: &Value) -> bool {
    match schema {
        Value::Array(schemas) => schemas.iter().any(has_unchecked_keyword),
        Value::Object(keywords) => keywords
            .iter()
            .any(|(keyword, value)| match keyword.as_str() {
                "contains" | "dependencies" | "dependentRequired" | "dependentSchemas" | "if"
                | "not" => true,
                // The keys under these are names, and no keywords.
                "properties" | "patternProperties" | "$defs" | "definitions" => value
                    .as_object()
                    .is_some_and(|named| named.values().any(has_unchecked_keyword)),
                "const" | "default" | "enum" | "examples" => false,
                _ => has_unchecked_keyword(value),
            }),
        _ => false,
    }
}

/// Puts the later pages into the store, and gives the first.
pub(super) async fn keep_rest(
    call: &Call,
    Split {
        first,
        rest,
        longest,
    }: Split,
) -> Reply {
    let (count, missing) = (rest.len() + 1, rest.iter().map(Piece::len).sum::<usize>());
    let mut handle = random_id()
        .ok()
        .filter(|_| missing <= MAX_KEPT_BYTES)
        .map(|id| id[..HANDLE_CHARS].to_owned());
    if let Some(id) = &handle {
        let pages: Vec<String> = (2..)
            .zip(rest)
            .map(|(number, piece)| stored(call, id, (number, count), piece))
            .collect();
        let key = SessionKey::new(&call.settings().name, &call.session.caller(), id)
            .in_conversation(call.options.get().conversation.as_deref());
        let store = call.session.agent.store();
        let lifetime = if call.task().is_some() {
            RESULT_LIFETIME
        } else {
            PAGE_LIFETIME
        };
        if store
            .ask(|| store.pages().keep_pages(&key, &pages, lifetime))
            .await
            .is_err()
        {
            handle = None;
        }
    }
    let items = longest
        .filter(|(_, missing, _)| *missing > 0)
        .map(|(place, missing, total)| {
            format!(
                ", among them {missing} of the {total} items of {}",
                in_words(&place)
            )
        });
    let how = match &handle {
        Some(handle) => how_to_read(call, handle, 2),
        None => "The rest could not be kept. The tool has run; if it is safe to call again, ask it for less.".to_owned(),
    };
    let note = format!(
        "[The result was cut, and this is page 1 of {count}. {missing} bytes are left out{}. {how}]",
        items.unwrap_or_default()
    );
    first.with_page(Page {
        handle,
        number: 1,
        count,
        place: String::new(),
        note,
    })
}

fn stored(
    call: &Call,
    handle: &str,
    (number, count): (usize, usize),
    Piece { place, content }: Piece,
) -> String {
    let how = if number < count {
        how_to_read(call, handle, number + 1)
    } else {
        "It is the last.".to_owned()
    };
    let note = format!(
        "[This is page {number} of {count}, with more of {}. {how}]",
        in_words(&place)
    );
    let page = Page {
        handle: Some(handle.to_owned()),
        number,
        count,
        place,
        note,
    };
    serde_json::json!(Stored {
        version: FormatVersion,
        access: call.tool.access(),
        conversation: call.options.get().conversation.as_deref().map(Into::into),
        page,
        content
    })
    .to_string()
}

fn in_words(place: &str) -> String {
    match (
        place,
        place.strip_prefix("/data"),
        place.strip_prefix("/media/"),
    ) {
        ("/text", ..) => "the text".to_owned(),
        ("/data", ..) => "the data".to_owned(),
        (_, Some(pointer), _) => format!("`{}`", cut(pointer, PLACE_CHARS)),
        (.., index) => format!("the file at index {}", index.unwrap_or_default()),
    }
}

fn how_to_read(call: &Call, handle: &str, page: usize) -> String {
    let is_unlisted = call.settings().presentation.disclosure == Disclosure::Search;
    let route = if is_unlisted {
        format!(" (through `{CALL_TOOL}`, unless it is listed)")
    } else {
        String::new()
    };
    format!(
        "To read on, call `{PAGE_TOOL}`{route} with {{\"handle\":\"{handle}\",\"page\":{page}}}."
    )
}

/// Page `number` of a result of this caller's, from 2 on.
pub(crate) async fn read_page(
    store: &Backend,
    agent: &str,
    (caller, conversation): (&Caller, Option<&str>),
    handle: &str,
    number: usize,
) -> Result<Reply, ToolError> {
    let of_caller = SessionKey::new(agent, caller, handle.trim());
    let key = of_caller.clone().in_conversation(conversation);
    let read = async |number: usize| {
        let failed =
            |_| ToolError::unavailable("The page cannot be read just now. Try again shortly.");
        let index = number.saturating_sub(2);
        let mut text = store
            .ask(|| store.pages().page(&key, index))
            .await
            .map_err(failed)?;
        // Release 0.1 kept the pages of a phone call under its caller alone.
        if text.is_none() && conversation.is_some() {
            text = store
                .ask(|| store.pages().page(&of_caller, index))
                .await
                .map_err(failed)?;
        }
        let stored = text
            .map(|text| serde_json::from_str::<Stored>(&text))
            .transpose()?;
        Ok::<_, ToolError>(stored.filter(|stored| {
            stored.access <= caller.access() && stored.conversation.as_deref() == conversation
        }))
    };
    if let Some(Stored { page, content, .. }) = read(number).await? {
        return Ok(match content {
            PageContent::Text(text) => Reply::llm_output(text).with_page(page),
            PageContent::Data(json) => Reply::of_json_text(json).with_page(page),
        });
    }
    Err(ToolError::new(match read(2).await? {
        Some(second) => format!(
            "That result has {} pages, so there is no page {number}.",
            second.page.count
        ),
        None => format!(
            "This caller has no result with the handle `{}`. Check the handle; a result is kept for {} minutes at most, \
             and a restart may lose it. Then its tool must be called again.",
            echo(handle),
            PAGE_LIFETIME.as_secs() / 60
        ),
    }))
}
