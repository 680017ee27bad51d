//! What a reply says of itself when it is one page of a larger result.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The name of the tool that reads the later pages of a result.
pub const PAGE_TOOL: &str = "read_result_page";
/// A lower limit counts as this, since the note needs room too.
pub(crate) const MIN_RESULT_BYTES: usize = 1000;

/// Says which part of a result a [`Reply`](crate::Reply) is. It displays as the note that tells a model how to read on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Page {
    pub(crate) handle: Option<String>,
    pub(crate) number: usize,
    pub(crate) count: usize,
    pub(crate) place: String,
    pub(crate) note: String,
}

impl Page {
    /// What `read_result_page` takes. There is none if the rest could not be kept.
    pub fn handle(&self) -> Option<&str> {
        self.handle.as_deref()
    }

    /// Its number, from 1.
    pub fn number(&self) -> usize {
        self.number
    }

    /// How many pages the result has.
    pub fn count(&self) -> usize {
        self.count
    }

    /// What a later page is to be appended to, as a JSON pointer into `{"text": .., "data": .., "media": [..]}`, such as
    /// `/data/rows`. The page's data holds more items or entries, or else its text is more text. It is empty on page 1.
    pub fn place(&self) -> &str {
        &self.place
    }
}

impl fmt::Display for Page {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.note)
    }
}
