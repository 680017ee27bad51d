//! Every valid form of the macros, which must compile without a warning.

#![deny(warnings, missing_docs, unused_qualifications, clippy::pedantic)]
#![forbid(unsafe_code)]

pub mod billing;
pub mod forms;
pub mod shelf;

use skillbase::prelude::*;

/// A skill whose tools are spread over two files.
#[derive(Default)]
pub struct Shop {
    currency: char,
}

/// Runs a shop.
#[skill(name = "shop", groups = [billing])]
impl Shop {
    /// Says whether the shop is open.
    #[tool]
    fn is_open() -> bool {
        true
    }
}
