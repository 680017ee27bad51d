//! Chooses what to leave out when the model's context is full.

use std::ops::Range;

use serde_json::Value;

use super::View;
use super::read::{self, Author};
use crate::providers::Api;

/// A page with less would be mostly its note.
const MIN_PAGE_BYTES: usize = 500;

impl View {
    /// A view of about `target` bytes, or `None` if nothing more can be left out.
    ///
    /// Old results go first, unless they are to be summarized with their turns, and then old turns. The user's last
    /// message and the model's last calls always stay.
    pub(in crate::chat) fn shortened(
        &self,
        api: Api,
        history: &[Value],
        target: usize,
        summarizes: bool,
    ) -> Option<Self> {
        let size = |view: &Self, range: Range<usize>| -> usize {
            range
                .map(|index| read::size(&view.message(api, history, index)))
                .sum()
        };
        let end = history.len();
        let asked = read::exchange_start(history, end.checked_sub(1)?);
        let last_reply = (asked..end).rfind(|index| read::is_reply_start(history, *index));
        let newest = last_reply.unwrap_or(asked).max(self.start).min(end);
        let mut view = Self {
            page_bytes: Some((target / 2).max(MIN_PAGE_BYTES)),
            thinking_start: end,
            ..self.clone()
        };

        // One large result is paged, so that it does not push the whole conversation out.
        let newest_before = size(&view, newest..end);
        if newest_before > target {
            let results: usize = history[newest..]
                .iter()
                .map(|message| read::result_places(message).len())
                .sum();
            view.first_page_bytes = (target / 2 / results.max(1)).max(MIN_PAGE_BYTES);
            view.paged_end = end;
        }
        let newest_size = size(&view, newest..end);
        // A note that is a digit shorter is no progress.
        let is_paged = newest_size + MIN_PAGE_BYTES / 2 < newest_before;
        let needed = newest_size + last_reply.map_or(0, |_| size(&view, asked..asked + 1));

        // Nor may one long message that the user has moved on from.
        let older_before = size(&view, view.start..newest);
        let is_long = |index: usize| {
            read::author(history, index) == Author::User && size(&view, index..index + 1) > target
        };
        if (view.start..asked).any(is_long) {
            (view.cut_messages_end, view.message_bytes) = (asked, (target / 4).max(MIN_PAGE_BYTES));
        }
        let mut older = size(&view, view.start..newest);
        let allowed = if needed > target && !is_paged {
            // What must stay may never fit, which few requests should be spent on finding out.
            older / 4
        } else {
            target.saturating_sub(needed).max(target / 2)
        };
        view.results_start = view.results_start.max(view.start);
        while !summarizes && older > allowed && view.results_start < newest {
            let one = view.results_start..view.results_start + 1;
            older -= size(&view, one.clone());
            view.results_start += 1;
            older += size(&view, one);
        }
        while view.start < newest && (older > allowed || !can_start_at(history, view.start, asked))
        {
            older -= size(&view, view.start..view.start + 1);
            view.start += 1;
        }
        (is_paged || older < older_before).then_some(view)
    }

    /// What is left to try when the server refuses even the shortest view: doing without the summary, and then without
    /// the newest results' images and first pages.
    pub(in crate::chat) fn last_resort(&self, api: Api, history: &[Value]) -> Option<Self> {
        let mut view = Self {
            thinking_start: history.len(),
            ..self.clone()
        };
        if view.summary.take().is_some() {
            return Some(view);
        }
        (view.results_start, view.page_bytes) =
            (history.len(), view.page_bytes.or(Some(MIN_PAGE_BYTES)));
        let size = |view: &Self| {
            view.messages(api, history)
                .iter()
                .map(read::size)
                .sum::<usize>()
        };
        (size(&view) + MIN_PAGE_BYTES / 2 < size(self)).then_some(view)
    }
}

/// Whether a request can begin here with no call parted from its result. Only the exchange under way is ever split.
fn can_start_at(history: &[Value], index: usize, asked: usize) -> bool {
    read::author(history, index) == Author::User
        || (index > asked && read::is_reply_start(history, index))
}
