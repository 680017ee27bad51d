//! The content of a later page, and the cutting of text.

use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub(crate) struct Piece {
    /// What it goes on from, as [`Page::place`](crate::Page::place) gives it.
    pub(crate) place: String,
    pub(crate) content: Content,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Content {
    Text(String),
    /// The JSON of an array or an object.
    Data(String),
}

impl Piece {
    pub(crate) fn len(&self) -> usize {
        let (Content::Text(text) | Content::Data(text)) = &self.content;
        text.len()
    }
}

/// The start of `text` that fits `room`, when each character takes what `size` says. It ends with a whole line, unless
/// that would leave half the room empty.
pub(super) fn start_of(text: &str, room: usize, size: fn(char) -> usize) -> &str {
    let mut used = 0;
    let over = text.char_indices().find(|(_, letter)| {
        used += size(*letter);
        used > room
    });
    let Some((end, _)) = over else {
        return text;
    };
    match text[..end].rfind('\n') {
        Some(line_end) if line_end >= end / 2 => &text[..=line_end],
        _ => &text[..end],
    }
}

/// Adds all of `text` as pieces of up to `room` bytes.
pub(super) fn add_text(pieces: &mut Vec<Piece>, place: &str, mut text: &str, room: usize) {
    while !text.is_empty() {
        let start = start_of(text, room, char::len_utf8);
        pieces.push(Piece {
            place: place.to_owned(),
            content: Content::Text(start.to_owned()),
        });
        text = &text[start.len()..];
    }
}

/// The least room that a part is left, which holds any number.
pub(super) const MIN_SHARE: usize = 40;

/// Shares `room` out among parts of these sizes. As many as can stay whole, since each cut costs a page, and the others
/// get equal shares.
pub(super) fn shares(sizes: &[usize], mut room: usize) -> Vec<usize> {
    let mut order: Vec<usize> = (0..sizes.len()).collect();
    order.sort_by_key(|part| sizes[*part]);
    let mut shares = vec![0; sizes.len()];
    for (served, part) in order.into_iter().enumerate() {
        let waiting = sizes.len() - served;
        let can_stay_whole = sizes[part] + (waiting - 1) * MIN_SHARE <= room;
        shares[part] = if can_stay_whole {
            sizes[part]
        } else {
            sizes[part].min(room / waiting)
        };
        room -= shares[part];
    }
    shares
}
