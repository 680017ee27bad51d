//! Shares a limit out among a reply's text, its data and its text files.

use super::json::Cutter;
use super::piece::{Piece, add_text, shares, start_of};
use crate::tool::{Media, Reply};

/// The part of the limit that is kept for the note on each page.
const NOTE_BYTES: usize = 450;

pub(crate) struct Split {
    /// The first page. Verbatim words, actions and binary media are all here.
    pub(crate) first: Reply,
    pub(crate) rest: Vec<Piece>,
    /// The longest list that was cut: its place, how many of its members are left out, and how many it has.
    pub(crate) longest: Option<(String, usize, usize)>,
}

/// Cuts a reply, unless it is within `limit`. Data whose start is not `is_valid` is given as text instead.
pub(crate) fn split(reply: &Reply, limit: usize, is_valid: impl Fn(&str) -> bool) -> Option<Split> {
    if sizes(reply).sum::<usize>() <= limit {
        return None;
    }
    let room = limit - NOTE_BYTES;
    let as_data = cut(reply, room).filter(|split| {
        split.first.data == reply.data || split.first.data.as_deref().is_none_or(&is_valid)
    });
    as_data.or_else(|| {
        let mut as_text = reply.clone();
        let texts: Vec<String> = [as_text.output.take(), as_text.data.take()]
            .into_iter()
            .flatten()
            .collect();
        as_text.output = Some(texts.join("\n"));
        cut(&as_text, room)
    })
}

/// The sizes of a reply's text, its data, and each of its media.
fn sizes(reply: &Reply) -> impl Iterator<Item = usize> {
    let own = [reply.output.as_deref(), reply.data.as_deref()].into_iter();
    own.chain(reply.media().iter().map(Media::as_text))
        .map(|text| text.map_or(0, str::len))
}

fn cut(reply: &Reply, room: usize) -> Option<Split> {
    let shares = shares(&sizes(reply).collect::<Vec<_>>(), room);
    let mut cutter = Cutter {
        page_room: room,
        pieces: Vec::new(),
        longest: None,
    };
    let cut_text = |pieces: &mut Vec<Piece>, place: &str, text: &str, share: usize| {
        let start = start_of(text, share, char::len_utf8);
        add_text(pieces, place, &text[start.len()..], room);
        start.to_owned()
    };
    let mut first = Reply::new();
    first.output = reply
        .output
        .as_ref()
        .map(|text| cut_text(&mut cutter.pieces, "/text", text, shares[0]));
    if let Some(data) = &reply.data {
        first.data = Some(cutter.cut(data, "/data", shares[1], 0)?);
    }
    first.extra.clone_from(&reply.extra);
    for (index, media) in first
        .extra
        .iter_mut()
        .flat_map(|extra| &mut extra.media)
        .enumerate()
    {
        if let Some(text) = media.as_text() {
            let start = cut_text(
                &mut cutter.pieces,
                &format!("/media/{index}"),
                text,
                shares[2 + index],
            );
            media.set_text(start);
        }
    }
    Some(Split {
        first,
        rest: cutter.pieces,
        longest: cutter.longest,
    })
}
