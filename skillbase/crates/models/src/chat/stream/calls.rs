//! Sorts the pieces of Chat Completions' calls. The servers that imitate it number and repeat them in many ways.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

use super::arguments::Arguments;
use super::join::{Object, overwrite};

#[derive(Default)]
pub(super) struct Calls {
    calls: Vec<Call>,
    /// The place in `calls` of the last call with each `index`, and with each id.
    by_index: HashMap<String, usize>,
    by_id: HashMap<String, usize>,
}

#[derive(Default)]
struct Call {
    id: String,
    name: String,
    arguments: Arguments,
    /// The call's other fields, such as `extra_content`, which has Gemini's signature.
    others: Object,
}

/// What is left out of a piece is empty here.
struct Piece<'a> {
    index: Option<String>,
    id: &'a str,
    name: &'a str,
    arguments: String,
}

impl<'a> Piece<'a> {
    fn of(piece: &'a Value) -> Self {
        let text = |value: &Value| match value {
            Value::Null => None,
            Value::String(text) => Some(text.clone()),
            other => Some(other.to_string()),
        };
        Self {
            index: text(&piece["index"]),
            id: piece["id"].as_str().unwrap_or_default(),
            name: piece["function"]["name"].as_str().unwrap_or_default(),
            arguments: text(&piece["function"]["arguments"]).unwrap_or_default(),
        }
    }

    fn opens_object(&self) -> bool {
        self.arguments.trim_start().starts_with('{')
    }
}

/// Where pieces can be read as one call or as two, they are read as one. That fails as bad arguments at worst, and the model
/// tries again, whereas a call that is parted from its arguments would run with its defaults.
impl Call {
    /// Whether a piece with this call's `index`, or with none, begins another call.
    fn is_ended_by(&self, piece: &Piece<'_>) -> bool {
        // One server makes up a new id for each piece, so an id alone begins nothing.
        if piece.name.is_empty() || self.name.is_empty() {
            return false;
        }
        let has_other_id = !piece.id.is_empty() && !self.id.is_empty() && piece.id != self.id;
        if piece.name != self.name {
            // A call that has an id and no arguments yet may be getting its name in pieces.
            return has_other_id
                || self.id.is_empty()
                || !self.arguments.is_empty()
                || piece.opens_object();
        }
        if has_other_id {
            return piece.arguments.is_empty()
                || (piece.opens_object() && !self.arguments.is_empty());
        }
        let is_identified = piece.index.is_some() || !self.id.is_empty();
        let is_repeat = is_identified && self.arguments.is_restated_by(&piece.arguments);
        let is_filler =
            !self.id.is_empty() && (self.arguments.is_blank() || piece.arguments == "{}");
        piece.id.is_empty()
            && piece.opens_object()
            && !is_repeat
            && !is_filler
            && self.arguments.is_complete()
    }

    /// Whether a piece with an `index` that is new goes on with this call, as when a server counts pieces there.
    fn is_continued_by(&self, piece: &Piece<'_>) -> bool {
        let has_same_id = !self.id.is_empty() && (piece.id.is_empty() || piece.id == self.id);
        let is_open = self.arguments.is_blank() || !self.arguments.is_complete();
        match (piece.name, piece.opens_object()) {
            _ if piece.arguments.is_empty() => false,
            ("", opens_object) => !opens_object || is_open,
            (name, _) if name != self.name || !has_same_id => false,
            (_, false) => true,
            (_, true) if self.arguments.is_blank() => piece.id.is_empty(),
            (_, true) => is_open && self.arguments.is_restated_by(&piece.arguments),
        }
    }
}

impl Calls {
    pub(super) fn push(&mut self, json: &Value) {
        let piece = Piece::of(json);
        let is_new_id = !piece.id.is_empty() && !self.by_id.contains_key(piece.id);
        let place = self.place_of(&piece);
        if place.is_none() && !is_new_id && piece.name.is_empty() && piece.arguments.is_empty() {
            return;
        }
        let place = place.unwrap_or_else(|| {
            self.calls.push(Call::default());
            self.calls.len() - 1
        });
        self.by_index
            .extend(piece.index.map(|index| (index, place)));
        let call = &mut self.calls[place];
        if call.id.is_empty() && !piece.id.is_empty() {
            call.id = piece.id.to_owned();
            self.by_id.insert(call.id.clone(), place);
        }
        // A later piece may repeat the name, or have the rest of it.
        call.name.push_str(
            piece
                .name
                .strip_prefix(call.name.as_str())
                .unwrap_or(piece.name),
        );
        call.arguments.push(&piece.arguments);
        overwrite(&mut call.others, json, &["index", "id", "type", "function"]);
    }

    /// The call that a piece belongs to, unless it begins one.
    fn place_of(&self, piece: &Piece<'_>) -> Option<usize> {
        let (with_id, last) = (
            self.by_id.get(piece.id).copied(),
            self.calls.len().checked_sub(1),
        );
        let with_index = match &piece.index {
            Some(index) => self.by_index.get(index).copied(),
            None => last,
        };
        let Some(with_index) = with_index else {
            return with_id
                .or(last)
                .filter(|place| self.calls[*place].is_continued_by(piece));
        };
        // Where every call has one index, their ids tell them apart, and the other way round.
        let place = with_id
            .filter(|_| self.calls[with_index].id != piece.id)
            .unwrap_or(with_index);
        (!self.calls[place].is_ended_by(piece)).then_some(place)
    }

    pub(super) fn finish(mut self) -> Value {
        // A call may be announced under one index, with `{}` or with nothing, and then sent under another.
        let with_arguments = self
            .calls
            .iter()
            .filter(|call| !call.id.is_empty() && !call.arguments.is_blank());
        let sent: HashSet<_> = with_arguments
            .map(|call| (call.id.clone(), call.name.clone()))
            .collect();
        self.calls.retain(|call| {
            !call.arguments.is_blank()
                || !(call.name.is_empty() || sent.contains(&(call.id.clone(), call.name.clone())))
        });
        let whole = |Call {
                         id,
                         name,
                         arguments,
                         mut others,
                     }: Call| {
            let mut function = json!({ "name": name });
            function["arguments"] = arguments.finish().into();
            others.insert("id".into(), id.into());
            others.insert("function".into(), function);
            others
        };
        self.calls.into_iter().map(whole).collect()
    }
}
