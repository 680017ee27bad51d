//! Cuts JSON at whole items. It works on the text, so that no number is rounded and no key is moved.

use serde_json::value::RawValue;

use super::piece::{Content, MIN_SHARE, Piece, add_text, shares, start_of};
use crate::tool::data::entries;

/// How deep a cut may be. Each level reads its text again.
const MAX_DEPTH: usize = 16;
/// An object with more keys is taken for a map, and is cut at whole entries. One with fewer keeps them all, as a struct must.
const MAX_FIELDS: usize = 64;
/// The least room in which the start of an item is worth showing.
const MIN_MEMBER_BYTES: usize = 200;

/// An item of an array, or an entry of an object with its key.
struct Member<'a> {
    key: Option<String>,
    /// The key as JSON, and its colon.
    label: String,
    json: &'a str,
}

/// What is left of a value goes to `pieces`, in the order in which it is to be appended.
pub(super) struct Cutter {
    pub(super) page_room: usize,
    pub(super) pieces: Vec<Piece>,
    /// The longest list that was cut: its place, how many of its members are left out, and how many it has.
    pub(super) longest: Option<(String, usize, usize)>,
}

impl Cutter {
    /// The start of `json` that fits `room`. It is `None` for what cannot be cut, such as a very long key.
    pub(super) fn cut(
        &mut self,
        json: &str,
        place: &str,
        room: usize,
        depth: usize,
    ) -> Option<String> {
        match json.as_bytes().first()? {
            _ if json.len() <= room => Some(json.to_owned()),
            _ if depth > MAX_DEPTH || room < 2 => None,
            b'"' => {
                let text: String = serde_json::from_str(json).ok()?;
                let start = start_of(&text, room - 2, escaped_len);
                add_text(
                    &mut self.pieces,
                    place,
                    &text[start.len()..],
                    self.page_room,
                );
                serde_json::to_string(start).ok()
            }
            b'[' => {
                let items: Vec<&RawValue> = serde_json::from_str(json).ok()?;
                let member = |json| Member {
                    key: None,
                    label: String::new(),
                    json,
                };
                let members: Vec<_> = items.into_iter().map(RawValue::get).map(member).collect();
                self.cut_list(&members, place, room, depth)
            }
            b'{' => {
                let members = Vec::from_iter(entries(json)?.into_iter().map(Member::of_entry));
                let frame = 1 + members
                    .iter()
                    .map(|member| member.label.len() + 1)
                    .sum::<usize>();
                let least: usize = members
                    .iter()
                    .map(|member| member.json.len().min(MIN_SHARE))
                    .sum();
                if members.len() <= MAX_FIELDS && frame + least <= room {
                    self.cut_fields(&members, place, room - frame, depth)
                } else {
                    self.cut_list(&members, place, room, depth)
                }
            }
            _ => None,
        }
    }

    fn cut_fields(
        &mut self,
        fields: &[Member<'_>],
        place: &str,
        room: usize,
        depth: usize,
    ) -> Option<String> {
        let sizes: Vec<usize> = fields.iter().map(|field| field.json.len()).collect();
        let mut kept = Vec::new();
        for (field, share) in fields.iter().zip(shares(&sizes, room)) {
            let start = self.cut(field.json, &field.place_in(place, 0), share, depth + 1)?;
            kept.push(format!("{}{start}", field.label));
        }
        Some(format!("{{{}}}", kept.join(",")))
    }

    fn cut_list(
        &mut self,
        members: &[Member<'_>],
        place: &str,
        room: usize,
        depth: usize,
    ) -> Option<String> {
        let (open, close) = if members.first()?.key.is_some() {
            ('{', '}')
        } else {
            ('[', ']')
        };
        let whole = |members: &[Member<'_>]| {
            let texts: Vec<String> = members
                .iter()
                .map(|member| format!("{}{}", member.label, member.json))
                .collect();
            format!("{open}{}{close}", texts.join(","))
        };
        let piece = |json| Piece {
            place: place.to_owned(),
            content: Content::Data(json),
        };
        let mut kept = count_that_fits(members, room);
        let mut start = whole(&members[..kept]);
        // An empty list would read as "nothing was found".
        if kept == 0 && room >= members[0].label.len() + MIN_MEMBER_BYTES {
            (kept, start) = (
                1,
                format!(
                    "{open}{}{close}",
                    self.cut_member(members, 0, place, room, depth)?
                ),
            );
        }
        let longest = self
            .longest
            .take()
            .filter(|(_, missing, _)| *missing > members.len() - kept);
        let mut next = kept;
        while next < members.len() {
            let count = count_that_fits(&members[next..], self.page_room);
            if count > 0 {
                self.pieces.push(piece(whole(&members[next..next + count])));
            } else {
                // A member that is larger than a page is cut in its turn, and its rest follows it.
                let at = self.pieces.len();
                let member = self.cut_member(members, next, place, self.page_room, depth)?;
                self.pieces
                    .insert(at, piece(format!("{open}{member}{close}")));
            }
            next += count.max(1);
        }
        // What was cut on a later page does not count.
        self.longest = longest.or(Some((
            place.to_owned(),
            members.len() - kept,
            members.len(),
        )));
        Some(start)
    }

    /// The start of one member, alone in a list that has `room`.
    fn cut_member(
        &mut self,
        members: &[Member<'_>],
        index: usize,
        place: &str,
        room: usize,
        depth: usize,
    ) -> Option<String> {
        let member = &members[index];
        let room = room.checked_sub(member.label.len() + 2)?;
        let start = self.cut(member.json, &member.place_in(place, index), room, depth + 1)?;
        Some(format!("{}{start}", member.label))
    }
}

impl<'a> Member<'a> {
    fn of_entry((key, json): (String, &'a RawValue)) -> Self {
        Self {
            label: format!("{}:", serde_json::Value::from(key.as_str())),
            key: Some(key),
            json: json.get(),
        }
    }

    fn place_in(&self, parent: &str, index: usize) -> String {
        match &self.key {
            Some(key) => format!("{parent}/{}", key.replace('~', "~0").replace('/', "~1")),
            None => format!("{parent}/{index}"),
        }
    }
}

fn count_that_fits(members: &[Member<'_>], room: usize) -> usize {
    let mut used = 1;
    let fits = |member: &&Member<'_>| {
        used += member.label.len() + member.json.len() + 1;
        used <= room
    };
    members.iter().take_while(fits).count()
}

/// The bytes that a character takes in a JSON string.
fn escaped_len(letter: char) -> usize {
    match letter {
        '"' | '\\' | '\n' | '\r' | '\t' | '\u{8}' | '\u{c}' => 2,
        ..' ' => 6,
        _ => letter.len_utf8(),
    }
}
