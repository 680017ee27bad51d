//! Mends a model's calls before they go back in the next request.
//!
//! A strict server parses past calls, and refuses the whole request over one that is malformed. The model would then
//! never read what was wrong with it. What is run is always what the model sent.

use std::collections::HashSet;

use serde_json::{Map, Value};
use skillbase::hosting::json::{meant_object_text, to_value};
use skillbase::hosting::{bare_tool_name, random_id};

use super::wire::ToolCall;

/// Mistral takes ids of this length alone.
const ID_CHARS: usize = 9;

/// serde_json reads 128 levels, and a saved chat needs some of them around a call's arguments.
const MAX_DEPTH: usize = 100;

/// Where an API has the parts of a call.
pub(super) struct Shape {
    pub(super) id: &'static str,
    pub(super) arguments: &'static str,
    /// Whether the arguments are JSON text, and not an object.
    pub(super) is_text: bool,
}

/// The ids that one reply has used.
#[derive(Default)]
pub(super) struct Ids(HashSet<String>);

impl Ids {
    /// The id under `key`. One is made if there is none, or if another call has it.
    pub(super) fn ensure(&mut self, call: &mut Map<String, Value>, key: &str) -> String {
        let given = call.get(key).and_then(Value::as_str);
        let id = match given.filter(|id| !id.is_empty() && !self.0.contains(*id)) {
            Some(id) => id.to_owned(),
            None => {
                let random = random_id().unwrap_or_else(|_| format!("{:0ID_CHARS$}", self.0.len()));
                random.chars().take(ID_CHARS).collect()
            }
        };
        self.0.insert(id.clone());
        call.insert(key.into(), id.as_str().into());
        id
    }
}

impl Shape {
    /// Reads a call that has its id beside its name, and corrects it.
    pub(super) fn take(&self, call: &mut Map<String, Value>, ids: &mut Ids) -> ToolCall {
        let id = ids.ensure(call, self.id);
        self.take_with_id(call, id)
    }

    pub(super) fn take_with_id(&self, call: &mut Map<String, Value>, id: String) -> ToolCall {
        let field = |key: &str| call.get(key).unwrap_or(&Value::Null);
        let sent = ToolCall::new(Some(id), field("name"), field(self.arguments));
        let is_whole = match field(self.arguments) {
            _ if sent.is_too_large() => false,
            Value::String(text) => self.is_text && is_object(text),
            other => !self.is_text && is_fit_to_keep(other),
        };
        if !is_whole {
            let object = object_of(&sent);
            let mended = if self.is_text {
                object.to_string().into()
            } else {
                object
            };
            call.insert(self.arguments.into(), mended);
        }
        call.insert("name".into(), allowed_name(&sent.name).into());
        sent
    }
}

fn is_object(text: &str) -> bool {
    serde_json::from_str::<Map<String, Value>>(text).is_ok()
}

/// The object that a model meant by a call's arguments, or else an empty one.
pub(super) fn object_of(call: &ToolCall) -> Value {
    let meant = (!call.is_too_large())
        .then(|| meant_object_text(&call.arguments))
        .flatten();
    let object = meant.and_then(|text| serde_json::from_str(&text).ok());
    object
        .filter(is_fit_to_keep)
        .unwrap_or_else(|| Map::new().into())
}

pub(super) fn is_fit_to_keep(arguments: &Value) -> bool {
    arguments.is_object() && is_shallow(arguments, MAX_DEPTH)
}

fn is_shallow(value: &Value, levels: usize) -> bool {
    let mut inner = value
        .as_array()
        .into_iter()
        .flatten()
        .chain(value.as_object().into_iter().flat_map(Map::values));
    inner.all(|inner| levels > 0 && is_shallow(inner, levels - 1))
}

/// Drops each call that has the id, the name and the arguments of an earlier one, since the server has sent it twice.
/// `call_in` gives those three for an item that is a call.
pub(super) fn drop_repeated_calls(
    items: &mut Vec<Value>,
    call_in: fn(&Value) -> Option<[&Value; 3]>,
) {
    let mut seen = HashSet::new();
    items.retain(|item| {
        let Some([Value::String(id), name, arguments]) = call_in(item) else {
            return true;
        };
        let call = ToolCall::new(None, name, arguments);
        // The two may be spaced differently.
        let parsed = (!call.is_too_large())
            .then(|| to_value(&call.arguments))
            .flatten();
        id.is_empty()
            || seen.insert((
                id.clone(),
                call.name,
                parsed.unwrap_or_else(|| call.arguments.into()),
            ))
    });
}

/// A name of the form that OpenAI and Anthropic ask of past calls too.
pub(super) fn allowed_name(name: &str) -> String {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
    match bare_tool_name(name) {
        "" => "unnamed".to_owned(),
        name => name
            .chars()
            .take(64)
            .map(|c| if is_allowed(c) { c } else { '_' })
            .collect(),
    }
}
